"""Sharing memory with NumPy, and with other libraries through DLPack."""

from __future__ import annotations

from rushlight import _C, _types
from rushlight._C import Tensor
from rushlight._extending import adds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from rushlight._hints import DeviceLike

_DLPACK_CPU, _DLPACK_CUDA = 1, 2


class _ArraySource:
    """Describes a tensor's memory to NumPy, which keeps it alive as the array's base."""

    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor.data
        _C._fix_storage(tensor)
        size = tensor.itemsize
        self.__array_interface__ = {
            "version": 3,
            "shape": tuple(tensor.shape),
            "typestr": f"<{tensor.dtype._name[0]}{size}",
            "data": (tensor.data_ptr(), False),
            "strides": tuple(stride * size for stride in tensor.stride()),
        }


@adds("Tensor.numpy")
def _numpy(self: Tensor, *, force: bool = False) -> Any:
    """A NumPy array that shares the memory. With `force`, a copy where sharing is impossible."""
    import numpy

    if force:
        self = self.detach().cpu().resolve_conj().resolve_neg()
    if not self.is_cpu:
        raise TypeError(f"numpy: the tensor is on {self.device}; call cpu() first")
    if self.dtype is _types.bfloat16:
        raise TypeError("numpy: NumPy has no bfloat16; call float() first")
    if self.requires_grad and _C.is_grad_enabled():
        raise RuntimeError("numpy: the tensor requires grad; use tensor.detach().numpy()")
    if self.is_conj() or self.is_neg():
        bit = "conj" if self.is_conj() else "neg"
        raise RuntimeError(f"numpy: the tensor has its {bit} bit set; call resolve_{bit}() first")
    if self.numel() == 0:
        return numpy.empty(self.shape, self.dtype._name)
    return numpy.asarray(_ArraySource(self))


@adds("Tensor.__array__")
def _array(self: Tensor, dtype: Any = None, copy: bool | None = None) -> Any:
    array = self.numpy()
    if dtype is None or dtype == array.dtype:
        return array.copy() if copy else array
    if copy is False:
        raise ValueError(f"converting {self.dtype} to {dtype} needs a copy")
    return array.astype(dtype)


@adds("Tensor.__array_wrap__")
def _array_wrap(
    self: Tensor, array: Any, context: Any = None, return_scalar: bool = False
) -> Tensor:
    return _C.from_numpy(array)


@adds("Tensor.__dlpack_device__")
def _dlpack_device(self: Tensor) -> tuple[int, int]:
    return _DLPACK_CUDA if self.is_cuda else _DLPACK_CPU, self.device.index or 0


@adds("Tensor.__dlpack__")
def _dlpack(
    self: Tensor,
    *,
    stream: Any = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    if self.requires_grad:
        raise BufferError("cannot export a tensor that requires grad; call detach() first")
    if self.is_conj() or self.is_neg():
        raise BufferError("cannot export a conjugated or negated view; call clone() first")
    if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
        raise BufferError(f"cannot export a tensor on {self.device} to another device")
    if stream not in (None, -1) and self.is_cpu:
        raise BufferError("a tensor on the CPU has no stream")
    shared = self.clone() if copy else self
    if self.is_cuda:
        from rushlight.cuda.streams import share_with_consumer

        share_with_consumer(self.device, stream)
    return _C._to_dlpack(shared, bool(max_version and max_version[0] >= 1))


@adds("to_dlpack")
def to_dlpack(tensor: Tensor) -> Any:
    """A DLPack capsule that shares the tensor's memory."""
    return _C._to_dlpack(tensor, False)


@adds("from_dlpack")
def from_dlpack(
    ext_tensor: Any, *, device: DeviceLike | None = None, copy: bool | None = None
) -> Tensor:
    """A tensor that shares the memory of a DLPack capsule, or of an object with `__dlpack__`.

    Read-only memory is copied, since a tensor is always writable.
    """
    capsule = ext_tensor
    if hasattr(ext_tensor, "__dlpack__"):
        options = {}
        kind, index = getattr(ext_tensor, "__dlpack_device__", lambda: (_DLPACK_CPU, 0))()
        if kind == _DLPACK_CUDA:
            from rushlight.cuda.streams import dlpack_handle

            options["stream"] = dlpack_handle(index)
        try:
            capsule = ext_tensor.__dlpack__(max_version=(1, 0), **options)
        except TypeError:  # DLPack asks consumers to retry for producers without versions.
            capsule = ext_tensor.__dlpack__(**options)
    shared = _C._from_dlpack(capsule, copy is False)
    result = shared.to(device=device, copy=bool(copy))
    if copy is False and result is not shared:
        raise ValueError(f"from_dlpack: copy=False, but moving to {device} needs a copy")
    return result


# NumPy's operators then leave `array * tensor` to the tensor.
Tensor.__array_priority__ = 1000  # type: ignore[attr-defined]
