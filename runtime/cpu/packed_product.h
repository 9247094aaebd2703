// Products with a float32 weight that is laid out once, in the order that the kernel reads it.
#pragma once

#include <functional>
#include <optional>

#include "cpu/patches.h"
#include "kernels/gemm.h"

namespace rush {

// `weight` is [outputs, inputs]. The result has that shape, but only PackedProduct can read it.
// It is cut into strips of outputs, and each strip into blocks of `depth` inputs.
Tensor pack_weight(const Tensor& weight);
Tensor pack_weight(const Tensor& weight, int64_t depth);
constexpr int64_t kStrip = 64;

// For a convolution's weight, where its stride and dilation are 1.
bool suits_winograd(const Ints& sizes);
Tensor pack_for_winograd(const Tensor& weight);

// result = input @ weight.T + bias. All are contiguous, and `bias` may be null.
struct PackedProduct {
  // Is shown each block of the result while that is still in the cache.
  using Then = std::function<void(int64_t row, int64_t rows, int64_t column, int64_t columns)>;
  void run(const Then& then) const;
  void run_winograd(const Then& then) const;
  float convolve_element(int64_t image, int64_t y, int64_t x, int64_t channel) const;
  // The start of a product with the strip that begins at `column`, and the step to its next block.
  rush_gemm_block strip_block(int64_t rows, int64_t column) const;
  static void multiply_next(rush_gemm_block& block);

  Tensor input, packed, bias;
  float* result = nullptr;
  std::optional<Patches> patches = {};  // If set, these of `input` stand in its place.
  Tensor kernel = {};                   // A convolution's unpacked weight.
};

}  // namespace rush
