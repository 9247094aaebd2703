#include "kernels/indexing.h"

#include "abi/rushlight_core.h"
#include "kernels/half.h"

#if defined(__AVX2__)
#include <immintrin.h>
#endif

// Unaligned, because a short row of small elements is moved as one larger element.
typedef uint16_t __attribute__((aligned(1))) bytes2;
typedef uint32_t __attribute__((aligned(1))) bytes4;
typedef uint64_t __attribute__((aligned(1))) bytes8;
typedef struct {
  char bytes[16];
} bytes16;

// How many rows ahead to ask for memory, which indices reach in no order that hardware can guess.
enum { ROWS_AHEAD = 8 };

RUSH_INLINE int64_t index_at(const char* index, int64_t wrap) {
  const int64_t i = *(const int64_t*)index;
  return i + (i >> 63 & wrap);
}

RUSH_INLINE bool is_outside(int64_t i, rush_pick_rule rule) {
  return (uint64_t)i - (uint64_t)rule.first >= (uint64_t)rule.count;
}

static void fetch(const char* start, int64_t bytes) {
  for (int64_t at = 0; at < bytes; at += 64) __builtin_prefetch(start + at, 0, 2);
}

// `step(picked, plain)` acts on one pair of elements. The loops take their strides as arguments, so
// that the usual ones can be given as constants.
#define DEFINE_PICK(name, T, step)                                                              \
  RUSH_INLINE void name##_row(int64_t count, char* picked, int64_t picked_stride, char* plain,  \
                              int64_t plain_stride) {                                           \
    RUSH_INDEPENDENT                                                                            \
    for (int64_t c = 0; c < count; ++c) {                                                       \
      step((*(T*)(picked + c * picked_stride)), (*(T*)(plain + c * plain_stride)));             \
    }                                                                                           \
  }                                                                                             \
  static void name##_strided(int64_t count, char* picked, int64_t picked_stride, char* plain,   \
                             int64_t plain_stride) {                                            \
    _Pragma("GCC unroll 4") for (; count > 0;                                                   \
                                 --count, picked += picked_stride, plain += plain_stride) {     \
      step((*(T*)picked), (*(T*)plain));                                                        \
    }                                                                                           \
  }                                                                                             \
  RUSH_INLINE bool name##_each(int64_t count, char* picked, int64_t picked_stride, char* plain, \
                               int64_t plain_stride, const char* index, int64_t index_stride,   \
                               rush_pick_rule rule) {                                           \
    bool passed_over = false;                                                                   \
    _Pragma("GCC unroll 4") for (int64_t c = 0; c < count; ++c) {                               \
      const int64_t i = index_at(index + c * index_stride, rule.wrap);                          \
      if (__builtin_expect(is_outside(i, rule), 0)) {                                           \
        passed_over = true;                                                                     \
      } else {                                                                                  \
        step((*(T*)(picked + c * picked_stride + i * rule.stride)),                             \
             (*(T*)(plain + c * plain_stride)));                                                \
      }                                                                                         \
    }                                                                                           \
    return passed_over;                                                                         \
  }                                                                                             \
  static bool name(const rush_pick_tile* given) {                                               \
    const rush_pick_tile t = *given;                                                            \
    const int64_t *down = t.row_strides, *across = t.column_strides, item = sizeof(T);          \
    const bool is_simple = across[RUSH_INDEX] == 8 && across[RUSH_PLAIN] == item &&             \
                           across[RUSH_PICKED] == 0 && t.rule.stride == item &&                 \
                           t.rule.first == 0 && t.rule.wrap == 0;                               \
    const bool reads_whole_rows = across[RUSH_INDEX] != 0 && t.rule.stride == item &&           \
                                  down[RUSH_PICKED] != 0 && t.columns >= t.rule.count / 4 &&    \
                                  t.rule.count >= 512 && t.rule.count <= 32768;                 \
    bool passed_over = false;                                                                   \
    for (int64_t row = 0; row < t.rows; ++row) {                                                \
      char* plain = t.data[RUSH_PLAIN] + row * down[RUSH_PLAIN];                                \
      char* picked = t.data[RUSH_PICKED] + row * down[RUSH_PICKED];                             \
      const char* index = t.data[RUSH_INDEX] + row * down[RUSH_INDEX];                          \
      if (reads_whole_rows && row + 1 < t.rows)                                                 \
        fetch(picked + down[RUSH_PICKED], t.rule.count * item);                                 \
      if (is_simple) {                                                                          \
        const rush_pick_rule rule = {.count = t.rule.count, .stride = item};                    \
        passed_over |= name##_each(t.columns, picked, 0, plain, item, index, 8, rule);          \
        continue;                                                                               \
      }                                                                                         \
      if (across[RUSH_INDEX] != 0) {                                                            \
        passed_over |= name##_each(t.columns, picked, across[RUSH_PICKED], plain,               \
                                   across[RUSH_PLAIN], index, across[RUSH_INDEX], t.rule);      \
        continue;                                                                               \
      }                                                                                         \
      if (row + ROWS_AHEAD < t.rows) {                                                          \
        const int64_t later = index_at(index + ROWS_AHEAD * down[RUSH_INDEX], t.rule.wrap);     \
        if (!is_outside(later, t.rule)) __builtin_prefetch(picked + later * t.rule.stride);     \
      }                                                                                         \
      const int64_t i = index_at(index, t.rule.wrap);                                           \
      if (is_outside(i, t.rule)) {                                                              \
        passed_over = true;                                                                     \
        continue;                                                                               \
      }                                                                                         \
      picked += i * t.rule.stride;                                                              \
      if (across[RUSH_PICKED] == item && across[RUSH_PLAIN] == item) {                          \
        name##_row(t.columns, picked, item, plain, item);                                       \
      } else if (across[RUSH_PICKED] == item && across[RUSH_PLAIN] == 0) {                      \
        name##_row(t.columns, picked, item, plain, 0);                                          \
      } else {                                                                                  \
        name##_strided(t.columns, picked, across[RUSH_PICKED], plain, across[RUSH_PLAIN]);      \
      }                                                                                         \
    }                                                                                           \
    return passed_over;                                                                         \
  }

#define TAKE(picked, plain) plain = picked
#define PUT(picked, plain) picked = plain
#define DEFINE_MOVES(size, T) DEFINE_PICK(take_##size, T, TAKE) DEFINE_PICK(put_##size, T, PUT)
DEFINE_MOVES(1, uint8_t)
DEFINE_MOVES(2, bytes2)
DEFINE_MOVES(4, bytes4)
DEFINE_MOVES(8, bytes8)
DEFINE_MOVES(16, bytes16)

#define ADD_PLAIN(a, b) a += b
#define MULTIPLY_PLAIN(a, b) a *= b
#define ADD_BOOL(a, b) a |= b
#define MULTIPLY_BOOL(a, b) a &= b
#define ADD_F16(a, b) a = rush_f32_to_f16(rush_f16_to_f32(a) + rush_f16_to_f32(b))
#define MULTIPLY_F16(a, b) a = rush_f32_to_f16(rush_f16_to_f32(a) * rush_f16_to_f32(b))
#define ADD_BF16(a, b) a = rush_f32_to_bf16(rush_bf16_to_f32(a) + rush_bf16_to_f32(b))
#define MULTIPLY_BF16(a, b) a = rush_f32_to_bf16(rush_bf16_to_f32(a) * rush_bf16_to_f32(b))
#define ADD_COMPLEX(a, b) a.re += b.re, a.im += b.im
#define MULTIPLY_COMPLEX(a, b) \
  a = (__typeof__(a)) { a.re *b.re - a.im *b.im, a.re *b.im + a.im *b.re }
#define DEFINE_ARITHMETIC(suffix, T, kind) \
  DEFINE_PICK(add_##suffix, T, ADD_##kind) DEFINE_PICK(multiply_##suffix, T, MULTIPLY_##kind)
DEFINE_ARITHMETIC(b8, rush_bool, BOOL)
DEFINE_ARITHMETIC(u8, uint8_t, PLAIN)
DEFINE_ARITHMETIC(i16, int16_t, PLAIN)
DEFINE_ARITHMETIC(u32, uint32_t, PLAIN)
DEFINE_ARITHMETIC(u64, uint64_t, PLAIN)
DEFINE_ARITHMETIC(f16, uint16_t, F16)
DEFINE_ARITHMETIC(bf16, uint16_t, BF16)
DEFINE_ARITHMETIC(f32, float, PLAIN)
DEFINE_ARITHMETIC(f64, double, PLAIN)
DEFINE_ARITHMETIC(c64, rush_c64, COMPLEX)
DEFINE_ARITHMETIC(c128, rush_c128, COMPLEX)

#define MAXIMUM(a, b) a = (b > a) | (b != b) ? b : a
#define MINIMUM(a, b) a = (b < a) | (b != b) ? b : a
#define DEFINE_EXTREMES(suffix, T) \
  DEFINE_PICK(maximum_##suffix, T, MAXIMUM) DEFINE_PICK(minimum_##suffix, T, MINIMUM)
DEFINE_EXTREMES(i64, int64_t)
DEFINE_EXTREMES(f32, float)
DEFINE_EXTREMES(f64, double)

static bool all_within(int64_t count, const int64_t* indices, int64_t lowest, int64_t limit) {
  uint64_t signs = 0;
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t index = (uint64_t)indices[i];
    signs |= (index - (uint64_t)lowest) | ((uint64_t)limit - 1 - index);
  }
  return signs >> 63 == 0;
}

static void add_offsets(int64_t count, const int64_t* indices, int64_t size, int64_t stride,
                        bool is_first, int64_t* offsets) {
  RUSH_INDEPENDENT
  for (int64_t i = 0; i < count; ++i) {
    offsets[i] = (is_first ? 0 : offsets[i]) + index_at((const char*)(indices + i), size) * stride;
  }
}

static int64_t count_true(int32_t length, const rush_bool* mask) {
  int32_t count = 0;
  for (int32_t i = 0; i < length; ++i) count += mask[i] != 0;
  return count;
}

#if defined(__AVX2__)
// For each mask of four bits, the places of those that it sets.
static const int64_t kSetPlaces[16][4] __attribute__((aligned(32))) = {
    {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
    {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3},
};

RUSH_INLINE uint64_t true_bits(const rush_bool* mask) {
  const __m256i flags = _mm256_loadu_si256((const __m256i*)mask);
  return (uint32_t)~_mm256_movemask_epi8(_mm256_cmpeq_epi8(flags, _mm256_setzero_si256()));
}
#endif

static void list_true(int64_t length, const rush_bool* mask, int64_t first, int64_t count,
                      int64_t* positions) {
  int64_t i = 0, found = 0;
#if defined(__AVX2__)
  // Four positions are written at a time, so that few branches depend on the mask.
  for (; i + 64 <= length; i += 64) {
    uint64_t bits = true_bits(mask + i) | true_bits(mask + i + 32) << 32;
    const int64_t more = __builtin_popcountll(bits);
    if (found + more + 4 > count) break;
    int64_t* next = positions + found;
    found += more;
    if (more <= 4) {
      for (int j = 0; j < 4; ++j, bits &= bits - 1) {
        next[j] = first + i + __builtin_ctzll(bits | 1ull << 63);
      }
      continue;
    }
    _Pragma("GCC unroll 16") for (int j = 0; j < 64; j += 4, bits >>= 4) {
      const __m256i places = *(const __m256i*)kSetPlaces[bits & 15];
      _mm256_storeu_si256((__m256i*)next, places + _mm256_set1_epi64x(first + i + j));
      next += __builtin_popcountll(bits & 15);
    }
  }
#endif
  for (; i + 8 <= length && found + 8 <= count; i += 8) {
    if (*(const bytes8*)(mask + i) == 0) continue;
    for (int j = 0; j < 8; ++j) {
      positions[found] = first + i + j;
      found += mask[i + j] != 0;
    }
  }
  for (; i < length && found < count; ++i) {
    while (i + 8 < length && *(const bytes8*)(mask + i) == 0) i += 8;
    positions[found] = first + i;
    found += mask[i] != 0;
  }
}

static void divide(int64_t count, int64_t* positions, int64_t divisor, int64_t* quotients) {
  const double reciprocal = 1 / (double)divisor;
  RUSH_INDEPENDENT
  for (int64_t i = 0; i < count; ++i) {
    const int64_t guess = (int64_t)((double)positions[i] * reciprocal);
    const int64_t rest = positions[i] - guess * divisor, error = (rest >= divisor) - (rest < 0);
    quotients[i] = guess + error;
    positions[i] = rest - error * divisor;
  }
}

#define BY_DTYPE(name)                                                                      \
  {[RUSH_BOOL] = name##_b8,     [RUSH_UINT8] = name##_u8,      [RUSH_INT8] = name##_u8,     \
   [RUSH_INT16] = name##_i16,   [RUSH_INT32] = name##_u32,     [RUSH_INT64] = name##_u64,   \
   [RUSH_FLOAT16] = name##_f16, [RUSH_BFLOAT16] = name##_bf16, [RUSH_FLOAT32] = name##_f32, \
   [RUSH_FLOAT64] = name##_f64, [RUSH_COMPLEX64] = name##_c64, [RUSH_COMPLEX128] = name##_c128}

#define BY_WIDE_DTYPE(name) \
  {[RUSH_INT64] = name##_i64, [RUSH_FLOAT32] = name##_f32, [RUSH_FLOAT64] = name##_f64}

const rush_indexing_kernels RUSH_ISA_NAME(rush_indexing) = {
    .take = {take_1, take_2, take_4, take_8, take_16},
    .put = {put_1, put_2, put_4, put_8, put_16},
    .add = BY_DTYPE(add),
    .multiply = BY_DTYPE(multiply),
    .maximum = BY_WIDE_DTYPE(maximum),
    .minimum = BY_WIDE_DTYPE(minimum),
    .all_within = all_within,
    .add_offsets = add_offsets,
    .count_true = count_true,
    .list_true = list_true,
    .divide = divide,
};
