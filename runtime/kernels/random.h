// The Mersenne Twister, and the distributions that are made from its 32-bit words.
#ifndef RUSH_KERNELS_RANDOM_H
#define RUSH_KERNELS_RANDOM_H

#include "kernels/isa.h"
#include "kernels/types.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { RUSH_TWISTER_WORDS = 624, RUSH_NORMAL_GROUP = 16 };

// Makes `count` numbers. One of 64 bits takes two words, the high one first.
typedef void (*rush_distribution_fn)(int64_t count, const uint32_t* words, void* numbers,
                                     rush_param first, rush_param second);

typedef struct {
  // Replaces the state with the next.
  void (*twist)(uint32_t* state);
  // Turns words of the state into random words.
  void (*temper)(int64_t count, const uint32_t* state, uint32_t* words);

  // From `first` up to `second`.
  rush_distribution_fn uniform_f32, uniform_f64;
  // With mean `first` and deviation `second`, by Box and Muller's method. In the first two, `count`
  // is a multiple of RUSH_NORMAL_GROUP, and each number pairs with the one half a group away. In
  // the third, `count` is even and neighbours pair.
  rush_distribution_fn normal_f32, normal_f64, normal_pairs_f64;
  // With mean `first`, and never 0 in the type whose least positive number is `second`.
  rush_distribution_fn exponential_f64;
  // The int64 `first`, plus one word or two modulo `second`. For one word the modulus is at most
  // 2^31. For two it is unsigned, and 0 stands for 2^64.
  rush_distribution_fn narrow_integers, wide_integers;
} rush_random_kernels;

RUSH_ISA_DECLARE(rush_random_kernels, rush_random);

#ifdef __cplusplus
}
#endif

#endif
