"""The package's constants. Some hide built-in names, so they have a module of their own."""

from rushlight import _types

bool = _types.bool_
uint8 = _types.uint8
int8 = _types.int8
int16 = short = _types.int16
int32 = int = _types.int32
int64 = long = _types.int64
float16 = half = _types.float16
bfloat16 = _types.bfloat16
float32 = float = _types.float32
float64 = double = _types.float64
complex64 = cfloat = _types.complex64
complex128 = cdouble = _types.complex128

strided = _types.strided
contiguous_format = _types.contiguous_format
preserve_format = _types.preserve_format
channels_last = _types.channels_last
channels_last_3d = _types.channels_last_3d

pi = 3.141592653589793
e = 2.718281828459045
inf = 1e999
nan = abs(inf - inf)
newaxis = None
