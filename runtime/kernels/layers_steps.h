// Part of layers_typed.h: optimiser steps that pass over memory once.

RUSH_INLINE VECTOR NAME(square_root)(VECTOR v) {
  T lanes[LANES];
  NAME(store)(lanes, v);
  _Pragma("GCC unroll 1") for (int j = 0; j < LANES; ++j) lanes[j] = MATHS(sqrt)(lanes[j]);
  return NAME(load)(lanes);
}

static void NAME(sgd)(const rush_sgd* given, int64_t length) {
  const rush_sgd work = *given;
  const T sign = (T)work.grad_sign, decay = (T)work.weight_decay, momentum = (T)work.momentum;
  const T share = (T)(1 - work.dampening);
  const VECTOR rate = NAME(splat)((T)-work.lr);
  T* parameter = (T*)work.parameter;
  EACH_VECTOR(length, {
    VECTOR direction = GET((const T*)work.grad) * sign;
    if (decay != 0) direction += GET(parameter) * decay;
    if (work.momentum_buffer) {
      T* buffer = (T*)work.momentum_buffer;
      const VECTOR velocity =
          work.is_first_step ? direction : GET(buffer) * momentum + direction * share;
      PUT(buffer, velocity);
      direction = work.nesterov ? direction + velocity * momentum : velocity;
    }
    PUT(parameter, NAME(multiply_add)(rate, direction, GET(parameter)));
  });
}

static void NAME(adam)(const rush_adam* given, int64_t length) {
  const rush_adam work = *given;
  const T sign = (T)work.grad_sign, decay = (T)work.weight_decay, shrink = (T)work.shrink;
  const T beta1 = (T)work.beta1, share1 = (T)(1 - work.beta1);
  const T beta2 = (T)work.beta2, share2 = (T)(1 - work.beta2);
  const T step_size = (T)work.step_size, spread_scale = (T)work.spread_scale, eps = (T)work.eps;
  T *parameter = (T*)work.parameter, *means = (T*)work.mean, *spreads = (T*)work.spread;
  EACH_VECTOR(length, {
    const VECTOR before = GET(parameter);
    VECTOR direction = GET((const T*)work.grad) * sign;
    if (decay != 0) direction += before * decay;
    const VECTOR mean = GET(means) * beta1 + direction * share1;
    VECTOR spread = GET(spreads) * beta2 + share2 * direction * direction;
    PUT(means, mean);
    PUT(spreads, spread);
    if (work.peak) {
      spread = NAME(larger)(GET((T*)work.peak), spread);
      PUT((T*)work.peak, spread);
    }
    PUT(parameter,
        before * shrink - step_size * mean / (NAME(square_root)(spread) * spread_scale + eps));
  });
}
