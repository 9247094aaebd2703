"""The wheel, beyond the shared cases."""

from pathlib import Path

from languages.toolchains import MAIN, run

HERE = Path(__file__).parent


def test_features():
    run("node", HERE / "pyodide.js", MAIN.folder / "site", HERE / "features_in_pyodide.py")
