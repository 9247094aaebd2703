// The loops that visit every element of several tensors in step, as few and as long as possible.
#pragma once

#include <algorithm>
#include <span>

#include "core/axes.h"
#include "core/tensor.h"
#include "cpu/blocks.h"

namespace rush {

constexpr int kMaxOperands = 8;

struct Axis {
  int64_t size;
  int64_t strides[kMaxOperands];  // In bytes.
};
// The innermost comes first.
using Axes = List<Axis, 4>;

// Adds to each pointer the offset of step `index` of the loops `axes`.
inline void advance(char** pointers, int operand_count, std::span<const Axis> axes, int64_t index) {
  for (const Axis& axis : axes) {
    if (index == 0) return;
    const int64_t step = index % axis.size;
    index /= axis.size;
    for (int i = 0; i < operand_count; ++i) pointers[i] += step * axis.strides[i];
  }
}

// A rectangle of the two innermost loops.
struct Tile {
  int64_t rows, columns;
  int64_t position;  // Of its first element, in the order of the loops.
  char* data[kMaxOperands];
};

class LoopNest {
 public:
  // The first operand gives the shape and the order, and is not empty. The rest broadcast to it.
  // A tile has at most `tile_elements`. It is squarer if some operand lies crosswise.
  LoopNest(std::span<const rush_tensor* const> operands, int64_t tile_elements,
           int64_t run_elements = INT64_MAX);

  int64_t tile_count() const { return tile_count_; }
  int64_t tile_rows() const { return tile_rows_; }
  int64_t tile_columns() const { return tile_columns_; }
  // How many tiles hold about this many elements.
  int64_t tiles_for(int64_t elements) const {
    return tile_count_ == 1 ? 1 : std::max<int64_t>(1, elements / (tile_rows_ * tile_columns_));
  }
  Tile tile(int64_t index) const;
  Block block(const Tile& tile, int operand) const {
    return {tile.data[operand], operands_[operand]->dtype, axes_[1].strides[operand],
            axes_[0].strides[operand]};
  }

 private:
  bool choose_row_axis();

  std::span<const rush_tensor* const> operands_;
  Axes axes_;
  int64_t tile_rows_, tile_columns_;
  int64_t tiles_across_ = 1, tiles_down_ = 1, tile_count_ = 1;
};

inline int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }

}  // namespace rush
