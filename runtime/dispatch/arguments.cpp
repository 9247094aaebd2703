#include <algorithm>

#include "abi/boundary.h"
#include "dispatch/table.h"

namespace rush {
namespace {

Value default_of(const OpParameter& parameter) {
  switch (parameter.kind) {
    case OpParameter::kRequired:
      abi::fail_missing(parameter.name);
    case RUSH_VALUE_BOOL:
      return to_value(parameter.integers[0] != 0);
    case RUSH_VALUE_INT:
      return to_value(parameter.integers[0]);
    case RUSH_VALUE_FLOAT:
      return to_value(parameter.real);
    case RUSH_VALUE_STRING:
      return to_value(std::string_view(parameter.text));
    case RUSH_VALUE_DTYPE:
      return to_value(static_cast<DType>(parameter.integers[0]));
    case RUSH_VALUE_LIST:
      return to_value(Ints(parameter.integers, parameter.count));
    default:
      return new_value(RUSH_VALUE_NONE);
  }
}

[[noreturn]] void fail_kind(const char* name, const char* part, rush_value_kind wanted,
                            const rush_value& value) {
  fail(RUSH_TYPE_ERROR, part, "the argument '", name, "' must be ", value_kind_name(wanted),
       ", not ", value_kind_name(value.kind));
}

Tensor as_tensor(const rush_value& value) {
  const bool is_number = value.kind >= RUSH_VALUE_BOOL && value.kind <= RUSH_VALUE_COMPLEX;
  return is_number ? number(value.scalar) : value.tensor;
}

int8_t small_code(int64_t code) { return std::clamp<int64_t>(code, INT8_MIN, INT8_MAX); }

}  // namespace

Arguments::Arguments(std::span<const OpParameter> parameters, std::span<const Value> given)
    : parameters_(parameters) {
  for (size_t i = 0; i < parameters.size(); ++i) {
    values_.push_back(i < given.size() && given[i] ? given[i] : default_of(parameters[i]));
  }
}

const rush_value& Arguments::expect(size_t index,
                                    std::initializer_list<rush_value_kind> kinds) const {
  const rush_value& value = *values_[index];
  if (std::ranges::count(kinds, value.kind) == 0) {
    fail_kind(parameters_[index].name, "", *kinds.begin(), value);
  }
  return value;
}

void Arguments::read(size_t index, Tensor& value) const {
  value = as_tensor(*values_[index]);
  if (!value && !(is_none(index) && parameters_[index].is_optional)) {
    expect(index, {RUSH_VALUE_TENSOR});
  }
}

void Arguments::read(size_t index, Tensors& value) const {
  const OpParameter& parameter = parameters_[index];
  for (const Value& item : expect(index, {RUSH_VALUE_LIST, RUSH_VALUE_TUPLE}).items) {
    if (!item->tensor && !(item->kind == RUSH_VALUE_NONE && parameter.is_optional)) {
      fail_kind(parameter.name, "each item of ", RUSH_VALUE_TENSOR, *item);
    }
    value.push_back(item->tensor);
  }
}

void Arguments::read(size_t index, Ints& value) const {
  const rush_value& list = expect(index, {RUSH_VALUE_LIST, RUSH_VALUE_TUPLE, RUSH_VALUE_INT});
  const OpParameter& parameter = parameters_[index];
  if (list.kind == RUSH_VALUE_INT) value = Ints::filled(parameter.repeats, list.scalar.to_int());
  for (const Value& item : list.items) {
    if (item->kind != RUSH_VALUE_INT) {
      fail_kind(parameter.name, "each item of ", RUSH_VALUE_INT, *item);
    }
    value.push_back(item->scalar.to_int());
  }
}

void Arguments::read(size_t index, Scalar& value) const {
  value =
      expect(index, {RUSH_VALUE_FLOAT, RUSH_VALUE_INT, RUSH_VALUE_BOOL, RUSH_VALUE_COMPLEX}).scalar;
}
void Arguments::read(size_t index, int64_t& value) const {
  value = expect(index, {RUSH_VALUE_INT}).scalar.to_int();
}
void Arguments::read(size_t index, double& value) const {
  value = expect(index, {RUSH_VALUE_FLOAT, RUSH_VALUE_INT}).scalar.real();
}
void Arguments::read(size_t index, bool& value) const {
  value = expect(index, {RUSH_VALUE_BOOL}).scalar.is_nonzero();
}
void Arguments::read(size_t index, std::string_view& value) const {
  value = expect(index, {RUSH_VALUE_STRING}).bytes;
}
void Arguments::read(size_t index, DType& value) const {
  value = expect(index, {RUSH_VALUE_DTYPE}).dtype;
}
void Arguments::read(size_t index, Layout& value) const {
  value = abi::layout(small_code(get<int64_t>(index)), parameters_[index].name);
}
void Arguments::read(size_t index, MemoryFormat& value) const {
  value = abi::memory_format(small_code(get<int64_t>(index)), parameters_[index].name);
}
void Arguments::read(size_t index, Device& value) const {
  value = expect(index, {RUSH_VALUE_DEVICE}).device;
}
void Arguments::read(size_t index, Generator*& value) const {
  value = expect(index, {RUSH_VALUE_GENERATOR, RUSH_VALUE_NONE}).generator.get();
}

}  // namespace rush
