"""Call shapes that Python has beyond the registry's signatures."""

from __future__ import annotations

from rushlight._C import Tensor, ops
from rushlight._extending import adds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from rushlight._hints import DeviceLike, Dtype, MemoryFormat


def _over_all(reduce: Callable[..., Any], input: Tensor, keepdim: bool) -> Tensor:
    result: Tensor = reduce(input)
    return result.view([1] * input.ndim) if keepdim else result


@adds("max", "Tensor.max")
def _max(input: Tensor, dim: None = None, keepdim: bool = False) -> Tensor:
    fits = isinstance(input, Tensor) and dim is None
    return _over_all(ops.max, input, keepdim) if fits else NotImplemented


@adds("min", "Tensor.min")
def _min(input: Tensor, dim: None = None, keepdim: bool = False) -> Tensor:
    fits = isinstance(input, Tensor) and dim is None
    return _over_all(ops.min, input, keepdim) if fits else NotImplemented


@adds("squeeze", "Tensor.squeeze")
def _squeeze(input: Tensor, dim: None) -> Tensor:
    return ops.squeeze(input) if dim is None else NotImplemented


@adds("nonzero", "Tensor.nonzero")
def _nonzero(input: Tensor, *, as_tuple: bool, out: Tensor | None = None) -> Any:
    if not as_tuple:
        return ops.nonzero(input, out=out)
    return ops.where(input) if out is None else NotImplemented


@adds("Tensor.to")
def _to(
    self: Tensor,
    device: DeviceLike | None,
    dtype: Dtype | None = None,
    non_blocking: bool = False,
    copy: bool = False,
    *,
    memory_format: MemoryFormat | None,
) -> Tensor:
    return ops.to(
        self,
        device=device,
        dtype=dtype,
        non_blocking=non_blocking,
        copy=copy,
        memory_format=memory_format,
    )


def _add_memory_format(name: str) -> None:
    """Lets a factory take `memory_format`, as `empty` does."""

    def create(*args: Any, memory_format: MemoryFormat | None, **kwargs: Any) -> Tensor:
        if memory_format is not None and kwargs.get("out") is not None:
            raise TypeError(f"{name}(): 'memory_format' cannot be combined with 'out'")
        requires_grad = kwargs.pop("requires_grad", False)
        result: Tensor = getattr(ops, name)(*args, **kwargs)
        return result.to(memory_format=memory_format).requires_grad_(requires_grad)

    adds(name)(create)


for _name in ("zeros", "ones", "full", "rand", "randn", "randint"):
    _add_memory_format(_name)
