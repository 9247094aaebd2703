// The cross entropy of rows of float32 or float64 logits, which never stores their softmax.
#pragma once

#include "native/native.h"

namespace rush::native {

// The loss, and what the backward pass needs to know of each row.
RUSH_NATIVE Tensors row_cross_entropy(const Tensor& logits, const Tensor& targets,
                                      const OptionalTensor& weight, int64_t reduction,
                                      int64_t ignore_index);
RUSH_NATIVE Tensor row_cross_entropy_backward(const Tensor& grad, const Tensor& logits,
                                              const Tensor& targets, const OptionalTensor& weight,
                                              int64_t reduction, int64_t ignore_index,
                                              const Tensor& spreads);

}  // namespace rush::native
