"""Calls with wrong shapes, dtypes, dimensions, indices and sizes give errors, and nothing worse."""

import os
import pickle
import re
import sys

import pytest

from languages.abi import Failure
from languages.toolchains import ROOT, run
from robustness.operands import Caller
from robustness.seed_calls import seed_calls

CALLS = 100_000


def test_seeded_calls(tmp_path):
    (tmp_path / "seeds").write_bytes(pickle.dumps(seed_calls()))
    command = [sys.executable, "-m", "robustness.bad_calls", tmp_path / "seeds", "0", str(CALLS)]
    options = os.environ.get("ASAN_OPTIONS", "") + ":max_allocation_size_mb=512"
    report = run(*command, cwd=ROOT, PYTHONPATH="tests", ASAN_OPTIONS=options)
    print(report)
    refused, accepted, stopped, _ = map(int, re.findall(r"\d+", report))
    assert refused + accepted + stopped == CALLS
    assert min(refused, accepted) > CALLS / 4 > 50 * stopped


def test_a_helper_that_trusts_its_arguments_cannot_be_called_by_name():
    with Caller() as caller, pytest.raises(Failure, match="only the library itself"):
        caller.call("_convolve")
