"""Functions whose arguments, or number of results, take forms that no signature can give."""

from __future__ import annotations

from rushlight._C import Tensor, ops
from rushlight._extending import adds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"


def _asked_for(results: Sequence[Tensor], return_inverse: bool, return_counts: bool) -> Any:
    values, inverse, counts = results
    extras = (inverse,) * bool(return_inverse) + (counts,) * bool(return_counts)
    return (values, *extras) if extras else values


@adds("unique", "Tensor.unique")
def _unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """The distinct elements, or slices along `dim`, always in ascending order.

    `return_inverse` adds which of them each one of the input is, and `return_counts` how often
    each occurs.
    """
    results = ops.unique(input, sorted, return_inverse, return_counts, dim)
    return _asked_for(results, return_inverse, return_counts)


@adds("unique_consecutive", "Tensor.unique_consecutive")
def _unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Any:
    """As `unique`, but merges only neighbours, and keeps their order."""
    results = ops.unique_consecutive(input, return_inverse, return_counts, dim)
    return _asked_for(results, return_inverse, return_counts)


@adds("tensordot")
def _tensordot(
    a: Tensor,
    b: Tensor,
    dims: int | Tensor | Sequence[Sequence[int]] = 2,
    out: Tensor | None = None,
) -> Tensor:
    if not (isinstance(a, Tensor) and isinstance(b, Tensor)):
        return NotImplemented
    given: Any = dims
    if isinstance(dims, Tensor):
        given = dims.item() if dims.numel() == 1 else dims.tolist()
    if isinstance(given, int):
        if not 0 <= given <= min(a.ndim, b.ndim):
            raise RuntimeError(f"tensordot: dims={given} must be from 0 to {min(a.ndim, b.ndim)}")
        given = (list(range(-given, 0)), list(range(given)))
    if not isinstance(given, (tuple, list)) or len(given) != 2:
        raise RuntimeError(f"tensordot: dims must be a number or two lists, but got {dims!r}")
    dims_a, dims_b = ([part] if isinstance(part, int) else list(part) for part in given)
    return ops.tensordot(a, b, dims_a, dims_b, out=out)


def _add_several(name: str) -> None:
    def each(*tensors: Any) -> Any:
        """Takes several tensors, or one sequence of them."""
        return tuple(map(getattr(ops, name), tensors[0] if len(tensors) == 1 else tensors))

    adds(name)(each)


for _rank in (1, 2, 3):
    _add_several(f"atleast_{_rank}d")


def _term(subscripts: Sequence[Any]) -> str:
    for item in subscripts:
        if item is not ... and not (isinstance(item, int) and 0 <= item < len(_LETTERS)):
            raise ValueError(f"einsum: subscript {item!r} is not within [0, {len(_LETTERS)})")
    return "".join("..." if item is ... else _LETTERS[item] for item in subscripts)


@adds("einsum")
def _einsum(operand: Tensor, subscripts: Sequence[Any], /, *more: Any) -> Tensor:
    if not isinstance(operand, Tensor):
        return NotImplemented
    items: list[Any] = [operand, subscripts, *more]
    output = "->" + _term(items.pop()) if len(items) % 2 else ""
    return ops.einsum(",".join(map(_term, items[1::2])) + output, items[::2])
