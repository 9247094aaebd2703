#include "autograd/custom.h"

#include "abi/boundary.h"
#include "autograd/history.h"
#include "autograd/ownership.h"
#include "autograd/saved.h"
#include "core/geometry.h"

namespace rush {
namespace {

class CustomNode : public Node {
 public:
  CustomNode(std::string_view name, CustomBackward backward)
      : Node(Kind::custom), name_(name), backward_(std::move(backward)) {}

  const char* name() const override { return name_.c_str(); }

  void run(Step& step) override {
    const Tensors tensors = saved.take(*this, true, step.retains_graph);
    rush_error* error = backward_.function(
        backward_.user_data, &step.host, abi::lend(tensors), abi::lend(step.grads),
        step.is_needed.data(), reinterpret_cast<rush_tensor**>(step.input_grads.data()));
    if (error) throw CallbackError{error};
    for (int64_t i = 0; i < inputs.size(); ++i) {
      if (!step.is_needed[i] || !step.input_grads[i]) continue;
      const Ints& wanted = inputs[i].node->outputs[inputs[i].output].sizes;
      if (!broadcasts_to(wanted, step.input_grads[i]->sizes)) {
        fail(RUSH_RUNTIME_ERROR, name_, " returned an invalid gradient at index ", i,
             ": got shape ", step.input_grads[i]->sizes, ", but expected one compatible with ",
             wanted);
      }
    }
  }

  void visit_members(OwnershipTraversal& traversal) const override {
    saved.visit_members(traversal);
    traversal.visit_host_object(backward_.user_data, backward_.get_destructor());
  }

  SavedTensors saved;

 private:
  std::string name_;
  CustomBackward backward_;
};

int64_t place_in(const Tensors& tensors, const Tensor& tensor) {
  for (int64_t i = 0; i < tensors.size(); ++i) {
    if (tensors[i].get() == tensor.get()) return i;
  }
  return -1;
}

bool contains(const Tensors& tensors, const Tensor& tensor) {
  return place_in(tensors, tensor) >= 0;
}

// The tensor that stands for output `index`. One that existed before keeps its own history.
Tensor result_for(const Context& context, const CustomCall& call, int64_t index) {
  Tensor result = call.outputs[index];
  if (!result || contains(call.dirty, result)) return result;
  if (contains(call.non_differentiable, result)) {
    return requires_grad(result) ? alias(*result) : result;
  }
  if (contains(call.inputs, result) || result->edge.node ||
      place_in(call.outputs, result) < index) {
    result = alias(*result);
    link_view(context, *result, call.outputs[index], ViewOrigin::custom_function);
  } else if (result->base && context.records()) {
    result->view_origin = ViewOrigin::custom_function;
  }
  return result;
}

}  // namespace

Tensors record_function(const Context& context, const CustomCall& call, CustomBackward backward) {
  for (const Tensor& tensor : call.dirty) {
    if (!contains(call.outputs, tensor)) {
      fail(RUSH_RUNTIME_ERROR, "a tensor that is marked as dirty must also be returned");
    }
    ++tensor->version();
  }
  Tensors results;
  for (int64_t i = 0; i < call.outputs.size(); ++i) results.push_back(result_for(context, call, i));
  if (!context.records() || !requires_grad(call.inputs)) return results;

  for (const Tensor& tensor : call.dirty) check_recorded_write(tensor);
  auto* node = new CustomNode(call.name, std::move(backward));
  const Ref<Node> owner = Ref<Node>::adopt(node);
  for (const Tensor& input : call.inputs) node->inputs.push_back(current_edge(input));
  const auto has_history = [&](int64_t i) {
    return results[i] && is_inexact(results[i]->dtype) &&
           !contains(call.non_differentiable, call.outputs[i]);
  };
  for (const Tensor& tensor : call.saved) {
    const int64_t output = tensor ? place_in(results, tensor) : -1;
    output >= 0 && has_history(output) ? node->saved.add_output(tensor, output)
                                       : node->saved.add_input(tensor);
  }
  node->take_sequence_number();
  for (int64_t i = 0; i < results.size(); ++i) {
    results[i] ? node->add_output(*results[i]) : node->outputs.push_back({});
    if (!has_history(i)) continue;
    contains(call.dirty, results[i]) ? record_write(*results[i], {owner, i})
                                     : set_history(*results[i], {owner, i});
  }
  return results;
}

}  // namespace rush
