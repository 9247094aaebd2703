- section: Linear algebra

- op: linalg_solve_triangular(Tensor self, Tensor B, *, bool upper, bool left=True,
      bool unitriangular=False) -> Tensor
  doc: X where A X = B, or X A = B unless `left`, for a triangular matrix A.
  variants: [function, out]
  composite: |
    if left:
        return _solve_triangular(self, B, upper, unitriangular)
    assert self.dim >= 2 and B.dim >= 2, (
        f"expects at least 2 dimensions, but got shapes {self.shape} and {B.shape}"
    )
    return mT(_solve_triangular(mT(self), mT(B), not upper, unitriangular))
  node: LinalgSolveTriangularBackward0
  samples:
    - definite(2, 3), t(3, 4), upper=True
    - definite(3), t(2, 4, 3), upper=False, left=False, unitriangular=True

- op: _solve_triangular(Tensor A, Tensor B, bool upper, bool unitriangular) -> Tensor
  kernel: triangular_solution(A, B, upper, unitriangular)
  grad:
    A, B: |
      grad_B = _solve_triangular(mH(A), grad, not upper, unitriangular)
      grad_A = -(grad_B @ mH(result))
      diagonal_offset = 1 if unitriangular else 0
      return triu(grad_A, diagonal_offset) if upper else tril(grad_A, -diagonal_offset), grad_B
  samples: ["definite(3), t(3, 2), False, False"]

- op: linalg_solve(Tensor A, Tensor B, *, bool left=True) -> Tensor
  doc: >
    X where A X = B, or X A = B unless `left`. B holds vectors if it has 1 dimension, or A's shape
    without the last.
  variants: [function, out]
  composite: |
    lu = _lu_factor(A, True)
    if B.dim == 1 or B.shape == A.shape[:-1]:
        assert left, "B must be a matrix when left=False"
        return squeeze(_solve_factored(A, lu[0], lu[1], unsqueeze(B, -1), False), -1)
    if left:
        return _solve_factored(A, lu[0], lu[1], B, False)
    assert B.dim >= 2, "B must have at least 1 dimension"
    return resolve_conj(mH(_solve_factored(A, lu[0], lu[1], mH(B), True)))
  node: LinalgSolveExBackward0
  samples:
    - invertible(3), t(3)
    - invertible(2, 3), t(2, 3)
    - invertible(2, 1, 3), t(4, 3, 2)
    - invertible(3), t(2, 3), left=False

- op: _lu_factor(Tensor A, bool rejects_singular) -> (Tensor LU, Tensor pivots)
  kernel: lu_factors(A, rejects_singular)
  grad: none
  samples: ["invertible(3), True"]

# The gradient goes to A itself, so the factors can serve every order of derivative.
- op: _solve_factored(Tensor A, Tensor LU, Tensor pivots, Tensor B, bool adjoint) -> Tensor
  kernel: |
    del A
    return lu_solution(LU, pivots, B, adjoint)
  grad:
    LU, pivots: none
    A, B: |
      grad_B = _solve_factored(A, LU, pivots, grad, not adjoint)
      return -(result @ mH(grad_B) if adjoint else grad_B @ mH(result)), grad_B

- op: linalg_inv(Tensor A) -> Tensor
  doc: The inverse of each matrix.
  variants: [function, out]
  kernel: inverses(A)
  grad: {A: -(mH(result) @ grad @ mH(result))}
  node: LinalgInvExBackward0
  samples: ["invertible(3)", "invertible(2, 14)", "t(0, 0)"]

- op: inverse(Tensor self) -> Tensor
  doc: The inverse of each matrix.
  variants: [function, method, out]
  composite: linalg_inv(self)
  samples: ["invertible(3)"]

- op: linalg_det(Tensor A) -> Tensor
  doc: The determinant of each matrix.
  variants: [function, out]
  kernel: determinants(A)
  grad:
    A: |
      scale = unsqueeze(unsqueeze(grad, -1), -1)
      if size(A, -1) == 1:
          return scale
      if not bool(item(_any(result == 0))):
          return scale * mH(unsqueeze(unsqueeze(result, -1), -1) * linalg_inv(A))
      # A singular matrix has no inverse, but its singular values give its cofactors.
      parts = linalg_svd(A)
      is_diagonal = eye(size(A, -1), dtype=bool, device=A.device)
      others = prod(where(is_diagonal, 1, unsqueeze(parts[1], -2)), -1)
      phase = conj(linalg_det(parts[0]) * linalg_det(parts[2]))
      return scale * (parts[0] * unsqueeze(others * unsqueeze(phase, -1), -2)) @ parts[2]
  samples: ["invertible(3)", "invertible(2, 4)", "t(2, 1, 1)", "t(0, 0)"]

- op: det(Tensor self) -> Tensor
  doc: The determinant of each matrix.
  composite: linalg_det(self)
  samples: ["invertible(3)"]

- op: linalg_cholesky(Tensor self, *, bool upper=False) -> Tensor
  doc: The lower triangular L where L Lᴴ is the positive-definite matrix, or Lᴴ if `upper`.
  variants: [function, out]
  kernel: |
    assert self.dim >= 2, f"expects at least 2 dimensions, but got shape {self.shape}"
    return mT(cholesky_factors(mT(self))) if upper else cholesky_factors(self)
  grad:
    self: |
      lower = mH(result) if upper else result
      half = tril(mH(lower) @ (mH(grad) if upper else grad))
      middle = _solve_triangular(mH(lower), 0.5 * (half + mH(tril(half, -1))), True, False)
      return linalg_solve_triangular(lower, middle, upper=False, left=False)
  node: LinalgCholeskyExBackward0
  samples: ["definite(3)", "definite(2, 14), upper=True", "t(0, 0)"]

- op: linalg_qr(Tensor A, str mode="reduced") -> (Tensor Q, Tensor R)
  doc: >
    Q with orthonormal columns and upper triangular R, where A = Q R. `mode` is "reduced",
    "complete" for a square Q, or "r" for an empty one.
  variants: [function, out]
  check:
    mode == "reduced" or mode == "complete" or mode == "r":
      mode must be reduced, complete or r, but got {mode}
  kernel: qr_factors(A, mode == "complete", mode != "r")
  grad:
    A: |
      rows, columns = size(A, -2), size(A, -1)
      assert mode != "r", "the derivative requires Q, which mode='r' omits; use mode='reduced'"
      assert mode == "reduced" or rows <= columns, (
          "mode complete has no derivative for a tall matrix"
      )
      grad_Q, grad_R = materialize_grad(grads[0], Q), materialize_grad(grads[1], R)
      inner = grad_R @ mH(R) - mH(Q) @ grad_Q
      if rows >= columns:
          above = triu(inner, 1)
          mirrored = above + mH(above) + diag_embed(real(diagonal(inner, 0, -2, -1)))
          return linalg_solve_triangular(mH(R), Q @ mirrored + grad_Q, upper=False, left=False)
      skew = mH(inner) - inner
      below = tril(skew, -1) + diag_embed(0.5 * diagonal(skew, 0, -2, -1))
      square = linalg_solve_triangular(
          mH(narrow(R, -1, 0, rows)), Q @ below, upper=False, left=False
      )
      return cat([square, new_zeros(square, A.shape[:-1] + [columns - rows])], -1) + Q @ grad_R
  samples: ["t(4, 3)", "t(2, 3, 4), 'complete'", "t(0, 3)"]

- helper: materialize_grad(Tensor? grad, TensorMeta result) -> Tensor
  body: make_expanded_zeros(result, result.shape) if grad is None else grad

- op: linalg_eigh(Tensor self, str UPLO="L") -> (Tensor eigenvalues, Tensor eigenvectors)
  doc: >
    The ascending eigenvalues of a symmetric or Hermitian matrix, and its eigenvectors as columns.
    `UPLO`, "L" or "U", says which triangle is read.
  samples: ["definite(3) * distinct(3).add(1).exp2()", "definite(2, 3) * distinct(3).mul(2), 'U'"]
  variants: [function, out]
  kernel: eigen_factors(self, is_upper(UPLO), True)
  grad:
    self: |
      grad_values, grad_vectors = materialize_grad(grads[0], eigenvalues), grads[1]
      if grad_vectors is None:
          return (eigenvectors * unsqueeze(grad_values, -2)) @ mH(eigenvectors)
      skew = compute_skew_hermitian(mH(eigenvectors) @ grad_vectors)
      check_phase_invariance(skew)
      return (
          eigenvectors
          @ (divide_by_eigengaps(skew, eigenvalues) + diag_embed(grad_values))
          @ mH(eigenvectors)
      )

- helper: is_upper(str UPLO) -> bool
  body: |
    assert UPLO == "L" or UPLO == "U" or UPLO == "l" or UPLO == "u", (
        f"UPLO must be L or U, but got {UPLO}"
    )
    return UPLO == "U" or UPLO == "u"

- helper: compute_skew_hermitian(Tensor matrix) -> Tensor
  body: 0.5 * (matrix - mH(matrix))

# Divides element i, j by values[j] - values[i], and clears the diagonal.
- helper: divide_by_eigengaps(Tensor matrix, Tensor values) -> Tensor
  body: |
    is_diagonal = eye(size(values, -1), dtype=bool, device=values.device)
    return where(is_diagonal, 0, matrix) / where(
        is_diagonal, 1, unsqueeze(values, -2) - unsqueeze(values, -1)
    )

- helper: check_phase_invariance(Tensor skew) -> ()
  body: |
    if is_complex(skew):
        depends_on_phase = bool(item(_any(abs(diagonal(detach(skew), 0, -2, -1)) > 0.01)))
        assert not depends_on_phase, (
            "the loss depends on the phase of a complex vector, which is arbitrary"
        )

- op: linalg_eigvalsh(Tensor self, str UPLO="L") -> Tensor
  doc: The ascending eigenvalues of a symmetric or Hermitian matrix.
  variants: [function, out]
  kernel: eigen_factors(self, is_upper(UPLO), False)[0]
  grad:
    self: |
      vectors = linalg_eigh(self, UPLO)[1]
      return (vectors * unsqueeze(grad, -2)) @ mH(vectors)
  node: LinalgEighBackward0
  samples: ["definite(3)", "definite(2, 4), 'U'", "t(0, 0)"]

- op: linalg_svd(Tensor A, bool full_matrices=True, *, str? driver=None) -> (Tensor U, Tensor S,
      Tensor Vh)
  doc: >
    The descending singular values S and the singular vectors, where A = U diag(S) Vh.
    `full_matrices` makes U and Vh square.
  samples: ["t(4, 3), False", "t(2, 3, 4), False", "t(3, 3)"]
  variants: [function, out]
  check: {driver is None: driver is only for CUDA tensors}
  kernel: singular_factors(A, full_matrices, True)
  grad:
    A: |
      rank = size(S, -1)
      left, right = narrow(U, -1, 0, rank), narrow(Vh, -2, 0, rank)
      grad_S = materialize_grad(grads[1], S)
      if grads[0] is None and grads[2] is None:
          return (left * unsqueeze(grad_S, -2)) @ right
      grad_left = narrow(materialize_grad(grads[0], U), -1, 0, rank)
      grad_right = narrow(materialize_grad(grads[2], Vh), -2, 0, rank)
      left_skew, right_skew = (
          2 * compute_skew_hermitian(mH(left) @ grad_left),
          2 * compute_skew_hermitian(right @ mH(grad_right)),
      )
      check_phase_invariance(left_skew + right_skew)
      S_row, S_column = unsqueeze(S, -2), unsqueeze(S, -1)
      if is_complex(A) and grads[0] is not None and grads[2] is not None:
          grad_S = grad_S + diagonal(left_skew, 0, -2, -1) / (2 * S)
      total = (
          left
          @ (
              divide_by_eigengaps(left_skew * S_row + S_column * right_skew, S * S)
              + diag_embed(grad_S)
          )
          @ right
      )
      if size(A, -2) > rank and grads[0] is not None:
          total = total + ((grad_left - left @ (mH(left) @ grad_left)) / S_row) @ right
      if size(A, -1) > rank and grads[2] is not None:
          total = total + left @ ((grad_right - (grad_right @ mH(right)) @ right) / S_column)
      return total

- op: linalg_svdvals(Tensor A, *, str? driver=None) -> Tensor
  doc: The singular values of each matrix, in descending order.
  variants: [function, out]
  check: {driver is None: driver is only for CUDA tensors}
  kernel: singular_factors(A, False, False)[1]
  grad:
    A: |
      parts = linalg_svd(A, False)
      return (parts[0] * unsqueeze(grad, -2)) @ parts[2]
  node: LinalgSvdBackward0
  samples: ["t(4, 3)", "t(2, 3, 4)", "t(0, 3)"]

- op: linalg_matrix_rank.atol_rtol_tensor(Tensor input, *, Tensor? atol=None, Tensor? rtol=None,
      bool hermitian=False) -> Tensor
  doc: >
    How many singular values exceed both `atol` and `rtol` times the largest. Unless `atol` is
    positive, `rtol` defaults to the dtype's epsilon times the longer side.
  variants: [function, out]
  kernel: |
    values = abs(linalg_eigvalsh(input)) if hermitian else linalg_svdvals(input)
    if input.numel == 0:
        return new_zeros(input, input.shape[:-2], dtype=int64)
    absolute = new_zeros(values, [], dtype=float64) if atol is None else atol
    epsilon = 2.0**-23 if values.dtype == float32 else 2.0**-52
    default_rtol = new_full(
        values, [], epsilon * max(size(input, -2), size(input, -1)), dtype=float64
    )
    assert not is_complex(absolute) and (rtol is None or not is_complex(rtol)), (
        "atol and rtol must not be complex"
    )
    relative = where(absolute > 0, 0, default_rtol) if rtol is None else rtol
    return sum(
        values
        > maximum(unsqueeze(absolute, -1), unsqueeze(relative, -1) * amax(values, [-1], True)),
        [-1],
    )
  grad: none
  samples: ["t(4, 2) @ t(2, 5)", "t(2, 4, 3), atol=t(2).abs()", "definite(3), hermitian=True"]

- op: linalg_matrix_rank.atol_rtol_float(Tensor self, *, float? atol=None, float? rtol=None,
      bool hermitian=False) -> Tensor
  doc: >
    How many singular values exceed both `atol` and `rtol` times the largest. Unless `atol` is
    positive, `rtol` defaults to the dtype's epsilon times the longer side.
  variants: [function, out]
  composite: |
    absolute = new_full(self, [], 0.0 if atol is None else atol, dtype=float64)
    if rtol is None:
        return linalg_matrix_rank.atol_rtol_tensor(self, atol=absolute, hermitian=hermitian)
    relative = new_full(self, [], rtol, dtype=float64)
    return linalg_matrix_rank.atol_rtol_tensor(
        self, atol=absolute, rtol=relative, hermitian=hermitian
    )
  samples: ["t(4, 3), atol=0.5", "t(4, 3), rtol=0.5"]

- op: linalg_matrix_rank(Tensor self, float tol, bool hermitian=False) -> Tensor
  doc: How many singular values exceed `tol`.
  variants: [function, out]
  composite: linalg_matrix_rank.atol_rtol_float(self, atol=tol, rtol=0.0, hermitian=hermitian)
  samples: ["t(4, 3), 0.5"]

- op: linalg_matrix_rank.tol_tensor(Tensor input, Tensor tol, bool hermitian=False) -> Tensor
  doc: How many singular values exceed `tol`.
  variants: [function, out]
  composite: |
    return linalg_matrix_rank.atol_rtol_tensor(
        input, atol=tol, rtol=new_zeros(tol, []), hermitian=hermitian
    )
  samples: ["t(2, 4, 3), t(2).abs()"]

- op: matrix_rank(Tensor self, float? tol=None, bool symmetric=False) -> Tensor
  doc: As `linalg_matrix_rank`.
  variants: [function, out]
  composite: |
    if tol is None:
        return linalg_matrix_rank.atol_rtol_tensor(self, hermitian=symmetric)
    return linalg_matrix_rank(self, tol, symmetric)
  samples: ["t(4, 3)", "definite(3), 0.5, True"]

- op: linalg_matrix_power(Tensor self, int n) -> Tensor
  also: ["matrix_power(Tensor self, int n) -> Tensor"]
  doc: Each matrix multiplied by itself `n` times. A negative `n` takes the inverse.
  variants: [function, method, out]
  check:
    self.dim >= 2 and size(self, -1) == size(self, -2):
      expects square matrices, but got shape {self.shape}
  composite: |
    if n == 0:
        return where(
            eye(size(self, -1), dtype=bool, device=self.device), new_ones(self, []), fill(self, 0)
        )
    square = linalg_inv(self) if n < 0 else self
    product, exponent = clone(square), abs(n) - 1
    for _ in range(63):
        product = product @ square if exponent % 2 == 1 else product
        exponent = exponent // 2
        square = square @ square if exponent > 0 else square
    return product
  samples: ["invertible(3), 5", "invertible(2, 3), -2"]

- op: linalg_slogdet(Tensor A) -> (Tensor sign, Tensor logabsdet)
  doc: The sign of each determinant, and the logarithm of its size, without overflow.
  variants: [function, out]
  kernel: |
    lu = lu_factors(A, False)
    pivots = diagonal(lu[0], 0, -2, -1)
    swaps = sum(lu[1] != arange(1, size(A, -1) + 1, device=A.device), [-1])
    return prod(sgn(pivots), -1) * (1 - 2 * (swaps % 2)), sum(log(abs(pivots)), [-1])
  grad:
    A: |
      scale = materialize_grad(grads[1], logabsdet)
      if is_complex(A):
          scale = complex(scale, imag(materialize_grad(grads[0], sign) * conj(sign)))
      return unsqueeze(unsqueeze(scale, -1), -1) * mH(linalg_inv(A))
  samples: ["invertible(3)", "invertible(2, 4)"]

- op: slogdet(Tensor self) -> (Tensor sign, Tensor logabsdet)
  doc: As `linalg_slogdet`.
  variants: [function, method, out]
  composite: linalg_slogdet(self)
  samples: ["invertible(3)"]

- op: logdet(Tensor self) -> Tensor
  doc: The logarithm of each determinant.
  composite: |
    parts = linalg_slogdet(self)
    return log(parts[0]) + parts[1] if is_complex(self) else where(parts[0] < 0, nan, parts[1])
  samples: ["definite(3)", "invertible(2, 3)"]
