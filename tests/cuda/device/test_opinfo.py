"""PyTorch's own samples pass on a GPU, within the bounds that the CPU is held to."""

import re
import warnings
import zlib

import pytest
import torch

import rushlight
from conformance import checks
from conformance.test_opinfo import INFOS, IS_FULL
from cuda.both import ON_CARD
from differences import filter_expected_failures, get_differences
from mirror import Copier

# A card draws other numbers than the CPU.
_RANDOM = re.compile("rand|dropout|^normal|uniform|bernoulli|multinomial|exponential")
CHOSEN = [info for info in INFOS if not _RANDOM.search(info.name)]


class CardCopier(Copier):
    def __init__(self, library, tracks=False):
        super().__init__(ON_CARD if library is rushlight else library, tracks)

    def __call__(self, value):
        names_cpu = isinstance(value, str | torch.device) and str(value) == "cpu"
        return "cuda" if names_cpu and self.library is ON_CARD else super().__call__(value)


@pytest.mark.parametrize("info", CHOSEN, ids=[info.full_name for info in CHOSEN])
def test_op(info, monkeypatch):
    def choose_dtypes(dtypes):
        turn = dtypes[zlib.crc32(info.full_name.encode()) % len(dtypes)]
        return [dtype for dtype in dtypes if IS_FULL or dtype in (torch.float32, turn)]

    def choose_samples(samples):
        samples = [sample for sample in samples if not sample.kwargs.get("dropout_p")]
        return samples if IS_FULL else samples[:: len(samples) // 20 + 1]

    def collect_failures():
        with warnings.catch_warnings(action="ignore"):
            return checks.tally_of(info, choose_dtypes, choose_samples).failures

    # The oracle here may be an older PyTorch than the one that the CPU is held to. So a failure
    # is also accepted if the CPU's is identical, down to its values and the size of its error.
    cpu_failures = set(collect_failures())
    monkeypatch.setattr(checks, "Copier", CardCopier)
    failures = [failure for failure in collect_failures() if failure not in cpu_failures]
    if unexpected := filter_expected_failures(get_differences("test_op", info.full_name), failures):
        lines = [f"{len(unexpected)} failures:", *(failure.text for failure in unexpected[:6])]
        pytest.fail("\n".join(lines), pytrace=False)
