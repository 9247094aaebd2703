"""The registry's tests again, on the other instruction sets that this processor runs."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import rushlight
from kernel_code.instruction_sets import RUNNABLE


def _python(isa, *arguments):
    command, environment = [sys.executable, *arguments], os.environ | {"RUSHLIGHT_ISA": isa}
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("isa", RUNNABLE)
def test_the_variable_forces_an_instruction_set(isa):
    chosen = _python(isa, "-c", "import rushlight; print(rushlight.instruction_set())")
    assert chosen.stdout.strip() == isa


def test_the_best_one_is_the_default():
    chosen = _python("", "-c", "import rushlight; print(rushlight.instruction_set())")
    assert chosen.stdout.strip() == RUNNABLE[-1]


def test_an_unknown_one_is_an_error():
    refused = _python("mmx", "-c", "import rushlight; rushlight.ones(99).exp()")
    assert "RuntimeError" in refused.stderr
    assert "RUSHLIGHT_ISA is 'mmx'" in refused.stderr


@pytest.mark.parametrize("isa", [isa for isa in RUNNABLE if isa != rushlight.instruction_set()])
def test_values_and_gradients(isa):
    here = Path(__file__).parent
    tests = (
        f"{here}/test_values.py::test_results_are_atens",
        f"{here}/test_gradients.py::test_gradients_are_atens",
    )
    run = _python(isa, "-m", "pytest", "-q", "-p", "no:cacheprovider", *tests)
    assert run.returncode == 0, run.stdout[-4000:]
