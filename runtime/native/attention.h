// Scaled dot-product attention in float32 and float64, on [batch, heads, length, features].
//
// Consecutive query heads share a key head. `mask`, which is added to the scores, and `kept`, which
// says what dropout spares, have the scores' whole shape. The registry checks the arguments.
#pragma once

#include "native/native.h"

namespace rush::native {

RUSH_NATIVE Tensor attend(const Tensor& query, const Tensor& key, const Tensor& value,
                          const OptionalTensor& mask, const OptionalTensor& kept, double kept_scale,
                          bool is_causal, double scale);
// The gradients of the query, the key and the value.
RUSH_NATIVE Tensors attend_backward(const Tensor& grad, const Tensor& query, const Tensor& key,
                                    const Tensor& value, const OptionalTensor& mask,
                                    const OptionalTensor& kept, double kept_scale, bool is_causal,
                                    double scale);

}  // namespace rush::native
