// The error function and its complement. A template for each_precision.h.

RUSH_INLINE REAL FN(erf)(REAL x) {
  REAL a = FN(abs)(x);
  REAL small = FN(fma)(a, FN(erf_small_polynomial)(a * a), a);
  REAL large = 1 - FN(exp2_rough)(FN(erf_large_polynomial)(a - 1), 1);
  large = a > PICK(4.0f, 6.0) ? K(1) : large;
  return FN(copysign)(a >= 1 ? large : small, x);
}

RUSH_INLINE REAL FN(erfc)(REAL x) {
  REAL a = FN(abs)(x), t = a / (a + 3);
  REAL square = a * a, divisor = 1 + 2 * a;
  REAL rounded = FN(exp_exponent)(-square);
  // What rounding took from the square and the divisor goes into the exponent.
  REAL lost = FN(product_error)(a, a, square) + (2 * a - (divisor - 1)) / divisor;
  REAL n = rounded - ROUNDER;
  REAL r = FN(fma)(n, -LN2_HIGH, -square) + FN(fma)(n, -LN2_LOW, -lost);
  REAL growth = FN(expm1_near_zero)(r), excess = t * FN(erfc_polynomial)(t - K(0.5));
  REAL numerator = 1 + (FN(fma)(growth, excess, excess) + growth);
  REAL result = FN(scale)(numerator / divisor, rounded);
  result = a > PICK(10.1f, 27.3) ? K(0) : result;
  return x < 0 ? 2 - result : result;
}
