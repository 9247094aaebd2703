// Each thread takes its own sequences through every step, so none waits for another.
#include "native/recurrence.h"

#include "cuda/layers.h"
#include "native/panels.h"

namespace rush::native {
namespace {

rush_cell_kind kind_named(std::string_view name) {
  if (name == "lstm") return RUSH_CELL_LSTM;
  if (name == "gru") return RUSH_CELL_GRU;
  return name == "relu" ? RUSH_CELL_RELU : RUSH_CELL_TANH;
}

// The row of a dense [steps, batch, ...] or [batch, ...] tensor.
char* row_of(const Tensor& tensor, int64_t step, int64_t row) {
  return tensor ? element(tensor, (step * tensor->sizes[1] + row) * tensor->sizes.back()) : nullptr;
}

MatrixRef rows_from(const Tensor& tensor, int64_t step, int64_t row) {
  return {row_of(tensor, step, row), 0, tensor->sizes.back(), 1};
}

struct States {
  rush_cell at(int64_t step, int64_t row) const {
    rush_cell work{};
    work.kind = kind, work.size = hiddens->sizes[2];
    work.hidden_before = step ? row_of(hiddens, step - 1, row) : row_of(first_hidden, 0, row);
    work.cell_before = step ? row_of(cells, step - 1, row) : row_of(first_cell, 0, row);
    work.saved = row_of(saved, step, row);
    work.hidden = row_of(hiddens, step, row), work.cell = row_of(cells, step, row);
    return work;
  }

  rush_cell_kind kind;
  Tensor first_hidden, first_cell, hiddens, cells, saved;
};

void pack_all(const Panels& panels, const MatrixRef& matrix, int64_t depth, int64_t columns) {
  parallel_for(columns, round_up(grain_for(depth), panels.width()),
               [&](int64_t begin, int64_t end) { panels.pack(matrix, begin, end); });
}

// Each share reads all of the weights at every step, so there is just one for each thread.
int64_t share_of(int64_t batch, int64_t cost) {
  return std::max(divide_up(batch, thread_count()), grain_for(cost / 16));
}

}  // namespace

Tensors recur(std::string_view name, const Tensor& given_gates, const Tensor& hidden,
              const OptionalTensor& cell, const Tensor& given_weight,
              const OptionalTensor& given_bias) {
  if (goes_to_card(given_gates, layer_kernels))
    return cuda::recur(name, given_gates, hidden, cell, given_weight, given_bias);
  const DType dtype = given_gates->dtype;
  const rush_layer_kernels& kernels = layer_kernels(dtype);
  const Tensor gates = packed(given_gates), weight = packed(given_weight, dtype),
               bias = packed_if_given(given_bias, dtype);
  const int64_t steps = gates->sizes[0], batch = gates->sizes[1], width = gates->sizes[2],
                size = weight->sizes[1];
  const auto per_step = [&](int64_t length) {
    return empty({steps, batch, length}, dtype, gates->device);
  };
  const rush_cell_kind kind = kind_named(name);
  const int64_t cell_size = kind == RUSH_CELL_LSTM ? size : 0;
  const States states{
      kind,           packed(hidden, dtype), packed_if_given(cell, dtype),
      per_step(size), per_step(cell_size),   per_step(kind == RUSH_CELL_GRU ? 4 * size : width)};
  const Tensor last_cell = empty({batch, cell_size}, dtype, gates->device);

  const Panels panels(dtype, size, width);
  pack_all(panels, {element(weight), 0, 1, size}, size, width);
  parallel_for(batch, share_of(batch, steps * weight->numel), [&](int64_t begin, int64_t end) {
    for (int64_t step = 0; step < steps; ++step) {
      const MatrixRef before = step ? rows_from(states.hiddens, step - 1, begin)
                                    : rows_from(states.first_hidden, 0, begin);
      panels.multiply(
          Panels::block(dtype, end - begin, width, size, before, {},
                        rows_from(states.saved, step, begin), 1, {element(bias), 0, 0, 1}),
          step % 2);
      for (int64_t row = begin; row < end; ++row) {
        rush_cell work = states.at(step, row);
        work.input = row_of(gates, step, row);
        kernels.cell(&work);
      }
    }
  });
  if (last_cell->numel > 0)
    std::memcpy(element(last_cell), row_of(states.cells, steps - 1, 0),
                last_cell->numel * item_size(dtype));
  return {states.hiddens, last_cell, states.cells, states.saved};
}

Tensors recur_backward(std::string_view name, const Tensor& given_grad,
                       const OptionalTensor& last_cell_grad, const Tensor& hidden,
                       const OptionalTensor& cell, const Tensor& given_weight,
                       const Tensor& hiddens, const Tensor& cells, const Tensor& saved) {
  if (goes_to_card(given_grad, layer_kernels))
    return cuda::recur_backward(name, given_grad, last_cell_grad, hidden, cell, given_weight,
                                hiddens, cells, saved);
  const DType dtype = hiddens->dtype;
  const rush_layer_kernels& kernels = layer_kernels(dtype);
  const Tensor grad = packed(given_grad, dtype), weight = packed(given_weight, dtype);
  const int64_t steps = grad->sizes[0], batch = grad->sizes[1], size = grad->sizes[2],
                width = weight->sizes[0];
  const States states{
      kind_named(name), packed(hidden, dtype), packed_if_given(cell, dtype), hiddens, cells, saved};
  const Tensor input_grads = empty({steps, batch, width}, dtype, grad->device);
  const Tensor hidden_grads =
      states.kind == RUSH_CELL_GRU ? empty_as(*input_grads, dtype) : input_grads;
  const Tensor carry = zeroed(empty({batch, size}, dtype, grad->device)),
               cell_carry = zeroed(empty_as(*carry, dtype));
  if (cell && last_cell_grad) copy_elements(cell_carry, last_cell_grad);

  const Panels panels(dtype, width, size);
  pack_all(panels, {element(weight), 0, size, 1}, width, size);
  parallel_for(batch, share_of(batch, steps * weight->numel), [&](int64_t begin, int64_t end) {
    for (int64_t step = steps; step-- > 0;) {
      for (int64_t row = begin; row < end; ++row) {
        rush_cell work = states.at(step, row);
        work.grad = row_of(grad, step, row);
        work.hidden_carry = row_of(carry, 0, row), work.cell_carry = row_of(cell_carry, 0, row);
        work.input_grad = row_of(input_grads, step, row),
        work.hidden_gates_grad = row_of(hidden_grads, step, row);
        kernels.cell_backward(&work);
      }
      const MatrixRef carried = rows_from(carry, 0, begin);
      panels.multiply(Panels::block(dtype, end - begin, size, width,
                                    rows_from(hidden_grads, step, begin), {}, carried, 1, carried),
                      step % 2);
    }
  });
  return {input_grads, hidden_grads, carry, cell_carry};
}

}  // namespace rush::native
