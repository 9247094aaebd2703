// Python's built-in functions, for numbers and lists.
#pragma once

#include <cmath>

#include "native/native.h"

namespace rush::native {

RUSH_NATIVE inline int64_t len(const Ints& items) { return items.size(); }
RUSH_NATIVE inline int64_t len(const TensorMetas& items) { return items.size(); }
RUSH_NATIVE int64_t prod(const Ints& items);
RUSH_NATIVE int64_t sum(const Ints& items);
RUSH_NATIVE Ints range(int64_t stop);
RUSH_NATIVE Ints range(int64_t start, int64_t stop);
RUSH_NATIVE Ints reversed(const Ints& items);
RUSH_NATIVE Ints sorted(const Ints& items);
RUSH_NATIVE Ints inserted(const Ints& items, int64_t place, int64_t item);
RUSH_NATIVE Ints removed(const Ints& items, int64_t place);
RUSH_NATIVE Ints replaced(const Ints& items, int64_t place, int64_t item);

RUSH_NATIVE inline int64_t min(int64_t a, int64_t b) { return a < b ? a : b; }
RUSH_NATIVE inline int64_t max(int64_t a, int64_t b) { return a < b ? b : a; }
RUSH_NATIVE inline double min(double a, double b) { return b < a ? b : a; }
RUSH_NATIVE inline double max(double a, double b) { return a < b ? b : a; }
RUSH_NATIVE inline int64_t abs(int64_t value) { return value < 0 ? -value : value; }
RUSH_NATIVE inline double abs(double value) { return std::abs(value); }
RUSH_NATIVE inline double sqrt(double value) { return std::sqrt(value); }
RUSH_NATIVE inline double log(double value) { return std::log(value); }
RUSH_NATIVE inline int64_t ceil(double value) { return Scalar(std::ceil(value)).to_int(); }
RUSH_NATIVE inline int64_t floor(double value) { return Scalar(std::floor(value)).to_int(); }
RUSH_NATIVE inline int64_t int_(const Scalar& value) { return value.to_int(); }
RUSH_NATIVE inline double float_(const Scalar& value) { return value.to_double(); }
RUSH_NATIVE inline bool bool_(const Scalar& value) { return value.is_nonzero(); }
RUSH_NATIVE inline double real(const Scalar& value) { return value.real(); }
RUSH_NATIVE inline double imag(const Scalar& value) { return value.imag(); }
RUSH_NATIVE inline Scalar conj(const Scalar& value) {
  return value.category() == Category::complex ? Scalar(value.real(), -value.imag()) : value;
}

// ---- What the generated code uses for Python's syntax ----

[[noreturn]] void fail_list_index(int64_t index, int64_t length);
[[noreturn]] void fail_none();

template <class Items>
auto& at(Items&& items, int64_t index) {
  const int64_t place = index < 0 ? index + items.size() : index;
  if (place < 0 || place >= items.size()) [[unlikely]]
    fail_list_index(index, items.size());
  return items[place];
}

template <class T>
const T& present(const std::optional<T>& value) {
  if (!value) fail_none();
  return *value;
}
inline const Tensor& present(const Tensor& tensor) {
  if (!tensor) fail_none();
  return tensor;
}

Ints sliced(const Ints& items, int64_t start, int64_t stop);
Tensors sliced(const Tensors& items, int64_t start, int64_t stop);
Ints joined(const Ints& first, const Ints& second);
Tensors joined(const Tensors& first, const Tensors& second);
Ints repeated(const Ints& items, int64_t count);
Tensors repeated(const Tensors& items, int64_t count);
bool contains(const Ints& items, int64_t item);
int64_t floor_quotient(int64_t a, int64_t b);
inline int64_t floor_remainder(int64_t a, int64_t b) { return a - floor_quotient(a, b) * b; }

}  // namespace rush::native
