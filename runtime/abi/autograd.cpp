#include "abi/boundary.h"
#include "autograd/custom.h"
#include "autograd/engine.h"
#include "autograd/history.h"
#include "autograd/hooks.h"
#include "autograd/ownership.h"
#include "autograd/sink.h"

using namespace rush;

namespace {

void give_each(Tensors tensors, rush_tensor** slots) {
  for (int64_t i = 0; i < tensors.size(); ++i) slots[i] = tensors[i].leak();
}

}  // namespace

rush_error* rush_tensor_set_requires_grad(rush_tensor* tensor, bool requires_grad) {
  return abi::guarded("requires_grad_",
                      [&] { set_requires_grad(abi::tensor(tensor, "tensor"), requires_grad); });
}

rush_error* rush_tensor_get_grad(rush_tensor* tensor, rush_tensor** grad) {
  return abi::guarded("grad", [&] {
    rush_tensor*& slot = abi::given(grad, "grad");
    slot = abi::given(tensor, "tensor").sink ? sink_of(*tensor).grad().leak() : nullptr;
  });
}

rush_error* rush_tensor_set_grad(rush_tensor* tensor, rush_tensor* grad) {
  return abi::guarded("grad", [&] {
    if (!abi::given(tensor, "tensor").sink && !grad) return;
    if (grad == tensor) fail(RUSH_RUNTIME_ERROR, "a tensor cannot be its own gradient");
    if (grad && (grad->sizes != tensor->sizes || grad->dtype != tensor->dtype)) {
      fail(RUSH_RUNTIME_ERROR, "a tensor of shape ", tensor->sizes, " and dtype ", tensor->dtype,
           " cannot have a gradient of shape ", grad->sizes, " and dtype ", grad->dtype);
    }
    if (grad && grad->device != tensor->device) fail_mixed_devices(tensor->device, grad->device);
    sink_of(*tensor).set_grad(Tensor::share(grad));
  });
}

rush_error* rush_tensor_retain_grad(rush_tensor* tensor) {
  return abi::guarded("retain_grad", [&] { retain_grad(abi::tensor(tensor, "tensor")); });
}

rush_error* rush_tensor_get_base(rush_tensor* tensor, rush_tensor** base) {
  return abi::guarded("base", [&] {
    rush_tensor*& slot = abi::given(base, "base");
    slot = abi::give(abi::given(tensor, "tensor").base);
  });
}

rush_error* rush_tensor_get_data(rush_tensor* tensor, rush_tensor** result) {
  return abi::guarded("data", [&] {
    rush_tensor*& slot = abi::given(result, "result");
    Tensor data = alias(abi::given(tensor, "tensor"));
    data->own_version = Ref<VersionCounter>::adopt(new VersionCounter);
    slot = data.leak();
  });
}

rush_error* rush_tensor_set_data(rush_tensor* tensor, rush_tensor* data) {
  return abi::guarded("data",
                      [&] { set_data(abi::tensor(tensor, "tensor"), abi::given(data, "data")); });
}

rush_error* rush_tensor_detach_in_place(rush_tensor* tensor) {
  return abi::guarded("detach_", [&] { detach_in_place(abi::given(tensor, "tensor")); });
}

rush_error* rush_backward(const rush_context* context, rush_tensors outputs,
                          rush_tensors output_grads, rush_tensors inputs,
                          rush_backward_options options) {
  return abi::guarded("backward", [&] {
    backward(Context(context), abi::tensors(outputs, "outputs"),
             abi::optional_tensors(output_grads, "output_grads"), abi::tensors(inputs, "inputs"),
             options);
  });
}

rush_error* rush_grad(const rush_context* context, rush_tensors outputs, rush_tensors output_grads,
                      rush_tensors inputs, rush_backward_options options,
                      rush_tensor** input_grads) {
  return abi::guarded("grad", [&] {
    if (inputs.size > 0) abi::given(input_grads, "input_grads");
    give_each(gradients(Context(context), abi::tensors(outputs, "outputs"),
                        abi::optional_tensors(output_grads, "output_grads"),
                        abi::tensors(inputs, "inputs"), options),
              input_grads);
  });
}

rush_error* rush_tensor_add_hook(rush_tensor* tensor, rush_hook hook, void* user_data,
                                 rush_destructor destroy, int64_t* hook_id) {
  return abi::guarded("register_hook", [&] {
    int64_t& slot = abi::given(hook_id, "hook_id");
    const Edge edge = current_edge(abi::tensor(tensor, "tensor"));
    if (!edge.node) fail(RUSH_RUNTIME_ERROR, "the tensor does not require gradients");
    slot = add_hook(edge, abi::given(hook, "hook"), user_data, destroy);
  });
}

rush_error* rush_remove_hook(int64_t hook_id) {
  return abi::guarded("remove_hook", [&] { remove_hook(hook_id); });
}

int rush_tensor_traverse(const rush_tensor* tensor, rush_host_visitor visit, void* state) {
  return tensor && visit ? OwnershipTraversal(visit, state).run(*tensor) : 0;
}

rush_error* rush_record_function(const rush_context* context, const rush_custom_function* function,
                                 rush_tensor** results) {
  return abi::guarded(function && function->name ? function->name : "record_function", [&] {
    CustomBackward backward(abi::given(function, "function"));
    abi::given(function->backward, "backward");
    if (function->outputs.size > 0) abi::given(results, "results");
    const CustomCall call{abi::str(function->name, "name"),
                          abi::optional_tensors(function->inputs, "inputs"),
                          abi::optional_tensors(function->outputs, "outputs"),
                          abi::optional_tensors(function->saved, "saved"),
                          abi::tensors(function->dirty, "dirty"),
                          abi::tensors(function->non_differentiable, "non_differentiable")};
    give_each(record_function(Context(context), call, std::move(backward)), results);
  });
}

rush_error* rush_tensor_get_grad_fn(rush_tensor* tensor, rush_node** node) {
  return abi::guarded("grad_fn", [&] {
    rush_node*& slot = abi::given(node, "node");
    slot = Ref<Node>::share(grad_fn(abi::tensor(tensor, "tensor"))).leak();
  });
}

const char* rush_node_name(const rush_node* node) { return node ? node->name() : ""; }
int64_t rush_node_input_count(const rush_node* node) { return node ? node->inputs.size() : 0; }

rush_error* rush_node_next(const rush_node* node, int64_t index, rush_node** next,
                           int64_t* output_index) {
  return abi::guarded("next_functions", [&] {
    abi::given(next, "next");
    if (index < 0 || index >= abi::given(node, "node").inputs.size()) {
      fail(RUSH_INDEX_ERROR, "the node has no input ", index);
    }
    Edge edge = node->inputs[index];
    abi::given(output_index, "output_index") = edge.output;
    *next = edge.node.leak();
  });
}

void rush_node_release(rush_node* node) {
  if (node) release(node);
}
