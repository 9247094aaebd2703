// Convolution over one to three spatial dimensions, in float32, float64 and int64. The registry
// checks the arguments. Elements outside the input count as zeros.
#pragma once

#include "native/native.h"

namespace rush::native {

// `padding` is what lies before the first element, and `extent` is the result's spatial shape.
RUSH_NATIVE Tensor convolve(const Tensor& input, const Tensor& weight, const OptionalTensor& bias,
                            const Ints& stride, const Ints& padding, const Ints& dilation,
                            int64_t groups, bool transposed, const Ints& extent);
// Terms whose sum over dimension 0 is the gradient of a plain convolution's weight.
RUSH_NATIVE Tensor correlate(const Tensor& input, const Tensor& output_grad, const Ints& stride,
                             const Ints& padding, const Ints& dilation, int64_t groups,
                             const Ints& kernel);

}  // namespace rush::native
