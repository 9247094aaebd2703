// Backward passes.
#pragma once

#include "autograd/node.h"

namespace rush {

// Adds to the gradient of each leaf, or only of `inputs` if there are any.
void backward(const Context& context, const Tensors& outputs, const Tensors& output_grads,
              const Tensors& inputs, rush_backward_options options);
// The gradient of each input.
Tensors gradients(const Context& context, const Tensors& outputs, const Tensors& output_grads,
                  const Tensors& inputs, rush_backward_options options);

}  // namespace rush
