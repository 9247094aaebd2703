"""Each package, installed outside the checkout, trains as PyTorch does. See `make packages`."""

import os
import re
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from languages.test_guides import PATH, follow, output_with_no_environment, pytorch_s_output
from languages.toolchains import MAIN, ROOT, numbers_in, run

HERE, DIST = Path(__file__).parent, MAIN.folder / "dist"
NATIVE, WASM = {"JSON", "OpenBLAS"}, {"JSON", "Eigen", "Emscripten", "musl", "LLVM"}


@pytest.fixture(autouse=True, scope="module")
def _outside_the_checkout(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("builds")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(scratch)
        patch.delenv("PYTHONPATH")
        # With these, each build has the paths and options of `make build`, and shares its ccache.
        patch.setenv("TMPDIR", str(scratch))
        patch.setenv("CCACHE_BASEDIR", str(scratch))
        patch.setenv("SKBUILD_BUILD_DIR", "build")
        patch.setenv("SKBUILD_CMAKE_DEFINE", "RUSH_WERROR=ON")
        yield


def bundled_in(licence):
    assert licence.startswith((ROOT / "LICENSE").read_text())
    return set(re.findall(r"^Bundled: (\w+)", licence, re.MULTILINE))


def environment(folder, *requirements):
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/python", "-m", "pip", "install", *requirements)
    return folder / "bin/python"


def check_python(python):
    assert numbers_in(run(python, "-I", HERE / "train.py")) == pytorch_s_output()
    installed = run(python, "-m", "pip", "list", "--format=freeze").split()
    assert {line.partition("==")[0] for line in installed} <= {"rushlight", "pip"}
    go_module = run(python, "-m", "rushlight", "config", "--go-module").strip()
    assert bundled_in(Path(go_module).with_name("LICENSE").read_text()) == NATIVE


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools")
    return environment(folder, "build", "auditwheel", "patchelf")


@pytest.fixture(scope="module")
def sdist(tools):
    run(tools, "-m", "build", "--sdist", "--outdir", DIST, ROOT)
    [file] = DIST.glob("rushlight-*[0-9].tar.gz")
    return file


def test_the_wheel(tools, sdist, tmp_path):
    run(sys.executable, "-m", "pip", "wheel", "--no-cache-dir", "--wheel-dir", tmp_path, sdist)
    repair = [tools, "-m", "auditwheel", "repair", "--wheel-dir", tmp_path / "repaired"]
    run(*repair, *tmp_path.glob("*.whl"), PATH=f"{tools.parent}{os.pathsep}{PATH}")
    [wheel] = (tmp_path / "repaired").glob("*manylinux*.whl")
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if ".libs/" in name]
    check_python(environment(tmp_path / "venv", "--no-index", shutil.copy(wheel, DIST)))


def test_the_sdist(sdist, tmp_path):
    check_python(environment(tmp_path, "--no-cache-dir", sdist))


def test_the_last_commit(tmp_path):
    check_python(environment(tmp_path, "--no-cache-dir", f"git+{ROOT.as_uri()}"))


@pytest.mark.parametrize("backend", ["addon", "wasm"])
def test_the_npm_tarball(backend, tmp_path):
    [tarball] = MAIN.folder.glob("rushlight-*.tgz")
    (tmp_path / "package.json").write_text("{}")
    run("npm", "install", "--offline", "--no-audit", shutil.copy(tarball, DIST), cwd=tmp_path)
    output = run("node", shutil.copy(HERE / "train.js", tmp_path), RUSHLIGHT_BACKEND=backend)
    assert numbers_in(output) == pytorch_s_output()
    assert bundled_in((tmp_path / "node_modules/rushlight/LICENSE").read_text()) == NATIVE | WASM


def test_the_pyodide_wheel():
    site = MAIN.folder / "site"
    output = run("node", ROOT / "tests/javascript/pyodide.js", site, HERE / "train.py")
    assert numbers_in(output) == pytorch_s_output()
    [wheel] = site.glob("wheels/rushlight-*")
    [info] = (p for p in zipfile.Path(shutil.copy(wheel, DIST)).iterdir() if "dist-info" in p.name)
    assert bundled_in((info / "LICENSE").read_text()) == WASM


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """What `make install` installs, packed and unpacked elsewhere."""
    folder, archive = tmp_path_factory.mktemp("prefix"), DIST / f"rushlight-c-{os.uname().machine}"
    run("cmake", "--install", MAIN.folder, "--prefix", folder / "first", PATH=PATH)
    with tarfile.open(shutil.make_archive(archive, "gztar", folder / "first")) as packed:
        packed.extractall(folder / "second", filter="data")
    shutil.rmtree(folder / "first")
    assert bundled_in((folder / "second/share/rushlight/LICENSE").read_text()) == NATIVE
    return folder / "second"


@pytest.mark.parametrize(
    ("language", "phrase"), [("c", "PKG_CONFIG_PATH"), ("c", "cmake -S"), ("go", "go mod init")]
)
def test_the_c_package_and_the_go_module(language, phrase, prefix, tmp_path):
    for name in ("CMakeLists.txt", "train.c", "run_model.c") if language == "c" else ("train.go",):
        shutil.copy(ROOT / "examples" / language / name, tmp_path)
    follow(f"{language}.md", phrase, tmp_path, prefix)
    assert output_with_no_environment(tmp_path / "train") == pytorch_s_output()
