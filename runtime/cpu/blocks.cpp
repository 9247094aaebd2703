#include "cpu/blocks.h"

#include <algorithm>

namespace rush {
namespace {

// Below this length, a call for each row costs more than packing the rows first.
constexpr int64_t kShortRow = 16;
constexpr int64_t kSpareBytes = 8192;

void copy_block(int64_t rows, int64_t columns, const Block& to, const Block& from) {
  block_copier(to.dtype)(rows, columns, to.data, to.row_stride, to.column_stride, from.data,
                         from.row_stride, from.column_stride);
}

Block from_element(Block block, int64_t row, int64_t column) {
  block.data += row * block.row_stride + column * block.column_stride;
  return block;
}

// Converts a block that fits in kSpareBytes, packing either side if it is not dense.
void convert_small_block(int64_t rows, int64_t columns, const Block& to, const Block& from) {
  alignas(64) char spare[2][kSpareBytes];
  const bool packs = !from.is_dense(rows, columns), unpacks = !to.is_dense(rows, columns);
  const Block source = packs ? Block::dense(spare[0], from.dtype, columns) : from;
  const Block result = unpacks ? Block::dense(spare[1], to.dtype, columns) : to;
  if (packs) copy_block(rows, columns, source, from);
  converter(to.dtype, from.dtype)(rows * columns, result.data, source.data);
  if (unpacks) copy_block(rows, columns, to, result);
}

}  // namespace

void move_block(int64_t rows, int64_t columns, const Block& to, const Block& from) {
  if (to.dtype == from.dtype) return copy_block(rows, columns, to, from);
  const rush_convert_fn convert = converter(to.dtype, from.dtype);
  if (from.column_stride == 0 && (rows == 1 || from.row_stride == 0)) {
    rush_param element;
    convert(1, &element, from.data);
    return copy_block(rows, columns, to, {reinterpret_cast<char*>(&element), to.dtype, 0, 0});
  }
  if (to.is_dense(rows, columns) && from.is_dense(rows, columns)) {
    return convert(rows * columns, to.data, from.data);
  }
  if (to.has_unbroken_rows() && from.has_unbroken_rows() && columns >= kShortRow) {
    for (int64_t row = 0; row < rows; ++row) {
      convert(columns, to.data + row * to.row_stride, from.data + row * from.row_stride);
    }
    return;
  }
  const int64_t capacity = kSpareBytes / std::max(item_size(to.dtype), item_size(from.dtype));
  const int64_t width = std::min(columns, capacity / std::min<int64_t>(rows, 16));
  const int64_t height = capacity / width;
  for (int64_t row = 0; row < rows; row += height) {
    for (int64_t column = 0; column < columns; column += width) {
      convert_small_block(std::min(height, rows - row), std::min(width, columns - column),
                          from_element(to, row, column), from_element(from, row, column));
    }
  }
}

}  // namespace rush
