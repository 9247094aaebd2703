// Part of sorting.c: sorts a few items in registers, with Batcher's bitonic network.

#define LANES (RUSH_VECTOR_BYTES / 8)
#define UNROLL _Pragma("GCC unroll 16")
enum { MOST_ROWS = 16, NETWORK_ITEMS = MOST_ROWS * LANES };

typedef double vector __attribute__((vector_size(RUSH_VECTOR_BYTES), aligned(8)));
typedef int64_t int_vector __attribute__((vector_size(RUSH_VECTOR_BYTES), aligned(8)));

#if LANES == 2
#define EACH_LANE(f, x) f(x, 0), f(x, 1)
#elif LANES == 4
#define EACH_LANE(f, x) f(x, 0), f(x, 1), f(x, 2), f(x, 3)
#else
#define EACH_LANE(f, x) f(x, 0), f(x, 1), f(x, 2), f(x, 3), f(x, 4), f(x, 5), f(x, 6), f(x, 7)
#endif

RUSH_INLINE void order_pair(vector* lesser, vector* greater) {
  const vector a = *lesser, b = *greater;
#if LANES == 8
  *lesser = _mm512_min_pd(a, b), *greater = _mm512_max_pd(a, b);
#elif LANES == 4
  *lesser = _mm256_min_pd(a, b), *greater = _mm256_max_pd(a, b);
#elif defined(__SSE2__)
  *lesser = _mm_min_pd(a, b), *greater = _mm_max_pd(a, b);
#else
  const int_vector change = ((int_vector)a ^ (int_vector)b) & (int_vector)(b < a);
  *lesser = (vector)((int_vector)a ^ change), *greater = (vector)((int_vector)b ^ change);
#endif
}

// Lane i takes the place of lane i ^ bits.
#define PARTNER(bits, lane) ((lane) ^ (bits)) % LANES
#define SWAP_IF(known) \
  if (bits == known) return __builtin_shufflevector(v, v, EACH_LANE(PARTNER, known))
RUSH_INLINE vector swap_lanes(vector v, int bits) {
  SWAP_IF(1);
  SWAP_IF(2);
  SWAP_IF(3);
  SWAP_IF(4);
  SWAP_IF(7);
  return v;
}

// Lane i comes from `set` if i has this bit, else from `clear`.
#define SOURCE(bit, lane) ((lane) & (bit) ? LANES + (lane) : (lane))
RUSH_INLINE vector blend(vector clear, vector set, int bit) {
  if (bit == 1) return __builtin_shufflevector(clear, set, EACH_LANE(SOURCE, 1));
  if (bit == 2) return __builtin_shufflevector(clear, set, EACH_LANE(SOURCE, 2));
  return __builtin_shufflevector(clear, set, EACH_LANE(SOURCE, 4));
}

// The network's wires run down the columns, so that most comparisons are between whole rows. A
// stage orders each wire i and wire i ^ bits, where `top` is the highest of those bits.
RUSH_INLINE void stage(vector* v, int rows, int bits, int top) {
  UNROLL for (int row = 0; row < rows; ++row) {
    const int other = row ^ bits % rows;
    if (other < row) continue;
    vector a = v[row], b = swap_lanes(v[other], bits / rows);
    order_pair(&a, &b);
    v[other] = top < rows ? b : swap_lanes(blend(b, a, top / rows), bits / rows);
    v[row] = top < rows ? a : blend(a, b, top / rows);
  }
}

// Reads `rows` whole vectors, of which the first `count` items take part.
RUSH_INLINE void sort_rows(int rows, int count, const int64_t* from, int64_t* to) {
#define NUMBER(first, lane) first + lane
  vector v[MOST_ROWS];
  UNROLL for (int row = 0; row < rows; ++row) {
    const int_vector is_padding = (vector){EACH_LANE(NUMBER, row * LANES)} >= (double)count;
    const int64_t infinity = (int64_t)0x7ff << 52;
    v[row] = (vector)((((const int_vector*)from)[row] & ~is_padding) | (infinity & is_padding));
  }
  UNROLL for (int level = 0; level < __builtin_ctz(rows * LANES); ++level) {
    stage(v, rows, (2 << level) - 1, 1 << level);
    UNROLL for (int below = level - 1; below >= 0; --below) stage(v, rows, 1 << below, 1 << below);
  }
  // Each round of interleaving turns the bits of every item's place by one.
#define LOW_HALVES(first, lane) first + (lane) / 2 + (lane) % 2 * LANES
  UNROLL for (int round = 0; round < __builtin_ctz(rows); ++round) {
    vector mixed[MOST_ROWS];
    UNROLL for (int row = 0; row < rows / 2; ++row) {
      const vector a = v[row], b = v[row + rows / 2];
      mixed[2 * row] = __builtin_shufflevector(a, b, EACH_LANE(LOW_HALVES, 0));
      mixed[2 * row + 1] = __builtin_shufflevector(a, b, EACH_LANE(LOW_HALVES, LANES / 2));
    }
    UNROLL for (int row = 0; row < rows; ++row) v[row] = mixed[row];
  }
  UNROLL for (int row = 0; row < rows; ++row)((vector*)to)[row] = v[row];
}

// `count` is at most NETWORK_ITEMS. `room` is how many items may be read from `items`.
static void sort_few(int count, int64_t* items, int64_t room) {
  int64_t staged[NETWORK_ITEMS] __attribute__((aligned(64)));
  const int64_t* from = room >= NETWORK_ITEMS ? items : memcpy(staged, items, count * 8);
  if (count <= 2 * LANES) {
    sort_rows(2, count, from, staged);
  } else if (count <= 4 * LANES) {
    sort_rows(4, count, from, staged);
  } else if (count <= 8 * LANES) {
    sort_rows(8, count, from, staged);
  } else {
    sort_rows(16, count, from, staged);
  }
  memcpy(items, staged, count * 8);
}
