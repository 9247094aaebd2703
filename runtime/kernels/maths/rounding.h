// Rounding to whole numbers. A template for each_precision.h.

#if RUSH_HAS_ROUNDING

RUSH_INLINE REAL FN(round)(REAL x) { return LIBM(rint)(x); }
RUSH_INLINE REAL FN(floor)(REAL x) { return LIBM(floor)(x); }
RUSH_INLINE REAL FN(ceil)(REAL x) { return LIBM(ceil)(x); }
RUSH_INLINE REAL FN(trunc)(REAL x) { return LIBM(trunc)(x); }

#else

RUSH_INLINE REAL FN(round)(REAL x) {
  REAL a = FN(abs)(x);
  REAL shift = a < ALL_WHOLE ? ALL_WHOLE : K(0);
  return FN(copysign)(a + shift - shift, x);
}

RUSH_INLINE REAL FN(floor)(REAL x) {
  REAL nearest = FN(round)(x);
  return nearest - (nearest > x ? K(1) : K(0));
}

RUSH_INLINE REAL FN(ceil)(REAL x) { return -FN(floor)(-x); }
RUSH_INLINE REAL FN(trunc)(REAL x) { return FN(copysign)(FN(floor)(FN(abs)(x)), x); }

#endif
