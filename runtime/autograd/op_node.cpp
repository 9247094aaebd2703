#include "autograd/op_node.h"

#include "autograd/history.h"
#include "autograd/recording.h"
#include "core/copy.h"

namespace rush {
namespace {

int64_t words_for(size_t bytes) { return (bytes + sizeof(int64_t) - 1) / sizeof(int64_t); }

// The identity on a gradient, which is constant in the node's second input.
void compute_attached_grads(const Context&, Backward& step) {
  step.set(0, step.grad());
  step.set(1, number(Scalar()));
}

constexpr Derivative kAttachedGradient{"AttachedGradientBackward", compute_attached_grads};

}  // namespace

OpNode::OpNode(const Context& context, const Derivative& derivative, const rush_tensor* overwritten)
    : Node(Kind::op), derivative_(derivative), context_(context), overwritten_(overwritten) {}

void OpNode::run(Step& step) {
  Backward backward(*this, step);
  derivative_.apply(step.context, backward);
}

void OpNode::visit_members(OwnershipTraversal& traversal) const {
  tensors_.visit_members(traversal);
}

void OpNode::add_argument(const Tensor& tensor) {
  inputs.push_back(current_edge(tensor));
  argument_ends_.push_back(inputs.size());
}

void OpNode::add_argument(const Tensors& tensors) {
  for (const Tensor& tensor : tensors) inputs.push_back(current_edge(tensor));
  argument_ends_.push_back(inputs.size());
}

bool OpNode::needs(int argument) const {
  for (int64_t i = first_input(argument); i < argument_ends_[argument]; ++i) {
    if (inputs[i].node) return true;
  }
  return false;
}

void OpNode::save(const Tensor& tensor, Keep keep) {
  if (keep != Keep::elements) return tensors_.add_meta(keep == Keep::meta ? tensor : Tensor());
  const bool is_overwritten = tensor && tensor.get() == overwritten_;
  tensors_.add_input(is_overwritten ? copy_for_history(context_, tensor) : tensor);
}

void OpNode::save(const Tensors& tensors, Keep keep) {
  save(tensors.size());
  for (const Tensor& tensor : tensors) save(tensor, keep);
}

void OpNode::save_result(const Tensor& tensor, int64_t output, Keep keep) {
  keep == Keep::elements ? tensors_.add_output(tensor, output) : save(tensor, keep);
}

void OpNode::save(const Ints& values) {
  save(values.size());
  words_.append(values.data(), values.size());
}

void OpNode::save(const std::optional<Ints>& values) {
  save(values.has_value());
  if (values) save(*values);
}

void OpNode::save(std::string_view text) {
  save(text.size());
  save_bytes(text.data(), text.size());
}

void OpNode::save(std::optional<std::string_view> text) {
  save(text.has_value());
  if (text) save(*text);
}

void OpNode::save_bytes(const void* bytes, size_t count) {
  const int64_t first = words_.size();
  for (int64_t i = 0; i < words_for(count); ++i) words_.push_back(0);
  std::memcpy(words_.data() + first, bytes, count);
}

Backward::Backward(OpNode& node, Step& step)
    : node_(node),
      step_(step),
      tensors_(node.tensors_.take(node, step.context.records(), step.retains_graph)) {}

const Tensor& Backward::grad() {
  if (step_.grads[0]) return step_.grads[0];
  const OutputShape& output = node_.outputs[0];
  zeros_ = empty(output.sizes, output.dtype, output.device);
  copy_elements(zeros_, number(Scalar()));
  return zeros_;
}

Target Backward::spare_grad() {
  const Tensor& given = grad();
  const bool is_spare = given->is_contiguous && !given->has_bits() && is_sole_owner(given);
  return is_spare ? Target::in_place(given) : Target();
}

bool Backward::needs(int argument) const {
  for (int64_t i = node_.first_input(argument); i < node_.argument_ends_[argument]; ++i) {
    if (step_.is_needed[i]) return true;
  }
  return false;
}

void Backward::set(int argument, Tensor grad) {
  step_.input_grads[node_.first_input(argument)] = std::move(grad);
}

void Backward::set(int argument, const Tensors& grads) {
  const int64_t first = node_.first_input(argument), count = node_.argument_ends_[argument] - first;
  if (grads.size() != count) {
    fail(RUSH_RUNTIME_ERROR, node_.name(), " gave ", grads.size(), " gradients for ", count,
         " tensors");
  }
  for (int64_t i = 0; i < count; ++i) step_.input_grads[first + i] = grads[i];
}

void Backward::attach_to_inputs() {
  if (!step_.context.records()) return;
  for (int64_t i = 0; i < node_.inputs.size(); ++i) {
    Tensor& grad = step_.input_grads[i];
    if (!grad) continue;
    auto* attached = new OpNode(step_.context, kAttachedGradient, nullptr);
    const Edge edge{Ref<Node>::adopt(attached)};
    attached->add_argument(grad);
    attached->inputs.push_back(node_.inputs[i]);
    attached->argument_ends_.push_back(attached->inputs.size());
    attached->add_output(*grad);
    attached->take_sequence_number();
    grad = alias(*grad);
    set_history(*grad, edge);
  }
}

void Backward::take(Tensor& tensor) { tensor = std::move(tensors_[next_tensor_++]); }

void Backward::take(Tensors& tensors) {
  for (int64_t left = take<int64_t>(); left > 0; --left) tensors.push_back(take<Tensor>());
}

void Backward::take(Ints& values) {
  const int64_t count = take<int64_t>();
  values.append(static_cast<const int64_t*>(take_bytes(count * sizeof(int64_t))), count);
}

void Backward::take(std::optional<Ints>& values) {
  if (take<bool>()) values = take<Ints>();
}

void Backward::take(std::string_view& text) {
  const size_t length = take<size_t>();
  text = {static_cast<const char*>(take_bytes(length)), length};
}

void Backward::take(std::optional<std::string_view>& text) {
  if (take<bool>()) text = take<std::string_view>();
}

const void* Backward::take_bytes(size_t count) {
  return node_.words_.data() + std::exchange(next_word_, next_word_ + words_for(count));
}

}  // namespace rush
