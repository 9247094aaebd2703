#pragma once

#include "native/native.h"

namespace rush::native {

// Fills a new, dense bool tensor with the draws that PyTorch's `bernoulli_(chance)` makes.
RUSH_NATIVE Tensor fill_trials(const Context& context, const Tensor& written, double chance);

}  // namespace rush::native
