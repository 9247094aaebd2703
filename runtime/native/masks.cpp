// Finding the true elements of a mask.
#include <numeric>

#include "core/copy.h"
#include "cpu/parallel.h"
#include "native/index_operands.h"
#include "native/indexing.h"

namespace rush::native {
namespace {

constexpr int64_t kChunk = 32768;

}  // namespace

Tensor true_positions(const Tensor& given, int64_t rows) {
  if (is_card(given->device)) return cuda::true_positions(given, rows);
  const Tensor mask = packed(given);
  const rush_indexing_kernels& kernels = indexing_kernels();
  const rush_bool* flags = mask->data<rush_bool>();
  const int64_t chunks = ceil_div(mask->numel, kChunk);
  const auto length = [&](int64_t chunk) { return std::min(kChunk, mask->numel - chunk * kChunk); };

  Ints starts = Ints::filled(chunks + 1, 0);
  parallel_for(chunks, 8, [&](int64_t begin, int64_t end) {
    for (int64_t c = begin; c < end; ++c) {
      starts[c + 1] = kernels.count_true(length(c), flags + c * kChunk);
    }
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  Tensor positions = empty({rows, starts.back()}, DType::int64);
  if (positions->numel == 0) return positions;
  int64_t* last_row = positions->data<int64_t>() + (rows - 1) * starts.back();
  parallel_for(chunks, 2, [&](int64_t begin, int64_t end) {
    for (int64_t c = begin; c < end; ++c) {
      kernels.list_true(length(c), flags + c * kChunk, c * kChunk, starts[c + 1] - starts[c],
                        last_row + starts[c]);
    }
  });
  return positions;
}

Tensor true_coordinates(const Tensor& mask) {
  const int64_t rank = mask->rank();
  Tensor result = true_positions(mask, rank);
  const int64_t count = result->sizes[1];
  // Each pass splits the positions in the last column by the stride of one dimension.
  const int64_t grain = is_card(mask->device) ? count : kChunk / 2;
  parallel_for(rank > 1 ? count : 0, grain, [&](int64_t begin, int64_t end) {
    int64_t stride = mask->numel;
    for (int64_t d = 0; d < rank - 1; ++d) {
      stride /= mask->sizes[d];
      if (is_card(mask->device)) {
        cuda::divide_last_row(result, stride, d);
        continue;
      }
      int64_t* columns = result->data<int64_t>() + begin;
      indexing_kernels().divide(end - begin, columns + (rank - 1) * count, stride,
                                columns + d * count);
    }
  });
  result->set_geometry({count, rank}, {1, std::max<int64_t>(count, 1)}, 0);
  return result;
}

}  // namespace rush::native
