// Transposes square tiles in vector registers. Part of convert.c.
#ifndef RUSH_KERNELS_TRANSPOSE_TILE_H
#define RUSH_KERNELS_TRANSPOSE_TILE_H

#include <string.h>

#include "kernels/types.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

// The most rows of a tile, so that it fits in registers.
#define TILE_LIMIT 16
#define UNROLLED _Pragma("GCC unroll 16")

// A vector is made of 16-byte lanes. For each width, `zip` interleaves the elements of the low or
// high halves of each lane, and `unzip_lanes` gathers the even or the odd lanes.

typedef uint8_t vector_16 __attribute__((vector_size(16)));
typedef uint16_t lane_of_u16 __attribute__((vector_size(16)));
typedef uint32_t lane_of_u32 __attribute__((vector_size(16)));
typedef uint64_t lane_of_u64 __attribute__((vector_size(16)));

#define PAIRS_1(i, n) (i), (i) + (n)
#define PAIRS_2(i, n) PAIRS_1(i, n), PAIRS_1((i) + 1, n)
#define PAIRS_4(i, n) PAIRS_2(i, n), PAIRS_2((i) + 2, n)
#define PAIRS_8(i, n) PAIRS_4(i, n), PAIRS_4((i) + 4, n)
#define ZIP(Lane, half)                                                                      \
  (vector_16)(high ? __builtin_shufflevector((Lane)a, (Lane)b, PAIRS_##half(half, 2 * half)) \
                   : __builtin_shufflevector((Lane)a, (Lane)b, PAIRS_##half(0, 2 * half)))

RUSH_INLINE vector_16 zip_16(int size, bool high, vector_16 a, vector_16 b) {
  if (size == 1) return ZIP(vector_16, 8);
  if (size == 2) return ZIP(lane_of_u16, 4);
  if (size == 4) return ZIP(lane_of_u32, 2);
  return ZIP(lane_of_u64, 1);
}

RUSH_INLINE vector_16 unzip_lanes_16(bool odd, vector_16 a, vector_16 b) { return odd ? b : a; }

#ifdef __AVX2__
typedef __m256i vector_32;

RUSH_INLINE vector_32 zip_32(int size, bool high, vector_32 a, vector_32 b) {
  if (size == 2) return high ? _mm256_unpackhi_epi16(a, b) : _mm256_unpacklo_epi16(a, b);
  if (size == 4) return high ? _mm256_unpackhi_epi32(a, b) : _mm256_unpacklo_epi32(a, b);
  return high ? _mm256_unpackhi_epi64(a, b) : _mm256_unpacklo_epi64(a, b);
}

RUSH_INLINE vector_32 unzip_lanes_32(bool odd, vector_32 a, vector_32 b) {
  return odd ? _mm256_permute2x128_si256(a, b, 0x31) : _mm256_permute2x128_si256(a, b, 0x20);
}
#endif

#ifdef __AVX512F__
typedef __m512i vector_64;

RUSH_INLINE vector_64 zip_64(int size, bool high, vector_64 a, vector_64 b) {
  if (size == 4) return high ? _mm512_unpackhi_epi32(a, b) : _mm512_unpacklo_epi32(a, b);
  return high ? _mm512_unpackhi_epi64(a, b) : _mm512_unpacklo_epi64(a, b);
}

RUSH_INLINE vector_64 unzip_lanes_64(bool odd, vector_64 a, vector_64 b) {
  return odd ? _mm512_shuffle_i32x4(a, b, 0xdd) : _mm512_shuffle_i32x4(a, b, 0x88);
}
#endif

// A tile's rows are `width` bytes long. The 16-byte squares are transposed first, each within its
// lane, and then they change places.
#define DEFINE_TRANSPOSE_TILE(width)                                                               \
  RUSH_INLINE void transpose_tile_##width(int size, char* to, int64_t to_stride, const char* from, \
                                          int64_t from_stride) {                                   \
    const int side = width / size, per_lane = 16 / size, lanes = width / 16;                       \
    vector_##width rows[TILE_LIMIT], next[TILE_LIMIT];                                             \
    UNROLLED for (int i = 0; i < side; i++) memcpy(&rows[i], from + i * from_stride, width);       \
    UNROLLED for (int step = 0; step < __builtin_ctz(per_lane); step++) {                          \
      UNROLLED for (int i = 0; i < side; i++) {                                                    \
        int first = i - i % per_lane + i % per_lane / 2;                                           \
        next[i] = zip_##width(size, i % 2, rows[first], rows[first + per_lane / 2]);               \
      }                                                                                            \
      UNROLLED for (int i = 0; i < side; i++) rows[i] = next[i];                                   \
    }                                                                                              \
    UNROLLED for (int step = 0; step < __builtin_ctz(lanes); step++) {                             \
      UNROLLED for (int i = 0; i < side; i++) {                                                    \
        int first = i / per_lane * 2 % lanes * per_lane + i % per_lane;                            \
        next[i] = unzip_lanes_##width(2 * i >= side, rows[first], rows[first + per_lane]);         \
      }                                                                                            \
      UNROLLED for (int i = 0; i < side; i++) rows[i] = next[i];                                   \
    }                                                                                              \
    UNROLLED for (int i = 0; i < side; i++) memcpy(to + i * to_stride, &rows[i], width);           \
  }

DEFINE_TRANSPOSE_TILE(16)
#ifdef __AVX2__
DEFINE_TRANSPOSE_TILE(32)
#endif
#ifdef __AVX512F__
DEFINE_TRANSPOSE_TILE(64)
#endif

RUSH_INLINE void transpose_tile(int size, int width, char* to, int64_t to_stride, const char* from,
                                int64_t from_stride) {
  if (width == 16) transpose_tile_16(size, to, to_stride, from, from_stride);
#ifdef __AVX2__
  if (width == 32) transpose_tile_32(size, to, to_stride, from, from_stride);
#endif
#ifdef __AVX512F__
  if (width == 64) transpose_tile_64(size, to, to_stride, from, from_stride);
#endif
}

#endif
