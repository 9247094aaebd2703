#include "autograd/recording.h"

#include "autograd/sink.h"
#include "core/copy.h"

namespace rush {
namespace {

constexpr Derivative kCopy{"CopyBackwards",
                           [](const Context&, Backward& step) { step.set(0, step.grad()); }};
constexpr Derivative kConstant{"ConstantBackward",
                               [](const Context&, Backward& step) { step.set(0, number({})); }};

void check_inference_write(const Context& context, const rush_tensor& tensor) {
  if (tensor.is_inference && !context.inference) {
    fail(RUSH_RUNTIME_ERROR,
         "an inference tensor cannot be modified outside inference mode; clone it first");
  }
}

}  // namespace

void Recording::check_target() {
  check_inference_write(context_, *target_.tensor);
  if (!context_.records() || !(is_wanted_ || target_.tensor->edge.node || target_.tensor->base)) {
    return;
  }
  const Tensor written = Tensor::share(target_.tensor);
  if (!is_wanted_ && !requires_grad(written)) return;
  if (target_.kind == Target::kOut) {
    fail(RUSH_RUNTIME_ERROR,
         "functions with out=... arguments don't support automatic differentiation, but one of "
         "the arguments requires grad");
  }
  check_recorded_write(written);
  if (!is_wanted_) new_node(kConstant)->add_argument(written);
}

OpNode* Recording::new_node(const Derivative& derivative) {
  auto* node = new OpNode(context_, derivative, target_.tensor);
  node_ = Ref<Node>::adopt(node);
  return node;
}

void Recording::attach(rush_tensor& result) {
  if (!node_) return;
  if (node_->outputs.empty()) node_->take_sequence_number();
  Edge edge{node_, node_->outputs.size()};
  node_->add_output(result);
  if (!is_inexact(result.dtype)) return;
  target_ ? record_write(result, std::move(edge)) : set_history(result, std::move(edge));
}

void Recording::adopt(Tensor& result) {
  // The op returned one of its arguments.
  if (result->refs.get() > 1) result = converted(result, result->dtype);
  result->is_inference = context_.inference;
  attach(*result);
}

Tensor Recording::finish_fully(Tensor result) {
  if (!target_) {
    adopt(result);
    return result;
  }
  if (result.get() != target_.tensor) result = deliver(target_, result);
  count_write(context_, result);
  attach(*result);
  return result;
}

Tensors Recording::finish(Tensors results) {
  for (Tensor& result : results) adopt(result);
  return results;
}

void Recording::adopt_view(Tensor& view, const Tensor& source, ViewOrigin origin) {
  if (view->refs.get() > 1) view = alias(*view);
  if (context_.is_inside_op) return;
  link_view(context_, *view, source, origin);
  attach(*view);
}

Tensor Recording::finish_view(Tensor view, const Tensor& source) {
  adopt_view(view, source, ViewOrigin::ordinary);
  return view;
}

Tensors Recording::finish_view(Tensors views, const Tensor& source) {
  for (Tensor& view : views) adopt_view(view, source, ViewOrigin::one_of_many);
  return views;
}

Tensor copy_to_target(const Context& context, Target target, Tensor result) {
  Recording recording(context, target, requires_grad(result));
  if (OpNode* node = recording.start(kCopy)) node->add_argument(result);
  return recording.finish(std::move(result));
}

Tensor copy_for_history(const Context& context, const Tensor& tensor) {
  Recording recording(context, {}, requires_grad(tensor));
  if (OpNode* node = recording.start(kCopy)) node->add_argument(tensor);
  return recording.finish(converted(tensor, tensor->dtype));
}

void to_targets(const Context& context, const Tensors& targets, const Tensors& results) {
  // Nothing is written unless every target is fit.
  for (int64_t i = 0; i < targets.size(); ++i) {
    if (targets[i]->dtype != results[i]->dtype) {
      fail(RUSH_RUNTIME_ERROR, "out tensor ", i, " must have dtype ", results[i]->dtype,
           ", but has ", targets[i]->dtype);
    }
    for (int64_t j = 0; j < i && targets[i]->numel > 0; ++j) {
      if (targets[i]->address() != targets[j]->address() || targets[j]->numel == 0) continue;
      fail(RUSH_VALUE_ERROR, "out tensors ", j, " and ", i, " must not overlap");
    }
    Recording(context, Target::out(targets[i]), requires_grad(results[i]));
    check_target(Target::out(targets[i]), results[i]->sizes, results[i]->dtype);
  }
  for (int64_t i = 0; i < targets.size(); ++i) {
    copy_to_target(context, Target::out(targets[i]), results[i]);
  }
}

Context context_for_reshaping(const Context& context, const Tensor& tensor) {
  check_inference_write(context, *tensor);
  if (context.records() && requires_grad(tensor)) check_recorded_write(tensor);
  // Even with no_grad, a history has to keep describing the shape that its tensor has.
  Context reshaping = context;
  if (!is_leaf(*tensor)) reshaping.no_grad = reshaping.inference = false;
  return reshaping;
}

void become_view(const Tensor& tensor, const Tensor& view) {
  const bool was_leaf = is_leaf(*tensor);
  tensor->set_geometry(view->sizes, view->strides, view->offset);
  ++tensor->version();
  if (tensor->sink) sink_of(*tensor).follow(*tensor);
  set_history(*tensor, was_leaf ? tensor->edge : view->edge);
}

void check_unrecorded_write(const Context& context, const Tensor& tensor) {
  if (!tensor || context.is_inside_op) return;
  check_inference_write(context, *tensor);
  if (context.records() && requires_grad(tensor)) {
    fail(RUSH_RUNTIME_ERROR, "cannot modify a tensor that requires grad; use no_grad");
  }
}

void count_write(const Context& context, const Tensor& tensor) {
  // A write needs the tensor to itself, so the count needs no locked instruction.
  if (tensor && !context.is_inside_op) {
    tensor->version().store(tensor->version() + 1, std::memory_order_release);
    if (tensor->own_version) ++tensor->storage->hidden_writes;
  }
}

}  // namespace rush
