// Where a tensor keeps its gradient. A leaf's sink is also the last node on the way to it.
#pragma once

#include <mutex>

#include "autograd/node.h"

namespace rush {

class Sink : public Node {
 public:
  explicit Sink(const rush_tensor& owner);
  const char* name() const override { return "AccumulateGrad"; }
  void run(Step& step) override { add(step.context, std::move(step.grads[0])); }
  void visit_members(OwnershipTraversal& traversal) const override;

  // Call when the owner's shape, strides or dtype have changed.
  void follow(const rush_tensor& owner);
  void add(const Context& context, Tensor grad);
  Tensor grad();
  void set_grad(Tensor grad);
  // The owner has died. Its gradient may lead back here, so it has to go.
  void abandon();

  int64_t retaining_hook = 0;  // For an owner that is not a leaf.

 private:
  Tensor first_grad(const Context& context, Tensor grad) const;

  std::mutex mutex_;
  Tensor grad_;
  Ints strides_;  // Those of the owner, if it is dense.
  bool is_abandoned_ = false;
};

// Makes one if the tensor has none.
Sink& sink_of(rush_tensor& tensor);
void abandon_sink(rush_tensor& tensor);

// total + grad, in the memory of `total` if nothing else can see that.
Tensor accumulate(const Context& context, Tensor total, const Tensor& grad);

}  // namespace rush
