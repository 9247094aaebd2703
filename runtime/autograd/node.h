// One step of a backward pass.
#pragma once

#include <memory>
#include <vector>

#include "core/context.h"
#include "core/tensor.h"

namespace rush {

struct Hook;
class OwnershipTraversal;

// What the gradient of one of a node's outputs must look like.
struct OutputShape {
  Ints sizes;
  DType dtype;
  Device device;
};

// One run of a node.
struct Step {
  const Context& context;    // For ops.
  const Context& host;       // For the host's callbacks.
  bool retains_graph;        // Whether saved tensors must stay.
  Tensors grads;             // One for each output, null where none arrived.
  List<bool, 8> is_needed;   // One for each input.
  Tensors input_grads = {};  // One for each input, for the node to fill.
};

}  // namespace rush

struct rush_node {
  enum class Kind : int8_t { op, custom, sink };

  explicit rush_node(Kind kind) : kind(kind) {}
  virtual ~rush_node();
  virtual const char* name() const = 0;
  virtual void rename(const char*) {}
  virtual void run(rush::Step& step) = 0;
  // Reports the references that it holds beyond `inputs` and `hooks`.
  virtual void visit_members(rush::OwnershipTraversal&) const {}

  // Call once the inputs are known. A pass runs nodes from the latest to the earliest.
  void take_sequence_number();
  void add_output(const rush_tensor& tensor) {
    outputs.push_back({tensor.sizes, tensor.dtype, tensor.device});
  }

  rush::RefCount refs;
  const Kind kind;
  std::atomic<bool> has_hooks{false};
  uint64_t sequence = 0;
  rush::List<rush::Edge, 2> inputs;
  rush::List<rush::OutputShape, 1> outputs;
  std::vector<std::shared_ptr<rush::Hook>> hooks;  // See hooks.h.
  rush_node* next_in_worklist = nullptr;           // While it awaits destruction or traversal.
  uint32_t traversal_id = 0, visit_count = 0;      // See ownership.h.
};
