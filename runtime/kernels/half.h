// Conversions between float and the two 16-bit floating types. They round to nearest, ties to even.
#ifndef RUSH_KERNELS_HALF_H
#define RUSH_KERNELS_HALF_H

#include "kernels/types.h"

typedef union {
  float value;
  uint32_t bits;
} rush_float_word;

RUSH_INLINE float rush_bf16_to_f32(uint16_t half) {
  rush_float_word word;
  word.bits = (uint32_t)half << 16;
  return word.value;
}

RUSH_INLINE uint16_t rush_f32_to_bf16(float x) {
  rush_float_word word;
  word.value = x;
  uint32_t rounded = word.bits + 0x7fff + (word.bits >> 16 & 1);
  return (uint16_t)((x != x ? 0x7fc00000 : rounded) >> 16);
}

RUSH_INLINE float rush_f16_to_f32(uint16_t half) {
  int32_t magnitude = half & 0x7fff;
  rush_float_word word, subnormal;
  subnormal.value = (float)magnitude * 0x1p-24f;
  // The exponent's bias goes from 15 to 127, and its top value from 31 to 255.
  word.bits = (uint32_t)(magnitude << 13) + (magnitude >= 0x7c00 ? 224u << 23 : 112u << 23);
  uint32_t tiny = 0u - (magnitude < 0x400);
  word.bits = (subnormal.bits & tiny) | (word.bits & ~tiny) | (uint32_t)(half & 0x8000) << 16;
  return word.value;
}

RUSH_INLINE uint16_t rush_f32_to_f16(float x) {
  rush_float_word word, subnormal;
  word.value = x;
  uint32_t sign = word.bits >> 16 & 0x8000;
  word.bits &= 0x7fffffff;
  // Just above 1/2, floats are spaced as float16's subnormals are.
  subnormal.value = word.value + 0.5f;
  uint32_t half = (word.bits - (112u << 23) + 0xfff + (word.bits >> 13 & 1)) >> 13;
  half = word.value < 0x1p-14f ? subnormal.bits - 0x3f000000 : half;
  half = word.value >= 0x1p16f ? 0x7c00 : half;
  return (uint16_t)(sign | (x != x ? 0x7e00 : half));
}

#endif
