// Part of gemm_typed.h, for float32 on AVX-512: products of bfloat16, two to an instruction.

// In assembly, so that the rest of the file needs no more than AVX-512's common parts.
RUSH_INLINE VECTOR multiply_add_pairs(VECTOR a, VECTOR b, VECTOR sums) {
  __asm__("vdpbf16ps %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
  return sums;
}

#define OUTER(name) RUSH_JOIN(name, pairs)
#define MULTIPLY_ADD multiply_add_pairs
#include "kernels/gemm_outer.h"

static void join_pairs(int64_t count, uint32_t* restrict pairs, const uint16_t* first,
                       const uint16_t* second) {
  if (second == NULL) {
    for (int64_t i = 0; i < count; ++i) pairs[i] = first[i];
  } else {
    for (int64_t i = 0; i < count; ++i) pairs[i] = first[i] | (uint32_t)second[i] << 16;
  }
}

static const rush_gemm_pair_kernels pair_kernels = {
    {sizeof(T), LANES, TILE_ROWS, TILE_COLUMNS, outer_pairs, NULL, NULL, NAME(pack_a),
     NAME(pack_b)},
    join_pairs,
};
