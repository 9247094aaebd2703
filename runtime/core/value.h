// The tagged value that carries arguments by name, and the contents of checkpoints.
#pragma once

#include <vector>

#include "core/context.h"
#include "core/tensor.h"

void retain(rush_generator* generator);
void release(rush_generator* generator);
inline void retain(rush_value* value);
void release(rush_value* value);

namespace rush {
using Value = Ref<rush_value>;
}

// Only the field that `kind` names is in use. A value never changes once it is shared.
struct rush_value {
  rush::RefCount refs;
  rush_value_kind kind = RUSH_VALUE_NONE;
  rush::DType dtype{};
  rush::Device device;
  rush::Scalar scalar;
  rush::Tensor tensor;
  rush::Ref<rush::Generator> generator;
  std::string bytes;
  std::vector<rush::Value> items;
  rush_value_class value_class = RUSH_CLASS_PLAIN;
  rush::Value attributes;
};

inline void retain(rush_value* value) { value->refs.add(); }

namespace rush {

Value new_value(rush_value_kind kind);
// Shares its tensor and items.
Value shallow_copy(const rush_value& value);

Value to_value(const Scalar& scalar);
inline Value to_value(bool value) { return to_value(Scalar(value)); }
inline Value to_value(int64_t value) { return to_value(Scalar(value)); }
inline Value to_value(double value) { return to_value(Scalar(value)); }
inline Value to_value(Layout layout) { return to_value(static_cast<int64_t>(layout)); }
inline Value to_value(MemoryFormat format) { return to_value(static_cast<int64_t>(format)); }
Value to_value(const Tensor& tensor);
Value to_value(const Tensors& tensors);
Value to_value(const Ints& values);
Value to_value(std::string_view text);
Value to_value(DType dtype);
Value to_value(Device device);
Value to_value(Generator* generator);
template <class T>
Value to_value(const std::optional<T>& value) {
  return value ? to_value(*value) : new_value(RUSH_VALUE_NONE);
}

// "int", "list", ...
const char* value_kind_name(rush_value_kind kind);

}  // namespace rush
