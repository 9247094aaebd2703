// OpenBLAS runs on one thread, so a large matrix is cut into panels, by its shape alone, for the
// pool to share.
#include "cpu/factorisations.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <limits>

#include "core/error.h"
#include "cpu/allocator.h"
#include "cpu/elimination.h"
#include "cpu/lapack.h"
#include "cpu/loop_nest.h"
#include "cpu/parallel.h"

namespace rush {
namespace {

// Up to this order, plain loops beat the cost of calling OpenBLAS.
constexpr int kSmall = 12;
// Threads share a large matrix in panels of this many columns.
constexpr int kPanel = 64;

// Calls work(first, width) for panels that cover `columns`. Each is worth a thread.
template <class Work>
void for_each_panel(int columns, int64_t work_per_column, Work work) {
  const int64_t width = kPanel * ceil_div(1 << 18, kPanel * work_per_column);
  parallel_for(ceil_div(columns, width), 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      work(int(i * width), int(std::min(width, columns - i * width)));
    }
  });
}

// c -= a @ b, or a @ b^H.
template <class T>
void subtract_product(Matrix<T> c, Matrix<T> a, Matrix<T> b, bool is_adjoint = false) {
  static const Routine<T> gemm("gemm");
  gemm('N', is_adjoint ? 'C' : 'N', c.rows, c.columns, a.columns, T(-1), a.data, a.stride, b.data,
       b.stride, T(1), c.data, c.stride);
}

template <class T>
void solve_serially(Matrix<T> a, Triangle triangle, Matrix<T> b) {
  if (int64_t{a.rows} * a.rows * b.columns <= kSmall * kSmall * 2)
    return substitute(a, triangle, b);
  const char side = triangle.is_upper ? 'U' : 'L', form = triangle.is_adjoint ? 'C' : 'N';
  const char diagonal = triangle.has_unit_diagonal ? 'U' : 'N';
  static const Routine<T> trsv("trsv"), trsm("trsm");
  if (b.columns == 1) return trsv(side, form, diagonal, a.rows, a.data, a.stride, b.data, 1);
  trsm('L', side, form, diagonal, b.rows, b.columns, T(1), a.data, a.stride, b.data, b.stride);
}

// LAPACK counts its working memory in 32 bits, and reports the count as a float.
int checked_count(double count) {
  count = std::max(1.0, std::ceil(count * (1 + std::numeric_limits<float>::epsilon())));
  if (count > INT_MAX) fail(RUSH_RUNTIME_ERROR, "the matrix is too large for LAPACK");
  return int(count);
}

// Calls call(work, size) once to ask for the size, and once with that much working memory.
template <class T, class Call>
void with_workspace(Call call) {
  T wanted{};
  call(&wanted, -1);
  const int size = checked_count(std::real(wanted));
  call(Scratch(size * sizeof(T)).template get<T>(), size);
}

}  // namespace

template <class T>
int Factorisations<T>::lu(Matrix<T> a, int* pivots) {
  const int n = a.rows;
  if (n <= kSmall) return eliminate(a, pivots);
  static const Routine<T> getrf("getrf");
  const int step = n <= 3 * kPanel ? n : kPanel;
  int info = 0;
  const auto factor_panel = [&](int k) {
    const int width = std::min(step, n - k);
    int found = 0;
    getrf(n - k, width, &a(k, k), a.stride, pivots + k, &found);
    for (int i = k; i < k + width; ++i) pivots[i] += k;
    if (info == 0 && found > 0) info = k + found;
  };
  factor_panel(0);
  for (int k = 0, next = step; next < n; k = next, next += step) {
    // The thread that updates the next panel factors it too, while the others go on updating.
    for_each_panel(n - next, int64_t{n - k} * step, [&](int first, int width) {
      const Matrix<T> columns = a.part(0, next + first, n, width);
      const Matrix<T> top = columns.part(k, 0, step, width);
      swap_rows(columns, pivots, k, next);
      solve_serially(a.part(k, k, step, step), {false, true}, top);
      subtract_product(columns.part(next, 0, n - next, width), a.part(next, k, n - next, step),
                       top);
      if (first == 0) factor_panel(next);
    });
  }
  parallel_for((n - 1) / step, 1, [&](int64_t begin, int64_t end) {
    for (int k = begin * step; k < end * step; k += step) {
      swap_rows(a.part(0, k, n, step), pivots, k + step, n);
    }
  });
  return info;
}

template <class T>
void Factorisations<T>::solve_lu(Matrix<T> factors, const int* pivots, bool is_adjoint,
                                 Matrix<T> b) {
  for_each_panel(b.columns, int64_t{b.rows} * b.rows, [&](int first, int width) {
    const Matrix<T> panel = b.part(0, first, b.rows, width);
    if (!is_adjoint) swap_rows(panel, pivots, 0, b.rows);
    solve_serially(factors, {is_adjoint, !is_adjoint, is_adjoint}, panel);
    solve_serially(factors, {!is_adjoint, is_adjoint, is_adjoint}, panel);
    if (is_adjoint) swap_rows(panel, pivots, 0, b.rows, true);
  });
}

template <class T>
void Factorisations<T>::solve_triangle(Matrix<T> a, Triangle triangle, Matrix<T> b) {
  for_each_panel(b.columns, int64_t{b.rows} * b.rows, [&](int first, int width) {
    solve_serially(a, triangle, b.part(0, first, b.rows, width));
  });
}

template <class T>
int Factorisations<T>::cholesky(Matrix<T> a) {
  const int n = a.rows;
  if (n <= kSmall) return take_square_root(a);
  static const Routine<T> potrf("potrf"), trsm("trsm");
  const int step = n <= 3 * kPanel ? n : kPanel;
  int info = 0;
  const auto factor_panel = [&](int k) {
    const int width = std::min(step, n - k);
    int found = 0;
    potrf('L', width, &a(k, k), a.stride, &found);
    // OpenBLAS lets a NaN pass.
    for (int i = 0; i < (found > 0 ? found : width); ++i) {
      if (std::isnan(std::real(a(k + i, k + i)))) found = i + 1;
    }
    if (found > 0) {
      info = k + found;
    } else if (k + width < n) {
      trsm('R', 'L', 'C', 'N', n - k - width, width, T(1), &a(k, k), a.stride, &a(k + width, k),
           a.stride);
    }
  };
  factor_panel(0);
  for (int k = 0, next = step; next < n && info == 0; k = next, next += step) {
    for_each_panel(n - next, int64_t{n - k} * step, [&](int first, int width) {
      const int j = next + first;
      subtract_product(a.part(j, j, n - j, width), a.part(j, k, n - j, step),
                       a.part(j, k, width, step), true);
      if (first == 0) factor_panel(next);
    });
  }
  return info;
}

template <class T>
void Factorisations<T>::qr(Matrix<T> a, Matrix<T> q) {
  static const Routine<T> geqrf("geqrf"), orgqr("orgqr", "ungqr");
  const int rank = std::min(a.rows, a.columns);
  const Scratch scales(rank * sizeof(T));
  int info = 0;
  with_workspace<T>([&](T* work, int size) {
    geqrf(a.rows, a.columns, a.data, a.stride, scales.get<T>(), work, size, &info);
  });
  if (!q.data) return;
  for (int j = 0; j < rank; ++j) std::copy_n(&a(0, j), a.rows, &q(0, j));
  with_workspace<T>([&](T* work, int size) {
    orgqr(q.rows, q.columns, rank, q.data, q.stride, scales.get<T>(), work, size, &info);
  });
}

template <class T>
int Factorisations<T>::eigh(Matrix<T> a, bool is_upper, bool wants_vectors, Real* values) {
  static const Routine<T> syevd("syevd", "heevd");
  const char job = wants_vectors ? 'V' : 'N', side = is_upper ? 'U' : 'L';
  const int n = a.rows, integer_count = 3 + 5 * n;
  const int real_count = checked_count(wants_vectors ? 1 + 6.0 * n + 2.0 * n * n : n);
  const Scratch integers(integer_count * sizeof(int));
  int info = 0;
  with_workspace<T>([&](T* work, int size) {
    if constexpr (kIsComplex<T>) {
      syevd(job, side, n, a.data, a.stride, values, work, size,
            Scratch(real_count * sizeof(Real)).template get<Real>(), real_count,
            integers.get<int>(), integer_count, &info);
    } else {
      syevd(job, side, n, a.data, a.stride, values, work, size, integers.get<int>(), integer_count,
            &info);
    }
  });
  return info;
}

template <class T>
int Factorisations<T>::svd(Matrix<T> a, Matrix<T> u, Real* values, Matrix<T> vh) {
  static const Routine<T> gesdd("gesdd");
  const double least = std::min(a.rows, a.columns), most = std::max(a.rows, a.columns);
  const char job = !u.data ? 'N' : u.columns == a.rows && vh.rows == a.columns ? 'A' : 'S';
  const int real_count =
      checked_count(u.data ? least * std::max(5 * least + 7, 2 * (most + least) + 1) : 7 * least);
  const Scratch integers(8 * size_t(least) * sizeof(int));
  int info = 0;
  with_workspace<T>([&](T* work, int size) {
    const auto call = [&](auto... last) {
      gesdd(job, a.rows, a.columns, a.data, a.stride, values, u.data, u.stride, vh.data, vh.stride,
            work, size, last..., integers.get<int>(), &info);
    };
    kIsComplex<T> ? call(Scratch(real_count * sizeof(Real)).template get<Real>()) : call();
  });
  return info;
}

template struct Factorisations<float>;
template struct Factorisations<double>;
template struct Factorisations<std::complex<float>>;
template struct Factorisations<std::complex<double>>;

}  // namespace rush
