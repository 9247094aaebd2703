// Normalisation in float32 and float64. The registry checks the arguments. A backward pass may
// overwrite `grad`, if nothing else holds it.
#pragma once

#include "native/native.h"

namespace rush::native {

// Over the last `dims` dimensions. Gives the result, and each row's mean and reciprocal deviation.
RUSH_NATIVE Tensors normalise_rows(const Tensor& input, int64_t dims, const OptionalTensor& weight,
                                   const OptionalTensor& bias, double eps, bool centers);
// The input's gradient, and terms whose sum over dimension 0 stacks those of the weight and bias.
RUSH_NATIVE Tensors normalise_rows_backward(const Tensor& grad, const Tensor& input, int64_t dims,
                                            const OptionalTensor& weight, const Tensor& mean,
                                            const Tensor& rstd, bool centers);

// Over each group of channels in each item or, if `groups` is 0, over each channel in the whole
// batch. Gives the result, and the means and variances, which are `mean` and `variance` if given.
RUSH_NATIVE Tensors normalise_channels(const Tensor& input, int64_t groups,
                                       const OptionalTensor& weight, const OptionalTensor& bias,
                                       const OptionalTensor& mean, const OptionalTensor& variance,
                                       double eps);
// The input's gradient, and those of the weight and bias as terms: [2, channels, terms], or with
// groups [2, terms, channels].
RUSH_NATIVE Tensors normalise_channels_backward(const Tensor& grad, const Tensor& input,
                                                int64_t groups, const OptionalTensor& weight,
                                                const Tensor& mean, const Tensor& variance,
                                                double eps, bool has_fixed_moments);

}  // namespace rush::native
