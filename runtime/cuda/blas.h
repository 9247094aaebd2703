// The part of cuBLAS that is used.
#pragma once

#include "cuda/queue.h"

namespace rush::cuda {

// Matrices that are stored by columns.
struct BlasOperand {
  enum Operation { kPlain = 0, kTransposed = 1, kAdjoint = 2 };
  uintptr_t address;
  DType dtype;
  Operation operation;
  int leading;
  int64_t batch_stride;
};

// c = alpha * a @ b + beta * c. The factors have the dtype that `c` is computed in.
void blas_multiply(const Queue& queue, int batch, int m, int n, int k, const rush_param& alpha,
                   const BlasOperand& a, const BlasOperand& b, const rush_param& beta,
                   const BlasOperand& c);

}  // namespace rush::cuda
