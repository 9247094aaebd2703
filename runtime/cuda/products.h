// Matrix products on a card.
#pragma once

#include "core/tensor.h"

namespace rush::cuda {

// result = alpha * left @ right + beta * addend, for matrices or batches that broadcast.
//
// The result has unbroken rows or columns, and is apart from `left` and `right`. The addend is
// apart from it or the very same elements. The result may be float32 if they are of half precision.
void multiply(const Tensor& result, const Tensor& left, const Tensor& right,
              const OptionalTensor& addend = {}, const Scalar& beta = Scalar(int64_t{1}),
              const Scalar& alpha = Scalar(int64_t{1}));

}  // namespace rush::cuda
