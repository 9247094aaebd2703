#include "kernels/gemm.h"

#include <string.h>

#if RUSH_VECTOR_BYTES > 16
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define UNROLL _Pragma("GCC unroll 16")
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define NAME(name) RUSH_JOIN(name, SUFFIX)

// A tile's sums, one row of `b` and one element of `a` must fit in the registers together.
#ifdef __wasm__
// An engine keeps some registers for itself, and a product needs one before it is added.
#define FLOAT_TILE_ROWS 4
#else
#define FLOAT_TILE_ROWS 6
#endif
#define FLOAT_TILE_VECTORS (RUSH_VECTOR_BYTES == 64 || IS_ARM ? 4 : 2)
#ifdef __aarch64__
#define IS_ARM 1
#else
#define IS_ARM 0
#endif

// Memory that will soon be wanted. It need not exist.
typedef struct {
  uintptr_t address, step;
} ahead;

RUSH_INLINE ahead fetch(ahead next) {
  __builtin_prefetch((const void*)next.address, 0, 2);
  __builtin_prefetch((const void*)(next.address + next.step), 0, 2);
  return (ahead){next.address + 2 * next.step, next.step};
}

#define T float
#define SUFFIX f32
#define BITS 32
#define IS_FLOAT 1
#include "kernels/gemm_typed.h"

#define T double
#define SUFFIX f64
#define BITS 64
#define IS_FLOAT 1
#include "kernels/gemm_typed.h"

#define T int32_t
#define SUFFIX i32
#define BITS 32
#define IS_FLOAT 0
#include "kernels/gemm_typed.h"

#define T int64_t
#define SUFFIX i64
#define BITS 64
#define IS_FLOAT 0
#include "kernels/gemm_typed.h"

const rush_gemm_table RUSH_ISA_NAME(rush_gemm) = {
    .f32 = &kernels_f32,
    .f64 = &kernels_f64,
    .i32 = &kernels_i32,
    .i64 = &kernels_i64,
    .expand_c64 = expand_f32,
    .expand_c128 = expand_f64,
#if RUSH_VECTOR_BYTES == 64
    .bf16 = &pair_kernels,
#endif
};
