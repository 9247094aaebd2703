#include "autograd/engine.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "autograd/history.h"
#include "autograd/hooks.h"
#include "autograd/release.h"
#include "autograd/sink.h"
#include "core/copy.h"
#include "core/geometry.h"
#include "cuda/autograd_streams.h"
#include "dispatch/steps.h"
#include "ops.h"

namespace rush {
namespace {

// Undoes the broadcasting and promotion of the forward op. A plain number stands for all elements.
Tensor conform(const Context& context, Tensor grad, const OutputShape& wanted) {
  if (grad->is_number) {
    const Tensor filled = empty(wanted.sizes, wanted.dtype, wanted.device);
    copy_elements(filled, grad);
    return filled;
  }
  if (grad->sizes != wanted.sizes) {
    Ints wide = grad->sizes;
    broadcast_with(wide, wanted.sizes);
    if (wide != grad->sizes) grad = ops::expand(context, grad, wide, false);
    if (wide != wanted.sizes) grad = ops::sum_to_size(context, grad, wanted.sizes);
  }
  if (kHasCuda && grad->device != wanted.device) {
    grad = ops::to_prim_device(context, grad, wanted.device, std::nullopt, false, false);
  }
  if (grad->dtype == wanted.dtype) return grad;
  if (category(wanted.dtype) != Category::complex) grad = ops::real(context, grad);
  return ops::to_dtype(context, grad, wanted.dtype, false, false, std::nullopt);
}

Tensor seed(const Tensor& output, const Tensor& given, int64_t index) {
  if (!given) {
    if (output->numel != 1) {
      fail(RUSH_RUNTIME_ERROR, "grad can be implicitly created only for scalar outputs");
    }
    if (category(output->dtype) == Category::complex) {
      fail(RUSH_RUNTIME_ERROR, "grad can be implicitly created only for real scalar outputs");
    }
    return number(Scalar(1.0));
  }
  if (given->sizes != output->sizes) {
    fail(RUSH_RUNTIME_ERROR, "output ", index, " has shape ", output->sizes,
         ", but its gradient has shape ", given->sizes);
  }
  if ((category(given->dtype) == Category::complex) !=
      (category(output->dtype) == Category::complex)) {
    fail(RUSH_RUNTIME_ERROR, "output ", index, " has dtype ", output->dtype,
         ", but its gradient has dtype ", given->dtype);
  }
  return given;
}

class Pass {
 public:
  Pass(const Context& caller, rush_backward_options options, bool accumulates)
      : host_(caller), retains_graph_(options.retain_graph), accumulates_(accumulates) {
    host_.no_grad = !options.create_graph;
    host_.inference = false;
    context_ = host_;
    context_.is_inside_op = !options.create_graph;
  }

  Tensors run(const Tensors& outputs, const Tensors& output_grads, const Tensors& inputs) {
    if (kHasCuda && has_streams) cuda::begin_backward();
    start(outputs, output_grads);
    if (!inputs.empty()) restrict_to(inputs);
    while (!waiting_.empty()) {
      Waiting next = std::move(waiting_.begin()->second);
      waiting_.erase(waiting_.begin());
      visit(*next.node, std::move(next.grads));
    }
    if (kHasCuda && has_streams) cuda::end_backward();
    return std::move(captured_);
  }

 private:
  struct Waiting {
    Ref<Node> node;
    Tensors grads;
  };
  struct Capture {
    Edge edge;
    int64_t place;
  };

  void start(const Tensors& outputs, const Tensors& grads) {
    if (!grads.empty() && grads.size() != outputs.size()) {
      fail(RUSH_RUNTIME_ERROR, "got ", outputs.size(), " outputs and ", grads.size(), " gradients");
    }
    for (int64_t i = 0; i < outputs.size(); ++i) {
      const Edge edge = current_edge(outputs[i]);
      if (!edge.node) {
        fail(RUSH_RUNTIME_ERROR, "element ", i,
             " of tensors does not require grad and does not have a grad_fn");
      }
      send(edge, seed(outputs[i], grads.empty() ? Tensor() : grads[i], i));
    }
  }

  // Finds the nodes that lead to one of the inputs.
  void restrict_to(const Tensors& inputs) {
    earliest_ = UINT64_MAX;
    for (const Tensor& input : inputs) {
      if (!requires_grad(input)) {
        fail(RUSH_RUNTIME_ERROR, "input ", captured_.size(), " does not require grad");
      }
      if (accumulates_) retain_grad(input);
      if (const Edge edge = current_edge(input); edge.node) {
        earliest_ = std::min(earliest_, edge.node->sequence);
        captures_.insert({edge.node.get(), {edge, captured_.size()}});
      }
      captured_.push_back({});
    }
    std::vector<const Node*> reached;
    std::unordered_set<const Node*> seen;
    const auto reach = [&](const Node* node) {
      if (node && node->sequence >= earliest_ && seen.insert(node).second) reached.push_back(node);
    };
    for (const auto& [sequence, root] : waiting_) reach(root.node.get());
    for (size_t i = 0; i < reached.size(); ++i) {
      for (const Edge& edge : reached[i]->inputs) reach(edge.node.get());
    }
    std::ranges::sort(reached, {}, &Node::sequence);
    const auto is_useful = [&](const Edge& edge) { return useful_.contains(edge.node.get()); };
    for (const Node* node : reached) {
      if (captures_.contains(node) || is_released(*node) ||
          std::ranges::any_of(node->inputs, is_useful)) {
        useful_.insert(node);
      }
    }
  }

  bool is_needed(const Node* node) const {
    return node && (captured_.empty() || useful_.contains(node));
  }

  // With no gradient the node is still visited, since a custom one may make gradients from none.
  void send(const Edge& edge, Tensor grad) {
    Waiting& waiting = waiting_[edge.node->sequence];
    if (!waiting.node) waiting = {edge.node, Tensors::filled(edge.node->outputs.size(), {})};
    if (!grad) return;
    grad = conform(context_, std::move(grad), edge.node->outputs[edge.output]);
    Tensor& total = waiting.grads[edge.output];
    total = total ? accumulate(context_, std::move(total), grad) : std::move(grad);
  }

  void visit(Node& node, Tensors grads) {
    if (!is_needed(&node)) return;
    Step step{context_, host_, retains_graph_, std::move(grads), {}};
    const bool has_grads = std::ranges::any_of(step.grads, [](const Tensor& g) { return bool(g); });
    if (node.has_hooks && has_grads) run_hooks(node, step, accumulates_);
    context_.enter();
    if (!accumulates_) {
      for (auto [capture, end] = captures_.equal_range(&node); capture != end; ++capture) {
        captured_[capture->second.place] = step.grads[capture->second.edge.output];
      }
    }
    bool runs = accumulates_ && node.kind == Node::Kind::sink;
    runs |= is_released(node) && node.sequence > earliest_;
    for (const Edge& edge : node.inputs) {
      step.is_needed.push_back(is_needed(edge.node.get()));
      runs |= step.is_needed.back();
    }
    if (!runs) return;
    step.input_grads = Tensors::filled(node.inputs.size(), {});
    if (has_grads || node.kind == Node::Kind::custom) {
      const ObservedStep observed(context_, watches_steps(context_) ? node.name() : "");
      node.run(step);
    }
    context_.enter();
    step.grads.clear();
    for (int64_t i = 0; i < node.inputs.size(); ++i) {
      if (step.is_needed[i]) send(node.inputs[i], std::move(step.input_grads[i]));
    }
  }

  Context host_, context_;
  const bool retains_graph_, accumulates_;
  // A node is always later than its inputs, so the latest one has all of its gradients.
  std::map<uint64_t, Waiting, std::greater<>> waiting_;
  std::unordered_multimap<const Node*, Capture> captures_;
  std::unordered_set<const Node*> useful_;
  Tensors captured_;
  uint64_t earliest_ = 0;  // The lowest sequence number among the pass's inputs.
};

}  // namespace

void backward(const Context& context, const Tensors& outputs, const Tensors& output_grads,
              const Tensors& inputs, rush_backward_options options) {
  Pass(context, options, true).run(outputs, output_grads, inputs);
}

Tensors gradients(const Context& context, const Tensors& outputs, const Tensors& output_grads,
                  const Tensors& inputs, rush_backward_options options) {
  if (inputs.empty()) fail(RUSH_RUNTIME_ERROR, "needs at least one input");
  Tensors grads = Pass(context, options, false).run(outputs, output_grads, inputs);
  for (int64_t i = 0; i < grads.size() && !options.allow_unused; ++i) {
    if (!grads[i]) {
      fail(RUSH_RUNTIME_ERROR, "input ", i,
           " appears to not have been used in the graph; pass allow_unused=True if that is meant");
    }
  }
  return grads;
}

}  // namespace rush
