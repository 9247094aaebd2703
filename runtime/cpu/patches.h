// The windows of a 2-D convolution as the rows of a matrix, for images whose channels come last.
#pragma once

#include <array>

#include "core/tensor.h"

namespace rush {

struct Patches {
  using Pair = std::array<int64_t, 2>;

  // Whether the images are that matrix already.
  bool are_pixels() const {
    return kernel == Pair{1, 1} && stride == Pair{1, 1} && padding == Pair{0, 0};
  }
  // Writes `count` rows, from the row `first`. `images` is [batch, height, width, channels].
  void gather(const rush_tensor& images, int64_t first, int64_t count, float* to) const;

  Pair kernel, stride, padding, dilation;
  Pair extent;  // Of the result.
};

}  // namespace rush
