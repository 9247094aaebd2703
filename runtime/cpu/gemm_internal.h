// What the files behind gemm() share.
#pragma once

#include <algorithm>
#include <cstdlib>

#include "core/error.h"
#include "cpu/gemm.h"
#include "kernels/gemm.h"

namespace rush::matmul {

// As gemm(), with the work cut up for `threads` threads.
void multiply(const Gemm& problem, int threads);

// The rest take a problem that is not empty, with a row-major `c`.

// For the types that have kernels: float32, float64, int32 and int64.
void multiply_native(const Gemm& problem, int threads);
// For the others, which it rewrites block by block in one of those types.
void multiply_staged(const Gemm& problem, int threads);

// Runs the kernels on a problem whose addend has a column stride of 0 or 1.
enum class Form { kOuter, kInner, kDot };
void multiply_blocked(const Gemm& problem, const rush_gemm_kernels& kernels, Form form,
                      int threads);

// With few rows in `a`, a large row-major `b` is read once, in order, and never packed.
inline bool streams_b(const Gemm& p, const rush_gemm_kernels& kernels) {
  return p.m <= 12 && p.b.column_stride == 1 && p.n > 2 * kernels.tile_columns &&
         p.k * p.n * kernels.element_size > (256 << 10);
}

const rush_gemm_table& kernel_table();

// Copies one `rows` x `columns` matrix.
void copy_matrix(int64_t rows, int64_t columns, int64_t element_size, const MatrixRef& to,
                 const MatrixRef& from);

constexpr int64_t divide_up(int64_t count, int64_t unit) { return (count + unit - 1) / unit; }
constexpr int64_t round_up(int64_t count, int64_t unit) { return divide_up(count, unit) * unit; }

// The size of the fewest equal pieces, each a multiple of `unit` and about `limit` at most.
constexpr int64_t even_piece(int64_t count, int64_t limit, int64_t unit) {
  return count <= limit ? count : round_up(divide_up(count, divide_up(count, limit)), unit);
}

inline MatrixRef transposed(MatrixRef matrix) {
  std::swap(matrix.row_stride, matrix.column_stride);
  return matrix;
}

// The same product, as c^T = b^T @ a^T.
inline Gemm transposed(Gemm problem) {
  std::swap(problem.m, problem.n);
  std::swap(problem.a, problem.b);
  for (MatrixRef* matrix : {&problem.a, &problem.b, &problem.c, &problem.addend})
    *matrix = transposed(*matrix);
  return problem;
}

// The part of `matrix` that starts at the given element. An absent matrix stays absent.
inline MatrixRef offset(MatrixRef matrix, int64_t element_size, int64_t item, int64_t row,
                        int64_t column) {
  if (matrix.data != nullptr)
    matrix.data = static_cast<char*>(matrix.data) +
                  element_size * (item * matrix.batch_stride + row * matrix.row_stride +
                                  column * matrix.column_stride);
  return matrix;
}

// Working memory that a thread keeps, so that it stays in that core's cache from call to call.
class Workspace {
 public:
  Workspace() = default;
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() { release(); }

  char* reserve(int64_t bytes) {
    if (bytes > size_) {
      release();
      memory_ = static_cast<char*>(std::aligned_alloc(64, round_up(bytes, 64)));
      if (memory_ == nullptr)
        fail(RUSH_OUT_OF_MEMORY_ERROR, "not enough memory to allocate ", bytes, " bytes");
      size_ = bytes;
    }
    return memory_;
  }

 private:
  void release() {
    std::free(memory_);
    memory_ = nullptr;
    size_ = 0;
  }

  char* memory_ = nullptr;
  int64_t size_ = 0;
};

}  // namespace rush::matmul
