#include "kernels/random.h"

#include <string.h>

#include "kernels/primitives.h"

// Matsumoto and Nishimura's MT19937.
enum { WORDS = RUSH_TWISTER_WORDS, MIDDLE = 397, LANES = RUSH_VECTOR_BYTES / 4 };
typedef uint32_t word_vector __attribute__((vector_size(RUSH_VECTOR_BYTES), aligned(4)));

static void twist(uint32_t* state) {
  // The new state continues the old one, so no index wraps around.
  uint32_t sequence[2 * WORDS] __attribute__((aligned(64)));
  memcpy(sequence, state, WORDS * sizeof *state);
  for (int i = 0; i < WORDS; i += LANES) {
    const word_vector here = *(word_vector*)(sequence + i),
                      next = *(word_vector*)(sequence + i + 1);
    const word_vector mixed = (here & 0x80000000u) | (next & 0x7fffffffu);
    const word_vector fresh =
        *(word_vector*)(sequence + i + MIDDLE) ^ mixed >> 1 ^ (-(next & 1) & 0x9908b0dfu);
    *(word_vector*)(sequence + WORDS + i) = *(word_vector*)(state + i) = fresh;
  }
}

static void temper(int64_t count, const uint32_t* state, uint32_t* words) {
  RUSH_INDEPENDENT
  for (int64_t i = 0; i < count; ++i) {
    uint32_t y = state[i];
    y ^= y >> 11;
    y ^= y << 7 & 0x9d2c5680u;
    y ^= y << 15 & 0xefc60000u;
    words[i] = y ^ y >> 18;
  }
}

// Number `i` of a stream, from 0 up to 1.
RUSH_INLINE float unit_f32(const uint32_t* words, int64_t i) {
  return (float)(int32_t)(words[i] & 0xffffff) * 0x1p-24f;
}

RUSH_INLINE double unit_f64(const uint32_t* words, int64_t i) {
  const double high = (int32_t)(words[2 * i] & 0x1fffff);
  const double low = (double)(int32_t)(words[2 * i + 1] ^ 0x80000000u) + 0x1p31;
  return high * 0x1p-21 + low * 0x1p-53;
}

#define TWO_PI 6.283185307179586
// Enough pairs to fill several vectors.
enum { HALF_GROUP = RUSH_NORMAL_GROUP / 2, PAIRS = 128 };

#define DEFINE_REAL(T, S)                                                                      \
  static void uniform_##S(int64_t count, const uint32_t* words, void* numbers, rush_param low, \
                          rush_param high) {                                                   \
    RUSH_INDEPENDENT                                                                           \
    for (int64_t i = 0; i < count; ++i) {                                                      \
      const T x = rush_fma_##S(unit_##S(words, i), high.S - low.S, low.S);                     \
      ((T*)numbers)[i] = x == high.S ? low.S : x;                                              \
    }                                                                                          \
  }                                                                                            \
                                                                                               \
  /* Replaces each pair of uniform numbers by a pair of normal ones. */                        \
  static void box_muller_##S(int64_t pairs, T* restrict first, T* restrict second, T mean,     \
                             T deviation) {                                                    \
    for (int64_t i = 0; i < pairs; ++i) {                                                      \
      const T radius = rush_sqrt_##S(-2 * rush_log_##S(1 - first[i]));                         \
      const T angle = (T)TWO_PI * second[i];                                                   \
      first[i] = rush_fma_##S(radius * rush_cos_##S(angle), deviation, mean);                  \
      second[i] = rush_fma_##S(radius * rush_sin_##S(angle), deviation, mean);                 \
    }                                                                                          \
  }                                                                                            \
                                                                                               \
  static void normal_##S(int64_t count, const uint32_t* words, void* numbers, rush_param mean, \
                         rush_param deviation) {                                               \
    T first[PAIRS], second[PAIRS], *result = numbers;                                          \
    for (int64_t done = 0; done < count; done += 2 * PAIRS) {                                  \
      const int64_t pairs = count - done < 2 * PAIRS ? (count - done) / 2 : PAIRS;             \
      for (int64_t i = 0; i < 2 * pairs; ++i) result[done + i] = unit_##S(words, done + i);    \
      for (int64_t i = 0; i < pairs; i += HALF_GROUP) {                                        \
        memcpy(first + i, result + done + 2 * i, sizeof(T[HALF_GROUP]));                       \
        memcpy(second + i, result + done + 2 * i + HALF_GROUP, sizeof(T[HALF_GROUP]));         \
      }                                                                                        \
      box_muller_##S(pairs, first, second, mean.S, deviation.S);                               \
      for (int64_t i = 0; i < pairs; i += HALF_GROUP) {                                        \
        memcpy(result + done + 2 * i, first + i, sizeof(T[HALF_GROUP]));                       \
        memcpy(result + done + 2 * i + HALF_GROUP, second + i, sizeof(T[HALF_GROUP]));         \
      }                                                                                        \
    }                                                                                          \
  }
DEFINE_REAL(float, f32)
DEFINE_REAL(double, f64)

static void normal_pairs_f64(int64_t count, const uint32_t* words, void* numbers, rush_param mean,
                             rush_param deviation) {
  double first[PAIRS], second[PAIRS], *result = numbers;
  for (int64_t done = 0; done < count; done += 2 * PAIRS) {
    const int64_t pairs = count - done < 2 * PAIRS ? (count - done) / 2 : PAIRS;
    for (int64_t i = 0; i < pairs; ++i) {
      second[i] = unit_f64(words, done + 2 * i);
      first[i] = unit_f64(words, done + 2 * i + 1);
    }
    box_muller_f64(pairs, first, second, mean.f64, deviation.f64);
    for (int64_t i = 0; i < pairs; ++i) {
      result[done + 2 * i] = first[i];
      result[done + 2 * i + 1] = second[i];
    }
  }
}

static void exponential_f64(int64_t count, const uint32_t* words, void* numbers, rush_param mean,
                            rush_param least) {
  RUSH_INDEPENDENT
  for (int64_t i = 0; i < count; ++i) {
    const double x = -mean.f64 * rush_log_f64(1 - unit_f64(words, i));
    ((double*)numbers)[i] = x > least.f64 ? x : least.f64;
  }
}

static void narrow_integers(int64_t count, const uint32_t* words, void* numbers, rush_param low,
                            rush_param range) {
  // The reciprocal is rounded down, so the quotient is right or one too small.
  const uint32_t modulus = (uint32_t)range.i64, reciprocal = UINT32_MAX / modulus;
  RUSH_INDEPENDENT
  for (int64_t i = 0; i < count; ++i) {
    const uint32_t rest = words[i] - (uint32_t)((uint64_t)words[i] * reciprocal >> 32) * modulus;
    ((int64_t*)numbers)[i] = low.i64 + (rest >= modulus ? rest - modulus : rest);
  }
}

static void wide_integers(int64_t count, const uint32_t* words, void* numbers, rush_param low,
                          rush_param range) {
  const uint64_t modulus = (uint64_t)range.i64;
  const bool is_power_of_two = (modulus & (modulus - 1)) == 0;
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t x = (uint64_t)words[2 * i] << 32 | words[2 * i + 1];
    ((uint64_t*)numbers)[i] =
        (uint64_t)low.i64 + (is_power_of_two ? x & (modulus - 1) : x % modulus);
  }
}

const rush_random_kernels RUSH_ISA_NAME(rush_random) = {
    twist,      temper,           uniform_f32,     uniform_f64,     normal_f32,
    normal_f64, normal_pairs_f64, exponential_f64, narrow_integers, wide_integers,
};
