// The instructions that feed and drive tensor cores, from compute capability 8.0. All the threads
// of a warp make each call together. Below, g is lane / 4 and t is 2 * (lane % 4).
#pragma once

#include "cuda/kernels/typed.h"

#ifdef __CUDA_ARCH__
#if RUSH_DTYPE == 5
#define RUSH_HALF "f16"
#else
#define RUSH_HALF "bf16"
#endif

namespace rush::cuda {

RUSH_INLINE uint32_t shared_address(const void* pointer) {
  return uint32_t(__cvta_generic_to_shared(pointer));
}

// Starts to copy 16 bytes to shared memory, or zeros unless `is_real`.
RUSH_INLINE void start_copy(void* to, const void* from, bool is_real) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)),
               "l"(__cvta_generic_to_global(from)), "r"(is_real ? 16 : 0)
               : "memory");
}

// Waits for this thread's own copies.
RUSH_INLINE void finish_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }

// Loads four 8 x 8 matrices, whose rows lanes 8i to 8i + 7 point to. A lane gets columns t and t +
// 1 of row g of each, or with `kTransposes` rows t and t + 1 of column g.
template <bool kTransposes>
RUSH_INLINE void load_matrices(uint32_t* x, const void* row) {
  if constexpr (kTransposes) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
                 : "r"(shared_address(row))
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
                 : "r"(shared_address(row))
                 : "memory");
  }
}

// c += a @ b, for 16 x 16 by 16 x 8. A lane holds the pairs that start at
//   a: (g, t), (g + 8, t), (g, t + 8), (g + 8, t + 8), along rows;
//   b: (t, g), (t + 8, g), down columns;
//   c: (g, t), (g + 8, t), along rows.
template <class Half>
RUSH_INLINE void multiply_add(float* c, const uint32_t* a, const uint32_t* b) {
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." RUSH_HALF "." RUSH_HALF
               ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
               : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

// The first goes in the lower half.
template <class Half>
RUSH_INLINE uint32_t paired(float first, float second) {
  uint32_t pair;
  asm("cvt.rn." RUSH_HALF "x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  return pair;
}

}  // namespace rush::cuda
#endif
