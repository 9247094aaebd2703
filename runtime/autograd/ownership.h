// Finds the host objects that only one tensor keeps alive, for a host's cycle collector.
#pragma once

#include "autograd/node.h"

namespace rush {

// A node is owned once every reference to it has come from the root or from an owned node. The
// traversal allocates nothing, since a collector needs the same answer on each of its passes.
class OwnershipTraversal {
 public:
  OwnershipTraversal(rush_host_visitor visitor, void* state);

  // The first nonzero result of the visitor, or 0.
  int run(const rush_tensor& root);

  // A node calls these for each reference that it holds.
  void visit(const Tensor& tensor);
  void visit(const Ref<Node>& node);
  void visit_host_object(void* object, rush_destructor destroy);

 private:
  void visit_members(const rush_tensor& tensor);

  const rush_host_visitor visitor_;
  void* const state_;
  const uint32_t id_;
  Node* pending_ = nullptr;
  int status_ = 0;
};

}  // namespace rush
