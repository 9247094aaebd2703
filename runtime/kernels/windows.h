// Kernels for work on sliding windows: convolution, pooling and resampling.
#ifndef RUSH_KERNELS_WINDOWS_H
#define RUSH_KERNELS_WINDOWS_H

#include "kernels/isa.h"
#include "kernels/types.h"

#ifdef __cplusplus
extern "C" {
#endif

// c[places[i]][j] = the sum over s of a[rows[i] + steps[s]] * b[s][j], for i < m and s < k.
// A row of `b` or `c` is `vectors` whole vectors.
typedef struct {
  int64_t m, k;
  int vectors;
  const void* a;
  const int64_t *rows, *steps;
  const void* b;
  void* c;
  const int64_t* places;
  const void* addend;  // A row that is added to each. If it is null, what `c` holds is added.
  bool is_lanewise;    // Column j reads `a` j elements further on.
} rush_window_product;

// The part of a window that lies inside the plane, along one axis.
typedef struct {
  int64_t first, count;
} rush_window_span;

// The planes lie side by side, one in each lane. An index is an integer as wide as an element.
typedef struct {
  int64_t height, width;  // Of the results.
  const rush_window_span *rows, *columns;
  int64_t source_width, row_step, column_step;
  const void* source;
  void *values, *indices;
  int64_t pixel_stride;  // Of all three.
} rush_window_maxima;

// Row i of the result is the sum, for t from starts[i] up to starts[i + 1], of weights[t] times
// row places[t] of the source.
typedef struct {
  const int64_t *starts, *places;
  const double* weights;
} rush_mixture;

typedef struct {
  int lanes, most_vectors;
  void (*product)(const rush_window_product* work);
  void (*maxima)(const rush_window_maxima* work);
  // Zeroes a plane of `area` elements, and adds each value at its index.
  void (*scatter)(int64_t area, void* plane, int64_t count, const void* values,
                  const void* indices);
  void (*mix)(const rush_mixture* mixture, int64_t begin, int64_t end, int64_t row_length,
              void* result, const void* source);
} rush_window_kernels;

typedef struct {
  const rush_window_kernels *f32, *f64, *i64;
} rush_window_table;

RUSH_ISA_DECLARE(rush_window_table, rush_windows);

#ifdef __cplusplus
}
#endif

#endif
