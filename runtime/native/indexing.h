// Reading and writing the elements that index tensors pick out.
#pragma once

#include "native/native.h"

namespace rush::native {

// self[indices]. A null entry takes the whole of its dimension.
RUSH_NATIVE Tensor advanced_take(const Tensor& self, const Tensors& indices);
// written[indices] = values, or += if `accumulate`. Returns `written`.
RUSH_NATIVE Tensor advanced_put(const Tensor& written, const Tensors& indices, const Tensor& values,
                                bool accumulate);
// As gather.
RUSH_NATIVE Tensor take_along(const Tensor& self, int64_t dim, const Tensor& index);
// As scatter. `how` is "set", "add" or "multiply". Returns `written`.
RUSH_NATIVE Tensor put_along(const Tensor& written, int64_t dim, const Tensor& index,
                             const Tensor& source, std::string_view how);
// As index_select.
RUSH_NATIVE Tensor take_slices(const Tensor& self, int64_t dim, const Tensor& index);
// As index_copy if `how` is "set", and index_add if it is "add". Returns `written`.
RUSH_NATIVE Tensor put_slices(const Tensor& written, int64_t dim, const Tensor& index,
                              const Tensor& source, std::string_view how);
// As index_fill, with a 0-dimensional value. Returns `written`.
RUSH_NATIVE Tensor fill_slices(const Tensor& written, int64_t dim, const Tensor& index,
                               const Tensor& value);
// A row for each true element of a bool tensor.
RUSH_NATIVE Tensor true_coordinates(const Tensor& mask);
// Each position of a vector of counts, as many times as its count says.
RUSH_NATIVE Tensor repeated_positions(const Tensor& counts);

}  // namespace rush::native
