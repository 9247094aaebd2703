// One recurrent layer over whole sequences, in float32 and float64. `kind` is "tanh", "relu", "gru"
// or "lstm", and `gates` is the input's share of them, as [steps, batch, gates * size].
#pragma once

#include "native/native.h"

namespace rush::native {

// Each step's hidden state, the last cell state, and two tensors for the backward pass.
RUSH_NATIVE Tensors recur(std::string_view kind, const Tensor& gates, const Tensor& hidden,
                          const OptionalTensor& cell, const Tensor& weight,
                          const OptionalTensor& bias);
// The gradients of the input's share of the gates, of the hidden state's share, and of the two
// starting states.
RUSH_NATIVE Tensors recur_backward(std::string_view kind, const Tensor& grad,
                                   const OptionalTensor& last_cell_grad, const Tensor& hidden,
                                   const OptionalTensor& cell, const Tensor& weight,
                                   const Tensor& hiddens, const Tensor& cells, const Tensor& saved);

}  // namespace rush::native
