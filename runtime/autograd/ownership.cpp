#include "autograd/ownership.h"

#include "autograd/hooks.h"

namespace rush {
namespace {

std::atomic<uint32_t> last_traversal_id{0};

}  // namespace

OwnershipTraversal::OwnershipTraversal(rush_host_visitor visitor, void* state)
    : visitor_(visitor), state_(state), id_(++last_traversal_id) {}

int OwnershipTraversal::run(const rush_tensor& root) {
  visit_members(root);
  while (pending_) {
    const Node& node = *std::exchange(pending_, pending_->next_in_worklist);
    for (const Edge& edge : node.inputs) visit(edge.node);
    for (const auto& hook : node.hooks) {
      visit(hook->sink);
      if (hook.use_count() == 1) visit_host_object(hook->user_data, hook->destroy);
    }
    node.visit_members(*this);
  }
  return status_;
}

void OwnershipTraversal::visit(const Tensor& tensor) {
  if (!tensor || tensor->refs.get() > 1) return;
  visit_host_object(tensor->host, tensor->destroy_host);
  visit_members(*tensor);
}

void OwnershipTraversal::visit(const Ref<Node>& node) {
  if (!node) return;
  if (std::exchange(node->traversal_id, id_) != id_) node->visit_count = 0;
  if (++node->visit_count < node->refs.get()) return;
  node->next_in_worklist = std::exchange(pending_, node.get());
}

void OwnershipTraversal::visit_host_object(void* object, rush_destructor destroy) {
  if (destroy && status_ == 0) status_ = visitor_(object, destroy, state_);
}

void OwnershipTraversal::visit_members(const rush_tensor& tensor) {
  visit(tensor.edge.node);
  visit(tensor.sink);
  visit(tensor.base);
}

}  // namespace rush
