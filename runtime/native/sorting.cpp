#include "native/sorting.h"

#include "core/copy.h"
#include "core/geometry.h"
#include "cpu/loop_nest.h"
#include "cpu/ordering.h"
#include "cpu/parallel.h"
#include "cuda/indexing.h"

namespace rush::native {
namespace {

constexpr int64_t kGrain = 4096;

// A view with `dim` and the last dimension swapped.
Tensor swapped_with_last(const Tensor& tensor, int64_t dim) {
  if (dim >= tensor->rank() - 1) return tensor;
  Ints sizes = tensor->sizes, strides = tensor->strides;
  std::swap(sizes[dim], sizes.back());
  std::swap(strides[dim], strides.back());
  Tensor view = alias(*tensor);
  view->set_geometry(sizes, strides, tensor->offset);
  return view;
}

// Takes `count` elements from each line, at the positions that find(line, positions) writes. On a
// card, on_card(lines) gives them all.
template <class OnCard, class Find>
Tensors take_from_lines(const Tensor& self, int64_t dim, int64_t count, OnCard on_card, Find find) {
  if (category(self->dtype) == Category::complex) {
    fail(RUSH_NOT_IMPLEMENTED_ERROR, "complex numbers have no order");
  }
  dim = wrap_dim(dim, self->rank());
  const Tensor lines = packed(swapped_with_last(self, dim));
  const auto in_place_of_dim = [&](const Tensor& values, const Tensor& indices) {
    return Tensors{packed(swapped_with_last(values, dim)), packed(swapped_with_last(indices, dim))};
  };
  if (is_card(lines->device)) {
    const Tensors found = on_card(lines);
    return in_place_of_dim(found[0], found[1]);
  }
  Ints sizes = lines->sizes;
  const int64_t length = sizes.empty() ? 1 : std::exchange(sizes.back(), count);
  const Tensor values = empty(sizes, self->dtype), indices = empty(sizes, DType::int64);
  if (values->numel > 0) {
    const int64_t item = item_size(self->dtype);
    parallel_for(lines->numel / length, ceil_div(kGrain, length), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const Line line{lines->data() + i * length * item, length, self->dtype};
        int64_t* positions = indices->data<int64_t>() + i * count;
        find(line, positions);
        line.gather(count, positions, values->data() + i * count * item);
      }
    });
  }
  return in_place_of_dim(values, indices);
}

int64_t length_along(const rush_tensor& tensor, int64_t dim) {
  dim = wrap_dim(dim, tensor.rank());
  return tensor.rank() ? tensor.sizes[dim] : 1;
}

}  // namespace

Tensors ranked_elements(const Tensor& self, int64_t dim, int64_t first, int64_t last,
                        bool descending) {
  const int64_t length = length_along(*self, dim);
  if (first < 0 || last < first || last > length) {
    fail(RUSH_RUNTIME_ERROR, "k=", last, " is out of range for dimension ", dim, " with size ",
         length);
  }
  // A 0-dimensional tensor always gives its one element.
  if (self->rank() == 0) first = 0, last = 1;
  const auto on_card = [&](const Tensor& lines) {
    return cuda::ranked_elements(lines, first, last, descending);
  };
  return take_from_lines(self, dim, last - first, on_card,
                         [&](const Line& line, int64_t* positions) {
                           find_ranks(line, descending, first, last, positions);
                         });
}

Tensors middle_elements(const Tensor& self, int64_t dim, bool skips_nan) {
  if (length_along(*self, dim) == 0) {
    fail(RUSH_INDEX_ERROR, "expected reduction dim ", dim, " to have non-zero size");
  }
  const auto on_card = [&](const Tensor& lines) { return cuda::middle_elements(lines, skips_nan); };
  return take_from_lines(self, dim, 1, on_card, [&](const Line& line, int64_t* position) {
    const int64_t numbers = line.length - line.kernels().count_nans(line.length, line.data);
    const int64_t rank = skips_nan || numbers == line.length ? (numbers - 1) / 2 : numbers;
    find_ranks(line, false, rank, rank + 1, position);
  });
}

}  // namespace rush::native
