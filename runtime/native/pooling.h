// The maxima of windows in planes, which are the last two dimensions.
#pragma once

#include "native/native.h"

namespace rush::native {

// The values, and each one's index in its plane: int32 for float32 on the CPU, and otherwise int64.
RUSH_NATIVE Tensors window_maxima(const Tensor& self, const Ints& kernel, const Ints& stride,
                                  const Ints& padding, const Ints& dilation, const Ints& extent);
// Planes of zeros in `shape`, with each value added at an index that window_maxima gave.
RUSH_NATIVE Tensor scatter_in_planes(const Tensor& values, const Tensor& indices,
                                     const Ints& shape);

}  // namespace rush::native
