#include "autograd/saved.h"

#include "autograd/history.h"
#include "autograd/ownership.h"
#include "autograd/release.h"

namespace rush {

void SavedTensors::add_elements(const Tensor& tensor, int64_t output) {
  if (!tensor) return entries_.push_back({});
  if (tensor->is_inference) {
    fail(RUSH_RUNTIME_ERROR, "an inference tensor cannot be saved for backward; clone it first");
  }
  entries_.push_back({alias(*tensor), tensor->version(), output});
  holds_elements_ = true;
}

void SavedTensors::add_input(const Tensor& tensor) {
  add_elements(tensor, kNotAnOutput);
  if (tensor) entries_.back().tensor->edge = current_edge(tensor);
}

void SavedTensors::add_meta(const Tensor& tensor) {
  entries_.push_back({tensor ? meta_of(*tensor) : Tensor()});
}

void SavedTensors::add_output(const Tensor& tensor, int64_t output) {
  add_elements(tensor, tensor && is_inexact(tensor->dtype) ? output : kNotAnOutput);
}

Tensors SavedTensors::take(Node& owner, bool with_history, bool retains) {
  Tensors tensors;
  const std::lock_guard lock(mutex_);
  if (is_freed_) {
    fail(RUSH_RUNTIME_ERROR,
         "Trying to backward through the graph a second time: the tensors that ", owner.name(),
         " saved have been freed. Pass retain_graph=True to the first pass to keep them");
  }
  for (const Entry& entry : entries_) {
    Tensor tensor = entry.tensor;
    if (tensor && tensor->storage && tensor->version() != entry.version) {
      fail(RUSH_RUNTIME_ERROR, "a tensor of shape ", tensor->sizes, " that ", owner.name(),
           " needs has been modified by an inplace operation: it is at version ",
           tensor->version().load(), ", not ", entry.version);
    }
    if (with_history && entry.output != kNotAnOutput) {
      tensor = alias(*tensor);
      tensor->edge = {Ref<Node>::share(&owner), entry.output};
    }
    tensors.push_back(std::move(tensor));
  }
  if (!retains && holds_elements_) {
    is_freed_ = true;
    entries_.clear();
    ++freed_node_count;
  }
  return tensors;
}

void SavedTensors::visit_members(OwnershipTraversal& traversal) const {
  for (const Entry& entry : entries_) traversal.visit(entry.tensor);
}

}  // namespace rush
