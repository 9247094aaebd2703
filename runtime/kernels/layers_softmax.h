// Part of layers_typed.h: the two users of a softmax, attention and the cross entropy.

#define MINUS_INFINITY ((T) - __builtin_inf())

// For arguments up to 0. A result that would be subnormal is 0, since those slow products down.
RUSH_INLINE VECTOR NAME(decay)(VECTOR v) {
  T lanes[LANES];
  NAME(store)(lanes, v);
  _Pragma("GCC unroll 1") for (int j = 0; j < LANES; ++j) {
    const T x = lanes[j], power = MATHS(exp2_rough)(x, (T)1.4426950408889634074);
    lanes[j] = x >= (BITS == 32 ? -86 : -706) ? power : x != x ? x : 0;
  }
  return NAME(load)(lanes);
}

RUSH_INLINE void NAME(drop)(T* row, const rush_bool* kept, int64_t length, T scale) {
  RUSH_INDEPENDENT
  for (int64_t i = 0; i < length; ++i) row[i] *= kept[i] ? scale : 0;
}

// Each step is taken for several rows before the next, so that their waits overlap.
static void NAME(attention_weights)(const rush_attention_rows* given) {
  enum { TOGETHER = 8 };
  const rush_attention_rows work = *given;
  for (int64_t first = 0; first < work.rows; first += TOGETHER) {
    const int64_t rows = MIN(TOGETHER, work.rows - first);
    T peaks[TOGETHER], scales[TOGETHER];
    for (int64_t r = 0; r < rows; ++r) {
      T* row = (T*)work.scores + (first + r) * work.stride;
      const T* mask = work.mask ? (const T*)work.mask + (first + r) * work.mask_stride : NULL;
      const int64_t seen = MIN(work.columns, work.visible + first + r);
      VECTOR peak = NAME(splat)(MINUS_INFINITY);
      EACH_VECTOR(seen, {
        const VECTOR score = WITHIN(mask ? GET(row) + GET(mask) : GET(row), MINUS_INFINITY);
        if (mask || count < LANES) NAME(store)(row + i, score);
        peak = NAME(larger)(score, peak);
      });
      // A row that sees nothing gets weights of 0.
      peaks[r] = NAME(largest)(peak);
      peaks[r] = peaks[r] == MINUS_INFINITY ? 0 : peaks[r];
    }
    for (int64_t r = 0; r < rows; ++r) {
      T* row = (T*)work.scores + (first + r) * work.stride;
      const int64_t seen = MIN(work.columns, work.visible + first + r);
      VECTOR sum = {0};
      int64_t i = 0;
      for (; i < seen; i += LANES) {
        const VECTOR weight = NAME(decay)(NAME(load)(row + i) - peaks[r]);
        NAME(store)(row + i, weight);
        sum += weight;
      }
      for (; i < work.columns; i += LANES) NAME(store)(row + i, (VECTOR){0});
      const T total = NAME(total)(sum);
      scales[r] = total == 0 ? 0 : 1 / total;
    }
    for (int64_t r = 0; r < rows; ++r) {
      T* row = (T*)work.scores + (first + r) * work.stride;
      const rush_bool* kept = work.kept ? work.kept + (first + r) * work.kept_stride : NULL;
      const int64_t seen = MIN(work.columns, work.visible + first + r);
      for (int64_t i = 0; i < seen; i += LANES)
        NAME(store)(row + i, NAME(load)(row + i) * scales[r]);
      if (work.grads) {
        T* grad = (T*)work.grads + (first + r) * work.stride;
        if (kept) NAME(drop)(grad, kept, work.columns, (T)work.kept_scale);
        VECTOR sum = {0};
        EACH_VECTOR(seen, sum += GET(row) * GET(grad));
        const T along = NAME(total)(sum);
        EACH_VECTOR(work.columns, NAME(store)(grad + i, GET(row) * (GET(grad) - along)));
      }
      if (kept) NAME(drop)(row, kept, work.columns, (T)work.kept_scale);
    }
  }
}

static void NAME(cross_entropy)(const rush_cross_entropy* given, int64_t begin, int64_t end) {
  const rush_cross_entropy work = *given;
  T *spreads = work.spreads, *losses = work.losses;
  for (int64_t row = begin; row < end; ++row) {
    const T* logits = (const T*)work.logits + row * work.classes;
    VECTOR peaks = NAME(splat)(MINUS_INFINITY);
    EACH_VECTOR(work.classes, peaks = NAME(larger)(WITHIN(GET(logits), MINUS_INFINITY), peaks));
    const T peak = spreads[2 * row] = NAME(largest)(peaks);
    double total = 0;
    for (int64_t at = 0; at < work.classes; at += PIECE) {
      const int64_t size = MIN(PIECE, work.classes - at);
      VECTOR sum = {0};
      EACH_VECTOR(size, sum += WITHIN(NAME(decay)(GET(logits + at) - peak), 0));
      total += NAME(total)(sum);
    }
    spreads[2 * row + 1] = (T)total;
  }
  RUSH_INDEPENDENT
  for (int64_t row = begin; row < end; ++row) losses[row] = MATHS(log)(spreads[2 * row + 1]);
  for (int64_t row = begin; row < end; ++row) {
    const int64_t target = work.targets[row];
    if (target == work.ignored) {
      losses[row] = 0;
      continue;
    }
    losses[row] += spreads[2 * row] - ((const T*)work.logits)[row * work.classes + target];
    if (work.class_weights) losses[row] *= ((const T*)work.class_weights)[target];
  }
}

static void NAME(cross_entropy_backward)(const rush_cross_entropy* given, int64_t begin,
                                         int64_t end) {
  const rush_cross_entropy work = *given;
  for (int64_t row = begin; row < end; ++row) {
    const T *logits = (const T*)work.logits + row * work.classes,
            *spread = (const T*)work.spreads + 2 * row;
    T* result = (T*)work.result + row * work.classes;
    const int64_t target = work.targets[row];
    if (target == work.ignored) {
      memset(result, 0, work.classes * sizeof(T));
      continue;
    }
    T grad = (T)(((const T*)work.grad)[row * work.grad_stride] * work.grad_scale);
    if (work.class_weights) grad *= ((const T*)work.class_weights)[target];
    const T peak = spread[0], scale = grad / spread[1];
    EACH_VECTOR(work.classes, {
      const MASK is_target = (MASK)((MASK){EACH_LANE(LANE_NUMBER, 0)} == (INDEX)(target - i));
      const VECTOR share = NAME(decay)(GET(logits) - peak) * scale;
      PUT(result, NAME(pick)(is_target, share - grad, share));
    });
  }
}
