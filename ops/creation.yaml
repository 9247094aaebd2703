- section: Creation

- op: empty.memory_format(int[] size, *, ScalarType? dtype=None, Layout? layout=None,
      Device? device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
  doc: A tensor whose elements are not set.
  go: ["Empty(size, options)"]
  variants: [function, out]
  kernel: allocate(out, size, dtype, layout, device, pin_memory, memory_format)
  samples: ["[0, 3]"]

- op: empty_strided(int[] size, int[] stride, *, ScalarType? dtype=None, Layout? layout=None,
      Device? device=None, bool? pin_memory=None) -> Tensor
  doc: A tensor with the given strides, whose elements are not set.
  kernel: allocate_strided(size, stride, dtype, layout, device, pin_memory)
  samples: ["[0, 3], [1, 2]"]

- op: empty_like(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
  doc: A tensor of the same shape whose elements are not set.
  go: ["EmptyLike(self)"]
  variants: [function]
  kernel: allocate_like(self, dtype, layout, device, pin_memory, memory_format)
  grad: none
  samples: ["t(0, 3)"]

- op: fill.Scalar(Tensor self, Scalar value) -> Tensor
  doc: Sets every element to `value`.
  variants: [function, inplace]
  kernel: fill_with(like(out, self), value)
  grad: {self: 0}

- op: fill.Tensor(Tensor self, Tensor value) -> Tensor
  doc: Sets every element to that of the 0-dimensional tensor `value`.
  variants: [function, inplace]
  check: {value.dim == 0: "value must be 0-dimensional, but has shape {value.shape}"}
  composite: copy(self, clone(value))
  node: FillBackward1
  samples: ["t(3, 4), t()"]

- op: zero(Tensor self) -> Tensor
  doc: Sets every element to zero.
  variants: [function, inplace]
  composite: fill(self, 0)
  node: ZeroBackward0

- op: full(int[] size, Scalar fill_value, *, ScalarType? dtype=None, Layout? layout=None,
      Device? device=None, bool? pin_memory=None) -> Tensor
  doc: A tensor filled with `fill_value`, whose kind gives the dtype by default.
  go: ["Full(size, fill_value float32, options)"]
  variants: [function, out]
  kernel: |
    result_dtype = factory_dtype(out, dtype, natural_dtype(fill_value))
    return fill_with(
        allocate(out, size, result_dtype, layout, device, pin_memory, None), fill_value
    )
  samples: ["[2, 3], 7", "[2], 0.5", "[], True", "[3], 2, dtype=dtype"]

- op: scalar_tensor(Scalar s, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
  doc: A 0-dimensional tensor, by default of the default dtype.
  kernel: fill_with(allocate(out, [], dtype, layout, device, pin_memory, None), s)
  samples: ["3", "1, dtype=dtype"]

- op: zeros(int[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
  doc: A tensor of zeros.
  js: ["zeros(size, requires_grad, device)"]
  variants: [function, out]
  kernel: fill_with(allocate(out, size, dtype, layout, device, pin_memory, None), 0)
  samples: ["[2, 3]", "[3], dtype=dtype"]

- op: ones(int[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
  doc: A tensor of ones.
  js: ["ones(size, requires_grad, device)"]
  variants: [function, out]
  kernel: fill_with(allocate(out, size, dtype, layout, device, pin_memory, None), 1)
  samples: ["[2, 3]", "[3], dtype=dtype"]

- op: eye.m(int n, int m, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
  doc: A matrix of `n` rows and `m` columns, with ones on its diagonal and zeros elsewhere.
  go: ["Eye(n, m, options)"]
  variants: [function, out]
  kernel: |
    matrix = fill_with(allocate(out, [n, m], dtype, layout, device, pin_memory, None), 0)
    fill_with(diagonal(matrix), 1)
    return matrix
  samples: ["3, 4", "2, 0", "3, 2, dtype=dtype"]

- op: eye(int n, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
  doc: The identity matrix of size `n`.
  go: ["EyeSquare(n, options)"]
  variants: [function, out]
  composite: eye(n, n, dtype=dtype, layout=layout, device=device, pin_memory=pin_memory)
  samples: ["3"]

- op: full_like(Tensor self, Scalar fill_value, *, ScalarType? dtype=None, Layout? layout=None,
      Device? device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
  doc: A tensor of the same shape, filled with `fill_value`.
  go: ["FullLike(self, fill_value float32)"]
  variants: [function]
  kernel: |
    fill_with(allocate_like(self, dtype, layout, device, pin_memory, memory_format), fill_value)
  grad: none

- op: zeros_like(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
  doc: A tensor of zeros of the same shape.
  go: ["ZerosLike(self)"]
  variants: [function]
  kernel: fill_with(allocate_like(self, dtype, layout, device, pin_memory, memory_format), 0)
  grad: none

- op: ones_like(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
  doc: A tensor of ones of the same shape.
  go: ["OnesLike(self)"]
  variants: [function]
  kernel: fill_with(allocate_like(self, dtype, layout, device, pin_memory, memory_format), 1)
  grad: none

- op: new_full(Tensor self, int[] size, Scalar fill_value, *, ScalarType? dtype=None,
      Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  doc: A tensor filled with `fill_value`, by default with this tensor's dtype and device.
  variants: [method]
  kernel: fill_with(allocate_beside(self, size, dtype, layout, device, pin_memory), fill_value)
  grad: none
  samples: ["t(3), [2, 2], 1"]

- op: new_zeros(Tensor self, int[] size, *, ScalarType? dtype=None, Layout? layout=None,
      Device? device=None, bool? pin_memory=None) -> Tensor
  doc: A tensor of zeros, by default with this tensor's dtype and device.
  variants: [method]
  kernel: fill_with(allocate_beside(self, size, dtype, layout, device, pin_memory), 0)
  grad: none
  samples: ["t(3), [2, 2]"]

- op: new_ones(Tensor self, int[] size, *, ScalarType? dtype=None, Layout? layout=None,
      Device? device=None, bool? pin_memory=None) -> Tensor
  doc: A tensor of ones, by default with this tensor's dtype and device.
  variants: [method]
  composite: |
    new_full(self, size, 1, dtype=dtype, layout=layout, device=device, pin_memory=pin_memory)
  samples: ["t(3), [2, 2]"]

- op: new_empty(Tensor self, int[] size, *, ScalarType? dtype=None, Layout? layout=None,
      Device? device=None, bool? pin_memory=None) -> Tensor
  doc: A tensor whose elements are not set, by default with this tensor's dtype and device.
  variants: [method]
  kernel: allocate_beside(self, size, dtype, layout, device, pin_memory)
  grad: none
  samples: ["t(3), [2, 0]"]

- op: _ramp(Tensor self, Scalar start, Scalar step) -> Tensor
  pointwise: start + step * position
  promote: widest
  dtypes: [integer, floating, complex]
  grad: none
  samples: ["t(5), 1, 2"]

- op: arange(Scalar end, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
  doc: The whole numbers from 0 up to `end`.
  variants: [function, out]
  composite: |
    arange.start_step(0, end, 1, dtype=dtype, layout=layout, device=device, pin_memory=pin_memory)
  samples: ["5", "2.5", "100, dtype=dtype", "4.5, dtype=dtype"]

- op: arange.start_step(Scalar start, Scalar end, Scalar step=1, *, ScalarType? dtype=None,
      Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  also:
    - arange.start(Scalar start, Scalar end, *, ScalarType? dtype=None, Layout? layout=None,
      Device? device=None, bool? pin_memory=None) -> Tensor
  doc: The numbers from `start` up to `end`, `step` apart. `end` is left out.
  go: ["Arange(start float32, end float32, step float32, options)"]
  variants: [function, out]
  kernel: |
    is_integral = not (is_inexact(start) or is_inexact(end) or is_inexact(step))
    result_dtype = factory_dtype(out, dtype, int64 if is_integral else default_dtype())
    assert step != 0, "step must not be zero"
    assert abs(float(start)) < inf and abs(float(end)) < inf, f"unsupported range: {start} to {end}"
    assert end >= start if step > 0 else end <= start, (
        f"the sign of step={step} is inconsistent with start={start} and end={end}"
    )
    length = ceil((float(end) - float(start)) / float(step))
    if result_dtype == int64 and is_integral:
        length = -((int(start) - int(end)) // int(step))
    return _ramp_(
        allocate(out, [length], result_dtype, layout, device, pin_memory, None), start, step
    )
  samples:
    - 1, 10, 3
    - 1.0, -1.0, -0.3
    - 3, 3
    - 2, 90, 7, dtype=dtype
    - 1.5, 40, 1.5, dtype=dtype
    - 0, 4, 0.5, dtype=dtype

- op: range.step(Scalar start, Scalar end, Scalar step=1, *, ScalarType? dtype=None,
      Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  doc: The numbers from `start` to `end`, `step` apart. `end` is included.
  go: ["Range(start float32, end float32, step float32, options)"]
  variants: [function, out]
  kernel: |
    assert step != 0, "step must not be zero"
    assert abs(float(start)) < inf and abs(float(end)) < inf, f"unsupported range: {start} to {end}"
    assert end >= start if step > 0 else end <= start, (
        f"the sign of step={step} is inconsistent with start={start} and end={end}"
    )
    length = floor((float(end) - float(start)) / float(step)) + 1
    result_dtype = factory_dtype(out, dtype, default_dtype())
    assert not is_complex(result_dtype), NotImplementedError(f"not implemented for {result_dtype}")
    if is_integer(result_dtype):
        assert int(step) != 0, ValueError(f"step {step} is zero as {result_dtype}")
        length = (int(end) - int(start)) // int(step) + 1
    return _ramp_(allocate(out, [length], dtype, layout, device, pin_memory, None), start, step)
  samples: ["1, 10, 3", "1.0, -1.0, -0.5", "0.5, 4.2, 1.5, dtype=dtype"]

- op: linspace(Scalar start, Scalar end, int steps, *, ScalarType? dtype=None, Layout? layout=None,
      Device? device=None, bool? pin_memory=None) -> Tensor
  doc: "`steps` evenly spaced numbers from `start` to `end`, both included."
  go: ["Linspace(start float32, end float32, steps, options)"]
  variants: [function, out]
  kernel: |
    result_dtype = factory_dtype(out, dtype, natural_dtype(start + end + 0.0))
    values = allocate(
        out, [validate_steps(start, end, steps, result_dtype)], result_dtype, layout, device,
        pin_memory, None,
    )
    if is_inexact(result_dtype):
        return fill_linspace(values, start, end)
    return copy_into(
        values, fill_linspace(empty([steps], dtype=float64, device=device), int(start), int(end))
    )
  samples: ["0, 1, 5", "3, -2, 1", "0, 1, 0", "1, 50, 20, dtype=dtype"]

- op: linspace.Tensor_Tensor(Tensor start, Tensor end, int steps, *, ScalarType? dtype=None,
      Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  doc: As with numbers, where a bound is a 0-dimensional tensor.
  variants: [function, out]
  composite: |
    return linspace(
        read_scalar_bound(start), read_scalar_bound(end), steps, dtype=dtype, layout=layout,
        device=device, pin_memory=pin_memory,
    )
  samples: ["t().detach(), t().detach(), 5"]

- op: linspace.Tensor_Scalar(Tensor start, Scalar end, int steps, *, ScalarType? dtype=None,
      Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  doc: As with numbers, where a bound is a 0-dimensional tensor.
  variants: [function, out]
  composite: |
    return linspace(
        read_scalar_bound(start), end, steps, dtype=dtype, layout=layout, device=device,
        pin_memory=pin_memory,
    )
  samples: ["t().detach(), 2, 5"]

- op: linspace.Scalar_Tensor(Scalar start, Tensor end, int steps, *, ScalarType? dtype=None,
      Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  doc: As with numbers, where a bound is a 0-dimensional tensor.
  variants: [function, out]
  composite: |
    return linspace(
        start, read_scalar_bound(end), steps, dtype=dtype, layout=layout, device=device,
        pin_memory=pin_memory,
    )
  samples: ["0, t().detach(), 5"]

- op: logspace(Scalar start, Scalar end, int steps, float base=10.0, *, ScalarType? dtype=None,
      Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  doc: "`base` to the power of `steps` evenly spaced numbers from `start` to `end`."
  go: ["Logspace(start float32, end float32, steps, base, options)"]
  variants: [function, out]
  kernel: |
    result_dtype = factory_dtype(out, dtype, natural_dtype(start + end + 0.0))
    values = allocate(
        out, [validate_steps(start, end, steps, result_dtype)], result_dtype, layout, device,
        pin_memory, None,
    )
    powers = empty([steps], dtype=promoted_dtype(result_dtype, float64), device=device)
    fill_linspace(
        powers,
        start if is_inexact(result_dtype) else int(start),
        end if is_inexact(result_dtype) else int(end),
    )
    return copy_into(values, base**powers)
  samples: ["0, 1, 5", "0, 3, 4, 2.0, dtype=dtype"]

- op: logspace.Tensor_Tensor(Tensor start, Tensor end, int steps, float base=10.0,
      *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
  doc: As with numbers, where a bound is a 0-dimensional tensor.
  variants: [function, out]
  composite: |
    return logspace(
        read_scalar_bound(start), read_scalar_bound(end), steps, base, dtype=dtype, layout=layout,
        device=device, pin_memory=pin_memory,
    )
  samples: ["t().detach(), t().detach(), 5"]

- op: logspace.Tensor_Scalar(Tensor start, Scalar end, int steps, float base=10.0,
      *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
  doc: As with numbers, where a bound is a 0-dimensional tensor.
  variants: [function, out]
  composite: |
    return logspace(
        read_scalar_bound(start), end, steps, base, dtype=dtype, layout=layout, device=device,
        pin_memory=pin_memory,
    )
  samples: ["t().detach(), 2, 5"]

- op: logspace.Scalar_Tensor(Scalar start, Tensor end, int steps, float base=10.0,
      *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
  doc: As with numbers, where a bound is a 0-dimensional tensor.
  variants: [function, out]
  composite: |
    return logspace(
        start, read_scalar_bound(end), steps, base, dtype=dtype, layout=layout, device=device,
        pin_memory=pin_memory,
    )
  samples: ["0, t().detach(), 5"]

- helper: validate_steps(Scalar start, Scalar end, int steps, ScalarType dtype) -> int
  body: |
    assert steps >= 0, f"steps must not be negative, but is {steps}"
    assert is_complex(dtype) or not is_complex(start + end), (
        f"complex start or end requires a complex dtype, but got {dtype}"
    )
    assert not is_bool(dtype), NotImplementedError("not implemented for bool")
    return steps

- helper: fill_linspace(Tensor values, Scalar start, Scalar end) -> Tensor
  body: |
    last = max(values.numel - 1, 1)
    return _linspace_(values, start, end, (end - start * 1.0) / last, last, (last + 1) // 2)

# Each half counts from its own end, so that both ends are exact.
- op: _linspace(Tensor self, Scalar start, Scalar end, Scalar step, int last, int half) -> Tensor
  pointwise: |
    return start + step * position if real(position - half) < 0 else end - step * (last - position)
  promote: widest
  dtypes: [floating, complex]
  grad: none

- helper: read_scalar_bound(Tensor bound) -> Scalar
  body: |
    assert bound.dim == 0, f"start and end must be 0-dimensional, but got shape {bound.shape}"
    return item(bound)
