// Kernels that put elements in order.
//
// An element's key is an int64 that compares as the element does. Every NaN has the greatest key,
// and the two zeros share one. An item holds the leading bits of a key above the element's
// position. So items are distinct, and one unstable sort of them is a stable sort for every dtype.
#ifndef RUSH_KERNELS_SORTING_H
#define RUSH_KERNELS_SORTING_H

#include "kernels/isa.h"
#include "kernels/types.h"

#ifdef __cplusplus
extern "C" {
#endif

// An item is RUSH_ITEM_BIAS plus a number of this many bits. That makes it a normal double too,
// which more instruction sets can compare.
enum { RUSH_ITEM_BITS = 62 };
#define RUSH_ITEM_BIAS ((int64_t)1 << 52)

typedef struct {
  int64_t least, greatest;
} rush_key_range;

// The kernels of one dtype. `flip` is 0, or -1 to complement the keys, which reverses their order.
typedef struct {
  rush_key_range (*make_keys)(int64_t count, const void* elements, int64_t flip, int64_t* keys);
  // Marks the elements whose keys are at most that of the element `bound`.
  void (*mark_up_to)(int64_t count, const void* elements, int64_t flip, const void* bound,
                     rush_bool* marks);
  int64_t (*count_nans)(int64_t count, const void* elements);
} rush_key_kernels;

typedef struct {
  rush_key_kernels of[RUSH_DTYPE_SLOTS];  // Indexed by dtype code. Complex numbers have none.
  // Turns the keys of the positions from `first` into items. Each loses `dropped_bits` bits of its
  // distance from `least`.
  void (*make_items)(int64_t count, int64_t* keys, int64_t least, int dropped_bits,
                     int position_bits, int64_t first);
  int64_t (*count_below)(int64_t count, const int64_t* items, int64_t bound);
  // Splits the items into lesser and greater ones, and returns how many are lesser. `spare` is
  // working memory for `count` items.
  int64_t (*split)(int64_t count, int64_t* items, int64_t* spare);
  // Moves the items of the ranks from `first` up to `last` to their sorted places.
  void (*sort)(int64_t count, int64_t* items, int64_t* spare, int64_t first, int64_t last);
} rush_sorting_kernels;

RUSH_ISA_DECLARE(rush_sorting_kernels, rush_sorting);

#ifdef __cplusplus
}
#endif

#endif
