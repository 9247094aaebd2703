// Part of gemm_typed.h: copies of operands in the order that the kernels read them.

static void NAME(pack_a)(int64_t count, int64_t k, void* panels, const void* source,
                         int64_t line_stride, int64_t k_stride) {
  const int64_t whole = line_stride == 1 ? count - count % TILE_ROWS : 0;
  // A few steps of k at a time, since the source's lines, and the panels, may share a cache set.
  enum { STEPS = 8 };
  for (int64_t at = 0; at < k && whole > 0; at += STEPS) {
    const T* from = (const T*)source + at * k_stride;
    T* to = (T*)panels + at * TILE_ROWS;
    const int64_t steps = MIN(STEPS, k - at);
    for (int64_t i = 0; i < whole; i += TILE_ROWS) {
      _Pragma("GCC unroll 4") for (int64_t step = 0; step < steps; ++step) {
        __builtin_prefetch(from + (step + 2 * STEPS) * k_stride + i, 0, 2);
        memcpy(to + i * k + step * TILE_ROWS, from + step * k_stride + i, TILE_ROWS * sizeof(T));
      }
    }
  }
  for (int64_t i = whole; i < count; i += TILE_ROWS) {
    const T* from = (const T*)source + i * line_stride;
    T* to = (T*)panels + i * k;
    const int64_t last = count - i - 1;
    for (int64_t at = 0; at < k; ++at, from += k_stride, to += TILE_ROWS) {
      UNROLL for (int row = 0; row < TILE_ROWS; ++row) to[row] = from[MIN(row, last) * line_stride];
    }
  }
}

// Turns up to LANES lines into as many columns of a panel, and returns how much of k it has done.
// Past the last line it repeats that one.
RUSH_INLINE int64_t NAME(transpose_lines)(int lines, int64_t k, T* to, const T* from,
                                          int64_t line_stride) {
  if (k < LANES) return 0;
  for (int64_t next = 0; next < k; next += LANES) {
    // The last square overlaps the one before.
    const int64_t at = MIN(next, k - LANES);
    VECTOR square[LANES];
    const T* line = from + at;
    UNROLL for (int i = 0; i < LANES; ++i) {
      square[i] = NAME(load)(line);
      line += i + 1 < lines ? line_stride : 0;
    }
    UNROLL for (int level = 0; level < __builtin_ctz(LANES); ++level) {
      const int size = 1 << level;
      UNROLL for (int pair = 0; pair < LANES / 2; ++pair) {
        const int i = pair + (pair & -size);
        NAME(exchange)(&square[i], &square[i + size], size);
      }
    }
    UNROLL for (int i = 0; i < LANES; ++i) NAME(store)(to + (at + i) * TILE_COLUMNS, square[i]);
  }
  return k;
}

static void NAME(pack_b)(int64_t count, int64_t k, void* panels, const void* source,
                         int64_t line_stride, int64_t k_stride) {
  const int64_t whole = line_stride == 1 ? count - count % TILE_COLUMNS : 0;
  for (int64_t at = 0; at < k && whole > 0; ++at) {
    const T* from = (const T*)source + at * k_stride;
    T* to = (T*)panels + at * TILE_COLUMNS;
    for (int64_t j = 0; j < whole; j += TILE_COLUMNS) {
      UNROLL for (int lane = 0; lane < TILE_COLUMNS; lane += LANES) {
        __builtin_prefetch(from + 4 * k_stride + j + lane);
        NAME(store)(to + j * k + lane, NAME(load)(from + j + lane));
      }
    }
  }
  for (int64_t j = whole; j < count; j += LANES) {
    const int lines = (int)MIN(LANES, count - j);
    const T* from = (const T*)source + j * line_stride;
    T* to = (T*)panels + (j - j % TILE_COLUMNS) * k + j % TILE_COLUMNS;
    int64_t at = k_stride == 1 ? NAME(transpose_lines)(lines, k, to, from, line_stride) : 0;
    for (; at < k && line_stride == 1; ++at)
      NAME(store)(to + at * TILE_COLUMNS, NAME(load_first)(from + at * k_stride, lines));
    for (; at < k; ++at) {
      NAME(store)(to + at * TILE_COLUMNS, (VECTOR){0});
      for (int i = 0; i < lines; ++i)
        to[at * TILE_COLUMNS + i] = from[at * k_stride + i * line_stride];
    }
  }
}

#if IS_FLOAT
#define ALTERNATE(odd, lane) ((lane) & 1 ? (odd) : 1)
#define PARTNER(unused, lane) ((lane) ^ 1)
static void NAME(expand)(int64_t count, void* z, void* iz, const void* from, int imaginary_sign,
                         int iz_sign) {
  const VECTOR z_signs = {EACH_LANE(ALTERNATE, imaginary_sign)};
  const VECTOR iz_signs = (VECTOR){EACH_LANE(ALTERNATE, -1)} * (T)-iz_sign;
  for (int64_t at = 0; at < 2 * count; at += LANES) {
    const int lanes = (int)MIN(LANES, 2 * count - at);
    const VECTOR v = NAME(load_first)((const T*)from + at, lanes) * z_signs;
    NAME(store)((T*)z + at, v);
    NAME(store)((T*)iz + at, __builtin_shufflevector(v, v, EACH_LANE(PARTNER, 0)) * iz_signs);
  }
}
#endif
