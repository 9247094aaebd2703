"""An op that is added through --ops alone reaches every language, with its gradient."""

import sys

import pytest
import torch

from languages.toolchains import HERE, MAIN, ROOT, Build, numbers_in, run

SOURCES = HERE / "new_op"


def test_four_languages_call_it(tmp_path):
    build = Build(MAIN.folder / "with-new-op")
    settings = f"BUILD={build.folder}", f"OPS={SOURCES / 'ops.yaml'}", f"PYTHON={sys.executable}"
    run("make", "languages", *settings, cwd=ROOT)
    for language in ("c", "go", "js"):
        (tmp_path / language).mkdir()
    printed = {
        "python": build.run_python(SOURCES / "program.py"),
        "c": build.run_c(SOURCES / "program.c", tmp_path / "c"),
        "go": build.run_go([SOURCES / "program.go"], tmp_path / "go", "run", "."),
        "js": build.run_node(SOURCES / "program.js", tmp_path / "js"),
    }
    x = torch.tensor([-1, 0.5, 2], dtype=torch.float64, requires_grad=True)
    ramp = torch.nn.functional.softplus(x, beta=2)
    ramp.sum().backward()
    for language, text in printed.items():
        assert numbers_in(text) == pytest.approx(ramp.tolist() + x.grad.tolist()), language
