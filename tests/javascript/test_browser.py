"""Runs browser.test.mjs, which leaves a screenshot of each page in out/."""

import shutil

from languages.toolchains import MAIN, ROOT, run


def test_in_chromium(project):
    chromium = shutil.which("chromium")
    assert chromium, "`make chromium` installs it"
    places = {
        "SITE": MAIN.folder / "site",
        "TOOLS": ROOT / "bindings/js",
        "SCREENSHOTS": ROOT / "out",
    }
    run("node", "--test", "browser.test.mjs", cwd=project, CHROMIUM=chromium, **places)
