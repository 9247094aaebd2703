#include "native/matrix_product.h"

#include "core/copy.h"
#include "core/geometry.h"
#include "cpu/gemm.h"
#include "cuda/products.h"

namespace rush::native {
namespace {

// A missing or broadcast dimension has a stride of 0.
MatrixRef matrices_of(const rush_tensor& tensor) {
  return {is_card(tensor.device) ? nullptr : tensor.data(), broadcast_stride(tensor, 0, 3),
          broadcast_stride(tensor, 1, 3), broadcast_stride(tensor, 2, 3), tensor.is_conj};
}

// The same for a result, where a dimension of size 1 has the stride that it would have if dense.
MatrixRef result_matrices(const rush_tensor& tensor, int64_t rows, int64_t columns) {
  MatrixRef matrices = matrices_of(tensor);
  if (columns == 1) matrices.column_stride = 1;
  if (rows == 1) matrices.row_stride = columns;
  return matrices;
}

bool has_dense_matrices(const rush_tensor& tensor, int64_t rows, int64_t columns) {
  if (tensor.is_contiguous) return true;
  const MatrixRef c = result_matrices(tensor, rows, columns);
  const bool by_rows = c.column_stride == 1 && c.row_stride == columns;
  const bool by_columns = c.row_stride == 1 && c.column_stride == rows;
  return (by_rows || by_columns) && !may_overlap_itself(tensor.sizes, tensor.strides);
}

// Whether the product can go straight to the target.
bool can_write_directly(const rush_tensor& target, const Ints& sizes, const rush_tensor& left,
                        const rush_tensor& right, const rush_tensor* addend) {
  if (target.has_bits()) return false;
  if (target.sizes != sizes) {
    const auto is_apart = [&](const rush_tensor* input) {
      return !input || input->storage.get() != target.storage.get();
    };
    return !target.storage->is_fixed && is_apart(&left) && is_apart(&right) && is_apart(addend);
  }
  const Overlap with_addend = addend ? overlap(target, *addend) : Overlap::none;
  return has_dense_matrices(target, sizes[sizes.size() - 2], sizes.back()) &&
         overlap(target, left) == Overlap::none && overlap(target, right) == Overlap::none &&
         (with_addend == Overlap::none || (with_addend == Overlap::same && !addend->is_conj));
}

void check_matches(const rush_tensor& left, const rush_tensor* other, const char* name) {
  const DType dtype = left.dtype;
  if (other && other->device != left.device) fail_mixed_devices(left.device, other->device);
  if (other && other->dtype != dtype) [[unlikely]] {
    fail(RUSH_RUNTIME_ERROR, "expected the matrices and ", name,
         " to have the same dtype, but got ", dtype, " and ", other->dtype);
  }
}

rush_c128 factor(const Scalar& value, DType dtype) {
  if (category(dtype) == Category::complex) return {value.real(), value.imag()};
  return {value.to_double(), 0};
}

}  // namespace

Tensor matrix_product(Target out, const Tensor& left, const Tensor& right,
                      const OptionalTensor& addend, const Scalar& beta, const Scalar& alpha) {
  if (left->is_neg || right->is_neg || (addend && addend->is_neg)) [[unlikely]] {
    return matrix_product(out, resolved(left), resolved(right), addend ? resolved(addend) : addend,
                          beta, alpha);
  }
  const int64_t rank = left->rank();
  if ((rank != 2 && rank != 3) || right->rank() != rank ||
      left->sizes[rank - 1] != right->sizes[rank - 2] ||
      (rank == 3 && left->sizes[0] != right->sizes[0])) {
    fail(RUSH_RUNTIME_ERROR, "shapes ", left->sizes, " and ", right->sizes,
         " cannot be multiplied");
  }
  const DType dtype = left->dtype;
  if (right->dtype != dtype) {
    fail(RUSH_RUNTIME_ERROR, "expected both operands to have the same dtype, but got ", dtype,
         " and ", right->dtype);
  }
  if (right->device != left->device) fail_mixed_devices(left->device, right->device);
  check_matches(*left, addend.get(), "the tensor that is added");
  check_matches(*left, out.tensor, "out");
  if (dtype == DType::bool_) fail(RUSH_NOT_IMPLEMENTED_ERROR, "not implemented for bool");
  Ints sizes = left->sizes;
  sizes.back() = right->sizes.back();
  if (addend && !broadcasts_to(addend->sizes, sizes)) {
    fail(RUSH_RUNTIME_ERROR, "the shape ", addend->sizes,
         " cannot be broadcast to the product's shape ", sizes);
  }

  Gemm problem{};
  problem.dtype = code(dtype);
  problem.batch = rank == 3 ? sizes[0] : 1;
  problem.m = sizes[rank - 2];
  problem.n = sizes[rank - 1];
  problem.k = left->sizes.back();
  if (is_inexact(dtype)) {
    problem.alpha = factor(alpha, dtype);
    problem.beta = factor(beta, dtype);
  } else {
    problem.integer_alpha = alpha.to_int();
    problem.integer_beta = beta.to_int();
  }
  const bool is_direct = out && can_write_directly(*out.tensor, sizes, *left, *right, addend.get());
  Tensor result = is_direct ? claim(out, sizes, dtype) : empty(sizes, dtype, left->device);
  if (is_card(result->device))
    return cuda::multiply(result, left, right, addend, beta, alpha), result;
  problem.a = matrices_of(*left);
  problem.b = matrices_of(*right);
  problem.c = result_matrices(*result, problem.m, problem.n);
  if (addend) problem.addend = matrices_of(*addend);
  gemm(problem);
  return result;
}

}  // namespace rush::native
