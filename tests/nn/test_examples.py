"""The examples, under Rushlight and with their imports changed to PyTorch's."""

import re
import subprocess
import sys

import pytest

from codegen import ROOT


def outputs(name, *arguments):
    source = (ROOT / "examples" / name).read_text()
    changed = source.replace("rushlight as torch", "torch").replace(
        "rushlight.safetensors", "safetensors.torch"
    )
    return [
        subprocess.run(
            [sys.executable, "-c", text, *arguments], check=True, stdout=subprocess.PIPE, text=True
        ).stdout
        for text in (source, changed)
    ]


def figure(label, output):
    return float(re.search(rf"{label}: ([\d.]+)", output)[1])


def test_the_cnn_learns_as_under_pytorch():
    ours, theirs = outputs("digits_cnn.py", "--epochs", "3")
    assert figure("Loss", ours) == pytest.approx(figure("Loss", theirs), rel=0.02)
    assert figure("accuracy", ours) > 96


def test_the_language_model_learns_as_under_pytorch():
    ours, theirs = outputs("language_model.py", "--steps", "40")
    assert figure("Loss", ours) == pytest.approx(figure("Loss", theirs), rel=1e-3)
    assert figure("Loss", ours) < 3


def test_gpt2_writes_what_it_does_under_pytorch():
    ours, theirs = (output.partition("\n")[2] for output in outputs("gpt2.py", "--tokens", "20"))
    assert ours == theirs
    assert len(ours.split()) > 15
