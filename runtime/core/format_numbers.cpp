#include "core/format_numbers.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"

namespace rush {
namespace {

// The characters of the largest double before its point, with room to spare.
constexpr int kLongestWholePart = 320;

// Zeros, infinities and NaN have no say in the style.
bool is_ordinary(double x) { return x != 0 && std::isfinite(x); }

}  // namespace

NumberStyle::NumberStyle(std::span<const Scalar> shown, bool imaginary,
                         const rush_print_options& options)
    : imaginary_(imaginary) {
  double least = INFINITY, most = 0;
  bool all_whole = true;
  for (const Scalar& value : shown) {
    const double size = std::abs(part(value));
    if (!value.is_inexact() || !is_ordinary(size)) continue;
    least = std::min(least, size);
    most = std::max(most, size);
    all_whole &= size == std::floor(size);
  }
  const bool is_spread = most / least > 1000 || most > 1e8 || least < 1e-4;
  if (most > 0 && (options.scientific.present ? options.scientific.value : is_spread)) {
    notation_ = std::chars_format::scientific;
  }
  ends_in_point_ = all_whole && notation_ == std::chars_format::fixed;
  digits_ = ends_in_point_ ? 0 : options.precision;
  for (const Scalar& value : shown) {
    if (!value.is_inexact() || is_ordinary(part(value))) {
      width_ = std::max<int64_t>(width_, text(value).size());
    }
  }
}

std::string NumberStyle::text(const Scalar& value) const {
  if (value.category() == Category::bool_) return value.is_nonzero() ? "True" : "False";
  if (value.category() == Category::integer) return std::to_string(value.to_int());
  const double x = part(value);
  if (std::isnan(x)) return "nan";
  if (std::isinf(x)) return x < 0 ? "-inf" : "inf";
  std::string room(size_t{kLongestWholePart} + digits_, ' ');
  char* end = std::to_chars(room.data(), room.data() + room.size(), x, notation_, digits_).ptr;
  if (ends_in_point_) *end++ = '.';
  return {room.data(), end};
}

}  // namespace rush
