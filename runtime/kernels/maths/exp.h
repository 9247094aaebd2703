// Exponentials. A template for each_precision.h.
//
// Each writes its result as 2^n times a value near 1. The whole number n travels as n + ROUNDER,
// called `rounded`, which needs no conversion to an integer. An argument out of range makes
// garbage, which the last step replaces.

// 2^(n + shift), where that is a normal number.
RUSH_INLINE REAL FN(power_of_two)(REAL rounded, int shift) {
  return FN(from_bits)((FN(to_bits)(rounded) + (BITS)(EXPONENT_BIAS + shift)) << FRACTION_BITS);
}

// x * 2^n. Two steps reach the subnormals and infinity.
RUSH_INLINE REAL FN(scale)(REAL x, REAL rounded) {
  BITS biased_twice = FN(to_bits)(rounded) + 2 * EXPONENT_BIAS;
  BITS first = biased_twice >> 1 << FRACTION_BITS;
  return x * FN(from_bits)(first) * FN(from_bits)((biased_twice << FRACTION_BITS) - first);
}

// `result`, unless its logarithm is so far from zero that it must be 0 or infinity.
RUSH_INLINE REAL FN(saturate)(REAL result, REAL logarithm) {
  const REAL limit = PICK(160.0f, 1100.0);
  result = logarithm > limit ? INFINITE : result;
  return logarithm < -limit ? K(0) : result;
}

// The n of exp(x), as n + ROUNDER.
RUSH_INLINE REAL FN(exp_exponent)(REAL x) { return FN(fma)(x, LOG2_E, ROUNDER); }

// x - n log(2).
RUSH_INLINE REAL FN(exp_reduce)(REAL x, REAL rounded) {
  REAL n = rounded - ROUNDER;
  return FN(fma)(n, -LN2_LOW, FN(fma)(n, -LN2_HIGH, x));
}

// These three take a reduced argument.
RUSH_INLINE REAL FN(exp_near_zero)(REAL r) {
  return FN(fma)(FN(fma)(FN(exp_polynomial)(r), r, 1), r, 1);
}
RUSH_INLINE REAL FN(expm1_near_zero)(REAL r) { return FN(fma)(FN(exp_polynomial)(r), r * r, r); }
RUSH_INLINE REAL FN(exp2_near_zero)(REAL r) { return FN(fma)(FN(exp2_polynomial)(r), r, 1); }

RUSH_INLINE REAL FN(exp)(REAL x) {
  REAL rounded = FN(exp_exponent)(x);
  return FN(saturate)(FN(scale)(FN(exp_near_zero)(FN(exp_reduce)(x, rounded)), rounded), x);
}

RUSH_INLINE REAL FN(exp2)(REAL x) {
  REAL rounded = x + ROUNDER;
  return FN(saturate)(FN(scale)(FN(exp2_near_zero)(x - (rounded - ROUNDER)), rounded), x);
}

// 2^(a * b) to a few ULP, where that is a normal number. It suits the smaller term of a sum.
RUSH_INLINE REAL FN(exp2_rough)(REAL a, REAL b) {
  REAL rounded = FN(fma)(a, b, ROUNDER), r = FN(fma)(a, b, ROUNDER - rounded);
  REAL near_one = FN(fma)(PICK(FN(exp2_rough_polynomial), FN(exp2_polynomial))(r), r, 1);
  return FN(from_bits)(FN(to_bits)(near_one) + (FN(to_bits)(rounded) << FRACTION_BITS));
}

RUSH_INLINE REAL FN(expm1)(REAL x) {
  REAL rounded = FN(exp_exponent)(x);
  // Half the result is formed first, because 2^n itself may overflow.
  REAL half_scale = FN(power_of_two)(rounded, -1);
  REAL near_zero = FN(expm1_near_zero)(FN(exp_reduce)(x, rounded));
  REAL result = 2 * FN(fma)(near_zero, half_scale, half_scale - K(0.5));
  result = x > PICK(89.0f, 710.0) ? INFINITE : result;
  result = x < -40 ? K(-1) : result;
  return FN(abs)(x) < K(0x1p-60) ? x : result;
}
