// A 3x3 convolution makes each 2x2 tile of its result from 16 products in place of 36. Its
// transforms only add and halve, so it is about as accurate as the plain sum.
#include "kernels/winograd.h"

#include <cmath>

#include "core/copy.h"
#include "cpu/allocator.h"
#include "cpu/gemm_internal.h"
#include "cpu/isa.h"
#include "cpu/packed_product.h"
#include "cpu/parallel.h"

namespace rush {
namespace {

using matmul::divide_up, matmul::even_piece;

constexpr int64_t kRuns = 16, kWidestVector = 16, kMostChannels = 256, kMostTiles = 54;
constexpr float kZeros[kMostChannels] = {};

void transform_line(double* line, int step) {
  const double a = line[0], b = line[step], c = line[2 * step];
  line[step] = (a + b + c) / 2, line[2 * step] = (a - b + c) / 2, line[3 * step] = c;
}

}  // namespace

bool suits_winograd(const Ints& sizes) {
  // A larger weight costs more to read, in its new form, than the saved products.
  const auto fits = [](int64_t count) {
    return count % kWidestVector == 0 && count <= kMostChannels;
  };
  return fits(sizes[0]) && fits(sizes[1]) && sizes[2] == 3 && sizes[3] == 3;
}

Tensor pack_for_winograd(const Tensor& given) {
  const int64_t outputs = given->sizes[0], inputs = given->sizes[1];
  const Tensor weight = packed(given), runs = empty({outputs, kRuns * inputs}, DType::float32);
  parallel_for(outputs, 8, [&](int64_t begin, int64_t end) {
    for (int64_t pair = begin * inputs; pair < end * inputs; ++pair) {
      double tile[kRuns] = {};
      for (int i = 0; i < 9; ++i) tile[i / 3 * 4 + i % 3] = weight->data<float>()[pair * 9 + i];
      for (int i = 0; i < 3; ++i) transform_line(tile + 4 * i, 1);
      for (int i = 0; i < 4; ++i) transform_line(tile + i, 4);
      float* to = runs->data<float>() + pair / inputs * kRuns * inputs + pair % inputs;
      for (int i = 0; i < kRuns; ++i) to[i * inputs] = tile[i];
    }
  });
  return pack_weight(runs, inputs);
}

// The direct sum, for a result that is not finite: the transforms subtract an infinity from itself.
float PackedProduct::convolve_element(int64_t image, int64_t y, int64_t x, int64_t channel) const {
  const int64_t rows = input->sizes[1], columns = input->sizes[2], channels = input->sizes[3];
  const Ints& strides = kernel->strides;
  double sum = bias ? bias->data<float>()[channel] : 0;
  for (int tap = 0; tap < 9 && !std::isnan(sum); ++tap) {
    const int64_t row = y + tap / 3 - patches->padding[0];
    const int64_t column = x + tap % 3 - patches->padding[1];
    const bool is_inside = row >= 0 && row < rows && column >= 0 && column < columns;
    const float* pixel =
        is_inside ? input->data<float>() + ((image * rows + row) * columns + column) * channels
                  : kZeros;
    const float* weights =
        kernel->data<float>() + channel * strides[0] + tap / 3 * strides[2] + tap % 3 * strides[3];
    for (int64_t i = 0; i < channels && !std::isnan(sum); ++i)
      sum += double(pixel[i]) * weights[i * strides[1]];
  }
  return float(sum);
}

void PackedProduct::run_winograd(const Then& then) const {
  static constexpr const rush_winograd_table* kChoices[] = RUSH_ISA_CHOICES(rush_winograd);
  const rush_winograd_table& transforms = *kChoices[active_isa()];
  const rush_gemm_kernels& kernels = *matmul::kernel_table().f32;
  const int64_t n = packed->sizes[0], channels = input->sizes[3], strips = divide_up(n, kStrip);
  const int64_t height = patches->extent[0], width = patches->extent[1];
  const int64_t across = divide_up(width, 2), down = divide_up(height, 2);
  const int64_t tiles = input->sizes[0] * down * across;
  const int64_t most = even_piece(tiles, kMostTiles, kernels.tile_rows);
  // The margins keep the tiles from meeting in a few sets of the cache.
  const int64_t spread_stride = kRuns * channels + kWidestVector;

  const auto spread = [&](int64_t tile, float* to) {
    const int64_t image = tile / across / down, rows = input->sizes[1], columns = input->sizes[2];
    const int64_t top = tile / across % down * 2 - patches->padding[0];
    const int64_t left = tile % across * 2 - patches->padding[1];
    const float* pixels[kRuns];
    for (int i = 0; i < kRuns; ++i) {
      const int64_t y = top + i / 4, x = left + i % 4;
      const bool is_inside = y >= 0 && y < rows && x >= 0 && x < columns;
      pixels[i] =
          is_inside ? input->data<float>() + ((image * rows + y) * columns + x) * channels : kZeros;
    }
    transforms.spread(channels, to, pixels);
  };
  // Some tiles of one row.
  const auto collect = [&](int64_t tile, int64_t count, int64_t column, const float* sums) {
    const int64_t y = tile / across % down * 2, left = tile % across * 2;
    const int64_t first = (tile / across / down * height + y) * width + left;
    const int64_t columns = std::min(kStrip, n - column),
                  length = std::min(2 * count, width - left);
    float outside[kStrip];
    for (int64_t x = 0; x < length; x += 2, sums += kStrip) {
      float* pixels[4];
      for (int i = 0; i < 4; ++i) {
        const bool is_inside = y + i / 2 < height && x + i % 2 < length;
        pixels[i] = is_inside ? result + (first + i / 2 * width + x + i % 2) * n + column : outside;
      }
      if (transforms.collect(columns, pixels, sums, most * kStrip + kWidestVector,
                             bias ? bias->data<float>() + column : kZeros)) [[likely]]
        continue;
      for (int i = 0; i < 4; ++i) {
        for (int64_t k = 0; pixels[i] != outside && k < columns; ++k) {
          if (std::isfinite(pixels[i][k])) continue;
          pixels[i][k] =
              convolve_element(tile / across / down, y + i / 2, left + x + i % 2, column + k);
        }
      }
    }
    for (int i = 0; i < 2 && y + i < height; ++i) then(first + i * width, length, column, columns);
  };

  parallel_for(divide_up(tiles, most) * strips, 1, [&](int64_t begin, int64_t end) {
    const Scratch spread_memory(most * spread_stride * sizeof(float));
    const Scratch sum_memory(kRuns * (most * kStrip + kWidestVector) * sizeof(float));
    auto* spreads = reinterpret_cast<float*>(spread_memory.get());
    auto* sums = reinterpret_cast<float*>(sum_memory.get());
    for (int64_t task = begin; task < end; ++task) {
      const int64_t first = task / strips * most, column = task % strips * kStrip;
      const int64_t count = std::min(most, tiles - first);
      for (int64_t i = 0; (task == begin || column == 0) && i < count; ++i)
        spread(first + i, spreads + i * spread_stride);
      rush_gemm_block block = strip_block(count, column);
      block.k = channels;
      block.a_row_stride = spread_stride;
      block.c_row_stride = kStrip;
      for (int64_t run = 0; run < kRuns; ++run) {
        block.a = spreads + run * channels;
        block.c = sums + run * (most * kStrip + kWidestVector);
        multiply_next(block);
      }
      for (int64_t done = 0, part; done < count; done += part) {
        part = std::min(count - done, across - (first + done) % across);
        collect(first + done, part, column, sums + done * kStrip);
      }
    }
  });
}

}  // namespace rush
