#include "autograd/history.h"

#include "autograd/hooks.h"
#include "autograd/sink.h"
#include "autograd/views.h"

namespace rush {
namespace {

bool leads_to_sink(const Edge& edge) { return edge.node && edge.node->kind == Node::Kind::sink; }

bool is_stale(const rush_tensor& tensor) {
  return tensor.base && tensor.base->edge.node && tensor.edge_version != tensor.version();
}

[[noreturn]] void fail_view_origin(ViewOrigin origin, const char* event) {
  constexpr const char* kOrigins[] = {"", "in no_grad mode", "in inference mode",
                                      "by an op that returns several views",
                                      "by a custom function"};
  fail(RUSH_RUNTIME_ERROR, "a view that was made ", kOrigins[static_cast<int>(origin)], event,
       " in place while gradients are recorded; clone it first");
}

void rebuild(rush_tensor& view) {
  if (view.view_origin != ViewOrigin::ordinary) {
    fail_view_origin(view.view_origin, " cannot be used after its base was modified");
  }
  // Several threads may read the same view. Its base can be a view too.
  static std::recursive_mutex mutex;
  Edge previous;
  const std::lock_guard lock(mutex);
  if (!is_stale(view)) return;
  previous = view.edge;
  set_history(view, replay_view(Context(), view.base, view, view.offset)->edge);
}

}  // namespace

bool requires_grad(const Tensors& tensors) {
  for (const Tensor& tensor : tensors) {
    if (requires_grad(tensor)) return true;
  }
  return false;
}

bool is_leaf(const rush_tensor& tensor) {
  if (is_stale(tensor) && tensor.view_origin == ViewOrigin::ordinary) return false;
  return !tensor.edge.node || leads_to_sink(tensor.edge);
}

Edge current_edge(const Tensor& tensor) {
  if (!tensor) return {};
  if (is_stale(*tensor)) rebuild(*tensor);
  return tensor->edge;
}

Node* grad_fn(const Tensor& tensor) {
  const Edge edge = current_edge(tensor);
  return leads_to_sink(edge) ? nullptr : edge.node.get();
}

void set_history(rush_tensor& tensor, Edge edge) {
  tensor.edge = std::move(edge);
  if (tensor.base) tensor.edge_version.store(tensor.version(), std::memory_order_release);
  if (retains_grad(tensor) && tensor.edge.node) {
    Sink& sink = sink_of(tensor);
    sink.follow(tensor);
    sink.retaining_hook = add_retaining_hook(tensor.edge, tensor.sink, sink.retaining_hook);
  }
}

void set_requires_grad(const Tensor& tensor, bool requires_grad) {
  if (!is_leaf(*tensor)) {
    if (requires_grad) return;
    fail(RUSH_RUNTIME_ERROR, "only a leaf can stop requiring gradients; use detach() instead");
  }
  if (requires_grad && !is_inexact(tensor->dtype)) {
    fail(RUSH_RUNTIME_ERROR, "only floating-point and complex tensors can require gradients");
  }
  if (requires_grad) sink_of(*tensor).follow(*tensor);
  set_history(*tensor, {requires_grad ? tensor->sink : Ref<Node>()});
}

void set_data(const Tensor& tensor, const rush_tensor& data) {
  if (!is_inexact(data.dtype) && requires_grad(tensor)) {
    fail(RUSH_RUNTIME_ERROR, "a tensor that requires gradients cannot take data of dtype ",
         data.dtype);
  }
  if (!is_leaf(*tensor) && data.sizes != tensor->sizes) {
    fail(RUSH_RUNTIME_ERROR, "a tensor with a history cannot take data of another shape");
  }
  current_edge(tensor);
  assign_elements(*tensor, data);
  tensor->base = {};
  if (tensor->sink) sink_of(*tensor).follow(*tensor);
}

void retain_grad(const Tensor& tensor) {
  if (!requires_grad(tensor)) {
    fail(RUSH_RUNTIME_ERROR, "a tensor that does not require gradients cannot retain one");
  }
  if (!grad_fn(tensor) || retains_grad(*tensor)) return;
  Sink& sink = sink_of(*tensor);
  sink.retaining_hook = add_retaining_hook(tensor->edge, tensor->sink, 0);
}

bool retains_grad(const rush_tensor& tensor) {
  return tensor.sink && static_cast<const Sink&>(*tensor.sink).retaining_hook != 0;
}

void detach_in_place(rush_tensor& tensor) {
  if (tensor.base) fail(RUSH_RUNTIME_ERROR, "a view cannot be detached in place; use detach()");
  if (retains_grad(tensor)) remove_hook(std::exchange(sink_of(tensor).retaining_hook, 0));
  tensor.edge = {};
}

void link_view(const Context& context, rush_tensor& view, const Tensor& source, ViewOrigin origin) {
  if (source->is_inference) return;
  const bool continues = source->base && !leads_to_sink(source->edge);
  view.base = continues ? source->base : source;
  view.edge_version.store(view.version(), std::memory_order_relaxed);
  if (!context.records()) origin = context.inference ? ViewOrigin::inference : ViewOrigin::no_grad;
  view.view_origin = origin == ViewOrigin::ordinary && continues ? source->view_origin : origin;
}

void check_recorded_write(const Tensor& tensor) {
  if (tensor->base && tensor->view_origin != ViewOrigin::ordinary) {
    fail_view_origin(tensor->view_origin, " cannot be modified");
  }
  if (tensor->base && leads_to_sink(tensor->base->edge)) {
    fail(RUSH_RUNTIME_ERROR,
         "a view of a leaf Variable that requires grad is being used in an in-place operation");
  }
  if (leads_to_sink(tensor->edge) && is_leaf(*tensor)) {
    fail(RUSH_RUNTIME_ERROR,
         "a leaf Variable that requires grad is being used in an in-place operation");
  }
}

void record_write(rush_tensor& tensor, Edge edge) {
  if (!tensor.base) return set_history(tensor, std::move(edge));
  record_write(*tensor.base, write_through_view(tensor, std::move(edge)));
  tensor.edge_version = tensor.version() - 1;
  if (retains_grad(tensor)) rebuild(tensor);
}

}  // namespace rush
