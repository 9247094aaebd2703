// Inverse sine, cosine and tangent. A template for each_precision.h.

// asin(s) - s, where z is s^2 and s is at most 1/2.
RUSH_INLINE REAL FN(asin_tail)(REAL s, REAL z) { return s * z * FN(asin_polynomial)(z); }

// Above 1/2, both use acos(a) = 2 asin(sqrt((1 - a) / 2)).
RUSH_INLINE REAL FN(asin)(REAL x) {
  REAL a = FN(abs)(x);
  REAL folded = FN(fma)(a, K(-0.5), K(0.5)), root = FN(sqrt)(folded);
  REAL tail = FN(asin_tail)(a > K(0.5) ? root : a, a > K(0.5) ? folded : a * a);
  REAL large = FN(fma)(root, -2, HALF_PI) + FN(fma)(tail, -2, HALF_PI_LOW);
  return FN(copysign)(a > K(0.5) ? large : a + tail, x);
}

RUSH_INLINE REAL FN(acos)(REAL x) {
  REAL a = FN(abs)(x);
  REAL folded = FN(fma)(a, K(-0.5), K(0.5)), root = FN(sqrt)(folded);
  REAL tail = FN(asin_tail)(a > K(0.5) ? root : x, a > K(0.5) ? folded : a * a);
  REAL large = 2 * (root + tail);
  large = x < 0 ? 2 * HALF_PI - (large - 2 * HALF_PI_LOW) : large;
  return a > K(0.5) ? large : HALF_PI - (x + (tail - HALF_PI_LOW));
}

// n pi/2 + atan(t), for t between -1 and 1 and n of 0, 1 or 2.
RUSH_INLINE REAL FN(atan_plus_quarter_turns)(REAL t, REAL n) {
  REAL z = t * t;
  return FN(fma)(n, HALF_PI, t + FN(fma)(t * z, FN(atan_polynomial)(z), n * HALF_PI_LOW));
}

RUSH_INLINE REAL FN(atan)(REAL x) {
  REAL a = FN(abs)(x), folded = -1 / a;
  return FN(copysign)(FN(atan_plus_quarter_turns)(a > 1 ? folded : a, a > 1 ? K(1) : K(0)), x);
}

RUSH_INLINE REAL FN(atan2)(REAL y, REAL x) {
  REAL rise = FN(abs)(y), run = FN(abs)(x);
  REAL t = (rise > run ? -run : rise) / (rise > run ? rise : run);
  // Two zeros or two infinities have an angle, though no ratio.
  t = rise == run ? K(1) : t;
  t = rise + run == 0 ? K(0) : t;
  REAL n = rise > run ? K(1) : 1 - FN(copysign)(1, x);
  return FN(copysign)(FN(atan_plus_quarter_turns)(FN(flip_sign)(t, FN(to_bits)(x)), n), y);
}
