// Includes the file named by RUSH_TEMPLATE twice: for float, then for double. A template sees:
//   REAL, COMPLEX, BITS   the type, its complex type, and the unsigned integer of its size
//   FN(name), CFN(name)   the real and the complex primitive of that name
//   LIBM(name)            the C library's function for the type
//   PICK(a, b)            a for float, b for double
//   K(constant)           the constant, rounded to the type

#define K(constant) ((REAL)(constant))
#define FRACTION_BITS PICK(23, 52)
#define EXPONENT_BIAS PICK(127, 1023)
#define SIGN_SHIFT PICK(31, 63)
#define SIGN_MASK ((BITS)1 << SIGN_SHIFT)
#define SMALLEST_NORMAL PICK(0x1p-126f, 0x1p-1022)
#define INFINITE FN(from_bits)((BITS)(2 * EXPONENT_BIAS + 1) << FRACTION_BITS)
#define NOT_A_NUMBER FN(from_bits)((BITS)(4 * EXPONENT_BIAS + 3) << (FRACTION_BITS - 1))
// From here up, every value is a whole number.
#define ALL_WHOLE PICK(0x1p23f, 0x1p52)
// Adding this rounds a small value to a whole number, which is then the low bits of the sum.
#define ROUNDER PICK(0x1.8p23f, 0x1.8p52)
#define LN2 K(0.6931471805599453094)
#define LOG2_E K(1.4426950408889634074)
#define LOG2_E_LOW PICK(1.925963e-8f, 2.0355273740931033e-17)
#define LOG10_E K(0.4342944819032518277)
// LN2_HIGH is short enough that its product with any exponent is exact.
#define LN2_HIGH PICK(0x1.62e4p-1f, 0x1.62e42fefa38p-1)
#define LN2_LOW PICK(0x1.7f7d1cp-20f, 0x1.ef35793c7673p-45)
#define HALF_PI K(1.5707963267948966192)
#define HALF_PI_LOW PICK(-0x1.777a5cp-25f, 0x1.1a62633145c07p-54)
#define HALF_PI_LOWEST PICK(-0x1.ee59dap-50f, -0x1.f1976b7ed8fbcp-110)

#define REAL PICK(float, double)
#define COMPLEX PICK(rush_c64, rush_c128)
#define BITS PICK(uint32_t, uint64_t)
#define FN(name) PICK(rush_##name##_f32, rush_##name##_f64)
#define CFN(name) PICK(rush_##name##_c64, rush_##name##_c128)
#define LIBM(name) PICK(RUSH_LIBM(name##f), RUSH_LIBM(name))
#define IS_DOUBLE PICK(0, 1)

#define PICK(for_float, for_double) for_float
#include RUSH_TEMPLATE
#undef PICK

#define PICK(for_float, for_double) for_double
#include RUSH_TEMPLATE
#undef PICK

#undef K
#undef FRACTION_BITS
#undef EXPONENT_BIAS
#undef SIGN_SHIFT
#undef SIGN_MASK
#undef SMALLEST_NORMAL
#undef INFINITE
#undef NOT_A_NUMBER
#undef ALL_WHOLE
#undef ROUNDER
#undef LN2
#undef LOG2_E
#undef LOG2_E_LOW
#undef LOG10_E
#undef LN2_HIGH
#undef LN2_LOW
#undef HALF_PI
#undef HALF_PI_LOW
#undef HALF_PI_LOWEST
#undef REAL
#undef COMPLEX
#undef BITS
#undef FN
#undef CFN
#undef LIBM
#undef IS_DOUBLE
#undef RUSH_TEMPLATE
