- section: Matrix products

- op: mm(Tensor self, Tensor mat2) -> Tensor
  doc: The product of two matrices.
  go: ["MM(self, mat2)"]
  variants: [function, method, out]
  check:
    self.dim == 2 and mat2.dim == 2: expects matrices, but got shapes {self.shape} and {mat2.shape}
  kernel: matrix_product(out, self, mat2, None, 0, 1)
  grad:
    self: compute_mm_left_grad(grad, self, mat2)
    mat2: compute_mm_right_grad(grad, self, mat2)
  samples: ["t(3, 4), t(4, 5)", "t(4, 3).t(), t(5, 4).t()", "t(3, 0), t(0, 2)"]

# A gradient is laid out as its input is, so that a transposed weight's needs no copy.
- helper: compute_mm_left_grad(Tensor grad, TensorMeta left, Tensor right) -> Tensor
  body: t(mm(conj(right), t(grad))) if is_column_major(left) else mm(grad, t(conj(right)))

- helper: compute_mm_right_grad(Tensor grad, Tensor left, TensorMeta right) -> Tensor
  body: t(mm(t(grad), conj(left))) if is_column_major(right) else mm(t(conj(left)), grad)

- helper: is_column_major(TensorMeta matrix) -> bool
  body: stride(matrix, 0) == 1 and not matrix.is_contiguous

- op: addmm(Tensor self, Tensor mat1, Tensor mat2, *, Scalar beta=1, Scalar alpha=1) -> Tensor
  doc: "`beta` times the tensor, plus `alpha` times the product of two matrices."
  variants: [function, method, inplace, out]
  check:
    mat1.dim == 2 and mat2.dim == 2: expects matrices, but got shapes {mat1.shape} and {mat2.shape}
  kernel: matrix_product(out, mat1, mat2, self, beta, alpha)
  grad:
    self: multiply_by_conj(grad, beta)
    mat1: multiply_by_conj(compute_mm_left_grad(grad, mat1, mat2), alpha)
    mat2: multiply_by_conj(compute_mm_right_grad(grad, mat1, mat2), alpha)
  samples: ["t(5), t(3, 4), t(4, 5)", "t(3, 5), t(3, 4), t(4, 5), beta=2, alpha=3"]

- op: bmm(Tensor self, Tensor mat2) -> Tensor
  doc: The products of two batches of matrices.
  variants: [function, method, out]
  check:
    self.dim == 3 and mat2.dim == 3:
      expects 3 dimensions, but got shapes {self.shape} and {mat2.shape}
  kernel: matrix_product(out, self, mat2, None, 0, 1)
  grad:
    self: bmm(grad, transpose(conj(mat2), 1, 2))
    mat2: bmm(transpose(conj(self), 1, 2), grad)
  samples: ["t(2, 3, 4), t(2, 4, 5)"]

- op: matmul(Tensor self, Tensor other) -> Tensor
  doc: The matrix product, broadcast over leading dimensions. A vector acts as a row or a column.
  operator: "@"
  variants: [function, method, out]
  composite: |
    if self.dim == 2 and other.dim == 2:
        return mm(self, other)
    assert self.dim > 0 and other.dim > 0, (
        f"expects at least 1 dimension, but got shapes {self.shape} and {other.shape}"
    )
    left = unsqueeze(self, 0) if self.dim == 1 else self
    right = unsqueeze(other, 1) if other.dim == 1 else other
    rows, inner, columns = size(left, -2), size(left, -1), size(right, -1)
    assert inner == size(right, -2), f"shapes {self.shape} and {other.shape} cannot be multiplied"
    batch = broadcast_shapes(left.shape[:-2], right.shape[:-2])
    shape = batch + ([rows] if self.dim > 1 else []) + ([columns] if other.dim > 1 else [])
    if right.dim == 2:
        return _unsafe_view(mm(reshape(left, [prod(batch) * rows, inner]), right), shape)
    left = reshape(expand(left, batch + [rows, inner]), [prod(batch), rows, inner])
    right = reshape(expand(right, batch + [inner, columns]), [prod(batch), inner, columns])
    return _unsafe_view(bmm(left, right), shape)
  samples:
    - t(3, 4), t(4, 5)
    - t(4), t(4)
    - t(3, 4), t(4)
    - t(4), t(2, 4, 5)
    - t(2, 3, 4), t(4, 5)
    - t(2, 1, 3, 4), t(3, 4, 2)

- op: mv(Tensor self, Tensor vec) -> Tensor
  doc: The product of a matrix and a vector.
  variants: [function, method, out]
  check:
    self.dim == 2 and vec.dim == 1:
      expects a matrix and a vector, but got shapes {self.shape} and {vec.shape}
  kernel: squeeze(matrix_product(None, self, unsqueeze(vec, 1), None, 0, 1), 1)
  grad: {self: "outer(grad, conj(vec))", vec: "mv(t(conj(self)), grad)"}
  samples: ["t(3, 4), t(4)", "t(4, 3).t(), t(4)", "t(3, 0), t(0)"]

- op: addmv(Tensor self, Tensor mat, Tensor vec, *, Scalar beta=1, Scalar alpha=1) -> Tensor
  doc: "`beta` times the tensor, plus `alpha` times the product of a matrix and a vector."
  variants: [function, method, inplace, out]
  check:
    self.dim <= 1 and mat.dim == 2 and vec.dim == 1:
      expects a vector, a matrix and a vector, but got shapes {self.shape}, {mat.shape} and
      {vec.shape}
  kernel: squeeze(matrix_product(None, mat, unsqueeze(vec, 1), unsqueeze(self, -1), beta, alpha), 1)
  grad:
    self: multiply_by_conj(grad, beta)
    mat: outer(multiply_by_conj(grad, alpha), conj(vec))
    vec: multiply_by_conj(mv(t(conj(mat)), grad), alpha)
  samples: ["t(3), t(3, 4), t(4)", "t(), t(3, 4), t(4), beta=2, alpha=3"]

- op: baddbmm(Tensor self, Tensor batch1, Tensor batch2, *, Scalar beta=1, Scalar alpha=1) -> Tensor
  doc: "`beta` times the tensor, plus `alpha` times the products of two batches of matrices."
  variants: [function, method, inplace, out]
  check:
    batch1.dim == 3 and batch2.dim == 3:
      expects 3 dimensions, but got shapes {batch1.shape} and {batch2.shape}
  kernel: matrix_product(out, batch1, batch2, self, beta, alpha)
  grad:
    self: multiply_by_conj(grad, beta)
    batch1: multiply_by_conj(bmm(grad, mH(batch2)), alpha)
    batch2: multiply_by_conj(bmm(mH(batch1), grad), alpha)
  samples: ["t(2, 3, 5), t(2, 3, 4), t(2, 4, 5)", "t(5), t(2, 3, 4), t(2, 4, 5), beta=2, alpha=3"]

- op: dot(Tensor self, Tensor tensor) -> Tensor
  doc: The sum of the products of two vectors' elements.
  variants: [function, method, out]
  check:
    self.dim == 1 and self.shape == tensor.shape:
      expects two vectors of one length, but got shapes {self.shape} and {tensor.shape}
  kernel: |
    if is_floating(self) and self.dtype == tensor.dtype and self.numel > 4096:
        return _sum_of_products(self, tensor, None, False)
    return view(matrix_product(None, unsqueeze(self, 0), unsqueeze(tensor, 1), None, 0, 1), [])
  grad: {self: grad * conj(tensor), tensor: grad * conj(self)}
  samples: ["t(4), t(4)", "t(0), t(0)"]

- op: _sum_of_products(Tensor self, Tensor other, int[1]? dim, bool keepdim) -> Tensor
  reduction: {map: self * other, identity: 0, combine: a + b}
  dtypes: [floating]
  grad: none

- op: vdot(Tensor self, Tensor other) -> Tensor
  doc: As `dot`, with `self` conjugated.
  variants: [function, method, out]
  composite: dot(conj(self), other)
  node: VdotBackward0
  samples: ["t(4), t(4)"]

- op: outer(Tensor self, Tensor vec2) -> Tensor
  doc: The matrix of the products of each element of one vector with each of another.
  aliases: [ger]
  variants: [function, method, out]
  check:
    self.dim == 1 and vec2.dim == 1: expects vectors, but got shapes {self.shape} and {vec2.shape}
  composite: unsqueeze(self, 1) * vec2
  samples: ["t(3), t(4)"]

- op: einsum(str equation, Tensor[] tensors, *, int[]? path=None) -> Tensor
  doc: Sums products of the operands' elements as `equation` says, such as "bij,bjk->bik".
  python: {varargs: true}
  variants: [function]
  composite: sum_of_products(equation, tensors, path)
  samples:
    - "'bij,bjk->bik', [t(2, 3, 4), t(2, 4, 5)]"
    - "'...ii,j', [t(2, 3, 3), t(4)]"
    - "'ij,jk,kl->li', [t(2, 3), t(3, 4), t(1, 2)]"

- op: tensordot(Tensor self, Tensor other, int[] dims_self, int[] dims_other) -> Tensor
  doc: Sums products over each of `dims_self` paired with the matching one of `dims_other`.
  variants: [function, out]
  composite: |
    assert len(dims_self) == len(dims_other), (
        f"{dims_self} and {dims_other} must have the same length"
    )
    assert self.dtype == other.dtype, (
        f"expected both operands to have the same dtype, but got {self.dtype} and {other.dtype}"
    )
    self_dims, other_dims = wrap_dims(dims_self, self.dim), wrap_dims(dims_other, other.dim)
    left, right = self, other
    for i, d in enumerate(self_dims):
        if size(self, d) != size(other, other_dims[i]):
            assert size(self, d) == 1 or size(other, other_dims[i]) == 1, (
                f"shapes {self.shape} and {other.shape} differ at the paired dimensions {d} and "
                f"{other_dims[i]}"
            )
            left, right = (
                sum(left, [d], True, dtype=self.dtype),
                sum(right, [other_dims[i]], True, dtype=self.dtype),
            )
    rows = [d for d in range(self.dim) if d not in self_dims]
    columns = [d for d in range(other.dim) if d not in other_dims]
    heights, widths = [size(self, d) for d in rows], [size(other, d) for d in columns]
    inner = prod([size(left, d) for d in self_dims])
    left = reshape(permute(left, rows + self_dims), [prod(heights), inner])
    right = reshape(permute(right, other_dims + columns), [inner, prod(widths)])
    return _unsafe_view(mm(left, right), heights + widths)
  samples:
    - t(2, 3, 4), t(4, 3, 5), [1, 2], [1, 0]
    - t(2, 1), t(3, 4), [-1], [0]
    - t(2), t(3), [], []

- op: inner(Tensor self, Tensor other) -> Tensor
  doc: Sums products over the last dimension of each.
  variants: [function, method, out]
  composite: |
    if self.dim == 0 or other.dim == 0:
        return self * other
    assert size(self, -1) == size(other, -1), (
        f"shapes {self.shape} and {other.shape} differ in the last dimension"
    )
    return tensordot(self, other, [-1], [-1])
  samples: ["t(3, 4), t(2, 4)", "t(), t(3)"]

- op: kron(Tensor self, Tensor other) -> Tensor
  doc: The Kronecker product.
  variants: [function, method, out]
  composite: |
    rank = max(self.dim, other.dim)
    first, second = unsqueeze_to_rank(self, rank).shape, unsqueeze_to_rank(other, rank).shape
    blocks = reshape(self, interleave_lists(first, [1] * rank)) * reshape(
        other, interleave_lists([1] * rank, second)
    )
    return reshape(blocks, [first[d] * second[d] for d in range(rank)])
  samples: ["t(2, 3), t(4)"]

- op: linalg_cross(Tensor self, Tensor other, *, int dim=-1) -> Tensor
  doc: The cross product of the vectors of length 3 along `dim`.
  variants: [function, out]
  check:
    self.dim == other.dim:
      shapes {self.shape} and {other.shape} must have the same number of dimensions
    size(self, dim) == 3 and size(other, dim) == 3: dimension {dim} must have size 3
    self.dtype == other.dtype: the dtypes {self.dtype} and {other.dtype} differ
  composite: |
    a, b = unbind(self, dim), unbind(other, dim)
    return stack([a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)], dim)
  node: LinalgCrossBackward0
  samples: ["t(2, 3), t(1, 3)"]

- op: cross(Tensor self, Tensor other, int? dim=None) -> Tensor
  doc: As `linalg_cross`, by default along the first dimension of size 3.
  variants: [function, method, out]
  composite: |
    dims = [d for d in range(self.dim) if size(self, d) == 3] if dim is None else [dim]
    assert len(dims) > 0, f"shape {self.shape} has no dimension of size 3"
    return linalg_cross(self, other, dim=dims[0])
  samples: ["t(3, 2), t(3, 2)"]

- op: linalg_matmul(Tensor self, Tensor other) -> Tensor
  doc: As `matmul`.
  variants: [function, out]
  composite: self @ other
  samples: ["t(3, 4), t(4, 5)"]
