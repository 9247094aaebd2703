// On CUDA the real functions are CUDA's own, and no value is rare. A template for each_precision.h.

#define RUSH_UNARY(name) \
  RUSH_INLINE REAL FN(name)(REAL x) { return LIBM(name)(x); }
#define RUSH_BINARY(name) \
  RUSH_INLINE REAL FN(name)(REAL x, REAL y) { return LIBM(name)(x, y); }
#define RUSH_PERIODIC(name)                                               \
  RUSH_UNARY(name)                                                        \
  RUSH_INLINE rush_bool FN(name##_is_rare)(REAL x) { return (void)x, 0; } \
  RUSH_INLINE REAL FN(name##_rare)(REAL x) { return LIBM(name)(x); }

RUSH_UNARY(exp)
RUSH_UNARY(exp2)
RUSH_UNARY(expm1)
RUSH_UNARY(log)
RUSH_UNARY(log2)
RUSH_UNARY(log10)
RUSH_UNARY(log1p)
RUSH_UNARY(asin)
RUSH_UNARY(acos)
RUSH_UNARY(atan)
RUSH_UNARY(sinh)
RUSH_UNARY(cosh)
RUSH_UNARY(tanh)
RUSH_UNARY(asinh)
RUSH_UNARY(acosh)
RUSH_UNARY(atanh)
RUSH_UNARY(erf)
RUSH_UNARY(erfc)
RUSH_BINARY(pow)
RUSH_BINARY(atan2)
RUSH_PERIODIC(sin)
RUSH_PERIODIC(cos)
RUSH_PERIODIC(tan)

#undef RUSH_UNARY
#undef RUSH_BINARY
#undef RUSH_PERIODIC
