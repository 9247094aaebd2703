// Sorting and selecting along a dimension, and what follows from order. NaN counts as the greatest
// value, and equal elements keep their order.
#pragma once

#include "native/native.h"

namespace rush::native {

// The values and indices of the elements whose ranks along `dim` run from `first` up to `last`.
RUSH_NATIVE Tensors ranked_elements(const Tensor& self, int64_t dim, int64_t first, int64_t last,
                                    bool descending);
// The same for the lower median. Unless `skips_nan`, a line with a NaN gives its first one.
RUSH_NATIVE Tensors middle_elements(const Tensor& self, int64_t dim, bool skips_nan);

// Groups the equal rows of a matrix: all of them, in ascending order, if `sorts`, else only
// neighbours. Gives each group's first row number, each row's group if `wants_groups`, and each
// group's size. NaN equals nothing.
RUSH_NATIVE Tensors equal_rows(const Tensor& matrix, bool sorts, bool wants_groups);

// As searchsorted, for operands of one dtype whose shapes fit.
RUSH_NATIVE Tensor insertion_points(const Tensor& sequences, const Tensor& values, bool right);
// As isin, for operands of one dtype.
RUSH_NATIVE Tensor membership(const Tensor& elements, const Tensor& members, bool invert);

}  // namespace rush::native
