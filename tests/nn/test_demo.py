import os
import re
import subprocess
import sys

import pytest

from codegen import ROOT

SCRIPT = (ROOT / "examples/digits.py").read_text()


def run(script, picture):
    """What the script prints, its accuracy, and its first epoch's loss."""
    done = subprocess.run(
        [sys.executable, "-", "--picture", picture],
        input=script,
        env=os.environ | {"TQDM_MININTERVAL": "0"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert "100%" in done.stderr
    correct, count = map(int, re.search(r"\((\d+) of (\d+)\)", done.stdout).groups())
    return done.stdout, correct / count, float(re.search(r"loss=([\d.]+)", done.stderr)[1])


def test_the_demo_learns_and_runs_alike_under_pytorch(tmp_path):
    report, accuracy, first_loss = run(SCRIPT, tmp_path / "rushlight.png")
    assert "Trained with rushlight" in report
    assert accuracy >= 0.96

    ported = SCRIPT.replace("import rushlight as torch\n", "import torch\n")
    report, accuracy, pytorch_first_loss = run(ported, tmp_path / "pytorch.png")
    assert "Trained with torch" in report
    assert accuracy >= 0.96
    assert first_loss == pytest.approx(pytorch_first_loss, abs=1e-3)
