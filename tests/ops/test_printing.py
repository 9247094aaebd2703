import math

import pytest
import torch

import rushlight
from ops.oracle import REAL_DTYPES, ours

SHAPES = [(), (0,), (2, 0), (5,), (40,), (3, 4), (2, 1, 3), (1001,), (40, 40), (7, 2, 80)]
OPTIONS = [
    {},
    {"precision": 1, "linewidth": 30},
    {"threshold": 5, "edgeitems": 1},
    {"sci_mode": True},
    {"sci_mode": False},
    {"profile": "short"},
]


@pytest.fixture(params=OPTIONS, ids=str)
def options(request):
    for lib in (rushlight, torch):
        lib.set_printoptions(**request.param)
    yield
    for lib in (rushlight, torch):
        lib.set_printoptions(profile="default")


@pytest.mark.parametrize("dtype", ["bool", *REAL_DTYPES, "complex64", "complex128"])
def test_text_is_pytorchs(dtype, options):
    generator = torch.Generator().manual_seed(0)
    for shape in SHAPES:
        drawn = torch.randn(shape, generator=generator, dtype=torch.complex128)
        drawn = drawn if dtype.startswith("complex") else drawn.real
        for scale in (1, 1e-6, 100, 1e10):
            values = (drawn * scale).to(getattr(torch, dtype))
            assert repr(ours(values)) == repr(values)


@pytest.mark.parametrize(
    "values",
    [
        [0.0, -0.0],
        [1.0, 2000.0],
        [1.0, math.nan],
        [math.inf, -math.inf],
        [0.5, math.inf],
        [1e8, 1e9],
    ],
)
def test_whole_and_special_numbers(values, options):
    assert repr(rushlight.tensor(values)) == repr(torch.tensor(values))


def test_history_is_shown():
    x = torch.ones(30, dtype=torch.float64, requires_grad=True)
    for code in (lambda x: x, lambda x: x * 2, lambda x: x.exp()[:2].sum()):
        assert repr(code(ours(x))) == repr(code(x))
