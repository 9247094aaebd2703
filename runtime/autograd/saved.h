// The tensors that a node keeps for its backward step.
#pragma once

#include <mutex>

#include "autograd/node.h"

namespace rush {

class SavedTensors {
 public:
  // Each of these adds one entry. The tensor may be null.
  void add_input(const Tensor& tensor);
  void add_meta(const Tensor& tensor);
  // The node must not own itself, so an output gets its history back only when it is used.
  void add_output(const Tensor& tensor, int64_t output);

  // Throws if any has been overwritten, or freed by an earlier pass.
  Tensors take(Node& owner, bool with_history, bool retains);
  void visit_members(OwnershipTraversal& traversal) const;

 private:
  static constexpr int64_t kNotAnOutput = -1;
  struct Entry {
    Tensor tensor;
    int64_t version = 0;
    int64_t output = kNotAnOutput;
  };
  void add_elements(const Tensor& tensor, int64_t output);

  std::mutex mutex_;
  List<Entry, 2> entries_;
  bool holds_elements_ = false, is_freed_ = false;
};

}  // namespace rush
