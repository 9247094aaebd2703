#include "native/concatenate.h"

#include "core/copy.h"
#include "core/geometry.h"
#include "cpu/loop_nest.h"
#include "cpu/parallel.h"

namespace rush::native {
namespace {

constexpr int64_t kGrainBytes = 131072;
// All pieces write to a band of rows while it is in the cache.
constexpr int64_t kBandBytes = 32768;

bool is_passed_over(const rush_tensor& tensor) { return tensor.rank() == 1 && tensor.numel == 0; }

// The stride that walks some dimensions as one, if there is such a stride.
std::optional<int64_t> merged_stride(const rush_tensor& tensor, std::span<const int64_t> dims) {
  int64_t stride = 1, count = 1;
  for (int64_t d : dims) {
    if (tensor.sizes[d] == 1) continue;
    if (count == 1) stride = tensor.strides[d];
    if (tensor.strides[d] != stride * count) return std::nullopt;
    count *= tensor.sizes[d];
  }
  return stride;
}

// The result is a matrix whose rows cross every input. An input fills some of its columns.
struct Piece {
  int64_t first_column, end_column;
  Block from;
};

void copy_rectangle(std::span<const Piece> pieces, const Block& result, int64_t row, int64_t rows,
                    int64_t column, int64_t end_column) {
  const auto at = [&](Block block, int64_t its_column) {
    block.data += row * block.row_stride + its_column * block.column_stride;
    return block;
  };
  auto piece = std::ranges::upper_bound(pieces, column, {}, &Piece::end_column);
  for (; piece != pieces.end() && piece->first_column < end_column; ++piece) {
    const int64_t first = std::max(column, piece->first_column);
    const int64_t columns = std::min(end_column, piece->end_column) - first;
    const Block to = at(result, first), from = at(piece->from, first - piece->first_column);
    if (rows == 1 && from.dtype == to.dtype && from.has_unbroken_rows()) {
      std::memcpy(to.data, from.data, columns * to.column_stride);
    } else {
      move_block(rows, columns, to, from);
    }
  }
}

void copy_pieces(std::span<const Piece> pieces, const rush_tensor& result, int64_t width) {
  const Block whole = Block::dense(result.data(), result.dtype, width);
  const int64_t band = std::max<int64_t>(16, kBandBytes / whole.row_stride);
  parallel_for(result.numel, kGrainBytes / whole.column_stride, [&](int64_t begin, int64_t end) {
    while (begin < end) {
      const int64_t column = begin % width, columns = std::min(width - column, end - begin);
      const int64_t rows = columns < width ? 1 : std::min(band, (end - begin) / width);
      copy_rectangle(pieces, whole, begin / width, rows, column, column + columns);
      begin += rows * columns;
    }
  });
}

Ints joined_sizes(const Tensors& tensors, const rush_tensor& model, int64_t dim) {
  Ints sizes = model.sizes;
  sizes[dim] = 0;
  for (int64_t i = 0; i < tensors.size(); ++i) {
    const rush_tensor& tensor = *tensors[i];
    if (is_passed_over(tensor)) continue;
    bool matches = tensor.rank() == model.rank();
    for (int64_t d = 0; matches && d < model.rank(); ++d) {
      matches = d == dim || tensor.sizes[d] == model.sizes[d];
    }
    if (!matches) {
      fail(RUSH_RUNTIME_ERROR, "sizes of tensors must match except in dimension ", dim,
           ", but got ", model.sizes, " and then ", tensor.sizes, " for tensor number ", i);
    }
    if (__builtin_add_overflow(sizes[dim], tensor.sizes[dim], &sizes[dim])) {
      fail(RUSH_RUNTIME_ERROR, "the result has too many elements");
    }
  }
  return sizes;
}

}  // namespace

Tensor concatenate(const Tensors& tensors, int64_t dim) {
  if (tensors.empty()) fail(RUSH_VALUE_ERROR, "expected a non-empty list of tensors");
  const rush_tensor* model = nullptr;
  DType dtype = tensors[0]->dtype;
  bool channels_last = true;
  for (int64_t i = 0; i < tensors.size(); ++i) {
    const rush_tensor& tensor = *tensors[i];
    if (tensor.rank() == 0) {
      fail(RUSH_RUNTIME_ERROR, "zero-dimensional tensor (at position ", i,
           ") cannot be concatenated");
    }
    if (tensor.dtype != dtype) dtype = promote_types(dtype, tensor.dtype);
    if (!model && !is_passed_over(tensor)) model = &tensor;
    channels_last = channels_last && looks_channels_last(tensor);
  }
  if (!model) return empty({0}, dtype, tensors[0]->device);
  dim = wrap_dim(dim, model->rank());
  const Ints sizes = joined_sizes(tensors, *model, dim);
  const Ints order = dimension_order(sizes.size(), channels_last);
  Tensor result = empty(sizes, dtype, model->device);
  if (channels_last) result->set_geometry(sizes, strides_in_order(sizes, order), 0);
  if (result->numel == 0) return result;

  const int64_t* outer = std::find(order.begin(), order.end(), dim) + 1;
  const int64_t step = result->strides[dim];
  List<Piece, 8> pieces;
  int64_t column = 0;
  for (const Tensor& tensor : tensors) {
    if (tensor->numel == 0) continue;
    const int64_t end_column = column + tensor->sizes[dim] * step, item = item_size(tensor->dtype);
    const auto across = merged_stride(*tensor, {order.begin(), outer});
    const auto down = merged_stride(*tensor, {outer, order.end()});
    if (tensor->device != result->device) fail_mixed_devices(result->device, tensor->device);
    if (across && down && !tensor->has_bits() && !is_card(result->device)) {
      pieces.push_back(
          {column, end_column, {tensor->data(), tensor->dtype, *down * item, *across * item}});
    } else {
      copy_elements(tensor_on(result->storage, dtype, tensor->sizes, result->strides, column),
                    tensor);
    }
    column = end_column;
  }
  if (!pieces.empty()) copy_pieces({pieces.begin(), pieces.end()}, *result, column);
  return result;
}

}  // namespace rush::native
