// A tensor's place in the graph.
//
// Its `edge` leads to the node that made it, or to its own sink if it is a leaf that needs a
// gradient. A view's edge holds only while `edge_version` is the version of its elements. After a
// write it is made again from the history of its `base`.
#pragma once

#include "autograd/node.h"

namespace rush {

inline bool requires_grad(const Tensor& tensor) {
  return tensor && (tensor->edge.node || (tensor->base && tensor->base->edge.node));
}
bool requires_grad(const Tensors& tensors);
bool is_leaf(const rush_tensor& tensor);

// Where the tensor's gradient goes. It has no node if the tensor is null or needs none.
Edge current_edge(const Tensor& tensor);
// Null for a leaf.
Node* grad_fn(const Tensor& tensor);

void set_history(rush_tensor& tensor, Edge edge);
void set_requires_grad(const Tensor& tensor, bool requires_grad);
// Gives the tensor other elements, and keeps its history.
void set_data(const Tensor& tensor, const rush_tensor& data);
void retain_grad(const Tensor& tensor);
bool retains_grad(const rush_tensor& tensor);
void detach_in_place(rush_tensor& tensor);

// Makes `view` follow the writes to `source`.
void link_view(const Context& context, rush_tensor& view, const Tensor& source, ViewOrigin origin);
// Throws if autograd could not follow a write to the tensor.
void check_recorded_write(const Tensor& tensor);
// The tensor's elements have been overwritten by what came from `edge`.
void record_write(rush_tensor& tensor, Edge edge);

}  // namespace rush
