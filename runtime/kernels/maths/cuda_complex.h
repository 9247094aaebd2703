// What complex_libm.h provides, as formulas over real functions, because CUDA has no complex
// library. The inverse functions use Kahan's products of square roots, which put the branch cuts
// where C does. A template for each_precision.h.

RUSH_INLINE COMPLEX CFN(times_i)(COMPLEX z) { return FN(complex)(-z.im, z.re); }
RUSH_INLINE COMPLEX CFN(over_i)(COMPLEX z) { return FN(complex)(z.im, -z.re); }

// size * factor, where a zero factor wins over an infinite size.
RUSH_INLINE REAL FN(stretch)(REAL size, REAL factor) {
  return factor == 0 ? FN(flip_sign)(factor, FN(to_bits)(size)) : size * factor;
}

RUSH_OUTLINE COMPLEX CFN(exp)(COMPLEX z) {
  REAL size = FN(exp)(z.re);
  if (z.re == -INFINITE && !FN(isfinite)(z.im)) return FN(complex)(0, 0);
  return FN(complex)(size * FN(cos)(z.im), FN(stretch)(size, FN(sin)(z.im)));
}

RUSH_OUTLINE COMPLEX CFN(log)(COMPLEX z) {
  REAL length = CFN(abs)(z), angle = FN(atan2)(z.im, z.re);
  if (length == INFINITE) {
    return FN(complex)(FN(log)(CFN(abs)(CFN(times_real)(z, K(0.5)))) + LN2, angle);
  }
  if (!(length > K(0.7) && length < K(1.4))) return FN(complex)(FN(log)(length), angle);
  REAL a = FN(abs)(z.re), b = FN(abs)(z.im);
  REAL larger = FN(maximum)(a, b), smaller = FN(minimum)(a, b);
  return FN(complex)(K(0.5) * FN(log1p)(FN(fma)(larger - 1, larger + 1, smaller * smaller)), angle);
}

RUSH_OUTLINE COMPLEX CFN(pow)(COMPLEX z, COMPLEX power) {
  if (z.re == 0 && z.im == 0 && power.re > 0) return FN(complex)(0, 0);
  return CFN(exp)(CFN(mul)(power, CFN(log)(z)));
}

RUSH_OUTLINE COMPLEX CFN(sqrt)(COMPLEX z) {
  if (FN(isinf)(z.im)) return FN(complex)(INFINITE, z.im);
  if (z.re == 0 && z.im == 0) return FN(complex)(0, z.im);
  // Scaling keeps the sum clear of overflow and of the subnormals.
  REAL root_scale = FN(abs)(z.re) + FN(abs)(z.im) > 1 ? K(0.5) : K(0x1p30);
  COMPLEX scaled = CFN(times_real)(z, root_scale * root_scale);
  REAL larger = FN(sqrt)(K(0.5) * (CFN(abs)(scaled) + FN(abs)(scaled.re))) / root_scale;
  REAL smaller = FN(abs)(z.im) / (2 * larger);
  return z.re < 0 ? FN(complex)(smaller, FN(copysign)(larger, z.im))
                  : FN(complex)(larger, FN(copysign)(smaller, z.im));
}

RUSH_OUTLINE COMPLEX CFN(sinh)(COMPLEX z) {
  return FN(complex)(FN(sinh)(z.re) * FN(cos)(z.im), FN(stretch)(FN(cosh)(z.re), FN(sin)(z.im)));
}

RUSH_OUTLINE COMPLEX CFN(cosh)(COMPLEX z) {
  return FN(complex)(FN(cosh)(z.re) * FN(cos)(z.im), FN(stretch)(FN(sinh)(z.re), FN(sin)(z.im)));
}

RUSH_OUTLINE COMPLEX CFN(tanh)(COMPLEX z) {
  REAL sine = FN(sin)(z.im), cosine = FN(cos)(z.im);
  if (FN(abs)(z.re) > 20) {
    return FN(complex)(FN(copysign)(1, z.re), 4 * sine * cosine * FN(exp)(-2 * FN(abs)(z.re)));
  }
  REAL sinh = FN(sinh)(z.re), divisor = FN(fma)(sinh, sinh, cosine * cosine);
  return FN(complex)(sinh * FN(cosh)(z.re) / divisor, sine * cosine / divisor);
}

RUSH_OUTLINE COMPLEX CFN(sin)(COMPLEX z) { return CFN(over_i)(CFN(sinh)(CFN(times_i)(z))); }
RUSH_OUTLINE COMPLEX CFN(cos)(COMPLEX z) { return CFN(cosh)(CFN(times_i)(z)); }
RUSH_OUTLINE COMPLEX CFN(tan)(COMPLEX z) { return CFN(over_i)(CFN(tanh)(CFN(times_i)(z))); }

// Whether 1 is negligible beside z. The formulas for smaller values could overflow there.
RUSH_INLINE bool CFN(dwarfs_one)(COMPLEX z) { return CFN(abs)(z) > K(0x1p30); }

RUSH_OUTLINE COMPLEX CFN(acos)(COMPLEX z) {
  if (CFN(dwarfs_one)(z)) {
    COMPLEX log = CFN(log)(z);
    return FN(complex)(FN(abs)(log.im), FN(copysign)(log.re + LN2, -z.im));
  }
  COMPLEX below = CFN(sqrt)(FN(complex)(1 - z.re, -z.im));
  COMPLEX above = CFN(sqrt)(FN(complex)(1 + z.re, z.im));
  return FN(complex)(2 * FN(atan2)(below.re, above.re),
                     FN(asinh)(above.re * below.im - above.im * below.re));
}

RUSH_OUTLINE COMPLEX CFN(asin)(COMPLEX z) {
  if (CFN(dwarfs_one)(z)) return FN(complex)(FN(atan2)(z.re, FN(abs)(z.im)), -CFN(acos)(z).im);
  COMPLEX below = CFN(sqrt)(FN(complex)(1 - z.re, -z.im));
  COMPLEX above = CFN(sqrt)(FN(complex)(1 + z.re, z.im));
  return FN(complex)(FN(atan2)(z.re, below.re * above.re - below.im * above.im),
                     FN(asinh)(below.re * above.im - below.im * above.re));
}

RUSH_OUTLINE COMPLEX CFN(atanh)(COMPLEX z) {
  REAL x = FN(abs)(z.re), y = z.im, re, im;
  if (CFN(dwarfs_one)(z)) {
    REAL length = CFN(abs)(z);
    re = length == INFINITE ? K(0) : x / length / length;
    im = FN(copysign)(HALF_PI, y);
  } else {
    REAL gap = FN(hypot)(1 - x, y);
    re = gap < K(0.5) ? K(0.5) * (FN(log)(FN(hypot)(1 + x, y)) - FN(log)(gap))
                      : K(0.25) * FN(log1p)(4 * x / FN(fma)(1 - x, 1 - x, y * y));
    im = K(0.5) * FN(atan2)(2 * y, FN(fma)(1 - x, 1 + x, -y * y));
  }
  return FN(complex)(FN(copysign)(re, z.re), im);
}

RUSH_OUTLINE COMPLEX CFN(acosh)(COMPLEX z) {
  COMPLEX angle = CFN(acos)(z);
  return FN(complex)(FN(abs)(angle.im), FN(copysign)(angle.re, z.im));
}

RUSH_OUTLINE COMPLEX CFN(asinh)(COMPLEX z) { return CFN(over_i)(CFN(asin)(CFN(times_i)(z))); }
RUSH_OUTLINE COMPLEX CFN(atan)(COMPLEX z) { return CFN(over_i)(CFN(atanh)(CFN(times_i)(z))); }
