// Whole quotients and their remainders. A template for each_precision.h.

RUSH_INLINE REAL FN(trunc_div)(REAL x, REAL y) { return FN(trunc)(x / y); }

// Whether the quotient is too long for rush_fmod to be exact.
RUSH_INLINE rush_bool FN(fmod_is_rare)(REAL x, REAL y) {
#ifdef __CUDACC_RTC__
  return (void)x, (void)y, 0;
#else
  const REAL limit = RUSH_HAS_FMA ? ALL_WHOLE : PICK(0x1p23f, 0x1p25);
  REAL a = FN(abs)(x), b = FN(abs)(y);
  return a > b * limit && a < INFINITE && b > 0;
#endif
}

RUSH_OUTLINE REAL FN(fmod_rare)(REAL x, REAL y) { return LIBM(fmod)(x, y); }

RUSH_INLINE REAL FN(fmod)(REAL x, REAL y) {
#ifdef __CUDACC_RTC__
  return FN(fmod_rare)(x, y);
#else
  REAL a = FN(abs)(x), b = FN(abs)(y);
  REAL quotient = FN(round)(a / b);
#if RUSH_HAS_FMA
  REAL rest = FN(fma)(-quotient, b, a);
#elif IS_DOUBLE
  // Rounding down keeps the product finite.
  quotient = FN(floor)(a / b);
  REAL b_high = FN(leading_half)(b);
  REAL rest = a - quotient * b_high - quotient * (b - b_high);
#else
  REAL rest = (REAL)((double)a - (double)quotient * (double)b);
#endif
  rest = rest < 0 ? rest + b : rest;
  return FN(copysign)(a < b ? a : rest, x);
#endif
}

// These two turn `rest`, which is fmod(x, y), into the results of a division that rounds down.
RUSH_INLINE REAL FN(remainder_from)(REAL y, REAL rest) {
  return FN(flip_sign)(rest, FN(to_bits)(y)) < 0 ? rest + y : rest;
}

RUSH_INLINE REAL FN(floor_div_from)(REAL x, REAL y, REAL rest) {
  REAL ratio = x / y;
  REAL nearly_whole = (x - rest) / y - (FN(flip_sign)(rest, FN(to_bits)(y)) < 0 ? K(1) : K(0));
  REAL below = FN(floor)(nearly_whole);
  REAL whole = below + (nearly_whole - below > K(0.5) ? K(1) : K(0));
  return y == 0 ? ratio : FN(copysign)(whole, ratio);
}

RUSH_INLINE rush_bool FN(remainder_is_rare)(REAL x, REAL y) { return FN(fmod_is_rare)(x, y); }
RUSH_INLINE REAL FN(remainder)(REAL x, REAL y) { return FN(remainder_from)(y, FN(fmod)(x, y)); }
RUSH_OUTLINE REAL FN(remainder_rare)(REAL x, REAL y) {
  return FN(remainder_from)(y, FN(fmod_rare)(x, y));
}

RUSH_INLINE rush_bool FN(floor_div_is_rare)(REAL x, REAL y) { return FN(fmod_is_rare)(x, y); }
RUSH_INLINE REAL FN(floor_div)(REAL x, REAL y) { return FN(floor_div_from)(x, y, FN(fmod)(x, y)); }
RUSH_OUTLINE REAL FN(floor_div_rare)(REAL x, REAL y) {
  return FN(floor_div_from)(x, y, FN(fmod_rare)(x, y));
}
