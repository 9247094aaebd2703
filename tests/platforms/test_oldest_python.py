"""The generator and the package run on Python 3.12, which `make gpu-check` uses.

That also covers Pyodide's 3.13.
"""

import shutil
from pathlib import Path

from languages.test_guides import pytorch_s_output
from languages.toolchains import MAIN, ROOT, numbers_in, run

PREFIX = ROOT / "build/toolchains/python-3.12"
PYTHON = PREFIX / "bin/python"
IMPORT_EVERY_MODULE = """
import importlib.util, pkgutil, rushlight
names = [module.name for module in pkgutil.walk_packages(rushlight.__path__, "rushlight.")]
for name in names:
    importlib.util.find_spec(name).loader.get_code(name)
    if name != "rushlight.distributed._job":  # It needs the optional mpi4py.
        importlib.import_module(name)
assert "rushlight.nn.modules.module" in names
"""


def test_generator_gives_the_committed_files():
    run(PYTHON, "-m", "codegen", "--check", cwd=ROOT)


def test_package_imports_and_trains(tmp_path):
    package, library_directory = tmp_path / "rushlight", MAIN.library.parent
    native = shutil.ignore_patterns("*.so", "__pycache__", "include", "lib", "share")
    shutil.copytree(MAIN.folder / "python/rushlight", package, ignore=native)
    sources = ROOT / "bindings/python/src"
    headers = sources, ROOT / "runtime", MAIN.header.parent, PREFIX / "include/python3.12"
    run(
        *("c++", "-std=c++20", "-shared", "-fPIC", *(f"-I{path}" for path in headers)),
        *(*sources.glob("*.cpp"), MAIN.folder / "generated/python/tables.cpp"),
        *(f"-L{library_directory}", f"-Wl,-rpath,{library_directory}", "-lrushlight"),
        *("-o", package / "_C.so"),
    )
    run(PYTHON, "-c", IMPORT_EVERY_MODULE, PYTHONPATH=str(tmp_path))
    output = run(PYTHON, Path(__file__).with_name("train.py"), PYTHONPATH=str(tmp_path))
    assert numbers_in(output) == pytorch_s_output()
