#include "graph/run.h"

#include <algorithm>

#include "core/copy.h"
#include "cpu/eagerly.h"
#include "dispatch/steps.h"
#include "graph/products.h"
#include "ops.h"

namespace rush::graph {
namespace {

using Frame = std::vector<Value>;

Value read(const Operand& operand, const Frame& frame) {
  if (operand.slot != kNoSlot) return frame[operand.slot];
  if (operand.items.empty()) return operand.constant;
  Value list = new_value(RUSH_VALUE_LIST);
  list->items.reserve(operand.items.size());
  for (const Operand& item : operand.items) list->items.push_back(read(item, frame));
  return list;
}

// See Step::kProduct.
Value product(const Context& context, const Step& step, std::span<Value> arguments) {
  const auto own = arguments.subspan(step.op->overload->parameters.size());
  const Tensor &input = own[0]->tensor, &packed = own[1]->tensor;
  const Tensor bias = own[2] ? own[2]->tensor : Tensor();
  const Tensor result =
      own.size() > 3 ? convolve(context, input, packed, bias, arguments[1]->tensor, own.subspan(3))
                     : multiply(input, packed, bias);
  if (result) return to_value(result);
  return call_op(context, *step.op, arguments.first(arguments.size() - own.size()));
}

Value calculate(const NumberFunction& function, std::span<const Value> arguments) {
  List<Scalar, 3> operands;
  for (const Value& argument : arguments) operands.push_back(argument->scalar);
  return to_value(function.apply(operands.data()));
}

Value branch(const Context& context, const Step& step, std::span<const Value> arguments) {
  const rush_value& test = *arguments[0];
  const bool holds = test.tensor ? ops::is_nonzero(context, test.tensor) : test.scalar.is_nonzero();
  return list_of(run(context, step.branches[!holds], {arguments.begin() + 1, arguments.end()}));
}

Value execute(Context context, const Step& step, std::span<Value> arguments) {
  context.no_grad |= step.is_untracked;
  for (const AutocastRule& rule : step.autocast) apply_autocast(context, rule, arguments);
  switch (step.kind) {
    case Step::kNumber:
      return calculate(*step.function, arguments);
    case Step::kBranch:
      return branch(context, step, arguments);
    case Step::kLayOut:
      return arguments[0]->tensor ? to_value(packed(arguments[0]->tensor)) : arguments[0];
    case Step::kPack:
      return to_value(
          arguments.size() > 2
              ? pack_kernel(context, arguments[0]->tensor, arguments.subspan(1))
              : pack_matrix(context, arguments[0]->tensor, arguments[1]->scalar.is_nonzero()));
    case Step::kProduct:
      return product(context, step, arguments);
    default:
      return call_op(context, *step.op, arguments);
  }
}

void store(const Step& step, Value result, Frame& frame) {
  const bool is_several = result->kind == RUSH_VALUE_LIST || result->kind == RUSH_VALUE_TUPLE;
  const std::span<const Value> results =
      is_several ? std::span(result->items) : std::span(&result, 1);
  if (results.size() < step.results.size() ||
      (is_several && results.size() > step.results.size())) {
    fail(RUSH_RUNTIME_ERROR, "gave ", results.size(), " results, but the model was exported with ",
         step.results.size());
  }
  for (size_t i = 0; i < step.results.size(); ++i) frame[step.results[i]] = results[i];
  for (size_t i = 0; i < step.fixed_sizes.size() && i < results.size(); ++i) {
    const Tensor& tensor = results[i]->tensor;
    if (!tensor || tensor->sizes == step.fixed_sizes[i]) continue;
    fail(RUSH_RUNTIME_ERROR, "the result has shape ", tensor->sizes,
         ", but the traced code read its shape, which was ", step.fixed_sizes[i]);
  }
  if (step.has_own_version)
    result->tensor->own_version = Ref<VersionCounter>::adopt(new VersionCounter);
}

}  // namespace

std::vector<Value> run(const Context& context, const Graph& graph, std::vector<Value> inputs) {
  Frame frame(graph.slot_count);
  for (size_t i = 0; i < inputs.size(); ++i) frame[graph.inputs[i]] = std::move(inputs[i]);
  List<Value, 16> arguments;
  for (const Step& step : graph.steps) {
    for (const Operand& operand : step.arguments) arguments.push_back(read(operand, frame));
    try {
      Context own = context;
      const ObservedStep observed(own, step.name.c_str());
      store(step, execute(own, step, {arguments.begin(), arguments.end()}), frame);
      // So that its time does not count as a later step's.
      if (watches_steps(context)) Eagerly();
    } catch (const Error& error) {
      fail(error.kind(), step.name, ": ", error.what());
    }
    arguments.clear();
    for (Slot slot : step.last_uses) frame[slot] = {};
  }
  std::vector<Value> outputs;
  for (const Operand& output : graph.outputs) outputs.push_back(read(output, frame));
  return outputs;
}

}  // namespace rush::graph
