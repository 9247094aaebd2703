- section: Neural networks

- op: linear(Tensor input, Tensor weight, Tensor? bias=None) -> Tensor
  doc: Multiplies the last dimension of `input` by the transpose of `weight`, and adds `bias`.
  variants: [out]
  composite: |
    if bias is None:
        return matmul(input, t(weight))
    if input.dim == 2 and weight.dim == 2:
        return addmm(bias, input, t(weight))
    if input.dim > 0 and weight.dim == 2 and bias.dim == 1:
        rows = reshape(input, [prod(input.shape[:-1]), size(input, -1)])
        return _unsafe_view(addmm(bias, rows, t(weight)), input.shape[:-1] + [size(weight, 0)])
    return matmul(input, t(weight)) + bias
  samples: ["t(3, 4), t(5, 4), t(5)", "t(2, 3, 4), t(5, 4), t(5)", "t(4), t(5, 4)"]

- op: reset_layer(Tensor(a!) weight, Tensor(b!)? bias) -> ()
  doc: Gives a linear or convolutional layer its starting values, uniform within `1 / sqrt(fan_in)`.
  variants: []
  kernel: |
    assert weight.dim > 1, ValueError(
        f"the weight needs 2 dimensions or more, but has {weight.dim}"
    )
    fan_in = prod(weight.shape[1:])
    limit = 0.0 if fan_in == 0 else 1 / sqrt(fan_in)
    fill_uniform(weight, -limit, limit, None)
    if bias is not None:
        fill_uniform(bias, -limit, limit, None)
  grad: none
  samples: ["t(3, 4).contiguous(), t(3)"]

- op: embedding(Tensor weight, Tensor indices, int padding_idx=-1, bool scale_grad_by_freq=False,
      bool sparse=False) -> Tensor
  doc: The row of `weight` for each index. The row `padding_idx` gets no gradient.
  variants: [function]
  check:
    weight.dim == 2: weight must have 2 dimensions, but has shape {weight.shape}
    indices.dtype == int64 or indices.dtype == int32:
      indices must be int64 or int32, but are {indices.dtype}
    not sparse: "NotImplementedError: sparse gradients are not supported"
  kernel: |
    del padding_idx, scale_grad_by_freq
    return _unsafe_view(take_slices(weight, 0, flatten(indices)), indices.shape + [size(weight, 1)])
  grad:
    weight: |
      flat_indices = flatten(indices)
      rows = reshape(grad, [flat_indices.numel, size(weight, 1)])
      if scale_grad_by_freq:
          rows = to_compute_dtype(rows) / unsqueeze(
              index_select(bincount(flat_indices), 0, flat_indices), 1
          )
      totals = index_add_(new_zeros(rows, weight.shape), 0, flat_indices, rows)
      if 0 <= padding_idx < size(weight, 0):
          fill_(select(totals, 0, padding_idx), 0)
      return totals
    indices: none
  samples: ["t(5, 3), index(5, 2, 4)", "t(5, 3), index(5, 9), 2", "t(4, 3), index(4, 7), -1, True"]

- op: limit_rows(Tensor(a!) self, Tensor indices, float max_norm, float norm_type) -> ()
  doc: Scales down, in place, each of the listed rows whose norm is above `max_norm`.
  variants: []
  check: {self.dim == 2: "expects 2 dimensions, but got shape {self.shape}"}
  kernel: |
    flat_indices = to(flatten(indices), int64)
    rows = index_select(self, 0, flat_indices)
    norms = to_compute_dtype(linalg_vector_norm(rows, norm_type, [1], True))
    index_copy_(
        self,
        0,
        flat_indices,
        to(where(norms > max_norm, rows * (max_norm / (norms + 1e-7)), rows), self.dtype),
    )
  grad: none
  samples: ["t(5, 3), index(5, 4), 1.0, 2.0"]

- op: one_hot(Tensor self, int num_classes=-1) -> Tensor
  doc: A new last dimension that is 1 at each element's class, and 0 elsewhere.
  variants: []
  kernel: |
    assert self.dtype == int64, f"expects int64 classes, but got {self.dtype}"
    assert self.numel > 0 or num_classes > 0, "cannot infer num_classes from an empty tensor"
    classes = num_classes
    if self.numel > 0:
        highest = int(item(max(self)))
        classes = highest + 1 if num_classes == -1 else num_classes
        assert item(min(self)) >= 0 and highest < classes, (
            f"class indices must be in [0, {classes}), but range from {item(min(self))} to "
            f"{highest}"
        )
    return scatter_(new_zeros(self, self.shape + [classes]), -1, unsqueeze(self, -1), 1)
  grad: none
  samples: ["index(4, 2, 3)", "index(4, 5), 6"]

- op: dropout(Tensor input, float p, bool train) -> Tensor
  doc: If `train`, zeroes each element with probability `p`, and scales the rest by `1 / (1 - p)`.
  variants: [function]
  composite: apply_dropout(input, input, p, train)
  samples: ["t(5, 70), 0.3, True", "t(5), 0.3, False", "t(5), 1.0, True"]

- op: dropout_(Tensor(a!) self, float p, bool train) -> Tensor(a!)
  doc: "`dropout`, in place."
  variants: [function]
  composite: copy_(self, apply_dropout(self, self, p, train)) if train and p != 0 else self
  samples: ["t(5, 70), 0.3, True"]

- op: feature_dropout(Tensor input, float p, bool train) -> Tensor
  doc: As `dropout`, but zeroes whole channels of `[batch, channels, ...]`.
  variants: [function]
  check: {input.dim >= 2: "expects 2 dimensions or more, but got {input.dim}"}
  composite: |
    apply_dropout(input, new_empty(input, input.shape[:2] + [1] * (input.dim - 2)), p, train)
  samples: ["t(5, 7, 3), 0.3, True"]

- helper: apply_dropout(Tensor self, Tensor mask_template, float p, bool train) -> Tensor
  body: |
    assert 0 <= p <= 1, f"the dropout probability p must be from 0 to 1, but is {p}"
    if not train or p == 0 or self.numel == 0:
        return self
    if p == 1:
        return self * new_zeros(self, [])
    assert is_inexact(self), f"expects a floating-point or complex tensor, but got {self.dtype}"
    return _apply_dropout_mask(
        self, fill_trials(empty_like(mask_template, dtype=bool), 1 - p), 1 / (1 - p)
    )

- op: _apply_dropout_mask(Tensor self, Tensor dropout_mask, float scale) -> Tensor
  node: MulBackward0
  pointwise: self * (scale if dropout_mask else 0)
  masks: [dropout_mask]
  dtypes: [floating, complex]
  grad: {self: "_apply_dropout_mask(grad, dropout_mask, scale)", dropout_mask: none}

- op: constant_pad_nd(Tensor self, int[] pad, Scalar value=0) -> Tensor
  doc: >
    Adds `value` at both ends of the last dimensions, by pairs of amounts from the last backwards. A
    negative amount crops.
  variants: [function]
  kernel: |
    source = crop_negative_padding(self, pad)
    shape = source.shape
    for i in range(len(pad) // 2):
        shape[-1 - i] += max(pad[2 * i], 0) + max(pad[2 * i + 1], 0)
    padded = new_full(self, shape, value)
    interior = padded
    for i in range(len(pad) // 2):
        interior = narrow(interior, -1 - i, max(pad[2 * i], 0), size(source, -1 - i))
    copy_(interior, source)
    return padded
  grad: {self: "constant_pad_nd(grad, [-amount for amount in pad])"}
  samples: ["t(3, 4), [1, 2]", "t(2, 3, 4), [1, -1, 0, 2], 1"]

- helper: check_padding(TensorMeta self, int[] pad) -> ()
  body: |
    assert len(pad) % 2 == 0 and len(pad) <= 2 * self.dim, (
        f"pad must have a pair for each of up to {self.dim} dimensions, but is {pad}"
    )
    expand_parameter(pad, len(pad), "pad")

- helper: crop_negative_padding(Tensor self, int[] pad) -> Tensor
  body: |
    check_padding(self, pad)
    for i in range(len(pad) // 2):
        before, after = min(pad[2 * i], 0), min(pad[2 * i + 1], 0)
        if before + after < 0:
            assert size(self, -1 - i) + before + after >= 0, (
                f"negative pad {pad} exceeds the input size {size(self, -1 - i)} in dimension "
                f"{self.dim - 1 - i}"
            )
            self = narrow(self, -1 - i, -before, size(self, -1 - i) + before + after)
    return self

- op: pad(Tensor self, int[] pad, str mode="constant", float? value=None) -> Tensor
  doc: >
    Pads as `constant_pad_nd` does, or with the tensor's own elements if `mode` is "reflect",
    "replicate" or "circular".
  variants: []
  composite: |
    if mode == "constant":
        return constant_pad_nd(self, pad, 0.0 if value is None else value)
    check_padding(self, pad)
    assert mode == "reflect" or mode == "replicate" or mode == "circular", NotImplementedError(
        f"unknown mode '{mode}'"
    )
    assert value is None or value == 0, f"mode '{mode}' takes no value"
    rank = len(pad) // 2
    assert 1 <= rank <= 3 and 1 <= self.dim - rank <= 2, NotImplementedError(
        f"mode '{mode}' pads all but the first 1 or 2 dimensions, but got pad {pad} for shape "
        f"{self.shape}"
    )
    padded = crop_negative_padding(self, pad) if mode == "circular" else _attach_grad(self)
    for i in range(rank):
        length, before, after = size(padded, -1 - i), pad[2 * i], pad[2 * i + 1]
        if mode == "circular":
            before, after = max(before, 0), max(after, 0)
        max_padding = (
            length - 1
            if mode == "reflect"
            else length
            if mode == "circular"
            else max(before, after)
        )
        assert length > 0 and max(before, after) <= max_padding and length + before + after > 0, (
            f"pad {pad} is out of range for input shape {self.shape} in mode '{mode}'"
        )
        if mode == "reflect" and min(before, after) >= 0 and padded.numel > 4096:
            edges = [
                narrow(padded, -1 - i, min(1, before), before),
                narrow(padded, -1 - i, length - 1 - after, after),
            ]
            padded = cat([flip(edges[0], [-1 - i]), padded, flip(edges[1], [-1 - i])], -1 - i)
        else:
            indices = arange(-before, length + after, device=self.device)
            if mode == "reflect":
                indices = length - 1 - abs(length - 1 - abs(indices))
            padded = index_select(
                padded,
                -1 - i,
                indices % length if mode == "circular" else clamp(indices, 0, length - 1),
            )
    return padded
  samples:
    - t(3, 4), [1, 2], 'constant', 1.0
    - t(2, 3, 4), [1, 2, 2, 0], 'reflect'
    - t(2, 3, 4), [3, -1], 'replicate'
    - t(2, 3, 4), [1, 2], 'circular'
