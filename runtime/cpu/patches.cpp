#include "cpu/patches.h"

#include <algorithm>

namespace rush {

void Patches::gather(const rush_tensor& images, int64_t first, int64_t count, float* to) const {
  const int64_t height = images.sizes[1], width = images.sizes[2], channels = images.sizes[3];
  const int64_t line = kernel[1] * channels;
  int64_t x = first % extent[1], y = first / extent[1] % extent[0];
  const float* image =
      images.data<float>() + first / (extent[0] * extent[1]) * height * width * channels;
  for (; count > 0; --count) {
    const int64_t top = y * stride[0] - padding[0], left = x * stride[1] - padding[1];
    const bool is_unbroken = dilation[1] == 1 && left >= 0 && left + kernel[1] <= width;
    for (int64_t i = 0; i < kernel[0]; ++i, to += line) {
      const int64_t row = top + i * dilation[0];
      const bool has_row = row >= 0 && row < height;
      if (has_row && is_unbroken) {
        std::copy_n(image + (row * width + left) * channels, line, to);
        continue;
      }
      for (int64_t j = 0; j < kernel[1]; ++j) {
        const int64_t column = left + j * dilation[1];
        if (has_row && column >= 0 && column < width) {
          std::copy_n(image + (row * width + column) * channels, channels, to + j * channels);
        } else {
          std::fill_n(to + j * channels, channels, 0.0f);
        }
      }
    }
    if (++x < extent[1]) continue;
    x = 0;
    if (++y < extent[0]) continue;
    y = 0;
    image += height * width * channels;
  }
}

}  // namespace rush
