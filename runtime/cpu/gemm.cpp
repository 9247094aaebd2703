// Chooses how to compute a product. Every choice that affects rounding looks only at the problem.
#include "cpu/gemm.h"

#include <bit>
#include <utility>

#include "cpu/allocator.h"
#include "cpu/gemm_internal.h"
#include "cpu/isa.h"
#include "cpu/parallel.h"
#include "kernels/convert.h"

namespace rush {
namespace matmul {
namespace {

const rush_gemm_kernels& kernels_for(rush_dtype dtype) {
  const rush_gemm_table& table = kernel_table();
  if (dtype == RUSH_FLOAT32) return *table.f32;
  if (dtype == RUSH_FLOAT64) return *table.f64;
  return dtype == RUSH_INT32 ? *table.i32 : *table.i64;
}

Gemm without_scaling(Gemm problem) {
  problem.addend = {};
  problem.alpha = {1, 0};
  problem.integer_alpha = 1;
  return problem;
}

void copy_matrices(int64_t batch, int64_t rows, int64_t columns, int64_t size, const MatrixRef& to,
                   const MatrixRef& from) {
  parallel_for(batch, divide_up(32768, rows * columns), [&](int64_t begin, int64_t end) {
    for (int64_t item = begin; item < end; ++item)
      copy_matrix(rows, columns, size, offset(to, size, item, 0, 0),
                  offset(from, size, item, 0, 0));
  });
}

// A row-major copy, of one matrix only if the batch repeats it.
class DenseCopy {
 public:
  DenseCopy(int64_t batch, int64_t rows, int64_t columns, int64_t size, const MatrixRef& from)
      : count_(from.batch_stride == 0 ? 1 : batch),
        memory_(count_ * rows * columns * size),
        matrix_{memory_.get(), count_ == 1 ? 0 : rows * columns, columns, 1} {
    copy_matrices(count_, rows, columns, size, matrix_, from);
  }
  const MatrixRef& matrix() const { return matrix_; }

 private:
  int64_t count_;
  Scratch memory_;
  MatrixRef matrix_;
};

// How much of k each of several partial products should take, or 0 to compute just one.
int64_t slice_length(const Gemm& p, const rush_gemm_kernels& kernels) {
  if (p.k < 512 || p.batch > 8) return 0;
  // Threads stream whole rows faster than they do parts of the same rows.
  if (streams_b(p, kernels) && p.n * kernels.element_size <= (32 << 10) && p.batch == 1)
    return even_piece(p.k, std::max<int64_t>(256, p.k / 32), 16);
  // A long sum into a small result has no other work to share, and would lose accuracy.
  const int64_t side = std::max(p.m, p.n);
  if (side > 256 || p.m * p.n > 4096) return 0;
  const int64_t length = std::max({int64_t{1024}, 16384 / side, p.k / 1024});
  return p.k > 2 * length ? even_piece(p.k, length, 64) : 0;
}

[[gnu::noinline]] void multiply_in_slices(const Gemm& p, int64_t length, int64_t size,
                                          int threads) {
  const int64_t whole = p.k / length, slices = divide_up(p.k, length), area = p.m * p.n;
  Scratch partial(slices * area * size);
  rush_param one;
  if (p.dtype == RUSH_FLOAT32)
    one.f32 = 1;
  else if (p.dtype == RUSH_FLOAT64)
    one.f64 = 1;
  else if (p.dtype == RUSH_INT32)
    one.i32 = 1;
  else
    one.i64 = 1;

  for (int64_t item = 0; item < p.batch; ++item) {
    Gemm part = without_scaling(p);
    part.batch = whole;
    part.k = length;
    part.a = offset(p.a, size, item, 0, 0);
    part.a.batch_stride = length * p.a.column_stride;
    part.b = offset(p.b, size, item, 0, 0);
    part.b.batch_stride = length * p.b.row_stride;
    part.c = {partial.get(), area, p.n, 1};
    multiply_native(part, threads);
    if (slices > whole) {
      part.batch = 1;
      part.k = p.k - whole * length;
      for (MatrixRef* matrix : {&part.a, &part.b, &part.c})
        *matrix = offset(*matrix, size, whole, 0, 0);
      multiply_native(part, threads);
    }

    // Each row of the result is a row of ones times that row of every slice.
    Gemm total = p;
    total.batch = p.m;
    total.m = 1;
    total.k = slices;
    total.a = {&one, 0, 0, 0};
    total.b = {partial.get(), p.n, area, 1};
    for (MatrixRef* matrix : {&total.c, &total.addend}) {
      *matrix = offset(*matrix, size, item, 0, 0);
      matrix->batch_stride = matrix->row_stride;
    }
    multiply_blocked(total, kernels_for(p.dtype), Form::kOuter, threads);
  }
}

[[gnu::noinline]] void multiply_onto_addend(Gemm p, int64_t size, int threads) {
  copy_matrices(p.batch, p.m, p.n, size, p.c, p.addend);
  p.addend = p.c;
  multiply_native(p, threads);
}

// Computes c^T, whose rows are long enough to fill the vectors, and copies it into place.
[[gnu::noinline]] void multiply_transposed(const Gemm& p, int64_t size, int threads) {
  Scratch result(p.batch * p.m * p.n * size);
  Gemm flipped = transposed(p);
  flipped.c = {result.get(), p.m * p.n, p.m, 1};
  multiply_native(flipped, threads);
  copy_matrices(p.batch, p.m, p.n, size, p.c, transposed(flipped.c));
}

// Copies the thin operand so that it, too, is contiguous along k.
[[gnu::noinline]] void multiply_with_copy(Gemm p, int64_t size, int threads) {
  const bool copy_a = p.a.column_stride != 1;
  DenseCopy copy(p.batch, copy_a ? p.m : p.n, p.k, size, copy_a ? p.a : transposed(p.b));
  (copy_a ? p.a : p.b) = copy_a ? copy.matrix() : transposed(copy.matrix());
  multiply_native(p, threads);
}

// Compares estimates, in vector operations. Inner products pay to add up each vector's lanes.
// Outer products pay for unused lanes, and to transpose `b` if it is not row-major.
bool inner_is_faster(const Gemm& p, int64_t lanes) {
  const bool a_along_k = p.a.column_stride == 1, b_along_k = p.b.row_stride == 1;
  if (!a_along_k && !b_along_k) return false;
  // The smaller operand is read again and again, so it must stay in the cache.
  if (std::min(p.m, p.n) > 32) return false;
  const int shift = std::countr_zero<uint64_t>(lanes);
  const double m = p.m, k = p.k;
  const double k_vectors = (p.k + lanes - 1) >> shift, n_vectors = (p.n + lanes - 1) >> shift;
  double inner = m * round_up(p.n, p.m < 4 ? 4 : 2) * (1.15 * k_vectors + 6);
  if (!a_along_k) inner += 200 + m * k;
  if (!b_along_k) inner += 200 + p.n * k;
  double outer = std::max(m * std::max(n_vectors, 1.4), 8.0) * k;
  if (p.b.column_stride != 1)
    outer += 100 + n_vectors * k * (b_along_k && p.k >= lanes ? 12 : 3 * lanes);
  return inner < outer;
}

}  // namespace

const rush_gemm_table& kernel_table() {
  static constexpr const rush_gemm_table* kTables[] = RUSH_ISA_CHOICES(rush_gemm);
  return *kTables[active_isa()];
}

void copy_matrix(int64_t rows, int64_t columns, int64_t size, const MatrixRef& to,
                 const MatrixRef& from) {
  static constexpr const rush_convert_kernels* kTables[] = RUSH_ISA_CHOICES(rush_convert);
  kTables[active_isa()]->copy_2d[std::countr_zero<uint64_t>(size)](
      rows, columns, static_cast<char*>(to.data), to.row_stride * size, to.column_stride * size,
      static_cast<const char*>(from.data), from.row_stride * size, from.column_stride * size);
}

void multiply_native(const Gemm& p, int threads) {
  const rush_gemm_kernels& kernels = kernels_for(p.dtype);
  const int64_t size = kernels.element_size, lanes = kernels.lanes;
  if (p.addend.data != nullptr && p.addend.column_stride > 1 && p.n > 1)
    return multiply_onto_addend(p, size, threads);
  if (const int64_t length = slice_length(p, kernels))
    return multiply_in_slices(p, length, size, threads);

  const bool along_k = p.a.column_stride == 1 && p.b.row_stride == 1;
  if (p.m == 1 && p.n == 1)
    return multiply_blocked(p, kernels, along_k ? Form::kDot : Form::kOuter, threads);
  if (p.k <= 8 && p.b.column_stride == 1)
    return multiply_blocked(p, kernels, Form::kOuter, threads);
  if (p.k > 0 && inner_is_faster(p, lanes))
    return along_k ? multiply_blocked(p, kernels, Form::kInner, threads)
                   : multiply_with_copy(p, size, threads);
  if (4 * p.n <= 3 * lanes && p.n > 1 && p.m >= 4 * lanes && p.k >= 32 && p.a.row_stride == 1)
    return multiply_transposed(p, size, threads);
  multiply_blocked(p, kernels, Form::kOuter, threads);
}

void multiply(const Gemm& problem, int threads) {
  if (problem.batch == 0 || problem.m == 0 || problem.n == 0) return;
  Gemm p = problem;
  const bool is_integer = p.dtype <= RUSH_INT64;
  if (is_integer ? p.integer_beta == 0 : p.beta.re == 0 && p.beta.im == 0) p.addend.data = nullptr;
  // As in BLAS, a product that is scaled by 0 is not computed, so its NaNs do not spread.
  if (p.k == 0 || (is_integer ? p.integer_alpha == 0 : p.alpha.re == 0 && p.alpha.im == 0)) {
    p.k = 0;
    p.alpha = {1, 0};
    p.a = p.b = {p.c.data, 0, 0, 1};
  }

  // A batch that shares `b` is one taller product, if its rows are evenly spaced throughout.
  auto stacks = [&](const MatrixRef& x) {
    return p.m == 1 || x.batch_stride == p.m * x.row_stride;
  };
  if (p.batch > 1 && p.b.batch_stride == 0 && p.c.column_stride == 1 && stacks(p.a) &&
      stacks(p.c) && (p.addend.data == nullptr || stacks(p.addend))) {
    if (p.m == 1)
      for (MatrixRef* matrix : {&p.a, &p.c, &p.addend}) matrix->row_stride = matrix->batch_stride;
    p.m *= std::exchange(p.batch, 1);
  }

  // The kernels write rows, so a column-major result, or a single column, is computed transposed.
  if (p.n == 1 ? p.c.row_stride == 1 : p.c.column_stride != 1) p = transposed(p);
  if (p.n == 1) p.b.column_stride = p.c.column_stride = 1;

  const bool native = p.dtype == RUSH_FLOAT32 || p.dtype == RUSH_FLOAT64 || p.dtype == RUSH_INT32 ||
                      p.dtype == RUSH_INT64;
  (native ? multiply_native : multiply_staged)(p, threads);
}

}  // namespace matmul

void gemm(const Gemm& problem) { matmul::multiply(problem, thread_count()); }

}  // namespace rush
