// How the CPU backend calls the kernels that are generated from ops.yaml.
//
// Each op has a table for each instruction set, indexed by the dtype that it computes in. An entry
// that wider vectors would not speed up is null in all tables but the baseline's.
#ifndef RUSH_KERNELS_FAMILIES_H
#define RUSH_KERNELS_FAMILIES_H

#include "kernels/isa.h"
#include "kernels/types.h"

// A fold along a row keeps this many bytes of partial totals, whatever the instruction set.
#define RUSH_LANE_BYTES 128
// The most columns that a scan or a rowwise kernel is given to work down.
#define RUSH_MAX_LINES 512

// `data` is the output, then the inputs. The output may be one of the inputs. `position` is the
// index of the first element. Returns a bit for each assertion that failed.
typedef int32_t (*rush_pointwise_fn)(int64_t count, void* const* data, const rush_param* params,
                                     int64_t position);

// Matrices of one shape, with unbroken rows. Strides are in elements.
typedef struct {
  int64_t rows, columns;
  const void* inputs[RUSH_MAX_INPUTS];
  int64_t strides[RUSH_MAX_INPUTS];
  const rush_param* params;
} rush_tile;

// A vector of partial results. Only a reduction that picks an element has places.
typedef struct {
  void* values;
  int64_t* places;
} rush_totals;

// `first` is the place of the first element that is folded.
typedef void (*rush_fold_fn)(const rush_tile* tile, rush_totals totals, int64_t first);

typedef struct {
  rush_fold_fn rows;     // One total for each row.
  rush_fold_fn columns;  // One for each column.
  void (*merge)(int64_t size, rush_totals totals, rush_totals later, const rush_param* params);
  // `count` is how many elements each total is of. Null if the totals are the results.
  void (*finish)(int64_t size, void* values, int64_t count, const rush_param* params);
} rush_reduction_fns;

// The output overlaps no input.
typedef void (*rush_lines_fn)(const rush_tile* tile, void* output, int64_t output_stride);

typedef struct {
  rush_lines_fn rows;     // Each row is a line.
  rush_lines_fn columns;  // Each column is.
} rush_lines_fns;

typedef rush_pointwise_fn rush_pointwise_table[RUSH_DTYPE_SLOTS];
typedef const rush_reduction_fns* rush_reduction_table[RUSH_DTYPE_SLOTS];
typedef const rush_lines_fns* rush_lines_table[RUSH_DTYPE_SLOTS];

#endif
