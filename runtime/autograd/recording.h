// What surrounds the work of each op: the checks on its target, versions, and joining the graph.
#pragma once

#include "autograd/history.h"
#include "autograd/op_node.h"
#include "core/target.h"

namespace rush {

class Recording {
 public:
  // `is_wanted` says whether an argument that has a gradient requires it.
  Recording(const Context& context, Target target, bool is_wanted)
      : context_(context), target_(target), is_wanted_(is_wanted && context.records()) {
    if (target && !context.is_inside_op) check_target();
  }

  // The op's node, or null if nothing is recorded.
  OpNode* start(const Derivative& derivative) {
    return is_wanted_ ? new_node(derivative) : nullptr;
  }

  // Each gives the result its history, and returns what the caller should see.
  Tensor finish(Tensor result) {
    const bool is_plain = !target_ && !node_ && !context_.inference && result->refs.get() == 1;
    return is_plain ? std::move(result) : finish_fully(std::move(result));
  }
  Tensors finish(Tensors results);
  Tensor finish_view(Tensor view, const Tensor& source);
  Tensors finish_view(Tensors views, const Tensor& source);

 private:
  void check_target();
  OpNode* new_node(const Derivative& derivative);
  Tensor finish_fully(Tensor result);
  void adopt(Tensor& result);
  void adopt_view(Tensor& view, const Tensor& source, ViewOrigin origin);
  void attach(rush_tensor& result);

  const Context& context_;
  const Target target_;
  const bool is_wanted_;
  Ref<Node> node_;
};

// Ends a composite whose last step could not write to the target itself.
Tensor copy_to_target(const Context& context, Target target, Tensor result);
inline Tensor to_target(const Context& context, Target target, Tensor result) {
  return target ? copy_to_target(context, target, std::move(result)) : std::move(result);
}
// Calls the last node of a composite by the composite's own name.
inline Tensor name_node(const char* name, Tensor result) {
  if (result->edge.node && result->refs.get() == 1) result->edge.node->rename(name);
  return result;
}
// A recorded copy of a tensor that is about to be overwritten.
Tensor copy_for_history(const Context& context, const Tensor& tensor);
// The out form of an op with several results.
void to_targets(const Context& context, const Tensors& targets, const Tensors& results);

// The in-place form of a view op: `tensor` takes on the shape and the history of its `view`.
Context context_for_reshaping(const Context& context, const Tensor& tensor);
void become_view(const Tensor& tensor, const Tensor& view);

// Around an op that writes to its arguments and has no gradient. The tensor may be null.
void check_unrecorded_write(const Context& context, const Tensor& tensor);
void count_write(const Context& context, const Tensor& tensor);

}  // namespace rush
