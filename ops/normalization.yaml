- section: Normalisation

- helper: check_normalized_shape(TensorMeta input, int[] shape) -> ()
  body: |
    assert len(shape) > 0 and input.shape[-len(shape) :] == shape, (
        f"normalized_shape {shape} must be the end of the input's shape {input.shape}"
    )

# PyTorch's backward passes see each mean and reciprocal deviation rounded to this.
- helper: get_statistics_dtype(TensorMeta input, TensorMeta? weight) -> ScalarType
  body: input.dtype if weight is None else weight.dtype

- helper: round_variances(Tensor variances, float eps, ScalarType precision) -> Tensor
  body: |
    return (
        variances
        if precision == variances.dtype
        else round_to_dtype(rsqrt(variances + eps), precision) ** -2 - eps
    )

- helper: standardize_dims(Tensor self, int[] dims, float eps, bool centers) -> Tensor
  body: |
    deviation = self - mean(self, dims, True) if centers else self
    return deviation * rsqrt(mean(deviation * deviation, dims, True) + eps)

- op: layer_norm(Tensor input, int[] normalized_shape, Tensor? weight=None, Tensor? bias=None,
      float eps=1e-05, bool cudnn_enable=True) -> Tensor
  doc: Gives the last dimensions mean 0 and variance 1, then applies `weight` and `bias`.
  variants: [function]
  composite: |
    del cudnn_enable
    check_normalized_shape(input, normalized_shape)
    check_parameter(weight, "weight", normalized_shape, input)
    check_parameter(bias, "bias", normalized_shape, input)
    return to(
        _normalize_rows(
            to(input, layer_dtype(input)), len(normalized_shape), weight, bias, eps, True,
            get_statistics_dtype(input, weight),
        )[0],
        input.dtype,
    )
  samples: ["t(9, 37), [37], t(37), t(37)", "t(2, 3, 4), [3, 4]"]

- op: rms_norm(Tensor input, int[] normalized_shape, Tensor? weight=None, float? eps=None) -> Tensor
  doc: Divides the last dimensions by their root mean square, then applies `weight`.
  variants: [function]
  composite: |
    check_normalized_shape(input, normalized_shape)
    assert weight is None or weight.shape == normalized_shape, (
        f"weight must have shape {normalized_shape}, but has {weight.shape}"
    )
    effective_eps = epsilon(real_dtype(compute_dtype(input.dtype))) if eps is None else eps
    if is_complex(input):
        return apply_affine(
            standardize_dims(input, range(-len(normalized_shape), 0), effective_eps, False),
            weight,
            None,
        )
    return to(
        _normalize_rows(
            to(input, layer_dtype(input)), len(normalized_shape), weight, None, effective_eps,
            False, compute_dtype(input.dtype),
        )[0],
        input.dtype,
    )
  samples: ["t(9, 37), [37], t(37)", "t(2, 3, 4), [3, 4], None, 0.1"]

- op: _normalize_rows(Tensor input, int dims, Tensor? weight, Tensor? bias, float eps, bool centers,
      ScalarType precision) -> (Tensor output, Tensor means, Tensor rstds)
  node: NativeLayerNormBackward0
  kernel: |
    del precision
    return normalise_rows(input, dims, weight, bias, eps, centers)
  grad:
    input, weight, bias: |
      if is_recording():
          inputs = stand_ins([input, weight, bias])
          unfused = apply_affine(
              standardize_dims(to_compute_dtype(inputs[0]), range(-dims, 0), eps, centers),
              optional_item(inputs, 1),
              optional_item(inputs, 2),
          )
          return pull_back([unfused], [grad], inputs)
      input_grad, terms = normalise_rows_backward(
          grad, input, dims, weight, round_to_dtype(means, precision),
          round_to_dtype(rstds, precision), centers,
      )
      return [input_grad] + unbind(sum(terms, [0]))

- op: group_norm(Tensor input, int num_groups, Tensor? weight=None, Tensor? bias=None,
      float eps=1e-05, bool cudnn_enabled=True) -> Tensor
  doc: >
    Gives each group of channels in each item mean 0 and variance 1, then applies each channel's
    `weight` and `bias`.
  variants: [function]
  composite: |
    del cudnn_enabled
    assert input.dim >= 2, f"expects 2 dimensions or more, but got shape {input.shape}"
    assert prod(input.shape[1:]) > 0, f"only the batch may be empty, but got shape {input.shape}"
    assert num_groups > 0 and size(input, 1) % num_groups == 0, (
        f"num_channels={size(input, 1)} must be divisible by num_groups={num_groups}"
    )
    check_parameter(weight, "weight", [size(input, 1)], input)
    check_parameter(bias, "bias", [size(input, 1)], input)
    return to(
        _normalize_channels(
            to_compute_dtype(input), num_groups, weight, bias, None, None, eps,
            get_statistics_dtype(input, weight),
        )[0],
        input.dtype,
    )
  samples: ["t(2, 6, 19), 2, t(6), t(6)", "t(3, 8), 2"]

- op: batch_norm(Tensor input, Tensor? weight, Tensor? bias, Tensor? running_mean,
      Tensor? running_var, bool training, float momentum, float eps, bool cudnn_enabled) -> Tensor
  doc: >
    Normalises each channel, then applies its `weight` and `bias`. If `training`, it uses the
    batch's mean and variance, and moves the running ones towards them by `momentum`. If not, it
    uses those.
  variants: [function]
  composite: |
    del cudnn_enabled
    if input.numel == 0:
        return apply_affine(
            clone(input),
            None if weight is None else sum(weight),
            None if bias is None else sum(bias),
        )
    assert input.dim >= 2, f"expects 2 dimensions or more, but got shape {input.shape}"
    channels = size(input, 1)
    check_parameter(weight, "weight", [channels], input)
    check_parameter(bias, "bias", [channels], input)
    check_parameter(running_mean, "running_mean", [channels], input)
    check_parameter(running_var, "running_var", [channels], input)
    assert (running_mean is None) == (running_var is None), ValueError(
        "running_mean and running_var must both be None or both be tensors"
    )
    assert training or running_mean is not None, (
        "needs running_mean and running_var when not training"
    )
    count, precision = prod(removed(input.shape, 1)), get_statistics_dtype(input, weight)
    output, means, variances = _normalize_channels(
        to_compute_dtype(input), 0, weight, bias, None if training else running_mean,
        None if training else running_var, eps,
        precision if training else compute_dtype(input.dtype),
    )
    if training and running_mean is not None:
        _update_running_statistic(running_mean, means, 1 - momentum, momentum)
        _update_running_statistic(
            running_var, variances, 1 - momentum, momentum * count / (count - 1)
        )
    if item_size(precision) > 2 or is_contiguous(input, nearest_format(input)):
        return to(output, input.dtype)
    # For a non-contiguous input, PyTorch rounds to half precision after every forward step.
    centered = movedim(detach(input), 1, -1) - to(detach(means), precision)
    scales = (
        to(rsqrt(detach(variances) + eps), precision) if training else 1 / sqrt(running_var + eps)
    )
    stepwise = apply_affine(centered * scales, weight, bias)
    return _straight_through(output, detach(movedim(stepwise, -1, 1)))
  samples:
    - t(4, 3, 19), t(3), t(3), t(3).detach(), t(3).abs().detach(), True, 0.1, 1e-5, False
    - t(9, 3), None, None, None, None, True, 0.1, 1e-5, False
    - t(2, 3, 3, 4), t(3), t(3), t(3).detach(), t(3).abs().detach(), False, 0.1, 1e-5, False

- op: _straight_through(Tensor self, Tensor value) -> Tensor
  kernel: copy_into(empty_like(self, dtype=value.dtype), value)
  grad: {self: grad, value: none}

- op: _update_running_statistic(Tensor(a!) running, Tensor latest, float decay, float weight) -> ()
  kernel: _blend_(running, latest, decay, weight)
  grad: none

- op: _normalize_channels(Tensor input, int groups, Tensor? weight, Tensor? bias,
      Tensor? fixed_means, Tensor? fixed_variances, float eps,
      ScalarType precision) -> (Tensor output, Tensor means, Tensor variances)
  node: NativeBatchNormBackward0
  kernel: |
    output, means, variances = normalise_channels(
        input, groups, weight, bias, fixed_means, fixed_variances, eps
    )
    if groups == 0 and precision != input.dtype:
        output = normalise_channels(
            input, 0, weight, bias, round_to_dtype(means, precision),
            round_variances(variances, eps, precision), eps,
        )[0]
    return output, means, variances
  grad:
    input, weight, bias: |
      if is_recording():
          inputs = stand_ins([input, weight, bias])
          x = inputs[0]
          if fixed_means is not None:
              x = (x - expand_along_dim(detach(means), 1, x.shape)) * expand_along_dim(
                  rsqrt(detach(variances) + eps), 1, x.shape
              )
          elif groups == 0:
              x = standardize_dims(x, removed(range(x.dim), 1), eps, True)
          else:
              x = reshape(
                  standardize_dims(
                      reshape(x, [size(x, 0), groups, prod(x.shape[1:]) // groups]), [2], eps, True
                  ),
                  x.shape,
              )
          unfused = apply_affine(
              movedim(x, 1, -1), optional_item(inputs, 1), optional_item(inputs, 2)
          )
          return pull_back([movedim(unfused, -1, 1)], [grad], inputs)
      rounded_variances = round_variances(variances, eps, precision)
      input_grad, terms = normalise_channels_backward(
          grad, input, groups, weight, round_to_dtype(means, precision), rounded_variances, eps,
          fixed_means is not None,
      )
      return [input_grad] + unbind(sum(terms, [2 if groups == 0 else 1]))
    fixed_means, fixed_variances: none

- op: normalize(Tensor input, float p=2.0, int[1]? dim=[1], float eps=1e-12) -> Tensor
  doc: Divides each vector along `dim` by its `p`-norm, or by `eps` if that is larger.
  variants: [out]
  composite: input / expand(clamp_min(linalg_vector_norm(input, p, dim, True), eps), input.shape)
  samples: ["t(3, 4)", "t(3, 4), 1.0, [0]"]
