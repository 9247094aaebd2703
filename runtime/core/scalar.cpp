#include "core/scalar.h"

#include <algorithm>
#include <cmath>
#include <complex>

#include "core/error.h"
#include "cpu/blocks.h"

namespace rush {
namespace {

template <class Operation>
Scalar combine(const Scalar& a, const Scalar& b, Category least, Operation operation) {
  const Category category = std::max({a.category(), b.category(), least});
  if (category == Category::integer) return Scalar(operation(a.to_int(), b.to_int()));
  if (category == Category::floating) return Scalar(operation(a.real(), b.real()));
  const auto z = operation(std::complex(a.real(), a.imag()), std::complex(b.real(), b.imag()));
  return {z.real(), z.imag()};
}

}  // namespace

Scalar Scalar::load(const void* element, DType dtype) {
  const Category category = rush::category(dtype);
  rush_param wide;
  converter(Scalar(category, 0, 0, 0).dtype(), dtype)(1, &wide, element);
  if (category == Category::bool_) return Scalar(wide.b8 != 0);
  if (category == Category::integer) return Scalar(wide.i64);
  return category == Category::floating ? Scalar(wide.f64) : Scalar(wide.c128.re, wide.c128.im);
}

DType Scalar::dtype() const {
  constexpr DType kWidest[] = {DType::bool_, DType::int64, DType::float64, DType::complex128};
  return kWidest[static_cast<int>(category_)];
}

bool Scalar::fits(DType dtype) const {
  const Category target = rush::category(dtype);
  if (target == Category::bool_) return true;
  if (target != Category::complex && imag_ != 0) return false;
  if (target != Category::integer) {
    const auto overflows = [&](double x) {
      return std::isfinite(x) && std::abs(x) > largest_finite(dtype);
    };
    return !overflows(real_) && !overflows(imag_);
  }
  if (dtype == DType::int64 && !is_inexact()) return true;
  // As in PyTorch, a negative integer may wrap around in uint8.
  if (dtype == DType::uint8) return real_ <= 255 && real_ >= (is_inexact() ? 0 : -255);
  const double limit = std::ldexp(1.0, 8 * item_size(dtype) - 1);
  return real_ >= -limit && real_ < limit;
}

rush_param Scalar::convert(DType to) const {
  if (!fits(to)) {
    fail(RUSH_RUNTIME_ERROR, "the value ", *this, " cannot be converted to ", to,
         " without overflow");
  }
  rush_param wide, element{};
  if (is_inexact()) {
    wide.c128 = {real_, imag_};
  } else {
    wide.i64 = integer_;
  }
  converter(to, is_inexact() ? dtype() : DType::int64)(1, &element, &wide);
  return element;
}

int64_t Scalar::to_int() const { return is_inexact() ? convert(DType::int64).i64 : integer_; }
double Scalar::to_double() const { return imag_ == 0 ? real_ : convert(DType::float64).f64; }

Scalar operator+(const Scalar& a, const Scalar& b) {
  return combine(a, b, Category::integer, std::plus());
}
Scalar operator-(const Scalar& a, const Scalar& b) {
  return combine(a, b, Category::integer, std::minus());
}
Scalar operator*(const Scalar& a, const Scalar& b) {
  return combine(a, b, Category::integer, std::multiplies());
}
Scalar operator/(const Scalar& a, const Scalar& b) {
  return combine(a, b, Category::floating, std::divides());
}
Scalar operator-(const Scalar& a) {
  return combine(a, a, Category::integer, [](auto x, auto) { return -x; });
}

bool operator==(const Scalar& a, const Scalar& b) {
  if (!a.is_inexact() && !b.is_inexact()) return a.to_int() == b.to_int();
  return a.real() == b.real() && a.imag() == b.imag();
}

std::partial_ordering operator<=>(const Scalar& a, const Scalar& b) {
  if (!a.is_inexact() && !b.is_inexact()) return a.to_int() <=> b.to_int();
  return a.to_double() <=> b.to_double();
}

std::string describe(const Scalar& value) {
  if (value.category() == Category::bool_) return describe(value.is_nonzero());
  if (value.category() == Category::integer) return describe(value.to_int());
  if (value.category() == Category::floating) return describe(value.real());
  const char* sign = std::signbit(value.imag()) ? "" : "+";
  return "(" + describe(value.real()) + sign + describe(value.imag()) + "j)";
}

}  // namespace rush
