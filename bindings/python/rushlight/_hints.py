"""Type aliases for annotations. Only type checkers import this."""

from rushlight._types import device, dtype, layout, memory_format

type Number = bool | int | float | complex
type Dtype = dtype
type DtypeLike = dtype | type[bool] | type[int] | type[float] | type[complex]
type Device = device
type DeviceLike = device | str | int
type Layout = layout
type MemoryFormat = memory_format
