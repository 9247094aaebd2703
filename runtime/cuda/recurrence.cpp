// Each step is a matrix product and one kernel for the cell.
#include "cuda/composing.h"
#include "cuda/kernels/cells.h"
#include "cuda/layers.h"
#include "cuda/products.h"
#include "cuda/queue.h"

namespace rush::cuda {
namespace {

Cell cell_named(std::string_view name) {
  if (name == "lstm") return Cell::lstm;
  if (name == "gru") return Cell::gru;
  return name == "relu" ? Cell::relu : Cell::tanh;
}

Tensor step_of(const Tensor& tensor, int64_t step) {
  return ops::select_int(inner(), tensor, 0, step);
}

struct States {
  // Where a step starts in a contiguous [steps, batch, ...].
  Pointer at(const Tensor& tensor, int64_t step) const {
    return queue.at(tensor, step * tensor->sizes[1] * tensor->sizes[2]);
  }

  CellWork work_at(int64_t step, int64_t width) const {
    CellWork work{};
    work.kind = kind, work.batch = hiddens->sizes[1], work.size = hiddens->sizes[2];
    work.width = width, work.saved_width = saved->sizes[2];
    work.hidden_before = step ? at(hiddens, step - 1) : queue.at(first_hidden);
    work.cell_before = step ? at(cells, step - 1) : queue.at(first_cell);
    work.gates = at(saved, step), work.hidden = at(hiddens, step), work.cell = at(cells, step);
    return work;
  }

  void run(const char* name, const CellWork& work) const {
    queue.launch({"cells", name, hiddens->dtype}, Grid::covering(work.batch * work.size), work);
  }

  Queue queue;
  Cell kind;
  Tensor first_hidden, first_cell, hiddens, cells, saved;
};

}  // namespace

Tensors recur(std::string_view name, const Tensor& given_gates, const Tensor& hidden,
              const OptionalTensor& cell, const Tensor& given_weight,
              const OptionalTensor& given_bias) {
  const DType dtype = given_gates->dtype;
  const Tensor gates = packed(given_gates), weight = turned(packed(given_weight, dtype));
  const Tensor bias = given_bias ? packed(given_bias, dtype) : given_bias;
  const int64_t steps = gates->sizes[0], width = gates->sizes[2], size = weight->sizes[0];
  const auto per_step = [&](int64_t length) {
    return empty({steps, gates->sizes[1], length}, dtype, gates->device);
  };
  const Cell kind = cell_named(name);
  const States states{Queue(gates->device),
                      kind,
                      packed(hidden, dtype),
                      cell ? packed(cell, dtype) : cell,
                      per_step(size),
                      per_step(kind == Cell::lstm ? size : 0),
                      per_step(kind == Cell::gru ? 4 * size : width)};
  for (int64_t step = 0; step < steps; ++step) {
    multiply(part_of(step_of(states.saved, step), 1, 0, width),
             step ? step_of(states.hiddens, step - 1) : states.first_hidden, weight, bias);
    CellWork work = states.work_at(step, width);
    work.input = states.at(gates, step);
    states.run("cell", work);
  }
  return {states.hiddens, converted(step_of(states.cells, steps - 1), dtype), states.cells,
          states.saved};
}

Tensors recur_backward(std::string_view name, const Tensor& given_grad,
                       const OptionalTensor& last_cell_grad, const Tensor& hidden,
                       const OptionalTensor& cell, const Tensor& given_weight,
                       const Tensor& hiddens, const Tensor& cells, const Tensor& saved) {
  const DType dtype = hiddens->dtype;
  const Tensor grad = packed(given_grad, dtype), weight = packed(given_weight, dtype);
  const int64_t steps = grad->sizes[0], batch = grad->sizes[1], width = weight->sizes[0];
  const States states{Queue(grad->device),
                      cell_named(name),
                      packed(hidden, dtype),
                      cell ? packed(cell, dtype) : cell,
                      hiddens,
                      cells,
                      saved};
  const Tensor input_grads = empty({steps, batch, width}, dtype, grad->device);
  const Tensor hidden_grads =
      states.kind == Cell::gru ? empty_as(*input_grads, dtype) : input_grads;
  const Tensor carry = zeroed(empty({batch, grad->sizes[2]}, dtype, grad->device));
  const Tensor cell_carry = empty_as(*carry, dtype);
  copy_elements(cell_carry, cell && last_cell_grad ? last_cell_grad : carry);
  for (int64_t step = steps; step-- > 0;) {
    CellWork work = states.work_at(step, width);
    work.grad = states.at(grad, step);
    work.hidden_carry = states.queue.at(carry), work.cell_carry = states.queue.at(cell_carry);
    work.input_grad = states.at(input_grads, step);
    work.hidden_gates_grad = states.at(hidden_grads, step);
    states.run("cell_backward", work);
    multiply(carry, step_of(hidden_grads, step), weight, carry);
  }
  return {input_grads, hidden_grads, carry, cell_carry};
}

}  // namespace rush::cuda
