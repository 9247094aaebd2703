#include "graph/document.h"

#include <algorithm>
#include <cmath>

#include "autograd/history.h"

namespace rush::graph {
namespace {

// By the schema's ScalarType, which is one more than the ABI's code until these two.
constexpr int64_t kBoolCode = 12, kBFloat16Code = 13;

Value sizes_record(const Ints& sizes) {
  std::vector<Value> items;
  for (int64_t size : sizes) items.push_back(dict_of({{"as_int", to_value(size)}}));
  return list_of(std::move(items));
}

}  // namespace

void Field::fail(const char* wanted) const {
  io::reject("the file is damaged: its field ", io::quote(name_), " is not ", wanted);
}

std::optional<Field> Field::find(std::string_view key) const {
  if (value_->kind != RUSH_VALUE_DICT) fail("an object");
  const std::vector<Value>& items = value_->items;
  for (size_t i = 0; i < items.size(); i += 2) {
    if (items[i]->bytes == key && items[i + 1]->kind != RUSH_VALUE_NONE) {
      return Field(items[i + 1], items[i]->bytes);
    }
  }
  return std::nullopt;
}

Field Field::operator[](std::string_view key) const {
  if (const auto found = find(key)) return *found;
  io::reject("the file is damaged: its field ", io::quote(name_), " has no ", io::quote(key));
}

std::vector<Field> Field::items() const {
  const bool is_dict = value_->kind == RUSH_VALUE_DICT;
  if (!is_dict && value_->kind != RUSH_VALUE_LIST) fail("a list");
  std::vector<Field> fields;
  const std::vector<Value>& items = value_->items;
  for (size_t i = is_dict; i < items.size(); i += 1 + is_dict) {
    fields.emplace_back(items[i], is_dict ? items[i - 1]->bytes : name_);
  }
  return fields;
}

Field Field::at(size_t index) const {
  if (value_->kind != RUSH_VALUE_LIST || index >= value_->items.size()) fail("a long enough list");
  return {value_->items[index], name_};
}

Field Field::choice() const {
  if (value_->kind != RUSH_VALUE_DICT || value_->items.size() != 2) fail("a union");
  return {value_->items[1], value_->items[0]->bytes};
}

int64_t Field::integer() const {
  if (value_->kind != RUSH_VALUE_INT) fail("an integer");
  return value_->scalar.to_int();
}

double Field::real() const {
  if (value_->kind == RUSH_VALUE_FLOAT || value_->kind == RUSH_VALUE_INT) {
    return value_->scalar.real();
  }
  if (text() == "NaN") return NAN;
  if (text() != "Infinity" && text() != "-Infinity") fail("a number");
  return text()[0] == '-' ? -INFINITY : INFINITY;
}

bool Field::flag() const {
  if (value_->kind != RUSH_VALUE_BOOL) fail("a bool");
  return value_->scalar.is_nonzero();
}

std::string_view Field::text() const {
  if (value_->kind != RUSH_VALUE_STRING) fail("text");
  return value_->bytes;
}

DType Field::dtype() const {
  const int64_t number = integer();
  if (number == kBFloat16Code) return DType::bfloat16;
  if (number < 1 || number > kBoolCode || !is_dtype(number - 1)) {
    io::reject("the model uses a dtype that Rushlight lacks, number ", number, " in its schema");
  }
  return static_cast<DType>(number - 1);
}

Device Field::device() const {
  std::string name((*this)["type"].text());
  if (const auto index = find("index")) name += ":" + std::to_string(index->integer());
  return parse_device(name);
}

Value dict_of(std::initializer_list<std::pair<std::string_view, Value>> entries) {
  Value dict = new_value(RUSH_VALUE_DICT);
  for (const auto& [key, item] : entries) dict = with(dict, key, item);
  return dict;
}

Value list_of(std::vector<Value> items) {
  Value list = new_value(RUSH_VALUE_LIST);
  list->items = std::move(items);
  return list;
}

Value with(const Value& dict, std::string_view key, Value item) {
  Value copy = shallow_copy(*dict);
  std::vector<Value>& items = copy->items;
  size_t place = 0;
  while (place < items.size() && items[place]->bytes != key) place += 2;
  if (place == items.size()) items.insert(items.end(), {to_value(key), {}});
  items[place + 1] = item ? std::move(item) : new_value(RUSH_VALUE_NONE);
  return copy;
}

Value rewritten(const Value& value, const std::function<Value(const Field&)>& change) {
  Value result = value;
  const bool is_dict = value->kind == RUSH_VALUE_DICT;
  for (size_t i = is_dict; i < value->items.size(); i += 1 + is_dict) {
    Value item = rewritten(value->items[i], change);
    if (is_dict) item = change({item, value->items[i - 1]->bytes});
    if (item.get() == value->items[i].get()) continue;
    if (result.get() == value.get()) result = shallow_copy(*value);
    result->items[i] = std::move(item);
  }
  return result;
}

Value dtype_record(DType dtype) {
  return to_value(dtype == DType::bfloat16 ? kBFloat16Code : code(dtype) + 1);
}

Value device_record(Device device) {
  return dict_of({{"type", to_value(std::string_view(device_type_name(device.type)))},
                  {"index", device.index < 0 ? Value() : to_value(int64_t{device.index})}});
}

Value tensor_record(const Tensor& tensor) {
  constexpr int64_t kStrided = 7;
  return dict_of({{"dtype", dtype_record(tensor->dtype)},
                  {"sizes", sizes_record(tensor->sizes)},
                  {"requires_grad", to_value(requires_grad(tensor))},
                  {"device", device_record(tensor->device)},
                  {"strides", sizes_record(tensor->strides)},
                  {"storage_offset", dict_of({{"as_int", to_value(tensor->offset)}})},
                  {"layout", to_value(kStrided)}});
}

}  // namespace rush::graph
