// Every form of every op, for calling by name.
#pragma once

#include <span>

#include "core/target.h"
#include "core/value.h"

namespace rush {

struct OpParameter {
  static constexpr rush_value_kind kRequired = -1;

  const char* name;
  bool is_optional = false;
  int8_t repeats = 1;  // How many items of a list one int stands for.
  // The default, in the field that its kind calls for.
  rush_value_kind kind = kRequired;
  double real = 0;
  const char* text = nullptr;
  int8_t count = 0;
  int64_t integers[4] = {};
};

// The values of one call, read as the types of the op's function.
class Arguments {
 public:
  Arguments(std::span<const OpParameter> parameters, std::span<const Value> given);

  template <class T>
  T get(size_t index) const {
    T value;
    read(index, value);
    return value;
  }

 private:
  const rush_value& expect(size_t index, std::initializer_list<rush_value_kind> kinds) const;
  bool is_none(size_t index) const { return values_[index]->kind == RUSH_VALUE_NONE; }
  void read(size_t index, Tensor& value) const;
  void read(size_t index, Tensors& value) const;
  void read(size_t index, Ints& value) const;
  void read(size_t index, Scalar& value) const;
  void read(size_t index, int64_t& value) const;
  void read(size_t index, double& value) const;
  void read(size_t index, bool& value) const;
  void read(size_t index, std::string_view& value) const;
  void read(size_t index, DType& value) const;
  void read(size_t index, Layout& value) const;
  void read(size_t index, MemoryFormat& value) const;
  void read(size_t index, Device& value) const;
  void read(size_t index, Generator*& value) const;
  template <class T>
  void read(size_t index, std::optional<T>& value) const {
    if (!is_none(index)) value = get<T>(index);
  }

  std::span<const OpParameter> parameters_;
  List<Value, 8> values_;
};

struct Overload {
  using Function = void (*)();

  Value (*invoke)(Function function, const Context&, const Arguments&, Target);
  Function function;
  std::span<const OpParameter> parameters;
  bool takes_target;
  int8_t result_count;
  bool is_internal;  // Neither ATen nor the bindings have it.
  bool is_fresh;     // No result can share memory with an argument.
  bool has_effects;  // It may draw random numbers, or write to an argument.
};

// Ops of one C++ type share one of these.
template <class Result, class... Types>
[[gnu::cold]] Value invoke(Overload::Function erased, const Context& context,
                           const Arguments& arguments, Target target) {
  const auto get = [&]<class T>(size_t index) {
    if constexpr (std::is_same_v<T, Target>) {
      return target;
    } else {
      return arguments.get<T>(index);
    }
  };
  const auto call = [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    return reinterpret_cast<Result (*)(const Context&, Types...)>(erased)(
        context, get.template operator()<std::decay_t<Types>>(kIndex)...);
  };
  if constexpr (std::is_void_v<Result>) {
    call(std::index_sequence_for<Types...>());
    return new_value(RUSH_VALUE_NONE);
  } else {
    return to_value(call(std::index_sequence_for<Types...>()));
  }
}

template <class Result, class... Types>
constexpr auto invoker(Result (*)(const Context&, Types...)) {
  return &invoke<Result, Types...>;
}

}  // namespace rush

struct rush_op {
  const char* name;
  const char* schema;
  const rush::Overload* overload;
  rush::Target::Kind form;
};

namespace rush {

// Generated. The forms of an overload follow each other, the functional one first.
extern const std::span<const rush_op> kOpTable;

// Generated: ATen's other names for some of the rows.
extern const std::span<const std::pair<const char*, const char*>> kOpAliases;

// Null if there is none.
const rush_op* try_find_op(std::string_view name);
const rush_op& find_op(std::string_view name);
Value call_op(const Context& context, const rush_op& op, std::span<const Value> given);

}  // namespace rush
