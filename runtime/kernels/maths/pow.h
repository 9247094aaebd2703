// Real powers. A template for each_precision.h.
//
// An error in log(x) is multiplied by y, so the logarithm is formed with extra digits.

// a^y, for a that is not negative. Each `_low` holds what rounding took from its namesake.
RUSH_INLINE REAL FN(pow_magnitude)(REAL a, REAL y) {
  FN(log_parts) parts = FN(log_split)(a);
  REAL f = parts.fraction, reciprocal = 1 / (2 + f);
  REAL s = f * reciprocal, s_low = FN(cancelling_fma)(-s, f, FN(fma)(s, -2, f)) * reciprocal;

  // log2(1 + f) = s * factor, where factor = linear + cubic s^2 + s^4 P(s^2).
  const REAL linear = 2 * LOG2_E, linear_low = 2 * LOG2_E_LOW;
  const REAL cubic = K(0.96179669392597560491),
             cubic_low = PICK(-7.0284618e-09f, 5.0577616648125907e-17);
  REAL z = s * s, z_low = FN(product_error)(s, s, z);
  REAL factor = FN(fma)(z, cubic, linear);
  REAL factor_low =
      FN(cancelling_fma)(z, cubic, linear - factor) + FN(fma)(z_low, cubic, linear_low);
  factor_low = FN(fma)(z, FN(fma)(z, FN(pow_log2_polynomial)(z), cubic_low), factor_low);

  REAL log = FN(fma)(s, factor, parts.exponent);
  REAL slope = FN(fma)(z, linear, linear);
  REAL log_low = FN(fma)(s_low, slope, FN(cancelling_fma)(s, factor, parts.exponent - log));
  log_low = FN(fma)(s, factor_low, log_low);

  // The logarithm of 0 or infinity makes the power saturate.
  REAL power = y * (a == 0 ? -INFINITE : a < INFINITE ? log : a);
  REAL power_low = FN(fma)(y, log_low, FN(product_error)(y, log, power));
  REAL rounded = power + power_low + ROUNDER;
  REAL r = power - (rounded - ROUNDER) + power_low;
  // The linear term of 2^r is kept exact, so that a result that fits, such as 3^5, is exact too.
  REAL line = FN(fma)(r, LN2, 1), line_low = FN(cancelling_fma)(r, LN2, 1 - line);
  REAL bend = FN(fma)(r, FN(pow_exp2_polynomial)(r), LN2_HIGH - LN2 + LN2_LOW);
  return FN(saturate)(FN(scale)(line + FN(fma)(r, bend, line_low), rounded), power);
}

RUSH_INLINE REAL FN(pow)(REAL x, REAL y) {
  REAL a = FN(abs)(x), half = K(0.5) * y, whole = FN(round)(y);
  REAL result = FN(pow_magnitude)(a, y);
  result = a == 1 && y == y ? K(1) : result;
  result = FN(abs)(half - FN(round)(half)) == K(0.5) ? FN(copysign)(result, x) : result;
  result = x < 0 && x > -INFINITE && whole != y ? NOT_A_NUMBER : result;
  return x == 1 || y == 0 ? K(1) : result;
}
