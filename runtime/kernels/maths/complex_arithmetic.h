// Complex arithmetic and classification. A template for each_precision.h.

RUSH_INLINE COMPLEX FN(complex)(REAL re, REAL im) {
  COMPLEX z = {re, im};
  return z;
}

RUSH_INLINE REAL CFN(real)(COMPLEX z) { return z.re; }
RUSH_INLINE REAL CFN(imag)(COMPLEX z) { return z.im; }
RUSH_INLINE REAL CFN(abs)(COMPLEX z) { return FN(hypot)(z.re, z.im); }
RUSH_INLINE COMPLEX CFN(conj)(COMPLEX z) { return FN(complex)(z.re, -z.im); }
RUSH_INLINE COMPLEX CFN(neg)(COMPLEX z) { return FN(complex)(-z.re, -z.im); }

RUSH_INLINE rush_bool CFN(isnan)(COMPLEX z) { return FN(isnan)(z.re) | FN(isnan)(z.im); }
RUSH_INLINE rush_bool CFN(isinf)(COMPLEX z) { return FN(isinf)(z.re) | FN(isinf)(z.im); }
RUSH_INLINE rush_bool CFN(isfinite)(COMPLEX z) { return FN(isfinite)(z.re) & FN(isfinite)(z.im); }
RUSH_INLINE rush_bool CFN(eq)(COMPLEX a, COMPLEX b) { return (a.re == b.re) & (a.im == b.im); }

RUSH_INLINE COMPLEX CFN(add)(COMPLEX a, COMPLEX b) { return FN(complex)(a.re + b.re, a.im + b.im); }
RUSH_INLINE COMPLEX CFN(sub)(COMPLEX a, COMPLEX b) { return FN(complex)(a.re - b.re, a.im - b.im); }

RUSH_INLINE COMPLEX CFN(times_real)(COMPLEX z, REAL factor) {
  return FN(complex)(z.re * factor, z.im * factor);
}

RUSH_INLINE COMPLEX CFN(mul)(COMPLEX a, COMPLEX b) {
  return FN(complex)(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

// Smith's method: dividing through by the larger part of b avoids squaring it.
RUSH_INLINE COMPLEX CFN(div)(COMPLEX a, COMPLEX b) {
  bool wide = FN(abs)(b.re) >= FN(abs)(b.im);
  REAL larger = wide ? b.re : b.im, smaller = wide ? b.im : b.re;
  REAL ratio = smaller / larger, divisor = FN(fma)(smaller, ratio, larger);
  REAL re = FN(fma)(wide ? a.im : a.re, ratio, wide ? a.re : a.im);
  REAL im = FN(fma)(wide ? -a.re : a.im, ratio, wide ? a.im : -a.re);
  bool by_zero = FN(abs)(b.re) + FN(abs)(b.im) == 0;
  divisor = by_zero ? K(0) : divisor;
  return FN(complex)((by_zero ? a.re : re) / divisor, (by_zero ? a.im : im) / divisor);
}
