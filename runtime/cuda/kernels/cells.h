// One step of a recurrent layer, with a thread for each unit of each sequence.
#pragma once

#include "cuda/kernels/typed.h"

namespace rush::cuda {

enum class Cell : int32_t { tanh, relu, gru, lstm };

// `gates` arrives with the hidden state's share, and keeps what the backward step needs.
struct CellWork {
  Cell kind;
  int64_t batch, size, width, saved_width;
  const Stored *input, *hidden_before, *cell_before, *grad;
  Stored *gates, *hidden, *cell;
  Stored *hidden_carry, *cell_carry, *input_grad, *hidden_gates_grad;
};

#ifdef __CUDACC_RTC__
RUSH_INLINE Compute logistic(Compute x) { return 1 / (1 + exp_of(-x)); }

RUSH_INLINE void cell(const CellWork& work) {
  const int64_t i = thread_number(), n = work.size;
  if (i >= work.batch * n) return;
  const Stored* input = work.input + i / n * work.width + i % n;
  Stored* gates = work.gates + i / n * work.saved_width + i % n;
  const auto fed = [&](int gate) { return gates[gate * n] + input[gate * n]; };
  if (work.kind == Cell::lstm) {
    const Compute in = logistic(fed(0)), forget = logistic(fed(1)), fresh = tanh_of(fed(2)),
                  out = logistic(fed(3));
    gates[0] = in, gates[n] = forget, gates[2 * n] = fresh, gates[3 * n] = out;
    work.cell[i] = forget * work.cell_before[i] + in * fresh;
    work.hidden[i] = out * tanh_of(work.cell[i]);
  } else if (work.kind == Cell::gru) {
    const Compute reset = logistic(fed(0)), update = logistic(fed(1));
    const Compute fresh = tanh_of(input[2 * n] + reset * gates[2 * n]);
    gates[0] = reset, gates[n] = update, gates[3 * n] = fresh;
    work.hidden[i] = fresh + update * (work.hidden_before[i] - fresh);
  } else {
    work.hidden[i] = work.kind == Cell::tanh ? tanh_of(fed(0)) : maximum(fed(0), Compute(0));
  }
}

RUSH_INLINE void cell_backward(const CellWork& work) {
  const int64_t i = thread_number(), n = work.size;
  if (i >= work.batch * n) return;
  const Stored* gates = work.gates + i / n * work.saved_width + i % n;
  Stored* fed = work.input_grad + i / n * work.width + i % n;
  const Compute grad = work.grad[i] + work.hidden_carry[i];
  Compute carry = 0;
  if (work.kind == Cell::lstm) {
    const Compute in = gates[0], forget = gates[n], fresh = gates[2 * n], out = gates[3 * n];
    const Compute shown = tanh_of(work.cell[i]);
    const Compute cell_grad = work.cell_carry[i] + grad * out * (1 - shown * shown);
    fed[0] = cell_grad * fresh * in * (1 - in);
    fed[n] = cell_grad * work.cell_before[i] * forget * (1 - forget);
    fed[2 * n] = cell_grad * in * (1 - fresh * fresh);
    fed[3 * n] = grad * shown * out * (1 - out);
    work.cell_carry[i] = cell_grad * forget;
  } else if (work.kind == Cell::gru) {
    Stored* recalled = work.hidden_gates_grad + i / n * work.width + i % n;
    const Compute reset = gates[0], update = gates[n], fresh = gates[3 * n];
    const Compute fresh_grad = grad * (1 - update) * (1 - fresh * fresh);
    fed[0] = recalled[0] = fresh_grad * gates[2 * n] * reset * (1 - reset);
    fed[n] = recalled[n] = grad * (work.hidden_before[i] - fresh) * update * (1 - update);
    fed[2 * n] = fresh_grad;
    recalled[2 * n] = fresh_grad * reset;
    carry = grad * update;
  } else {
    const Compute hidden = work.hidden[i];
    fed[0] = work.kind == Cell::tanh ? grad * (1 - hidden * hidden) : hidden <= 0 ? 0 : grad;
  }
  work.hidden_carry[i] = carry;
}
#endif

}  // namespace rush::cuda
