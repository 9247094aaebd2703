// Batched matrix multiplication on the CPU.
#pragma once

#include <cstdint>

#include "abi/rushlight_core.h"
#include "kernels/types.h"

namespace rush {

// Strides are in elements, and not negative.
struct MatrixRef {
  void* data;
  int64_t batch_stride, row_stride, column_stride;
  bool conjugate = false;
};

struct Gemm {
  rush_dtype dtype;  // Any but bool. The 16-bit floats accumulate in float32, and integers wrap.
  int64_t batch, m, n, k;
  MatrixRef a;  // m x k
  MatrixRef b;  // k x n
  MatrixRef c;  // m x n. Each matrix is dense, by rows or by columns, and apart from `a` and `b`.
  // m x n, with null data if there is none. It is either apart from `c` or the very same elements,
  // and is not read when beta is 0.
  MatrixRef addend;
  rush_c128 alpha, beta;
  int64_t integer_alpha, integer_beta;  // Stand for alpha and beta with integer dtypes.
};

// c = alpha * a @ b + beta * addend. The result does not depend on the number of threads.
void gemm(const Gemm& problem);

}  // namespace rush
