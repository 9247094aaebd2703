#include "autograd/sink.h"

#include "autograd/ownership.h"
#include "core/geometry.h"
#include "ops.h"

namespace rush {
namespace {

const Scalar kOne(int64_t{1});

bool is_reusable(const Context& context, const Tensor& grad) {
  return !context.records() && is_sole_owner(grad) && !grad->edge.node && !grad->base &&
         !grad->has_bits() && grad->storage->bytes == grad->numel * item_size(grad->dtype) &&
         is_dense(*grad);
}

}  // namespace

Sink::Sink(const rush_tensor& owner) : Node(Kind::sink) {
  take_sequence_number();
  follow(owner);
}

void Sink::visit_members(OwnershipTraversal& traversal) const { traversal.visit(grad_); }

void Sink::follow(const rush_tensor& owner) {
  outputs.clear();
  add_output(owner);
  strides_ = is_dense(owner) ? owner.strides : row_major_strides(owner.sizes);
}

Tensor Sink::first_grad(const Context& context, Tensor grad) const {
  if (grad->strides == strides_ && is_reusable(context, grad)) return grad;
  const Tensor copy = empty_strided(grad->sizes, strides_, grad->dtype, grad->device);
  return ops::copy(context, copy, grad, false, Target::self());
}

void Sink::add(const Context& context, Tensor grad) {
  // Declared first, since freeing a tensor or observing an op may call the host.
  Tensor previous;
  Context unobserved = context;
  unobserved.observer = nullptr;
  const std::lock_guard lock(mutex_);
  if (is_abandoned_) return;
  if (!grad_) {
    grad_ = first_grad(unobserved, std::move(grad));
  } else if (context.records() || grad_->edge.node) {
    previous = std::exchange(grad_, ops::add_tensor(unobserved, grad_, grad, kOne));
  } else {
    ops::add_tensor(context.inside_op(), grad_, grad, kOne, Target::self());
    ++grad_->version();
  }
}

Tensor Sink::grad() {
  const std::lock_guard lock(mutex_);
  return grad_;
}

void Sink::set_grad(Tensor grad) {
  const std::lock_guard lock(mutex_);
  std::swap(grad_, grad);
}

void Sink::abandon() {
  Tensor previous;
  const std::lock_guard lock(mutex_);
  is_abandoned_ = true;
  previous = std::move(grad_);
}

Sink& sink_of(rush_tensor& tensor) {
  if (!tensor.sink) tensor.sink = Ref<Node>::adopt(new Sink(tensor));
  return static_cast<Sink&>(*tensor.sink);
}

void abandon_sink(rush_tensor& tensor) { sink_of(tensor).abandon(); }

Tensor accumulate(const Context& context, Tensor total, const Tensor& grad) {
  const Target target = is_reusable(context, total) ? Target::self() : Target();
  return ops::add_tensor(context, total, grad, kOne, target);
}

}  // namespace rush
