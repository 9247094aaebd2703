"""PyTorch's own samples. RUSHLIGHT_CONFORMANCE=full runs them all, and the default a part."""

import os
import warnings
import zlib
from pathlib import Path

import pytest
import torch
from torch.testing._internal.common_methods_invocations import op_db

from conformance.checks import tally_of
from differences import assert_only_listed_failures, get_differences

HERE = Path(__file__).parent
LISTS = (path.read_text().partition("\n")[2] for path in HERE.glob("*_ops.txt"))
LISTED = {name for text in LISTS for name in text.split()}
IS_FULL = os.environ.get("RUSHLIGHT_CONFORMANCE") == "full"
INFOS = [info for info in op_db if info.name in LISTED and info.supported_dtypes("cpu")]


def choose_half_dtypes(dtypes):
    return [dtype for dtype in dtypes if dtype in (torch.float16, torch.bfloat16)]


def test_every_listed_op_has_an_opinfo():
    assert {info.name for info in INFOS} == LISTED


@pytest.mark.parametrize("info", INFOS, ids=[info.full_name for info in INFOS])
def test_op(info, record_property):
    def choose_dtypes(dtypes):
        turn = dtypes[zlib.crc32(info.full_name.encode()) % len(dtypes)]
        return [dtype for dtype in dtypes if IS_FULL or dtype in (torch.float32, turn)]

    def choose_samples(samples):
        return samples if IS_FULL else samples[:: len(samples) // 20 + 1]

    with warnings.catch_warnings(action="ignore"):
        tally = tally_of(info, choose_dtypes, choose_samples)
        failures = tally.failures
        # Rounding differences need every half-precision sample to show that they still occur. The
        # rate leaves these out, since they are chosen for failing.
        differences = get_differences("test_op", info.full_name)
        if not IS_FULL and any(entry.max_error for entry in differences):
            failures = failures + tally_of(info, choose_half_dtypes, list).failures
    counts = vars(tally) | {"failures": len(tally.failures), "rate": tally.rate}
    record_property("tally", (info.full_name, counts))
    assert_only_listed_failures("test_op", info.full_name, failures)
    assert tally.rate >= 0.9 or not IS_FULL, f"the pass rate is {tally.rate:.1%}"
