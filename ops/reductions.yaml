- section: Reductions

- helper: unsqueeze_reduced_dims(Tensor reduced, TensorMeta self, int[]? dim,
      bool keepdim) -> Tensor
  shared: true
  body: |
    if keepdim or reduced.dim == 0:
        return reduced
    for d in reduced_dims(self, dim):
        reduced = unsqueeze(reduced, d)
    return reduced

- op: sum.dim_IntList(Tensor self, int[1]? dim, bool keepdim=False,
      *, ScalarType? dtype=None) -> Tensor
  doc: The sum over `dim`. Integers add up in int64.
  go: ["SumByDim(self, dim int, keepdim)"]
  variants: [function, method, out]
  reduction: {identity: 0, combine: a + b}
  promote: int_to_long
  grad: {self: "expand(unsqueeze_reduced_dims(grad, self, dim, keepdim), self.shape)"}
  node: SumBackward1

- op: sum(Tensor self, *, ScalarType? dtype=None) -> Tensor
  doc: The sum of all elements.
  go: ["Sum(self)"]
  composite: sum(self, None, dtype=dtype)
  node: SumBackward0

- op: mean.dim(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor
  doc: The mean over `dim`.
  go: ["MeanByDim(self, dim int, keepdim)"]
  variants: [function, method, out]
  reduction: {identity: 0, combine: a + b, finish: total / count}
  dtypes: [floating, complex]
  grad:
    self: |
      return expand(
          unsqueeze_reduced_dims(grad / max(reduced_count(self, dim), 1), self, dim, keepdim),
          self.shape,
      )
  node: MeanBackward1

- op: mean(Tensor self, *, ScalarType? dtype=None) -> Tensor
  doc: The mean of all elements.
  go: ["Mean(self)"]
  variants: [function, method, out]
  composite: mean(self, None, dtype=dtype)
  node: MeanBackward0

- op: prod.dim_int(Tensor self, int dim, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor
  doc: The product along `dim`. Integers multiply in int64.
  go: ["ProdByDim(self, dim int, keepdim)"]
  variants: [function, method, out]
  reduction: {identity: 1, combine: a * b}
  promote: int_to_long
  grad:
    self: |
      if self.dim == 0:
          return grad
      factors = to(self, grad.dtype)
      if is_nonzero(_all(factors)):
          return unsqueeze_reduced_dims(grad, self, [dim], keepdim) * conj(
              unsqueeze_reduced_dims(result, self, [dim], keepdim) / factors
          )
      others = compute_exclusive_cumprod(factors, dim) * flip(
          compute_exclusive_cumprod(flip(factors, [dim]), dim), [dim]
      )
      return unsqueeze_reduced_dims(grad, self, [dim], keepdim) * conj(others)
  node: ProdBackward1

- helper: compute_exclusive_cumprod(Tensor factors, int dim) -> Tensor
  body: cumprod(shift_along_dim(factors, dim, -1, 1), dim)

# Element i of the result is element i + distance along `dim`, or `padding` where there is none.
- helper: shift_along_dim(Tensor self, int dim, int distance, Scalar padding) -> Tensor
  body: |
    pad = new_full(self, replaced(self.shape, dim, min(abs(distance), size(self, dim))), padding)
    if distance < 0:
        return cat([pad, slice(self, dim, 0, distance)], dim)
    return cat([slice(self, dim, distance), pad], dim)

- op: prod(Tensor self, *, ScalarType? dtype=None) -> Tensor
  doc: The product of all elements.
  go: ["Prod(self)"]
  composite: |
    return prod(
        reshape(mT(self) if self.dim > 1 and stride(self, -2) == 1 else self, [-1]), 0, dtype=dtype
    )
  node: ProdBackward0

- op: logsumexp(Tensor self, int[1] dim, bool keepdim=False) -> Tensor
  doc: The logarithm of the sum of the exponentials over `dim`, without overflow.
  variants: [function, method, out]
  kernel: |
    values = self if is_inexact(self) else to(self, default_dtype())
    if self.numel == 0:
        return log(sum(values, dim, keepdim))
    max_value = nan_to_num_(amax(real(values), dim, True), 0, 0, 0)
    totals = _sum_exp(values, max_value, dim, keepdim)
    return log_(totals) + view(max_value, totals.shape)
  grad:
    self: |
      return unsqueeze_reduced_dims(grad, self, dim, keepdim) * conj(
          exp(self - unsqueeze_reduced_dims(result, self, dim, keepdim))
      )
  samples: ["t(3, 70), [1]", "t(2, 3, 4), [0, 2], True", "t(), [0]", "t(0, 3), [0]"]

- op: _sum_exp(Tensor self, Tensor max_value, int[1]? dim, bool keepdim) -> Tensor
  reduction: {map: exp(self - max_value), identity: 0, combine: a + b}
  dtypes: [floating, complex]
  grad: none

- helper: compute_amax_backward(Tensor grad, Tensor self, Tensor result, int[] dim,
      bool keepdim) -> Tensor
  body: |
    extreme = unsqueeze_reduced_dims(result, self, dim, keepdim)
    is_extreme = self == extreme or isnan(self)
    return is_extreme * (
        unsqueeze_reduced_dims(grad, self, dim, keepdim) / sum(is_extreme, dim, True)
    )

- op: amax(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor
  doc: The largest element over `dim`. Ties share the gradient.
  variants: [function, method, out]
  reduction: {identity: lowest, combine: "maximum(a, b)", needs_elements: true}
  dtypes: [bool, integer, floating]
  grad: {self: "compute_amax_backward(grad, self, result, dim, keepdim)"}

- op: amin(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor
  doc: The smallest element over `dim`. Ties share the gradient.
  variants: [function, method, out]
  reduction: {identity: highest, combine: "minimum(a, b)", needs_elements: true}
  dtypes: [bool, integer, floating]
  grad: {self: "compute_amax_backward(grad, self, result, dim, keepdim)"}

- op: max(Tensor self) -> Tensor
  doc: The largest element.
  variants: [function, method, out]
  composite: amax(self)
  node: MaxBackward1

- op: min(Tensor self) -> Tensor
  doc: The smallest element.
  variants: [function, method, out]
  composite: amin(self)
  node: MinBackward1

- helper: scatter_grad_to_indices(Tensor grad, TensorMeta self, Tensor indices, int dim,
      bool keepdim) -> Tensor
  shared: true
  body: |
    grad_input = new_zeros(grad, self.shape)
    return scatter_add_(
        grad_input,
        dim,
        unsqueeze_reduced_dims(indices, self, [dim], keepdim),
        unsqueeze_reduced_dims(grad, self, [dim], keepdim),
    )

- op: max.dim(Tensor self, int dim, bool keepdim=False) -> (Tensor values, Tensor indices)
  doc: The largest element along `dim`, and the first place that it is at.
  go: ["MaxByDim(self, dim int, keepdim)"]
  variants: [function, method, out]
  check: {not is_complex(self): "TypeError: does not support {self.dtype}"}
  reduction: {identity: lowest, prefer: not (b <= a) and not isnan(a)}
  dtypes: [bool, integer, floating]
  grad: {self: "scatter_grad_to_indices(grad, self, indices, dim, keepdim)"}

- op: min.dim(Tensor self, int dim, bool keepdim=False) -> (Tensor values, Tensor indices)
  doc: The smallest element along `dim`, and the first place that it is at.
  go: ["MinByDim(self, dim int, keepdim)"]
  variants: [function, method, out]
  check: {not is_complex(self): "TypeError: does not support {self.dtype}"}
  reduction: {identity: highest, prefer: not (b >= a) and not isnan(a)}
  dtypes: [bool, integer, floating]
  grad: {self: "scatter_grad_to_indices(grad, self, indices, dim, keepdim)"}

- op: argmax(Tensor self, int? dim=None, bool keepdim=False) -> Tensor
  doc: The first place of the largest element along `dim`, or in the flattened tensor.
  go: ["Argmax(self)", "ArgmaxByDim(self, dim int, keepdim)"]
  variants: [function, method, out]
  kernel: |
    assert not is_bool(self), NotImplementedError("does not support bool input")
    if dim is None:
        return view(max(reshape(self, [-1]), 0)[1], [1] * self.dim if keepdim else [])
    return max(self, dim, keepdim)[1]
  grad: none
  samples: ["t(3, 4)", "t(3, 4), 1", "t(3, 4), None, True", "t(2, 3, 4), -2, True", "t()"]

- op: argmin(Tensor self, int? dim=None, bool keepdim=False) -> Tensor
  doc: The first place of the smallest element along `dim`, or in the flattened tensor.
  go: ["Argmin(self)", "ArgminByDim(self, dim int, keepdim)"]
  variants: [function, method, out]
  kernel: |
    assert not is_bool(self), NotImplementedError("does not support bool input")
    if dim is None:
        return view(min(reshape(self, [-1]), 0)[1], [1] * self.dim if keepdim else [])
    return min(self, dim, keepdim)[1]
  grad: none
  samples: ["t(3, 4)", "t(3, 4), 1", "t(3, 4), None, True", "t(2, 3, 4), -2, True", "t()"]

- op: _any(Tensor self, int[1]? dim=None, bool keepdim=False) -> Tensor
  reduction: {identity: "False", combine: a or b}
  promote: bool
  grad: none

- op: _all(Tensor self, int[1]? dim=None, bool keepdim=False) -> Tensor
  reduction: {identity: "True", combine: a and b}
  promote: bool
  grad: none

- op: any.dims(Tensor self, int[]? dim=None, bool keepdim=False) -> Tensor
  also: ["any(Tensor self) -> Tensor"]
  doc: Whether any element over `dim` is non-zero. A uint8 tensor gives uint8.
  variants: [function, method, out]
  composite: |
    reduced = self != 0 if dim is not None and len(dim) == 0 else _any(self, dim, keepdim)
    return to(reduced, uint8) if self.dtype == uint8 else reduced
  samples: ["coarse(3, 4), [1]", "coarse(2, 3, 4), [0, 2], True", "coarse(3), []", "coarse(0, 3)"]

- op: any.dim(Tensor self, int dim, bool keepdim=False) -> Tensor
  doc: Whether any element along `dim` is non-zero.
  go: ["AnyByDim(self, dim int, keepdim)"]
  variants: [function, method, out]
  composite: any.dims(self, [dim], keepdim)
  samples: ["coarse(3, 4), 1", "coarse(), 0, True"]

- op: all.dims(Tensor self, int[]? dim=None, bool keepdim=False) -> Tensor
  also: ["all(Tensor self) -> Tensor"]
  doc: Whether every element over `dim` is non-zero. A uint8 tensor gives uint8.
  variants: [function, method, out]
  composite: |
    reduced = self != 0 if dim is not None and len(dim) == 0 else _all(self, dim, keepdim)
    return to(reduced, uint8) if self.dtype == uint8 else reduced
  samples: ["coarse(3, 4), [1]", "coarse(2, 3, 4), [0, 2], True", "coarse(3), []", "coarse(0, 3)"]

- op: all.dim(Tensor self, int dim, bool keepdim=False) -> Tensor
  doc: Whether every element along `dim` is non-zero.
  go: ["AllByDim(self, dim int, keepdim)"]
  variants: [function, method, out]
  composite: all.dims(self, [dim], keepdim)
  samples: ["coarse(3, 4), 1", "coarse(), 0, True"]

- op: count_nonzero(Tensor self, int? dim=None) -> Tensor
  doc: How many elements along `dim`, or in all, are not zero.
  composite: count_nonzero(self, [] if dim is None else [dim])
  samples: ["coarse(3, 4)", "coarse(3, 4), 0"]

- op: count_nonzero.dim_IntList(Tensor self, int[] dim) -> Tensor
  doc: How many elements over `dim` are not zero.
  composite: sum(self if is_bool(self) else self != 0, dim)
  samples: ["coarse(2, 3, 4), [0, 2]"]

- op: _squared_distance(Tensor self, Tensor center, int[1]? dim, bool keepdim,
      float divisor) -> Tensor
  reduction:
    map: |
      offset = self - center
      return real(offset * conj(offset))
    identity: 0
    combine: a + b
    finish: total / divisor
  dtypes: [floating, complex]
  result: real
  grad: none

- op: var.correction(Tensor self, int[1]? dim=None, *, Scalar? correction=None,
      bool keepdim=False) -> Tensor
  doc: The variance over `dim`, dividing by the count less `correction`, which defaults to 1.
  go: ["Var(self)", "VarByDim(self, dim int, correction as unbiased bool, keepdim)"]
  js: ["variance(self, dim, keepdim, correction=0)"]
  variants: [function, method, out]
  kernel: to(compute_variance(self, dim, correction, keepdim), real_dtype(self.dtype))
  grad:
    self: |
      scale = 2 / count_degrees_of_freedom(self, dim, correction)
      return (self - mean(self, dim, True)) * unsqueeze_reduced_dims(
          grad * scale, self, dim, keepdim
      )
  samples: ["t(3, 4)", "t(3, 4), [1], correction=0", "t(2, 3, 4), [0, 2], keepdim=True"]

- helper: count_degrees_of_freedom(TensorMeta self, int[]? dim, Scalar? correction) -> float
  body: max(0.0, reduced_count(self, dim) - (1.0 if correction is None else float(correction)))

- helper: compute_variance(Tensor self, int[]? dim, Scalar? correction, bool keepdim) -> Tensor
  body: |
    assert is_inexact(self), NotImplementedError(
        f"needs a floating-point or complex tensor, but got {self.dtype}"
    )
    center = mean(self, dim, True, dtype=compute_dtype(self.dtype))
    return _squared_distance(
        self, center, dim, keepdim, count_degrees_of_freedom(self, dim, correction)
    )

- op: var.dim(Tensor self, int[1]? dim, bool unbiased=True, bool keepdim=False) -> Tensor
  also: ["var(Tensor self, bool unbiased=True) -> Tensor"]
  doc: The variance over `dim`, dividing by the count, less 1 if `unbiased`.
  variants: [function, method, out]
  composite: var.correction(self, dim, correction=1 if unbiased else 0, keepdim=keepdim)
  samples: ["t(3, 4), [1], False", "t(3, 4), None, True, True"]

- op: std.correction(Tensor self, int[1]? dim=None, *, Scalar? correction=None,
      bool keepdim=False) -> Tensor
  doc: The square root of `var`.
  go: ["Std(self)", "StdByDim(self, dim int, correction as unbiased bool, keepdim)"]
  variants: [function, method, out]
  kernel: to(sqrt_(compute_variance(self, dim, correction, keepdim)), real_dtype(self.dtype))
  grad:
    self: |
      scale = where(
          result == 0, 0, grad / (result * count_degrees_of_freedom(self, dim, correction))
      )
      return (self - mean(self, dim, True)) * unsqueeze_reduced_dims(scale, self, dim, keepdim)
  samples: ["t(3, 4)", "t(3, 4), [1], correction=0", "t(2, 3, 4), [0, 2], keepdim=True"]

- op: std.dim(Tensor self, int[1]? dim, bool unbiased=True, bool keepdim=False) -> Tensor
  also: ["std(Tensor self, bool unbiased=True) -> Tensor"]
  doc: The standard deviation over `dim`, dividing by the count, less 1 if `unbiased`.
  variants: [function, method, out]
  composite: std.correction(self, dim, correction=1 if unbiased else 0, keepdim=keepdim)
  samples: ["t(3, 4), [1], False", "t(3, 4), None, True, True"]

- op: var_mean.correction(Tensor self, int[1]? dim=None, *, Scalar? correction=None,
      bool keepdim=False) -> (Tensor, Tensor)
  doc: Both `var` and `mean`.
  go: ["VarMean(self)", "VarMeanByDim(self, dim int, correction as unbiased bool, keepdim)"]
  variants: [function]
  composite: var(self, dim, correction=correction, keepdim=keepdim), mean(self, dim, keepdim)
  samples: ["t(3, 4)", "t(2, 3, 4), [0, 2], correction=0, keepdim=True"]

- op: var_mean.dim(Tensor self, int[1]? dim, bool unbiased=True, bool keepdim=False) -> (Tensor,
      Tensor)
  also: ["var_mean(Tensor self, bool unbiased=True) -> (Tensor, Tensor)"]
  doc: Both `var` and `mean` over `dim`, dividing by the count, less 1 if `unbiased`.
  variants: [function]
  composite: var_mean.correction(self, dim, correction=1 if unbiased else 0, keepdim=keepdim)
  samples: ["t(3, 4), [1], False", "t(3, 4), None, True, True"]

- op: std_mean.correction(Tensor self, int[1]? dim=None, *, Scalar? correction=None,
      bool keepdim=False) -> (Tensor, Tensor)
  doc: Both `std` and `mean`.
  go: ["StdMean(self)", "StdMeanByDim(self, dim int, correction as unbiased bool, keepdim)"]
  variants: [function]
  composite: std(self, dim, correction=correction, keepdim=keepdim), mean(self, dim, keepdim)
  samples: ["t(3, 4)", "t(2, 3, 4), [0, 2], correction=0, keepdim=True"]

- op: std_mean.dim(Tensor self, int[1]? dim, bool unbiased=True, bool keepdim=False) -> (Tensor,
      Tensor)
  also: ["std_mean(Tensor self, bool unbiased=True) -> (Tensor, Tensor)"]
  doc: Both `std` and `mean` over `dim`, dividing by the count, less 1 if `unbiased`.
  variants: [function]
  composite: std_mean.correction(self, dim, correction=1 if unbiased else 0, keepdim=keepdim)
  samples: ["t(3, 4), [1], False", "t(3, 4), None, True, True"]

- op: sum_to_size(Tensor self, int[] size) -> Tensor
  doc: Sums over the dimensions along which `size` would be broadcast to this tensor's shape.
  variants: [method]
  composite: |
    assert expands_to(size, self.shape), f"size {size} cannot be broadcast to {self.shape}"
    if size == self.shape:
        return self if is_inexact(self) else to(self, int64)
    leading_dim_count = self.dim - len(size)
    dims = [
        d
        for d in range(self.dim)
        if d < leading_dim_count or size[d - leading_dim_count] != size(self, d)
    ]
    if len(dims) == leading_dim_count:
        return sum(self, dims)
    return view(sum(self, dims, True), size) if leading_dim_count > 0 else sum(self, dims, True)
  samples: ["t(2, 3, 4), [3, 1]", "t(2, 3), [3]", "t(2, 3), [1, 3]", "t(2, 3), []"]

- op: cumsum(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor
  doc: The running sum along `dim`.
  variants: [function, method, inplace, out]
  scan: {identity: 0, combine: a + b}
  promote: int_to_long
  grad: {self: "flip(cumsum(flip(grad, [dim]), dim), [dim])"}

- op: cumprod(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor
  doc: The running product along `dim`.
  variants: [function, method, inplace, out]
  scan: {identity: 1, combine: a * b}
  promote: int_to_long
  grad:
    self: |
      if self.numel <= 1:
          return grad
      factors = conj(to(self, grad.dtype))
      if is_nonzero(_all(factors)):
          return flip(cumsum(flip(grad * conj(result), [dim]), dim), [dim]) / factors
      # Division fails with zeros, so this is a parallel scan that doubles its stride.
      total, carry = grad, shift_along_dim(factors, dim, 1, 0)
      for level in range(ceil(log(size(self, dim)) / log(2)) + 1):
          total = total + carry * shift_along_dim(total, dim, int(2**level), 0)
          carry = carry * shift_along_dim(carry, dim, int(2**level), 0)
      return compute_exclusive_cumprod(factors, dim) * total
  samples: ["t(3, 4), 1", "coarse(9, 3), 0", "t(), 0"]

- op: diff(Tensor self, int n=1, int dim=-1, Tensor? prepend=None, Tensor? append=None) -> Tensor
  doc: The differences between neighbours along `dim`, taken `n` times, after joining on the ends.
  variants: [function, method, out]
  check:
    self.dim > 0: expects at least 1 dimension
    n >= 0: n must not be negative, but is {n}
  composite: |
    for end in [prepend, append]:
        assert end is None or end.dim == self.dim, (
            f"prepend and append must have {self.dim} dimensions"
        )
    if n == 0:
        return clone(self)
    values = self if prepend is None else cat([prepend, self], dim)
    values = values if append is None else cat([values, append], dim)
    for _ in range(min(n, max(size(values, dim), 1))):
        later, earlier = slice(values, dim, 1), slice(values, dim, 0, -1)
        values = later != earlier if is_bool(values) else later - earlier
    return values
  samples: ["t(3, 5)", "t(3, 5), 2, 0, t(1, 5), t(2, 5)", "t(3), 7"]

- op: trace(Tensor self) -> Tensor
  doc: The sum of a matrix's diagonal.
  check: {self.dim == 2: "expects a matrix, but got shape {self.shape}"}
  composite: sum(diagonal(self))
  node: TraceBackward0
  samples: ["t(3, 4)"]

- op: nansum(Tensor self, int[1]? dim=None, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor
  doc: The sum over `dim` of the elements that are not NaN.
  variants: [function, method, out]
  check: {not is_complex(self): "NotImplementedError: does not support {self.dtype}"}
  composite: |
    if is_floating(self) and dtype is None:
        return _nansum(self, dim, keepdim)
    return sum(
        where(isnan(self), 0, self) if is_floating(self) else self, dim, keepdim, dtype=dtype
    )
  node: NansumBackward0

- op: _nansum(Tensor self, int[1]? dim, bool keepdim) -> Tensor
  reduction: {map: 0 if isnan(self) else self, identity: 0, combine: a + b}
  dtypes: [floating]
  grad: {self: "where(isnan(self), 0, unsqueeze_reduced_dims(grad, self, dim, keepdim))"}

- op: nanmean(Tensor self, int[1]? dim=None, bool keepdim=False,
      *, ScalarType? dtype=None) -> Tensor
  doc: The mean over `dim` of the elements that are not NaN.
  variants: [function, method, out]
  check:
    is_floating(self): "NotImplementedError: needs a floating-point tensor, but got {self.dtype}"
  composite: nansum(self, dim, keepdim, dtype=dtype) / sum(self == self, dim, keepdim)

- op: aminmax(Tensor self, *, int? dim=None, bool keepdim=False) -> (Tensor min, Tensor max)
  doc: Both `amin` and `amax`.
  variants: [function, method, out]
  composite: |
    dims = [] if dim is None else [dim]
    return amin(self, dims, keepdim), amax(self, dims, keepdim)
  samples: ["t(3, 4)", "t(3, 4), dim=1, keepdim=True"]

- op: cummax(Tensor self, int dim) -> (Tensor values, Tensor indices)
  doc: The running maximum along `dim`, and the last place that it is at.
  variants: [function, method, out]
  kernel: append_extreme_indices(self, _running.maximum(self, dim), dim)
  grad: {self: "scatter_grad_to_indices(grad, self, indices, dim, True)"}
  samples: ["t(3, 9), 1", "coarse(9, 3), 0", "t(), 0"]

- op: cummin(Tensor self, int dim) -> (Tensor values, Tensor indices)
  doc: The running minimum along `dim`, and the last place that it is at.
  variants: [function, method, out]
  kernel: append_extreme_indices(self, _running.minimum(self, dim), dim)
  grad: {self: "scatter_grad_to_indices(grad, self, indices, dim, True)"}
  samples: ["t(3, 9), 1", "coarse(9, 3), 0", "t(), 0"]

- op: _running.maximum(Tensor self, int dim) -> Tensor
  scan: {identity: lowest, combine: "maximum(a, b)"}
  dtypes: [bool, integer, floating]
  grad: none

- op: _running.minimum(Tensor self, int dim) -> Tensor
  scan: {identity: highest, combine: "minimum(a, b)"}
  dtypes: [bool, integer, floating]
  grad: none

- helper: append_extreme_indices(Tensor self, Tensor extremes, int dim) -> Tensor[]
  body: |
    positions = expand_along_dim(
        arange(1 if self.dim == 0 else size(self, dim), device=self.device), dim, self.shape
    )
    return [extremes, _running.maximum(where(self == extremes or isnan(self), positions, 0), dim)]

- op: logcumsumexp(Tensor self, int dim) -> Tensor
  doc: The logarithm of the running sum of the exponentials along `dim`, without overflow.
  variants: [function, method, out]
  scan: {identity: -inf, combine: "logaddexp(a, b)"}
  dtypes: [floating, complex]
  grad:
    self: |
      # Logarithms are summed, and those of negative gradients are complex.
      input_complex, grad_complex = to(self, complex128), conj(to(grad, complex128))
      terms = log(where(grad_complex == 0, grad_complex + 1e-150, grad_complex)) - logcumsumexp(
          input_complex, dim
      )
      return conj(exp(flip(logcumsumexp(flip(terms, [dim]), dim), [dim]) + input_complex))

- op: quantile(Tensor self, Tensor q, int? dim=None, bool keepdim=False,
      *, str interpolation="linear") -> Tensor
  doc: >
    The value below which each share `q` of the elements along `dim` lie. Between two elements,
    `interpolation` is "linear", "lower", "higher", "midpoint" or "nearest".
  variants: [function, method, out]
  check:
    self.dtype == float32 or self.dtype == float64: needs float32 or float64, but got {self.dtype}
    self.numel > 0: needs at least one element
    q.dim <= 1 and q.dtype == self.dtype: q must be a number or a vector of dtype {self.dtype}
    is_nonzero(_all(q >= 0 and q <= 1)): q must be from 0 to 1
  composite: |
    rows = reshape(self, [-1]) if dim is None or self.dim == 0 else movedim(self, dim, -1)
    sorted_rows, last = sort(rows)[0], size(rows, -1) - 1
    ranks = where(isnan(narrow(sorted_rows, -1, last, 1)), last, reshape(q, [-1]) * last)
    if interpolation == "lower" or interpolation == "higher" or interpolation == "nearest":
        ranks = (
            floor(ranks)
            if interpolation == "lower"
            else ceil(ranks)
            if interpolation == "higher"
            else round(ranks)
        )
    else:
        assert interpolation == "linear" or interpolation == "midpoint", (
            "interpolation must be linear, lower, higher, midpoint or nearest, but got "
            f"'{interpolation}'"
        )
    weight = full_like(ranks, 0.5) if interpolation == "midpoint" else ranks - floor(ranks)
    below, above = (
        gather(sorted_rows, -1, to(ranks, int64)),
        gather(sorted_rows, -1, to(ceil(ranks), int64)),
    )
    quantiles = (
        lerp(below, above, weight)
        if interpolation == "linear" or interpolation == "midpoint"
        else below
    )
    dims = reduced_dims(self, [] if dim is None else [dim])
    shape = [1 if d in dims else size(self, d) for d in range(self.dim) if keepdim or d not in dims]
    return reshape(movedim(quantiles, -1, 0), q.shape + shape)
  samples:
    - t(3, 9), t(2).sigmoid(), 1
    - t(3, 4), t().sigmoid(), None, True, interpolation='midpoint'

- op: quantile.scalar(Tensor self, float q, int? dim=None, bool keepdim=False,
      *, str interpolation="linear") -> Tensor
  doc: As with a tensor `q`.
  variants: [function, method, out]
  composite: quantile(self, new_full(self, [], q), dim, keepdim, interpolation=interpolation)
  samples: ["t(3, 9), 0.3, 0", "t(9), 0.5, interpolation='lower'"]
