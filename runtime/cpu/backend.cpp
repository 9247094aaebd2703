#include "cpu/backend.h"

#include "cpu/allocator.h"
#include "cpu/eagerly.h"
#include "cpu/loop_nest.h"
#include "cpu/parallel.h"

namespace rush {
namespace {

constinit CpuBackend the_backend;

// Flips the sign of the floating-point number that ends `end` bytes into each element.
void flip_signs(int64_t rows, int64_t columns, const Block& block, int64_t end) {
  for (int64_t row = 0; row < rows; ++row) {
    char* top_bytes = block.data + row * block.row_stride + end - 1;
    for (int64_t i = 0; i < columns; ++i) top_bytes[i * block.column_stride] ^= '\x80';
  }
}

void copy_contiguous(const rush_tensor& to, const rush_tensor& from) {
  const rush_convert_fn convert = converter(to.dtype, from.dtype);
  parallel_for(to.numel, 2 * kThreadElements, [&](int64_t begin, int64_t end) {
    convert(end - begin, to.data() + begin * item_size(to.dtype),
            from.data() + begin * item_size(from.dtype));
  });
}

}  // namespace

Backend* const kCpuBackend = &the_backend;

void* CpuBackend::allocate(int64_t bytes) { return allocate_host(bytes); }
void CpuBackend::free(void* memory, size_t bytes) noexcept { free_host(memory, bytes); }

void CpuBackend::copy(const rush_tensor& to, const rush_tensor& from) {
  if (to.numel == 0) return;
  const Eagerly eagerly;
  const bool is_complex = category(to.dtype) == Category::complex;
  const bool negates = to.is_neg != from.is_neg && is_inexact(to.dtype);
  const bool negates_imag = is_complex && negates != (to.is_conj != from.is_conj);
  if (to.is_contiguous && from.is_contiguous && to.numel == from.numel && !negates &&
      !negates_imag) {
    return copy_contiguous(to, from);
  }
  const int64_t item = item_size(to.dtype);
  const rush_tensor* const operands[] = {&to, &from};
  const LoopNest nest(operands, kTileBytes / item);
  parallel_for(nest.tile_count(), nest.tiles_for(kThreadElements), [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      const Tile tile = nest.tile(index);
      const Block written = nest.block(tile, 0);
      move_block(tile.rows, tile.columns, written, nest.block(tile, 1));
      if (negates) flip_signs(tile.rows, tile.columns, written, is_complex ? item / 2 : item);
      if (negates_imag) flip_signs(tile.rows, tile.columns, written, item);
    }
  });
}

}  // namespace rush
