- section: Row-wise functions

- op: _softmax(Tensor self, int dim, bool half_to_float) -> Tensor
  doc: "`softmax`, as exported graphs call it."
  rowwise: |
    weight = exp(self - amax(self))
    return weight * (1 / sum(weight))
  dtypes: [floating]
  check: {not half_to_float: half_to_float is not supported on the CPU}
  grad: {self: "_softmax_backward_data(grad, result, dim, self.dtype)"}
  samples: ["t(3, 70), 1, False", "t(2, 3, 4), 0, False"]

- op: _softmax_backward_data(Tensor grad_output, Tensor output, int dim,
      ScalarType input_dtype) -> Tensor
  rowwise: output * (grad_output - sum(grad_output * output))
  dtypes: [floating]
  check: {input_dtype == output.dtype: "input_dtype must be {output.dtype}"}
  grad:
    grad_output: _softmax_backward_data(grad, output, dim, input_dtype)
    output: |
      dot_product = sum(grad_output * output, [dim], True)
      return grad * (grad_output - dot_product) - grad_output * sum(grad * output, [dim], True)
  samples: ["t(3, 70), t(3, 70), 1, dtype"]

- op: softmax.int(Tensor self, int dim, ScalarType? dtype=None) -> Tensor
  doc: Exponentiates along `dim`, and scales each row to sum to 1.
  variants: [function, method, out]
  composite: _softmax(self if dtype is None else to(self, dtype), dim, False)
  samples: ["t(3, 70), 1", "t(5, 3), -1", "t(2, 3, 4), 1, float64", "t(), 0", "t(0, 3), 1"]

- op: _log_softmax(Tensor self, int dim, bool half_to_float) -> Tensor
  doc: "`log_softmax`, as exported graphs call it."
  check: {not half_to_float: half_to_float is not supported on the CPU}
  kernel: |
    # Along the last dimension, PyTorch rounds the sum and its logarithm to half precision.
    rounds_to_half = (
        item_size(self.dtype) == 2 and is_floating(self) and wrap_dim(dim, self.dim) >= self.dim - 1
    )
    return _log_softmax.rows(
        self, dim, epsilon(self.dtype) / epsilon(float32) + 1 if rounds_to_half else 1.0
    )
  grad: {self: "_log_softmax_backward_data(grad, result, dim, self.dtype)"}
  samples: ["t(3, 70), 1, False", "t(2, 3, 4), 0, False"]

- op: _log_softmax.rows(Tensor self, int dim, float splitter) -> Tensor
  rowwise: |
    shifted = self - amax(self)
    return shifted - round_low_bits(log(round_low_bits(sum(exp(shifted)), splitter)), splitter)
  dtypes: [floating]
  grad: none

# Veltkamp's split: a `splitter` of 2**k + 1 rounds off k bits, and 1 rounds off none.
- helper: round_low_bits(Tensor x, Tensor splitter) -> Tensor
  body: x * splitter - (x * splitter - x)

- op: _log_softmax_backward_data(Tensor grad_output, Tensor output, int dim,
      ScalarType input_dtype) -> Tensor
  rowwise: grad_output - exp(output) * sum(grad_output)
  dtypes: [floating]
  check: {input_dtype == output.dtype: "input_dtype must be {output.dtype}"}
  grad:
    grad_output: grad - sum(grad * exp(output), [dim], True)
    output: -grad * exp(output) * sum(grad_output, [dim], True)
  samples: ["t(3, 7), t(3, 7), 1, dtype"]

- op: log_softmax.int(Tensor self, int dim, ScalarType? dtype=None) -> Tensor
  doc: The logarithm of `softmax`, computed without underflow.
  go: ["LogSoftmax(self, dim)"]
  variants: [function, method, out]
  composite: _log_softmax(self if dtype is None else to(self, dtype), dim, False)
  samples: ["t(3, 70), 1", "t(5, 3), -1", "t(2, 3, 4), 1, float64", "t(), 0"]
