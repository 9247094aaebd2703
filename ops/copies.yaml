- section: Copies and conversions

- op: copy(Tensor self, Tensor src, bool non_blocking=False) -> Tensor
  doc: The elements of `src`, broadcast to this tensor's shape and converted to its dtype.
  go: ["Copy_(self, src) -> ()"]
  numbers: true
  variants: [inplace]
  kernel: copy_into(like(out, self), src, non_blocking)
  grad: {self: 0, src: grad}
  samples: ["t(3, 4), t(4)"]

- op: clone(Tensor self, *, MemoryFormat? memory_format=None) -> Tensor
  doc: A copy with storage of its own.
  go: ["Clone(self)"]
  kernel: copy_into(empty_like(self, memory_format=memory_format), self)
  grad: {self: grad}

- op: contiguous(Tensor(a) self, *, MemoryFormat memory_format=contiguous_format) -> Tensor(a)
  doc: The tensor itself if it is laid out as `memory_format` asks, else such a copy.
  variants: [method]
  composite: |
    if is_contiguous(self, memory_format):
        return self
    assert memory_format != preserve_format, (
        "memory_format=preserve_format is not supported for a non-contiguous input"
    )
    return clone(self, memory_format=memory_format)
  samples: ["t(3, 4).t()"]

- op: _to_copy(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None, bool non_blocking=False, MemoryFormat? memory_format=None) -> Tensor
  doc: As `to`, but always a copy.
  kernel: |
    copied = empty_like(
        self, dtype=dtype, layout=layout, device=device, pin_memory=pin_memory,
        memory_format=memory_format,
    )
    return copy_into(copied, self, non_blocking)
  grad: {self: grad}
  samples: ["t(3, 4), dtype=float64"]

- op: to.dtype_layout(Tensor(a) self, *, ScalarType? dtype=None, Layout? layout=None,
      Device? device=None, bool? pin_memory=None, bool non_blocking=False, bool copy=False,
      MemoryFormat? memory_format=None) -> Tensor(a)
  also:
    - to.device(Tensor(a) self, Device device, ScalarType dtype, bool non_blocking=False,
      bool copy=False, MemoryFormat? memory_format=None) -> Tensor(a)
    - to.dtype(Tensor(a) self, ScalarType dtype, bool non_blocking=False, bool copy=False,
      MemoryFormat? memory_format=None) -> Tensor(a)
    - to.prim_Device(Tensor(a) self, Device? device, ScalarType? dtype=None,
      bool non_blocking=False, bool copy=False) -> Tensor(a)
  doc: The tensor with another dtype or on another device; itself if nothing would change.
  go: ["To(self, device, dtype Dtype)", "CastTo(self, dtype Dtype)", "CopyTo(self, device)"]
  variants: [method]
  composite: |
    keeps_format = (
        memory_format is None
        or memory_format == preserve_format
        or memory_format == nearest_format(self)
    )
    keeps_device = (device is None or is_on(self, device)) and pin_memory != True
    if not copy and (dtype is None or dtype == self.dtype) and keeps_device and keeps_format:
        return self
    return _to_copy(
        self, dtype=dtype, layout=layout, device=device, pin_memory=pin_memory,
        non_blocking=non_blocking, memory_format=memory_format,
    )
  samples: ["t(3, 4), dtype=float64", "t(3, 4), dtype=int32", "t(3), copy=True"]

- op: to.other(Tensor(a) self, Tensor other, bool non_blocking=False, bool copy=False,
      MemoryFormat? memory_format=None) -> Tensor(a)
  doc: The tensor with the dtype and device of `other`.
  variants: [method]
  composite: to(self, other.device, other.dtype, non_blocking, copy, memory_format)
  samples: ["t(3), t(2).double()"]

- op: type_as(Tensor self, Tensor other) -> Tensor
  doc: The tensor with the dtype and device of `other`.
  variants: [method]
  composite: to(self, other)
  samples: ["t(3), t(2).double()"]

- op: item(Tensor self) -> Scalar
  doc: The one element of the tensor, as a number.
  variants: [method]
  composite: read_element(self)
  samples: ["t(1, 1)", "t()"]

- op: cat(Tensor[] tensors, int dim=0) -> Tensor
  doc: Joins tensors along an existing dimension.
  go: ["Cat(tensors, dim)"]
  aliases: [concat, concatenate]
  variants: [function, out]
  kernel: |
    check_apart(out, tensors)
    return concatenate(tensors, dim)
  grad:
    tensors: |
      parts: Tensors = []
      start = 0
      for part in tensors:
          if part.shape == [0]:
              parts.append(new_zeros(grad, [0]))
          else:
              parts.append(narrow(grad, dim, start, size(part, dim)))
              start += size(part, dim)
      return parts
  samples: ["[t(2, 3), t(1, 3)]", "[t(2, 3), t(2, 1), t(0)], -1"]

- op: stack(Tensor[] tensors, int dim=0) -> Tensor
  doc: Joins tensors of one shape along a new dimension.
  go: ["Stack(tensors, dim)"]
  variants: [function, out]
  composite: |
    assert len(tensors) > 0, "expects at least one tensor"
    for i, part in enumerate(tensors):
        assert part.shape == tensors[0].shape, (
            f"tensor {i} has shape {part.shape}, but tensor 0 has {tensors[0].shape}"
        )
    return cat([unsqueeze(part, dim) for part in tensors], dim)
  node: StackBackward0
  samples: ["[t(2, 3), t(2, 3)], 1", "[t(), t()]"]

- op: hstack(Tensor[] tensors) -> Tensor
  doc: Joins vectors end to end, or other tensors along their second dimension.
  variants: [function, out]
  check: {len(tensors) > 0: expects at least one tensor}
  composite: cat([unsqueeze_to_rank(part, 1) for part in tensors], 0 if tensors[0].dim <= 1 else 1)
  samples: ["[t(2, 3), t(2, 1)]", "[t(), t(3)]"]

- op: vstack(Tensor[] tensors) -> Tensor
  doc: Joins tensors along their first dimension. A vector is one row.
  aliases: [row_stack]
  variants: [function, out]
  check: {len(tensors) > 0: expects at least one tensor}
  composite: cat([unsqueeze_to_rank(part, 2) for part in tensors])
  samples: ["[t(2, 3), t(3)]", "[t(), t(1)]"]

- op: repeat(Tensor self, int[] repeats) -> Tensor
  doc: Copies of the tensor, side by side, as many along each dimension as `repeats` says.
  variants: [method]
  kernel: |
    assert len(repeats) >= self.dim, (
        f"repeats {repeats} has fewer dimensions than the shape {self.shape}"
    )
    shape = unsqueeze_to_rank(self, len(repeats)).shape
    for count in repeats:
        assert count >= 0, f"repeats {repeats} must not be negative"
    tiled = new_empty(self, [prod([count, shape[d]]) for d, count in enumerate(repeats)])
    copy_into(
        view(tiled, interleave_lists(repeats, shape)),
        view(self, interleave_lists([1] * len(shape), shape)),
    )
    return tiled
  grad:
    self: |
      shape = [1] * (len(repeats) - self.dim) + self.shape
      copies = reshape(grad, interleave_lists(repeats, shape))
      return reshape(sum_to_size(copies, interleave_lists([1] * len(shape), shape)), self.shape)
  samples: ["t(3, 4), [2, 1, 3]", "t(), []", "t(2), [0]"]

- op: tile(Tensor self, int[] dims) -> Tensor
  doc: As `repeat`, where leading dimensions that `dims` leaves out are taken once.
  composite: repeat(self, [1] * (self.dim - len(dims)) + dims)
  samples: ["t(3, 4), [2]", "t(3), [2, 2]"]

- op: roll(Tensor self, int[1] shifts, int[1] dims=[]) -> Tensor
  doc: Moves elements along `dims`, or through the flattened tensor, and wraps them round.
  kernel: |
    assert len(shifts) > 0, "shifts must not be empty"
    assert len(shifts) == max(len(dims), 1), (
        f"shifts {shifts} and dims {dims} must have the same length"
    )
    if len(dims) == 0:
        return view(roll(reshape(self, [-1]), shifts, [0]), self.shape)
    rolled = self
    for i, d in enumerate(dims):
        split_point = -shifts[i] % max(size(self, d), 1)
        rolled = cat([slice(rolled, d, split_point), slice(rolled, d, 0, split_point)], d)
    return rolled
  grad: {self: "roll(grad, [-shift for shift in shifts], dims)"}
  samples: ["t(3, 4), [5]", "t(3, 4), [1, -2], [0, 1]", "t(0, 3), [1], [0]"]

- op: flip(Tensor self, int[] dims) -> Tensor
  doc: A copy with the order of elements reversed along `dims`.
  kernel: |
    strides, offset = self.strides, self.storage_offset
    for d in wrap_dims(dims, self.dim):
        if self.dim > 0:
            offset += (size(self, d) - 1) * strides[d]
            strides[d] = -strides[d]
    return copy_into(empty_like(self), restride(self, self.shape, strides, offset))
  grad: {self: "flip(grad, dims)"}
  samples: ["t(3, 4), [0]", "t(2, 3, 4), [0, -1]", "t(), [0]"]

- op: tril(Tensor self, int diagonal=0) -> Tensor
  doc: >
    Zeroes the elements above a diagonal of each matrix. `diagonal` counts upwards from the main
    one.
  variants: [function, method, inplace, out]
  kernel: _apply_mask(self, make_triangular_mask(self, diagonal, True))
  grad: {self: "tril(grad, diagonal)"}
  samples: ["t(3, 4)", "t(2, 4, 3), -1", "t(3, 4), 9", "t(0, 2)"]

- op: triu(Tensor self, int diagonal=0) -> Tensor
  doc: >
    Zeroes the elements below a diagonal of each matrix. `diagonal` counts upwards from the main
    one.
  variants: [function, method, inplace, out]
  kernel: _apply_mask(self, make_triangular_mask(self, diagonal, False))
  grad: {self: "triu(grad, diagonal)"}
  samples: ["t(3, 4)", "t(2, 4, 3), -1", "t(3, 4), 9", "t(0, 2)"]

- op: _apply_mask(Tensor self, Tensor mask) -> Tensor
  pointwise: self if mask else 0
  masks: [mask]
  grad: none

# A mask of the diagonals from `limit` down, or up. Its rows are windows on one vector.
- helper: make_triangular_mask(TensorMeta self, int limit, bool is_lower) -> Tensor
  body: |
    assert self.dim >= 2, f"expects at least 2 dimensions, but got shape {self.shape}"
    rows, columns = size(self, -2), size(self, -1)
    offsets = arange(-rows, columns, device=self.device)
    return restride(
        offsets <= limit if is_lower else offsets >= limit, [rows, columns], [-1, 1], rows
    )

- op: diag_embed(Tensor self, int offset=0, int dim1=-2, int dim2=-1) -> Tensor
  doc: Matrices across `dim1` and `dim2` that have the last dimension on a diagonal.
  kernel: |
    first, second = wrap_dim(dim1, self.dim + 1), wrap_dim(dim2, self.dim + 1)
    assert first != second, f"the dimensions {dim1} and {dim2} must differ"
    matrix_size = size(self, -1) + abs(offset)
    output = new_zeros(
        self,
        inserted(
            inserted(self.shape[:-1], min(first, second), matrix_size),
            max(first, second),
            matrix_size,
        ),
    )
    copy_into(diagonal(output, offset, first, second), self)
    return output
  grad: {self: "diagonal(grad, offset, dim1, dim2)"}
  samples: ["t(3)", "t(2, 3), -1, 2, 0"]

- op: diag(Tensor self, int diagonal=0) -> Tensor
  doc: A matrix with a vector on a diagonal, or a copy of a matrix's diagonal.
  variants: [function, method, out]
  check: {1 <= self.dim <= 2: "expects a vector or a matrix, but got shape {self.shape}"}
  composite: diag_embed(self, diagonal) if self.dim == 1 else clone(diagonal(self, diagonal))
  samples: ["t(3), 1", "t(3, 4), -1"]

- op: dstack(Tensor[] tensors) -> Tensor
  doc: Joins tensors along their third dimension.
  variants: [function, out]
  check: {len(tensors) > 0: expects at least one tensor}
  composite: cat([atleast_3d(part) for part in tensors], 2)
  samples: ["[t(2, 3), t(2, 3, 2)]"]

- op: column_stack(Tensor[] tensors) -> Tensor
  doc: Joins tensors along their second dimension. A vector is one column.
  variants: [function, out]
  check: {len(tensors) > 0: expects at least one tensor}
  composite: cat([reshape(part, [part.numel, 1]) if part.dim <= 1 else part for part in tensors], 1)
  samples: ["[t(2, 3), t(2)]"]

- op: cartesian_prod(Tensor[] tensors) -> Tensor
  python: {varargs: true}
  doc: A row for each way to take one element from each vector.
  composite: |
    for part in tensors:
        assert part.dim == 1, f"expects vectors, but got shape {part.shape}"
    return (
        tensors[0] if len(tensors) == 1 else stack([flatten(grid) for grid in meshgrid(tensors)], 1)
    )
  samples: ["[t(2), t(3)]"]

- op: fliplr(Tensor self) -> Tensor
  doc: A copy with the columns reversed.
  check: {self.dim >= 2: expects at least 2 dimensions}
  composite: flip(self, [1])

- op: flipud(Tensor self) -> Tensor
  doc: A copy with the rows reversed.
  check: {self.dim >= 1: expects at least 1 dimension}
  composite: flip(self, [0])

- op: rot90(Tensor self, int k=1, int[] dims=[0, 1]) -> Tensor
  doc: A copy turned `k` quarter turns, from the first of `dims` towards the second.
  composite: |
    assert len(dims) == 2 and self.dim >= 2, (
        f"expects 2 of at least 2 dimensions, but got {dims} of {self.shape}"
    )
    for d in dims:
        assert -self.dim <= d < self.dim, f"dimension {d} is out of range"
    plane = wrap_dims(dims, self.dim)
    if k % 2 == 0:
        return flip(self, plane) if k % 4 == 2 else clone(self, memory_format=contiguous_format)
    return transpose(flip(self, [plane[1 if k % 4 == 1 else 0]]), plane[0], plane[1])
  node: Rot90Backward0
  samples: ["t(3, 4)", "t(2, 3, 4), -1, [2, 0]", "t(3, 4), 2"]

- op: slice_scatter(Tensor self, Tensor src, int dim=0, int? start=None, int? end=None,
      int step=1) -> Tensor
  doc: A copy with `src` in the place of a slice.
  variants: [function, method, out]
  composite: |
    copied = clone(self)
    copy_same_shape(slice(copied, dim, start, end, step), src)
    return copied
  node: SliceScatterBackward0
  samples: ["t(3, 5), t(3, 2), 1, 1, None, 2"]

- op: select_scatter(Tensor self, Tensor src, int dim, int index) -> Tensor
  doc: A copy with `src` at `index` along `dim`.
  composite: |
    copied = clone(self)
    copy_same_shape(select(copied, dim, index), src)
    return copied
  node: SelectScatterBackward0
  samples: ["t(3, 5), t(3), 1, 2"]

- helper: copy_same_shape(Tensor destination, Tensor src) -> ()
  body: |
    assert destination.shape == src.shape, (
        f"src must have shape {destination.shape}, but has {src.shape}"
    )
    copy_(destination, src)

- op: resize_(Tensor(a!) self, int[] size, *, MemoryFormat? memory_format=None) -> Tensor(a!)
  doc: >
    Gives the tensor itself another shape over its storage, which grows if need be. New elements are
    not set.
  variants: [method]
  kernel: resized(self, size, contiguous_format if memory_format is None else memory_format)
  grad: none
  samples: ["t(3, 4).detach(), [2, 3]"]
