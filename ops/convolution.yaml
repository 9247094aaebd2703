- section: Convolution

- op: convolution(Tensor input, Tensor weight, Tensor? bias, int[] stride, int[] padding,
      int[] dilation, bool transposed, int[] output_padding, int groups) -> Tensor
  doc: >
    The cross-correlation of `[batch, channels, ...]` with a weight of `[outputs, channels / groups,
    ...]`, over 1 to 3 dimensions. If `transposed`, the transpose of that map.
  variants: [function]
  composite: |
    rank = weight.dim - 2
    assert 1 <= rank <= 3 and input.dim == weight.dim, (
        f"expects an input and a weight of 3 to 5 dimensions, but got shapes {input.shape} and "
        f"{weight.shape}"
    )
    strides, paddings = (
        expand_parameter(stride, rank, "stride"),
        expand_parameter(padding, rank, "padding"),
    )
    dilations, output_paddings = (
        expand_parameter(dilation, rank, "dilation"),
        expand_parameter(output_padding, rank, "output_padding"),
    )
    output_size: Ints = []
    for d in range(rank):
        assert strides[d] > 0 and dilations[d] > 0, (
            f"stride {stride} and dilation {dilation} must be positive"
        )
        assert paddings[d] >= 0 and output_paddings[d] >= 0, (
            f"padding {padding} and output_padding {output_padding} must not be negative"
        )
        assert output_paddings[d] < max(strides[d], dilations[d]), (
            f"output_padding {output_padding} must be less than stride {stride} or dilation "
            f"{dilation}"
        )
        length, kernel_span = size(input, 2 + d), dilations[d] * (size(weight, 2 + d) - 1) + 1
        assert kernel_span > 0 and (length > 0 or size(input, 0) == 0), (
            f"shapes {input.shape} and {weight.shape} must have no empty spatial dimension"
        )
        if transposed:
            output_size.append(
                (length - 1) * strides[d] - 2 * paddings[d] + kernel_span + output_paddings[d]
            )
        else:
            output_size.append((length + 2 * paddings[d] - kernel_span) // strides[d] + 1)
        assert output_size[d] > 0, (
            f"output size {output_size[d]} is too small in dimension {2 + d}, for input shape "
            f"{input.shape}, weight shape {weight.shape} and padding {padding}"
        )
    return convolve_any_dtype(
        input, weight, bias, strides, paddings, dilations, groups, transposed, output_size
    )
  samples:
    - coarse(2, 3, 6, 7), coarse(4, 3, 3, 2), coarse(4), [1, 2], [1, 0], [2, 1], False, [0, 0], 1
    - coarse(2, 4, 5), coarse(4, 1, 3), None, [2], [2], [1], False, [0], 4
    - coarse(2, 4, 3, 4), coarse(4, 3, 3, 2), coarse(6), [2, 3], [1, 0], [2, 1], True, [1, 2], 2

- helper: convolve_any_dtype(Tensor input, Tensor weight, Tensor? bias, int[] stride, int[] padding,
      int[] dilation, int groups, bool transposed, int[] output_size) -> Tensor
  body: |
    assert groups > 0 and size(weight, 0) >= groups and size(weight, 0) % groups == 0, (
        f"groups={groups} must be positive, and divide the first size of the weight's shape "
        f"{weight.shape}"
    )
    in_channels, out_channels = size(weight, 1) * groups, size(weight, 0)
    if transposed:
        in_channels, out_channels = out_channels, in_channels
    assert size(input, 1) == in_channels and in_channels > 0, (
        f"a weight of shape {weight.shape} in {groups} groups takes {in_channels} channels, but "
        f"the input has shape {input.shape}"
    )
    assert weight.dtype == input.dtype, (
        f"the input is {input.dtype}, but the weight is {weight.dtype}"
    )
    if bias is not None:
        assert bias.shape == [out_channels], (
            f"bias must have shape [{out_channels}], but has {bias.shape}"
        )
        assert bias.dtype == input.dtype, (
            f"the input is {input.dtype}, but the bias is {bias.dtype}"
        )
    if not is_complex(input):
        kernel_dtype = int64 if is_integer(input) else layer_dtype(input)
        return to(
            _convolve(
                to(input, kernel_dtype), to(weight, kernel_dtype), bias, stride, padding, dilation,
                groups, transposed, output_size,
            ),
            input.dtype,
        )
    by_real = [
        _convolve(
            part, real(weight), None, stride, padding, dilation, groups, transposed, output_size
        )
        for part in [real(input), imag(input)]
    ]
    by_imaginary = [
        _convolve(
            part, imag(weight), None, stride, padding, dilation, groups, transposed, output_size
        )
        for part in [real(input), imag(input)]
    ]
    product = complex(by_real[0] - by_imaginary[1], by_real[1] + by_imaginary[0])
    return product if bias is None else product + expand_along_dim(bias, 1, product.shape)

# These two are each other's gradients, to any order.
- op: _convolve(Tensor input, Tensor weight, Tensor? bias, int[] stride, int[] padding,
      int[] dilation, int groups, bool transposed, int[] output_size) -> Tensor
  node: ConvolutionBackward0
  kernel: convolve(input, weight, bias, stride, padding, dilation, groups, transposed, output_size)
  grad:
    weight: |
      if transposed:
          return _convolution_backward_weight(
              grad, input, stride, padding, dilation, groups, weight.shape[2:]
          )
      return _convolution_backward_weight(
          input, grad, stride, padding, dilation, groups, weight.shape[2:]
      )
    bias: sum(grad, removed(range(grad.dim), 1))
    input: |
      return _convolve(
          grad, weight, None, stride, padding, dilation, groups, not transposed, input.shape[2:]
      )

- op: _convolution_backward_weight(Tensor input, Tensor output, int[] stride, int[] padding,
      int[] dilation, int groups, int[] kernel) -> Tensor
  kernel: |
    terms = correlate(input, output, stride, padding, dilation, groups, kernel)
    return select(terms, 0, 0) if size(terms, 0) == 1 else sum(terms, [0])
  grad:
    input: _convolve(output, grad, None, stride, padding, dilation, groups, True, input.shape[2:])
    output: _convolve(input, grad, None, stride, padding, dilation, groups, False, output.shape[2:])

- helper: convolve_with_optional_batch(int rank, Tensor input, Tensor weight, Tensor? bias,
      int[] stride, int[] padding, int[] dilation, bool transposed, int[] output_padding,
      int groups) -> Tensor
  body: |
    check_spatial_rank(input, rank)
    if input.dim == rank + 2:
        return convolution(
            input, weight, bias, stride, padding, dilation, transposed, output_padding, groups
        )
    return squeeze(
        convolution(
            unsqueeze(input, 0), weight, bias, stride, padding, dilation, transposed,
            output_padding, groups,
        ),
        0,
    )

- helper: convolve_with_padding_mode(int rank, Tensor input, Tensor weight, Tensor? bias,
      int[] stride, str padding, int[] dilation, int groups) -> Tensor
  body: |
    if padding == "valid":
        return convolve_with_optional_batch(
            rank, input, weight, bias, stride, [0], dilation, False, [0], groups
        )
    assert padding == "same", f"padding must be 'valid' or 'same', but is '{padding}'"
    assert expand_parameter(stride, rank, "stride") == [1] * rank, (
        f"padding 'same' needs a stride of 1, but got {stride}"
    )
    assert weight.dim == rank + 2, (
        f"the weight must have {rank + 2} dimensions, but has shape {weight.shape}"
    )
    totals = [
        spacing * (size(weight, 2 + d) - 1)
        for d, spacing in enumerate(expand_parameter(dilation, rank, "dilation"))
    ]
    extra_padding = interleave_lists([0] * rank, [total % 2 for total in reversed(totals)])
    padded = constant_pad_nd(input, extra_padding) if sum(extra_padding) > 0 else input
    return convolve_with_optional_batch(
        rank, padded, weight, bias, stride, [total // 2 for total in totals], dilation, False, [0],
        groups,
    )

- op: conv1d(Tensor input, Tensor weight, Tensor? bias=None, int[1] stride=[1], int[1] padding=[0],
      int[1] dilation=[1], int groups=1) -> Tensor
  doc: A convolution over 1 dimension. The batch dimension may be left out.
  variants: [function]
  composite: |
    return convolve_with_optional_batch(
        1, input, weight, bias, stride, padding, dilation, False, [0], groups
    )
  samples:
    - coarse(2, 4, 5), coarse(6, 2, 3), coarse(6), [2], [1], [1], 2
    - coarse(2, 5), coarse(3, 2, 3)

- op: conv1d.padding(Tensor input, Tensor weight, Tensor? bias=None, int[1] stride=[1],
      str padding="valid", int[1] dilation=[1], int groups=1) -> Tensor
  doc: With `padding` "valid" for none, or "same" to keep the input's size.
  variants: [function]
  composite: convolve_with_padding_mode(1, input, weight, bias, stride, padding, dilation, groups)
  samples: ["coarse(2, 2, 5), coarse(3, 2, 3), None, [1], 'same'"]

- op: conv_transpose1d(Tensor input, Tensor weight, Tensor? bias=None, int[1] stride=[1],
      int[1] padding=[0], int[1] output_padding=[0], int groups=1, int[1] dilation=[1]) -> Tensor
  doc: The transpose of `conv1d`.
  variants: [function]
  composite: |
    return convolve_with_optional_batch(
        1, input, weight, bias, stride, padding, dilation, True, output_padding, groups
    )
  samples: ["coarse(2, 4, 5), coarse(4, 3, 3), coarse(6), [2], [1], [1], 2"]

- op: conv2d(Tensor input, Tensor weight, Tensor? bias=None, int[2] stride=[1, 1],
      int[2] padding=[0, 0], int[2] dilation=[1, 1], int groups=1) -> Tensor
  doc: A convolution over 2 dimensions. The batch dimension may be left out.
  variants: [function]
  composite: |
    return convolve_with_optional_batch(
        2, input, weight, bias, stride, padding, dilation, False, [0], groups
    )
  samples:
    - coarse(2, 4, 5, 4), coarse(6, 2, 3, 2), coarse(6), [2], [1], [1], 2
    - coarse(2, 5, 4), coarse(3, 2, 3, 2)

- op: conv2d.padding(Tensor input, Tensor weight, Tensor? bias=None, int[2] stride=[1, 1],
      str padding="valid", int[2] dilation=[1, 1], int groups=1) -> Tensor
  doc: With `padding` "valid" for none, or "same" to keep the input's size.
  variants: [function]
  composite: convolve_with_padding_mode(2, input, weight, bias, stride, padding, dilation, groups)
  samples: ["coarse(2, 2, 5, 4), coarse(3, 2, 3, 2), None, [1], 'same'"]

- op: conv_transpose2d.input(Tensor input, Tensor weight, Tensor? bias=None, int[2] stride=[1, 1],
      int[2] padding=[0, 0], int[2] output_padding=[0, 0], int groups=1,
      int[2] dilation=[1, 1]) -> Tensor
  doc: The transpose of `conv2d`.
  variants: [function]
  composite: |
    return convolve_with_optional_batch(
        2, input, weight, bias, stride, padding, dilation, True, output_padding, groups
    )
  samples: ["coarse(2, 4, 5, 4), coarse(4, 3, 3, 2), coarse(6), [2, 2], [1, 1], [1, 1], 2"]

- op: conv3d(Tensor input, Tensor weight, Tensor? bias=None, int[3] stride=[1, 1, 1],
      int[3] padding=[0, 0, 0], int[3] dilation=[1, 1, 1], int groups=1) -> Tensor
  doc: A convolution over 3 dimensions. The batch dimension may be left out.
  variants: [function]
  composite: |
    return convolve_with_optional_batch(
        3, input, weight, bias, stride, padding, dilation, False, [0], groups
    )
  samples:
    - coarse(2, 4, 5, 4, 4), coarse(6, 2, 3, 2, 2), coarse(6), [2], [1], [1], 2
    - coarse(2, 5, 4, 4), coarse(3, 2, 3, 2, 2)

- op: conv3d.padding(Tensor input, Tensor weight, Tensor? bias=None, int[3] stride=[1, 1, 1],
      str padding="valid", int[3] dilation=[1, 1, 1], int groups=1) -> Tensor
  doc: With `padding` "valid" for none, or "same" to keep the input's size.
  variants: [function]
  composite: convolve_with_padding_mode(3, input, weight, bias, stride, padding, dilation, groups)
  samples: ["coarse(2, 2, 5, 4, 4), coarse(3, 2, 3, 2, 2), None, [1], 'same'"]

- op: conv_transpose3d.input(Tensor input, Tensor weight, Tensor? bias=None,
      int[3] stride=[1, 1, 1], int[3] padding=[0, 0, 0], int[3] output_padding=[0, 0, 0],
      int groups=1, int[3] dilation=[1, 1, 1]) -> Tensor
  doc: The transpose of `conv3d`.
  variants: [function]
  composite: |
    return convolve_with_optional_batch(
        3, input, weight, bias, stride, padding, dilation, True, output_padding, groups
    )
  samples:
    - coarse(2, 4, 5, 4, 4), coarse(4, 3, 3, 2, 2), coarse(6), [2, 2, 2], [1, 1, 1], [1, 1, 1], 2
