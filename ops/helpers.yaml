# Shared helpers that belong to no domain.

- helper: to_compute_dtype(Tensor self) -> Tensor
  shared: true
  body: to(self, compute_dtype(self.dtype))

- helper: round_to_dtype(Tensor self, ScalarType precision) -> Tensor
  shared: true
  body: to(to(self, precision), self.dtype)

# The fused kernels take these two dtypes. Half precision is widened, and rounded once at the end.
- helper: has_layer_kernels(ScalarType dtype) -> bool
  shared: true
  body: dtype == float32 or dtype == float64

- helper: check_floating(TensorMeta self) -> ()
  shared: true
  body: |
    assert is_floating(self), NotImplementedError(f"not implemented for {self.dtype}")

# A single value is repeated for every spatial dimension.
- helper: expand_parameter(int[] values, int rank, str name) -> int[]
  shared: true
  body: |
    assert len(values) == rank or len(values) == 1, (
        f"{name} must have 1 or {rank} elements, but is {values}"
    )
    for value in values:
        assert abs(value) < 2147483648, f"{name} {values} is too large"
    return values if len(values) == rank else values * rank

- helper: check_spatial_rank(TensorMeta input, int rank) -> ()
  shared: true
  body: |
    assert 1 <= input.dim - rank <= 2, (
        f"expects {rank + 1} dimensions, or {rank + 2} with a batch, but got shape {input.shape}"
    )

- helper: check_parameter(Tensor? parameter, str name, int[] shape, TensorMeta input) -> ()
  shared: true
  body: |
    if parameter is not None:
        assert parameter.shape == shape, (
            f"{name} must have shape {shape}, but has {parameter.shape}"
        )
        assert parameter.dtype == input.dtype or parameter.dtype == compute_dtype(input.dtype), (
            f"the input is {input.dtype}, but {name} is {parameter.dtype}"
        )

- helper: unsqueeze_to_rank(Tensor self, int rank) -> Tensor
  shared: true
  body: self if self.dim >= rank else view(self, [1] * (rank - self.dim) + self.shape)

- helper: expand_along_dim(Tensor vector, int dim, int[] shape) -> Tensor
  shared: true
  body: |
    lengths = [vector.numel if d == wrap_dim(dim, len(shape)) else 1 for d in range(len(shape))]
    return expand(reshape(vector, lengths), shape)

- helper: interleave_lists(int[] first, int[] second) -> int[]
  shared: true
  body: "[first[i // 2] if i % 2 == 0 else second[i // 2] for i in range(2 * len(first))]"

- helper: make_expanded_zeros(TensorMeta self, int[] shape) -> Tensor
  shared: true
  body: expand(zeros([], dtype=self.dtype, device=self.device), shape)

- helper: multiply_by_conj(Tensor self, Scalar factor) -> Tensor
  shared: true
  body: self if factor == 1 else self * conj(factor)

- helper: apply_affine(Tensor self, Tensor? weight, Tensor? bias) -> Tensor
  shared: true
  body: |
    weighted = self if weight is None else self * weight
    return weighted if bias is None else weighted + bias

- helper: raise_no_derivative(Tensor grad) -> Tensor
  shared: true
  body: |
    assert False, NotImplementedError("the derivative is not implemented")
    return grad
