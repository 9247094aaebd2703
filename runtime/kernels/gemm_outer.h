// Part of gemm_typed.h: a tile of `c` stays in registers while outer products are added to it.
// Expects OUTER, which names its functions, and MULTIPLY_ADD, and undefines them.

// The last of the tile's vectors has `last_lanes` columns.
RUSH_INLINE void OUTER(outer_tile)(const int rows, const int vectors, const rush_gemm_block* block,
                                   const T* a, const T* b, T* c, const T* addend, int last_lanes,
                                   ahead next) {
  const int64_t a_row_stride = block->a_row_stride, a_step = block->a_column_stride;
  const int64_t b_step = block->b_row_stride, c_row_stride = block->c_row_stride;
  const int last = vectors - 1;
  VECTOR sums[TILE_ROWS][TILE_VECTORS], b_row[TILE_VECTORS];
  UNROLL for (int i = 0; i < rows; ++i) {
    UNROLL for (int j = 0; j < vectors; ++j) sums[i][j] = (VECTOR){0};
  }

#define ADD_OUTER_PRODUCTS(load_last, meanwhile)                                \
  for (int64_t left = block->k; left > 0; --left, a += a_step, b += b_step) {   \
    meanwhile;                                                                  \
    UNROLL for (int j = 0; j < last; ++j) b_row[j] = NAME(load)(b + j * LANES); \
    b_row[last] = load_last;                                                    \
    UNROLL for (int i = 0; i < rows; ++i) {                                     \
      const VECTOR scale = NAME(splat)(a[i * a_row_stride]);                    \
      UNROLL for (int j = 0; j < vectors; ++j) sums[i][j] =                     \
          MULTIPLY_ADD(scale, b_row[j], sums[i][j]);                            \
    }                                                                           \
  }
  // Masks cost nothing with AVX-512, so one loop serves.
  const bool masks_are_free = RUSH_VECTOR_BYTES == 64;
  const bool whole = !masks_are_free && last_lanes == LANES;
  if (IS_FLOAT && BITS == 32 && vectors == TILE_VECTORS && next.step) {
    ADD_OUTER_PRODUCTS(NAME(load)(b + last * LANES), next = fetch(next))
  } else if (whole || (!masks_are_free && block->b_is_packed)) {
    ADD_OUTER_PRODUCTS(NAME(load)(b + last * LANES), )
  } else {
    ADD_OUTER_PRODUCTS(NAME(load_first)(b + last * LANES, last_lanes), )
  }

  const VECTOR alpha = NAME(splat)(block->alpha.SUFFIX), beta = NAME(splat)(block->beta.SUFFIX);
  const int64_t addend_row_stride = block->addend_row_stride;
  const bool addend_is_column = block->addend_column_stride == 0;
  UNROLL for (int i = 0; i < rows; ++i) {
    UNROLL for (int j = 0; j < vectors; ++j) sums[i][j] *= alpha;
  }
  // All loads come before any store, since a load that overlaps a masked store's span stalls.
  if (addend != NULL && addend_is_column) {
    UNROLL for (int i = 0; i < rows; ++i, addend += addend_row_stride) {
      UNROLL for (int j = 0; j < vectors; ++j) sums[i][j] =
          NAME(multiply_add)(beta, NAME(splat)(*addend), sums[i][j]);
    }
  } else if (addend != NULL) {
    UNROLL for (int i = 0; i < rows; ++i, addend += addend_row_stride) {
      UNROLL for (int j = 0; j < vectors; ++j) {
        const VECTOR term = j < last ? NAME(load)(addend + j * LANES)
                                     : NAME(load_first)(addend + j * LANES, last_lanes);
        sums[i][j] = NAME(multiply_add)(beta, term, sums[i][j]);
      }
    }
  }
  if (whole) {
    UNROLL for (int i = 0; i < rows; ++i, c += c_row_stride) {
      UNROLL for (int j = 0; j < vectors; ++j) NAME(store)(c + j * LANES, sums[i][j]);
    }
  } else {
    UNROLL for (int i = 0; i < rows; ++i) {
      UNROLL for (int j = 0; j < last; ++j)
          NAME(store)(c + i * c_row_stride + j * LANES, sums[i][j]);
    }
    UNROLL for (int i = 0; i < rows; ++i)
        NAME(store_first)(c + i * c_row_stride + last * LANES, sums[i][last], last_lanes);
  }
}

#if TILE_VECTORS == 4
#define EACH_WIDTH(f, rows) f(rows, 1) f(rows, 2) f(rows, 3) f(rows, 4)
#else
#define EACH_WIDTH(f, rows) f(rows, 1) f(rows, 2)
#endif
#if TILE_ROWS == 6
#define EACH_TILE(f) \
  EACH_WIDTH(f, 1)   \
  EACH_WIDTH(f, 2) EACH_WIDTH(f, 3) EACH_WIDTH(f, 4) EACH_WIDTH(f, 5) EACH_WIDTH(f, 6)
#elif TILE_ROWS == 4
#define EACH_TILE(f) EACH_WIDTH(f, 1) EACH_WIDTH(f, 2) EACH_WIDTH(f, 3) EACH_WIDTH(f, 4)
#else
#define EACH_TILE(f) EACH_WIDTH(f, 1) EACH_WIDTH(f, 2)
#endif

#define DEFINE_TILE(rows, vectors)                                                          \
  static void OUTER(outer_##rows##x##vectors)(const rush_gemm_block* block, const T* a,     \
                                              const T* b, T* c, const T* addend, int lanes, \
                                              ahead next) {                                 \
    OUTER(outer_tile)(rows, vectors, block, a, b, c, addend, lanes, next);                  \
  }
#define LIST_TILE(rows, vectors) [rows - 1][vectors - 1] = OUTER(outer_##rows##x##vectors),

EACH_TILE(DEFINE_TILE)

static void (*const OUTER(outer_tiles)[TILE_ROWS][TILE_VECTORS])(const rush_gemm_block*, const T*,
                                                                 const T*, T*, const T*, int,
                                                                 ahead) = {EACH_TILE(LIST_TILE)};

#undef EACH_WIDTH
#undef EACH_TILE

// Goes along all of `b`'s rows at once, so that each load instruction walks through memory in
// order, as prefetchers expect. Computes what the tiles would, and returns how many columns.
static int64_t OUTER(sweep)(const rush_gemm_block* block, int rows, const T* a, const T* b, T* c,
                            const T* addend) {
  enum { DEPTH = RUSH_GEMM_SWEEP_DEPTH };
  const int64_t n = block->n & -TILE_COLUMNS, b_step = block->b_row_stride;
  const int64_t c_row_stride = block->c_row_stride, addend_row_stride = block->addend_row_stride;
  const VECTOR alpha = NAME(splat)(block->alpha.SUFFIX), beta = NAME(splat)(block->beta.SUFFIX);
  VECTOR scales[TILE_ROWS][DEPTH], b_column[DEPTH];
  for (int i = 0; i < rows; ++i) {
    UNROLL for (int at = 0; at < DEPTH; ++at) scales[i][at] =
        NAME(splat)(a[i * block->a_row_stride + at * block->a_column_stride]);
  }
  for (int64_t j = 0; j < n; j += LANES) {
    UNROLL for (int at = 0; at < DEPTH; ++at) b_column[at] = NAME(load)(b + at * b_step + j);
    for (int i = 0; i < rows; ++i) {
      VECTOR sum = {0};
      UNROLL for (int at = 0; at < DEPTH; ++at) sum =
          MULTIPLY_ADD(scales[i][at], b_column[at], sum);
      sum *= alpha;
      if (addend)
        sum = NAME(multiply_add)(beta, NAME(load)(addend + i * addend_row_stride + j), sum);
      NAME(store)(c + i * c_row_stride + j, sum);
    }
  }
  return n;
}

static void OUTER(outer)(const rush_gemm_block* block) {
  const int64_t m = block->m, n = block->n;
  // From one row of `a`, or column of `b`, that starts a tile to the next such, per line passed.
  const int64_t a_stride = block->a_is_packed ? block->k : block->a_row_stride;
  const int64_t b_stride = block->b_is_packed ? block->k : 1;
  // Each tile fetches an equal part.
  ahead next = {(uintptr_t)block->next_b, 0};
  if (next.address) next.step = (TILE_COLUMNS * sizeof(T) / 2 - 1) / ((m - 1) / TILE_ROWS + 1) + 1;
  for (int64_t item = 0; item < block->batch; ++item) {
    const T* a = (const T*)block->a + item * block->a_batch_stride;
    const T* b = (const T*)block->b + item * block->b_batch_stride;
    for (int64_t i = 0; i < m; i += TILE_ROWS) {
      const int rows = (int)MIN(TILE_ROWS, m - i);
      T* c = (T*)block->c + item * block->c_batch_stride + i * block->c_row_stride;
      const T* addend = block->addend;
      if (addend) addend += item * block->addend_batch_stride + i * block->addend_row_stride;
      int64_t j = 0;
      if (block->sweep) j = OUTER(sweep)(block, rows, a + i * a_stride, b, c, addend);
      for (; j < n; j += TILE_COLUMNS) {
        const unsigned last = (unsigned)MIN(TILE_COLUMNS, n - j) - 1;
        if (block->prefetch_c) {
          for (int row = 0; row < rows; ++row) {
            UNROLL for (int column = 0; column < TILE_COLUMNS; column += 64 / sizeof(T))
                __builtin_prefetch(c + row * block->c_row_stride + j + column, 1, 2);
          }
        }
        OUTER(outer_tiles)
        [rows - 1][last / LANES](block, a + i* a_stride, b + j* b_stride, c + j,
                                 addend ? addend + j* block->addend_column_stride : NULL,
                                 last % LANES + 1, next);
        next.address += 2 * next.step * block->k;
      }
    }
  }
}

#undef OUTER
#undef MULTIPLY_ADD
