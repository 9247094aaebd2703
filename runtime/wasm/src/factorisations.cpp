// Stands in for cpu/factorisations.cpp. Eigen works in double precision whatever the dtype, which
// halves the code that a page must download.
#include "cpu/factorisations.h"

#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <Eigen/SVD>

#include "cpu/elimination.h"

namespace rush {
namespace {

template <class T>
using Dense = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
template <class T>
using Wide = Dense<std::conditional_t<std::is_floating_point_v<T>, double, std::complex<double>>>;

template <class T>
auto mapped(Matrix<T> a) {
  return Eigen::Map<Dense<T>, Eigen::Unaligned, Eigen::OuterStride<>>(
      a.data, a.rows, a.columns, Eigen::OuterStride<>(a.stride));
}

template <class T>
Wide<T> to_wide_matrix(Matrix<T> a) {
  return mapped(a).template cast<typename Wide<T>::Scalar>();
}

template <class T>
void store(Matrix<T> to, const Wide<T>& from) {
  mapped(to) = from.template cast<T>();
}

}  // namespace

template <class T>
int Factorisations<T>::lu(Matrix<T> a, int* pivots) {
  return eliminate(a, pivots);
}

template <class T>
void Factorisations<T>::solve_lu(Matrix<T> factors, const int* pivots, bool is_adjoint,
                                 Matrix<T> b) {
  if (!is_adjoint) swap_rows(b, pivots, 0, b.rows);
  solve_triangle(factors, {is_adjoint, !is_adjoint, is_adjoint}, b);
  solve_triangle(factors, {!is_adjoint, is_adjoint, is_adjoint}, b);
  if (is_adjoint) swap_rows(b, pivots, 0, b.rows, true);
}

template <class T>
void Factorisations<T>::solve_triangle(Matrix<T> a, Triangle triangle, Matrix<T> b) {
  constexpr int kCachedColumns = 16;
  for (int first = 0; first < b.columns; first += kCachedColumns) {
    substitute(a, triangle, b.part(0, first, b.rows, std::min(kCachedColumns, b.columns - first)));
  }
}

template <class T>
int Factorisations<T>::cholesky(Matrix<T> a) {
  return take_square_root(a);
}

template <class T>
void Factorisations<T>::qr(Matrix<T> a, Matrix<T> q) {
  Wide<T> matrix = to_wide_matrix(a);
  // Eigen's norms square the elements, so these are scaled first, by a power of two to stay exact.
  const double largest = matrix.cwiseAbs().maxCoeff();
  const double scale = std::isnormal(largest) ? std::ldexp(1.0, std::ilogb(largest)) : 1.0;
  matrix /= scale;
  const Eigen::HouseholderQR<Wide<T>> solver(matrix);
  store<T>(a, solver.matrixQR() * scale);
  if (!q.data) return;
  matrix.setIdentity(q.rows, q.columns);
  matrix.applyOnTheLeft(solver.householderQ());
  store(q, matrix);
}

template <class T>
int Factorisations<T>::eigh(Matrix<T> a, bool is_upper, bool compute_vectors, Real* values) {
  Wide<T> lower = to_wide_matrix(a);
  if (is_upper) lower.adjointInPlace();
  const Eigen::SelfAdjointEigenSolver<Wide<T>> solver(
      lower, compute_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  if (solver.info() != Eigen::Success) return 1;
  std::ranges::copy(solver.eigenvalues(), values);
  if (compute_vectors) store(a, solver.eigenvectors());
  return 0;
}

template <class T>
int Factorisations<T>::svd(Matrix<T> a, Matrix<T> u, Real* values, Matrix<T> vh) {
  const bool is_full = u.columns == a.rows && vh.rows == a.columns;
  const unsigned options = is_full ? Eigen::ComputeFullU | Eigen::ComputeFullV
                                   : Eigen::ComputeThinU | Eigen::ComputeThinV;
  // Choosing the outputs by template argument would compile the algorithm three times.
#pragma clang diagnostic ignored "-Wdeprecated-declarations"
  const Eigen::BDCSVD<Wide<T>> solver(to_wide_matrix(a), u.data ? options : 0);
  if (solver.info() != Eigen::Success) return 1;
  std::ranges::copy(solver.singularValues(), values);
  if (!u.data) return 0;
  store(u, solver.matrixU());
  store<T>(vh, solver.matrixV().adjoint());
  return 0;
}

template struct Factorisations<float>;
template struct Factorisations<double>;
template struct Factorisations<std::complex<float>>;
template struct Factorisations<std::complex<double>>;

}  // namespace rush
