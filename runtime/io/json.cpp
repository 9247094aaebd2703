#include "io/json.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <unordered_map>

namespace rush::io {
namespace {

using Json = nlohmann::json;

constexpr int64_t kMostValues = 20'000'000;

class Builder final : public Json::json_sax_t {
 public:
  explicit Builder(std::string_view name) : name_(name), open_{new_value(RUSH_VALUE_LIST)} {}
  Value result() const { return open_[0]->items.at(0); }

  bool null() override { return add(none_); }
  bool boolean(bool value) override { return add(to_value(value)); }
  bool number_integer(int64_t value) override { return add(to_value(value)); }
  bool number_unsigned(uint64_t value) override {
    return number_integer(std::min<uint64_t>(value, INT64_MAX));
  }
  bool number_float(double value, const std::string&) override { return add(to_value(value)); }
  bool string(std::string& text) override { return key(text); }
  bool binary(Json::binary_t&) override { return false; }
  bool key(std::string& text) override {
    Value& known = strings_[text];
    if (!known) known = to_value(std::string_view(text));
    return add(known);
  }
  bool start_object(size_t) override { return open(RUSH_VALUE_DICT); }
  bool start_array(size_t) override { return open(RUSH_VALUE_LIST); }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    open_.pop_back();
    return true;
  }
  bool parse_error(size_t, const std::string&, const Json::exception& error) override {
    reject("the file is damaged: ", name_, " is not JSON: ", quote(error.what()));
  }

 private:
  bool add(Value value) {
    open_.back()->items.push_back(std::move(value));
    return true;
  }
  bool open(rush_value_kind kind) {
    if (open_.size() > RUSH_MAX_CHECKPOINT_DEPTH) {
      reject(name_, " nests more than ", int{RUSH_MAX_CHECKPOINT_DEPTH}, " deep");
    }
    const Value container = new_value(kind);
    add(container);
    open_.push_back(container);
    return true;
  }

  std::string_view name_;
  std::vector<Value> open_;
  std::unordered_map<std::string, Value> strings_;
  const Value none_ = new_value(RUSH_VALUE_NONE);
};

void append_json(std::string& text, const rush_value& value) {
  const double real = value.scalar.real();
  const bool is_dict = value.kind == RUSH_VALUE_DICT;
  switch (value.kind) {
    case RUSH_VALUE_NONE:
      text += "null";
      return;
    case RUSH_VALUE_BOOL:
      text += real ? "true" : "false";
      return;
    case RUSH_VALUE_INT:
      text += std::to_string(value.scalar.to_int());
      return;
    case RUSH_VALUE_FLOAT:
      text += std::isfinite(real) ? Json(real).dump()
              : std::isnan(real)  ? "\"NaN\""
              : real > 0          ? "\"Infinity\""
                                  : "\"-Infinity\"";
      return;
    case RUSH_VALUE_STRING:
      text += Json(value.bytes).dump(-1, ' ', false, Json::error_handler_t::replace);
      return;
  }
  text += is_dict ? '{' : '[';
  for (size_t i = 0; i < value.items.size(); ++i) {
    if (i > 0) text += is_dict && i % 2 ? ": " : ", ";
    append_json(text, *value.items[i]);
  }
  text += is_dict ? '}' : ']';
}

}  // namespace

Value parse_json(std::string_view text, std::string_view name) {
  // Each value follows one of these marks, and takes far more memory than its text.
  const auto is_mark = [](char c) { return c == ',' || c == '[' || c == '{'; };
  if (std::ssize(text) > kMostValues && std::ranges::count_if(text, is_mark) > kMostValues) {
    reject(name, " holds more than ", kMostValues, " values");
  }
  Builder builder(name);
  Json::sax_parse(text, &builder);
  return builder.result();
}

std::string write_json(const rush_value& value) {
  std::string text;
  append_json(text, value);
  return text;
}

}  // namespace rush::io
