// For the card's natives that are put together from the registry's ops.
#pragma once

#include "core/context.h"
#include "core/copy.h"
#include "core/geometry.h"
#include "ops.h"

namespace rush::cuda {

// The context of those ops.
inline Context inner() { return Context().inside_op(); }

inline Scalar whole(int64_t value) { return Scalar(value); }

// The same contiguous elements, in another shape.
inline Tensor shaped(const Tensor& tensor, const Ints& sizes) {
  Tensor view = alias(*tensor);
  view->set_geometry(sizes, row_major_strides(sizes), tensor->offset);
  return view;
}

inline Tensor part_of(const Tensor& tensor, int64_t dim, int64_t start, int64_t length) {
  return ops::narrow(inner(), tensor, dim, start, length);
}

// With its last two dimensions swapped.
inline Tensor turned(const Tensor& tensor) { return ops::transpose_int(inner(), tensor, -1, -2); }

inline Tensor zeroed(Tensor tensor) {
  copy_elements(tensor, number(Scalar()));
  return tensor;
}

inline Tensor counting(int64_t count, Device device) {
  return ops::arange(inner(), whole(count), DType::int64, {}, device, {});
}

// Waits for the card.
inline int64_t read_integer(const Tensor& element) { return ops::item(inner(), element).to_int(); }

}  // namespace rush::cuda
