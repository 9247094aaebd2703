// Matrix products on one thread, for layers that share out their own work.
#pragma once

#include "native/layer_support.h"

namespace rush::native {

// The right operand of many products, laid out once in the order that the kernel reads it.
class Panels {
 public:
  Panels(DType dtype, int64_t depth, int64_t columns)
      : kernels_(kernels_for(dtype)),
        depth_(depth),
        memory_(round_up(columns, kernels_.tile_columns) * depth * kernels_.element_size) {}

  static const rush_gemm_kernels& kernels_for(DType dtype) {
    return dtype == DType::float32 ? *matmul::kernel_table().f32 : *matmul::kernel_table().f64;
  }

  // c = alpha * a @ b + addend, on one thread. `b` and `c` have unbroken rows.
  static rush_gemm_block block(DType dtype, int64_t m, int64_t n, int64_t k, const MatrixRef& a,
                               const MatrixRef& b, const MatrixRef& c, double alpha = 1,
                               const MatrixRef& addend = {}) {
    const auto factor = [&](double value) {
      return dtype == DType::float32 ? rush_param{.f32 = float(value)} : rush_param{.f64 = value};
    };
    // clang-format off
    return {1, m, n, k,
            a.data, 0, a.row_stride, a.column_stride,
            b.data, 0, b.row_stride, b.column_stride,
            c.data, 0, c.row_stride,
            addend.data, 0, addend.row_stride, 1,
            factor(alpha), factor(1), false, false, false, false, nullptr};
    // clang-format on
  }

  // Takes some columns of `b`. `begin` is a multiple of width().
  void pack(const MatrixRef& b, int64_t begin, int64_t end) const {
    const int64_t size = kernels_.element_size;
    kernels_.pack_b(end - begin, depth_, memory_.get() + begin * depth_ * size,
                    matmul::offset(b, size, 0, 0, begin).data, b.column_stride, b.row_stride);
  }
  int64_t width() const { return kernels_.tile_columns; }

  // Runs `work` with these as its `b`, a few panels at a time so that they stay in the cache.
  // Going backwards every other time starts with those that are still there.
  void multiply(const rush_gemm_block& work, bool backwards = false) const {
    const int64_t size = kernels_.element_size;
    const int64_t step = width() * std::max<int64_t>(1, (16 << 10) / (width() * depth_ * size));
    // A tile of one or two rows would mostly wait for `b`, so the last two tiles share their rows.
    const int64_t spare = work.m % kernels_.tile_rows;
    const int64_t last_rows = work.m > spare && (spare == 1 || spare == 2) ? spare + 2 : 0;
    for (int64_t turn = 0, turns = divide_up(work.n, step); turn < turns; ++turn) {
      const int64_t column = (backwards ? turns - 1 - turn : turn) * step;
      const int64_t columns = std::min(step, work.n - column);
      multiply_part(work, 0, work.m - last_rows, column, columns);
      if (last_rows) multiply_part(work, work.m - last_rows, last_rows, column, columns);
    }
  }

 private:
  void multiply_part(rush_gemm_block work, int64_t row, int64_t rows, int64_t column,
                     int64_t columns) const {
    const int64_t size = kernels_.element_size;
    work.m = rows, work.n = columns;
    work.a = static_cast<const char*>(work.a) + row * work.a_row_stride * size;
    work.b = memory_.get() + column * depth_ * size;
    work.b_row_stride = width(), work.b_is_packed = true;
    work.c = static_cast<char*>(work.c) + (row * work.c_row_stride + column) * size;
    if (work.addend)
      work.addend =
          static_cast<const char*>(work.addend) + (row * work.addend_row_stride + column) * size;
    work.prefetch_c = true;
    kernels_.outer(&work);
  }

  const rush_gemm_kernels& kernels_;
  int64_t depth_;
  Scratch memory_;
};

}  // namespace rush::native
