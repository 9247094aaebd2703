// The JSON in a .pt2 file, held as values.
#pragma once

#include <functional>

#include "io/json.h"

namespace rush::graph {

using io::parse_json, io::write_json;

// A part of a document. Reading it as what it is not refuses the file.
class Field {
 public:
  Field(const Value& value, std::string_view name) : value_(value.get()), name_(name) {}

  std::string_view name() const { return name_; }
  Value value() const { return Value::share(value_); }

  // Empty if the key is missing or null.
  std::optional<Field> find(std::string_view key) const;
  Field operator[](std::string_view key) const;
  // A list's items, or a dict's under their keys.
  std::vector<Field> items() const;
  Field at(size_t index) const;
  // The one member of a union.
  Field choice() const;

  int64_t integer() const;
  double real() const;
  bool flag() const;
  std::string_view text() const;

  DType dtype() const;
  Device device() const;

  [[noreturn]] void fail(const char* wanted) const;

 private:
  rush_value* value_;
  std::string_view name_;
};

Value dict_of(std::initializer_list<std::pair<std::string_view, Value>> entries);
Value list_of(std::vector<Value> items);
// A copy of the dict with the key set.
Value with(const Value& dict, std::string_view key, Value item);
// A copy in which `change` has seen each member of each dict, the innermost first.
Value rewritten(const Value& value, const std::function<Value(const Field&)>& change);

Value dtype_record(DType dtype);
Value device_record(Device device);
// The schema's TensorMeta.
Value tensor_record(const Tensor& tensor);

}  // namespace rush::graph
