// Binary search in sorted sequences.
#include <algorithm>
#include <bit>

#include "core/copy.h"
#include "cpu/parallel.h"
#include "cuda/indexing.h"
#include "native/sorting.h"

namespace rush::native {
namespace {

constexpr int64_t kGrain = 2048;
// Searches that advance together, so that their reads overlap.
constexpr int64_t kTogether = 16;

// Looks at the same elements as PyTorch, which decides the answer when the sequence holds a NaN.
template <class T, bool kRight>
void search(const T* sequence, int64_t length, const T* values, int64_t count, int64_t* places) {
  const auto step = [&](T value, int64_t& start, int64_t& size) {
    const T probe = sequence[start + (size >> 1)];
    const int64_t is_before = kRight ? !(probe > value) : !(probe >= value);
    start += ((size >> 1) + 1) & -is_before;
    size = (size - is_before) >> 1;
  };
  // After this many steps, a range has one element or none.
  const int steps = std::bit_width<uint64_t>(length + 1) - 1;
  for (int64_t done = 0; done < count; done += kTogether) {
    const int64_t together = std::min(kTogether, count - done);
    int64_t starts[kTogether] = {}, sizes[kTogether];
    std::fill_n(sizes, kTogether, length);
    for (int level = 0; level < steps; ++level) {
      for (int64_t i = 0; i < together; ++i) step(values[done + i], starts[i], sizes[i]);
    }
    for (int64_t i = 0; i < together; ++i) {
      int64_t start = std::min(starts[i], length - 1), size = 1;
      if (length > 0) step(values[done + i], start, size);
      places[done + i] = starts[i] + ((start - starts[i]) & -sizes[i]);
    }
  }
}

template <class T>
void search_all(const rush_tensor& sequences, const rush_tensor& values, bool right,
                int64_t* places) {
  const int64_t length = sequences.sizes.back();
  const int64_t per_sequence = sequences.rank() == 1 ? values.numel : values.sizes.back();
  parallel_for(values.numel, kGrain, [&](int64_t begin, int64_t end) {
    for (int64_t count; begin < end; begin += count) {
      count = std::min(per_sequence - begin % per_sequence, end - begin);
      (right ? search<T, true>
             : search<T, false>)(sequences.data<T>() + begin / per_sequence * length, length,
                                 values.data<T>() + begin, count, places + begin);
    }
  });
}

}  // namespace

Tensor insertion_points(const Tensor& sequences, const Tensor& values, bool right) {
  const DType given = values->dtype;
  if (given == DType::bool_ || category(given) == Category::complex) {
    fail(RUSH_NOT_IMPLEMENTED_ERROR, "not implemented for ", given);
  }
  const DType dtype = item_size(given) == 8 ? given
                      : is_inexact(given)   ? DType::float32
                                            : DType::int32;
  if (is_card(sequences->device)) {
    return cuda::insertion_points(packed(sequences, dtype), packed(values, dtype), right);
  }
  const auto run = dtype == DType::float32   ? search_all<float>
                   : dtype == DType::float64 ? search_all<double>
                   : dtype == DType::int32   ? search_all<int32_t>
                                             : search_all<int64_t>;
  Tensor result = empty(values->sizes, DType::int64);
  run(*packed(sequences, dtype), *packed(values, dtype), right, result->data<int64_t>());
  return result;
}

}  // namespace rush::native
