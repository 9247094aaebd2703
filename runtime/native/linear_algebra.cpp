#include "native/linear_algebra.h"

#include <algorithm>
#include <climits>
#include <mutex>

#include "core/copy.h"
#include "core/geometry.h"
#include "cpu/factorisations.h"
#include "cpu/parallel.h"

namespace rush::native {
namespace {

// About how many multiplications are worth a thread.
constexpr double kGrain = 30000;

Ints extended(Ints sizes, std::initializer_list<int64_t> more) {
  sizes.append(more.begin(), more.size());
  return sizes;
}

// A matrix of a tensor that Batch made.
template <class T>
Matrix<T> matrix_at(const Tensor& tensor, int64_t index) {
  if (tensor->numel == 0) return {nullptr, 0, 0, 1};
  const int64_t rows = tensor->sizes[tensor->rank() - 2], columns = tensor->sizes.back();
  return {tensor->data<T>() + index * rows * columns, int(rows), int(columns), int(rows)};
}

template <class T>
void set_identity(Matrix<T> a) {
  std::fill_n(a.data, int64_t{a.rows} * a.columns, T(0));
  for (int i = 0; i < std::min(a.rows, a.columns); ++i) a(i, i) = 1;
}

// The first matrix that could not be factored.
struct Failure {
  int64_t index;
  int info;
};

struct Batch {
  explicit Batch(const rush_tensor& matrices) : dtype(matrices.dtype) {
    if (matrices.rank() < 2) {
      fail(RUSH_RUNTIME_ERROR, "expects at least 2 dimensions, but got shape ", matrices.sizes);
    }
    if (!is_inexact(dtype) || facts(dtype).compute != dtype) {
      fail(RUSH_NOT_IMPLEMENTED_ERROR, "expects float32, float64 or a complex dtype, but got ",
           dtype);
    }
    sizes = Ints(matrices.sizes.data(), matrices.rank() - 2);
    rows = matrices.sizes[sizes.size()];
    columns = matrices.sizes.back();
    if (std::max(rows, columns) > INT_MAX / 8) {
      fail(RUSH_RUNTIME_ERROR, "matrices of shape ", matrices.sizes, " are too large for LAPACK");
    }
  }

  static Batch square(const rush_tensor& matrices) {
    Batch batch(matrices);
    if (batch.rows != batch.columns) {
      fail(RUSH_RUNTIME_ERROR, "expects square matrices, but got shape ", matrices.sizes);
    }
    return batch;
  }

  // The right-hand sides of a system, with the batches broadcast together.
  static Batch system(const rush_tensor& matrices, const rush_tensor& right) {
    const Batch left = square(matrices);
    if (right.dtype != left.dtype) {
      fail(RUSH_RUNTIME_ERROR, "expected A and B to have the same dtype, but got ", left.dtype,
           " and ", right.dtype);
    }
    Batch batch(right);
    if (batch.rows != left.rows) {
      fail(RUSH_RUNTIME_ERROR,
           "incompatible shapes of A and B for the equation AX = B: ", matrices.sizes, " and ",
           right.sizes);
    }
    broadcast_with(batch.sizes, left.sizes);
    return batch;
  }

  int64_t rank() const { return std::min(rows, columns); }

  Tensor new_matrices(int64_t height, int64_t width) const {
    const Ints shape = extended(sizes, {height, width});
    checked_numel(shape);
    Ints strides = row_major_strides(extended(sizes, {width, height}));
    std::swap(strides[sizes.size()], strides.back());
    return empty_strided(shape, strides, dtype);
  }

  Tensor copy_of(const Tensor& matrices) const {
    Tensor copy = new_matrices(rows, columns);
    copy_elements(copy, matrices);
    return copy;
  }

  // For reading only, so a tensor that is laid out suitably serves as it is.
  Tensor readable(const Tensor& matrices) const {
    const bool fits =
        is_dense(*matrices) && !matrices->has_bits() && sizes.empty() && matrices->strides[0] == 1;
    return fits ? matrices : copy_of(matrices);
  }

  // Which matrix of `narrower` the broadcast one at `index` comes from.
  int64_t index_in(const Batch& narrower, int64_t index) const {
    if (narrower.sizes == sizes) return index;
    int64_t found = 0, step = 1;
    for (int64_t d = narrower.sizes.size() - 1, own = sizes.size() - 1; d >= 0; --d, --own) {
      found += index % sizes[own] % narrower.sizes[d] * step;
      index /= sizes[own];
      step *= narrower.sizes[d];
    }
    return found;
  }

  // Calls work<T>(index) for each matrix. It returns 0 for success.
  template <class Work>
  std::optional<Failure> for_each(Work work) const {
    std::optional<Failure> first;
    std::mutex mutex;
    const auto grain = int64_t(kGrain / (100 + double(rows) * columns * rows)) + 1;
    parallel_for(checked_numel(sizes), grain, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const int info = dtype == DType::float32   ? work.template operator()<float>(i)
                         : dtype == DType::float64 ? work.template operator()<double>(i)
                         : dtype == DType::complex64
                             ? work.template operator()<std::complex<float>>(i)
                             : work.template operator()<std::complex<double>>(i);
        if (info == 0) continue;
        const std::lock_guard lock(mutex);
        if (!first || i < first->index) first = {i, info};
        return;
      }
    });
    return first;
  }

  template <class... Parts>
  [[noreturn]] void reject(Failure failure, const Parts&... parts) const {
    const std::string place = "(Batch element " + describe(failure.index) + "): ";
    fail(RUSH_LINALG_ERROR, sizes.empty() ? std::string() : place, parts...);
  }

  void reject_singular(std::optional<Failure> failure) const {
    if (!failure) return;
    reject(*failure, "the input matrix is singular: diagonal element ", failure->info,
           " of its LU factorization is zero");
  }

  DType dtype;
  Ints sizes;
  int64_t rows, columns;
};

// LAPACK has no counterpart on a card, so its operands go to the CPU, and its results come back.
template <class Result, class... Parameters, class... Arguments>
Result through_host(Result (*function)(const Tensor&, Parameters...), const Tensor& first,
                    const Arguments&... others) {
  const auto sent = [&](const auto& argument) {
    if constexpr (std::is_same_v<decltype(argument), const Tensor&>) {
      if (argument->device != first->device) fail_mixed_devices(first->device, argument->device);
      return moved_to(argument, {});
    } else {
      return argument;
    }
  };
  Result result = function(sent(first), sent(others)...);
  if constexpr (std::is_same_v<Result, Tensor>) {
    return moved_to(result, first->device);
  } else {
    for (Tensor& each : result) each = moved_to(each, first->device);
    return result;
  }
}

}  // namespace

Tensors lu_factors(const Tensor& matrices, bool rejects_singular) {
  if (is_card(matrices->device)) return through_host(lu_factors, matrices, rejects_singular);
  const Batch batch = Batch::square(*matrices);
  const Tensor factors = batch.copy_of(matrices);
  const Tensor pivots = empty(extended(batch.sizes, {batch.rows}), DType::int32);
  if (factors->numel == 0) return {factors, pivots};
  batch.reject_singular(batch.for_each([&]<class T>(int64_t i) {
    const int info =
        Factorisations<T>::lu(matrix_at<T>(factors, i), pivots->data<int>() + i * batch.rows);
    return rejects_singular ? info : 0;
  }));
  return {factors, pivots};
}

Tensor lu_solution(const Tensor& given_factors, const Tensor& given_pivots, const Tensor& right,
                   bool is_adjoint) {
  if (is_card(given_factors->device) || is_card(right->device))
    return through_host(lu_solution, given_factors, given_pivots, right, is_adjoint);
  const Batch batch = Batch::system(*given_factors, *right), left(*given_factors);
  const int64_t order = batch.rows;
  const Tensor factors = left.readable(given_factors), pivots = packed(given_pivots, DType::int32);
  const int* first = pivots->data<int>();
  if (pivots->sizes != extended(left.sizes, {order}) ||
      std::any_of(first, first + pivots->numel, [&](int row) { return row < 1 || row > order; })) {
    fail(RUSH_RUNTIME_ERROR, "the pivots do not fit factors of shape ", factors->sizes);
  }
  Tensor result = batch.copy_of(right);
  if (result->numel == 0) return result;
  batch.for_each([&]<class T>(int64_t i) {
    const int64_t own = batch.index_in(left, i);
    Factorisations<T>::solve_lu(matrix_at<T>(factors, own), first + own * order, is_adjoint,
                                matrix_at<T>(result, i));
    return 0;
  });
  return result;
}

Tensor triangular_solution(const Tensor& matrices, const Tensor& right, bool is_upper,
                           bool has_unit_diagonal) {
  if (is_card(matrices->device) || is_card(right->device))
    return through_host(triangular_solution, matrices, right, is_upper, has_unit_diagonal);
  const Batch batch = Batch::system(*matrices, *right), left(*matrices);
  const Tensor triangles = left.readable(matrices);
  Tensor result = batch.copy_of(right);
  if (result->numel == 0) return result;
  batch.for_each([&]<class T>(int64_t i) {
    Factorisations<T>::solve_triangle(matrix_at<T>(triangles, batch.index_in(left, i)),
                                      {is_upper, has_unit_diagonal}, matrix_at<T>(result, i));
    return 0;
  });
  return result;
}

Tensor inverses(const Tensor& matrices) {
  if (is_card(matrices->device)) return through_host(inverses, matrices);
  const Tensors lu = lu_factors(matrices, true);
  const Batch batch(*matrices);
  Tensor result = batch.new_matrices(batch.rows, batch.rows);
  if (result->numel == 0) return result;
  batch.for_each([&]<class T>(int64_t i) {
    set_identity(matrix_at<T>(result, i));
    Factorisations<T>::solve_lu(matrix_at<T>(lu[0], i), lu[1]->data<int>() + i * batch.rows, false,
                                matrix_at<T>(result, i));
    return 0;
  });
  return result;
}

Tensor determinants(const Tensor& matrices) {
  if (is_card(matrices->device)) return through_host(determinants, matrices);
  const Tensors lu = lu_factors(matrices, false);
  const Batch batch(*matrices);
  Tensor result = empty(batch.sizes, batch.dtype);
  batch.for_each([&]<class T>(int64_t i) {
    const Matrix<T> factors = matrix_at<T>(lu[0], i);
    const int* pivots = lu[1]->data<int>() + i * batch.rows;
    T product = 1;
    for (int k = 0; k < factors.rows; ++k) {
      product *= pivots[k] == k + 1 ? factors(k, k) : -factors(k, k);
    }
    result->data<T>()[i] = product;
    return 0;
  });
  return result;
}

Tensor cholesky_factors(const Tensor& matrices) {
  if (is_card(matrices->device)) return through_host(cholesky_factors, matrices);
  const Batch batch = Batch::square(*matrices);
  Tensor result = batch.copy_of(matrices);
  if (result->numel == 0) return result;
  const auto failure = batch.for_each([&]<class T>(int64_t i) {
    const Matrix<T> a = matrix_at<T>(result, i);
    const int info = Factorisations<T>::cholesky(a);
    for (int j = 1; j < a.columns; ++j) std::fill_n(&a(0, j), j, T(0));
    return info;
  });
  if (failure) {
    batch.reject(*failure, "the input is not positive-definite (the leading minor of order ",
                 failure->info, " is not positive-definite)");
  }
  return result;
}

Tensors qr_factors(const Tensor& matrices, bool is_full, bool wants_q) {
  if (is_card(matrices->device)) return through_host(qr_factors, matrices, is_full, wants_q);
  const Batch batch(*matrices);
  const int64_t inner = is_full ? batch.rows : batch.rank();
  const Tensor q = wants_q ? batch.new_matrices(batch.rows, inner) : empty({0}, batch.dtype);
  const Tensor work = batch.copy_of(matrices);
  const Tensor r = inner == batch.rows ? work : batch.new_matrices(inner, batch.columns);
  if (q->numel + r->numel == 0) return {q, r};
  batch.for_each([&]<class T>(int64_t i) {
    const Matrix<T> a = matrix_at<T>(work, i), upper = matrix_at<T>(r, i);
    a.data ? Factorisations<T>::qr(a, matrix_at<T>(q, i)) : set_identity(matrix_at<T>(q, i));
    for (int j = 0; j < upper.columns; ++j) {
      for (int k = 0; k < upper.rows; ++k) upper(k, j) = k <= j ? a(k, j) : T(0);
    }
    return 0;
  });
  return {q, r};
}

Tensors eigen_factors(const Tensor& matrices, bool is_upper, bool wants_vectors) {
  if (is_card(matrices->device))
    return through_host(eigen_factors, matrices, is_upper, wants_vectors);
  const Batch batch = Batch::square(*matrices);
  const Tensor vectors = batch.copy_of(matrices);
  const Tensor values = empty(extended(batch.sizes, {batch.rows}), facts(batch.dtype).real);
  if (values->numel > 0) {
    const auto failure = batch.for_each([&]<class T>(int64_t i) {
      auto* found = values->data<typename Factorisations<T>::Real>() + i * batch.rows;
      return Factorisations<T>::eigh(matrix_at<T>(vectors, i), is_upper, wants_vectors, found);
    });
    if (failure) {
      batch.reject(*failure, "the algorithm failed to converge because the input matrix is ",
                   "ill-conditioned, or has too many repeated eigenvalues or non-finite values");
    }
  }
  return {values, wants_vectors ? vectors : empty({0}, batch.dtype)};
}

Tensors singular_factors(const Tensor& matrices, bool is_full, bool wants_vectors) {
  if (is_card(matrices->device))
    return through_host(singular_factors, matrices, is_full, wants_vectors);
  const Batch batch(*matrices);
  const auto vectors = [&](int64_t height, int64_t width) {
    return wants_vectors ? batch.new_matrices(height, width) : empty({0}, batch.dtype);
  };
  const Tensor u = vectors(batch.rows, is_full ? batch.rows : batch.rank());
  const Tensor vh = vectors(is_full ? batch.columns : batch.rank(), batch.columns);
  const Tensor values = empty(extended(batch.sizes, {batch.rank()}), facts(batch.dtype).real);
  if (u->numel + values->numel + vh->numel == 0) return {u, values, vh};
  const Tensor work = batch.copy_of(matrices);
  const auto failure = batch.for_each([&]<class T>(int64_t i) {
    const Matrix<T> a = matrix_at<T>(work, i), left = matrix_at<T>(u, i),
                    right = matrix_at<T>(vh, i);
    if (!a.data) return set_identity(left), set_identity(right), 0;
    // LAPACK would print a complaint, or never finish.
    const auto is_finite = [](T x) { return x - x == T(0); };
    if (!std::all_of(a.data, a.data + batch.rows * batch.columns, is_finite)) return -1;
    auto* found = values->data<typename Factorisations<T>::Real>() + i * batch.rank();
    return Factorisations<T>::svd(a, left, found, right);
  });
  if (failure) {
    batch.reject(*failure, "the algorithm failed to converge because the input matrix ",
                 failure->info < 0 ? "contained non-finite values" : "is ill-conditioned");
  }
  return {u, values, vh};
}

}  // namespace rush::native
