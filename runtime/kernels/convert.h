// Kernels that move elements: between dtypes, and between layouts.
#ifndef RUSH_KERNELS_CONVERT_H
#define RUSH_KERNELS_CONVERT_H

#include "kernels/half.h"
#include "kernels/isa.h"
#include "kernels/types.h"

#ifdef __cplusplus
extern "C" {
#endif

// Converts contiguous elements as Tensor.to does. The two sides may overlap only if they have the
// same dtype.
typedef void (*rush_convert_fn)(int64_t count, void* to, const void* from);

// Copies a matrix of elements. Strides are in bytes, and those of `from` may be 0. The two sides
// must not overlap.
typedef void (*rush_copy_2d_fn)(int64_t rows, int64_t columns, char* to, int64_t to_row_stride,
                                int64_t to_column_stride, const char* from, int64_t from_row_stride,
                                int64_t from_column_stride);

typedef struct {
  // Indexed by dtype code, [to][from].
  rush_convert_fn convert[RUSH_DTYPE_SLOTS][RUSH_DTYPE_SLOTS];
  // Indexed by log2 of the element's size.
  rush_copy_2d_fn copy_2d[5];
} rush_convert_kernels;

RUSH_ISA_DECLARE(rush_convert_kernels, rush_convert);

#ifdef __cplusplus
}
#endif

#endif
