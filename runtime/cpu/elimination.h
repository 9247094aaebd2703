// LU, Cholesky and triangular solves as plain loops, for where LAPACK is too slow to call or
// absent.
#pragma once

#include <cmath>
#include <utility>

#include "cpu/factorisations.h"

namespace rush {

template <class T>
T conjugate(T x) {
  if constexpr (!std::is_floating_point_v<T>) return std::conj(x);
  return x;
}

template <class T>
auto pivot_size(T x) {
  return std::abs(std::real(x)) + std::abs(std::imag(x));
}

template <class T>
void swap_rows(Matrix<T> a, const int* pivots, int first, int last, bool is_backwards = false) {
  for (int j = 0; j < a.columns; ++j) {
    for (int step = first; step < last; ++step) {
      const int i = is_backwards ? first + last - 1 - step : step;
      std::swap(a(i, j), a(pivots[i] - 1, j));
    }
  }
}

template <class T>
void substitute(Matrix<T> a, Triangle triangle, Matrix<T> b) {
  const int n = a.rows;
  const bool is_backwards = triangle.is_upper != triangle.is_adjoint;
  for (int step = 0; step < n; ++step) {
    const int k = is_backwards ? n - 1 - step : step;
    const int first = is_backwards ? 0 : k + 1, last = is_backwards ? k : n;
    const T diagonal = triangle.is_adjoint ? conjugate(a(k, k)) : a(k, k);
    for (int j = 0; j < b.columns; ++j) {
      const T x = triangle.has_unit_diagonal ? b(k, j) : b(k, j) /= diagonal;
      if (triangle.is_adjoint) {
        for (int i = first; i < last; ++i) b(i, j) -= conjugate(a(k, i)) * x;
      } else {
        for (int i = first; i < last; ++i) b(i, j) -= a(i, k) * x;
      }
    }
  }
}

template <class T>
int eliminate(Matrix<T> a, int* pivots) {
  int info = 0;
  for (int k = 0; k < a.columns; ++k) {
    int best = k;
    for (int i = k + 1; i < a.rows; ++i) {
      best = pivot_size(a(i, k)) > pivot_size(a(best, k)) ? i : best;
    }
    pivots[k] = best + 1;
    swap_rows(a, pivots, k, k + 1);
    const T pivot = a(k, k);
    if (pivot == T(0)) {
      if (info == 0) info = k + 1;
      continue;
    }
    for (int i = k + 1; i < a.rows; ++i) a(i, k) /= pivot;
    for (int j = k + 1; j < a.columns; ++j) {
      const T factor = a(k, j);
      for (int i = k + 1; i < a.rows; ++i) a(i, j) -= a(i, k) * factor;
    }
  }
  return info;
}

template <class T>
int take_square_root(Matrix<T> a) {
  for (int k = 0; k < a.rows; ++k) {
    if (!(std::real(a(k, k)) > 0)) return k + 1;
    const auto root = std::sqrt(std::real(a(k, k)));
    a(k, k) = root;
    for (int i = k + 1; i < a.rows; ++i) a(i, k) /= root;
    for (int j = k + 1; j < a.rows; ++j) {
      const T factor = conjugate(a(j, k));
      for (int i = j; i < a.rows; ++i) a(i, j) -= a(i, k) * factor;
    }
  }
  return 0;
}

}  // namespace rush
