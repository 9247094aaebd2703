#include "cpu/packed_product.h"

#include "cpu/gemm_internal.h"
#include "cpu/parallel.h"
#include "cpu/stage.h"

namespace rush {
namespace {

using matmul::divide_up, matmul::even_piece, matmul::round_up;

constexpr int64_t kDepth = 512;
constexpr int64_t kMostRows = 192, kStripsAtOnce = 4;
// Gathered patches share the second-level cache with the weights that pass through.
constexpr int64_t kMostGathered = 96 << 10, kFewestGatheredRows = 54;
// In multiplications.
constexpr int64_t kLeastWork = 1 << 17;

}  // namespace

Tensor pack_weight(const Tensor& weight) {
  return pack_weight(weight, even_piece(weight->sizes[1], kDepth, 4));
}

Tensor pack_weight(const Tensor& weight, int64_t depth) {
  const int64_t n = weight->sizes[0], k = weight->sizes[1];
  Tensor packed = empty({round_up(n, kStrip), k}, DType::float32);
  const rush_gemm_kernels& kernels = *matmul::kernel_table().f32;
  parallel_for(divide_up(n, kStrip), 1, [&](int64_t begin, int64_t end) {
    for (int64_t column = begin * kStrip; column < end * kStrip; column += kStrip) {
      for (int64_t at = 0; at < k; at += depth) {
        const float* from =
            weight->data<float>() + column * weight->strides[0] + at * weight->strides[1];
        kernels.pack_b(std::min(kStrip, n - column), std::min(depth, k - at),
                       packed->data<float>() + column * k + at * kStrip, from, weight->strides[0],
                       weight->strides[1]);
      }
    }
  });
  packed->set_geometry(weight->sizes, packed->strides, 0);
  return packed;
}

rush_gemm_block PackedProduct::strip_block(int64_t rows, int64_t column) const {
  rush_gemm_block block{};
  block.batch = 1;
  block.m = rows;
  block.n = std::min(kStrip, packed->sizes[0] - column);
  block.a_column_stride = block.addend_column_stride = 1;
  block.b = packed->data<float>() + column * packed->sizes[1];
  block.b_row_stride = matmul::kernel_table().f32->tile_columns;
  block.b_is_packed = true;
  block.alpha.f32 = block.beta.f32 = 1;
  return block;
}

void PackedProduct::multiply_next(rush_gemm_block& block) {
  block.next_b = static_cast<const float*>(block.b) + block.k * kStrip;
  matmul::kernel_table().f32->outer(&block);
  block.b = block.next_b;
}

void PackedProduct::run(const Then& then) const {
  if (patches && packed->sizes[1] != patches->kernel[0] * patches->kernel[1] * input->sizes[3])
    return run_winograd(then);
  const rush_gemm_kernels& kernels = *matmul::kernel_table().f32;
  const int64_t n = packed->sizes[0], k = packed->sizes[1];
  const int64_t m =
      patches ? input->sizes[0] * patches->extent[0] * patches->extent[1] : input->numel / k;
  const int64_t depth = even_piece(k, kDepth, 4), strips = divide_up(n, kStrip);
  const int64_t most_rows =
      std::clamp(kMostGathered / k, patches ? kFewestGatheredRows : kMostRows, kMostRows);
  const int64_t height = even_piece(m, most_rows, kernels.tile_rows);
  const auto multiply = [&](const float* rows, int64_t row, int64_t column) {
    rush_gemm_block block = strip_block(std::min(height, m - row), column);
    block.a_row_stride = k;
    block.c = result + row * n + column;
    block.c_row_stride = n;
    block.addend = bias ? bias->data<float>() + column : nullptr;
    for (int64_t at = 0; at < k; at += depth) {
      block.k = std::min(depth, k - at);
      block.a = rows + at;
      multiply_next(block);
      block.addend = block.c;
      block.addend_row_stride = n;
    }
  };
  const int64_t grain = divide_up(kLeastWork, (height + 8) * k * kStrip);
  parallel_for(divide_up(m, height) * strips, grain, [&](int64_t begin, int64_t end) {
    Buffer gathered;
    const float* rows = nullptr;
    for (int64_t count; begin < end; begin += count) {
      const int64_t row = begin / strips * height, column = begin % strips * kStrip;
      count = std::min({kStripsAtOnce, end - begin, strips - begin % strips});
      if (!patches) {
        rows = input->data<float>() + row * k;
      } else if (!rows || column == 0) {
        auto* room = reinterpret_cast<float*>(gathered.reserve(height * k * sizeof(float)));
        patches->gather(*input, row, std::min(height, m - row), room);
        rows = room;
      }
      for (int64_t i = 0; i < count; ++i) multiply(rows, row, column + i * kStrip);
      then(row, std::min(height, m - row), column, std::min(count * kStrip, n - column));
    }
  });
}

}  // namespace rush
