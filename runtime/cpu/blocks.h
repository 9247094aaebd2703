// Moves two-dimensional blocks of elements between layouts and dtypes. Kernels see only unbroken
// rows of one dtype; everything else reaches them through a block that fits the cache.
#pragma once

#include "core/dtype.h"
#include "cpu/isa.h"
#include "kernels/convert.h"

namespace rush {

inline const rush_convert_kernels& convert_kernels() {
  static constexpr const rush_convert_kernels* kChoices[] = RUSH_ISA_CHOICES(rush_convert);
  return *kChoices[active_isa()];
}

inline rush_convert_fn converter(DType to, DType from) {
  return convert_kernels().convert[code(to)][code(from)];
}

inline rush_copy_2d_fn block_copier(DType dtype) {
  return convert_kernels().copy_2d[__builtin_ctz(item_size(dtype))];
}

struct Block {
  static Block dense(void* data, DType dtype, int64_t columns) {
    return {static_cast<char*>(data), dtype, columns * item_size(dtype), item_size(dtype)};
  }
  bool has_unbroken_rows() const { return column_stride == item_size(dtype); }
  bool is_dense(int64_t rows, int64_t columns) const {
    return (columns == 1 || has_unbroken_rows()) &&
           (rows == 1 || row_stride == columns * item_size(dtype));
  }

  char* data;
  DType dtype;
  int64_t row_stride, column_stride;  // In bytes.
};

// The blocks must not overlap. The strides of `from` may be zero or negative.
void move_block(int64_t rows, int64_t columns, const Block& to, const Block& from);

}  // namespace rush
