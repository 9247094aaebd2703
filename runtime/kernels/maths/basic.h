// Bits, signs, comparisons and short arithmetic. A template for each_precision.h.

typedef union {
  REAL value;
  BITS bits;
} FN(pun);

RUSH_INLINE BITS FN(to_bits)(REAL x) {
  FN(pun) pun;
  pun.value = x;
  return pun.bits;
}

RUSH_INLINE REAL FN(from_bits)(BITS bits) {
  FN(pun) pun;
  pun.bits = bits;
  return pun.value;
}

RUSH_INLINE REAL FN(abs)(REAL x) { return LIBM(fabs)(x); }
RUSH_INLINE REAL FN(sqrt)(REAL x) { return LIBM(sqrt)(x); }
RUSH_INLINE REAL FN(copysign)(REAL x, REAL sign) { return LIBM(copysign)(x, sign); }
RUSH_INLINE REAL FN(conj)(REAL x) { return x; }
RUSH_INLINE REAL FN(real)(REAL x) { return x; }
RUSH_INLINE REAL FN(imag)(REAL x) { return (void)x, K(0); }

RUSH_INLINE rush_bool FN(signbit)(REAL x) { return (rush_bool)(FN(to_bits)(x) >> SIGN_SHIFT); }
RUSH_INLINE rush_bool FN(isnan)(REAL x) { return x != x; }
RUSH_INLINE rush_bool FN(isinf)(REAL x) { return FN(abs)(x) == INFINITE; }
RUSH_INLINE rush_bool FN(isfinite)(REAL x) { return FN(abs)(x) < INFINITE; }

// x, negated if the top bit of `bits` is set.
RUSH_INLINE REAL FN(flip_sign)(REAL x, BITS bits) {
  return FN(from_bits)(FN(to_bits)(x) ^ (bits & SIGN_MASK));
}

RUSH_INLINE REAL FN(maximum)(REAL a, REAL b) {
  REAL larger = a > b ? a : b;
  return a != a ? a : larger;
}

RUSH_INLINE REAL FN(minimum)(REAL a, REAL b) {
  REAL smaller = a < b ? a : b;
  return a != a ? a : smaller;
}

// Rounds twice on a target without the instruction, where libm's exact version is far too slow.
RUSH_INLINE REAL FN(fma)(REAL a, REAL b, REAL c) {
#if RUSH_HAS_FMA
  return LIBM(fma)(a, b, c);
#else
  return a * b + c;
#endif
}

// x with only the leading half of its digits, so that the product of two such values is exact.
RUSH_INLINE REAL FN(leading_half)(REAL x) {
  return FN(from_bits)(FN(to_bits)(x) & (~(BITS)0 << PICK(12, 27)));
}

// What rounding took from `product`, which is a * b.
RUSH_INLINE REAL FN(product_error)(REAL a, REAL b, REAL product) {
#if RUSH_HAS_FMA
  return FN(fma)(a, b, -product);
#else
  REAL a_high = FN(leading_half)(a), a_low = a - a_high;
  REAL b_high = FN(leading_half)(b), b_low = b - b_high;
  return a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low;
#endif
}

// a * b + c with one rounding on every target, where the product nearly cancels c.
RUSH_INLINE REAL FN(cancelling_fma)(REAL a, REAL b, REAL c) {
  return RUSH_HAS_FMA ? FN(fma)(a, b, c) : a * b + c + FN(product_error)(a, b, a * b);
}

RUSH_INLINE REAL FN(hypot)(REAL x, REAL y) {
  // Scaling by a power of two keeps the squares in range.
  const REAL step = PICK(0x1p90f, 0x1p700), limit = PICK(0x1p50f, 0x1p500);
  REAL a = FN(abs)(x), b = FN(abs)(y), size = a + b;
  REAL scale = size > limit ? 1 / step : K(1);
  scale = size < 1 / limit ? step : scale;
  REAL unscale = FN(from_bits)(2 * FN(to_bits)(1) - FN(to_bits)(scale));
  REAL p = a * scale, q = b * scale;
  REAL length = FN(sqrt)(FN(fma)(p, p, q * q)) * unscale;
  length = a == INFINITE ? a : length;
  return b == INFINITE ? b : length;
}
