- section: Pooling and resampling

- helper: compute_pool_output_size(TensorMeta self, int[] kernel, int[] stride, int[] padding,
      int[] dilation, bool ceil_mode) -> int[]
  body: |
    rank = len(kernel)
    check_spatial_rank(self, rank)
    assert prod(self.shape[-rank - 1 :]) > 0, (
        f"only the batch may be empty, but got shape {self.shape}"
    )
    output_size: Ints = []
    for d in range(rank):
        assert min(kernel[d], min(stride[d], dilation[d])) > 0, (
            f"kernel_size {kernel}, stride {stride} and dilation {dilation} must be positive"
        )
        assert 0 <= padding[d] <= kernel[d] // 2, (
            f"padding {padding} must be from 0 to half of kernel_size {kernel}"
        )
        length = size(self, d - rank)
        max_start = length + 2 * padding[d] - dilation[d] * (kernel[d] - 1) - 1
        count = (max_start + (stride[d] - 1 if ceil_mode else 0)) // stride[d] + 1
        # The last window must not start in the padding.
        output_size.append(
            count - 1 if ceil_mode and (count - 1) * stride[d] >= length + padding[d] else count
        )
        assert output_size[d] > 0, (
            f"kernel_size {kernel} with dilation {dilation} exceeds the padded input size "
            f"{length + 2 * padding[d]} for input shape {self.shape}"
        )
    return output_size

- helper: compute_max_pool(Tensor self, int[] kernel_size, int[] stride, int[] padding,
      int[] dilation, bool ceil_mode) -> Tensor[]
  body: |
    assert is_floating(self) or is_integer(self), NotImplementedError(
        f"not implemented for {self.dtype}"
    )
    kernel = expand_parameter(kernel_size, 2, "kernel_size")
    strides = kernel if len(stride) == 0 else expand_parameter(stride, 2, "stride")
    paddings, dilations = (
        expand_parameter(padding, 2, "padding"),
        expand_parameter(dilation, 2, "dilation"),
    )
    output_size = compute_pool_output_size(self, kernel, strides, paddings, dilations, ceil_mode)
    values, indices = _max_pool_with_indices(
        to(self, int64) if is_integer(self) else to_compute_dtype(self), kernel, strides, paddings,
        dilations, output_size,
    )
    return to(values, self.dtype), indices

- op: _max_pool_with_indices(Tensor self, int[] kernel, int[] stride, int[] padding, int[] dilation,
      int[] output_size) -> (Tensor values, Tensor indices)
  node: MaxPool2DWithIndicesBackward0
  kernel: window_maxima(self, kernel, stride, padding, dilation, output_size)
  grad: {self: "_max_pool_backward(grad, indices, self.shape)"}
  attach_grad: true

- op: _max_pool_backward(Tensor values, Tensor indices, int[] shape) -> Tensor
  kernel: scatter_in_planes(values, indices, shape)
  grad:
    values: reshape(gather(flatten(grad, -2), -1, to(flatten(indices, -2), int64)), values.shape)
    indices: none

- op: max_pool2d(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0,
      int[2] dilation=1, bool ceil_mode=False) -> Tensor
  doc: >
    The largest element of each window over the last two dimensions. The stride defaults to the
    window's size.
  variants: [function]
  composite: compute_max_pool(self, kernel_size, stride, padding, dilation, ceil_mode)[0]
  samples: ["t(2, 19, 6, 7), [2, 2]", "coarse(3, 7, 8), [3, 2], [2, 1], [1, 1], [1, 2], True"]

- op: max_pool2d_with_indices(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0,
      int[2] dilation=1, bool ceil_mode=False) -> (Tensor, Tensor)
  doc: "`max_pool2d`, and where in its plane each result was found."
  variants: []
  composite: |
    values, indices = compute_max_pool(self, kernel_size, stride, padding, dilation, ceil_mode)
    return values, to(indices, int64)
  samples: ["coarse(2, 3, 6, 7), [3, 3], [2, 2], [1, 1]"]

- op: max_pool1d(Tensor self, int[1] kernel_size, int[1] stride=[], int[1] padding=[0],
      int[1] dilation=[1], bool ceil_mode=False) -> Tensor
  doc: The largest element of each window along the last dimension.
  variants: [function]
  composite: max_pool1d_with_indices(self, kernel_size, stride, padding, dilation, ceil_mode)[0]
  samples: ["t(2, 3, 9), [2]"]

- op: max_pool1d_with_indices(Tensor self, int[1] kernel_size, int[1] stride=[], int[1] padding=[0],
      int[1] dilation=[1], bool ceil_mode=False) -> (Tensor, Tensor)
  doc: "`max_pool1d`, and where each result was found."
  variants: [function]
  composite: |
    check_spatial_rank(self, 1)
    strides = [] if len(stride) == 0 else [1] + stride
    values, indices = max_pool2d_with_indices(
        unsqueeze(self, -2), [1] + kernel_size, strides, [0] + padding, [1] + dilation, ceil_mode
    )
    return squeeze(values, -2), squeeze(indices, -2)
  samples: ["coarse(2, 3, 9), [3], [2], [1], [2], True"]

# One dimension of average pooling or interpolation. See native/resampling.h.
# The forward pass uses `rounded_weights` if present; the backward pass never does.
- op: _resample_dim(Tensor self, int dim, Tensor indices, Tensor weights, int length,
      bool transposed, Tensor? rounded_weights=None) -> Tensor
  kernel: |
    return apply_table(
        self, dim, indices, weights if rounded_weights is None else rounded_weights, length,
        transposed,
    )
  grad:
    self: _resample_dim(grad, dim, indices, weights, size(self, dim), not transposed)
    indices, weights, rounded_weights: none
  attach_grad: true

- helper: apply_resample_table(Tensor self, int dim, Tensor[] table) -> Tensor
  body: |
    return _resample_dim(
        self, wrap_dim(dim, self.dim), table[0], table[1], size(table[0], 0), False,
        optional_item(table, 2),
    )

- helper: compute_avg_pool(int rank, Tensor self, int[] kernel_size, int[] stride, int[] padding,
      bool ceil_mode, bool count_include_pad, int? divisor_override) -> Tensor
  shared: true
  body: |
    assert is_floating(self) or self.dtype == int64, NotImplementedError(
        f"not implemented for {self.dtype}"
    )
    assert divisor_override != 0, "divisor_override must not be 0"
    kernel, paddings = (
        expand_parameter(kernel_size, rank, "kernel_size"),
        expand_parameter(padding, rank, "padding"),
    )
    strides = kernel if len(stride) == 0 else expand_parameter(stride, rank, "stride")
    tables: Tensors = []
    for d, count in enumerate(
        compute_pool_output_size(self, kernel, strides, paddings, [1] * rank, ceil_mode)
    ):
        tables += pooling_table(
            size(self, d - rank), count, kernel[d], strides[d], paddings[d], count_include_pad
        )
    return average_windows(self, tables, divisor_override, False)

# `tables` has a pair for each of the last dimensions. With `divides_each`, half precision rounds
# after dividing by each side of a window, as PyTorch's adaptive pooling does.
- helper: average_windows(Tensor self, Tensor[] tables, int? divisor, bool divides_each) -> Tensor
  body: |
    rank, pooled = len(tables) // 2, to_compute_dtype(self)
    is_direct = has_layer_kernels(self.dtype) and divisor is None
    window_sizes: Tensors = []
    for d in range(rank):
        indices, weights = tables[2 * d:2 * d + 2]
        pooled = apply_resample_table(
            pooled, d - rank, [indices, weights if is_direct else sgn(weights)]
        )
        if not is_direct:
            window_size = to(
                reshape(
                    round(1 / select(weights, 1, 0)), [size(weights, 0)] + [1] * (rank - 1 - d)
                ),
                self.device,
                int64,
            )
            window_sizes = (
                window_sizes + [window_size]
                if divides_each or d == 0
                else [window_sizes[0] * window_size]
            )
    if is_direct:
        return pooled
    divisors = window_sizes if divisor is None else [new_full(window_sizes[0], [], divisor)]
    for count in divisors:
        pooled = _div.trunc(pooled, count) if is_integer(self) else pooled / count
    return (
        pooled
        if pooled.dtype == self.dtype
        else _round_means(self, detach(pooled), tables, divisors)
    )

# In half precision, PyTorch rounds a gradient after adding each window's share to it.
- op: _round_means(Tensor self, Tensor means, Tensor[] tables, Tensor[] divisors) -> Tensor
  kernel: |
    del tables, divisors
    return to(means, self.dtype)
  grad:
    self: |
      window_grad, rank = grad, len(tables) // 2
      for count in divisors:
          window_grad = to(to_compute_dtype(window_grad) / count, self.dtype)
      window_grad = reshape(window_grad, window_grad.shape + [1] * rank)
      indices: Tensors = []
      for d in range(self.dim - rank):
          indices.append(None)
      for d in range(rank):
          table_shape = replaced(
              replaced([1] * (2 * rank), d, size(tables[2 * d], 0)),
              rank + d,
              size(tables[2 * d], 1),
          )
          indices.append(reshape(tables[2 * d], table_shape))
          window_grad = where(
              to(reshape(tables[2 * d + 1], table_shape) != 0, window_grad.device, bool),
              window_grad,
              0,
          )
      return index_put(new_zeros(grad, self.shape), indices, window_grad, True)
    means, tables, divisors: none

- op: avg_pool1d(Tensor self, int[1] kernel_size, int[1] stride=[], int[1] padding=[0],
      bool ceil_mode=False, bool count_include_pad=True) -> Tensor
  doc: The mean of each window along the last dimension.
  variants: [function]
  composite: |
    compute_avg_pool(1, self, kernel_size, stride, padding, ceil_mode, count_include_pad, None)
  samples: ["t(2, 3, 9), [2]", "t(3, 9), [3], [2], [1], True, False"]

- op: avg_pool2d(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0,
      bool ceil_mode=False, bool count_include_pad=True, int? divisor_override=None) -> Tensor
  doc: The mean of each window over the last two dimensions.
  variants: [out]
  composite: |
    return compute_avg_pool(
        2, self, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override
    )
  samples:
    - t(2, 19, 6, 7), [2, 2]
    - t(3, 7, 8), [3, 2], [2, 3], [1, 1], True, False
    - t(3, 4, 4), [2, 2], [1, 1], [0, 0], False, True, 3

- helper: compute_adaptive_avg_pool(int rank, Tensor self, int[] output_size) -> Tensor
  shared: true
  body: |
    assert rank != 1 or 2 <= self.dim <= 3, ValueError(
        f"input must have 2 or 3 dimensions, but has shape {self.shape}"
    )
    check_spatial_rank(self, rank)
    assert len(output_size) == rank and sorted(output_size)[0] >= 0, ValueError(
        f"output_size must have {rank} non-negative numbers, but is {output_size}"
    )
    if output_size == [1] * rank:
        return mean(self, range(-rank, 0), True)
    check_floating(self)
    tables: Tensors = []
    for d, count in enumerate(output_size):
        assert size(self, d - rank) > 0, f"cannot pool shape {self.shape} to {output_size}"
        tables += interpolation_table(
            size(self, d - rank), count, "area", False, False, None, float64
        )
    return average_windows(self, tables, None, True)

- op: adaptive_avg_pool1d(Tensor self, int[1] output_size) -> Tensor
  doc: The means of `output_size` windows that together cover the last dimension.
  variants: [function]
  composite: compute_adaptive_avg_pool(1, self, output_size)
  samples: ["t(2, 3, 9), [4]", "t(3, 5), [1]"]

- op: adaptive_avg_pool2d(Tensor self, int[2] output_size) -> Tensor
  doc: The means of a grid of `output_size` windows that together cover the last two dimensions.
  variants: []
  composite: compute_adaptive_avg_pool(2, self, output_size)
  samples: ["t(2, 3, 9, 5), [4, 7]", "t(3, 5, 4), [1, 1]"]

# PyTorch keeps these in half precision, and takes the first of a pair from the second.
- helper: round_resample_weights(Tensor weights, ScalarType precision) -> Tensor
  body: |
    rounded_weights = round_to_dtype(weights, precision)
    if size(weights, 1) == 2:
        copy_(
            select(rounded_weights, 1, 0),
            round_to_dtype(1 - select(rounded_weights, 1, 1), precision),
        )
    return rounded_weights

- helper: is_upsampled(TensorMeta self, int[] output_size, int index, float? scale) -> bool
  body: output_size[index] > size(self, 2 + index) if scale is None else scale > 1

- op: resample(Tensor self, int[] size, str mode="nearest", bool align_corners=False,
      bool antialias=False, float? first_scale=None, float? second_scale=None,
      float? third_scale=None) -> Tensor
  doc: >
    Interpolates `[batch, channels, ...]` to `size`. `mode` is "nearest", "nearest-exact", "area",
    "inter-area", "linear", "bilinear", "bicubic" or "trilinear". A scale stands in for that
    dimension's ratio of sizes.
  variants: []
  composite: |
    rank = len(size)
    assert 1 <= rank <= 3 and self.dim == rank + 2, f"cannot resample shape {self.shape} to {size}"
    assert prod(self.shape[1:]) > 0 and sorted(size)[0] > 0, (
        f"sizes must be positive, but got shape {self.shape} and size {size}"
    )
    is_smooth = not (
        mode == "nearest" or mode == "nearest-exact" or mode == "area" or mode == "inter-area"
    )
    assert mode != "inter-area" or rank == 2, NotImplementedError(
        f"mode '{mode}' needs 4 dimensions, but got {self.dim}"
    )
    if is_smooth:
        is_supported = (
            (mode == "linear" if rank == 1 else mode == "trilinear")
            if rank != 2
            else mode == "bilinear" or mode == "bicubic"
        )
        assert is_supported, NotImplementedError(
            f"mode '{mode}' is not supported for an input of {self.dim} dimensions"
        )
    assert is_smooth or not align_corners, ValueError(
        f"align_corners=True is not supported with mode '{mode}'"
    )
    assert (is_smooth and rank == 2) or not antialias, ValueError(
        f"antialias=True requires mode 'bilinear' or 'bicubic', but got '{mode}'"
    )
    if mode == "area":
        return compute_adaptive_avg_pool(rank, self, size)
    is_image = self.dtype == uint8
    if not is_image or (is_smooth and rank != 2):
        check_floating(self)
    filter = mode if not is_smooth else "cubic" if mode == "bicubic" else "linear"
    if mode == "inter-area" and (
        is_upsampled(self, size, 0, first_scale) or is_upsampled(self, size, 1, second_scale)
    ):
        filter = "inter-area-linear"
    result = to(self, float64) if is_image else to_compute_dtype(self)
    # ATen's kernel for small or channels-last images ignores a scale that keeps or doubles a size.
    is_channels_last = (
        rank > 1
        and size(self, 1) > 3
        and is_contiguous(self, channels_last if rank == 2 else channels_last_3d)
    )
    prefers_ratio = mode == "nearest" and (
        is_channels_last or (rank == 2 and size[0] + size[1] <= 128)
    )
    # The last dimension costs the most, so it is taken where the tensor is smallest.
    for d in (
        reversed(range(rank)) if is_image or prod(size) > prod(self.shape[2:]) else range(rank)
    ):
        scale = first_scale if d == 0 else second_scale if d == 1 else third_scale
        uses_ratio = prefers_ratio and (
            size[d] == size(self, 2 + d) or size[d] == 2 * size(self, 2 + d)
        )
        table = interpolation_table(
            size(self, 2 + d), size[d], filter, align_corners, antialias,
            None if uses_ratio else scale, uint8 if is_image else result.dtype,
        )
        if is_smooth and item_size(self.dtype) == 2 and mode != "bilinear":
            table.append(round_resample_weights(table[1], self.dtype))
        result = apply_resample_table(result, 2 + d, table)
        if is_image:
            result = clamp(floor(result + 0.5), 0, 255)
    return to(result, self.dtype)
  samples: ["t(2, 2, 4, 5), [3, 7], 'bilinear', False, True", "t(1, 2, 5), [8], 'nearest-exact'"]

- op: upsample_nearest1d(Tensor self, int[1] output_size, float? scales=None) -> Tensor
  doc: "`resample` in mode \"nearest\"."
  variants: []
  composite: resample(self, output_size, "nearest", False, False, scales)
  samples: ["t(2, 2, 4), [7]"]

- op: upsample_nearest2d(Tensor self, int[2] output_size, float? scales_h=None,
      float? scales_w=None) -> Tensor
  doc: "`resample` in mode \"nearest\"."
  variants: []
  composite: resample(self, output_size, "nearest", False, False, scales_h, scales_w)
  samples: ["t(2, 2, 4, 3), [7, 2]"]

- op: upsample_nearest3d(Tensor self, int[3] output_size, float? scales_d=None,
      float? scales_h=None, float? scales_w=None) -> Tensor
  doc: "`resample` in mode \"nearest\"."
  variants: []
  composite: resample(self, output_size, "nearest", False, False, scales_d, scales_h, scales_w)
  samples: ["t(2, 2, 4, 3, 5), [7, 2, 5]"]

- op: upsample_linear1d(Tensor self, int[1] output_size, bool align_corners,
      float? scales=None) -> Tensor
  doc: "`resample` in mode \"linear\"."
  variants: []
  composite: resample(self, output_size, "linear", align_corners, False, scales)
  samples: ["t(2, 2, 4), [7], False"]

- op: upsample_bilinear2d(Tensor self, int[2] output_size, bool align_corners, float? scales_h=None,
      float? scales_w=None) -> Tensor
  doc: "`resample` in mode \"bilinear\"."
  variants: []
  composite: resample(self, output_size, "bilinear", align_corners, False, scales_h, scales_w)
  samples: ["t(2, 2, 4, 3), [7, 2], False"]

- op: upsample_bicubic2d(Tensor self, int[2] output_size, bool align_corners, float? scales_h=None,
      float? scales_w=None) -> Tensor
  doc: "`resample` in mode \"bicubic\"."
  variants: []
  composite: resample(self, output_size, "bicubic", align_corners, False, scales_h, scales_w)
  samples: ["t(2, 2, 4, 3), [7, 2], False"]

- op: upsample_trilinear3d(Tensor self, int[3] output_size, bool align_corners,
      float? scales_d=None, float? scales_h=None, float? scales_w=None) -> Tensor
  doc: "`resample` in mode \"trilinear\"."
  variants: []
  composite: |
    resample(self, output_size, "trilinear", align_corners, False, scales_d, scales_h, scales_w)
  samples: ["t(2, 2, 4, 3, 5), [7, 2, 5], False"]
