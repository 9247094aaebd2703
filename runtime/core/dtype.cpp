#include "core/dtype.h"

#include <atomic>
#include <limits>
#include <optional>

#include "core/error.h"

namespace rush {

using enum DType;

const DTypeFacts kDTypeFacts[16] = {
    {"uint8", 1, Category::integer, uint8, uint8, complex64},
    {"int8", 1, Category::integer, int8, int8, complex64},
    {"int16", 2, Category::integer, int16, int16, complex64},
    {"int32", 4, Category::integer, int32, int32, complex64},
    {"int64", 8, Category::integer, int64, int64, complex64},
    {"float16", 2, Category::floating, float32, float16, complex64},
    {"float32", 4, Category::floating, float32, float32, complex64},
    {"float64", 8, Category::floating, float64, float64, complex128},
    {},
    {"complex64", 8, Category::complex, complex64, float32, complex64},
    {"complex128", 16, Category::complex, complex128, float64, complex128},
    {"bool", 1, Category::bool_, bool_, bool_, complex64},
    {},
    {},
    {},
    {"bfloat16", 2, Category::floating, float32, bfloat16, complex64},
};

namespace {

std::atomic<DType> the_default_dtype{float32};

DType combine_ranks(DType higher, DType lower) {
  if (category(lower) <= category(higher)) return higher;
  return category(higher) == Category::floating ? facts(higher).complex : lower;
}

}  // namespace

bool is_dtype(rush_dtype code) { return code >= 0 && code < 16 && kDTypeFacts[code].name; }

DType checked_dtype(rush_dtype code) {
  if (!is_dtype(code)) fail(RUSH_TYPE_ERROR, "dtype code ", code, " is not supported");
  return static_cast<DType>(code);
}

DType promote_types(DType a, DType b) {
  if (a == b) return a;
  if (category(a) < category(b) || (category(a) == category(b) && item_size(a) < item_size(b))) {
    std::swap(a, b);
  }
  if (a == complex64 && b == float64) return complex128;
  if (category(a) != category(b) || item_size(a) != item_size(b)) return a;
  return category(a) == Category::integer ? int16 : float32;
}

double largest_finite(DType dtype) {
  switch (facts(dtype).real) {
    case float16:
      return 65504;
    case bfloat16:
      return 0x1.fep127;
    case float32:
      return std::numeric_limits<float>::max();
    default:
      return std::numeric_limits<double>::max();
  }
}

DType default_dtype() { return the_default_dtype.load(std::memory_order_relaxed); }

void set_default_dtype(DType dtype) {
  if (category(dtype) != Category::floating) {
    fail(RUSH_TYPE_ERROR, "the default dtype must be floating-point, but got ", dtype);
  }
  the_default_dtype = dtype;
}

DType natural_dtype(Category category) {
  if (category == Category::bool_) return bool_;
  if (category == Category::integer) return int64;
  return category == Category::floating ? default_dtype() : facts(default_dtype()).complex;
}

void CommonDType::add(DType dtype, Rank rank) {
  if (rank == kNumber) dtype = natural_dtype(category(dtype));
  by_rank_[rank] = has_[rank] ? promote_types(by_rank_[rank], dtype) : dtype;
  has_[rank] = true;
}

DType CommonDType::get() const {
  std::optional<DType> common;
  for (Rank rank : {kNumber, kZeroDimensional, kDimensioned}) {
    if (has_[rank]) common = common ? combine_ranks(by_rank_[rank], *common) : by_rank_[rank];
  }
  return common.value_or(default_dtype());
}

std::string describe(DType dtype) { return facts(dtype).name; }

}  // namespace rush
