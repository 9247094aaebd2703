// Kernels that move elements to and from the places that indices pick out.
#ifndef RUSH_KERNELS_INDEXING_H
#define RUSH_KERNELS_INDEXING_H

#include "kernels/isa.h"
#include "kernels/types.h"

#ifdef __cplusplus
extern "C" {
#endif

// The operands of a tile: the side that is walked in order, the side that is indexed, and the
// int64 indices.
enum { RUSH_PLAIN, RUSH_PICKED, RUSH_INDEX, RUSH_PICK_OPERANDS };

// How an index becomes a place.
typedef struct {
  int64_t wrap;          // Added to a negative index.
  int64_t first, count;  // The indices to act on. Others are passed over.
  int64_t stride;        // In bytes.
} rush_pick_rule;

typedef struct {
  int64_t rows, columns;
  char* data[RUSH_PICK_OPERANDS];
  int64_t row_strides[RUSH_PICK_OPERANDS], column_strides[RUSH_PICK_OPERANDS];  // In bytes.
  rush_pick_rule rule;
} rush_pick_tile;

// Works in row-major order. Returns whether it passed over an index.
typedef bool (*rush_pick_fn)(const rush_pick_tile* tile);

typedef struct {
  // Indexed by log2 of the element's size.
  rush_pick_fn take[5], put[5];
  // Indexed by dtype code.
  rush_pick_fn add[RUSH_DTYPE_SLOTS], multiply[RUSH_DTYPE_SLOTS];
  rush_pick_fn maximum[RUSH_DTYPE_SLOTS], minimum[RUSH_DTYPE_SLOTS];  // Of int64 and full floats.
  // Whether every index is at least `lowest` and below `limit`.
  bool (*all_within)(int64_t count, const int64_t* indices, int64_t lowest, int64_t limit);
  // Adds `stride` times each index, with `size` added to a negative one, or sets if `is_first`.
  void (*add_offsets)(int64_t count, const int64_t* indices, int64_t size, int64_t stride,
                      bool is_first, int64_t* offsets);
  int64_t (*count_true)(int32_t length, const rush_bool* mask);
  // Writes `first` plus the position of each of the first `count` true elements.
  void (*list_true)(int64_t length, const rush_bool* mask, int64_t first, int64_t count,
                    int64_t* positions);
  // Leaves the remainders in `positions`, which are below 2^52 and not negative.
  void (*divide)(int64_t count, int64_t* positions, int64_t divisor, int64_t* quotients);
} rush_indexing_kernels;

RUSH_ISA_DECLARE(rush_indexing_kernels, rush_indexing);

#ifdef __cplusplus
}
#endif

#endif
