// Sparse linear maps along one dimension, which make up average pooling and interpolation.
//
// A table is two matrices with a row for each result: the int64 places that it reads, and their
// float64 weights. A weight of 0 reads nothing.
#pragma once

#include "native/native.h"

namespace rush::native {

// `length` is the result's size along `dim`. `transposed` applies the map's transpose.
RUSH_NATIVE Tensor apply_table(const Tensor& self, int64_t dim, const Tensor& places,
                               const Tensor& weights, int64_t length, bool transposed);

// The mean of each window, whose padding counts if `includes_padding`.
RUSH_NATIVE Tensors pooling_table(int64_t source, int64_t target, int64_t kernel, int64_t stride,
                                  int64_t padding, bool includes_padding);
// `filter` is "area", "nearest", "nearest-exact", "linear" or "cubic". Positions are worked out in
// `dtype`, except that uint8 stands for weights in fixed point.
RUSH_NATIVE Tensors interpolation_table(int64_t source, int64_t target, std::string_view filter,
                                        bool align_corners, bool antialias,
                                        std::optional<double> scale, DType dtype);

}  // namespace rush::native
