// Writes the numbers of one tensor in a common notation and width.
#pragma once

#include <charconv>
#include <span>
#include <string>

#include "core/scalar.h"

namespace rush {

class NumberStyle {
 public:
  // Suits the real parts of `shown`, or the imaginary parts.
  NumberStyle(std::span<const Scalar> shown, bool imaginary, const rush_print_options& options);

  int64_t width() const { return width_; }
  // Not padded.
  std::string text(const Scalar& value) const;

 private:
  double part(const Scalar& value) const { return imaginary_ ? value.imag() : value.real(); }

  bool imaginary_;
  std::chars_format notation_ = std::chars_format::fixed;
  int digits_ = 0;
  bool ends_in_point_ = true;
  int64_t width_ = 1;
};

}  // namespace rush
