// What every function of the C ABI does at its edge: check arguments, and catch exceptions.
#pragma once

#include "core/context.h"
#include "core/tensor.h"

struct rush_error {
  rush_error_kind kind;
  std::string message;
  void* user_data = nullptr;
  rush_destructor destroy = nullptr;
};

namespace rush::abi {

// The exception being handled, as an error whose message starts with `name`.
[[gnu::cold]] rush_error* caught(const char* name) noexcept;

template <class Body>
rush_error* guarded(const char* name, Body body) noexcept {
  try {
    body();
    return nullptr;
  } catch (...) {
    return caught(name);
  }
}

// ---- Arguments. `name` is the argument's, for messages. ----

[[noreturn, gnu::cold]] void fail_missing(const char* name);

template <class T>
T& given(T* pointer, const char* name) {
  if (!pointer) [[unlikely]]
    fail_missing(name);
  return *pointer;
}

// These lend the caller's handle as a Tensor, without counting a reference.
inline const Tensor& optional_tensor(rush_tensor* const& handle, const char* = nullptr) {
  return reinterpret_cast<const Tensor&>(handle);
}
inline const Tensor& tensor(rush_tensor* const& handle, const char* name) {
  given(handle, name);
  return optional_tensor(handle);
}

Tensors tensors(rush_tensors list, const char* name);
// The same, where an entry may be null.
Tensors optional_tensors(rush_tensors list, const char* name);
Ints ints(rush_ints list, const char* name);
std::optional<Ints> optional_ints(rush_ints list, const char* name);

Scalar other_scalar(const rush_scalar& value, const char* name);
inline Scalar scalar(const rush_scalar& value, const char* name) {
  return value.kind == RUSH_SCALAR_INT ? Scalar(value.integer) : other_scalar(value, name);
}
std::optional<Scalar> optional_scalar(const rush_scalar& value, const char* name);

template <class Optional>
auto optional_number(Optional number, const char*) {
  return number.present ? std::optional(number.value) : std::nullopt;
}

std::string_view str(const char* text, const char* name);
std::optional<std::string_view> optional_str(const char* text, const char* name);
DType dtype(rush_dtype code, const char* name);
std::optional<DType> optional_dtype(rush_dtype code, const char* name);
Layout layout(rush_layout code, const char* name);
std::optional<Layout> optional_layout(rush_layout code, const char* name);
MemoryFormat memory_format(rush_memory_format code, const char* name);
std::optional<MemoryFormat> optional_memory_format(rush_memory_format code, const char* name);
Device device(rush_device device, const char* name);
std::optional<Device> optional_device(rush_device device, const char* name);

// ---- Results ----

inline rush_tensor* give(Tensor tensor) { return tensor.leak(); }
rush_tensor_list give(Tensors tensors);
rush_scalar give(const Scalar& value);
inline rush_dtype give(DType dtype) { return static_cast<rush_dtype>(dtype); }
inline rush_device give(Device device) { return {device.type, device.index}; }
inline bool give(bool value) { return value; }
inline int64_t give(int64_t value) { return value; }
inline double give(double value) { return value; }
// A copy that rush_free frees.
char* give(const std::string& text);

// The handles of a list, to lend to a callback.
inline rush_tensors lend(const Tensors& tensors) {
  return {reinterpret_cast<rush_tensor* const*>(tensors.data()), tensors.size()};
}

}  // namespace rush::abi
