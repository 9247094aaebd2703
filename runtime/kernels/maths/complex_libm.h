// The complex functions that the C library has. A template for each_precision.h.

RUSH_INLINE REAL _Complex CFN(to_native)(COMPLEX z) {
  REAL _Complex native;
  __real__ native = z.re;
  __imag__ native = z.im;
  return native;
}

RUSH_INLINE COMPLEX CFN(from_native)(REAL _Complex native) {
  return FN(complex)(__real__ native, __imag__ native);
}

#define RUSH_FROM_LIBM(name)                                   \
  RUSH_OUTLINE COMPLEX CFN(name)(COMPLEX z) {                  \
    return CFN(from_native)(LIBM(c##name)(CFN(to_native)(z))); \
  }
RUSH_FROM_LIBM(exp)
RUSH_FROM_LIBM(log)
RUSH_FROM_LIBM(sqrt)
RUSH_FROM_LIBM(sin)
RUSH_FROM_LIBM(cos)
RUSH_FROM_LIBM(tan)
RUSH_FROM_LIBM(asin)
RUSH_FROM_LIBM(acos)
RUSH_FROM_LIBM(atan)
RUSH_FROM_LIBM(sinh)
RUSH_FROM_LIBM(cosh)
RUSH_FROM_LIBM(tanh)
RUSH_FROM_LIBM(asinh)
RUSH_FROM_LIBM(acosh)
RUSH_FROM_LIBM(atanh)
#undef RUSH_FROM_LIBM

RUSH_OUTLINE COMPLEX CFN(pow)(COMPLEX z, COMPLEX power) {
  return CFN(from_native)(LIBM(cpow)(CFN(to_native)(z), CFN(to_native)(power)));
}
