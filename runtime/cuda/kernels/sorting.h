// Stable sorting of int64 keys, by a bitonic network within tiles and then by merging; and search.
#pragma once

#include "cuda/kernels/typed.h"

namespace rush::cuda {

constexpr int kSortTile = 2048;
constexpr int64_t kNanKey = 0x7fffffffffffffff;

struct KeysWork {
  int64_t count;
  const Stored* elements;
  bool is_descending;
  int64_t* keys;
};

// Each line is made of runs, which sort_tiles orders and merge_runs joins in pairs.
struct SortWork {
  int64_t lines, length, run;
  int32_t slots;  // Of a block, in sort_tiles: a power of two, as `run` is.
  const int64_t *keys, *positions;
  int64_t *sorted_keys, *sorted_positions;
};

struct SearchWork {
  int64_t count, length, per_sequence;
  const Stored *sequences, *values;
  bool is_right;
  int64_t* places;
};

#ifdef __CUDACC_RTC__
// The two zeros have one key, and so has every NaN.
RUSH_INLINE void make_keys(const KeysWork& work) {
  const int64_t i = thread_number();
  if (i >= work.count) return;
  const Compute element = work.elements[i];
  int64_t key = int64_t(element);
  if (kIsFloating<Stored>) {
    const int64_t size = same_bits<int64_t>(rush_abs_f64(double(element)));
    key = element != element ? +kNanKey : double(element) < 0 ? -size : size;
  }
  work.keys[i] = work.is_descending ? ~key : key;
}

RUSH_INLINE void sort_tiles(const SortWork& work) {
  __shared__ int64_t keys[kSortTile];
  __shared__ uint16_t origins[kSortTile];
  const int run = int(work.run);
  const int64_t runs = (work.length + run - 1) / run;
  // Calls visit(slot, line's start, run's start in the line) for each slot that has an element.
  const auto each_element = [&](auto visit) {
    for (int slot = threadIdx.x; slot < work.slots; slot += blockDim.x) {
      const int64_t number = int64_t(blockIdx.x) * (work.slots / run) + slot / run;
      const int64_t line = number / runs, first = number % runs * run;
      if (line < work.lines && first + slot % run < work.length) {
        visit(slot, line * work.length, first);
      }
    }
  };
  for (int slot = threadIdx.x; slot < work.slots; slot += blockDim.x) {
    keys[slot] = kNanKey;
    origins[slot] = uint16_t(slot % run);
  }
  each_element([&](int slot, int64_t line, int64_t first) {
    keys[slot] = work.keys[line + first + slot % run];
  });
  for (int size = 2; size <= run; size *= 2) {
    for (int gap = size / 2; gap > 0; gap /= 2) {
      __syncthreads();
      for (int pair = threadIdx.x; pair < work.slots / 2; pair += blockDim.x) {
        // The first step of a merge mirrors the second half, so every comparison ascends.
        const int a = 2 * pair - (pair & (gap - 1)), b = a ^ (2 * gap == size ? size - 1 : gap);
        const int64_t key = keys[a], other = keys[b];
        const uint16_t origin = origins[a];
        if (other < key || (other == key && origins[b] < origin)) {
          keys[a] = other, origins[a] = origins[b];
          keys[b] = key, origins[b] = origin;
        }
      }
    }
  }
  __syncthreads();
  each_element([&](int slot, int64_t line, int64_t first) {
    work.sorted_keys[line + first + slot % run] = keys[slot];
    work.sorted_positions[line + first + slot % run] = first + origins[slot];
  });
}

// Probes the same elements as PyTorch, which decides the answer when the sequence holds a NaN.
template <class T>
RUSH_INLINE int64_t count_before(const T* sequence, int64_t length, T value, bool is_right) {
  int64_t start = 0;
  while (length > 0) {
    const T probe = sequence[start + length / 2];
    const bool is_before = is_right ? !(probe > value) : !(probe >= value);
    start += is_before ? length / 2 + 1 : 0;
    length = (length - is_before) / 2;
  }
  return start;
}

RUSH_INLINE void merge_runs(const SortWork& work) {
  const int64_t i = thread_number();
  if (i >= work.lines * work.length) return;
  const int64_t at = i % work.length, line = i - at, own = at & -work.run, other = own ^ work.run;
  const int64_t others = least(work.run, work.length - other);
  const int64_t to = line + least(own, other) + at - own +
                     count_before(work.keys + line + other, others, work.keys[i], other < own);
  work.sorted_keys[to] = work.keys[i];
  work.sorted_positions[to] = work.positions[i];
}

RUSH_INLINE void search(const SearchWork& work) {
  const int64_t i = thread_number();
  if (i >= work.count) return;
  const Stored* sequence = work.sequences + i / work.per_sequence * work.length;
  work.places[i] = count_before(sequence, work.length, work.values[i], work.is_right);
}
#endif

}  // namespace rush::cuda
