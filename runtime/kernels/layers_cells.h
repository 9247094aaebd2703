// Part of layers_typed.h: the cells of recurrent networks, with PyTorch's order of gates.

RUSH_INLINE T NAME(logistic)(T x) { return 1 / (1 + MATHS(exp)(-x)); }

static void NAME(squash)(int64_t length, T* gates, const T* input) {
  RUSH_INDEPENDENT
  for (int64_t i = 0; i < length; ++i) gates[i] = NAME(logistic)(gates[i] + input[i]);
}

static void NAME(tanh_of_sum)(int64_t length, T* result, const T* first, const T* second) {
  RUSH_INDEPENDENT
  for (int64_t i = 0; i < length; ++i) result[i] = MATHS(tanh)(first[i] + second[i]);
}

static void NAME(cell)(const rush_cell* work) {
  const int64_t n = work->size;
  const T *input = work->input, *hidden_before = work->hidden_before,
          *cell_before = work->cell_before;
  T *gates = work->saved, *hidden = work->hidden, *cell = work->cell;
  switch (work->kind) {
    case RUSH_CELL_TANH:
      NAME(tanh_of_sum)(n, hidden, gates, input);
      break;
    case RUSH_CELL_RELU:
      RUSH_INDEPENDENT
      for (int64_t i = 0; i < n; ++i) hidden[i] = MATHS(maximum)(gates[i] + input[i], 0);
      break;
    case RUSH_CELL_GRU:
      NAME(squash)(2 * n, gates, input);
      RUSH_INDEPENDENT
      for (int64_t i = 0; i < n; ++i) {
        const T fresh = gates[3 * n + i] =
            MATHS(tanh)(input[2 * n + i] + gates[i] * gates[2 * n + i]);
        hidden[i] = fresh + gates[n + i] * (hidden_before[i] - fresh);
      }
      break;
    case RUSH_CELL_LSTM:
      NAME(squash)(2 * n, gates, input);
      NAME(tanh_of_sum)(n, gates + 2 * n, gates + 2 * n, input + 2 * n);
      NAME(squash)(n, gates + 3 * n, input + 3 * n);
      RUSH_INDEPENDENT
      for (int64_t i = 0; i < n; ++i) {
        cell[i] = gates[n + i] * cell_before[i] + gates[i] * gates[2 * n + i];
        hidden[i] = gates[3 * n + i] * MATHS(tanh)(cell[i]);
      }
  }
}

static void NAME(cell_backward)(const rush_cell* work) {
  const int64_t n = work->size;
  const T *gates = work->saved, *hidden = work->hidden, *cell = work->cell, *grad = work->grad;
  const T *hidden_before = work->hidden_before, *cell_before = work->cell_before;
  T *carry = work->hidden_carry, *cell_carry = work->cell_carry;
  T *result = work->input_grad, *hidden_result = work->hidden_gates_grad;
  if (work->kind == RUSH_CELL_LSTM) {
    RUSH_INDEPENDENT
    for (int64_t i = 0; i < n; ++i) {
      const T in = gates[i], forget = gates[n + i], fresh = gates[2 * n + i],
              out = gates[3 * n + i];
      const T g = grad[i] + carry[i], shown = MATHS(tanh)(cell[i]);
      const T cell_grad = cell_carry[i] + g * out * (1 - shown * shown);
      result[i] = cell_grad * fresh * in * (1 - in);
      result[n + i] = cell_grad * cell_before[i] * forget * (1 - forget);
      result[2 * n + i] = cell_grad * in * (1 - fresh * fresh);
      result[3 * n + i] = g * shown * out * (1 - out);
      cell_carry[i] = cell_grad * forget;
      carry[i] = 0;
    }
  } else if (work->kind == RUSH_CELL_GRU) {
    RUSH_INDEPENDENT
    for (int64_t i = 0; i < n; ++i) {
      const T reset = gates[i], update = gates[n + i], fresh = gates[3 * n + i];
      const T g = grad[i] + carry[i], fresh_grad = g * (1 - update) * (1 - fresh * fresh);
      result[i] = hidden_result[i] = fresh_grad * gates[2 * n + i] * reset * (1 - reset);
      result[n + i] = hidden_result[n + i] = g * (hidden_before[i] - fresh) * update * (1 - update);
      result[2 * n + i] = fresh_grad;
      hidden_result[2 * n + i] = fresh_grad * reset;
      carry[i] = g * update;
    }
  } else {
    const bool is_tanh = work->kind == RUSH_CELL_TANH;
    RUSH_INDEPENDENT
    for (int64_t i = 0; i < n; ++i) {
      const T g = grad[i] + carry[i], h = hidden[i];
      result[i] = is_tanh ? g * (1 - h * h) : h <= 0 ? 0 : g;
      carry[i] = 0;
    }
  }
}
