"""Tensors from Python's data."""

from __future__ import annotations

from rushlight import _C
from rushlight._C import Tensor, ops
from rushlight._extending import adds
from rushlight._types import Size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from rushlight._hints import DeviceLike, Dtype, DtypeLike


def _is_array(data: object) -> bool:
    return hasattr(data, "__array_interface__") and hasattr(getattr(data, "flags", None), "aligned")


@adds("tensor")
def tensor(
    data: Any,
    *,
    dtype: DtypeLike | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A new tensor with a copy of `data`: a number, nested sequences, an array or a tensor."""
    if isinstance(data, Tensor):
        result = data.detach().to(device=device, dtype=dtype, copy=True)
    else:
        result = _C._from_data(data, dtype)
    if device is not None or pin_memory:
        result = result.to(device=device, pin_memory=pin_memory)
    if requires_grad:
        result.requires_grad = requires_grad
    return result


@adds("as_tensor")
def as_tensor(
    data: Any, dtype: DtypeLike | None = None, device: DeviceLike | None = None
) -> Tensor:
    """`data` as a tensor, which shares the memory of a tensor or array where it can."""
    if (
        _is_array(data)
        and data.flags.writeable
        and data.flags.aligned
        and not (data.dtype.kind == "u" and data.itemsize > 1)
        and min(data.strides, default=0) >= 0
    ):
        data = _C.from_numpy(data)
    if isinstance(data, Tensor):
        return data.to(device=device, dtype=dtype)
    return tensor(data, dtype=dtype, device=device)


@adds("asarray")
def asarray(
    obj: Any,
    *,
    dtype: DtypeLike | None = None,
    device: DeviceLike | None = None,
    copy: bool | None = None,
    requires_grad: bool | None = None,
) -> Tensor:
    """As `as_tensor`. `copy=True` always copies, and `copy=False` refuses to."""
    result = as_tensor(obj, dtype, device)
    if isinstance(obj, Tensor):
        is_shared = result is obj or 0 != obj.data_ptr() == result.data_ptr()
    else:
        is_shared = _is_array(obj) and obj.__array_interface__["data"][0] == result.data_ptr()
    if copy is False and not is_shared:
        raise ValueError("asarray: copy=False, but this conversion needs a copy")
    if copy and is_shared:
        result = result.clone()
    if requires_grad is not None and requires_grad != result.requires_grad:
        result = result.detach().requires_grad_(requires_grad)
    return result


@adds("frombuffer")
def frombuffer(
    buffer: Any, *, dtype: Dtype, count: int = -1, offset: int = 0, requires_grad: bool = False
) -> Tensor:
    """A 1-dimensional tensor on a buffer's memory, or on a copy of a read-only or unaligned one."""
    memory = memoryview(buffer).cast("B")
    size = len(memory) - offset if count < 0 else count * dtype.itemsize
    if offset < 0 or size <= 0 or size % dtype.itemsize or offset + size > len(memory):
        raise ValueError(
            f"frombuffer: a buffer of {len(memory)} bytes does not hold "
            f"{'whole' if count < 0 else count} elements of {dtype} at offset {offset}"
        )
    return _C._from_buffer(memory[offset : offset + size], dtype).requires_grad_(requires_grad)


@adds("Tensor.new_tensor")
def _new_tensor(
    self: Tensor,
    data: Any,
    *,
    dtype: DtypeLike | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """As `tensor`, with this tensor's dtype and device by default."""
    return tensor(
        data,
        dtype=dtype or self.dtype,
        device=self.device if device is None else device,
        requires_grad=requires_grad,
        pin_memory=pin_memory,
    )


def from_sizes_or_data(dtype: Dtype, *args: Any, device: DeviceLike | None = None) -> Tensor:
    """What `Tensor(2, 3)`, `Tensor([2, 3])` and `Tensor(other)` give."""
    first = args[0] if len(args) == 1 else None
    if isinstance(first, Tensor):
        if first.dtype is not dtype:
            raise TypeError(f"expected a tensor of {dtype}, but got {first.dtype}")
        return ops.alias(first)
    if isinstance(first, Size):
        return ops.empty(first, dtype=dtype, device=device)
    if hasattr(first, "__len__"):
        return as_tensor(first, dtype, device)
    return ops.empty(args or (0,), dtype=dtype, device=device)


@adds("Tensor.new")
def _new(self: Tensor, *args: Any, device: DeviceLike | None = None) -> Tensor:
    """A tensor of this dtype, from sizes or from data."""
    return from_sizes_or_data(self.dtype, *args, device=self.device if device is None else device)


def legacy_new(cls: type[Tensor], args: tuple[Any, ...], kwargs: dict[str, Any] | None) -> Tensor:
    """`Tensor.__new__`."""
    is_alias = len(args) == 1 and isinstance(args[0], Tensor)
    dtype = args[0].dtype if is_alias else _C.get_default_dtype()
    result = from_sizes_or_data(dtype, *args, **kwargs or {})
    return result if cls is Tensor else result.as_subclass(cls)
