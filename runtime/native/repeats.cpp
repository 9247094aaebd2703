#include <algorithm>

#include "core/copy.h"
#include "cuda/indexing.h"
#include "native/indexing.h"

namespace rush::native {

Tensor repeated_positions(const Tensor& given) {
  if (is_card(given->device)) return cuda::repeated_positions(given);
  const Tensor vector = packed(given, DType::int64);
  const int64_t *counts = vector->data<int64_t>(), length = vector->numel;
  int64_t total = 0;
  for (int64_t i = 0; i < length; ++i) {
    if (counts[i] < 0) fail(RUSH_RUNTIME_ERROR, "repeats can not be negative, but got ", counts[i]);
    if (__builtin_add_overflow(total, counts[i], &total)) {
      fail(RUSH_RUNTIME_ERROR, "the result has too many elements");
    }
  }
  Tensor result = empty({total}, DType::int64);
  int64_t *next = result->data<int64_t>(), *const end = next + total;
  // A short run is written at a fixed length, so that no branch depends on its count.
  constexpr int64_t kShortRun = 8;
  for (int64_t i = 0; i < length; next += counts[i++]) {
    if (counts[i] <= kShortRun && end - next >= kShortRun) {
      std::fill_n(next, kShortRun, i);
    } else {
      std::fill_n(next, counts[i], i);
    }
  }
  return packed(result, given->dtype);
}

}  // namespace rush::native
