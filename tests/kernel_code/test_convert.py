"""The conversion and strided copy kernels, against PyTorch and NumPy."""

import ctypes
import itertools
from ctypes import c_int64, c_void_p

import numpy as np
import pytest
import torch

from kernel_code.instruction_sets import RUNNABLE, RUNTIME, build_libraries

CODES = {
    torch.uint8: 0,
    torch.int8: 1,
    torch.int16: 2,
    torch.int32: 3,
    torch.int64: 4,
    torch.float16: 5,
    torch.float32: 6,
    torch.float64: 7,
    torch.complex64: 9,
    torch.complex128: 10,
    torch.bool: 11,
    torch.bfloat16: 15,
}


class Kernels(ctypes.Structure):
    _fields_ = (
        ("convert", ctypes.CFUNCTYPE(None, c_int64, c_void_p, c_void_p) * 16 * 16),
        (
            "copy_2d",
            ctypes.CFUNCTYPE(None, c_int64, c_int64, *[c_void_p, c_int64, c_int64] * 2) * 5,
        ),
    )


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    return build_libraries(RUNTIME / "kernels/convert.c", tmp_path_factory.mktemp("convert"))


@pytest.fixture(params=RUNNABLE)
def kernels(request, libraries):
    return Kernels.in_dll(libraries[request.param], f"rush_convert_{request.param}")


def convert(kernels, source, dtype):
    result = torch.empty(len(source), dtype=dtype)
    kernel = kernels.convert[CODES[dtype]][CODES[source.dtype]]
    kernel(len(source), result.data_ptr(), source.data_ptr())
    return result


def assert_same(actual, expected):
    if actual.is_complex():
        actual, expected = torch.view_as_real(actual), torch.view_as_real(expected)
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True)
    assert ((actual.signbit() == expected.signbit()) | expected.isnan()).all()


def samples(dtype):
    rng = np.random.default_rng(0)
    if dtype.is_complex:
        parts = samples(dtype.to_real())
        return torch.complex(torch.cat([parts, parts * 0]), torch.cat([parts.flip(0), parts]))
    if dtype == torch.bool:
        return torch.from_numpy(rng.random(1001) < 0.5)
    if not dtype.is_floating_point:
        wide = rng.integers(-(2**63), 2**63, 3001) >> rng.integers(0, 64, 3001)
        return torch.from_numpy(wide).to(dtype)
    if dtype.itemsize == 2:
        return torch.arange(-(2**15), 2**15 + 3).to(torch.int16).view(dtype)
    edges = [0.0, -0.0, np.inf, -np.inf, np.nan, 65519.9, 65520, 2**-25, 1e-40, 1e300, 3.4e38]
    spread = rng.standard_normal(5000) * 2 ** rng.uniform(-30, 66, 5000)
    return torch.from_numpy(np.concatenate([edges, spread])).to(dtype)


@pytest.mark.filterwarnings("ignore:Casting complex values to real")
@pytest.mark.parametrize("source_dtype", CODES, ids=str)
def test_conversion_matches_pytorch(kernels, source_dtype):
    source = samples(source_dtype)
    for dtype in CODES:
        actual, expected = convert(kernels, source, dtype), source.to(dtype)
        is_integer = not (dtype.is_floating_point or dtype.is_complex or dtype == torch.bool)
        if is_integer and (source.is_floating_point() or source.is_complex()):
            # PyTorch leaves the result undefined when the value does not fit its intermediate type.
            limit = 2.0**63 if dtype in (torch.int64, torch.uint8) else 2.0**31
            defined = source.real.double().abs() < limit
            actual, expected = actual[defined], expected[defined]
        assert_same(actual, expected)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_rounding_around_every_tie(kernels, dtype):
    halves = torch.arange(2**15).to(torch.int16).view(dtype).double()
    ties = ((halves[:-1] + halves[1:]) / 2).float()
    source = torch.cat([ties, -ties, ties.nextafter(ties * 2), ties.nextafter(ties * 0)])
    assert_same(convert(kernels, source, dtype), source.to(dtype))
    assert_same(convert(kernels, source.double(), dtype), source.to(dtype))


def test_same_dtype_may_overlap(kernels):
    data = torch.arange(300)
    kernels.convert[4][4](299, data[1:].data_ptr(), data.data_ptr())
    assert data[1:].tolist() == list(range(299))


def layouts(rows, columns):
    """Strides in elements, under which no two elements overlap."""
    by_rows = [
        (columns * step + gap, step) for step, gap in [(1, 0), (1, 3), (2, 0), (3, 1), (4, 0)]
    ]
    return [*by_rows, (columns, -1), (1, rows), (1, rows + 5), (2, 2 * rows)]


@pytest.mark.parametrize("log2_size", range(5))
def test_copy_2d_writes_the_matrix_and_nothing_else(kernels, log2_size):
    size = 1 << log2_size
    rng = np.random.default_rng(log2_size)
    sides = [1, 2, 3, 4, 5, 8, 10, 17, 67]
    shapes = [*itertools.product(sides, sides), (0, 5), (5, 0), (10, 64), (3, 1100), (130, 150)]
    for rows, columns in shapes:
        start, length = columns * size, (4 * rows + 8) * (columns + 2) * size
        source = rng.integers(1, 256, length, np.uint8)

        def matrix(buffer, strides, shape=(rows, columns, size), start=start):
            return np.ndarray(shape, np.uint8, buffer, start, (*strides, 1))

        plain = [(row * size, column * size) for row, column in layouts(rows, columns)]
        repeating = [(0, size), (size, 0), (3 * size, 0), (0, 2 * size), (0, 0)]
        for to_strides, from_strides in itertools.product(
            plain[:3] + plain[6:8], plain + repeating
        ):
            actual, expected = np.zeros((2, length), np.uint8)
            matrix(expected, to_strides)[...] = matrix(source, from_strides)
            to, origin = actual.ctypes.data + start, source.ctypes.data + start
            kernels.copy_2d[log2_size](rows, columns, to, *to_strides, origin, *from_strides)
            assert np.array_equal(actual, expected), (rows, columns, to_strides, from_strides)
