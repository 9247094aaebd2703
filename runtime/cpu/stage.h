// Where one operand of a tile is put when a kernel cannot use it as it lies.
#pragma once

#include <optional>

#include "cpu/allocator.h"
#include "cpu/blocks.h"

namespace rush {

// Working memory that costs nothing while it is small.
class Buffer {
 public:
  Buffer() {}
  // Earlier contents are lost if it has to grow.
  char* reserve(int64_t bytes) {
    if (bytes > capacity_) {
      data_ = heap_.emplace(bytes).get();
      capacity_ = bytes;
    }
    return data_;
  }

 private:
  alignas(64) char inline_[512];
  char* data_ = inline_;
  int64_t capacity_ = sizeof inline_;
  std::optional<Scratch> heap_;
};

inline bool is_usable(const Block& block, int64_t columns, DType dtype) {
  return block.dtype == dtype && (columns == 1 || block.has_unbroken_rows());
}

class Stage {
 public:
  Stage() {}

  Block room(int64_t rows, int64_t columns, DType dtype) {
    return Block::dense(buffer_.reserve(rows * columns * item_size(dtype)), dtype, columns);
  }

  // A dense copy. A block that is broadcast over many tiles is copied once.
  Block dense(int64_t rows, int64_t columns, const Block& from, DType dtype) {
    const Block staged = room(rows, columns, dtype);
    if (from.data != source_ || rows > rows_ || columns != columns_) {
      move_block(rows, columns, staged, from);
      source_ = from.data;
      rows_ = rows;
      columns_ = columns;
    }
    return staged;
  }

  // The block itself if its rows are unbroken and of this dtype, else a copy whose rows are.
  Block by_rows(int64_t rows, int64_t columns, const Block& from, DType dtype) {
    if (is_usable(from, columns, dtype)) return from;
    if (from.row_stride != 0) return dense(rows, columns, from, dtype);
    Block repeated = dense(1, columns, from, dtype);
    repeated.row_stride = 0;
    return repeated;
  }

 private:
  Buffer buffer_;
  const char* source_ = nullptr;
  int64_t rows_ = 0, columns_ = 0;
};

// A stride in bytes as a count of elements. Every item size is a power of two.
inline int64_t row_stride_in_elements(const Block& block) {
  return block.row_stride >> __builtin_ctz(item_size(block.dtype));
}

}  // namespace rush
