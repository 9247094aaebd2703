// Higher derivatives of a fused op. When its backward pass is itself recorded, the op is computed
// again from plain ops, and those are differentiated.
#pragma once

#include "native/native.h"

namespace rush::native {

RUSH_NATIVE inline bool is_recording(const Context& context) { return context.records(); }
// An alias of each tensor that is given, so that one passed twice gets two gradients.
RUSH_NATIVE Tensors stand_ins(const Context& context, const Tensors& tensors);
// A gradient for each of `inputs` that needs one. An output with no gradient is left out.
RUSH_NATIVE Tensors pull_back(const Context& context, const Tensors& outputs, const Tensors& grads,
                              const Tensors& inputs);
// An item that may be absent.
RUSH_NATIVE inline OptionalTensor optional_item(const Tensors& tensors, int64_t index) {
  return index < tensors.size() ? tensors[index] : Tensor();
}

}  // namespace rush::native
