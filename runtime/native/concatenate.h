#pragma once

#include "native/native.h"

namespace rush::native {

// As cat: dtypes are promoted, and a tensor of shape [0] is passed over.
RUSH_NATIVE Tensor concatenate(const Tensors& tensors, int64_t dim);

}  // namespace rush::native
