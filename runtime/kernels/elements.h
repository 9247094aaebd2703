// What the functions of elements that are generated from ops.yaml need, on the CPU and on CUDA.
#ifndef RUSH_KERNELS_ELEMENTS_H
#define RUSH_KERNELS_ELEMENTS_H

#include "kernels/primitives.h"

#define RUSH_INFINITY rush_from_bits_f32(0x7f800000)
#define RUSH_NAN rush_from_bits_f32(0x7fc00000)

#define RUSH_LIMITS(S, T, lowest, highest)               \
  RUSH_INLINE T rush_lowest_##S(void) { return lowest; } \
  RUSH_INLINE T rush_highest_##S(void) { return highest; }
RUSH_LIMITS(b8, rush_bool, 0, 1)
RUSH_LIMITS(u8, uint8_t, 0, 255)
RUSH_LIMITS(i8, int8_t, -128, 127)
RUSH_LIMITS(i16, int16_t, -32768, 32767)
RUSH_LIMITS(i32, int32_t, -0x7fffffff - 1, 0x7fffffff)
RUSH_LIMITS(i64, int64_t, -0x7fffffffffffffff - 1, 0x7fffffffffffffff)
RUSH_LIMITS(f32, float, -RUSH_INFINITY, RUSH_INFINITY)
RUSH_LIMITS(f64, double, -RUSH_INFINITY, RUSH_INFINITY)
#undef RUSH_LIMITS

// A scan keeps its running total in double precision.
#define RUSH_SAME_WIDTH(S, T)                     \
  RUSH_INLINE T rush_widen_##S(T x) { return x; } \
  RUSH_INLINE T rush_narrow_##S(T x) { return x; }
RUSH_SAME_WIDTH(b8, rush_bool)
RUSH_SAME_WIDTH(u8, uint8_t)
RUSH_SAME_WIDTH(i8, int8_t)
RUSH_SAME_WIDTH(i16, int16_t)
RUSH_SAME_WIDTH(i32, int32_t)
RUSH_SAME_WIDTH(i64, int64_t)
RUSH_SAME_WIDTH(f64, double)
RUSH_SAME_WIDTH(c128, rush_c128)
#undef RUSH_SAME_WIDTH
RUSH_INLINE double rush_widen_f32(float x) { return x; }
RUSH_INLINE float rush_narrow_f32(double x) { return (float)x; }
RUSH_INLINE rush_c128 rush_widen_c64(rush_c64 z) { return rush_complex_f64(z.re, z.im); }
RUSH_INLINE rush_c64 rush_narrow_c64(rush_c128 z) {
  return rush_complex_f32((float)z.re, (float)z.im);
}

#endif
