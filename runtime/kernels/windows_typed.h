// The window kernels for one element type.

#include "kernels/lanes.h"

#define MOST_VECTORS (!IS_FLOAT ? 1 : RUSH_VECTOR_BYTES == 64 || IS_ARM ? 4 : 2)

// A tile of `c` stays in registers. Rows past the end repeat the last one.
RUSH_INLINE void NAME(product_tiles)(const rush_window_product* work, const int vectors,
                                     const bool is_lanewise) {
  const int rows = !IS_FLOAT ? 2 : vectors == MOST_VECTORS ? 6 : 8, width = vectors * LANES;
  for (int64_t first = 0; first < work->m; first += rows) {
    const T* a[8];
    VECTOR sums[8][4], b_row[4];
    UNROLL for (int i = 0; i < rows; ++i) {
      a[i] = (const T*)work->a + work->rows[MIN(first + i, work->m - 1)];
#ifdef __x86_64__
      // Keeps each row in a register of its own, where the compiler would add offsets each time.
      __asm__("" : "+r"(a[i]));
#endif
      UNROLL for (int j = 0; j < vectors; ++j) sums[i][j] = (VECTOR){0};
    }
    const T* b = work->b;
    for (const int64_t *step = work->steps, *end = step + work->k; step < end; ++step, b += width) {
      UNROLL for (int j = 0; j < vectors; ++j) b_row[j] = NAME(load)(b + j * LANES);
      UNROLL for (int i = 0; i < rows; ++i) {
        const T* from = a[i] + *step;
        UNROLL for (int j = 0; j < vectors; ++j) {
          const VECTOR factor = is_lanewise ? NAME(load)(from + j * LANES) : NAME(splat)(*from);
          sums[i][j] = NAME(multiply_add)(factor, b_row[j], sums[i][j]);
        }
      }
    }
    UNROLL for (int i = 0; i < rows; ++i) {
      if (first + i >= work->m) break;
      T* c = (T*)work->c + work->places[first + i] * width;
      const T* addend = work->addend ? work->addend : c;
      UNROLL for (int j = 0; j < vectors; ++j)
          NAME(store)(c + j * LANES, sums[i][j] + NAME(load)(addend + j * LANES));
    }
  }
}

static void NAME(product)(const rush_window_product* given) {
  const rush_window_product work = *given;
  UNROLL for (int vectors = 1; vectors <= MOST_VECTORS; ++vectors) {
    if (work.vectors != vectors) continue;
    if (work.is_lanewise) {
      NAME(product_tiles)(&work, vectors, true);
    } else {
      NAME(product_tiles)(&work, vectors, false);
    }
  }
}

// The first of equal elements wins, and the last NaN.
static void NAME(maxima)(const rush_window_maxima* given) {
  const rush_window_maxima work = *given;
  const T* source = work.source;
  T *values = work.values, *indices = work.indices;
  for (int64_t y = 0; y < work.height; ++y) {
    const rush_window_span rows = work.rows[y];
    for (int64_t x = 0; x < work.width;
         ++x, values += work.pixel_stride, indices += work.pixel_stride) {
      const rush_window_span columns = work.columns[x];
      int64_t start = rows.first * work.source_width + columns.first;
      VECTOR best = NAME(splat)(IS_FLOAT ? (T)-__builtin_inf() : (T)INT64_MIN);
      VECTOR place = (VECTOR)((MASK){0} + (INDEX)start);
      for (int64_t i = 0; i < rows.count; ++i, start += work.row_step * work.source_width) {
        for (int64_t j = 0, at = start; j < columns.count; ++j, at += work.column_step) {
          const VECTOR value = NAME(load)(source + at * work.pixel_stride);
          const MASK wins = (MASK)((value > best) | (value != value));
          best = NAME(pick)(wins, value, best);
          place = NAME(pick)(wins, (VECTOR)((MASK){0} + (INDEX)at), place);
        }
      }
      NAME(store)(values, best);
      NAME(store)(indices, place);
    }
  }
}

static void NAME(scatter)(int64_t area, void* plane, int64_t count, const void* values,
                          const void* indices) {
  memset(plane, 0, area * sizeof(T));
  for (int64_t i = 0; i < count; ++i)
    ((T*)plane)[((const INDEX*)indices)[i]] += ((const T*)values)[i];
}

static void NAME(mix)(const rush_mixture* given, int64_t begin, int64_t end, int64_t length,
                      void* result, const void* source) {
  const rush_mixture mixture = *given;
  for (int64_t row = begin; row < end; ++row) {
    const int64_t first = mixture.starts[row], last = mixture.starts[row + 1];
    EACH_VECTOR(length, {
      VECTOR sum = {0};
      for (int64_t t = first; t < last; ++t) {
        const VECTOR term = GET((const T*)source + mixture.places[t] * length);
        sum = NAME(multiply_add)(NAME(splat)((T)mixture.weights[t]), term, sum);
      }
      PUT((T*)result + row * length, sum);
    });
  }
}

static const rush_window_kernels NAME(kernels) = {
    LANES, MOST_VECTORS, NAME(product), NAME(maxima), NAME(scatter), NAME(mix),
};

#include "kernels/lanes_end.h"
