# The element primitives of primitives.h. Each is rush_<name>_<suffix>, for every suffix of its types:
#   bool: b8    integer: u8 i8 i16 i32 i64    floating: f32 f64    complex: c64 c128
# args:   how many arguments it takes, all of one type.
# result: same (the default), real, bool or complex.
# slow_path: for floating types, the primitive is correct only where rush_<name>_is_rare_<suffix>
#         is false. rush_<name>_rare_<suffix> is correct everywhere, and does not vectorize.
# cost:   roughly how many additions it is worth (default 1), which decides when threads pay.

exp: {args: 1, types: [floating, complex], cost: 12}
exp2: {args: 1, types: [floating, complex], cost: 12}
expm1: {args: 1, types: [floating, complex], cost: 14}
log: {args: 1, types: [floating, complex], cost: 16}
log2: {args: 1, types: [floating, complex], cost: 16}
log10: {args: 1, types: [floating, complex], cost: 16}
log1p: {args: 1, types: [floating, complex], cost: 20}
sqrt: {args: 1, types: [floating, complex], cost: 5}
sin: {args: 1, types: [floating, complex], slow_path: true, cost: 18}
cos: {args: 1, types: [floating, complex], slow_path: true, cost: 18}
tan: {args: 1, types: [floating, complex], slow_path: true, cost: 24}
asin: {args: 1, types: [floating, complex], cost: 20}
acos: {args: 1, types: [floating, complex], cost: 20}
atan: {args: 1, types: [floating, complex], cost: 20}
sinh: {args: 1, types: [floating, complex], cost: 24}
cosh: {args: 1, types: [floating, complex], cost: 20}
tanh: {args: 1, types: [floating, complex], cost: 18}
asinh: {args: 1, types: [floating, complex], cost: 32}
acosh: {args: 1, types: [floating, complex], cost: 32}
atanh: {args: 1, types: [floating, complex], cost: 28}
pow: {args: 2, types: [integer, floating, complex], cost: 48}

erf: {args: 1, types: [floating], cost: 20}
erfc: {args: 1, types: [floating], cost: 32}
floor: {args: 1, types: [floating]}
ceil: {args: 1, types: [floating]}
trunc: {args: 1, types: [floating]}
round: {args: 1, types: [floating]}
atan2: {args: 2, types: [floating], cost: 28}
hypot: {args: 2, types: [floating], cost: 12}
copysign: {args: 2, types: [floating]}
fma: {args: 3, types: [floating]}
signbit: {args: 1, types: [floating], result: bool}
complex: {args: 2, types: [floating], result: complex}

trunc_div: {args: 2, types: [integer, floating], cost: 6}
floor_div: {args: 2, types: [integer, floating], slow_path: true, cost: 16}
remainder: {args: 2, types: [integer, floating], slow_path: true, cost: 12}
fmod: {args: 2, types: [integer, floating], slow_path: true, cost: 10}
shift_left: {args: 2, types: [integer]}
shift_right: {args: 2, types: [integer]}
maximum: {args: 2, types: [bool, integer, floating]}
minimum: {args: 2, types: [bool, integer, floating]}

abs: {args: 1, types: [bool, integer, floating, complex], result: real}
real: {args: 1, types: [bool, integer, floating, complex], result: real}
imag: {args: 1, types: [bool, integer, floating, complex], result: real}
isnan: {args: 1, types: [bool, integer, floating, complex], result: bool}
isinf: {args: 1, types: [bool, integer, floating, complex], result: bool}
isfinite: {args: 1, types: [bool, integer, floating, complex], result: bool}
conj: {args: 1, types: [bool, integer, floating, complex]}

add: {args: 2, types: [complex]}
sub: {args: 2, types: [complex]}
mul: {args: 2, types: [complex], cost: 4}
div: {args: 2, types: [complex], cost: 12}
neg: {args: 1, types: [complex]}
eq: {args: 2, types: [complex], result: bool}
