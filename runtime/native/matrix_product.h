#pragma once

#include "native/native.h"

namespace rush::native {

// beta * addend + alpha * left @ right, for two matrices or two batches of them.
RUSH_NATIVE Tensor matrix_product(Target out, const Tensor& left, const Tensor& right,
                                  const OptionalTensor& addend, const Scalar& beta,
                                  const Scalar& alpha);

}  // namespace rush::native
