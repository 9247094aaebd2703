// Explicit vectors for one element type. Expects T, SUFFIX, BITS and IS_FLOAT; lanes_end.h
// undefines them.

#ifndef RUSH_KERNELS_LANES_H
#define RUSH_KERNELS_LANES_H

#include <string.h>

#include "kernels/isa.h"
#include "kernels/types.h"

#if RUSH_VECTOR_BYTES > 16
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#ifdef __aarch64__
#define IS_ARM 1
#else
#define IS_ARM 0
#endif

// One text serves every type, so parts of it are idle or settled in some.
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wtautological-compare"

typedef int32_t lane_32_t;
typedef int64_t lane_64_t;

#define UNROLL _Pragma("GCC unroll 16")
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define NAME(name) RUSH_JOIN(name, SUFFIX)
#define LANES (RUSH_VECTOR_BYTES * 8 / BITS)
#define VECTOR NAME(vector)
#define MASK NAME(mask)
#define INDEX RUSH_JOIN(RUSH_JOIN(lane, BITS), t)
#define LANE_NUMBER(unused, lane) lane

// Runs the statements for each vector of a run, which starts at `i` and has `count` elements.
#define EACH_VECTOR(length, ...)                \
  do {                                          \
    int64_t i = 0;                              \
    for (; i + LANES <= (length); i += LANES) { \
      const int count = LANES;                  \
      __VA_ARGS__;                              \
    }                                           \
    if (i < (length)) {                         \
      const int count = (int)((length) - i);    \
      __VA_ARGS__;                              \
    }                                           \
  } while (0)
#define GET(from) (count == LANES ? NAME(load)((from) + i) : NAME(load_first)((from) + i, count))
#define PUT(to, v) \
  (count == LANES ? NAME(store)((to) + i, v) : NAME(store_first)((to) + i, v, count))
// `v`, with `filler` in the lanes past the end of the run.
#define WITHIN(v, filler) \
  (count == LANES ? (v) : NAME(pick)(NAME(first_lanes)(count), v, NAME(splat)(filler)))

#endif

#include "kernels/gemm_vector.h"

typedef INDEX MASK __attribute__((vector_size(RUSH_VECTOR_BYTES)));

RUSH_INLINE VECTOR NAME(pick)(MASK mask, VECTOR chosen, VECTOR other) {
  return (VECTOR)((mask & (MASK)chosen) | (~mask & (MASK)other));
}

RUSH_INLINE MASK NAME(first_lanes)(int count) {
  return (MASK)((MASK){EACH_LANE(LANE_NUMBER, 0)} < count);
}

RUSH_INLINE VECTOR NAME(larger)(VECTOR a, VECTOR b) { return NAME(pick)((MASK)(a > b), a, b); }

RUSH_INLINE T NAME(total)(VECTOR v) {
  UNROLL for (int size = LANES / 2; size > 0; size /= 2) {
    VECTOR other = v;
    NAME(exchange)(&v, &other, size);
    v += other;
  }
  return v[0];
}

RUSH_INLINE T NAME(largest)(VECTOR v) {
  UNROLL for (int size = LANES / 2; size > 0; size /= 2) {
    VECTOR other = v;
    NAME(exchange)(&v, &other, size);
    v = NAME(larger)(v, other);
  }
  return v[0];
}
