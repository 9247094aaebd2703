"""Assertions for tests."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from rushlight import _types
from rushlight._C import Tensor, ops
from rushlight._creation import as_tensor

# Relative tolerances. The absolute one is 1e-5, and 1e-7 for float64.
_RTOLS = {
    _types.float16: 1e-3,
    _types.bfloat16: 1.6e-2,
    _types.float32: 1.3e-6,
    _types.float64: 1e-7,
}


def _pairs(actual: Any, expected: Any, place: str) -> Iterator[tuple[Tensor, Tensor, str]]:
    keys: Any
    if isinstance(actual, Mapping) and isinstance(expected, Mapping):
        keys, fits = expected.keys(), actual.keys() == expected.keys()
    elif isinstance(actual, Sequence) and isinstance(expected, Sequence):
        if isinstance(expected, str):
            raise TypeError(f"assert_close: cannot compare text{place}")
        keys, fits = range(len(expected)), len(actual) == len(expected)
    else:
        are_numbers = all(isinstance(value, int | float | complex) for value in (actual, expected))
        dtype = type(actual + expected) if are_numbers else None
        yield as_tensor(actual, dtype), as_tensor(expected, dtype), place
        return
    if not fits:
        raise AssertionError(f"The containers{place} have different keys or lengths")
    for key in keys:
        yield from _pairs(actual[key], expected[key], f"{place or ' at '}[{key!r}]")


def _default_tolerances(tensor: Tensor) -> tuple[float, float]:
    rtol = _RTOLS.get(tensor.dtype.to_real(), 0.0)
    return rtol, 1e-5 if rtol > 1e-7 else rtol


def assert_close(
    actual: Any,
    expected: Any,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = False,
    check_device: bool = True,
    check_dtype: bool = True,
    check_stride: bool = False,
    msg: str | Callable[[str], str] | None = None,
) -> None:
    """Raises AssertionError unless each element is within `atol + rtol * abs(expected)`.

    It takes tensors, arrays, numbers, and sequences and mappings of them. The default tolerances
    follow from the dtype, as PyTorch's do.
    """
    if (rtol is None) != (atol is None):
        raise ValueError("assert_close: give both rtol and atol, or neither")

    def fault(a: Tensor, b: Tensor) -> str:
        facts = [
            (True, "shapes", a.shape, b.shape),
            (check_device, "devices", a.device, b.device),
            (check_dtype, "dtypes", a.dtype, b.dtype),
            (check_stride, "strides", a.stride(), b.stride()),
        ]
        for is_checked, name, first, second in facts:
            if is_checked and first != second:
                return f"their {name} are {first} and {second}"
        tolerances = max(_default_tolerances(a), _default_tolerances(b))
        relative, absolute = tolerances if rtol is None or atol is None else (rtol, atol)
        a, b = ops.stack([a.detach().cpu(), b.detach().cpu()])
        differs = ~a.isclose(b, relative, absolute, equal_nan)
        if not differs.any():
            return ""
        index = tuple(differs.nonzero()[0].tolist())
        return (
            f"{differs.sum()} of {a.numel()} elements differ by more than rtol={relative} and "
            f"atol={absolute}. The first, at {index}, is {a[index]} and not {b[index]}"
        )

    for first, second, place in _pairs(actual, expected, ""):
        if cause := fault(first, second):
            text = f"The values{place} are not close: {cause}"
            raise AssertionError(msg(text) if callable(msg) else msg or text)
