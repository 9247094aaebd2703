#include "core/value.h"

// Values can nest to any depth, and may die because memory has run out, so this neither recurses
// nor allocates. The dead wait in a list that is linked through their `attributes`.
void release(rush_value* value) {
  rush_value* dead = nullptr;
  const auto let_go = [&](rush_value* next) {
    while (next && next->refs.drop()) {
      rush_value* attributes = next->attributes.leak();
      next->attributes = rush::Value::adopt(std::exchange(dead, next));
      next = attributes;
    }
  };
  let_go(value);
  while (rush_value* first = dead) {
    dead = first->attributes.leak();
    for (rush::Value& item : first->items) let_go(item.leak());
    delete first;
  }
}

namespace rush {
namespace {

template <class Field, class Content>
Value holding(rush_value_kind kind, Field rush_value::* field, Content&& content) {
  Value value = new_value(kind);
  (*value).*field = std::forward<Content>(content);
  return value;
}

template <class Items>
Value list_of(const Items& items) {
  Value list = new_value(RUSH_VALUE_LIST);
  for (const auto& item : items) list->items.push_back(to_value(item));
  return list;
}

}  // namespace

Value new_value(rush_value_kind kind) {
  Value value = Value::adopt(new rush_value);
  value->kind = kind;
  return value;
}

Value shallow_copy(const rush_value& value) {
  return Value::adopt(new rush_value{{},
                                     value.kind,
                                     value.dtype,
                                     value.device,
                                     value.scalar,
                                     value.tensor,
                                     value.generator,
                                     value.bytes,
                                     value.items,
                                     value.value_class,
                                     value.attributes});
}

Value to_value(const Scalar& scalar) {
  const rush_value_kind kind = RUSH_VALUE_BOOL + static_cast<int>(scalar.category());
  return holding(kind, &rush_value::scalar, scalar);
}

Value to_value(const Tensor& tensor) {
  return holding(tensor ? RUSH_VALUE_TENSOR : RUSH_VALUE_NONE, &rush_value::tensor, tensor);
}

Value to_value(Generator* generator) {
  return holding(generator ? RUSH_VALUE_GENERATOR : RUSH_VALUE_NONE, &rush_value::generator,
                 Ref<Generator>::share(generator));
}

Value to_value(const Tensors& tensors) { return list_of(tensors); }
Value to_value(const Ints& values) { return list_of(values); }
Value to_value(std::string_view text) {
  return holding(RUSH_VALUE_STRING, &rush_value::bytes, text);
}
Value to_value(DType dtype) { return holding(RUSH_VALUE_DTYPE, &rush_value::dtype, dtype); }
Value to_value(Device device) { return holding(RUSH_VALUE_DEVICE, &rush_value::device, device); }

const char* value_kind_name(rush_value_kind kind) {
  constexpr const char* kNames[] = {"None",      "bool", "int",   "float", "complex",
                                    "Tensor",    "str",  "bytes", "dtype", "device",
                                    "Generator", "list", "tuple", "dict"};
  return kNames[kind];
}

}  // namespace rush
