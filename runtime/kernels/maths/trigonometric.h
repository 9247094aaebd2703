// Sine, cosine and tangent. A template for each_precision.h.

// Whether x is too large for quarter_turns_off to be accurate.
RUSH_INLINE rush_bool FN(angle_is_rare)(REAL x) {
  REAL a = FN(abs)(x);
  return a > PICK(0x1p17f, 0x1p20) && a < INFINITE;
}

// The angle high + low.
typedef struct {
  REAL high, low;
} FN(angle);

// a - n pi/2, for a whole n. Pi comes in pieces, so that the steps that cancel are exact.
RUSH_INLINE FN(angle) FN(quarter_turns_off)(REAL a, REAL n) {
  FN(angle) r;
#if RUSH_HAS_FMA
  REAL first = FN(fma)(n, -HALF_PI, a), step = n * HALF_PI_LOW;
  r.high = first - step;
  r.low = FN(fma)(n, -HALF_PI_LOWEST, first - r.high - step - FN(fma)(n, HALF_PI_LOW, -step));
#elif IS_DOUBLE
  REAL first = a - n * 0x1.921fb544p0;
  REAL second_step = n * 0x1.0b4611a6p-34, second = first - second_step;
  REAL third_step = n * 0x1.3198a2ep-69;
  r.high = second - third_step;
  r.low =
      (first - second - second_step) + (second - r.high - third_step) - n * 0x1.b839a252049c1p-104;
#else
  double wide = (double)a - (double)n * 0x1.921fb544p0 - (double)n * 0x1.0b4611a626331p-34;
  r.high = (REAL)wide;
  r.low = (REAL)(wide - (double)r.high);
#endif
  return r;
}

// The n for which a - n pi/2 is nearest zero, as n + ROUNDER.
RUSH_INLINE REAL FN(nearest_quarter_turns)(REAL a) {
  return FN(fma)(a, K(0.63661977236758134308), ROUNDER);
}

RUSH_INLINE REAL FN(choose_by_parity)(BITS n, REAL if_even, REAL if_odd) {
  BITS odd = 0 - (n & 1);
  return FN(from_bits)((FN(to_bits)(if_odd) & odd) | (FN(to_bits)(if_even) & ~odd));
}

// sin(a + phase * pi/2), for a that is not negative and a phase of 0 or 1.
RUSH_INLINE REAL FN(sin_with_phase)(REAL a, int phase) {
  REAL rounded = FN(nearest_quarter_turns)(a), n = rounded - ROUNDER;
#if RUSH_HAS_FMA
  REAL r = FN(fma)(n, -HALF_PI_LOWEST, FN(fma)(n, -HALF_PI_LOW, FN(fma)(n, -HALF_PI, a)));
#else
  FN(angle) angle = FN(quarter_turns_off)(a, n);
  REAL r = IS_DOUBLE ? angle.high + angle.low : angle.high;
#endif
  REAL z = r * r;
  REAL sine = FN(fma)(z * r, FN(sin_polynomial)(z), r);
  REAL cosine = FN(fma)(z, FN(cos_polynomial)(z), 1);
  BITS quadrant = FN(to_bits)(rounded) + (BITS)phase;
  return FN(flip_sign)(FN(choose_by_parity)(quadrant, sine, cosine), quadrant << (SIGN_SHIFT - 1));
}

RUSH_INLINE REAL FN(sin)(REAL x) {
  return FN(flip_sign)(FN(sin_with_phase)(FN(abs)(x), 0), FN(to_bits)(x));
}

RUSH_INLINE REAL FN(cos)(REAL x) { return FN(sin_with_phase)(FN(abs)(x), 1); }

RUSH_INLINE REAL FN(tan)(REAL x) {
  REAL a = FN(abs)(x), rounded = FN(nearest_quarter_turns)(a);
  // The tangent is steep enough to magnify the angle's rounding, so its low part counts.
  FN(angle) r = FN(quarter_turns_off)(a, rounded - ROUNDER);
  REAL z = r.high * r.high;
  REAL tangent = r.high + FN(fma)(z * r.high, FN(tan_polynomial)(z), FN(fma)(r.low, z, r.low));
  BITS quadrant = FN(to_bits)(rounded);
  REAL ratio = FN(choose_by_parity)(quadrant, tangent, 1 / tangent);
  return FN(flip_sign)(ratio, FN(to_bits)(x) ^ quadrant << SIGN_SHIFT);
}

// Only a rare value goes to libm, so that no result depends on its neighbours in a block.
#define RUSH_RARE_ANGLES(name)                                                      \
  RUSH_INLINE rush_bool FN(name##_is_rare)(REAL x) { return FN(angle_is_rare)(x); } \
  RUSH_OUTLINE REAL FN(name##_rare)(REAL x) {                                       \
    return FN(angle_is_rare)(x) ? LIBM(name)(x) : FN(name)(x);                      \
  }
RUSH_RARE_ANGLES(sin)
RUSH_RARE_ANGLES(cos)
RUSH_RARE_ANGLES(tan)
#undef RUSH_RARE_ANGLES
