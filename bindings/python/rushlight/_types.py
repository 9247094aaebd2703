"""Dtypes, devices, layouts, memory formats and sizes. The extension imports this as it loads."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, ClassVar, Self, SupportsIndex, overload

# By the C ABI's codes.
DTYPES: dict[int, dtype] = {}
LAYOUTS: dict[int, layout] = {}
MEMORY_FORMATS: dict[int, memory_format] = {}


class _Constant:
    __slots__ = ("_name",)
    _name: str

    def __new__(cls, *_: object) -> Self:
        raise TypeError(f"cannot create instances of {cls.__name__}")

    @classmethod
    def _define(cls, table: dict[int, Self], code: int, name: str) -> Self:
        constant = table[code] = object.__new__(cls)
        constant._name = name
        return constant

    def __repr__(self) -> str:
        return f"torch.{self._name}"

    def __reduce__(self) -> str:
        return self._name


class layout(_Constant):
    """How a tensor's elements are arranged. Only `strided` exists."""

    __slots__ = ()
    __module__ = "rushlight"


class memory_format(_Constant):
    """An order of strides."""

    __slots__ = ()
    __module__ = "rushlight"


class dtype(_Constant):
    """The type of a tensor's elements."""

    __slots__ = ("is_complex", "is_floating_point", "is_signed", "itemsize")
    __module__ = "rushlight"
    is_complex: bool
    is_floating_point: bool
    is_signed: bool
    itemsize: int

    def to_real(self) -> dtype:
        return {complex64: float32, complex128: float64}.get(self, self)

    def to_complex(self) -> dtype:
        if self in (float64, complex128):
            return complex128
        if self in (bfloat16, float32, complex64):
            return complex64
        raise RuntimeError(f"{self} has no complex counterpart")


def _dtype(code: int, name: str, itemsize: int) -> dtype:
    made = dtype._define(DTYPES, code, name)
    made.is_complex = name.startswith("complex")
    made.is_floating_point = "float" in name
    made.is_signed = name not in ("bool", "uint8")
    made.itemsize = itemsize
    return made


uint8 = _dtype(0, "uint8", 1)
int8 = _dtype(1, "int8", 1)
int16 = _dtype(2, "int16", 2)
int32 = _dtype(3, "int32", 4)
int64 = _dtype(4, "int64", 8)
float16 = _dtype(5, "float16", 2)
float32 = _dtype(6, "float32", 4)
float64 = _dtype(7, "float64", 8)
complex64 = _dtype(9, "complex64", 8)
complex128 = _dtype(10, "complex128", 16)
bool_ = _dtype(11, "bool", 1)
bfloat16 = _dtype(15, "bfloat16", 2)

strided = layout._define(LAYOUTS, 0, "strided")
contiguous_format = memory_format._define(MEMORY_FORMATS, 0, "contiguous_format")
preserve_format = memory_format._define(MEMORY_FORMATS, 1, "preserve_format")
channels_last = memory_format._define(MEMORY_FORMATS, 2, "channels_last")
channels_last_3d = memory_format._define(MEMORY_FORMATS, 3, "channels_last_3d")


class IntegerOverflowError(OverflowError, ValueError, RuntimeError):
    """PyTorch raises any of these for an integer beyond int64, depending on where it is given."""


class _Limits:
    def __repr__(self) -> str:
        fields = (
            f"{k}={v}" if isinstance(v, str) else f"{k}={v:g}"
            for k, v in vars(self).items()
            if k != "bits"
        )
        return f"{type(self).__name__}({', '.join(fields)})"

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)


class finfo(_Limits):
    """The limits of a floating-point dtype, or of a complex one's parts."""

    __module__ = "rushlight"

    def __init__(self, type: dtype | type[float] | None = None) -> None:
        chosen = float64 if type is float else type or sys.modules["rushlight"].get_default_dtype()
        if not isinstance(chosen, dtype) or not (chosen.is_floating_point or chosen.is_complex):
            raise TypeError(f"finfo() needs a floating-point dtype, not {chosen}; try iinfo()")
        real = chosen.to_real()
        fraction_bits = {float16: 10, bfloat16: 7, float32: 23, float64: 52}[real]
        self.bits = 8 * real.itemsize
        max_exponent = (1 << (self.bits - fraction_bits - 2)) - 1
        eps = 2.0**-fraction_bits
        largest = (2 - eps) * 2.0**max_exponent
        self.resolution = 10.0 ** -(len(str(1 << fraction_bits)) - 1)
        self.min, self.max, self.eps = -largest, largest, eps
        self.smallest_normal = self.tiny = 2.0 ** (1 - max_exponent)
        self.dtype = real._name


class iinfo(_Limits):
    """The limits of an integer dtype."""

    __module__ = "rushlight"

    def __init__(self, type: dtype | type[int]) -> None:
        chosen = int64 if type is int else type
        if not isinstance(chosen, dtype) or "int" not in chosen._name:
            raise TypeError(f"iinfo() needs an integer dtype, not {chosen}; try finfo()")
        self.bits = 8 * chosen.itemsize
        self.min = -(1 << self.bits - 1) if chosen.is_signed else 0
        self.max = self.min + (1 << self.bits) - 1
        self.dtype = chosen._name


class device:
    """Where a tensor's elements are: "cpu", "cuda" or "cuda:1"."""

    __slots__ = ("_index", "_type")
    __module__ = "rushlight"

    def __init__(self, type: device | str | int, index: int | None = None) -> None:
        from rushlight import _C

        self._type, self._index = _C._parse_device(type if index is None else f"{type}:{index}")

    @property
    def type(self) -> str:
        return self._type

    @property
    def index(self) -> int | None:
        return None if self._index < 0 else self._index

    def __eq__(self, other: object) -> bool:
        return isinstance(other, device) and (self._type, self._index) == (
            other._type,
            other._index,
        )

    def __hash__(self) -> int:
        return hash((self._type, self._index))

    def __str__(self) -> str:
        return self._type if self.index is None else f"{self._type}:{self._index}"

    def __repr__(self) -> str:
        index = "" if self.index is None else f", index={self._index}"
        return f"device(type={self._type!r}{index})"

    def __reduce__(self) -> tuple[object, ...]:
        return device, (str(self),)


CPU = object.__new__(device)
CPU._type, CPU._index = "cpu", -1


class Size(tuple[int, ...]):
    """A tensor's shape."""

    __slots__ = ()
    __module__ = "rushlight"

    def __new__(cls, sizes: Iterable[SupportsIndex] = ()) -> Self:
        from operator import index

        return tuple.__new__(cls, map(index, sizes))

    def numel(self) -> int:
        count = 1
        for size in self:
            count *= size
        return count

    if TYPE_CHECKING:

        @overload
        def __getitem__(self, key: SupportsIndex) -> int: ...
        @overload
        def __getitem__(self, key: slice) -> Size: ...
        def __getitem__(self, key: Any) -> Any: ...

    def __add__(self, other: tuple[Any, ...]) -> Any:
        return _size_if_ints((*self, *other)) if isinstance(other, tuple) else NotImplemented

    def __radd__(self, other: tuple[Any, ...]) -> Any:
        return _size_if_ints((*other, *self)) if isinstance(other, tuple) else NotImplemented

    def __mul__(self, count: SupportsIndex) -> Size:
        return tuple.__new__(Size, tuple(self) * count)

    __rmul__ = __mul__

    def __repr__(self) -> str:
        return f"torch.Size({list(self)})"


def _size_if_ints(items: tuple[Any, ...]) -> Any:
    return Size(items) if all(hasattr(item, "__index__") for item in items) else items


class NamedResults:
    """What the tuples of rushlight.return_types share."""

    __slots__ = ()
    _fields: ClassVar[tuple[str, ...]]

    def __repr__(self) -> str:
        fields = ",\n".join(f"{name}={getattr(self, name)!r}" for name in self._fields)
        return f"torch.return_types.{type(self).__name__}(\n{fields})"
