import math
import os
import subprocess
import sys

import pytest
import torch

import rushlight
from kernel_code.instruction_sets import RUNNABLE
from ops.oracle import REAL_DTYPES, agree, ours, theirs, threads


def awkward(dtype_name, *shape):
    """Ties, near ties and the ends of the dtype's range."""
    dtype, random = getattr(torch, dtype_name), torch.Generator().manual_seed(math.prod(shape))
    if dtype.is_floating_point:
        facts = torch.finfo(dtype)
        special = [math.nan, -math.nan, math.inf, -math.inf, 0.0, -0.0, facts.tiny / 4]
        special += [1 + step * facts.eps for step in range(9)]
        usual = torch.randn(shape, generator=random, dtype=torch.float64).to(dtype)
    else:
        facts = torch.iinfo(dtype)
        special = [*range(9), facts.max - 1]
        usual = torch.randint(facts.min, facts.max, shape, generator=random, dtype=dtype)
    pool = torch.tensor([facts.min, facts.max, *special], dtype=dtype)
    picked = pool[torch.randint(len(pool), shape, generator=random)]
    return torch.where(torch.rand(shape, generator=random) < 0.3, picked, usual)


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("dtype", REAL_DTYPES)
def test_sort_is_stable_at_every_length(dtype, descending):
    for length in [*range(1, 140, 3), 257, 1000, 5000, 70001]:
        values = awkward(dtype, length)
        agree(lambda lib, x: x.sort(stable=True, descending=descending), values)


@pytest.mark.parametrize("isa", RUNNABLE)
def test_every_instruction_set_sorts(isa):
    program = """
import rushlight as torch
for length in [*range(1, 300), 5000, 50000]:
    x = torch.randn(length)
    expected = sorted(x.tolist())
    assert x.sort().values.tolist() == expected
    assert x.median().item() == expected[(length - 1) // 2]
    assert x.topk(1).values.item() == expected[-1]
    assert x[x > 0].tolist() == [item for item in x.tolist() if item > 0]
"""
    subprocess.run(
        [sys.executable, "-c", program], env=os.environ | {"RUSHLIGHT_ISA": isa}, check=True
    )


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("dtype", ["int16", "int64", "float32", "float64"])
def test_selection_picks_what_a_stable_sort_would(dtype, count):
    for shape, dim in [((200000,), 0), ((700, 33), 0), ((2, 3000, 3), 1), ((500, 9), -1)]:
        values = awkward(dtype, *shape)
        length = shape[dim]
        rising, falling = (values.sort(stable=True, dim=dim, descending=d) for d in (False, True))
        with threads(count):
            for k in {1, 2, 9, length // 3, length}:
                for actual, order, first in [
                    (ours(values).topk(k, dim), falling, 0),
                    (ours(values).topk(k, dim, largest=False), rising, 0),
                    (ours(values).kthvalue(k, dim, keepdim=True), rising, k - 1),
                ]:
                    expected = [part.narrow(dim, first, k - first) for part in order]
                    torch.testing.assert_close(
                        theirs(actual), expected, rtol=0, atol=0, equal_nan=True
                    )


@pytest.mark.parametrize("pattern", ["rising", "falling", "pipe", "constant", "saw"])
def test_ordered_input(pattern):
    ramp = torch.arange(100000.0)
    values = {
        "rising": ramp,
        "falling": -ramp,
        "pipe": (ramp - 50000).abs(),
        "constant": ramp * 0,
        "saw": ramp % 1587,
    }[pattern]
    agree(lambda lib, x: [x.sort(stable=True), x.median(0), x.topk(5).values], values)


@pytest.mark.parametrize("dtype", REAL_DTYPES)
def test_medians(dtype):
    for shape in [(40, 4), (30, 11), (3, 2000)]:
        values = awkward(dtype, *shape)
        agree(lambda lib, x: [x.median(1), x.nanmedian(1), x.median(), x.nanmedian()], values)


@pytest.mark.parametrize("dtype", REAL_DTYPES)
def test_unique(dtype):
    for shape in [(), (0,), (7, 9), (50000,)]:
        values = awkward(dtype, *shape).nan_to_num()
        for few in (values, values.clamp(0, 9)):
            agree(lambda lib, x: lib.unique(x, return_inverse=True, return_counts=True), few)
            agree(lambda lib, x: [x.unique(), x.unique_consecutive(True, True)], few)


def test_unique_slices():
    values = torch.randint(3, (300, 2, 2), generator=torch.Generator().manual_seed(0))
    for dim in range(3):
        agree(
            lambda lib, x, d: x.unique(return_inverse=True, return_counts=True, dim=d), values, dim
        )
        agree(lambda lib, x, d: lib.unique_consecutive(x, True, True, d), values, dim)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_nan_equals_nothing_and_zeros_are_equal(dtype):
    values = torch.tensor([1, math.nan, 0.0, -0.0, math.nan], dtype=getattr(torch, dtype))
    agree(lambda lib, x: [x.unique(return_counts=True), lib.isin(x, x[1:3])], values)


@pytest.mark.parametrize("right", [False, True])
@pytest.mark.parametrize("dtype", REAL_DTYPES)
def test_searchsorted(dtype, right):
    for length in [0, 1, 2, 3, 7, 8, 9, 1000]:
        sequences, values = awkward(dtype, 3, length).sort().values, awkward(dtype, 3, 1700)
        agree(lambda lib, s, v: lib.searchsorted(s, v, right=right), sequences, values)
        agree(lambda lib, s, v: lib.bucketize(v, s[0], right=right), sequences, values)


@pytest.mark.parametrize("dtype", REAL_DTYPES)
def test_isin(dtype):
    for members in [0, 1, 5, 300, 20000]:
        elements = awkward(dtype, 40000)
        agree(lambda lib, a, b: lib.isin(a, b), elements, awkward(dtype, members))


def test_bincount_refuses_what_it_cannot_count():
    for values in ([-1], [2**63 - 1], [2**60]):
        with pytest.raises(RuntimeError, match="bincount"):
            rushlight.tensor(values).bincount()
