// Factorisations of one matrix, for float, double and their std::complex types.
#pragma once

#include <complex>
#include <cstdint>

namespace rush {

// Stored by columns, and not empty.
template <class T>
struct Matrix {
  T& operator()(int64_t row, int64_t column) const { return data[row + column * stride]; }
  Matrix part(int row, int column, int height, int width) const {
    return {&(*this)(row, column), height, width, stride};
  }

  T* data;
  int rows, columns, stride;
};

// The triangle of a square matrix that is read, and how.
struct Triangle {
  bool is_upper;
  bool has_unit_diagonal = false;
  bool is_adjoint = false;
};

// Each works in place, as LAPACK does. An int result is LAPACK's: 0, or where it failed. No result
// depends on the number of threads.
template <class T>
struct Factorisations {
  using Real = decltype(std::abs(T()));

  // Of a square matrix. Pivots count from 1.
  static int lu(Matrix<T> a, int* pivots);
  static void solve_lu(Matrix<T> factors, const int* pivots, bool is_adjoint, Matrix<T> b);
  static void solve_triangle(Matrix<T> a, Triangle triangle, Matrix<T> b);
  // Reads the lower triangle and leaves the factor there. The rest is spoiled.
  static int cholesky(Matrix<T> a);
  // Leaves R above the diagonal of `a`. `q` has null data, or at least as many columns as R's rank.
  static void qr(Matrix<T> a, Matrix<T> q);
  static int eigh(Matrix<T> a, bool is_upper, bool wants_vectors, Real* values);
  // `u` and `vh` have null data if they are not wanted. Their shapes say if they are full.
  static int svd(Matrix<T> a, Matrix<T> u, Real* values, Matrix<T> vh);
};

}  // namespace rush
