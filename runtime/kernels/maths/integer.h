// The primitives of bool and the integer types. None traps: overflow wraps, and a zero divisor
// gives 0.
#ifndef RUSH_KERNELS_MATHS_INTEGER_H
#define RUSH_KERNELS_MATHS_INTEGER_H

#include "kernels/types.h"

#define RUSH_EXACT_PRIMITIVES(S, T)                                  \
  RUSH_INLINE T rush_maximum_##S(T a, T b) { return a > b ? a : b; } \
  RUSH_INLINE T rush_minimum_##S(T a, T b) { return a < b ? a : b; } \
  RUSH_INLINE T rush_conj_##S(T x) { return x; }                     \
  RUSH_INLINE T rush_real_##S(T x) { return x; }                     \
  RUSH_INLINE T rush_imag_##S(T x) { return (void)x, (T)0; }         \
  RUSH_INLINE rush_bool rush_isnan_##S(T x) { return (void)x, 0; }   \
  RUSH_INLINE rush_bool rush_isinf_##S(T x) { return (void)x, 0; }   \
  RUSH_INLINE rush_bool rush_isfinite_##S(T x) { return (void)x, 1; }

// WORD is a signed type that holds every T, and UWORD is its unsigned twin. Processors have no
// vector division of integers, so QUOTIENT is a floating type wherever that is exact.
#define RUSH_INTEGER_PRIMITIVES(S, T, WORD, UWORD, QUOTIENT)                             \
  RUSH_EXACT_PRIMITIVES(S, T)                                                            \
  RUSH_INLINE T rush_abs_##S(T x) {                                                      \
    WORD wide = x;                                                                       \
    return (T)(wide < 0 ? 0 - (UWORD)wide : (UWORD)wide);                                \
  }                                                                                      \
  RUSH_INLINE T rush_shift_left_##S(T x, T count) {                                      \
    const UWORD bits = 8 * sizeof(T);                                                    \
    UWORD shifted = (UWORD)x << ((UWORD)count & (bits - 1));                             \
    return (T)((UWORD)count < bits ? shifted : 0);                                       \
  }                                                                                      \
  RUSH_INLINE T rush_shift_right_##S(T x, T count) {                                     \
    const UWORD most = 8 * sizeof(WORD) - 1;                                             \
    return (T)((WORD)x >> ((UWORD)count < most ? (UWORD)count : most));                  \
  }                                                                                      \
  RUSH_INLINE T rush_trunc_div_##S(T x, T y) {                                           \
    WORD a = x, b = y;                                                                   \
    bool traps = (UWORD)b + 1 <= 1; /* b is 0 or -1, and then a * b is the result. */    \
    WORD quotient = (WORD)((QUOTIENT)a / (QUOTIENT)(traps ? 1 : b));                     \
    return (T)(traps ? (0 - (UWORD)a) & (UWORD)b : (UWORD)quotient);                     \
  }                                                                                      \
  RUSH_INLINE T rush_fmod_##S(T x, T y) {                                                \
    T rest = (T)((UWORD)x - (UWORD)rush_trunc_div_##S(x, y) * (UWORD)y);                 \
    return y == 0 ? (T)0 : rest;                                                         \
  }                                                                                      \
  RUSH_INLINE T rush_rounded_up_##S(T x, T y) {                                          \
    WORD rest = rush_fmod_##S(x, y);                                                     \
    return (T)((rest != 0) & ((rest ^ (WORD)y) < 0));                                    \
  }                                                                                      \
  RUSH_INLINE T rush_floor_div_##S(T x, T y) {                                           \
    return (T)(rush_trunc_div_##S(x, y) - rush_rounded_up_##S(x, y));                    \
  }                                                                                      \
  RUSH_INLINE T rush_remainder_##S(T x, T y) {                                           \
    return (T)(rush_fmod_##S(x, y) + (y & -rush_rounded_up_##S(x, y)));                  \
  }                                                                                      \
  RUSH_INLINE T rush_pow_##S(T x, T y) {                                                 \
    WORD base = x, exponent = y;                                                         \
    if (exponent < 0) return (T)(base != 1 && base != -1 ? 0 : exponent & 1 ? base : 1); \
    UWORD result = 1;                                                                    \
    for (UWORD square = (UWORD)base; exponent != 0; exponent >>= 1, square *= square) {  \
      result *= exponent & 1 ? square : 1;                                               \
    }                                                                                    \
    return (T)result;                                                                    \
  }

RUSH_EXACT_PRIMITIVES(b8, rush_bool)
RUSH_INLINE rush_bool rush_abs_b8(rush_bool x) { return x; }

RUSH_INTEGER_PRIMITIVES(u8, uint8_t, int32_t, uint32_t, float)
RUSH_INTEGER_PRIMITIVES(i8, int8_t, int32_t, uint32_t, float)
RUSH_INTEGER_PRIMITIVES(i16, int16_t, int32_t, uint32_t, float)
RUSH_INTEGER_PRIMITIVES(i32, int32_t, int32_t, uint32_t, double)
RUSH_INTEGER_PRIMITIVES(i64, int64_t, int64_t, uint64_t, int64_t)

#undef RUSH_EXACT_PRIMITIVES
#undef RUSH_INTEGER_PRIMITIVES

#endif
