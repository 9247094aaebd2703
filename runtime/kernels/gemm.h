// Single-threaded kernels for one block of a matrix product. cpu/gemm_blocked.cpp drives them.
#ifndef RUSH_KERNELS_GEMM_H
#define RUSH_KERNELS_GEMM_H

#include "kernels/isa.h"
#include "kernels/types.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { RUSH_GEMM_SWEEP_DEPTH = 8 };

// c = alpha * a @ b + beta * addend, for each of `batch` products. Strides are in elements.
typedef struct {
  int64_t batch, m, n, k;
  const void* a;
  int64_t a_batch_stride, a_row_stride, a_column_stride;
  const void* b;
  int64_t b_batch_stride, b_row_stride, b_column_stride;
  void* c;  // Its column stride is 1.
  int64_t c_batch_stride, c_row_stride;
  const void* addend;  // May be null. Its column stride is 0 or 1.
  int64_t addend_batch_stride, addend_row_stride, addend_column_stride;
  rush_param alpha, beta;
  bool a_is_packed, b_is_packed;
  bool prefetch_c;
  // Streams `b` from memory. Needs k to be RUSH_GEMM_SWEEP_DEPTH, no packing, and any addend to
  // have a column stride of 1.
  bool sweep;
  // If set, as many bytes as `b` has are fetched from here into the cache meanwhile.
  const void* next_b;
} rush_gemm_block;

typedef void (*rush_gemm_fn)(const rush_gemm_block* block);

// Copies `count` lines of `k` elements into panels, in the order that `outer` reads them.
typedef void (*rush_gemm_pack_fn)(int64_t count, int64_t k, void* panels, const void* from,
                                  int64_t line_stride, int64_t k_stride);

// Within each kernel, an element's value does not depend on where in the block it lies.
typedef struct {
  int element_size, lanes, tile_rows, tile_columns;
  // Sums outer products. `b` is packed, or its column stride is 1.
  rush_gemm_fn outer;
  // Takes inner products. `a` and `b` both have stride 1 along k.
  rush_gemm_fn inner;
  // As `inner`, when m and n are 1.
  rush_gemm_fn dot;
  // A panel holds tile_rows rows of `a`, or tile_columns columns of `b`. A last panel that is not
  // full takes as much room as the others. The panels of `b` are aligned to 64 bytes.
  rush_gemm_pack_fn pack_a, pack_b;
} rush_gemm_kernels;

// Writes `count` complex numbers, their imaginary parts times `imaginary_sign`, to `z`, and those
// times i and `iz_sign` to `iz`. Both have room for a whole number of vectors. `from` may be `z`.
typedef void (*rush_gemm_expand_fn)(int64_t count, void* z, void* iz, const void* from,
                                    int imaginary_sign, int iz_sign);

// For `a` and `b` whose elements are pairs of bfloat16, neighbours along k. The sums are float32.
typedef struct {
  rush_gemm_kernels products;  // Has only outer products.
  // Null stands for a `second` of zeros.
  void (*join)(int64_t count, uint32_t* pairs, const uint16_t* first, const uint16_t* second);
} rush_gemm_pair_kernels;

typedef struct {
  const rush_gemm_kernels *f32, *f64, *i32, *i64;
  const rush_gemm_pair_kernels* bf16;  // May be null, and needs AVX512-BF16.
  rush_gemm_expand_fn expand_c64, expand_c128;
} rush_gemm_table;

RUSH_ISA_DECLARE(rush_gemm_table, rush_gemm);

#ifdef __cplusplus
}
#endif

#endif
