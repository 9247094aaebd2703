- section: Norms

- op: linalg_vector_norm(Tensor self, Scalar ord=2, int[1]? dim=None, bool keepdim=False,
      *, ScalarType? dtype=None) -> Tensor
  doc: The norm of order `ord` over `dim`, taken as one vector.
  variants: [function, out]
  composite: |
    assert not is_complex(ord), f"ord must be real, but is {ord}"
    values, order = convert_norm_input(self, dtype), float(ord)
    assert reduced_count(self, dim) > 0 or 0 <= order < inf, (
        f"the norm of order {ord} has no value for an empty dimension"
    )
    if order == 2:
        return _norm.euclidean(values, dim, keepdim)
    if order == 0:
        return sum(abs(sgn(values)) * 0 + (values != 0), dim, keepdim)
    if order == 1:
        return _norm.absolute(values, dim, keepdim)
    if abs(order) == inf:
        dims = [] if dim is None else dim
        return amax(abs(values), dims, keepdim) if order > 0 else amin(abs(values), dims, keepdim)
    return _norm.power(values, order, dim, keepdim)
  node: LinalgVectorNormBackward0
  samples:
    - t(3, 4)
    - t(3, 4), 1, [0]
    - t(3, 4), inf, [1], True
    - t(3, 4), -inf
    - coarse(3, 4), 0
    - t(3, 4), 2.5, [1]

- helper: convert_norm_input(Tensor self, ScalarType? dtype) -> Tensor
  body: |
    assert is_inexact(self), NotImplementedError(
        f"needs a floating-point or complex tensor, but got {self.dtype}"
    )
    if dtype is None:
        return self
    is_wider = is_complex(dtype) == is_complex(self) and promoted_dtype(self.dtype, dtype) == dtype
    assert is_wider, f"dtype {dtype} must be of the same kind as {self.dtype}, and no narrower"
    return to(self, dtype)

- op: _norm.absolute(Tensor self, int[1]? dim, bool keepdim) -> Tensor
  reduction: {map: abs(self), identity: 0, combine: a + b}
  dtypes: [floating, complex]
  result: real
  grad: {self: "sgn(self) * unsqueeze_reduced_dims(grad, self, dim, keepdim)"}

- op: _norm.euclidean(Tensor self, int[1]? dim, bool keepdim) -> Tensor
  reduction: {map: real(self * conj(self)), identity: 0, combine: a + b, finish: sqrt(total)}
  dtypes: [floating, complex]
  result: real
  grad:
    self: |
      return self * unsqueeze_reduced_dims(
          where(result == 0, 0, grad / where(result == 0, 1, result)), self, dim, keepdim
      )

- op: _norm.power(Tensor self, float order, int[1]? dim, bool keepdim) -> Tensor
  reduction:
    map: pow(abs(self), real(order))
    identity: 0
    combine: a + b
    finish: pow(total, 1 / real(order))
  dtypes: [floating, complex]
  result: real
  grad:
    self: |
      norm = unsqueeze_reduced_dims(result, self, dim, keepdim)
      has_zero_grad = self == 0 or norm == 0
      ratio = where(has_zero_grad, 1, abs(self)) / where(has_zero_grad, 1, norm)
      return where(has_zero_grad, 0, sgn(self) * ratio ** (order - 1)) * unsqueeze_reduced_dims(
          grad, self, dim, keepdim
      )

- op: linalg_matrix_norm(Tensor self, Scalar ord, int[] dim=[-2, -1], bool keepdim=False,
      *, ScalarType? dtype=None) -> Tensor
  doc: The norm of order `ord` of the matrices that lie along the two dimensions `dim`.
  variants: [function, out]
  composite: |
    matrices, order = move_matrix_dims_last(self, dim, dtype), float(ord)
    assert abs(order) == 1 or abs(order) == 2 or abs(order) == inf, f"order {ord} is not supported"
    if abs(order) == 2:
        norms = linalg_svdvals(matrices)
    else:
        norms = _norm.absolute(matrices, [-2 if abs(order) == 1 else -1], False)
    if order > 0 and size(norms, -1) == 0:
        return restore_reduced_dims(sum(norms, [-1]), self, dim, keepdim)
    return restore_reduced_dims(
        amax(norms, [-1]) if order > 0 else amin(norms, [-1]), self, dim, keepdim
    )
  samples: ["t(3, 4), 1", "t(2, 3, 4), -inf, [0, 2], True", "t(3, 4), 2"]

- op: linalg_matrix_norm.str_ord(Tensor self, str ord="fro", int[] dim=[-2, -1], bool keepdim=False,
      *, ScalarType? dtype=None) -> Tensor
  doc: The Frobenius ("fro") or nuclear ("nuc") norm of the matrices along `dim`.
  variants: [function, out]
  composite: |
    matrices = move_matrix_dims_last(self, dim, dtype)
    assert ord == "fro" or ord == "nuc", f"order {ord} is not supported"
    norms = (
        _norm.euclidean(matrices, [-2, -1], False)
        if ord == "fro"
        else sum(linalg_svdvals(matrices), [-1])
    )
    return restore_reduced_dims(norms, self, dim, keepdim)
  samples: ["t(3, 4)", "t(2, 3, 4), 'nuc', [0, 2], True"]

- helper: move_matrix_dims_last(Tensor self, int[] dim, ScalarType? dtype) -> Tensor
  body: |
    assert self.dim >= 2, f"expects at least 2 dimensions, but got shape {self.shape}"
    assert len(dim) == 2, f"dim must name 2 dimensions, but is {dim}"
    return movedim(convert_norm_input(self, dtype), dim, [-2, -1])

- helper: restore_reduced_dims(Tensor reduced, TensorMeta self, int[] dim, bool keepdim) -> Tensor
  body: |
    dims = reduced_dims(self, dim)
    return (
        _unsafe_view(reduced, [1 if d in dims else size(self, d) for d in range(self.dim)])
        if keepdim
        else reduced
    )

- op: linalg_norm(Tensor self, Scalar? ord=None, int[1]? dim=None, bool keepdim=False,
      *, ScalarType? dtype=None) -> Tensor
  doc: >
    A vector norm over one dimension, or a matrix norm over two. With no `ord`, the 2-norm of all.
  variants: [function, out]
  composite: |
    assert dim is None or 1 <= len(dim) <= 2, f"dim must name 1 or 2 dimensions, but is {dim}"
    if ord is None:
        return linalg_vector_norm(self, 2, dim, keepdim, dtype=dtype)
    dims = range(self.dim) if dim is None else dim
    assert 1 <= len(dims) <= 2, (
        f"with ord and no dim, expects 1 or 2 dimensions, but got shape {self.shape}"
    )
    if len(dims) == 2:
        return linalg_matrix_norm(self, ord, dims, keepdim, dtype=dtype)
    return linalg_vector_norm(self, ord, dims, keepdim, dtype=dtype)
  samples: ["t(2, 3, 4)", "t(3, 4), 1", "t(3, 4), 3, [1], True"]

- op: linalg_norm.ord_str(Tensor self, str ord, int[1]? dim=None, bool keepdim=False,
      *, ScalarType? dtype=None) -> Tensor
  doc: The Frobenius ("fro") or nuclear ("nuc") norm of a matrix, or of those along `dim`.
  variants: [function, out]
  composite: |
    linalg_matrix_norm(self, ord, range(self.dim) if dim is None else dim, keepdim, dtype=dtype)
  samples: ["t(3, 4), 'fro'", "t(2, 3, 4), 'nuc', [0, 1]"]

- op: norm.any_order(Tensor self, Scalar? p=2, int[1]? dim=None, bool keepdim=False,
      *, ScalarType? dtype=None) -> Tensor
  doc: The norm of order `p` over `dim`, taken as one vector.
  variants: [function, method, out]
  composite: linalg_vector_norm(self, 2 if p is None else p, dim, keepdim, dtype=dtype)
  samples: ["t(3, 4)", "t(3, 4), 1, [1], True"]

- op: norm.named_order(Tensor self, str p, int[1]? dim=None, bool keepdim=False,
      *, ScalarType? dtype=None) -> Tensor
  doc: The Frobenius ("fro") or nuclear ("nuc") norm over `dim`.
  variants: [function, method, out]
  composite: |
    if p == "fro":
        return linalg_vector_norm(self, 2, dim, keepdim, dtype=dtype)
    return linalg_norm(self, p, dim, keepdim, dtype=dtype)
  samples: ["t(3, 4), 'fro'", "t(3, 4), 'nuc'"]

- op: dist(Tensor self, Tensor other, Scalar p=2) -> Tensor
  doc: The norm of order `p` of the difference.
  composite: linalg_vector_norm(self - other, p)
  node: DistBackward0
  samples: ["t(3, 4), t(4)", "t(3), t(3), 1"]
