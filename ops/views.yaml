- section: Views

- op: alias(Tensor(a) self) -> Tensor(a)
  doc: A view of the whole tensor.
  variants: []
  view: restride(self, self.shape, self.strides, self.storage_offset)
  grad: {self: grad}

# Gives `attach_grad` to a composite.
- op: _attach_grad(Tensor(a) self) -> Tensor(a)
  view: restride(self, self.shape, self.strides, self.storage_offset)
  grad: {self: grad}
  attach_grad: true

- op: detach(Tensor(a) self) -> Tensor(a)
  doc: The same elements, cut from the autograd history.
  view: restride(self, self.shape, self.strides, self.storage_offset)
  grad: none

- op: view(Tensor(a) self, int[] size) -> Tensor(a)
  doc: A view with another shape. One size may be -1, to be inferred.
  variants: [method]
  view: |
    shape = infer_shape(size, self.numel)
    strides = view_strides(self, shape)
    assert strides is not None, (
        f"shape {shape} is incompatible with input shape {self.shape} and strides {self.strides}; "
        "use reshape"
    )
    return restride(self, shape, strides, self.storage_offset)
  grad: {self: "reshape(grad, self.shape)"}
  samples: ["t(3, 4), [2, -1]", "t(1), []", "t(0, 3), [3, 0]"]

- op: view.dtype(Tensor(a) self, ScalarType dtype) -> Tensor(a)
  doc: The same bytes as another dtype. If its size differs, so does the last dimension.
  variants: [method]
  view: |
    assert not self.is_conj and not self.is_neg, (
        "cannot view a lazily conjugated or negated tensor as another dtype"
    )
    old_item_size, new_item_size = item_size(self.dtype), item_size(dtype)
    if old_item_size == new_item_size:
        return reinterpret(self, dtype, self.shape, self.strides, self.storage_offset)
    assert self.dim > 0 and stride(self, -1) == 1, (
        f"the last dimension must have stride 1 to view {self.dtype} as {dtype}"
    )
    for count in self.strides[:-1] + [size(self, -1), self.storage_offset]:
        assert count * old_item_size % new_item_size == 0, (
            "the last size, the other strides and the offset must be multiples of "
            f"{new_item_size // old_item_size}"
        )
    shape = replaced(self.shape, -1, size(self, -1) * old_item_size // new_item_size)
    strides = [step * old_item_size // new_item_size for step in self.strides[:-1]] + [1]
    return reinterpret(
        self, dtype, shape, strides, self.storage_offset * old_item_size // new_item_size
    )
  grad: none
  samples: ["t(3, 4), int8", "t(3, 16), int64"]

- op: view_as(Tensor(a) self, Tensor other) -> Tensor(a)
  doc: A view with the shape of `other`.
  variants: [method]
  composite: view(self, other.shape)
  samples: ["t(3, 4), t(3, 2, 2)"]

- op: reshape(Tensor(a) self, int[] shape) -> Tensor(a)
  python: {varargs: true}
  doc: The same elements in another shape, as a view if the strides allow it.
  composite: |
    if self.is_contiguous or view_strides(self, infer_shape(shape, self.numel)) is not None:
        return view(self, shape)
    return _unsafe_view(clone(self, memory_format=contiguous_format), shape)
  samples: ["t(3, 4), [2, -1]", "t(3, 4).t(), [12]", "t(), [1, 1]"]

- op: reshape_as(Tensor(a) self, Tensor other) -> Tensor(a)
  doc: The same elements in the shape of `other`.
  variants: [method]
  composite: reshape(self, other.shape)
  samples: ["t(3, 4), t(2, 6)"]

- op: _unsafe_view(Tensor self, int[] size) -> Tensor
  doc: As `view`, but autograd takes the result for a new tensor.
  kernel: view(self, size)
  grad: {self: "reshape(grad, self.shape)"}
  samples: ["t(3, 4), [2, -1]"]

- op: flatten.using_ints(Tensor(a) self, int start_dim=0, int end_dim=-1) -> Tensor(a)
  doc: Merges the dimensions from `start_dim` to `end_dim` into one.
  go: ["Flatten(self, start_dim, end_dim)"]
  composite: |
    first, last = wrap_dim(start_dim, self.dim), wrap_dim(end_dim, self.dim)
    assert first <= last, f"start_dim={start_dim} cannot come after end_dim={end_dim}"
    if self.dim > 0 and first == last:
        return self
    shape = self.shape
    return reshape(self, shape[:first] + [prod(shape[first : last + 1])] + shape[last + 1 :])
  samples: ["t(2, 3, 4), 1", "t(2, 3, 4), 0, 1"]

- op: ravel(Tensor(a) self) -> Tensor(a)
  doc: The elements as one contiguous vector.
  composite: view(contiguous(self), [-1])

- op: unflatten.int(Tensor(a) self, int dim, int[] sizes) -> Tensor(a)
  doc: A view with the dimension `dim` split into `sizes`. One size may be -1, to be inferred.
  composite: |
    assert len(sizes) > 0, "sizes must not be empty"
    d = wrap_dim(dim, self.dim)
    return view(self, self.shape[:d] + infer_shape(sizes, size(self, d)) + self.shape[d + 1 :])
  samples: ["t(3, 8), 1, [2, -1]"]

- op: as_strided(Tensor(a) self, int[] size, int[] stride, int? storage_offset=None) -> Tensor(a)
  doc: A view of the tensor's storage with the given shape, strides and offset.
  variants: [function, method, inplace]
  view: |
    offset = self.storage_offset if storage_offset is None else storage_offset
    return restride_within_storage(self, size, stride, offset)
  grad:
    self: |
      offset = self.storage_offset if storage_offset is None else storage_offset
      return compute_as_strided_backward(grad, self, stride, offset)
  samples: ["t(12), [2, 3], [3, 1], 1", "t(12), [3, 3], [1, 1]", "t(4), [2, 3], [0, 1]"]

- helper: compute_as_strided_backward(Tensor grad, TensorMeta self, int[] stride,
      int offset) -> Tensor
  body: |
    if grad.numel == 0 or self.numel == 0:
        return new_zeros(grad, self.shape)
    first = min(offset, self.storage_offset)
    end = max(
        offset + span(grad.shape, stride), self.storage_offset + span(self.shape, self.strides)
    )
    storage = add_strided(new_zeros(grad, [end - first]), grad, stride, offset - first)
    if may_overlap(self.shape, self.strides):
        ones = expand(new_full(grad, [], 1), self.shape)
        overlap_counts = add_strided(
            new_zeros(grad, [end - first]), ones, self.strides, self.storage_offset - first
        )
        storage = storage / where(overlap_counts == 0, 1, overlap_counts)
    return as_strided(storage, self.shape, self.strides, self.storage_offset - first)

- helper: add_strided(Tensor zeros, Tensor values, int[] stride, int offset) -> Tensor
  body: |
    if may_overlap(values.shape, stride):
        offsets = as_strided(arange(zeros.numel, device=zeros.device), values.shape, stride, offset)
        return index_put_(zeros, [offsets], values, True)
    copy_(as_strided(zeros, values.shape, stride, offset), values)
    return zeros

- op: permute(Tensor(a) self, int[] dims) -> Tensor(a)
  doc: A view with the dimensions in the order `dims`.
  view: |
    assert len(dims) == self.dim, (
        f"dims {dims} does not have the {self.dim} dimensions of the tensor"
    )
    order = wrap_dims(dims, self.dim)
    return restride(
        self, [size(self, d) for d in order], [stride(self, d) for d in order], self.storage_offset
    )
  grad:
    self: |
      inverse = [0] * len(dims)
      for position, d in enumerate(dims):
          inverse[d] = position
      return permute(grad, inverse)
  samples: ["t(2, 3, 4), [2, 0, 1]", "t(2, 3), [-1, 0]", "t(), []"]

- op: movedim.intlist(Tensor(a) self, int[] source, int[] destination) -> Tensor(a)
  doc: A view with the dimensions `source` moved to `destination`, and the rest in their order.
  aliases: [moveaxis]
  composite: |
    assert len(source) == len(destination), (
        f"source {source} and destination {destination} differ in length"
    )
    source_dims, destination_dims = wrap_dims(source, self.dim), wrap_dims(destination, self.dim)
    if self.dim == 0:
        return alias(self)
    order, rest = [0] * self.dim, [d for d in range(self.dim) if d not in source_dims]
    for i, position in enumerate(
        destination_dims + [d for d in range(self.dim) if d not in destination_dims]
    ):
        order[position] = (source_dims + rest)[i]
    return permute(self, order)
  samples: ["t(2, 3, 4), [0, -1], [1, 0]"]

- op: movedim.int(Tensor(a) self, int source, int destination) -> Tensor(a)
  doc: A view with the dimension `source` moved to `destination`.
  aliases: [moveaxis]
  composite: movedim(self, [source], [destination])
  samples: ["t(2, 3, 4), 0, -1"]

- op: transpose.int(Tensor(a) self, int dim0, int dim1) -> Tensor(a)
  doc: A view with two dimensions swapped.
  aliases: [swapdims, swapaxes]
  variants: [function, method, inplace]
  view: |
    first, second = wrap_dim(dim0, self.dim), wrap_dim(dim1, self.dim)
    shape, strides = self.shape, self.strides
    if first != second:
        shape[first], shape[second] = shape[second], shape[first]
        strides[first], strides[second] = strides[second], strides[first]
    return restride(self, shape, strides, self.storage_offset)
  grad: {self: "transpose(grad, dim0, dim1)"}
  samples: ["t(2, 3, 4), 0, -1", "t(), 0, 0"]

- op: t(Tensor(a) self) -> Tensor(a)
  doc: The transpose of a matrix, as a view.
  variants: [function, method, inplace]
  check: {self.dim <= 2: "expects at most 2 dimensions, but got {self.dim}"}
  composite: transpose(self, 0, -1)
  node: TBackward0

- op: numpy_T(Tensor(a) self) -> Tensor(a)
  doc: A view with the dimensions reversed.
  aliases: [T]
  variants: [property]
  composite: transpose(self, 0, 1) if self.dim == 2 else permute(self, reversed(range(self.dim)))
  node: PermuteBackward0

- op: mT(Tensor(a) self) -> Tensor(a)
  doc: A view with the last two dimensions swapped.
  variants: [property]
  check: {self.dim != 1: "expects a matrix or a batch of them, but got shape {self.shape}"}
  composite: self if self.dim == 0 else transpose(self, -2, -1)
  samples: ["t(2, 3, 4)"]

- op: mH(Tensor(a) self) -> Tensor(a)
  doc: A conjugated view with the last two dimensions swapped.
  variants: [property]
  composite: conj(mT(self))
  samples: ["t(2, 3, 4)"]

- op: adjoint(Tensor(a) self) -> Tensor(a)
  doc: A conjugated view with the last two dimensions swapped.
  composite: mH(self)
  samples: ["t(2, 3, 4)"]

- op: matrix_H(Tensor(a) self) -> Tensor(a)
  doc: The conjugate transpose of a matrix, as a view.
  aliases: [H]
  variants: [property]
  check: {self.dim <= 2: "expects a matrix, but got shape {self.shape}"}
  composite: mH(self)
  samples: ["t(3, 4)"]

- op: expand(Tensor(a) self, int[] size, *, bool implicit=False) -> Tensor(a)
  doc: A view that repeats dimensions of size 1, or adds leading ones. -1 keeps a size.
  go: ["Expand(self, size ...int64)"]
  variants: [method]
  view: |
    del implicit
    leading_dim_count = len(size) - self.dim
    assert leading_dim_count >= 0, f"size {size} has fewer dimensions than the shape {self.shape}"
    shape, strides = size, [0] * len(size)
    for d in reversed(range(len(size))):
        if d < leading_dim_count:
            assert size[d] >= 0, f"the new dimension {d} cannot have size {size[d]}"
            if size[d] == 1 and d + 1 < len(size):
                strides[d] = shape[d + 1] * strides[d + 1]
        elif size[d] == -1 or size[d] == size(self, d - leading_dim_count):
            shape[d], strides[d] = (
                size(self, d - leading_dim_count),
                stride(self, d - leading_dim_count),
            )
        else:
            assert size(self, d - leading_dim_count) == 1, (
                f"shape {self.shape} cannot be expanded to {size}"
            )
    return restride(self, shape, strides, self.storage_offset)
  grad: {self: grad}
  samples: ["t(3, 1), [2, 3, 4]", "t(3, 1), [-1, 5]", "t(), [2]"]

- op: expand_as(Tensor(a) self, Tensor other) -> Tensor(a)
  doc: A view that is broadcast to the shape of `other`.
  variants: [method]
  composite: expand(self, other.shape)
  samples: ["t(3, 1), t(2, 3, 4)"]

- op: broadcast_to(Tensor(a) self, int[] size) -> Tensor(a)
  doc: A view that is broadcast to the shape `size`.
  composite: expand(self, size)
  samples: ["t(3, 1), [2, 3, 4]"]

- op: broadcast_tensors(Tensor[] tensors) -> Tensor[]
  python: {varargs: true}
  doc: Views of the tensors, broadcast to one shape.
  composite: |
    shape: Ints = []
    for part in tensors:
        shape = broadcast_shapes(shape, part.shape)
    return [part if part.shape == shape else expand(part, shape) for part in tensors]
  samples: ["[t(3, 1), t(4), t()]"]

- op: meshgrid.indexing(Tensor[] tensors, *, str indexing) -> Tensor[]
  python: {varargs: true}
  doc: A grid of coordinates for each vector. "xy" indexing swaps the first two dimensions of "ij".
  composite: |
    assert len(tensors) > 0, "expects at least one tensor"
    assert indexing == "ij" or indexing == "xy", (
        f"indexing must be 'ij' or 'xy', but is '{indexing}'"
    )
    dims, shape = range(len(tensors)), [0] * len(tensors)
    if indexing == "xy" and len(tensors) > 1:
        dims[0], dims[1] = 1, 0
    for i, part in enumerate(tensors):
        assert part.dim <= 1, f"expects vectors, but tensor {i} has shape {part.shape}"
        assert part.dtype == tensors[0].dtype, (
            f"expects all tensors to have the same dtype, but tensor {i} is {part.dtype} and "
            f"tensor 0 is {tensors[0].dtype}"
        )
        shape[dims[i]] = part.numel
    return [expand_along_dim(part, dims[i], shape) for i, part in enumerate(tensors)]
  samples: ["[t(3), t(4), t()], indexing='ij'", "[t(3), t(4), t(2)], indexing='xy'"]

- op: meshgrid(Tensor[] tensors) -> Tensor[]
  python: {varargs: true}
  doc: A grid of coordinates for each vector, with "ij" indexing.
  composite: meshgrid(tensors, indexing="ij")
  samples: ["[t(3), t(4)]"]

- op: unsqueeze(Tensor(a) self, int dim) -> Tensor(a)
  doc: A view with a dimension of size 1 inserted at `dim`.
  variants: [function, method, inplace]
  view: |
    d = wrap_dim(dim, self.dim + 1)
    step = 1 if d == self.dim else size(self, d) * stride(self, d)
    return restride(
        self, inserted(self.shape, d, 1), inserted(self.strides, d, step), self.storage_offset
    )
  grad: {self: "squeeze(grad, dim)"}
  samples: ["t(3, 4), 1", "t(3, 4), -1", "t(), 0"]

- op: squeeze(Tensor(a) self) -> Tensor(a)
  doc: A view without the dimensions of size 1.
  go: ["SqueezeAll(self)"]
  variants: [function, method, inplace]
  composite: squeeze(self, range(self.dim))
  node: SqueezeBackward0
  samples: ["t(1, 3, 1)"]

- op: squeeze.dim(Tensor(a) self, int dim) -> Tensor(a)
  doc: A view without the dimension `dim`, if that has size 1.
  variants: [function, method, inplace]
  composite: squeeze(self, [dim])
  node: SqueezeBackward1
  samples: ["t(1, 3, 1), -1", "t(1, 3, 1), 1", "t(), 0"]

- op: squeeze.dims(Tensor(a) self, int[] dim) -> Tensor(a)
  doc: A view without those of the dimensions `dim` that have size 1.
  go: ["Squeeze(self, dim ...int64) or SqueezeAll"]
  variants: [function, method, inplace]
  view: |
    dims = wrap_dims(dim, self.dim)
    remaining_dims = [d for d in range(self.dim) if size(self, d) != 1 or d not in dims]
    return restride(
        self,
        [size(self, d) for d in remaining_dims],
        [stride(self, d) for d in remaining_dims],
        self.storage_offset,
    )
  grad: {self: "reshape(grad, self.shape)"}
  node: SqueezeBackward2
  samples: ["t(1, 3, 1), [0, 1]"]

- op: select.int(Tensor(a) self, int dim, int index) -> Tensor(a)
  doc: The slice at `index` along `dim`, as a view without that dimension.
  view: |
    assert self.dim > 0, IndexError("cannot index a 0-dimensional tensor")
    d = wrap_dim(dim, self.dim)
    length = size(self, d)
    assert -length <= index < length, IndexError(
        f"index {index} is out of bounds for dimension {d} with size {length}"
    )
    offset = self.storage_offset + (index + length if index < 0 else index) * stride(self, d)
    return restride(self, removed(self.shape, d), removed(self.strides, d), offset)
  grad:
    self: |
      grad_input = new_zeros(grad, self.shape)
      copy_(select(grad_input, dim, index), grad)
      return grad_input
  samples: ["t(3, 4), 1, 2", "t(3, 4), 0, -1"]

- op: slice.Tensor(Tensor(a) self, int dim=0, int? start=None, int? end=None,
      int step=1) -> Tensor(a)
  doc: A view of every `step`-th element from `start` up to `end` along `dim`.
  go: ["Slice(self, dim, start int64, end int64, step)"]
  variants: []
  view: |
    assert self.dim > 0, IndexError("cannot slice a 0-dimensional tensor")
    assert step > 0, f"step must be positive, but is {step}"
    d = wrap_dim(dim, self.dim)
    first = 0 if start is None else clip_index(start, size(self, d))
    last = size(self, d) if end is None else clip_index(end, size(self, d))
    shape, strides = self.shape, self.strides
    shape[d] = (last - first - 1) // step + 1 if last > first else 0
    strides[d] *= min(step, max(size(self, d), 1))
    return restride(self, shape, strides, self.storage_offset + first * stride(self, d))
  grad:
    self: |
      grad_input = new_zeros(grad, self.shape)
      copy_(slice(grad_input, dim, start, end, step), grad)
      return grad_input
  samples: ["t(5, 6), 1, 1, -1, 2", "t(5), 0, 7", "t(5), 0, -9, 99"]

- helper: clip_index(int index, int length) -> int
  body: max(index + length, 0) if index < 0 else min(index, length)

- op: narrow(Tensor(a) self, int dim, int start, int length) -> Tensor(a)
  doc: A view of `length` elements from `start` along `dim`.
  composite: |
    assert self.dim > 0, "cannot narrow a 0-dimensional tensor"
    assert length >= 0, f"length must not be negative, but is {length}"
    available = size(self, dim)
    assert -available <= start <= available, IndexError(
        f"start {start} is out of range for size {available}"
    )
    first = start + available if start < 0 else start
    assert length <= available - first, (
        f"start {first} plus length {length} exceeds the size {available}"
    )
    return slice(self, dim, first, first + length)
  samples: ["t(5, 6), 1, 2, 3", "t(5), 0, -2, 2"]

- op: narrow.Tensor(Tensor(a) self, int dim, Tensor start, int length) -> Tensor(a)
  doc: A view of `length` elements from `start` along `dim`.
  check:
    start.dim == 0 and is_integer(start): start must be a 0-dimensional integer tensor
  composite: narrow(self, dim, int(item(start)), length)
  samples: ["t(5, 6), 1, index(3), 3"]

- op: unbind.int(Tensor(a -> *) self, int dim=0) -> Tensor(a)[]
  doc: All the slices along `dim`, as views without that dimension.
  view: "[select(self, dim, i) for i in range(size(self, dim))]"
  grad:
    self: |
      zeros = make_expanded_zeros(self, removed(self.shape, dim))
      return stack([zeros if part is None else part for part in grads], dim)
  samples: ["t(3, 4), 1"]

- op: split_with_sizes(Tensor(a -> *) self, int[] split_sizes, int dim=0) -> Tensor(a)[]
  doc: Views of the pieces along `dim` that have the lengths `split_sizes`.
  view: |
    assert self.dim > 0, "expects at least 1 dimension"
    assert sum(split_sizes) == size(self, dim), (
        f"split_sizes {split_sizes} must add up to {size(self, dim)}"
    )
    chunks: Tensors = []
    start = 0
    for length in split_sizes:
        chunks.append(narrow(self, dim, start, length))
        start += length
    return chunks
  grad:
    self: |
      chunks = [
          make_expanded_zeros(self, replaced(self.shape, dim, split_sizes[i]))
          if part is None
          else part
          for i, part in enumerate(grads)
      ]
      return cat(chunks, dim)
  samples: ["t(3, 5), [2, 0, 3], 1"]

- op: split.Tensor(Tensor(a -> *) self, int split_size, int dim=0) -> Tensor(a)[]
  python: {keywords: {split_size: split_size_or_sections}}
  doc: Views of the pieces of length `split_size` along `dim`. The last may be shorter.
  composite: |
    assert self.dim > 0, "expects at least 1 dimension"
    length = size(self, dim)
    assert split_size > 0 or split_size == length, (
        f"split_size must be positive, but is {split_size}"
    )
    full_chunk_count = 0 if length == 0 else (length - 1) // split_size
    return split_with_sizes(
        self, [split_size] * full_chunk_count + [length - full_chunk_count * split_size], dim
    )
  samples: ["t(3, 5), 2, 1", "t(0, 2), 0"]

- op: split.sizes(Tensor(a -> *) self, int[] split_size, int dim=0) -> Tensor(a)[]
  python: {keywords: {split_size: split_size_or_sections}}
  doc: Views of the pieces along `dim` that have the lengths `split_size`.
  composite: split_with_sizes(self, split_size, dim)
  samples: ["t(3, 5), [2, 3], 1"]

- op: chunk(Tensor(a -> *) self, int chunks, int dim=0) -> Tensor(a)[]
  doc: Views of at most `chunks` pieces of one length along `dim`. The last may be shorter.
  composite: |
    assert self.dim > 0, "expects at least 1 dimension"
    assert chunks > 0, f"chunks must be positive, but is {chunks}"
    if size(self, dim) == 0:
        return split_with_sizes(self, [0] * chunks, dim)
    return split(self, (size(self, dim) - 1) // chunks + 1, dim)
  samples: ["t(3, 5), 3, 1", "t(0, 2), 2"]

- op: diagonal(Tensor(a) self, int offset=0, int dim1=0, int dim2=1) -> Tensor(a)
  doc: A view of the diagonal across `dim1` and `dim2`, as the last dimension. `offset` moves it up.
  view: |
    first, second = wrap_dim(dim1, self.dim), wrap_dim(dim2, self.dim)
    assert first != second, f"the dimensions {dim1} and {dim2} must differ"
    row_offset, column_offset = max(-offset, 0), max(offset, 0)
    length = max(min(size(self, first) - row_offset, size(self, second) - column_offset), 0)
    start = (
        row_offset * stride(self, first) + column_offset * stride(self, second) if length > 0 else 0
    )
    rest = [d for d in range(self.dim) if d != first and d != second]
    strides = [stride(self, d) for d in rest] + [stride(self, first) + stride(self, second)]
    return restride(
        self, [size(self, d) for d in rest] + [length], strides, self.storage_offset + start
    )
  grad:
    self: |
      grad_input = new_zeros(grad, self.shape)
      copy_(diagonal(grad_input, offset, dim1, dim2), grad)
      return grad_input
  samples: ["t(3, 4)", "t(3, 2, 4), 1, 2, 0", "t(3, 4), -5"]

- op: unfold(Tensor(a) self, int dimension, int size, int step) -> Tensor(a)
  doc: A view of the windows of `size` elements, `step` apart, along `dimension`.
  variants: [method]
  view: |
    d = wrap_dim(dimension, self.dim)
    length = 1 if self.dim == 0 else size(self, d)
    assert 0 <= size <= length, f"size must be between 0 and {length}, but is {size}"
    assert step > 0, f"step must be positive, but is {step}"
    if self.dim == 0:
        return restride(self, [size], [1], self.storage_offset)
    shape = replaced(self.shape, d, (length - size) // step + 1) + [size]
    strides = replaced(self.strides, d, min(step, max(length, 1)) * stride(self, d)) + [
        stride(self, d)
    ]
    return restride(self, shape, strides, self.storage_offset)
  grad:
    self: |
      if self.dim == 0:
          return sum(grad)
      d = wrap_dim(dimension, self.dim)
      grad_input = new_zeros(grad, self.shape)
      # Parts of the windows that are at most one step long do not overlap.
      for part in reversed(range(0 if size == 0 else (size - 1) // step + 1)):
          width = min(step, size - part * step)
          add_(
              narrow(unfold(grad_input, d, size, step), -1, part * step, width),
              narrow(grad, -1, part * step, width),
          )
      return grad_input
  samples: ["t(3, 7), 1, 3, 2", "t(7, 2), 0, 2, 3", "t(), 0, 1, 1"]

- op: view_as_real(Tensor(a) self) -> Tensor(a)
  doc: A complex tensor viewed as real, with a last dimension for the two parts.
  variants: [function]
  check:
    is_complex(self): "TypeError: needs a complex tensor, but got {self.dtype}"
    not self.is_conj: cannot view a lazily conjugated tensor; call resolve_conj first
  composite: _parts(self)

- op: _parts(Tensor(a) self) -> Tensor(a)
  view: |
    assert is_complex(self) and not self.is_conj, "needs a complex tensor without the conjugate bit"
    strides = [2 * step for step in self.strides] + [1]
    return reinterpret(
        self, real_dtype(self.dtype), self.shape + [2], strides, 2 * self.storage_offset
    )
  grad: {self: "view_as_complex(clone(grad, memory_format=contiguous_format))"}

- op: view_as_complex(Tensor(a) self) -> Tensor(a)
  doc: A real tensor whose last dimension has size 2, viewed as complex.
  variants: [function]
  view: |
    assert not is_complex(self), TypeError(f"needs a real tensor, but got {self.dtype}")
    assert self.dtype == float32 or self.dtype == float64, NotImplementedError(
        f"needs float32 or float64, but got {self.dtype}"
    )
    assert self.dim > 0 and size(self, -1) == 2, (
        f"the last dimension of {self.shape} must have size 2"
    )
    assert stride(self, -1) == 1, (
        f"the last dimension must have stride 1, but strides are {self.strides}"
    )
    outer = self.strides[:-1]
    for d, step in enumerate(outer):
        assert step % 2 == 0 or size(self, d) == 1, (
            f"all strides except the last must be even, but strides are {self.strides}"
        )
    assert self.storage_offset % 2 == 0, (
        f"storage_offset must be even, but is {self.storage_offset}"
    )
    strides = [step // 2 for step in outer]
    return reinterpret(
        self, complex_dtype(self.dtype), self.shape[:-1], strides, self.storage_offset // 2
    )
  grad: {self: view_as_real(resolve_conj(grad))}
  samples: ["t(3, 2)"]

- op: real(Tensor(a) self) -> Tensor(a)
  doc: The real parts, as a view.
  variants: [function, property]
  composite: |
    if not is_complex(self):
        return self
    return select(_parts(_conj(self) if self.is_conj else self), -1, 0)

- op: imag(Tensor(a) self) -> Tensor(a)
  doc: The imaginary parts, as a view.
  variants: [function, property]
  check: {is_complex(self): "needs a complex tensor, but got {self.dtype}"}
  composite: |
    if self.is_conj:
        return _neg_view(select(_parts(_conj(self)), -1, 1))
    return select(_parts(self), -1, 1)

- op: _conj(Tensor(a) self) -> Tensor(a)
  doc: Flips the conjugate bit.
  view: with_bits(self, is_complex(self) and not self.is_conj, self.is_neg)
  grad: {self: conj(grad)}

- op: _neg_view(Tensor(a) self) -> Tensor(a)
  view: with_bits(self, self.is_conj, not self.is_neg)
  grad: {self: -grad}

- op: conj(Tensor(a) self) -> Tensor(a)
  doc: The complex conjugate, as a view that conjugates when read.
  composite: _conj(self) if is_complex(self) else self

- op: resolve_conj(Tensor(a) self) -> Tensor(a)
  doc: The tensor itself, or a copy if it is lazily conjugated.
  composite: clone(self) if self.is_conj else self

- op: resolve_neg(Tensor(a) self) -> Tensor(a)
  doc: The tensor itself, or a copy if it is lazily negated.
  composite: clone(self) if self.is_neg else self

- op: tensor_split.sections(Tensor(a -> *) self, int sections, int dim=0) -> Tensor(a)[]
  doc: Views of `sections` pieces along `dim`, whose lengths differ by at most 1.
  composite: |
    assert self.dim > 0, "expects at least 1 dimension"
    assert sections > 0, f"sections must be positive, but is {sections}"
    length = size(self, dim)
    return tensor_split(
        self,
        [i * (length // sections) + min(i, length % sections) for i in range(1, sections)],
        dim,
    )
  samples: ["t(3, 7), 3, 1"]

- op: tensor_split.indices(Tensor(a -> *) self, int[] indices, int dim=0) -> Tensor(a)[]
  doc: Views of the pieces between the `indices` along `dim`.
  composite: |
    assert self.dim > 0, "expects at least 1 dimension"
    ends = indices + [size(self, dim)]
    return [slice(self, dim, start, ends[i]) for i, start in enumerate([0] + indices)]
  samples: ["t(3, 7), [2, 5], 1"]

- op: tensor_split.tensor_indices_or_sections(Tensor(a -> *) self,
      Tensor tensor_indices_or_sections, int dim=0) -> Tensor(a)[]
  doc: As with a number or a list.
  composite: |
    split_points = tensor_indices_or_sections
    assert split_points.dtype == int64 and split_points.dim <= 1, (
        "tensor_indices_or_sections must be int64 with at most 1 dimension, but is "
        f"{split_points.dtype} with shape {split_points.shape}"
    )
    if split_points.dim == 0:
        return tensor_split(self, int(item(split_points)), dim)
    return tensor_split(self, [int(item(split_point)) for split_point in unbind(split_points)], dim)
  samples: ["t(3, 7), index(7, 2), 1"]

- op: atleast_1d(Tensor self) -> Tensor
  doc: The tensor, with a dimension added if it has none.
  variants: [function]
  composite: unsqueeze_to_rank(self, 1)

- op: atleast_2d(Tensor self) -> Tensor
  doc: The tensor, with leading dimensions added until it has two.
  variants: [function]
  composite: unsqueeze_to_rank(self, 2)

- op: atleast_3d(Tensor self) -> Tensor
  doc: The tensor, as a matrix with a third dimension added, unless it has one.
  variants: [function]
  composite: self if self.dim >= 3 else unsqueeze(unsqueeze_to_rank(self, 2), -1)
