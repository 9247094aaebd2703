- section: Activations

- op: hardtanh(Tensor self, Scalar min_val=-1, Scalar max_val=1) -> Tensor
  doc: Brings each element within `min_val` and `max_val`.
  variants: [inplace]
  kernel: |
    assert not is_bool(self), NotImplementedError("does not support a bool tensor")
    if is_integer(self):
        return clamp(self, int(min_val), int(max_val))
    return clamp(self, min_val, max_val)
  grad: {self: "_hardtanh_backward(grad, self, min_val, max_val)"}
  samples: ["t(3, 37)", "coarse(3, 37), 0, 1.5"]

- op: _hardtanh_backward(Tensor grad_output, Tensor self, Scalar low, Scalar high) -> Tensor
  pointwise: 0 if self <= low or self >= high else grad_output
  dtypes: [floating]
  grad: {grad_output: "_hardtanh_backward(grad, self, low, high)", self: 0}

- op: relu6(Tensor self) -> Tensor
  doc: Brings each element within 0 and 6.
  variants: [inplace]
  composite: hardtanh(self, 0, 6)

- op: leaky_relu(Tensor self, Scalar negative_slope=0.01) -> Tensor
  doc: Multiplies each negative element by `negative_slope`.
  variants: [inplace]
  pointwise: self if self > 0 else self * negative_slope
  dtypes: [floating]
  grad: {self: grad if self > 0 else grad * negative_slope}
  attach_grad: true

- op: elu(Tensor self, Scalar alpha=1, Scalar scale=1, Scalar input_scale=1) -> Tensor
  doc: >
    `scale` times each positive element x, and `scale * alpha * expm1(input_scale * x)` for the
    rest.
  variants: [inplace]
  pointwise: self * scale if self > 0 else expm1(self * input_scale) * (alpha * scale)
  dtypes: [floating]
  grad:
    self: |
      decay = exp((0 if self > 0 else to_compute_dtype(self)) * input_scale)
      return (
          to_compute_dtype(grad) * scale
          if self > 0
          else grad * decay * (alpha * scale * input_scale)
      )

- op: gelu(Tensor self, *, str approximate="none") -> Tensor
  doc: Each element times the normal distribution function of it, or with "tanh" an approximation.
  variants: [out]
  composite: |
    if approximate == "tanh":
        return _gelu.tanh(self)
    assert approximate == "none", f"approximate must be 'none' or 'tanh', but is '{approximate}'"
    return _gelu.erf(self)
  samples: ["t(3, 37) * 3", "t(3, 37) * 3, approximate='tanh'"]

- op: _gelu.erf(Tensor self) -> Tensor
  pointwise: 0.5 * self * (1 + erf(self * 0.7071067811865476))
  dtypes: [floating]
  grad:
    self: |
      x = to_compute_dtype(self)
      return grad * (
          0.5 * (1 + erf(x * 0.7071067811865476)) + x * exp(-0.5 * x * x) * 0.3989422804014327
      )

# (1 + tanh(u)) / 2 is sigmoid(2 u), which is cheaper.
- op: _gelu.tanh(Tensor self) -> Tensor
  pointwise: self * sigmoid(self * (1.5957691216057308 + 0.07135481627260025 * self * self))
  dtypes: [floating]
  grad:
    self: |
      x = to_compute_dtype(self)
      gate = sigmoid(x * (1.5957691216057308 + 0.07135481627260025 * x * x))
      return grad * gate * (1 + x * (1 - gate) * (1.5957691216057308 + 0.21406444881780073 * x * x))

- op: silu(Tensor self) -> Tensor
  doc: Each element times its sigmoid.
  variants: [inplace]
  pointwise: self / (1 + exp(-self))
  dtypes: [floating, complex]
  grad:
    self: |
      x = to_compute_dtype(self)
      gate = sigmoid(x)
      return grad * conj(gate * (1 + x * (1 - gate)))

- op: mish(Tensor self) -> Tensor
  doc: Each element times the tanh of its softplus.
  variants: [inplace]
  pointwise: self * compute_tanh_softplus(self)
  dtypes: [floating]
  grad:
    self: |
      x = to_compute_dtype(self)
      gate = compute_tanh_softplus(x)
      return grad * (gate + x * sigmoid(x) * (1 - gate * gate))

# tanh(log(1 + exp(x))), from one exponential.
- helper: compute_tanh_softplus(Tensor x) -> Tensor
  body: |
    exp_x = exp(minimum(x, 30))
    numerator = exp_x * (exp_x + 2)
    return numerator / (numerator + 2)

- op: softplus(Tensor self, Scalar beta=1, Scalar threshold=20) -> Tensor
  doc: >
    `log(1 + exp(beta * x)) / beta` of each element x, or x itself where `beta * x` is above
    `threshold`.
  variants: [out]
  pointwise: self if self * beta > threshold else log1p(exp(self * beta)) / beta
  dtypes: [floating]
  grad:
    self: |
      x = to_compute_dtype(self) * beta
      return to_compute_dtype(grad) if x > threshold else grad * sigmoid(x)

- op: log_sigmoid(Tensor self) -> Tensor
  doc: The logarithm of the sigmoid of each element, computed without underflow.
  variants: [out]
  pointwise: minimum(self, 0) - log1p(exp(-abs(self)))
  dtypes: [floating]
  grad: {self: grad * sigmoid(-to_compute_dtype(self))}

- op: hardsigmoid(Tensor self) -> Tensor
  doc: A straight line from 0 at -3 to 1 at 3, and level outside them.
  variants: [inplace]
  pointwise: minimum(maximum(self + 3, 0), 6) / 6
  dtypes: [floating]
  grad: {self: grad / 6 if self > -3 and self < 3 else 0}

- op: hardswish(Tensor self) -> Tensor
  doc: Each element times its `hardsigmoid`.
  variants: [inplace]
  pointwise: self * minimum(maximum(self + 3, 0), 6) / 6
  dtypes: [floating]
  grad:
    self: |
      return (
          0
          if self <= -3
          else grad * (to_compute_dtype(self) / 3 + 0.5)
          if self < 3
          else to_compute_dtype(grad)
      )

- op: glu(Tensor self, int dim=-1) -> Tensor
  doc: The first half along `dim`, times the sigmoid of the second.
  variants: []
  composite: |
    check_floating(self)
    assert self.dim > 0 and size(self, dim) % 2 == 0, (
        f"dimension {dim} of shape {self.shape} must have an even size"
    )
    values, gates = split_with_sizes(self, [size(self, dim) // 2] * 2, dim)
    return _glu(values, gates)
  samples: ["t(3, 4)", "t(4, 3), 0"]

- op: _glu(Tensor self, Tensor gate) -> Tensor
  pointwise: self * sigmoid(gate)
  dtypes: [floating]
  grad:
    self: grad * sigmoid(gate)
    gate: (1 - to_compute_dtype(sigmoid(gate))) * sigmoid(gate) * self * grad
