"""Models from transformers. RUSHLIGHT_CONFORMANCE=full runs them all, and the default a few."""

import os

import pytest
import torch

from export import zoo
from export.exporting import assert_runs_alike, loaded

IS_FULL = os.environ.get("RUSHLIGHT_CONFORMANCE") == "full"
# Rounding errors add up over a whole network.
TOLERANCES = {"rtol": 1e-4, "atol": 1e-4}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", zoo.ZOO if IS_FULL else ["bert", "llama", "resnet", "wav2vec2"])
def test_agrees_with_pytorch(name):
    program = zoo.export(name)
    # PyTorch 2.16 fails to decompose these.
    forms = [program] if name in ("gpt2",) else [program, program.run_decompositions()]
    for form in forms:
        ours, theirs = loaded(form), form.module()
        for batch, length in ((2, 9), (3, 40)):
            with torch.no_grad():
                assert_runs_alike(
                    ours, theirs, tolerances=TOLERANCES, **zoo.ZOO[name][0](batch, length)
                )
