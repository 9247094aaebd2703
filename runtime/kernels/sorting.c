#include "kernels/sorting.h"

#include <string.h>

#include "abi/rushlight_core.h"

#if defined(__SSE2__)
#include <immintrin.h>
#endif

#include "kernels/sorting_network.h"

// Floats are read as integers of type T. A key is first worked out in type K.
#define DEFINE_KEYS(S, T, K, greatest_key, infinity)                                               \
  RUSH_INLINE bool is_nan_##S(K bits) { return infinity && (bits & greatest_key) > infinity; }     \
                                                                                                   \
  RUSH_INLINE K key_##S(K bits) {                                                                  \
    const K magnitude = bits & greatest_key, key = bits < 0 ? -magnitude : magnitude;              \
    return !infinity ? bits : is_nan_##S(bits) ? greatest_key : key;                               \
  }                                                                                                \
                                                                                                   \
  static rush_key_range make_keys_##S(int64_t count, const void* elements, int64_t flip,           \
                                      int64_t* restrict keys) {                                    \
    K least = key_##S(*(const T*)elements) ^ (K)flip, greatest = least;                            \
    for (int64_t i = 0; i < count; ++i) {                                                          \
      const K key = key_##S(((const T*)elements)[i]) ^ (K)flip;                                    \
      least = key < least ? key : least;                                                           \
      greatest = key > greatest ? key : greatest;                                                  \
      keys[i] = key;                                                                               \
    }                                                                                              \
    return (rush_key_range){least, greatest};                                                      \
  }                                                                                                \
                                                                                                   \
  static void mark_up_to_##S(int64_t count, const void* elements, int64_t flip, const void* bound, \
                             rush_bool* restrict marks) {                                          \
    const K limit = key_##S(*(const T*)bound) ^ (K)flip;                                           \
    for (int64_t i = 0; i < count; ++i) {                                                          \
      marks[i] = (key_##S(((const T*)elements)[i]) ^ (K)flip) <= limit;                            \
    }                                                                                              \
  }                                                                                                \
                                                                                                   \
  static int64_t count_nans_##S(int64_t count, const void* elements) {                             \
    int64_t nans = 0;                                                                              \
    for (int64_t i = 0; i < count; ++i) nans += is_nan_##S(((const T*)elements)[i]);               \
    return nans;                                                                                   \
  }
DEFINE_KEYS(u8, uint8_t, int32_t, 0, 0)
DEFINE_KEYS(i8, int8_t, int32_t, 0, 0)
DEFINE_KEYS(i16, int16_t, int32_t, 0, 0)
DEFINE_KEYS(i32, int32_t, int32_t, 0, 0)
DEFINE_KEYS(i64, int64_t, int64_t, 0, 0)
DEFINE_KEYS(f16, int16_t, int32_t, INT16_MAX, 0x7c00)
DEFINE_KEYS(bf16, int16_t, int32_t, INT16_MAX, 0x7f80)
DEFINE_KEYS(f32, int32_t, int32_t, INT32_MAX, 0x7f800000)
DEFINE_KEYS(f64, int64_t, int64_t, INT64_MAX, 0x7ff0000000000000)

static void make_items(int64_t count, int64_t* keys, int64_t least, int dropped_bits,
                       int position_bits, int64_t first) {
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t leading = (uint64_t)(keys[i] - least) >> dropped_bits;
    keys[i] = (int64_t)(leading << position_bits) + (RUSH_ITEM_BIAS + first + i);
  }
}

static int64_t count_below(int64_t count, const int64_t* items, int64_t bound) {
  int64_t below = 0;
  for (int64_t i = 0; i < count; ++i) below += items[i] < bound;
  return below;
}

#if LANES == 4
// For each mask of four lanes, the halves of those that it sets and then of the others.
#define PLACE(a, b, c, d) {2 * a, 2 * a + 1, 2 * b, 2 * b + 1, 2 * c, 2 * c + 1, 2 * d, 2 * d + 1}
static const int32_t kChosenFirst[16][8] __attribute__((aligned(32))) = {
    PLACE(0, 1, 2, 3), PLACE(0, 1, 2, 3), PLACE(1, 0, 2, 3), PLACE(0, 1, 2, 3),
    PLACE(2, 0, 1, 3), PLACE(0, 2, 1, 3), PLACE(1, 2, 0, 3), PLACE(0, 1, 2, 3),
    PLACE(3, 0, 1, 2), PLACE(0, 3, 1, 2), PLACE(1, 3, 0, 2), PLACE(0, 1, 3, 2),
    PLACE(2, 3, 0, 1), PLACE(0, 2, 3, 1), PLACE(1, 2, 3, 0), PLACE(0, 1, 2, 3),
};
#endif

// Moves the items below `pivot` to the front, and returns how many there are. The others wait at
// the end of `spare`. Each item is written to both sides, and only one side keeps it.
static int64_t partition(int64_t count, int64_t* items, int64_t* spare, int64_t pivot) {
  int64_t i = 0, low = 0;
#if LANES > 2
  for (; i + LANES <= count; i += LANES) {
    const int_vector v = *(const int_vector*)(items + i);
    int64_t* high_end = spare + count - (i - low);
#if LANES == 8
    const __mmask8 is_low = _mm512_cmplt_epi64_mask((__m512i)v, _mm512_set1_epi64(pivot));
    const int_vector lows = (int_vector)_mm512_maskz_compress_epi64(is_low, (__m512i)v);
    const __m512i packed = _mm512_maskz_compress_epi64(~is_low, (__m512i)v);
    const int_vector highs =
        (int_vector)_mm512_permutexvar_epi64(_mm512_setr_epi64(7, 6, 5, 4, 3, 2, 1, 0), packed);
#else
    const int is_low = _mm256_movemask_pd((__m256d)(v - pivot));
    const __m256i order = *(const __m256i*)kChosenFirst[is_low];
    const int_vector lows = (int_vector)_mm256_permutevar8x32_epi32((__m256i)v, order),
                     highs = lows;
#endif
    *(int_vector*)(items + low) = lows;
    *(int_vector*)(high_end - LANES) = highs;
    low += __builtin_popcount(is_low);
  }
#endif
  for (; i < count; ++i) {
    const int64_t item = items[i];
    items[low] = spare[count - 1 - (i - low)] = item;
    low += item < pivot;
  }
  memcpy(items + low, spare + low, (count - low) * sizeof *items);
  return low;
}

// A pivot from a sample, which about `share` of the items are below.
static int64_t sampled_pivot(int64_t count, const int64_t* items, double share) {
  int64_t sample[NETWORK_ITEMS];
  const int size = count < 2048 ? 8 : count < 32768 ? 16 : NETWORK_ITEMS;
  const int64_t step = (count - 1) / (size - 1);
  for (int i = 0; i < size; ++i) sample[i] = items[i * step];
  sort_few(size, sample, NETWORK_ITEMS);
  const int below = (int)(share * (size - 1));
  return sample[below] + (sample[below + 1] - sample[below] + 1) / 2;
}

// Halves the range of the items, so that it can be needed at most once for each of their bits.
static int64_t middle_pivot(int64_t count, const int64_t* items) {
  int64_t least = items[0], greatest = items[0];
  for (int64_t i = 1; i < count; ++i) {
    least = items[i] < least ? items[i] : least;
    greatest = items[i] > greatest ? items[i] : greatest;
  }
  return least + (greatest - least + 1) / 2;
}

static int64_t split(int64_t count, int64_t* items, int64_t* spare) {
  if (count <= NETWORK_ITEMS) return 0;
  return partition(count, items, spare, sampled_pivot(count, items, 0.5));
}

// Quicksort, of the parts that hold wanted ranks. Only `patience` more levels trust samples.
static void sort_part(int64_t count, int64_t* items, int64_t room, int64_t* spare, int64_t first,
                      int64_t last, int patience) {
  while (first < count && last > 0) {
    if (count <= NETWORK_ITEMS) {
      if (count > 1) sort_few((int)count, items, room);
      return;
    }
    // Cutting just beside the wanted ranks discards the most.
    const double share = 4 * last < count        ? 0.1 + 1.5 * (double)last / (double)count
                         : 4 * first > 3 * count ? 1.5 * (double)first / (double)count - 0.6
                                                 : 0.5;
    const int64_t pivot =
        --patience >= 0 ? sampled_pivot(count, items, share) : middle_pivot(count, items);
    const int64_t low = partition(count, items, spare, pivot);
    sort_part(low, items, room, spare, first, last, patience);
    items += low, count -= low, room -= low, first -= low, last -= low;
  }
}

static void sort(int64_t count, int64_t* items, int64_t* spare, int64_t first, int64_t last) {
  sort_part(count, items, count, spare, first, last, 2 * (64 - __builtin_clzll(count | 1)));
}

#define KEYS(S) {make_keys_##S, mark_up_to_##S, count_nans_##S}
const rush_sorting_kernels RUSH_ISA_NAME(rush_sorting) = {
    .of =
        {
            [RUSH_BOOL] = KEYS(u8),
            [RUSH_UINT8] = KEYS(u8),
            [RUSH_INT8] = KEYS(i8),
            [RUSH_INT16] = KEYS(i16),
            [RUSH_INT32] = KEYS(i32),
            [RUSH_INT64] = KEYS(i64),
            [RUSH_FLOAT16] = KEYS(f16),
            [RUSH_BFLOAT16] = KEYS(bf16),
            [RUSH_FLOAT32] = KEYS(f32),
            [RUSH_FLOAT64] = KEYS(f64),
        },
    .make_items = make_items,
    .count_below = count_below,
    .split = split,
    .sort = sort,
};
