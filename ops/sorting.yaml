- section: Sorting and searching

- op: sort.stable(Tensor self, *, bool? stable, int dim=-1,
      bool descending=False) -> (Tensor values, Tensor indices)
  doc: >
    The elements in order along `dim`, and where they came from. NaN counts as the greatest, and
    equal elements always keep their order.
  variants: [function, method, out]
  check: {not is_complex(self): "TypeError: does not support {self.dtype}"}
  kernel: |
    del stable
    return ranked_elements(self, dim, 0, size(self, dim) if self.dim > 0 else 1, descending)
  grad: {self: "scatter_grad_to_indices(grad, self, indices, dim, True)"}
  node: SortBackward1
  samples:
    - t(3, 70), stable=True
    - t(40, 3), stable=True, dim=0, descending=True
    - t(), stable=True
    - t(0, 3), stable=True

- op: sort(Tensor self, int dim=-1, bool descending=False) -> (Tensor values, Tensor indices)
  doc: >
    The elements in order along `dim`, and where they came from. NaN counts as the greatest, and
    equal elements always keep their order.
  go: ["Sort(self, dim, descending)"]
  variants: [function, method, out]
  composite: sort(self, stable=True, dim=dim, descending=descending)
  samples: ["t(3, 7)", "t(5, 3), 0, True"]

- op: argsort.stable(Tensor self, *, bool stable, int dim=-1, bool descending=False) -> Tensor
  doc: The indices that `sort` gives.
  variants: [function, method, out]
  composite: sort(detach(self), stable=stable, dim=dim, descending=descending)[1]
  samples: ["t(3, 70), stable=True, descending=True"]

- op: argsort(Tensor self, int dim=-1, bool descending=False) -> Tensor
  doc: The indices that `sort` gives.
  composite: argsort(self, stable=True, dim=dim, descending=descending)
  samples: ["t(3, 7)", "t(5, 3), 0, True"]

- op: topk(Tensor self, int k, int dim=-1, bool largest=True, bool sorted=True) -> (Tensor values,
      Tensor indices)
  doc: >
    The `k` largest or smallest elements along `dim`, always in order, and where they are. Of equal
    elements, the first come first.
  go: ["TopK(self, k, dim, largest, sorted)"]
  variants: [function, method, out]
  check:
    not is_bool(self): "NotImplementedError: does not support bool input"
    not is_complex(self): "TypeError: does not support {self.dtype}"
  kernel: |
    del sorted
    return ranked_elements(self, dim, 0, k, largest)
  grad: {self: "scatter_grad_to_indices(grad, self, indices, dim, True)"}
  samples: ["distinct(3, 30), 4", "distinct(5, 3), 2, 0, False", "t(), 1", "t(3), 0"]

- op: kthvalue(Tensor self, int k, int dim=-1, bool keepdim=False) -> (Tensor values,
      Tensor indices)
  doc: The `k`-th smallest element along `dim`, counting from 1, and where it is.
  variants: [function, method, out]
  kernel: |
    assert not is_bool(self), NotImplementedError("not implemented for bool")
    assert self.dim == 0 or size(self, dim) > 0, IndexError(
        f"expected reduction dim {dim} to have non-zero size"
    )
    assert k >= 1, f"k={k} is out of range; it must be at least 1"
    outputs = ranked_elements(self, dim, k - 1, k, False)
    return outputs if keepdim else [squeeze(part, dim) for part in outputs]
  grad: {self: "scatter_grad_to_indices(grad, self, indices, dim, keepdim)"}
  samples: ["distinct(3, 30), 4", "distinct(5, 3), 2, 0, True", "t(), 1"]

- op: median.dim(Tensor self, int dim, bool keepdim=False) -> (Tensor values, Tensor indices)
  doc: The middle element along `dim`, or the lower of the middle two, and where it is. NaN wins.
  go: ["MedianByDim(self, dim int, keepdim)"]
  variants: [function, method, out]
  kernel: compute_median_along_dim(self, dim, keepdim, False)
  grad: {self: "scatter_grad_to_indices(grad, self, indices, dim, keepdim)"}
  node: MedianBackward1
  samples: ["t(3, 30), 1", "t(5, 3), 0, True", "t(), 0"]

- helper: compute_median_along_dim(Tensor self, int dim, bool keepdim, bool skips_nan) -> Tensor[]
  body: |
    assert not is_bool(self), NotImplementedError("not implemented for bool")
    outputs = middle_elements(self, dim, skips_nan)
    return outputs if keepdim else [squeeze(part, dim) for part in outputs]

- op: median(Tensor self) -> Tensor
  doc: The middle element, or the lower of the middle two. NaN wins.
  go: ["Median(self)"]
  kernel: compute_median(self, False)
  grad: {self: "compute_median_backward(grad, self, result)"}
  samples: ["t(3, 4)", "t()"]

- helper: compute_median(Tensor self, bool skips_nan) -> Tensor
  body: |
    if self.numel == 0:
        return to(new_full(self, [], nan, dtype=float32), self.dtype)
    return compute_median_along_dim(reshape(self, [-1]), 0, False, skips_nan)[0]

- helper: compute_median_backward(Tensor grad, Tensor self, Tensor result) -> Tensor
  body: |
    is_equal = self == result or (isnan(self) and isnan(result))
    return where(is_equal, grad / sum(is_equal), 0)

- op: nanmedian.dim(Tensor self, int dim, bool keepdim=False) -> (Tensor values, Tensor indices)
  doc: As `median`, of the elements that are not NaN.
  variants: [function, method, out]
  kernel: compute_median_along_dim(self, dim, keepdim, True)
  grad: {self: "scatter_grad_to_indices(grad, self, indices, dim, keepdim)"}
  node: NanmedianBackward1
  samples: ["t(3, 30), 1", "t(5, 3), 0, True"]

- op: nanmedian(Tensor self) -> Tensor
  doc: As `median`, of the elements that are not NaN.
  kernel: compute_median(self, True)
  grad: {self: "compute_median_backward(grad, self, result)"}
  samples: ["t(3, 4)"]

- op: unique(Tensor self, bool sorted=True, bool return_inverse=False, bool return_counts=False,
      int? dim=None) -> (Tensor, Tensor, Tensor)
  doc: >
    The distinct elements, or slices along `dim`, in ascending order; then which of them each one of
    the input is, and how often each occurs.
  variants: []
  composite: |
    if dim is None:
        return _unique2(self, sorted, return_inverse, return_counts)
    return unique_dim(self, dim, sorted, return_inverse, return_counts)
  samples:
    - index(5, 3, 4), True, True, True
    - index(2, 9, 2), True, True, True, 0

- op: _unique2(Tensor self, bool sorted=True, bool return_inverse=False,
      bool return_counts=False) -> (Tensor, Tensor, Tensor)
  doc: "`unique` of all elements."
  kernel: |
    del sorted
    return find_unique_elements(self, True, return_inverse, return_counts)
  grad: {self: raise_no_derivative(grad)}
  samples: ["index(5, 3, 4), True, True, True", "t(9).detach()"]

- helper: find_unique_elements(Tensor self, bool sorts, bool return_inverse,
      bool return_counts) -> Tensor[]
  body: |
    if not (sorts or return_inverse or return_counts or is_complex(self)) and self.numel > 1:
        flat, placeholder = flatten(self), new_empty(self, [0], dtype=int64)
        is_new = cat([new_ones(self, [1], dtype=bool), slice(flat, 0, 1) != slice(flat, 0, 0, -1)])
        return [masked_select(flat, is_new), placeholder, empty_like(placeholder)]
    column = reshape(self, [self.numel, 1])
    groups = equal_rows(column, sorts, return_inverse)
    values = take_slices(squeeze(column, 1), 0, groups[0])
    return [
        values,
        view(groups[1], self.shape if return_inverse else [0]),
        groups[2] if return_counts else new_zeros(groups[2], [0]),
    ]

- op: unique_dim(Tensor self, int dim, bool sorted=True, bool return_inverse=False,
      bool return_counts=False) -> (Tensor, Tensor, Tensor)
  doc: >
    The distinct slices along `dim` in ascending order, which of them each slice is, and how often
    each occurs. All three are always given.
  variants: []
  kernel: |
    del sorted, return_inverse, return_counts
    return find_unique_slices(self, dim, True)
  grad: {self: raise_no_derivative(grad)}
  samples: ["index(2, 9, 2), 0, True, True, True", "index(2, 2, 7, 1), 1"]

- helper: find_unique_slices(Tensor self, int dim, bool sorts) -> Tensor[]
  body: |
    count = size(self, dim)
    width = prod(removed(self.shape, dim))
    assert width > 0, f"shape {self.shape} has a dimension of size 0 other than {dim}"
    groups = equal_rows(reshape(movedim(self, dim, 0), [count, width]), sorts, True)
    return [take_slices(self, dim, groups[0]), groups[1], groups[2]]

- op: unique_consecutive(Tensor self, bool return_inverse=False, bool return_counts=False,
      int? dim=None) -> (Tensor, Tensor, Tensor)
  doc: >
    One element, or slice along `dim`, from each run of equal ones; then which run each is in, and
    the runs' lengths.
  variants: []
  kernel: |
    if dim is None or (dim == 0 and self.dim == 1):
        return find_unique_elements(self, False, return_inverse, return_counts)
    return find_unique_slices(self, dim, False)
  grad: {self: raise_no_derivative(grad)}
  samples: ["index(2, 3, 4), True, True", "index(2, 9, 2), True, True, 0"]

- op: bincount(Tensor self, Tensor? weights=None, int minlength=0) -> Tensor
  doc: How often each whole number from 0 occurs in a vector, or the sum of its `weights`.
  kernel: |
    assert is_integer(self), NotImplementedError(f"not implemented for {self.dtype}")
    assert self.dim == 1, f"expects a vector, but got shape {self.shape}"
    assert minlength >= 0, f"minlength must not be negative, but got {minlength}"
    if self.numel == 0:
        return new_zeros(self, [minlength], dtype=int64)
    assert int(item(min(self))) >= 0, (
        f"input must not be negative, but its minimum is {item(min(self))}"
    )
    max_value = int(item(max(self)))
    assert max_value < 2**62, f"the maximum input value {max_value} must be less than 2**62"
    increments = expand(new_full(self, [], 1, dtype=int64), self.shape)
    if weights is not None:
        assert weights.shape == self.shape, (
            f"weights must have shape {self.shape}, but have {weights.shape}"
        )
        increments = weights if weights.dtype == float32 else to(weights, float64)
    return put_along(
        new_zeros(increments, [max(max_value + 1, minlength)]), 0, to(self, int64), increments,
        "add",
    )
  grad: {self: none, weights: raise_no_derivative(grad)}
  samples: ["index(5, 20)", "index(5, 9), t(9).detach(), 8"]

- op: searchsorted.Tensor(Tensor sorted_sequence, Tensor self, *, bool out_int32=False,
      bool right=False, str? side=None, Tensor? sorter=None) -> Tensor
  doc: >
    Where each element would go in the last dimension of `sorted_sequence` to keep it sorted. That
    is before equal elements, or after them if `right`.
  variants: [function, out]
  kernel: |
    is_right = right
    if side is not None:
        assert side == "left" or side == "right", f"side must be left or right, but got {side}"
        assert side == "right" or not right, "side is left, but right is True"
        is_right = side == "right"
    shape = sorted_sequence.shape
    assert len(shape) > 0, "sorted_sequence must have at least 1 dimension"
    assert len(shape) == 1 or (self.dim == len(shape) and self.shape[:-1] == shape[:-1]), (
        f"shapes {shape} and {self.shape} must match except in the last dimension"
    )
    assert not out_int32 or shape[-1] < 2**31 - 1, "sorted_sequence is too long for int32 results"
    sequences = sorted_sequence
    if sorter is not None:
        assert sorter.shape == shape, f"sorter must have shape {shape}, but has {sorter.shape}"
        assert sorter.dtype == int64, f"sorter must be int64, but is {sorter.dtype}"
        sequences = take_along(sequences, -1, sorter)
    common = common_dtype(sequences, self)
    return to(
        insertion_points(to(sequences, common), to(self, common), is_right),
        int32 if out_int32 else int64,
    )
  grad: none
  samples:
    - t(9).sort()[0], t(3, 4)
    - t(3, 9).sort()[0], t(3, 4), right=True, out_int32=True
    - t(0), t(2), side='right'

- op: searchsorted.Scalar(Tensor sorted_sequence, Scalar self, *, bool out_int32=False,
      bool right=False, str? side=None, Tensor? sorter=None) -> Tensor
  doc: >
    Where each element would go in the last dimension of `sorted_sequence` to keep it sorted. That
    is before equal elements, or after them if `right`.
  variants: [function, out]
  composite: |
    return searchsorted.Tensor(
        sorted_sequence, self, out_int32=out_int32, right=right, side=side, sorter=sorter
    )
  samples: ["t(9).sort()[0], 1"]

- op: bucketize.Tensor(Tensor self, Tensor boundaries, *, bool out_int32=False,
      bool right=False) -> Tensor
  also:
    - bucketize.Scalar(Scalar self, Tensor boundaries, *, bool out_int32=False,
      bool right=False) -> Tensor
  doc: Which of the intervals between the sorted `boundaries` each element is in.
  variants: [function, out]
  check: {boundaries.dim == 1: "boundaries must be a vector, but have shape {boundaries.shape}"}
  composite: searchsorted(boundaries, self, out_int32=out_int32, right=right)
  samples: ["t(3, 4), t(9).sort()[0]"]

- op: isin.Tensor_Tensor(Tensor elements, Tensor test_elements, *, bool assume_unique=False,
      bool invert=False) -> Tensor
  doc: Whether each of `elements` is among `test_elements`.
  go: ["IsIn(elements, test_elements)"]
  variants: [function, out]
  kernel: |
    del assume_unique
    for operand in [elements, test_elements]:
        assert not is_bool(operand) and not is_complex(operand), NotImplementedError(
            f"does not support {operand.dtype}"
        )
    common = common_dtype(elements, test_elements)
    return membership(to(elements, common), to(test_elements, common), invert)
  grad: none
  samples: ["index(9, 3, 4), index(9, 5)", "t(3, 4), t(30), invert=True", "t(3), t(0)"]

- op: isin.Tensor_Scalar(Tensor elements, Scalar test_element, *, bool assume_unique=False,
      bool invert=False) -> Tensor
  doc: Whether each of `elements` is among `test_elements`.
  variants: [function, out]
  composite: isin.Tensor_Tensor(elements, test_element, assume_unique=assume_unique, invert=invert)
  samples: ["index(3, 9), 1"]

- op: isin.Scalar_Tensor(Scalar element, Tensor test_elements, *, bool assume_unique=False,
      bool invert=False) -> Tensor
  doc: Whether each of `elements` is among `test_elements`.
  variants: [function, out]
  composite: isin.Tensor_Tensor(element, test_elements, assume_unique=assume_unique, invert=invert)
  samples: ["1, index(3, 9)"]
