- section: Indexing

- op: index.Tensor(Tensor self, Tensor?[] indices) -> Tensor
  doc: The elements that integer or boolean tensors pick out, one tensor per dimension.
  go: ["Index(self, indices as index *Tensor)"]
  variants: []
  kernel: advanced_take(self, indices)
  grad:
    self: index_put_(new_zeros(grad, self.shape), indices, grad, True)
    indices: none
  samples:
    - t(5, 4), [index(5, 7)]
    - t(5, 4, 3), [index(5, 2, 1), None, index(3, 6)]
    - t(5, 4), [None, mask(4)]
    - t(5, 4), [mask(5, 4)]

- op: index_put(Tensor self, Tensor?[] indices, Tensor values, bool accumulate=False) -> Tensor
  doc: Writes `values` to the places that `indices` pick out, or adds them if `accumulate`.
  variants: [function, method, inplace]
  kernel: advanced_put(copy_of(out, self), indices, values, accumulate)
  grad:
    self: grad if accumulate else index_put(grad, indices, new_zeros(grad, []))
    indices: none
    values: index(grad, indices)
  samples:
    - t(5, 4), [index(5, 7)], t(7, 4), True
    - t(5, 4), [mask(5, 4)], t()
    - t(5, 4), [mask(5)], t(1, 4)

- op: index_select(Tensor self, int dim, Tensor index) -> Tensor
  doc: The slices along `dim` that `index` lists.
  variants: [function, method, out]
  kernel: |
    factory_dtype(out, self.dtype, self.dtype)
    check_apart(out, [self, index])
    return take_slices(self, dim, index)
  grad:
    self: |
      scatter_add_(new_zeros(grad, self.shape), dim, expand_along_dim(index, dim, grad.shape), grad)
    index: none
  samples: ["t(5, 4), 0, index(5, 7)", "t(2, 5, 4), -1, index(4, 3)", "t(), 0, index(1, 1)"]

- op: gather(Tensor self, int dim, Tensor index, *, bool sparse_grad=False) -> Tensor
  doc: For each element of `index`, the element at that place along `dim`.
  variants: [function, method, out]
  check: {not sparse_grad: "NotImplementedError: sparse gradients are not supported"}
  kernel: |
    factory_dtype(out, self.dtype, self.dtype)
    check_apart(out, [self, index])
    return take_along(self, dim, index)
  grad: {self: "scatter_add_(new_zeros(grad, self.shape), dim, index, grad)", index: none}
  samples: ["t(5, 4), 0, index(5, 7, 4)", "t(5, 4), 1, index(4, 3, 2)", "t(), 0, index(1)"]

- op: scatter_add(Tensor self, int dim, Tensor index, Tensor src) -> Tensor
  doc: Adds each element of `src` at the place along `dim` that `index` gives for it.
  variants: [function, method, inplace, out]
  kernel: |
    output = copy_of(out, self)
    if compute_dtype(self.dtype) == self.dtype or src.dtype != self.dtype:
        return put_along(output, dim, index, src, "add")
    # Half precision accumulates in float32. Only the indexed elements are converted.
    totals = put_along(
        empty_like(self, dtype=float32), dim, index, to(take_along(self, dim, index), float32),
        "set",
    )
    put_along(totals, dim, index, to(src, float32), "add")
    return put_along(output, dim, index, to(take_along(totals, dim, index), self.dtype), "set")
  grad: {self: grad, index: none, src: "gather(grad, dim, index)"}
  samples: ["t(5, 4), 0, index(5, 7, 4), t(7, 4)", "t(5, 4), 1, index(4, 3, 2), t(3, 2)"]

- op: nonzero(Tensor self) -> Tensor
  doc: The coordinates of the non-zero elements, one row each.
  variants: [function, method, out]
  kernel: true_coordinates(self if is_bool(self) else self != 0)
  grad: none

- op: index_add(Tensor self, int dim, Tensor index, Tensor source, *, Scalar alpha=1) -> Tensor
  doc: Adds `alpha` times each slice of `source` to the slice along `dim` that `index` gives for it.
  variants: [function, method, inplace, out]
  kernel: |
    scaled_source = source if alpha == 1 else source * new_full(source, [], alpha)
    output = copy_of(out, self)
    if compute_dtype(self.dtype) == self.dtype or source.dtype != self.dtype or self.dim == 0:
        return put_slices(output, dim, index, scaled_source, "add")
    totals = put_slices(
        empty_like(self, dtype=float32), dim, index, to(take_slices(self, dim, index), float32),
        "set",
    )
    put_slices(totals, dim, index, to(scaled_source, float32), "add")
    return put_slices(output, dim, index, to(take_slices(totals, dim, index), self.dtype), "set")
  grad:
    self: grad
    index: none
    source: multiply_by_conj(reshape(index_select(grad, dim, index), source.shape), alpha)
  samples:
    - t(5, 4), 0, index(5, 7), t(7, 4)
    - t(2, 5), -1, index(5, 3), t(2, 3), alpha=2
    - t(), 0, index(1, 1), t()

- op: index_copy(Tensor self, int dim, Tensor index, Tensor source) -> Tensor
  doc: Writes each slice of `source` to the slice along `dim` that `index` gives for it.
  variants: [function, method, inplace, out]
  check: {index.dtype == int64: "index must be int64, but is {index.dtype}"}
  kernel: put_slices(copy_of(out, self), dim, index, source, "set")
  grad:
    self: index_fill(grad, dim, index, 0)
    index: none
    source: reshape(index_select(grad, dim, index), source.shape)
  samples: ["t(5, 4), 0, index(5, 1), t(1, 4)", "t(2, 5), 1, index(1, 3).add(1).cumsum(0), t(2, 3)"]

- op: index_fill.int_Tensor(Tensor self, int dim, Tensor index, Tensor value) -> Tensor
  doc: Sets the slices along `dim` that `index` lists to `value`.
  variants: [function, method, inplace]
  check:
    index.dtype == int64: "IndexError: index must be int64, but is {index.dtype}"
    value.dim == 0: value must be 0-dimensional, but has shape {value.shape}
    is_complex(self) or not is_complex(value):
      a complex value cannot fill a tensor of dtype {self.dtype}
  kernel: fill_slices(copy_of(out, self), dim, index, value)
  grad:
    self: index_fill(grad, dim, index, 0)
    index: none
    value: |
      sum(where(index_fill(new_zeros(grad, grad.shape, dtype=bool), dim, index, True), grad, 0))
  node: IndexFillBackward1
  samples: ["t(5, 4), 0, index(5, 7), t()", "t(2, 5), 1, -1 - index(5, 2), t()"]

- op: index_fill.int_Scalar(Tensor self, int dim, Tensor index, Scalar value) -> Tensor
  doc: Sets the slices along `dim` that `index` lists to `value`.
  variants: [function, method, inplace]
  composite: index_fill(self, dim, index, new_full(self, [], value))
  samples: ["t(5, 4), 1, index(4, 2), 1", "t(), 0, index(1, 1), 0"]

- op: masked_select(Tensor self, Tensor mask) -> Tensor
  doc: The elements where `mask` holds, as a vector. The two broadcast together.
  variants: [function, method, out]
  check: {is_bool(mask): "mask must be bool, but is {mask.dtype}"}
  kernel: |
    factory_dtype(out, self.dtype, self.dtype)
    check_apart(out, [self, mask])
    shape = broadcast_shapes(broadcast_shapes(self.shape, mask.shape), [1])
    return index(expand(self, shape), [expand(mask, shape)])
  grad:
    self: |
      shape = broadcast_shapes(broadcast_shapes(self.shape, mask.shape), [1])
      return index_put_(new_zeros(grad, shape), [expand(mask, shape)], grad)
    mask: none
  samples: ["t(5, 4), mask(5, 4)", "t(3, 1), mask(2, 1, 4)", "t(), mask()"]

- op: scatter.src(Tensor self, int dim, Tensor index, Tensor src) -> Tensor
  doc: Writes each element of `src` to the place along `dim` that `index` gives for it.
  variants: [function, method, inplace, out]
  kernel: put_along(copy_of(out, self), dim, index, src, "set")
  grad: {self: "scatter(grad, dim, index, 0)", index: none, src: "gather(grad, dim, index)"}
  samples: ["t(5, 4), 0, index(5, 1, 4), t(1, 4)", "t(5, 4), 1, index(4, 3, 1), t(3, 1)"]

- op: scatter.value(Tensor self, int dim, Tensor index, Scalar value) -> Tensor
  doc: Writes `value` to each place along `dim` that `index` gives.
  variants: [function, method, inplace, out]
  composite: scatter(self, dim, index, expand(new_full(self, [], value), index.shape))
  node: ScatterBackward1
  samples: ["t(5, 4), 0, index(5, 3, 4), 1"]

- op: scatter.reduce(Tensor self, int dim, Tensor index, Tensor src, *, str reduce) -> Tensor
  doc: With `reduce`, which is "add" or "multiply", combines them with the elements that are there.
  variants: [function, method, inplace, out]
  check:
    reduce == "add" or reduce == "multiply": reduce must be add or multiply, but got {reduce}
  kernel: put_along(copy_of(out, self), dim, index, src, reduce)
  grad: {self: raise_no_derivative(grad), index: none, src: raise_no_derivative(grad)}
  samples: ["t(5, 4).detach(), 0, index(5, 7, 4), t(7, 4).detach(), reduce='multiply'"]

- op: scatter.value_reduce(Tensor self, int dim, Tensor index, Scalar value,
      *, str reduce) -> Tensor
  doc: With `reduce`, which is "add" or "multiply", combines them with the elements that are there.
  variants: [function, method, inplace, out]
  composite: |
    scatter(self, dim, index, expand(new_full(self, [], value), index.shape), reduce=reduce)
  samples: ["t(5, 4).detach(), 0, index(5, 7, 4), 1, reduce='add'"]

- op: take_along_dim(Tensor self, Tensor indices, int? dim=None) -> Tensor
  doc: As `gather`, but the other dimensions broadcast. With no `dim`, both tensors are flattened.
  variants: [function, method, out]
  composite: |
    assert indices.dtype == int64, f"indices must be int64, but are {indices.dtype}"
    if dim is None:
        return gather(reshape(self, [-1]), 0, reshape(indices, [-1]))
    assert self.dim == indices.dim, (
        f"shapes {self.shape} and {indices.shape} must have the same number of dimensions"
    )
    d = wrap_dim(dim, self.dim)
    length = size(self, d)
    other_sizes = broadcast_shapes(removed(self.shape, d), removed(indices.shape, d))
    is_in_bounds = indices.numel == 0 or (
        int(item(min(indices))) >= 0 and int(item(max(indices))) < length
    )
    wrapped_indices = expand(
        indices if is_in_bounds else indices % max(length, 1),
        inserted(other_sizes, d, size(indices, d)),
    )
    return gather(expand(self, inserted(other_sizes, d, length)), d, wrapped_indices)
  samples:
    - t(5, 4), index(4, 1, 6), 1
    - t(1, 4), -index(4, 3, 2), -1
    - t(5, 4), index(20, 2, 3)

- op: repeat_interleave.Tensor(Tensor repeats, *, int? output_size=None) -> Tensor
  doc: Each position of `repeats`, as many times as the count there says.
  variants: [function]
  kernel: |
    assert repeats.dim == 1, f"repeats must be a vector, but has shape {repeats.shape}"
    assert repeats.dtype == int64 or repeats.dtype == int32, NotImplementedError(
        f"repeats must be int32 or int64, but is {repeats.dtype}"
    )
    positions = repeated_positions(repeats)
    check_output_size(output_size, positions.numel)
    return positions
  grad: none
  samples: ["index(4, 6)"]

- helper: check_output_size(int? output_size, int length) -> ()
  body: |
    assert output_size is None or output_size == length, (
        f"output_size must be {length}, the sum of repeats, but is {output_size}"
    )

- op: repeat_interleave.self_Tensor(Tensor self, Tensor repeats, int? dim=None,
      *, int? output_size=None) -> Tensor
  doc: Repeats each slice along `dim`, or each element of the flattened tensor, `repeats` times.
  composite: |
    source = reshape(self, [-1]) if dim is None else self
    d = 0 if dim is None else dim
    assert repeats.dim <= 1, f"repeats must have at most 1 dimension, but has shape {repeats.shape}"
    assert repeats.numel == 1 or repeats.numel == size(source, d), (
        f"repeats must have 1 or {size(source, d)} elements, but has {repeats.numel}"
    )
    counts = expand(reshape(repeats, [-1]), [size(source, d)])
    return index_select(source, d, repeat_interleave.Tensor(counts, output_size=output_size))
  samples: ["t(3, 4), index(4, 4), 1", "t(2, 2), index(3, 4)", "t(3, 2), index(3), 0"]

- op: repeat_interleave.self_int(Tensor self, int repeats, int? dim=None,
      *, int? output_size=None) -> Tensor
  doc: Repeats each slice along `dim`, or each element of the flattened tensor, `repeats` times.
  composite: |
    assert repeats >= 0, f"repeats must not be negative, but got {repeats}"
    source = reshape(self, [-1]) if dim is None else self
    d = 0 if dim is None else wrap_dim(dim, self.dim)
    length = size(source, d)
    repeated = expand(unsqueeze(source, d + 1), inserted(source.shape, d + 1, repeats))
    check_output_size(output_size, length * repeats)
    shape = inserted(removed(source.shape, d), d, length * repeats)
    return _unsafe_view(clone(repeated, memory_format=contiguous_format), shape)
  samples: ["t(3, 4), 2, 1", "t(2, 2), 3", "t(), 2", "t(3), 0, 0"]

- op: argwhere(Tensor self) -> Tensor
  doc: As `nonzero`.
  composite: nonzero(self)

- op: take(Tensor self, Tensor index) -> Tensor
  doc: The elements at `index` in the flattened tensor.
  variants: [function, method, out]
  check: {index.dtype == int64: "index must be int64, but is {index.dtype}"}
  composite: _unsafe_view(index(reshape(self, [-1]), [reshape(index, [-1])]), index.shape)
  node: TakeBackward0
  samples: ["t(3, 4), index(12, 2, 3)", "t(3), -1 - index(3)"]

- op: masked_scatter(Tensor self, Tensor mask, Tensor source) -> Tensor
  doc: Writes the elements of `source`, in order, to the places where `mask` holds.
  variants: [function, method, inplace]
  check:
    is_bool(mask): mask must be bool, but is {mask.dtype}
    self.dtype == source.dtype: source must be {self.dtype}, but is {source.dtype}
  composite: |
    shape = broadcast_shapes(self.shape, mask.shape)
    flat_mask = reshape(expand(mask, shape), [-1])
    count = int(item(sum(flat_mask)))
    assert count <= source.numel, f"mask selects {count} elements, but source has {source.numel}"
    values = narrow(reshape(source, [-1]), 0, 0, count)
    return _unsafe_view(index_put(reshape(expand(self, shape), [-1]), [flat_mask], values), shape)
  node: MaskedScatterBackward0
  samples: ["t(3, 4), mask(4), t(5, 3)"]

- op: scatter_reduce.two(Tensor self, int dim, Tensor index, Tensor src, str reduce,
      *, bool include_self=True) -> Tensor
  doc: >
    Combines the elements of `src` that `index` sends to each place along `dim`, by "sum", "mean",
    "prod", "amax" or "amin". A place that gets none keeps its element.
  variants: [function, method, inplace, out]
  composite: |
    if reduce == "amax" or reduce == "amin":
        return _scatter_extreme(self, dim, index, src, reduce == "amin", include_self)
    is_product = reduce == "prod"
    assert is_product or reduce == "sum" or reduce == "mean", (
        f"reduce must be sum, mean, prod, amax or amin, but got {reduce}"
    )
    start = self if include_self else scatter(self, dim, index, 1 if is_product else 0)
    if is_product:
        return scatter(start, dim, index, src, reduce="multiply")
    totals = scatter_add(start, dim, index, src)
    if reduce == "sum":
        return totals
    counts = scatter_add(full_like(self, 1 if include_self else 0), dim, index, ones_like(src))
    counts = masked_fill(counts, counts == 0, 1)
    return floor_divide(totals, counts) if is_integer(self) else totals / counts
  samples:
    - t(5, 4), 0, index(5, 7, 4), t(7, 4), 'sum', include_self=False
    - t(5, 4).detach(), 0, index(5, 7, 4), t(7, 4).detach(), 'prod'

- op: _scatter_extreme(Tensor self, int dim, Tensor index, Tensor src, bool is_min,
      bool include_self) -> Tensor
  kernel: |
    assert not is_complex(self), NotImplementedError(f"not implemented for {self.dtype}")
    assert self.dtype == src.dtype, (
        f"self and the source must have the same dtype, but got {self.dtype} and {src.dtype}"
    )
    accumulate_dtype = compute_dtype(self.dtype) if is_floating(self) else int64
    start = clone(self) if include_self else scatter(self, dim, index, src)
    return to(
        put_along(
            to(start, accumulate_dtype), dim, index, to(src, accumulate_dtype),
            "amin" if is_min else "amax",
        ),
        self.dtype,
    )
  grad:
    self, src: |
      is_self_extreme = self == result
      if not include_self:
          is_self_extreme = scatter(is_self_extreme, dim, index, False)
      is_src_extreme = src == gather(result, dim, index)
      grad_per_tie = grad / scatter_add(
          to(is_self_extreme, grad.dtype), dim, index, to(is_src_extreme, grad.dtype)
      )
      return where(is_self_extreme, grad_per_tie, 0), where(
          is_src_extreme, gather(grad_per_tie, dim, index), 0
      )
    index: none
