"""The tests use what `make npm site` built, installed as a user would."""

import shutil
from pathlib import Path

import pytest

from languages.exported import write_models
from languages.toolchains import MAIN, ROOT, run


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """A folder outside the checkout, with the tarball installed and the test programs in it."""
    folder = tmp_path_factory.mktemp("project")
    [tarball] = MAIN.folder.glob("rushlight-*.tgz")
    (folder / "package.json").write_text("{}")
    run("npm", "install", "--offline", "--no-audit", tarball, cwd=folder)
    for source in [*Path(__file__).parent.glob("*.*"), ROOT / "examples/node/gradient.js"]:
        shutil.copy(source, folder)
    write_models(folder)
    return folder


@pytest.fixture(params=["addon", "wasm"])
def node(request, project):
    """Runs Node in the project, on each back end."""
    return lambda *arguments: run("node", *arguments, cwd=project, RUSHLIGHT_BACKEND=request.param)
