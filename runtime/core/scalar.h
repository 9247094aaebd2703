// A number that remembers whether it is a bool, an integer, a float or complex.
#pragma once

#include <compare>

#include "core/dtype.h"
#include "kernels/types.h"

namespace rush {

class Scalar {
 public:
  Scalar() : Scalar(int64_t{0}) {}
  explicit Scalar(bool value) : Scalar(Category::bool_, value, value, 0) {}
  explicit Scalar(int64_t value)
      : Scalar(Category::integer, value, static_cast<double>(value), 0) {}
  explicit Scalar(double value) : Scalar(Category::floating, 0, value, 0) {}
  Scalar(double real, double imag) : Scalar(Category::complex, 0, real, imag) {}

  // Reads one element from host memory.
  static Scalar load(const void* element, DType dtype);

  Category category() const { return category_; }
  bool is_inexact() const { return category_ >= Category::floating; }
  // The widest dtype of its category, which holds it exactly.
  DType dtype() const;
  double real() const { return real_; }
  double imag() const { return imag_; }
  bool is_nonzero() const { return real_ != 0 || imag_ != 0; }

  // These throw if the value does not fit.
  int64_t to_int() const;
  double to_double() const;
  // The bytes of an element of `dtype`.
  rush_param to_element(DType dtype) const {
    if (dtype == DType::float32 && !is_inexact()) return {.f32 = static_cast<float>(integer_)};
    return convert(dtype);
  }

 private:
  Scalar(Category category, int64_t integer, double real, double imag)
      : category_(category), integer_(integer), real_(real), imag_(imag) {}
  rush_param convert(DType dtype) const;
  bool fits(DType dtype) const;

  Category category_;
  int64_t integer_;
  double real_, imag_;
};

// These follow Python: integers stay exact, and `/` gives a float.
Scalar operator+(const Scalar& a, const Scalar& b);
Scalar operator-(const Scalar& a, const Scalar& b);
Scalar operator*(const Scalar& a, const Scalar& b);
Scalar operator/(const Scalar& a, const Scalar& b);
Scalar operator-(const Scalar& a);
bool operator==(const Scalar& a, const Scalar& b);
// Throws for a complex number.
std::partial_ordering operator<=>(const Scalar& a, const Scalar& b);

std::string describe(const Scalar& value);

}  // namespace rush
