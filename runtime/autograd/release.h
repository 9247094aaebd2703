// Releasing the graph of a loss after its backward pass, so that a stored loss costs little memory.
#pragma once

#include "autograd/node.h"

namespace rush {

// How many nodes have had their saved tensors freed by this thread's passes.
inline constinit thread_local uint64_t freed_node_count = 0;

// Replaces the tensor's history by a node that throws if it runs. Does nothing if anything else
// shares that history's last node.
void release_history(rush_tensor& tensor);

// Whether `release_history` made the node. It may stand for a path to any earlier one.
inline bool is_released(const Node& node) {
  return node.kind == Node::Kind::op && node.inputs.empty();
}

}  // namespace rush
