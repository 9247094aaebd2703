// Arithmetic on sizes and strides.
#pragma once

#include <span>

#include "core/tensor.h"

namespace rush {

// These throw on a negative size or stride, on too many dimensions, and on overflow.
int64_t checked_numel(const Ints& sizes);
int64_t checked_bytes(int64_t elements, DType dtype);
// How many elements lie from the first to the last, inclusive.
int64_t checked_span(const Ints& sizes, const Ints& strides);
void check_within(const Storage& storage, DType dtype, const Ints& sizes, const Ints& strides,
                  int64_t offset);

Ints row_major_strides(const Ints& sizes);
// Dense strides for dimensions that `order` lists from the fastest to the slowest.
Ints strides_in_order(const Ints& sizes, const Ints& order);
// Dense strides for `sizes` that follow the operands' order in memory. Earlier operands win.
Ints strides_like(const Ints& sizes, std::span<const rush_tensor* const> operands);
bool is_row_major(const Ints& sizes, const Ints& strides);
// Whether the elements fill a block of memory, once each, in any order of dimensions.
bool is_dense(const rush_tensor& tensor);
// False only if no two elements can share a place.
bool may_overlap_itself(const Ints& sizes, const Ints& strides);

// The dimensions from the fastest to the slowest, with channels last or in row-major order.
Ints dimension_order(int64_t rank, bool channels_last);
// PyTorch's guess, from strides that need not be dense. An ambiguous tensor is row-major.
bool looks_channels_last(const rush_tensor& tensor);

// Widens `shape` so that `other` broadcasts to it, or throws.
void broadcast_with(Ints& shape, const Ints& other);
bool broadcasts_to(const Ints& shape, const Ints& wider);
// The stride of dimension `d` when the tensor is broadcast to `rank` dimensions.
inline int64_t broadcast_stride(const rush_tensor& tensor, int64_t d, int64_t rank) {
  const int64_t own = d - (rank - tensor.rank());
  return own < 0 || tensor.sizes[own] == 1 ? 0 : tensor.strides[own];
}

// A dimension counted from the start. A 0-dimensional tensor accepts 0 and -1.
[[noreturn]] void fail_dimension(int64_t dim, int64_t rank);
inline int64_t wrap_dim(int64_t dim, int64_t rank) {
  const int64_t limit = rank > 0 ? rank : 1;
  if (dim < -limit || dim >= limit) [[unlikely]]
    fail_dimension(dim, limit);
  return dim < 0 ? dim + limit : dim;
}
// A bit for each of `dims`, or for every dimension if it is absent or empty. Throws on a repeat.
uint64_t dimension_mask(const std::optional<Ints>& dims, int64_t rank);

enum class Overlap {
  none,
  same,      // Each element of one is the matching element of the other.
  partial,   // They surely share memory in some other way.
  possible,  // Their ranges of memory meet.
};
Overlap overlap(const rush_tensor& a, const rush_tensor& b);

}  // namespace rush
