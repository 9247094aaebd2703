"""The two steps of building the Pyodide wheel that are not compiling.

It runs under the toolchain's Python, whose version is Pyodide's.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
TAG = "cp313-cp313-pyodide_2025_0_wasm32"

_PRINT_SETTINGS = """
const { loadPyodide } = require(process.argv[1]);
const program = "import json, sysconfig; json.dumps(sysconfig.get_config_vars())";
loadPyodide().then((pyodide) => console.log(pyodide.runPython(program)));
"""


def write_headers(pyodide: Path, folder: Path) -> None:
    """Pyodide's package has no headers. Only pyconfig.h differs from this Python's."""
    command = ["node", "-e", _PRINT_SETTINGS, str(pyodide.resolve())]
    settings = json.loads(subprocess.check_output(command))

    def refilled(match: re.Match[str]) -> str:
        # sysconfig gives 0 for a macro that is not defined.
        name = match[1] or match[2]
        if name not in settings:
            return match[0]
        return f"#define {name} {settings[name]}" if settings[name] else f"/* #undef {name} */"

    shutil.copytree(sysconfig.get_path("include"), folder, dirs_exist_ok=True)
    header = folder / "pyconfig.h"
    macro = re.compile(r"^(?:#define (\w+) .*|/\* #undef (\w+) \*/)$", re.MULTILINE)
    header.write_text(macro.sub(refilled, header.read_text()))


def write_wheel(package: Path, extension: Path, licence: Path, folder: Path) -> None:
    """The native build's package, with `extension` in place of its own."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    with tempfile.TemporaryDirectory() as tree:
        copy = Path(tree, project["name"])
        native = shutil.ignore_patterns("*.so", "__pycache__", "include", "lib", "share")
        shutil.copytree(package, copy, ignore=native)
        shutil.copy(extension, copy / "_C.cpython-313-wasm32-emscripten.so")
        info = Path(tree, f"{project['name']}-{project['version']}.dist-info")
        info.mkdir()
        shutil.copy(licence, info / "LICENSE")
        (info / "METADATA").write_text(
            f"Metadata-Version: 2.1\nName: {project['name']}\nVersion: {project['version']}\n"
            f"Summary: {project['description']}\n"
        )
        (info / "WHEEL").write_text(f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {TAG}\n")
        for earlier in folder.glob(f"{project['name']}-*-{TAG}.whl"):
            earlier.unlink()
        subprocess.run([sys.executable, "-m", "wheel", "pack", tree, "-d", folder], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=("headers", "wheel"))
    parser.add_argument("paths", nargs="+", type=Path)
    options = parser.parse_args()
    if options.step == "headers":
        write_headers(*options.paths)
    else:
        write_wheel(*options.paths)


if __name__ == "__main__":
    main()
