// The interception point of each op: its call is shown to the context's observer.
#pragma once

#include "core/target.h"
#include "core/value.h"

namespace rush {

// Calls the overload `name` with no observer, between the observer's two callbacks.
Value observe_call(const Context& context, const char* name, Target target,
                   std::initializer_list<Value> arguments);
Tensors tensors_in(const Value& list);

template <class Result, class... Types>
[[gnu::cold, gnu::noinline]] Result observe(const Context& context, const char* name, Target target,
                                            const Types&... arguments) {
  const Value result = observe_call(context, name, target, {to_value(arguments)...});
  if constexpr (std::is_same_v<Result, Tensor>) return result->tensor;
  if constexpr (std::is_same_v<Result, Tensors>) return tensors_in(result);
  if constexpr (std::is_same_v<Result, Scalar>) return result->scalar;
  if constexpr (std::is_same_v<Result, DType>) return result->dtype;
  if constexpr (std::is_same_v<Result, double>) return result->scalar.real();
  if constexpr (std::is_integral_v<Result>) return result->scalar.to_int();
}

}  // namespace rush
