// Optimiser steps that update a real parameter and its state in one pass.
#pragma once

#include "native/native.h"

namespace rush::native {

RUSH_NATIVE void descend(const Tensor& parameter, const Tensor& grad,
                         const OptionalTensor& momentum_buffer, bool is_first_step, double lr,
                         double momentum, double dampening, double weight_decay, bool nesterov,
                         bool maximize);
// `weight_decay` joins the gradient, and `shrink` scales the parameter.
RUSH_NATIVE void adapt(const Tensor& parameter, const Tensor& grad, const Tensor& mean,
                       const Tensor& spread, const OptionalTensor& peak, int64_t step, double lr,
                       double beta1, double beta2, double eps, double weight_decay, double shrink,
                       bool maximize);

}  // namespace rush::native
