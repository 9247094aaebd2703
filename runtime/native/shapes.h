// Dimensions, shapes, and new windows on a tensor's storage.
#pragma once

#include "core/geometry.h"
#include "native/native.h"

namespace rush::native {

RUSH_NATIVE inline int64_t wrap_dim(int64_t dim, int64_t rank) { return rush::wrap_dim(dim, rank); }
// Throws on a repeat.
RUSH_NATIVE Ints wrap_dims(const Ints& dims, int64_t rank);
// In rising order. Absent or empty `dims` stand for all.
RUSH_NATIVE Ints reduced_dims(const TensorMeta& self, const std::optional<Ints>& dims);
RUSH_NATIVE int64_t reduced_count(const TensorMeta& self, const std::optional<Ints>& dims);
RUSH_NATIVE bool expands_to(const Ints& shape, const Ints& wider);
RUSH_NATIVE Ints broadcast_shapes(const Ints& first, const Ints& second);
// Fills in a size of -1.
RUSH_NATIVE Ints infer_shape(const Ints& shape, int64_t numel);
// The strides that show the same elements in `shape`, if there are any.
RUSH_NATIVE std::optional<Ints> view_strides(const TensorMeta& self, const Ints& shape);
RUSH_NATIVE int64_t span(const Ints& shape, const Ints& strides);
RUSH_NATIVE bool may_overlap(const Ints& shape, const Ints& strides);

// The caller vouches that the elements lie within those of `self`.
RUSH_NATIVE Tensor restride(const Tensor& self, const Ints& shape, const Ints& strides,
                            int64_t offset);
RUSH_NATIVE Tensor restride_within_storage(const Tensor& self, const Ints& shape,
                                           const Ints& strides, int64_t offset);
RUSH_NATIVE Tensor reinterpret(const Tensor& self, DType dtype, const Ints& shape,
                               const Ints& strides, int64_t offset);
RUSH_NATIVE Tensor with_bits(const Tensor& self, bool is_conj, bool is_neg);

}  // namespace rush::native
