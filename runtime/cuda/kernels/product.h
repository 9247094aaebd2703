// Matrix products of integers, which cuBLAS lacks, and of small matrices, for which one plain
// launch that also adds the bias costs less than a call of cuBLAS.
#pragma once

#include "cuda/kernels/typed.h"

namespace rush::cuda {

constexpr int kProductTile = 16, kProductDepth = 64;

// Strides are in elements.
struct Matrices {
  Stored* data;
  int64_t batch_stride, row_stride, column_stride;
  bool conjugate;
};

struct ProductWork {
  int64_t m, n, k;
  Matrices a, b, c, addend;
  rush_param alpha, beta;
};

#ifdef __CUDACC_RTC__
RUSH_INLINE Stored* element_of(const Matrices& x, int64_t item, int64_t row, int64_t column) {
  return x.data + item * x.batch_stride + row * x.row_stride + column * x.column_stride;
}

// Reads kProductTile rows along the depth, with neighbouring threads near each other in memory.
RUSH_INLINE void load_panel(Compute (*panel)[kProductDepth + 1], const Matrices& x, int64_t item,
                            int64_t first_row, int64_t rows, int64_t first, int64_t depth) {
  const bool is_by_rows = x.column_stride <= x.row_stride;
#pragma unroll
  for (int round = 0; round < kProductDepth / kProductTile; ++round) {
    const int at = round * kProductTile * kProductTile + threadIdx.x;
    const int row = is_by_rows ? at / kProductDepth : at % kProductTile;
    const int step = is_by_rows ? at % kProductDepth : at / kProductTile;
    Compute value{};
    if (first_row + row < rows && first + step < depth) {
      value = *element_of(x, item, first_row + row, first + step);
    }
    panel[row][step] = conjugate_if(x.conjugate, value);
  }
}

// A thread for each element of a tile.
RUSH_INLINE void product(const ProductWork& work) {
  __shared__ Compute left[kProductTile][kProductDepth + 1], right[kProductTile][kProductDepth + 1];
  const uint32_t across = uint32_t((work.n + kProductTile - 1) / kProductTile);
  const uint32_t down = uint32_t((work.m + kProductTile - 1) / kProductTile);
  const int64_t item = blockIdx.x / across / down;
  const int64_t top = int64_t(blockIdx.x / across % down) * kProductTile;
  const int64_t edge = int64_t(blockIdx.x % across) * kProductTile;
  const int y = threadIdx.x / kProductTile, x = threadIdx.x % kProductTile;
  const Matrices& b = work.b;
  const Matrices turned{b.data, b.batch_stride, b.column_stride, b.row_stride, b.conjugate};
  Compute total{};
  for (int64_t first = 0; first < work.k; first += kProductDepth) {
    __syncthreads();
    load_panel(left, work.a, item, top, work.m, first, work.k);
    load_panel(right, turned, item, edge, work.n, first, work.k);
    __syncthreads();
    const int depth = int(least<int64_t>(kProductDepth, work.k - first));
    Compute some{};
#pragma unroll 8
    for (int step = 0; step < depth; ++step) some = some + left[y][step] * right[x][step];
    total = total + some;
  }
  if (top + y >= work.m || edge + x >= work.n) return;
  total = as_compute(work.alpha) * total;
  if (work.addend.data) {
    const Compute added = *element_of(work.addend, item, top + y, edge + x);
    total = total + as_compute(work.beta) * conjugate_if(work.addend.conjugate, added);
  }
  *element_of(work.c, item, top + y, edge + x) = total;
}
#endif

}  // namespace rush::cuda
