// Part of gemm_typed.h: the vector operations, and all that differs between instruction sets.

typedef T VECTOR __attribute__((vector_size(RUSH_VECTOR_BYTES)));

#define LANES_2(f, x, i) f(x, i), f(x, i + 1)
#define LANES_4(f, x, i) LANES_2(f, x, i), LANES_2(f, x, i + 2)
#define LANES_8(f, x, i) LANES_4(f, x, i), LANES_4(f, x, i + 4)
#if LANES == 2
#define EACH_LANE(f, x) LANES_2(f, x, 0)
#elif LANES == 4
#define EACH_LANE(f, x) LANES_4(f, x, 0)
#elif LANES == 8
#define EACH_LANE(f, x) LANES_8(f, x, 0)
#else
#define EACH_LANE(f, x) LANES_8(f, x, 0), LANES_8(f, x, 8)
#endif

#define SAME(x, lane) x
RUSH_INLINE VECTOR NAME(splat)(T x) { return (VECTOR){EACH_LANE(SAME, x)}; }

RUSH_INLINE VECTOR NAME(load)(const T* from) {
  VECTOR v;
  memcpy(&v, from, sizeof v);
  return v;
}

RUSH_INLINE void NAME(store)(T* to, VECTOR v) { memcpy(to, &v, sizeof v); }

RUSH_INLINE VECTOR NAME(multiply_add)(VECTOR a, VECTOR b, VECTOR c) {
#if IS_FLOAT && RUSH_VECTOR_BYTES == 64 && BITS == 32
  return _mm512_fmadd_ps(a, b, c);
#elif IS_FLOAT && RUSH_VECTOR_BYTES == 64
  return _mm512_fmadd_pd(a, b, c);
#elif IS_FLOAT && RUSH_VECTOR_BYTES == 32 && BITS == 32
  return _mm256_fmadd_ps(a, b, c);
#elif IS_FLOAT && RUSH_VECTOR_BYTES == 32
  return _mm256_fmadd_pd(a, b, c);
#elif IS_FLOAT && IS_ARM
  return RUSH_JOIN(vfmaq, SUFFIX)(c, a, b);
#else
  return a * b + c;
#endif
}

// load_first and store_first touch only the first `count` elements, from 1 to LANES. The other
// lanes load as zeros.
#if RUSH_VECTOR_BYTES == 64

RUSH_INLINE VECTOR NAME(load_first)(const T* from, int count) {
  const unsigned mask = (1u << count) - 1;
  return (VECTOR)(BITS == 32 ? _mm512_maskz_loadu_epi32(mask, from)
                             : _mm512_maskz_loadu_epi64(mask, from));
}

RUSH_INLINE void NAME(store_first)(T* to, VECTOR v, int count) {
  const unsigned mask = (1u << count) - 1;
  if (BITS == 32) _mm512_mask_storeu_epi32(to, mask, (__m512i)v);
  if (BITS == 64) _mm512_mask_storeu_epi64(to, mask, (__m512i)v);
}

#else

#if RUSH_VECTOR_BYTES == 32
RUSH_INLINE VECTOR NAME(load_first)(const T* from, int count) {
  const __m256i words = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
  const __m256i mask = _mm256_cmpgt_epi32(_mm256_set1_epi32(count * (BITS / 32)), words);
  return (VECTOR)_mm256_maskload_ps((const float*)from, mask);
}
#else
#define IF_WITHIN(from, lane) (lane == 0 || lane < count ? from[lane] : 0)
RUSH_INLINE VECTOR NAME(load_first)(const T* from, int count) {
  return (VECTOR){EACH_LANE(IF_WITHIN, from)};
}
#endif

// AVX2's masked store is very slow on AMD processors.
static __attribute__((noinline)) void NAME(store_first)(T* to, VECTOR v, int count) {
  const T* from = (const T*)&v;
  UNROLL for (int piece = LANES; piece > 0; piece /= 2) {
    if (!(count & piece)) continue;
    memcpy(to, from, piece * sizeof(T));
    to += piece;
    from += piece;
  }
}

#endif

// Sees the two vectors as rows of blocks of `size` lanes, and transposes each 2 x 2 of blocks.
#define LOW_LANE(size, lane) ((lane) & (size) ? LANES + (lane) - (size) : (lane))
#define HIGH_LANE(size, lane) ((lane) & (size) ? LANES + (lane) : (lane) + (size))
#define EXCHANGE(size)                                             \
  *low = __builtin_shufflevector(x, y, EACH_LANE(LOW_LANE, size)); \
  *high = __builtin_shufflevector(x, y, EACH_LANE(HIGH_LANE, size))
RUSH_INLINE void NAME(exchange)(VECTOR* low, VECTOR* high, int size) {
  const VECTOR x = *low, y = *high;
  if (size == 1) {
    EXCHANGE(1);
#if LANES > 2
  } else if (size == 2) {
    EXCHANGE(2);
#endif
#if LANES > 4
  } else if (size == 4) {
    EXCHANGE(4);
#endif
#if LANES > 8
  } else {
    EXCHANGE(8);
#endif
  }
}
