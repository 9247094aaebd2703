// Gradients of writes through views.
#pragma once

#include "autograd/node.h"

namespace rush {

// Applies ordinary ops to `base` to get the shape, strides, dtype and bits of `view`, at `offset`.
Tensor replay_view(const Context& context, Tensor base, const rush_tensor& view, int64_t offset);
// The new history of the base of `view`, whose elements have been replaced by those from `written`.
Edge write_through_view(const rush_tensor& view, Edge written);

}  // namespace rush
