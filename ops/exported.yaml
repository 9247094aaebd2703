- section: Exported graphs

- op: _exported.sym_size_int(Tensor self, int dim) -> int
  composite: size(self, dim)

- op: _exported.sym_stride_int(Tensor self, int dim) -> int
  composite: stride(self, dim)

- op: _exported.sym_numel(Tensor self) -> int
  composite: self.numel

- op: _exported.sym_storage_offset(Tensor self) -> int
  composite: self.storage_offset

- op: _exported._local_scalar_dense(Tensor self) -> Scalar
  composite: item(self)

- op: _exported._assert_scalar(Scalar self, str assert_msg) -> ()
  composite: |
    assert bool(self), f"a check in the model failed: {assert_msg}"

- op: _exported._assert_async_msg(Tensor self, str assert_msg) -> ()
  composite: |
    assert is_nonzero(self), f"a check in the model failed: {assert_msg}"

- op: _exported.lift_fresh_copy(Tensor self) -> Tensor
  composite: clone(self)

- op: _exported.detach_(Tensor(a) self) -> Tensor(a)
  composite: detach(self)

- op: _exported._unsafe_index_Tensor(Tensor self, Tensor?[] indices) -> Tensor
  composite: index(self, indices)

- op: _exported.empty_permuted(int[] size, int[] physical_layout, *, ScalarType? dtype=None,
      Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  composite: |
    stored = empty(
        [size[d] for d in physical_layout], dtype=dtype, layout=layout, device=device,
        pin_memory=pin_memory,
    )
    return movedim(stored, range(len(size)), physical_layout)

- op: _exported._safe_softmax(Tensor self, int dim, ScalarType? dtype=None) -> Tensor
  composite: where(amax(self, [dim], True) == -inf, 0, softmax(self, dim, dtype))

- op: _exported._weight_norm(Tensor v, Tensor g, int dim=0) -> Tensor
  composite: |
    others = [d for d in range(v.dim) if d != dim]
    return v * (g / (abs(v) if len(others) == 0 else linalg_vector_norm(v, 2, others, True)))

- op: _exported._prelu_kernel(Tensor self, Tensor weight) -> Tensor
  composite: where(self > 0, self, weight * self)

- op: _exported.prelu(Tensor self, Tensor weight) -> Tensor
  composite: |
    return _exported._prelu_kernel(
        self, reshape(weight, [] if self.dim < 2 else [-1] + [1] * (self.dim - 2))
    )

- op: _exported.pixel_shuffle(Tensor self, int upscale_factor) -> Tensor
  composite: |
    r, height, width = upscale_factor, size(self, -2), size(self, -1)
    blocks = reshape(self, [prod(self.shape[:-3]) * size(self, -3) // (r * r), r, r, height, width])
    return reshape(
        permute(blocks, [0, 3, 1, 4, 2]),
        self.shape[:-3] + [size(self, -3) // (r * r), height * r, width * r],
    )

- op: _exported.pixel_unshuffle(Tensor self, int downscale_factor) -> Tensor
  composite: |
    r = downscale_factor
    height, width = size(self, -2) // r, size(self, -1) // r
    blocks = reshape(self, [prod(self.shape[:-2]), height, r, width, r])
    return reshape(
        permute(blocks, [0, 2, 4, 1, 3]), self.shape[:-3] + [size(self, -3) * r * r, height, width]
    )

- op: _exported.histc(Tensor self, int bins=100, Scalar min=0, Scalar max=0) -> Tensor
  composite: |
    values = to(reshape(detach(self), [-1]), float64)
    low, high = float(min), float(max)
    if low == high and self.numel > 0:
        low, high = float(item(amin(values))), float(item(amax(values)))
    if low == high:
        low, high = low - 1, high + 1
    inside = index(values, [values >= low and values <= high])
    return to(
        bincount(clamp_max(to((inside - low) * bins / (high - low), int64), bins - 1), None, bins),
        self.dtype,
    )

# The weight and bias of a convolution that does the batch norm after it too.
- op: _fold_batch_norm(Tensor weight, Tensor? bias, Tensor? scale, Tensor? shift, Tensor mean,
      Tensor variance, float eps) -> (Tensor, Tensor)
  composite: |
    factor = rsqrt(to(variance, float64) + eps)
    factor = factor if scale is None else factor * scale
    offset = (-mean if bias is None else to(bias, float64) - mean) * factor
    folded = weight * to(view(factor, [-1] + [1] * (weight.dim - 1)), compute_dtype(weight.dtype))
    return to(folded, weight.dtype), to(offset if shift is None else offset + shift, weight.dtype)

- op: _first.native_layer_norm(Tensor input, int[] normalized_shape, Tensor? weight, Tensor? bias,
      float eps) -> Tensor
  composite: layer_norm(input, normalized_shape, weight, bias, eps)

- op: _exported.native_layer_norm(Tensor input, int[] normalized_shape, Tensor? weight,
      Tensor? bias, float eps) -> (Tensor, Tensor, Tensor)
  composite: |
    dims = range(input.dim - len(normalized_shape), input.dim)
    rstd = rsqrt(var(input, dims, correction=0, keepdim=True) + eps)
    return layer_norm(input, normalized_shape, weight, bias, eps), mean(input, dims, True), rstd

- op: _first.native_group_norm(Tensor input, Tensor? weight, Tensor? bias, int N, int C, int HxW,
      int group, float eps) -> Tensor
  composite: |
    del N, C, HxW
    return group_norm(input, group, weight, bias, eps)

- op: _exported.native_group_norm(Tensor input, Tensor? weight, Tensor? bias, int N, int C, int HxW,
      int group, float eps) -> (Tensor, Tensor, Tensor)
  composite: |
    groups = reshape(input, [N, group, C * HxW // group])
    return (
        group_norm(input, group, weight, bias, eps),
        mean(groups, [2]),
        rsqrt(var(groups, [2], correction=0) + eps),
    )

- op: _first._native_batch_norm_legit_no_training(Tensor input, Tensor? weight, Tensor? bias,
      Tensor running_mean, Tensor running_var, float momentum, float eps) -> Tensor
  composite: batch_norm(input, weight, bias, running_mean, running_var, False, momentum, eps, False)

- op: _exported._native_batch_norm_legit_no_training(Tensor input, Tensor? weight, Tensor? bias,
      Tensor running_mean, Tensor running_var, float momentum, float eps) -> (Tensor, Tensor,
      Tensor)
  composite: |
    placeholder = new_empty(input, [0])
    return (
        batch_norm(input, weight, bias, running_mean, running_var, False, momentum, eps, False),
        placeholder,
        placeholder,
    )

- op: _exported._native_batch_norm_legit_functional(Tensor input, Tensor? weight, Tensor? bias,
      Tensor running_mean, Tensor running_var, bool training, float momentum, float eps) -> (Tensor,
      Tensor, Tensor, Tensor, Tensor)
  composite: |
    means, variances = clone(running_mean), clone(running_var)
    output = batch_norm(input, weight, bias, means, variances, training, momentum, eps, False)
    statistics = compute_channel_statistics(detach(input), eps)
    return output, statistics[0], statistics[1], means, variances

- op: _exported._native_batch_norm_legit_no_stats(Tensor input, Tensor? weight, Tensor? bias,
      bool training, float momentum, float eps) -> (Tensor, Tensor, Tensor)
  composite: |
    statistics = compute_channel_statistics(detach(input), eps)
    return (
        batch_norm(input, weight, bias, None, None, training, momentum, eps, False),
        statistics[0],
        statistics[1],
    )

- helper: compute_channel_statistics(Tensor input, float eps) -> Tensor[]
  body: |
    others = [0] + range(2, input.dim)
    return [mean(input, others), rsqrt(var(input, others, correction=0) + eps)]

- op: _exported.instance_norm(Tensor input, Tensor? weight, Tensor? bias, Tensor? running_mean,
      Tensor? running_var, bool use_input_stats, float momentum, float eps,
      bool cudnn_enabled) -> Tensor
  composite: |
    if not use_input_stats:
        return batch_norm(
            input, weight, bias, running_mean, running_var, False, momentum, eps, cudnn_enabled
        )
    assert running_mean is None, NotImplementedError("cannot update running statistics")
    return group_norm(input, size(input, 1), weight, bias, eps)

- op: _exported.native_dropout(Tensor input, float p, bool? train) -> (Tensor, Tensor)
  composite: |
    factors = dropout(ones_like(input), p, train != False)
    return input * factors, factors != 0

- op: _first.max_pool2d_with_indices(Tensor self, int[2] kernel_size, int[2] stride=[],
      int[2] padding=0, int[2] dilation=1, bool ceil_mode=False) -> Tensor
  composite: max_pool2d(self, kernel_size, stride, padding, dilation, ceil_mode)

- op: _exported._adaptive_avg_pool2d(Tensor self, int[2] output_size) -> Tensor
  composite: adaptive_avg_pool2d(self, output_size)

- op: _exported.im2col(Tensor self, int[2] kernel_size, int[2] dilation, int[2] padding,
      int[2] stride) -> Tensor
  composite: |
    windows = constant_pad_nd(self, [padding[1], padding[1], padding[0], padding[0]])
    for d in range(2):
        windows = unfold(
            windows, self.dim - 2 + d, dilation[d] * (kernel_size[d] - 1) + 1, stride[d]
        )
        windows = slice(windows, -1, None, None, dilation[d])
    return flatten(flatten(movedim(windows, [-2, -1], [-4, -3]), -2), -4, -2)

- op: _exported.upsample_nearest2d_vec(Tensor input, int[]? output_size,
      Tensor? scale_factors) -> Tensor
  also:
    - _exported.upsample_nearest1d_vec(Tensor input, int[]? output_size,
      Tensor? scale_factors) -> Tensor
    - _exported.upsample_nearest3d_vec(Tensor input, int[]? output_size,
      Tensor? scale_factors) -> Tensor
  composite: resample_to_size_or_scale(input, output_size, scale_factors, "nearest", False, False)

- op: _exported._upsample_nearest_exact2d_vec(Tensor input, int[]? output_size,
      Tensor? scale_factors) -> Tensor
  composite: |
    resample_to_size_or_scale(input, output_size, scale_factors, "nearest-exact", False, False)

- op: _exported.upsample_linear1d_vec(Tensor input, int[]? output_size, bool align_corners,
      Tensor? scale_factors) -> Tensor
  composite: |
    resample_to_size_or_scale(input, output_size, scale_factors, "linear", align_corners, False)

- op: _exported.upsample_bilinear2d_vec(Tensor input, int[]? output_size, bool align_corners,
      Tensor? scale_factors) -> Tensor
  composite: |
    resample_to_size_or_scale(input, output_size, scale_factors, "bilinear", align_corners, False)

- op: _exported._upsample_bilinear2d_aa_vec(Tensor input, int[]? output_size, bool align_corners,
      Tensor? scale_factors) -> Tensor
  composite: |
    resample_to_size_or_scale(input, output_size, scale_factors, "bilinear", align_corners, True)

- op: _exported.upsample_bicubic2d_vec(Tensor input, int[]? output_size, bool align_corners,
      Tensor? scale_factors) -> Tensor
  composite: |
    resample_to_size_or_scale(input, output_size, scale_factors, "bicubic", align_corners, False)

- op: _exported._upsample_bicubic2d_aa_vec(Tensor input, int[]? output_size, bool align_corners,
      Tensor? scale_factors) -> Tensor
  composite: |
    resample_to_size_or_scale(input, output_size, scale_factors, "bicubic", align_corners, True)

- op: _exported.upsample_trilinear3d_vec(Tensor input, int[]? output_size, bool align_corners,
      Tensor? scale_factors) -> Tensor
  composite: |
    resample_to_size_or_scale(input, output_size, scale_factors, "trilinear", align_corners, False)

- helper: resample_to_size_or_scale(Tensor input, int[]? output_size, Tensor? factors, str mode,
      bool align_corners, bool antialias) -> Tensor
  body: |
    if output_size is not None:
        return resample(input, output_size, mode, align_corners, antialias)
    assert factors is not None, "needs output_size or scale_factors"
    sizes = [
        floor(length * read_scale_factor(factors, d)) for d, length in enumerate(input.shape[2:])
    ]
    return resample(
        input, sizes, mode, align_corners, antialias, read_scale_factor(factors, 0),
        read_scale_factor(factors, 1), read_scale_factor(factors, 2),
    )

- helper: read_scale_factor(Tensor factors, int index) -> float
  body: float(item(select(factors, 0, min(index, factors.numel - 1))))

- op: _exported.reflection_pad2d(Tensor self, int[] padding) -> Tensor
  also: ["_exported.reflection_pad1d(Tensor self, int[] padding) -> Tensor"]
  composite: pad(self, padding, "reflect")

- op: _exported.replication_pad2d(Tensor self, int[] padding) -> Tensor
  also: ["_exported.replication_pad1d(Tensor self, int[] padding) -> Tensor"]
  composite: pad(self, padding, "replicate")

- op: _exported._grouped_mm(Tensor self, Tensor mat2, Tensor offs) -> Tensor
  composite: |
    assert self.dim == 2 and mat2.dim == 3, NotImplementedError(
        f"self must have 2 dimensions and mat2 3, but got shapes {self.shape} and {mat2.shape}"
    )
    ends = [0] + [int(item(select(offs, 0, group))) for group in range(size(mat2, 0))]
    parts = [
        mm(slice(self, 0, ends[g], ends[g + 1]), select(mat2, 0, g)) for g in range(size(mat2, 0))
    ]
    return cat(parts + [new_zeros(self, [size(self, 0) - ends[-1], size(mat2, 2)])])

# The mixtures of experts in transformers call an op of that library's own.
- op: _exported.transformers_grouped_mm_fallback(Tensor input, Tensor weight, Tensor offs) -> Tensor
  composite: _exported._grouped_mm(input, weight, offs)

- op: _exported.grid_sampler(Tensor input, Tensor grid, int interpolation_mode, int padding_mode,
      bool align_corners) -> Tensor
  also:
    - _exported.grid_sampler_2d(Tensor input, Tensor grid, int interpolation_mode, int padding_mode,
      bool align_corners) -> Tensor
  composite: |
    assert input.dim == 4 and interpolation_mode < 2, NotImplementedError(
        "supports only a 4-dimensional input with interpolation_mode 0 (bilinear) or 1 "
        f"(nearest), but got shape {input.shape} and interpolation_mode={interpolation_mode}"
    )
    x = unnormalize_coordinates(
        flatten(select(grid, 3, 0), 1), size(input, 3), padding_mode, align_corners
    )
    y = unnormalize_coordinates(
        flatten(select(grid, 3, 1), 1), size(input, 2), padding_mode, align_corners
    )
    shape = input.shape[:2] + grid.shape[1:3]
    if interpolation_mode == 1:
        return reshape(gather_pixels(input, round(y), round(x)), shape)
    left, top = floor(x), floor(y)
    rows = [
        lerp(
            gather_pixels(input, top + step, left),
            gather_pixels(input, top + step, left + 1),
            x - left,
        )
        for step in range(2)
    ]
    return reshape(lerp(rows[0], rows[1], y - top), shape)

# From -1 and 1 at an image's edges to pixels. `padding` is 0 for zeros, 1 to clamp, 2 to reflect.
- helper: unnormalize_coordinates(Tensor points, int length, int padding,
      bool align_corners) -> Tensor
  body: |
    span, edge = length - 1 if align_corners else length, 0.0 if align_corners else -0.5
    coordinates = (unsqueeze(points, 1) + 1) * (span / 2)
    if padding == 2 and span > 0:
        coordinates = span - abs(remainder(coordinates, 2 * span) - span)
    return coordinates + edge if padding == 0 else clamp(coordinates + edge, 0, length - 1)

- helper: gather_pixels(Tensor images, Tensor y, Tensor x) -> Tensor
  body: |
    is_in_bounds = x >= 0 and x < size(images, 3) and y >= 0 and y < size(images, 2)
    offsets = where(is_in_bounds, to(y, int64) * size(images, 3) + to(x, int64), 0)
    return where(
        is_in_bounds, gather(flatten(images, 2), 2, expand(offsets, [-1, size(images, 1), -1])), 0
    )

- op: _exported.cdist(Tensor x1, Tensor x2, float p=2, int? compute_mode=None) -> Tensor
  also: ["_exported._cdist_forward(Tensor x1, Tensor x2, float p, int? compute_mode) -> Tensor"]
  composite: |
    if p != 2 or compute_mode == 2 or (compute_mode != 1 and max(size(x1, -2), size(x2, -2)) <= 25):
        return linalg_vector_norm(unsqueeze(x1, -2) - unsqueeze(x2, -3), p, [-1])
    squares = sum(x1 * x1, [-1], True) + mT(sum(x2 * x2, [-1], True))
    return sqrt(clamp_min(squares - 2 * matmul(x1, mT(x2)), 0))

- op: _exported.col2im(Tensor self, int[2] output_size, int[2] kernel_size, int[2] dilation,
      int[2] padding, int[2] stride) -> Tensor
  composite: |
    area = prod(output_size)
    # Positions start at 1, so that the padding accumulates at index 0.
    positions = view(arange(1, area + 1, device=self.device), [1] + output_size)
    offsets = flatten(_exported.im2col(positions, kernel_size, dilation, padding, stride))
    columns = reshape(self, self.shape[:-2] + [-1, offsets.numel])
    sums = index_add(new_zeros(self, columns.shape[:-1] + [area + 1]), -1, offsets, columns)
    return contiguous(unflatten(slice(sums, -1, 1), -1, output_size))

- op: _exported.avg_pool3d(Tensor self, int[3] kernel_size, int[3] stride=[], int[3] padding=0,
      bool ceil_mode=False, bool count_include_pad=True, int? divisor_override=None) -> Tensor
  composite: |
    return compute_avg_pool(
        3, self, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override
    )

- op: _exported.adaptive_avg_pool3d(Tensor self, int[3] output_size) -> Tensor
  also: ["_exported._adaptive_avg_pool3d(Tensor self, int[3] output_size) -> Tensor"]
  composite: compute_adaptive_avg_pool(3, self, output_size)

- op: _exported.selu(Tensor self) -> Tensor
  composite: elu(self, 1.6732632423543772, 1.0507009873554805)

- op: _exported.celu(Tensor self, Scalar alpha=1.0) -> Tensor
  composite: elu(self, alpha, 1, 1 / float(alpha))

- op: _exported.threshold(Tensor self, Scalar threshold, Scalar value) -> Tensor
  composite: masked_fill(self, self <= threshold, value)

- op: _exported.channel_shuffle(Tensor self, int groups) -> Tensor
  composite: flatten(transpose(unflatten(self, 1, [groups, -1]), 1, 2), 1, 2)

- op: _exported.diagonal_scatter(Tensor self, Tensor src, int offset=0, int dim1=0,
      int dim2=1) -> Tensor
  composite: |
    output = clone(self)
    copy_(diagonal(output, offset, dim1, dim2), src)
    return output

- op: _exported._upsample_bilinear2d_aa(Tensor self, int[2] output_size, bool align_corners,
      float? scales_h=None, float? scales_w=None) -> Tensor
  composite: resample(self, output_size, "bilinear", align_corners, True, scales_h, scales_w)

- op: _exported._upsample_bicubic2d_aa(Tensor self, int[2] output_size, bool align_corners,
      float? scales_h=None, float? scales_w=None) -> Tensor
  composite: resample(self, output_size, "bicubic", align_corners, True, scales_h, scales_w)
