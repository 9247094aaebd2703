// The card's side of the ops that read, write and order through indices.
#pragma once

#include "cpu/picking.h"

namespace rush::cuda {

// As Picking's. Strides are in elements.
struct PickLoop {
  int64_t size, plain_stride, picked_stride, index_stride;
};
using PickLoops = List<PickLoop, 4>;

// If `reports`, it waits for the card, and returns false if an index was out of bounds.
bool take(const rush_tensor& plain, const rush_tensor& picked, const Picks& picks,
          const PickLoops& loops, bool reports);
// Writes to one place happen in no fixed order.
void put(const rush_tensor& plain, const rush_tensor& picked, const Picks& picks,
         const PickLoops& loops, Combine how);
std::optional<int64_t> find_bad_index(const Picks& picks);
// Adds the offset that each of a contiguous `index` stands for, or sets it if `is_first`.
void add_offsets(const Tensor& offsets, const Tensor& index, const Picks& picks, bool is_first);

Tensor true_positions(const Tensor& mask, int64_t rows);
// Leaves the remainders in the last row of a matrix, and puts the quotients in another.
void divide_last_row(const Tensor& matrix, int64_t divisor, int64_t row);
Tensor repeated_positions(const Tensor& counts);

// The values and positions of some ranks of each line of a contiguous tensor, along its last
// dimension.
Tensors ranked_elements(const Tensor& lines, int64_t first, int64_t last, bool descending);
Tensors middle_elements(const Tensor& lines, bool skips_nan);
Tensors equal_rows(const Tensor& matrix, bool sorts, bool wants_groups);
// Both are contiguous.
Tensor insertion_points(const Tensor& sequences, const Tensor& values, bool right);
Tensor membership(const Tensor& elements, const Tensor& members, bool invert);

}  // namespace rush::cuda
