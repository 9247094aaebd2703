// Logarithms. A template for each_precision.h.

// The value 2^exponent * (1 + fraction), with 1 + fraction between sqrt(1/2) and sqrt(2).
typedef struct {
  REAL exponent, fraction;
} FN(log_parts);

// Splits x * 2^shift, for a positive normal x.
RUSH_INLINE FN(log_parts) FN(log_split_normal)(REAL x, REAL shift) {
  const BITS lowest = FN(to_bits)(K(0.70710678118654752));
  const BITS fraction_mask = ((BITS)1 << FRACTION_BITS) - 1;
  FN(log_parts) parts;
#if IS_DOUBLE
  // Before AVX-512 there is no vector conversion from 64-bit integers.
  BITS moved = FN(to_bits)(x) + (FN(to_bits)(1) - lowest);
  REAL biased = FN(from_bits)(moved >> FRACTION_BITS | FN(to_bits)(ALL_WHOLE));
  parts.exponent = biased - (ALL_WHOLE + EXPONENT_BIAS - shift);
#else
  BITS moved = FN(to_bits)(x) - lowest;
  parts.exponent = (REAL)((int32_t)moved >> FRACTION_BITS) + shift;
#endif
  parts.fraction = FN(from_bits)((moved & fraction_mask) + lowest) - 1;
  return parts;
}

RUSH_INLINE FN(log_parts) FN(log_split)(REAL x) {
  return FN(log_split_normal)(x < SMALLEST_NORMAL ? x * ALL_WHOLE : x,
                              x < SMALLEST_NORMAL ? K(-FRACTION_BITS) : K(0));
}

// `result` if x is positive and finite, or else the logarithm of x.
RUSH_INLINE REAL FN(log_edges)(REAL result, REAL x) {
  result = x < INFINITE ? result : x;
  result = x < 0 ? NOT_A_NUMBER : result;
  return x == 0 ? -INFINITE : result;
}

// log(1 + f) - f + addend, for a fraction from log_split.
RUSH_INLINE REAL FN(log_tail)(REAL f, REAL addend) {
#if IS_DOUBLE
  // log(1 + f) = 2 atanh(s), and 2s = f - f^2/2 + s f^2/2.
  REAL s = f / (2 + f), z = s * s, half_square = K(0.5) * f * f;
  return FN(fma)(s, FN(fma)(z, FN(log_polynomial)(z), half_square), addend - half_square);
#else
  return FN(fma)(f * f, FN(log_polynomial)(f), addend);
#endif
}

RUSH_INLINE REAL FN(log)(REAL x) {
  FN(log_parts) parts = FN(log_split)(x);
  REAL f = parts.fraction;
  REAL near_one = IS_DOUBLE ? f + FN(log_tail)(f, K(-0.0)) : FN(log_tail)(f, f);
  return FN(log_edges)(FN(fma)(parts.exponent, LN2, near_one), x);
}

// log(1 + f) * (factor + factor_low) + addend, for a fraction from log_split.
RUSH_INLINE REAL FN(scaled_log)(REAL f, REAL factor, REAL factor_low, REAL addend) {
  return FN(fma)(f, factor, FN(fma)(FN(log_tail)(f, f * (factor_low / factor)), factor, addend));
}

RUSH_INLINE REAL FN(log2)(REAL x) {
  FN(log_parts) parts = FN(log_split)(x);
  return FN(log_edges)(parts.exponent + FN(scaled_log)(parts.fraction, LOG2_E, LOG2_E_LOW, 0), x);
}

RUSH_INLINE REAL FN(log10)(REAL x) {
  // log10(2) comes in two parts, so that the powers of ten have whole logarithms.
  const REAL of_two = PICK(0x1.344p-2f, 0x1.34413509f7p-2),
             of_two_low = PICK(4.605039e-06f, 1.42050232272661e-13);
  const REAL of_e_low = PICK(-1.010305e-8f, 1.098319650216765e-17);
  FN(log_parts) parts = FN(log_split)(x);
  REAL rest = FN(scaled_log)(parts.fraction, LOG10_E, of_e_low, parts.exponent * of_two_low);
  return FN(log_edges)(FN(fma)(parts.exponent, of_two, rest), x);
}

// log((1 + x) * 2^shift).
RUSH_INLINE REAL FN(log1p_scaled)(REAL x, REAL shift) {
  REAL sum = 1 + x;
  REAL lost = (x - (sum - 1)) / sum;
  FN(log_parts) parts = FN(log_split_normal)(sum, shift);
  REAL near_one = parts.fraction + FN(log_tail)(parts.fraction, lost);
  return FN(log_edges)(FN(fma)(parts.exponent, LN2, near_one), sum);
}

RUSH_INLINE REAL FN(log1p)(REAL x) { return FN(copysign)(FN(log1p_scaled)(x, 0), x); }
