#include "dispatch/table.h"

#include <unordered_map>

#include "autograd/recording.h"

namespace rush {
namespace {

Tensor written_tensor(std::span<const Value> given, size_t index) {
  if (index >= given.size() || !given[index] || !given[index]->tensor) {
    fail(RUSH_TYPE_ERROR, "argument ", index, " must be the tensor to write to");
  }
  return given[index]->tensor;
}

Value as_tuple(const Tensors& tensors) {
  Value tuple = to_value(tensors);
  tuple->kind = RUSH_VALUE_TUPLE;
  return tuple;
}

}  // namespace

const rush_op* try_find_op(std::string_view name) {
  static const auto& by_name = *[] {
    auto* ops = new std::unordered_map<std::string_view, const rush_op*>;
    for (const rush_op& op : kOpTable) ops->emplace(op.name, &op);
    for (const auto& [alias, own] : kOpAliases) ops->emplace(alias, ops->at(own));
    return ops;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

const rush_op& find_op(std::string_view name) {
  if (const rush_op* op = try_find_op(name)) return *op;
  fail(RUSH_NOT_IMPLEMENTED_ERROR, "there is no op '", name, "'");
}

Value call_op(const Context& context, const rush_op& op, std::span<const Value> given) {
  const Overload& overload = *op.overload;
  const size_t count = overload.parameters.size();
  const size_t limit = count + (op.form == Target::kOut ? overload.result_count : 0);
  if (given.size() > limit) {
    fail(RUSH_TYPE_ERROR, "takes at most ", limit, " arguments, but got ", given.size());
  }
  const Arguments arguments(overload.parameters, given);
  const auto invoke = [&](const Context& used, Target target) {
    return overload.invoke(overload.function, used, arguments, target);
  };
  if (op.form == Target::kInPlace) {
    if (overload.takes_target) return invoke(context, Target::self());
    const Tensor self = written_tensor(given, 0);
    become_view(self, invoke(context_for_reshaping(context, self), {})->tensor);
    return given[0];
  }
  Tensors targets;
  for (size_t i = count; i < limit; ++i) targets.push_back(written_tensor(given, i));
  if (targets.size() == 1) return invoke(context, Target::out(targets[0]));
  const Value result = invoke(context, {});
  if (overload.result_count < 2) return result;
  Tensors results;
  for (const Value& item : result->items) results.push_back(item->tensor);
  to_targets(context, targets, results);
  return as_tuple(targets.empty() ? results : targets);
}

}  // namespace rush
