"""The members of Tensor that are written in Python."""

from __future__ import annotations

from rushlight import _C, _types
from rushlight._C import Tensor, ops
from rushlight._extending import adds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Any

    from rushlight._hints import DeviceLike, Dtype, MemoryFormat, Number
    from rushlight.autograd.graph import RemovableHandle


@adds("Tensor.backward")
def _backward(
    self: Tensor,
    gradient: Tensor | None = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    inputs: Tensor | Sequence[Tensor] | dict[str, Tensor] | None = None,
) -> None:
    """Adds this tensor's gradient to the `grad` of each leaf that it depends on."""
    if inputs is None:
        retain = create_graph if retain_graph is None else retain_graph
        _C._run_backward((self,), (gradient,), (), retain, create_graph, False, True)
    else:
        from rushlight.autograd import backward

        backward(self, gradient, retain_graph, create_graph, inputs=inputs)


@adds("Tensor.requires_grad_")
def _requires_grad(self: Tensor, requires_grad: bool = True) -> Tensor:
    """Sets whether ops on this tensor are recorded, and returns it."""
    if requires_grad is not self.requires_grad:
        self.requires_grad = requires_grad
    return self


@adds("Tensor.register_hook")
def _register_hook(self: Tensor, hook: Callable[[Tensor], Tensor | None]) -> RemovableHandle:
    """Calls `hook(grad)` whenever this tensor's gradient is known. It may return a replacement."""
    from rushlight.autograd.graph import RemovableHandle

    return RemovableHandle(self, hook)


@adds("Tensor.as_subclass")
def _as_subclass(self: Tensor, cls: Any) -> Any:
    """A view of this tensor, with its history, that is an instance of `cls`."""
    return _C._retype(cls, self)


def _make_subclass(cls: type[Tensor], data: Tensor, require_grad: bool = False) -> Tensor:
    """A leaf of class `cls` that shares the memory of `data`."""
    result: Tensor = _C._retype(cls, data, True)
    result.requires_grad = require_grad
    return result


def _retyped(result: Any, cls: type[Tensor]) -> Any:
    if isinstance(result, Tensor):
        return result if isinstance(result, cls) else _C._retype(cls, result)
    if isinstance(result, tuple | list):
        return type(result)(_retyped(item, cls) for item in result)
    return result


def _torch_function(
    cls: type[Tensor], func: Any, types: Any, args: Any = (), kwargs: Any = None
) -> Any:
    """Runs an op that has an operand of this class, and gives its results the class too."""
    outer = _C._set_intercepting(True)
    try:
        return _retyped(func(*args, **kwargs or {}), cls)
    finally:
        _C._set_intercepting(outer)


@adds("Tensor.__iter__")
def _iterate(self: Tensor) -> Iterator[Tensor]:
    if self.ndim == 0:
        raise TypeError("iteration over a 0-d tensor")
    return iter(self.unbind(0))


@adds("Tensor.__reversed__")
def _reversed(self: Tensor) -> Tensor:
    return self.flip(0) if self.ndim else self


@adds("Tensor.__contains__")
def _contains(self: Tensor, element: Tensor | Number) -> bool:
    matches: object = self == element
    if not isinstance(matches, Tensor):
        raise RuntimeError(f"`in` needs a Tensor or a number, not {type(element).__name__}")
    return bool(matches.any())


@adds("Tensor.is_contiguous")
def _is_contiguous(self: Tensor, memory_format: MemoryFormat | None = None) -> bool:
    """Whether the elements fill their memory in the order of `memory_format`."""
    rank = {_types.channels_last: 4, _types.channels_last_3d: 5, None: 0}.get(memory_format)
    if not rank:
        return self._is_row_major
    return self.ndim == rank and self.data.permute(0, *range(2, rank), 1)._is_row_major


@adds("Tensor.is_signed", "is_signed")
def _is_signed(self: Tensor) -> bool:
    """Whether its dtype has negative values."""
    return self.dtype.is_signed


@adds("Tensor.get_device")
def _get_device(self: Tensor) -> int:
    """The index of its CUDA device, or -1."""
    index = self.device.index
    return -1 if index is None else index


@adds("Tensor.cpu")
def _cpu(self: Tensor, memory_format: MemoryFormat | None = None) -> Tensor:
    """The tensor on the CPU."""
    return self.to(device=_types.CPU, memory_format=memory_format)


@adds("Tensor.cuda")
def _cuda(
    self: Tensor,
    device: DeviceLike | None = None,
    non_blocking: bool = False,
    memory_format: MemoryFormat | None = None,
) -> Tensor:
    """The tensor on a CUDA device."""
    device = "cuda" if device is None else device
    return self.to(device=device, non_blocking=non_blocking, memory_format=memory_format)


def _conversion(dtype: Dtype) -> Callable[..., Tensor]:
    def convert(self: Tensor, *, memory_format: MemoryFormat | None = None) -> Tensor:
        return ops.to(self, dtype, False, False, memory_format)

    convert.__doc__ = f"The tensor converted to {dtype._name}."
    return convert


@adds("Tensor.set_")
def _set(self: Tensor, source: Tensor | None = None) -> Tensor:
    """Makes this tensor a window on the elements of `source`, or on none."""
    if source is not None and source.dtype is not self.dtype:
        raise RuntimeError(f"set_: source must be {self.dtype}, but is {source.dtype}")
    if _C.is_grad_enabled() and (
        self.requires_grad or (source is not None and source.requires_grad)
    ):
        raise RuntimeError("set_: has no gradient; use no_grad")
    self.data = self.new_empty(0) if source is None else source
    return self


@adds("Tensor.apply_")
def _apply(self: Tensor, callable: Callable[[Any], Number]) -> Tensor:
    """Replaces each element with what `callable` gives for it."""
    if self.requires_grad:
        raise RuntimeError("apply_: the tensor requires grad; call detach() first")
    results = [callable(element) for element in self.reshape(-1).tolist()]
    return self.copy_(self.new_tensor(results).view(self.shape))


@adds("Tensor.is_pinned")
def _is_pinned(self: Tensor) -> bool:
    """Whether its memory is page-locked, so that a card can copy it while the host goes on."""
    return hasattr(_C, "_cuda_is_pinned") and _C._cuda_is_pinned(self)


@adds("Tensor.pin_memory")
def _pin_memory(self: Tensor) -> Tensor:
    """The tensor in page-locked memory."""
    return self if self.is_pinned() else self.to(pin_memory=True)


@adds("Tensor.record_stream")
def _record_stream(self: Tensor, s: Any) -> None:
    """Keeps its memory from being reused until the stream `s` has finished with it."""
    _C._cuda_record_stream(self, s._address)


@adds("broadcast_shapes")
def _broadcast_shapes(*shapes: int | Sequence[int]) -> _types.Size:
    """The shape that tensors of these shapes broadcast to."""
    point = ops.empty(())
    sizes = ((shape,) if isinstance(shape, int) else shape for shape in shapes)
    return ops.broadcast_tensors([point, *map(point.expand, sizes)])[0].shape


@adds("is_tensor")
def _is_tensor(obj: object) -> bool:
    """Whether `obj` is a tensor."""
    return isinstance(obj, Tensor)


@adds("numel")
def _numel(input: Tensor) -> int:
    """The number of elements."""
    return Tensor.numel(input)


@adds("is_floating_point")
def _is_floating_point(input: Tensor) -> bool:
    """Whether its dtype is a real floating-point one."""
    return Tensor.is_floating_point(input)


@adds("is_complex")
def _is_complex(input: Tensor) -> bool:
    """Whether its dtype is complex."""
    return Tensor.is_complex(input)


@adds("is_conj")
def _is_conj(input: Tensor) -> bool:
    """Whether it is a conjugated view."""
    return Tensor.is_conj(input)


def _add_remaining_members() -> None:
    conversions = {
        "bool": _types.bool_,
        "byte": _types.uint8,
        "char": _types.int8,
        "short": _types.int16,
        "int": _types.int32,
        "long": _types.int64,
        "half": _types.float16,
        "bfloat16": _types.bfloat16,
        "float": _types.float32,
        "double": _types.float64,
        "cfloat": _types.complex64,
        "cdouble": _types.complex128,
    }
    members: dict[str, object] = {
        **{name: _conversion(dtype) for name, dtype in conversions.items()},
        **dict.fromkeys(("is_sparse", "is_quantized", "is_meta", "is_nested"), False),
        "layout": _types.strided,
        "_make_subclass": staticmethod(_make_subclass),
        "__torch_function__": classmethod(_torch_function),
        "__abs__": Tensor.abs,
        "__div__": Tensor.__truediv__,
        "__rdiv__": Tensor.__rtruediv__,
    }
    for name, member in members.items():
        setattr(Tensor, name, member)


_add_remaining_members()
