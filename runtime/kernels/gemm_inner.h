// Part of gemm_typed.h: inner products along k, which need no packing and suit thin results.

// Writes the total of each vector's lanes. Every total is added up in the same order.
RUSH_INLINE void NAME(add_lanes)(const int count, VECTOR* sums, T* totals) {
  UNROLL for (int level = 0; level < __builtin_ctz(LANES); ++level) {
    const int size = 1 << level;
    UNROLL for (int i = 0; i < count; i += 2 * size) {
      VECTOR other = sums[i + size < count ? i + size : i];
      NAME(exchange)(&sums[i], &other, size);
      sums[i] += other;
    }
  }
  UNROLL for (int i = 0; i < count; i += LANES) NAME(store)(totals + i, sums[i]);
}

#define INNER_COLUMNS 4
#define INNER_ROWS (!IS_FLOAT ? 1 : TILE_VECTORS)

typedef T NAME(inner_row) __attribute__((vector_size(INNER_COLUMNS * sizeof(T))));

RUSH_INLINE T NAME(finish)(const rush_gemm_block* block, T total, const T* addend, int64_t at) {
  const T product = block->alpha.SUFFIX * total;
  return addend ? product + block->beta.SUFFIX * addend[at] : product;
}

// Computes `rows` x `columns` totals. Past the block's edge it repeats the last row or column.
RUSH_INLINE void NAME(inner_tile)(const int rows, const int columns, const rush_gemm_block* block,
                                  int64_t item, int64_t row, int64_t column) {
  const int real_rows = (int)MIN(rows, block->m - row);
  const int real_columns = (int)MIN(columns, block->n - column);
  const T* first_a = (const T*)block->a + item * block->a_batch_stride + row * block->a_row_stride;
  const T* first_b =
      (const T*)block->b + item * block->b_batch_stride + column * block->b_column_stride;
  const T *a[INNER_ROWS], *b[INNER_COLUMNS];
  UNROLL for (int i = 0; i < rows; ++i) a[i] =
      first_a + MIN(i, real_rows - 1) * block->a_row_stride;
  UNROLL for (int j = 0; j < columns; ++j) b[j] =
      first_b + MIN(j, real_columns - 1) * block->b_column_stride;
  VECTOR sums[INNER_ROWS * INNER_COLUMNS], a_part[INNER_ROWS];
  UNROLL for (int i = 0; i < rows * columns; ++i) sums[i] = (VECTOR){0};

#define ADD_PRODUCTS(load, ...)                                                     \
  UNROLL for (int i = 0; i < rows; ++i) a_part[i] = NAME(load)(a[i] + __VA_ARGS__); \
  UNROLL for (int j = 0; j < columns; ++j) {                                        \
    const VECTOR b_part = NAME(load)(b[j] + __VA_ARGS__);                           \
    UNROLL for (int i = 0; i < rows; ++i) {                                         \
      VECTOR* sum = &sums[i * columns + j];                                         \
      *sum = NAME(multiply_add)(a_part[i], b_part, *sum);                           \
    }                                                                               \
  }
  const int rest = (int)(block->k & (LANES - 1));
  const int64_t whole = block->k - rest;
  for (int64_t at = 0; at < whole; at += LANES) {
    ADD_PRODUCTS(load, at)
  }
  if (rest != 0) {
    ADD_PRODUCTS(load_first, whole, rest)
  }
  T totals[INNER_ROWS * INNER_COLUMNS + LANES];
  NAME(add_lanes)(rows * columns, sums, totals);

  T* c = (T*)block->c + item * block->c_batch_stride + row * block->c_row_stride + column;
  const int64_t step = block->addend_column_stride;
  const T* addend = block->addend;
  if (addend)
    addend += item * block->addend_batch_stride + row * block->addend_row_stride + column * step;
  const int64_t c_row_stride = block->c_row_stride, addend_row_stride = block->addend_row_stride;
  if (real_rows == rows && real_columns == columns && (addend == NULL || step == 1)) {
    const T alpha = block->alpha.SUFFIX, beta = block->beta.SUFFIX;
    UNROLL for (int i = 0; i < rows; ++i) {
      NAME(inner_row) result = {0}, term = {0};
      memcpy(&result, totals + i * columns, columns * sizeof(T));
      result *= alpha;
      if (addend) {
        memcpy(&term, addend + i * addend_row_stride, columns * sizeof(T));
        result += beta * term;
      }
      memcpy(c + i * c_row_stride, &result, columns * sizeof(T));
    }
    return;
  }
  for (int i = 0; i < real_rows; ++i) {
    for (int j = 0; j < real_columns; ++j)
      c[i * c_row_stride + j] =
          NAME(finish)(block, totals[i * columns + j], addend, i * addend_row_stride + j * step);
  }
}

// With one row and a short k, adding up lanes is most of the work, and is cheapest a whole vector
// of totals at a time. Returns how many columns it has done.
static int64_t NAME(inner_short)(const rush_gemm_block* block, int64_t item) {
  const int64_t n = block->n & -LANES, k = block->k, step = block->addend_column_stride;
  const T* a = (const T*)block->a + item * block->a_batch_stride;
  T* c = (T*)block->c + item * block->c_batch_stride;
  for (int64_t column = 0; column < n; column += LANES) {
    VECTOR sums[LANES], result;
    UNROLL for (int j = 0; j < LANES; ++j) sums[j] = (VECTOR){0};
    for (int64_t at = 0; at < k; at += LANES) {
      const int count = (int)MIN(LANES, k - at);
      const VECTOR a_part = NAME(load_first)(a + at, count);
      const T* b =
          (const T*)block->b + item * block->b_batch_stride + column * block->b_column_stride + at;
      UNROLL for (int j = 0; j < LANES; ++j, b += block->b_column_stride) sums[j] =
          NAME(multiply_add)(a_part, NAME(load_first)(b, count), sums[j]);
    }
    NAME(add_lanes)(LANES, sums, (T*)&result);
    result *= block->alpha.SUFFIX;
    if (block->addend) {
      const T* addend = (const T*)block->addend + item * block->addend_batch_stride;
      result += block->beta.SUFFIX * (step ? NAME(load)(addend + column) : NAME(splat)(*addend));
    }
    NAME(store)(c + column, result);
  }
  return n;
}

static void NAME(inner)(const rush_gemm_block* block) {
  const int64_t m = block->m, n = block->n;
  // The larger operand is read once, in the outer loop, and the smaller stays in the cache.
  const bool wide = m < n;
  const int64_t outer_end = wide ? n : m, outer_step = wide ? INNER_COLUMNS : INNER_ROWS;
  const int64_t inner_end = wide ? m : n, inner_step = wide ? INNER_ROWS : INNER_COLUMNS;
  for (int64_t item = 0; item < block->batch; ++item) {
    const bool is_short = m == 1 && n >= LANES && block->k <= 4 * LANES;
    const int64_t done = is_short ? NAME(inner_short)(block, item) : 0;
    for (int64_t outer = done; outer < outer_end; outer += outer_step) {
      for (int64_t inner = 0; inner < inner_end; inner += inner_step) {
        const int64_t row = wide ? inner : outer, column = wide ? outer : inner;
        if (INNER_ROWS > 1 && m - row >= INNER_ROWS && n - column <= 2) {
          NAME(inner_tile)(INNER_ROWS, 2, block, item, row, column);
        } else if (INNER_ROWS > 2 && m - row > 2) {
          NAME(inner_tile)(INNER_ROWS, INNER_COLUMNS, block, item, row, column);
        } else if (INNER_ROWS > 1 && m - row > 1) {
          NAME(inner_tile)(MIN(2, INNER_ROWS), INNER_COLUMNS, block, item, row, column);
        } else {
          NAME(inner_tile)(1, INNER_COLUMNS, block, item, row, column);
        }
      }
    }
  }
}

static void NAME(dot)(const rush_gemm_block* block) {
  const int64_t k = block->k;
  for (int64_t item = 0; item < block->batch; ++item) {
    const T* a = (const T*)block->a + item * block->a_batch_stride;
    const T* b = (const T*)block->b + item * block->b_batch_stride;
    VECTOR sums[4] = {{0}};
    int64_t at = 0;
    while (at + 4 * LANES <= k) {
      UNROLL for (int i = 0; i < 4; ++i, at += LANES) sums[i] =
          NAME(multiply_add)(NAME(load)(a + at), NAME(load)(b + at), sums[i]);
    }
    VECTOR sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    for (; at < k; at += LANES) {
      const int count = (int)MIN(LANES, k - at);
      sum =
          NAME(multiply_add)(NAME(load_first)(a + at, count), NAME(load_first)(b + at, count), sum);
    }
    T total[LANES];
    NAME(add_lanes)(1, &sum, total);
    ((T*)block->c)[item * block->c_batch_stride] =
        NAME(finish)(block, total[0], block->addend, item * block->addend_batch_stride);
  }
}
