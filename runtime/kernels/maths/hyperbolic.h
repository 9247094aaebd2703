// Hyperbolic functions and their inverses. A template for each_precision.h.

// exp(a) / 2, for a that is not negative. It is finite a little longer than exp(a) is.
RUSH_INLINE REAL FN(half_exp)(REAL a) {
  REAL rounded = FN(exp_exponent)(a);
  REAL near_one = FN(exp_near_zero)(FN(exp_reduce)(a, rounded));
  REAL result = (near_one + near_one) * FN(power_of_two)(rounded, -2);
  return a > PICK(89.5f, 710.6) ? INFINITE : result;
}

RUSH_INLINE REAL FN(cosh)(REAL x) {
  REAL half = FN(half_exp)(FN(abs)(x));
  return half + K(0.25) / half;
}

RUSH_INLINE REAL FN(sinh)(REAL x) {
  REAL a = FN(abs)(x), z = a * a, half = FN(half_exp)(a);
  REAL small = FN(fma)(a * z, FN(sinh_polynomial)(z), a);
  REAL large = half - K(0.25) / half;
  return FN(copysign)(a < 1 ? small : large, x);
}

RUSH_INLINE REAL FN(tanh)(REAL x) {
  REAL a = FN(abs)(x), z = a * a;
  REAL small = FN(fma)(a * z, FN(tanh_polynomial)(z), a);
  REAL large = 1 - 2 / (FN(exp2_rough)(a, 2 * LOG2_E) + 1);
  large = a > 20 ? K(1) : large;
  return FN(copysign)(a >= K(0.625) ? large : small, x);
}

// Past 2^28, where squares could overflow, both of these equal log(2a).
RUSH_INLINE REAL FN(asinh)(REAL x) {
  REAL a = FN(abs)(x);
  REAL excess = FN(fma)(a, a / (1 + FN(sqrt)(FN(fma)(a, a, 1))), a);
  REAL result = FN(log1p_scaled)(a > K(0x1p28) ? a - 1 : excess, a > K(0x1p28) ? K(1) : K(0));
  return FN(copysign)(result, x);
}

RUSH_INLINE REAL FN(acosh)(REAL x) {
  REAL t = x - 1;
  REAL excess = t + FN(sqrt)(FN(fma)(t, t, t + t));
  REAL result = FN(log1p_scaled)(x > K(0x1p28) ? t : excess, x > K(0x1p28) ? K(1) : K(0));
  return x < 1 ? NOT_A_NUMBER : result;
}

RUSH_INLINE REAL FN(atanh)(REAL x) {
  REAL a = FN(abs)(x);
  REAL result = K(0.5) * FN(log1p_scaled)(2 * FN(fma)(a, a / (1 - a), a), 0);
  return FN(copysign)(a > 1 ? NOT_A_NUMBER : result, x);
}
