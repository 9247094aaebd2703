#include "cpu/loop_nest.h"

#include "core/geometry.h"

namespace rush {
namespace {

// The rows of a tile when an operand lies crosswise: two cache lines of float32.
constexpr int64_t kCrosswiseRows = 32;
constexpr int64_t kFewElements = 256;

}  // namespace

LoopNest::LoopNest(std::span<const rush_tensor* const> operands, int64_t tile_elements,
                   int64_t run_elements)
    : operands_(operands) {
  const rush_tensor& first = *operands[0];
  const int count = operands.size();
  for (int64_t d = first.rank() - 1; d >= 0; --d) {
    if (first.sizes[d] == 1) continue;
    Axis axis{first.sizes[d], {}};
    for (int i = 0; i < count; ++i) {
      const rush_tensor& operand = *operands[i];
      axis.strides[i] = broadcast_stride(operand, d, first.rank()) * item_size(operand.dtype);
    }
    axes_.push_back(axis);
  }
  simplify_axes(axes_, count);
  if (axes_.empty()) {
    axes_.push_back({1, {}});
    for (int i = 0; i < count; ++i) axes_[0].strides[i] = item_size(operands[i]->dtype);
  }
  if (axes_.size() == 1) axes_.push_back({1, {}});

  const bool is_crosswise = choose_row_axis();
  // Where all operands lie alike, short tiles keep reading and writing going side by side.
  if (!is_crosswise) tile_elements = std::min(tile_elements, run_elements);
  tile_columns_ = axes_[0].size;
  tile_rows_ = axes_[1].size;
  if (tile_rows_ * tile_columns_ == first.numel && first.numel <= tile_elements) return;
  const int64_t least_rows = is_crosswise ? std::min(tile_rows_, kCrosswiseRows) : 1;
  tile_columns_ = std::min(tile_columns_, tile_elements / least_rows);
  tile_rows_ = std::min(tile_rows_, tile_elements / tile_columns_);
  tiles_across_ = ceil_div(axes_[0].size, tile_columns_);
  tiles_down_ = ceil_div(axes_[1].size, tile_rows_);
  tile_count_ = tiles_across_ * tiles_down_ * (first.numel / (axes_[0].size * axes_[1].size));
}

// Moves the best axis to second place. Returns whether some operand lies along it.
bool LoopNest::choose_row_axis() {
  const auto promote = [&](int64_t axis) {
    std::rotate(axes_.begin() + 1, axes_.begin() + axis, axes_.begin() + axis + 1);
  };
  bool is_crosswise = false;
  for (size_t i = 1; i < operands_.size() && !is_crosswise; ++i) {
    int64_t best = 0;
    for (int64_t axis = 1; axis < axes_.size(); ++axis) {
      const int64_t stride = std::abs(axes_[axis].strides[i]);
      if (stride != 0 && stride < std::abs(axes_[best].strides[i])) best = axis;
    }
    is_crosswise = best > 0;
    if (is_crosswise) promote(best);
  }
  if (axes_.size() > 2 && axes_[0].size * axes_[1].size < kFewElements) {
    const auto shorter = [](const Axis& a, const Axis& b) { return a.size < b.size; };
    promote(std::max_element(axes_.begin() + 1, axes_.end(), shorter) - axes_.begin());
  }
  return is_crosswise;
}

Tile LoopNest::tile(int64_t index) const {
  int64_t column = 0, row = 0, outer = 0;
  if (index > 0) {
    column = index % tiles_across_ * tile_columns_;
    row = index / tiles_across_ % tiles_down_ * tile_rows_;
    outer = index / tiles_across_ / tiles_down_;
  }
  Tile tile;
  tile.rows = std::min(tile_rows_, axes_[1].size - row);
  tile.columns = std::min(tile_columns_, axes_[0].size - column);
  tile.position = (outer * axes_[1].size + row) * axes_[0].size + column;
  for (size_t i = 0; i < operands_.size(); ++i) {
    tile.data[i] = operands_[i]->data() + row * axes_[1].strides[i] + column * axes_[0].strides[i];
  }
  advance(tile.data, operands_.size(), {axes_.begin() + 2, axes_.end()}, outer);
  return tile;
}

}  // namespace rush
