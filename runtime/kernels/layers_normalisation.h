// Part of layers_typed.h: layer, RMS, batch and group normalisation.

// Sums are taken in pieces that stay in the first-level cache, and joined in double precision.
#define PIECE 2048

RUSH_INLINE T NAME(sum_of)(const T* x, int64_t length) {
  VECTOR sum = {0};
  EACH_VECTOR(length, sum += GET(x));
  return NAME(total)(sum);
}

RUSH_INLINE T NAME(squared_distance)(const T* x, int64_t length, T centre) {
  VECTOR sum = {0};
  EACH_VECTOR(length, {
    const VECTOR distance = WITHIN(GET(x) - centre, 0);
    sum += distance * distance;
  });
  return NAME(total)(sum);
}

RUSH_INLINE void NAME(moments)(const T* x, int64_t runs, int64_t length, int64_t run_stride,
                               bool centers, T* mean, T* variance) {
  double origin = 0, shift = 0, squares = 0;
  for (int64_t run = 0; run < runs; ++run, x += run_stride) {
    for (int64_t at = 0; at < length; at += PIECE) {
      const int64_t size = MIN(PIECE, length - at);
      const T centre = centers ? NAME(sum_of)(x + at, size) / (T)size : 0;
      if (run == 0 && at == 0) origin = centre;
      const double distance = centre - origin;
      shift += size * distance;
      squares += size * distance * distance + NAME(squared_distance)(x + at, size, centre);
    }
  }
  const double share = 1.0 / (runs * length);
  *mean = (T)(origin + shift * share);
  *variance = (T)((squares - shift * shift * share) * share);
}

static void NAME(normalise_rows)(const rush_row_norm* given, int64_t begin, int64_t end) {
  const rush_row_norm work = *given;
  const T *weight = work.weight, *bias = work.bias;
  T *means = work.mean, *rstds = work.rstd;
  // The moments of several rows come first, so that their long chains of steps overlap.
  for (int64_t first = begin; first < end; first += 4) {
    const int64_t last = MIN(first + 4, end);
    for (int64_t row = first; row < last; ++row) {
      T variance;
      NAME(moments)((const T*)work.input + row * work.length, 1, work.length, 0, work.centers,
                    means + row, &variance);
      rstds[row] = 1 / MATHS(sqrt)(variance + (T)work.eps);
    }
    for (int64_t row = first; row < last; ++row) {
      const T *x = (const T*)work.input + row * work.length, mean = means[row], rstd = rstds[row];
      EACH_VECTOR(work.length, {
        VECTOR y = (GET(x) - mean) * rstd;
        if (weight) y *= GET(weight);
        if (bias) y += GET(bias);
        PUT((T*)work.result + row * work.length, y);
      });
    }
  }
}

static void NAME(normalise_rows_backward)(const rush_row_norm* given, int64_t begin, int64_t end,
                                          void* weight_grad, void* bias_grad) {
  const rush_row_norm work = *given;
  const T *weight = work.weight, share = 1 / (T)work.length;
  for (int64_t row = begin; row < end; ++row) {
    const T *x = (const T*)work.input + row * work.length,
            *grad = (const T*)work.grad + row * work.length;
    const T mean = ((const T*)work.mean)[row], rstd = ((const T*)work.rstd)[row];
    VECTOR sum = {0}, along = {0};
    EACH_VECTOR(work.length, {
      const VECTOR unit = WITHIN((GET(x) - mean) * rstd, 0), g = GET(grad);
      PUT((T*)weight_grad, NAME(multiply_add)(g, unit, GET((T*)weight_grad)));
      PUT((T*)bias_grad, g + GET((T*)bias_grad));
      const VECTOR weighted = weight ? g * GET(weight) : g;
      sum += weighted;
      along += weighted * unit;
    });
    const T offset = work.centers ? NAME(total)(sum) * share : 0;
    const T slope = NAME(total)(along) * share * rstd;
    EACH_VECTOR(work.length, {
      const VECTOR weighted = weight ? GET(grad) * GET(weight) : GET(grad);
      PUT((T*)work.result + row * work.length,
          (weighted - offset - (GET(x) - mean) * slope) * rstd);
    });
  }
}

static void NAME(normalise_set)(const rush_set_norm* given) {
  const rush_set_norm work = *given;
  const T *weight = work.weight, *bias = work.bias;
  if (!work.has_fixed_moments)
    NAME(moments)(work.input, work.runs, work.length, work.run_stride, true, work.mean,
                  work.variance);
  const T mean = *(T*)work.mean, rstd = (T)(1 / __builtin_sqrt(*(T*)work.variance + work.eps));
  // Backwards, since the last runs are the likeliest to be in the cache.
  for (int64_t run = work.runs; run-- > 0;) {
    const VECTOR scale = NAME(splat)(weight ? rstd * weight[run * work.weight_stride] : rstd);
    const VECTOR offset = NAME(splat)(bias ? bias[run * work.weight_stride] : 0);
    const T* x = (const T*)work.input + run * work.run_stride;
    T* y = (T*)work.result + run * work.run_stride;
    EACH_VECTOR(work.length, PUT(y, NAME(multiply_add)(GET(x) - mean, scale, offset)));
  }
}

static void NAME(normalise_set_backward)(const rush_set_norm* given) {
  const rush_set_norm work = *given;
  const T* weight = work.weight;
  const T mean = *(T*)work.mean, rstd = (T)(1 / __builtin_sqrt(*(T*)work.variance + work.eps));
  double whole_sum = 0, whole_along = 0;
  for (int64_t run = 0; run < work.runs; ++run) {
    double run_sum = 0, run_along = 0;
    for (int64_t at = 0; at < work.length; at += PIECE) {
      const T* x = (const T*)work.input + run * work.run_stride + at;
      const T* grad = (const T*)work.grad + run * work.run_stride + at;
      const int64_t size = MIN(PIECE, work.length - at);
      VECTOR sum = {0}, along = {0};
      EACH_VECTOR(size, {
        sum += GET(grad);
        along += GET(grad) * WITHIN(GET(x) - mean, 0);
      });
      run_sum += NAME(total)(sum);
      run_along += NAME(total)(along) * rstd;
    }
    ((T*)work.weight_grads)[run] = (T)run_along;
    ((T*)work.bias_grads)[run] = (T)run_sum;
    const T factor = weight ? weight[run * work.weight_stride] : 1;
    whole_sum += factor * run_sum;
    whole_along += factor * run_along;
  }
  const double share = (double)rstd / (work.runs * work.length);
  const T offset = (T)(whole_sum * share), slope = (T)(whole_along * share * rstd);
  for (int64_t run = work.runs; run-- > 0;) {
    const T scale = weight ? rstd * weight[run * work.weight_stride] : rstd;
    const T *x = (const T*)work.input + run * work.run_stride,
            *grad = (const T*)work.grad + run * work.run_stride;
    T* result = (T*)work.result + run * work.run_stride;
    if (work.has_fixed_moments) {
      EACH_VECTOR(work.length, PUT(result, GET(grad) * scale));
    } else {
      EACH_VECTOR(work.length, PUT(result, GET(grad) * scale - offset - (GET(x) - mean) * slope));
    }
  }
}

// For each set of a strip, the sums of `a` and of `a * (b - centre)`. A null `a` stands for
// `b - centre`. Each column has its centre.
RUSH_INLINE void NAME(strip_sums)(const rush_set_norm* work, int64_t sets, const T* a, const T* b,
                                  const T* centres, double* sums, double* products) {
  const int64_t columns = sets * work->length, stride = work->run_stride;
  for (int64_t set = 0; set < sets; ++set) sums[set] = products[set] = 0;
  for (int64_t first = 0; first < work->runs; first += 256) {
    T plain[RUSH_STRIP_COLUMNS] = {0}, paired[RUSH_STRIP_COLUMNS] = {0};
    for (int64_t run = first; run < MIN(first + 256, work->runs); ++run) {
      EACH_VECTOR(columns, {
        const VECTOR distance = GET(b + run * stride) - NAME(load)(centres + i);
        const VECTOR term = a ? GET(a + run * stride) : distance;
        NAME(store)(plain + i, NAME(load)(plain + i) + term);
        NAME(store)(paired + i, NAME(multiply_add)(term, distance, NAME(load)(paired + i)));
      });
    }
    for (int64_t set = 0, column = 0; set < sets; ++set) {
      for (int64_t i = 0; i < work->length; ++i, ++column)
        sums[set] += plain[column], products[set] += paired[column];
    }
  }
}

RUSH_INLINE void NAME(spread)(T* columns, int64_t set, int64_t length, double value) {
  for (int64_t i = 0; i < length; ++i) columns[set * length + i] = (T)value;
}

static void NAME(normalise_strip)(const rush_set_norm* given, int64_t sets) {
  const rush_set_norm work = *given;
  const T *x = work.input, *weight = work.weight, *bias = work.bias;
  T *mean = work.mean, *variance = work.variance;
  T centres[RUSH_STRIP_COLUMNS] = {0}, scales[RUSH_STRIP_COLUMNS], offsets[RUSH_STRIP_COLUMNS];
  double sums[RUSH_STRIP_COLUMNS], squares[RUSH_STRIP_COLUMNS];
  const double share = 1.0 / (work.runs * work.length);
  // The second round measures from the first one's means.
  for (int round = 0; round < 2 && !work.has_fixed_moments; ++round) {
    NAME(strip_sums)(&work, sets, NULL, x, centres, sums, squares);
    for (int64_t set = 0; set < sets; ++set) {
      mean[set] = (T)(centres[set * work.length] + sums[set] * share);
      variance[set] = (T)((squares[set] - sums[set] * sums[set] * share) * share);
      variance[set] = MATHS(maximum)(variance[set], 0);
      NAME(spread)(centres, set, work.length, mean[set]);
    }
  }
  for (int64_t set = 0; set < sets; ++set) {
    NAME(spread)(centres, set, work.length, mean[set]);
    NAME(spread)(scales, set, work.length,
                 (weight ? weight[set] : 1) / __builtin_sqrt(variance[set] + work.eps));
    NAME(spread)(offsets, set, work.length, bias ? bias[set] : 0);
  }
  for (int64_t run = 0; run < work.runs; ++run, x += work.run_stride) {
    T* y = (T*)work.result + run * work.run_stride;
    EACH_VECTOR(sets * work.length,
                PUT(y, NAME(multiply_add)(GET(x) - GET(centres), GET(scales), GET(offsets))));
  }
}

static void NAME(normalise_strip_backward)(const rush_set_norm* given, int64_t sets) {
  const rush_set_norm work = *given;
  const T *x = work.input, *grad = work.grad, *weight = work.weight;
  T centres[RUSH_STRIP_COLUMNS] = {0}, scales[RUSH_STRIP_COLUMNS];
  T offsets[RUSH_STRIP_COLUMNS], slopes[RUSH_STRIP_COLUMNS];
  double sums[RUSH_STRIP_COLUMNS], alongs[RUSH_STRIP_COLUMNS];
  const double share = 1.0 / (work.runs * work.length);
  for (int64_t set = 0; set < sets; ++set)
    NAME(spread)(centres, set, work.length, ((T*)work.mean)[set]);
  NAME(strip_sums)(&work, sets, grad, x, centres, sums, alongs);
  for (int64_t set = 0; set < sets; ++set) {
    const double rstd = 1 / __builtin_sqrt(((T*)work.variance)[set] + work.eps);
    ((T*)work.weight_grads)[set] = (T)(alongs[set] * rstd);
    ((T*)work.bias_grads)[set] = (T)sums[set];
    NAME(spread)(scales, set, work.length, weight ? weight[set] * rstd : rstd);
    NAME(spread)(offsets, set, work.length, sums[set] * share);
    NAME(spread)(slopes, set, work.length, alongs[set] * share * rstd * rstd);
  }
  for (int64_t run = 0; run < work.runs; ++run, x += work.run_stride, grad += work.run_stride) {
    EACH_VECTOR(sets * work.length, {
      VECTOR direction = GET(grad);
      if (!work.has_fixed_moments)
        direction -= GET(offsets) + (GET(x) - GET(centres)) * GET(slopes);
      PUT((T*)work.result + run * work.run_stride, direction * GET(scales));
    });
  }
}
