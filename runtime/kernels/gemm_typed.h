// The matrix kernels for one element type. Expects T, SUFFIX, BITS and IS_FLOAT, and undefines
// them.

#define LANES (RUSH_VECTOR_BYTES * 8 / BITS)
#if IS_FLOAT
#define TILE_ROWS FLOAT_TILE_ROWS
#define TILE_VECTORS FLOAT_TILE_VECTORS
#else
// Integer multiplication is slow enough that a larger tile would gain little.
#define TILE_ROWS 2
#define TILE_VECTORS 2
#endif
#define TILE_COLUMNS (TILE_VECTORS * LANES)
#define VECTOR NAME(vector)

#define OUTER NAME
#define MULTIPLY_ADD NAME(multiply_add)

// clang-format off
#include "kernels/gemm_vector.h"
#include "kernels/gemm_outer.h"
#include "kernels/gemm_inner.h"
#include "kernels/gemm_pack.h"
#if IS_FLOAT && BITS == 32 && RUSH_VECTOR_BYTES == 64
#include "kernels/gemm_pairs.h"
#endif
// clang-format on

static const rush_gemm_kernels NAME(kernels) = {
    sizeof(T),   LANES,     TILE_ROWS,    TILE_COLUMNS, NAME(outer),
    NAME(inner), NAME(dot), NAME(pack_a), NAME(pack_b),
};

#undef T
#undef SUFFIX
#undef BITS
#undef IS_FLOAT
#undef LANES
#undef TILE_ROWS
#undef TILE_VECTORS
#undef TILE_COLUMNS
#undef VECTOR
#undef EACH_LANE
