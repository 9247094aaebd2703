#include "kernels/winograd.h"

#define UNROLL _Pragma("GCC unroll 16")

typedef float vector __attribute__((vector_size(RUSH_VECTOR_BYTES), aligned(4), may_alias));
enum { LANES = RUSH_VECTOR_BYTES / sizeof(float) };

RUSH_INLINE void spread_line(vector* line, const int step) {
  const vector a = line[0], b = line[step], c = line[2 * step], d = line[3 * step];
  line[0] = a - c, line[step] = b + c, line[2 * step] = c - b, line[3 * step] = b - d;
}

static void spread(int64_t channels, float* runs, const float* const* pixels) {
  for (int64_t at = 0; at < channels; at += LANES) {
    vector tile[16];
    UNROLL for (int i = 0; i < 16; ++i) tile[i] = *(const vector*)(pixels[i] + at);
    UNROLL for (int i = 0; i < 4; ++i) spread_line(tile + 4 * i, 1);
    UNROLL for (int i = 0; i < 4; ++i) spread_line(tile + i, 4);
    UNROLL for (int i = 0; i < 16; ++i) * (vector*)(runs + i * channels + at) = tile[i];
  }
}

RUSH_INLINE void collect_line(vector* line, const int step) {
  line[0] += line[step] + line[2 * step];
  line[step] -= line[2 * step] + line[3 * step];
}

static bool collect(int64_t channels, float* const* pixels, const float* runs, int64_t stride,
                    const float* bias) {
  vector zero_if_finite = {0};
  for (int64_t at = 0; at < channels; at += LANES) {
    vector tile[16];
    UNROLL for (int i = 0; i < 16; ++i) tile[i] = *(const vector*)(runs + i * stride + at);
    UNROLL for (int i = 0; i < 4; ++i) collect_line(tile + 4 * i, 1);
    UNROLL for (int i = 0; i < 2; ++i) collect_line(tile + i, 4);
    UNROLL for (int i = 0; i < 4; ++i) * (vector*)(pixels[i] + at) =
        tile[i / 2 * 4 + i % 2] + *(const vector*)(bias + at);
    zero_if_finite += ((tile[0] + tile[1]) + (tile[4] + tile[5])) * 0;
  }
  int has_nan = 0;
  for (int i = 0; i < LANES; ++i) has_nan |= zero_if_finite[i] != 0;
  return !has_nan;
}

const rush_winograd_table RUSH_ISA_NAME(rush_winograd) = {spread, collect};
