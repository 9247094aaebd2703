#include "dispatch/observe.h"

#include "dispatch/interceptor.h"

namespace rush {
namespace {

// The row of the target's form, if the op has that form.
const rush_op* row_for(const rush_op* functional, Target target) {
  const rush_op* end = kOpTable.data() + kOpTable.size();
  for (const rush_op* op = functional; op < end && op->overload == functional->overload; ++op) {
    if (op->form == target.kind) return op;
  }
  return functional;
}

}  // namespace

rush_error* Interceptor::mark_observer(void*, const rush_op*, const rush_value*) { return nullptr; }

Value observe_call(const Context& context, const char* name, Target target,
                   std::initializer_list<Value> arguments) {
  const rush_op* op = row_for(&find_op(name), target);
  const Overload& overload = *op->overload;
  const rush_observer& observer = *context.observer;
  const Value shown = new_value(RUSH_VALUE_TUPLE);
  shown->items = arguments;
  if (op->form == Target::kOut && target) {
    shown->items.push_back(to_value(Tensor::share(target.tensor)));
  }
  Context unobserved = context;
  unobserved.observer = nullptr;
  const auto call = [&] {
    const Arguments typed(overload.parameters, shown->items);
    return overload.invoke(overload.function, unobserved, typed, target);
  };
  if (Interceptor* interceptor = Interceptor::find(context))
    return interceptor->intercept(unobserved, *op, shown->items, call);
  if (rush_error* error =
          observer.before ? observer.before(observer.user_data, op, shown.get()) : nullptr) {
    throw CallbackError{error};
  }
  context.enter();
  const auto report = [&](const rush_value* results) {
    rush_error* error =
        observer.after ? observer.after(observer.user_data, op, shown.get(), results) : nullptr;
    context.enter();
    return error;
  };
  Value result;
  try {
    result = call();
  } catch (...) {
    rush_error_release(report(nullptr));
    throw;
  }
  const Value results = new_value(RUSH_VALUE_TUPLE);
  results->items = overload.result_count == 1 ? std::vector{result} : result->items;
  if (rush_error* error = report(results.get())) throw CallbackError{error};
  return result;
}

Tensors tensors_in(const Value& list) {
  Tensors tensors;
  for (const Value& item : list->items) tensors.push_back(item->tensor);
  return tensors;
}

}  // namespace rush
