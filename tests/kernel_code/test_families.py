"""Each family against PyTorch, on shapes and layouts that reach every path of the CPU backend."""

import math
import os
import random
import subprocess
import sys

import pytest
import torch

import rushlight
from kernel_code.instruction_sets import RUNNABLE

REALS = ["bool", "uint8", "int8", "int16", "int32", "int64"]
REALS += ["float16", "bfloat16", "float32", "float64"]
DTYPES = [*REALS, "complex64", "complex128"]
# Around the lanes, the runs and the tiles.
SIZES = [1, 1, 2, 3, 4, 7, 8, 17, 31, 32, 33, 47, 64, 65, 129, 300, 513, 1025, 4100, 9000, 70001]


def ours(tensor):
    """A copy with the same strides."""
    whole = torch.empty(0, dtype=tensor.dtype).set_(tensor.untyped_storage()).clone()
    copy = rushlight.from_dlpack(whole)
    return copy.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())


def theirs(result):
    if isinstance(result, tuple):
        return tuple(theirs(each) for each in result)
    return torch.from_dlpack(result.resolve_conj())


def draw_shape(rng, most=150_000):
    while math.prod(shape := rng.choices(SIZES, k=rng.randint(1, 4))) > most:
        pass
    return shape


def draw(rng, shape, dtype, *, may_repeat=True):
    """Small whole numbers, whose sums are exact, in a random layout."""
    order = list(range(len(shape)))
    if rng.random() < 0.4:
        rng.shuffle(order)
    steps = [rng.choice([1, 1, 1, 1, 2]) for _ in shape]
    sizes = [1 if may_repeat and rng.random() < 0.1 else shape[d] for d in order]
    padded = [size * step + (rng.random() < 0.1) for size, step in zip(sizes, steps, strict=True)]
    generator = torch.Generator().manual_seed(rng.getrandbits(32))
    base = torch.randint(-3, 4, padded, generator=generator)
    if "complex" in dtype:
        base = base + 1j * torch.randint(-3, 4, padded, generator=generator)
    cuts = tuple(slice(0, size * step, step) for size, step in zip(sizes, steps, strict=True))
    back = sorted(range(len(shape)), key=order.__getitem__)
    return base.to(getattr(torch, dtype))[cuts].permute(back).expand(shape)


def narrower(rng, shape):
    kept = shape[rng.choice([0, 0, rng.randint(0, len(shape))]) :]
    return [1 if rng.random() < 0.2 else size for size in kept]


def assert_same(actual, expected):
    torch.testing.assert_close(theirs(actual), expected, rtol=0, atol=0, equal_nan=True)


def long_strides(tensor):
    return [stride for stride, size in zip(tensor.stride(), tensor.shape, strict=True) if size > 1]


@pytest.fixture(params=range(150))
def rng(request):
    return random.Random(f"{request.function.__name__} {request.param}")


@pytest.fixture
def threads():
    before = rushlight.get_num_threads()
    yield rushlight.set_num_threads
    rushlight.set_num_threads(before)


def test_pointwise(rng):
    shape, dtype = draw_shape(rng), rng.choice(DTYPES)
    a = draw(rng, shape, dtype)
    b = draw(rng, narrower(rng, shape), rng.choice([dtype, rng.choice(DTYPES)]))
    mask = draw(rng, narrower(rng, shape), "bool")
    # With a complex number, PyTorch promotes these two to dtypes that it cannot multiply.
    number = rng.choice([True, 3, 2.5, 1 + 2j] if "float16" not in dtype else [True, 3, 2.5])
    for formula in (
        lambda lib, a, b, mask: b + a,
        lambda lib, a, b, mask: a * number,
        lambda lib, a, b, mask: a == b,
        lambda lib, a, b, mask: lib.where(mask, a, b),
    ):
        expected = formula(torch, a, b, mask)
        if expected.dtype != torch.complex32:
            actual = formula(rushlight, ours(a), ours(b), ours(mask))
            assert_same(actual, expected)
            assert long_strides(actual) == long_strides(expected)


def test_pointwise_into_a_target(rng):
    shape = draw_shape(rng)
    low, high = sorted(rng.choices(range(1, len(DTYPES)), k=2))
    a, b = draw(rng, shape, DTYPES[low]), draw(rng, narrower(rng, shape), DTYPES[low])
    target = draw(rng, shape, DTYPES[high], may_repeat=False)
    written = ours(target)
    rushlight.mul(ours(a), ours(b), out=written)
    assert_same(written, torch.mul(a, b, out=target))
    assert_same(written.add_(ours(b)), target.add_(b))


def test_copy(rng):
    shape = draw_shape(rng)
    source = draw(rng, narrower(rng, shape), rng.choice(DTYPES[2:]))
    target = draw(
        rng, shape, rng.choice(DTYPES[-2:] if source.is_complex() else DTYPES[2:]), may_repeat=False
    )
    written = ours(target)
    written.conj().copy_(ours(source))
    target.conj().copy_(source)
    assert_same(written, target)
    assert_same(written.copy_(ours(source).conj()), target.copy_(source.conj()))


def test_reductions(rng):
    shape = draw_shape(rng)
    x = draw(rng, shape, rng.choice([*DTYPES, "float32", "float32"]))
    dims = rng.sample(range(len(shape)), rng.randint(1, len(shape)))
    keepdim = rng.random() < 0.5
    wide = x.float() if x.dtype in (torch.float16, torch.bfloat16) else x
    assert_same(ours(x).sum(dims, keepdim), wide.sum(dims, keepdim).to(x.sum().dtype))
    if not x.is_complex():
        assert_same(ours(x).amin(dims, keepdim), x.amin(dims, keepdim))
    if x.dtype in (torch.float32, torch.float64, torch.complex128):
        actual = theirs(ours(x).var(dims, correction=0, keepdim=keepdim))
        torch.testing.assert_close(actual, x.var(dims, correction=0, keepdim=keepdim))


def test_picking_takes_the_first_of_equals(rng):
    shape = draw_shape(rng)
    x = draw(rng, shape, rng.choice([*REALS, "float32", "float32"]), may_repeat=False)
    for _ in range(rng.randint(0, 5)):
        odd = rng.choice([math.nan, math.inf, -math.inf, 9] if x.is_floating_point() else [9, 99])
        x[tuple(rng.randrange(size) for size in shape)] = odd
    dim = rng.randrange(len(shape))
    assert_same(tuple(ours(x).max(dim)), tuple(x.max(dim)))
    assert_same(tuple(ours(x).min(dim, True)), tuple(x.min(dim, True)))
    assert_same(ours(x).amax(dim), x.amax(dim))


def test_scan(rng):
    shape = draw_shape(rng)
    x, dim = draw(rng, shape, rng.choice(DTYPES)), rng.randrange(len(shape))
    assert_same(ours(x).cumsum(dim), x.cumsum(dim))


def test_rowwise(rng):
    shape = draw_shape(rng)
    x = draw(rng, shape, rng.choice(["float16", "bfloat16", "float32", "float32", "float64"]))
    dim = rng.randrange(len(shape))
    for name in ("softmax", "log_softmax"):
        # In half precision, PyTorch's own roundings are part of the answer.
        reference = x if x.itemsize == 2 else x.double()
        expected = getattr(reference, name)(dim).to(x.dtype)
        torch.testing.assert_close(theirs(getattr(ours(x), name)(dim)), expected)


@pytest.mark.parametrize("shape", [(1 << 22,), (1 << 20, 3), (3, 1 << 20), (1 << 17, 24)], ids=str)
def test_long_float32_sums_stay_accurate(shape):
    x, dim = torch.full(shape, 0.1), shape.index(max(shape))
    for name in ("sum", "cumsum"):
        expected = getattr(x.double(), name)(dim).float()
        torch.testing.assert_close(theirs(getattr(ours(x), name)(dim)), expected, rtol=4e-6, atol=0)


@pytest.mark.parametrize("shape", [(700, 900), (300_000, 2), (5, 90_000), (40, 50, 300)], ids=str)
def test_results_do_not_depend_on_the_threads(threads, shape):
    x = ours(torch.randn(shape, generator=torch.Generator().manual_seed(0)))
    x.view(-1)[::5000] = 1e20  # A rare argument of sin.
    results = []
    for count in (1, 2, 3, 7):
        threads(count)
        y = x.sin()
        along = [f(dim) for f in (y.sum, y.var, y.argmax, y.cumsum, y.softmax) for dim in (0, -1)]
        results.append(theirs((y, y.sum(), *along)))
    for result in results[1:]:
        torch.testing.assert_close(result, results[0], rtol=0, atol=0)


@pytest.mark.parametrize("shape", [(0,), (0, 3), (3, 0), (2, 0, 4)], ids=str)
def test_empty_tensors(shape):
    x = torch.ones(shape)
    for dim in range(len(shape)):
        for name in ("sum", "mean", "cumsum", "softmax"):
            assert_same(getattr(rushlight.ones(shape), name)(dim), getattr(x, name)(dim))
    with pytest.raises(IndexError, match="non-zero size"):
        rushlight.ones(shape).amax(shape.index(0))
    with pytest.raises(RuntimeError, match="reduction dim"):
        rushlight.ones(shape).max()


def test_more_elements_than_32_bits_count():
    size = 2**31 + 5
    assert rushlight.ones(1, dtype=rushlight.int8).expand(size).sum().item() == size


def test_a_failed_kernel_leaves_its_target():
    x = rushlight.arange(1, 9)
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        x //= rushlight.arange(8)
    assert x.tolist() == list(range(1, 9))


def test_overlap_with_the_target():
    x = rushlight.arange(12.0)
    with pytest.raises(RuntimeError, match="single memory location"):
        x[1:].add_(x[:-1])
    x[2::2].add_(x[:-2:2])
    assert x[::2].tolist() == [0, 2, 6, 10, 14, 18]


def test_half_precision_compares_with_a_rounded_number():
    assert (rushlight.tensor([0.1], dtype=rushlight.float16) == 0.1).item()


@pytest.mark.parametrize("isa", [isa for isa in RUNNABLE if isa != rushlight.instruction_set()])
def test_on_other_instruction_sets(isa):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__]
    run = subprocess.run(
        [*command, "-k", "not instruction_sets"],
        env=os.environ | {"RUSHLIGHT_ISA": isa},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout[-4000:]
