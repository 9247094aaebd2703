#include "cuda/products.h"

#include <algorithm>

#include "core/copy.h"
#include "core/geometry.h"
#include "cuda/blas.h"
#include "cuda/kernels/product.h"

namespace rush::cuda {
namespace {

// Up to these, the plain kernel is done before cuBLAS would have chosen one of its own.
constexpr int64_t kFewMultiplications = 1 << 22, kShortDepth = 512;

Matrices matrices_of(const Queue& queue, const Tensor& tensor) {
  return {queue.at(tensor), broadcast_stride(*tensor, 0, 3), broadcast_stride(*tensor, 1, 3),
          broadcast_stride(*tensor, 2, 3), tensor->is_conj};
}

// The matrices, or their transposes if `turns`, if cuBLAS can read them where they lie.
std::optional<BlasOperand> blas_operand(const Queue& queue, const Tensor& tensor, bool turns) {
  const Matrices x = matrices_of(queue, tensor);
  int64_t rows = tensor->sizes[tensor->rank() - 2], columns = tensor->sizes.back();
  int64_t down = x.row_stride, across = x.column_stride;
  if (turns) std::swap(rows, columns), std::swap(down, across);
  const auto leading = [](int64_t length, int64_t step, int64_t count, int64_t gap) {
    if (count == 1) gap = length;
    return (length == 1 || step == 1) && gap >= length && gap <= INT32_MAX ? int(gap) : 0;
  };
  BlasOperand operand{tensor->address(), tensor->dtype, BlasOperand::kPlain,
                      x.conjugate ? 0 : leading(rows, down, columns, across), x.batch_stride};
  if (operand.leading) return operand;
  operand.operation = x.conjugate ? BlasOperand::kAdjoint : BlasOperand::kTransposed;
  operand.leading = leading(columns, across, rows, down);
  return operand.leading ? std::optional(operand) : std::nullopt;
}

// Keeps the tensor if it can be read, and otherwise replaces it with a copy that can.
BlasOperand readable(const Queue& queue, Tensor& tensor, bool turns) {
  if (const auto operand = blas_operand(queue, tensor, turns)) return *operand;
  tensor = packed(tensor);
  return blas_operand(queue, tensor, turns).value();
}

rush_param factor(const Scalar& value, DType dtype) {
  if (!is_inexact(dtype)) return {.i64 = value.to_int()};
  if (category(dtype) != Category::complex) value.to_double();
  if (facts(dtype).real == DType::float64) return {.c128 = {value.real(), value.imag()}};
  return {.c64 = {float(value.real()), float(value.imag())}};
}

}  // namespace

void multiply(const Tensor& result, const Tensor& left, const Tensor& right,
              const OptionalTensor& addend, const Scalar& beta, const Scalar& alpha) {
  const Queue queue(result->device);
  const DType dtype = result->dtype;
  ProductWork work{result->sizes[result->rank() - 2],
                   result->sizes.back(),
                   left->sizes.back(),
                   matrices_of(queue, left),
                   matrices_of(queue, right),
                   matrices_of(queue, result),
                   addend ? matrices_of(queue, addend) : Matrices{},
                   factor(alpha, dtype),
                   factor(beta, dtype)};
  if (result->numel == 0) return;
  const bool adds = addend && beta.is_nonzero();
  if (!alpha.is_nonzero()) work.k = 0;
  const int64_t batch = result->numel / (work.m * work.n);
  const bool is_small =
      work.k <= kShortDepth && result->numel <= kFewMultiplications / (work.k + 1);
  const bool suits_blas =
      is_inexact(dtype) && work.k > 0 && std::max({batch, work.m, work.n, work.k}) <= INT32_MAX;
  if (!suits_blas || (is_small && left->dtype == dtype)) {
    if (!adds) work.addend = {};
    const int64_t tiles = divide_up(work.m, kProductTile) * divide_up(work.n, kProductTile);
    return queue.launch({"product", "product", dtype}, {batch * tiles, kProductTile * kProductTile},
                        work);
  }
  if (adds) copy_elements(result, addend);
  // A result that is stored by rows is its transpose, stored by columns.
  const bool turns = blas_operand(queue, result, true).value().operation == BlasOperand::kPlain;
  Tensor first = turns ? right : left, second = turns ? left : right;
  const BlasOperand a = readable(queue, first, turns), b = readable(queue, second, turns);
  blas_multiply(queue, batch, turns ? work.n : work.m, turns ? work.m : work.n, work.k, work.alpha,
                a, b, adds ? work.beta : factor({}, dtype),
                blas_operand(queue, result, turns).value());
}

}  // namespace rush::cuda
