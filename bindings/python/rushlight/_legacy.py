"""The classes that name a dtype, such as FloatTensor."""

from __future__ import annotations

from rushlight import _types
from rushlight._C import Tensor
from rushlight._creation import from_sizes_or_data
from rushlight._extending import adds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from rushlight._hints import Dtype

__all__ = [
    "BFloat16Tensor",
    "BoolTensor",
    "ByteTensor",
    "CharTensor",
    "DoubleTensor",
    "FloatTensor",
    "HalfTensor",
    "IntTensor",
    "LongTensor",
    "ShortTensor",
]

_NAMES = {
    _types.bool_: "Bool",
    _types.uint8: "Byte",
    _types.int8: "Char",
    _types.int16: "Short",
    _types.int32: "Int",
    _types.int64: "Long",
    _types.float16: "Half",
    _types.bfloat16: "BFloat16",
    _types.float32: "Float",
    _types.float64: "Double",
    _types.complex64: "ComplexFloat",
    _types.complex128: "ComplexDouble",
}


class _TensorType(type):
    dtype: Dtype

    def __call__(cls, *args: Any, **kwargs: Any) -> Tensor:
        return from_sizes_or_data(cls.dtype, *args, **kwargs)

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Tensor) and instance.dtype is cls.dtype and instance.is_cpu


if TYPE_CHECKING:
    BoolTensor = ByteTensor = CharTensor = ShortTensor = IntTensor = LongTensor = Tensor
    HalfTensor = BFloat16Tensor = FloatTensor = DoubleTensor = Tensor
else:
    for _dtype, _name in _NAMES.items():
        _doc = f"Makes a tensor of {_dtype} from sizes or data, and matches one in isinstance()."
        _members = {"dtype": _dtype, "__module__": "rushlight", "__doc__": _doc}
        globals()[f"{_name}Tensor"] = _TensorType(f"{_name}Tensor", (), _members)


@adds("Tensor.type")
def _type(self: Tensor, dtype: Any = None, non_blocking: bool = False) -> Any:
    """The tensor converted to `dtype`, or with no argument a name such as "torch.FloatTensor"."""
    if dtype is None:
        return f"torch.{'cuda.' * self.is_cuda}{_NAMES[self.dtype]}Tensor"
    if isinstance(dtype, _TensorType):
        return self.to("cpu", dtype.dtype, non_blocking)
    if not isinstance(dtype, str):
        return self.to(dtype, non_blocking)
    for named, name in _NAMES.items():
        if dtype in (f"torch.{name}Tensor", f"torch.cuda.{name}Tensor"):
            return self.to("cuda" if "cuda" in dtype else "cpu", named, non_blocking)
    raise ValueError(f"type: invalid type {dtype!r}")
