// The complex functions that the C library lacks. A template for each_precision.h.

RUSH_OUTLINE COMPLEX CFN(exp2)(COMPLEX z) { return CFN(exp)(CFN(times_real)(z, LN2)); }
RUSH_OUTLINE COMPLEX CFN(log2)(COMPLEX z) { return CFN(times_real)(CFN(log)(z), LOG2_E); }
RUSH_OUTLINE COMPLEX CFN(log10)(COMPLEX z) { return CFN(times_real)(CFN(log)(z), LOG10_E); }

RUSH_OUTLINE COMPLEX CFN(expm1)(COMPLEX z) {
  // cos(y) - 1 = -2 sin(y/2)^2, which does not cancel near zero.
  REAL half_sine = LIBM(sin)(K(0.5) * z.im);
  return FN(complex)(LIBM(expm1)(z.re) * LIBM(cos)(z.im) - 2 * half_sine * half_sine,
                     LIBM(exp)(z.re) * LIBM(sin)(z.im));
}

RUSH_OUTLINE COMPLEX CFN(log1p)(COMPLEX z) {
  if (CFN(isnan)(z)) return FN(complex)(NOT_A_NUMBER, NOT_A_NUMBER);
  if (!(FN(abs)(z.re) < K(0.5) && FN(abs)(z.im) < K(0.5))) {
    return CFN(log)(FN(complex)(1 + z.re, z.im));
  }
  REAL squared_length_less_one = FN(fma)(z.re, 2 + z.re, z.im * z.im);
  return FN(complex)(K(0.5) * LIBM(log1p)(squared_length_less_one), LIBM(atan2)(z.im, 1 + z.re));
}
