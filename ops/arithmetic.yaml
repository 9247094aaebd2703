- section: Arithmetic

- op: add.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor
  also: ["add.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor"]
  doc: Adds `alpha` times `other` to each element.
  go: ["Add(self, other, alpha factor)"]
  operator: +
  numbers: true
  variants: [function, method, inplace, out]
  pointwise: self + alpha * other
  broadcast: [self, other]
  check:
    is_integer(alpha) or can_scale_dtype(alpha, common_dtype(self, other)):
      alpha={alpha} cannot scale a result of dtype {common_dtype(self, other)}
  grad:
    self: grad
    other: grad if alpha == 1 else grad * conj(alpha)
  samples: ["t(3, 4), t(4), alpha=2"]

- helper: can_scale_dtype(Scalar factor, ScalarType dtype) -> bool
  body: |
    if is_bool(factor):
        return is_bool(dtype)
    if is_complex(factor):
        return is_complex(dtype)
    return is_inexact(dtype)

- op: sub.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor
  also: ["sub.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor"]
  doc: Subtracts `alpha` times `other` from each element.
  go: ["Sub(self, other, alpha factor)"]
  aliases: [subtract]
  operator: "-"
  numbers: true
  variants: [function, method, inplace, out]
  pointwise: self - alpha * other
  broadcast: [self, other]
  dtypes: [integer, floating, complex]
  check:
    not is_bool(self) and not is_bool(other):
      "NotImplementedError: cannot subtract with a bool tensor; use ^, ~ or logical_xor"
    is_integer(alpha) or can_scale_dtype(alpha, common_dtype(self, other)):
      alpha={alpha} cannot scale a result of dtype {common_dtype(self, other)}
  grad:
    self: grad
    other: -grad if alpha == 1 else grad * -conj(alpha)
  samples: ["t(3, 4), t(4), alpha=2"]

- op: rsub.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor
  also: ["rsub.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor"]
  doc: Subtracts `alpha` times each element from `other`.
  variants: [function]
  composite: sub(other, self, alpha=alpha)
  node: RsubBackward0
  samples: ["t(3, 4), t(4), alpha=2"]

- op: mul.Tensor(Tensor self, Tensor other) -> Tensor
  also: ["mul.Scalar(Tensor self, Scalar other) -> Tensor"]
  doc: Multiplies each element by `other`.
  aliases: [multiply]
  operator: "*"
  numbers: true
  variants: [function, method, inplace, out]
  pointwise: self * other
  broadcast: [self, other]
  grad: {self: grad * conj(other), other: grad * conj(self)}

- op: div.Tensor(Tensor self, Tensor other) -> Tensor
  also: ["div.Scalar(Tensor self, Scalar other) -> Tensor"]
  doc: Divides each element by `other`. Integers give a floating-point result.
  aliases: [divide]
  operator: /
  numbers: true
  variants: [function, method, inplace, out]
  pointwise: self / other
  broadcast: [self, other]
  promote: int_to_float
  grad: {self: grad / conj(other), other: -grad * conj(self / other / other)}

- op: div.Tensor_mode(Tensor self, Tensor other, *, str? rounding_mode) -> Tensor
  also: ["div.Scalar_mode(Tensor self, Scalar other, *, str? rounding_mode) -> Tensor"]
  doc: Divides each element by `other`, and rounds as `rounding_mode` says, "trunc" or "floor".
  aliases: [divide]
  numbers: true
  variants: [function, method, inplace, out]
  composite: |
    if rounding_mode is None:
        return self / other
    if rounding_mode == "floor":
        return self // other
    assert rounding_mode == "trunc", (
        f"rounding_mode must be None, 'trunc' or 'floor', but is '{rounding_mode}'"
    )
    return _div.trunc(self, other)
  node: DivBackward2
  samples: ["t(3, 4), t(4), rounding_mode='trunc'", "t(3, 4), t(4), rounding_mode='floor'"]

- op: _div.trunc(Tensor self, Tensor other) -> Tensor
  pointwise: |
    assert is_floating(self) or other != 0, "ZeroDivisionError: integer division by zero"
    return trunc_div(self, other)
  dtypes: [integer, floating]
  grad: {self: 0, other: 0}

- op: true_divide.Tensor(Tensor self, Tensor other) -> Tensor
  also: ["true_divide.Scalar(Tensor self, Scalar other) -> Tensor"]
  doc: Divides each element by `other`, with no rounding.
  numbers: true
  variants: [function, method, inplace, out]
  composite: self / other

- op: floor_divide(Tensor self, Tensor other) -> Tensor
  also: ["floor_divide.Scalar(Tensor self, Scalar other) -> Tensor"]
  doc: Divides each element by `other`, and rounds towards minus infinity.
  operator: //
  numbers: true
  variants: [function, method, inplace, out]
  pointwise: |
    assert is_floating(self) or other != 0, "ZeroDivisionError: integer division by zero"
    return floor_div(self, other)
  dtypes: [integer, floating]
  grad: {self: 0, other: 0}

- op: remainder.Tensor(Tensor self, Tensor other) -> Tensor
  also:
    - remainder.Scalar(Tensor self, Scalar other) -> Tensor
    - remainder.Scalar_Tensor(Scalar self, Tensor other) -> Tensor
  doc: The remainder of dividing each element by `other`, with the sign of `other`.
  operator: "%"
  variants: [function, method, inplace, out]
  pointwise: |
    assert is_floating(self) or other != 0, "ZeroDivisionError: integer division by zero"
    return remainder(self, other)
  dtypes: [integer, floating]
  grad: {self: grad, other: -grad * (self // other)}
  node: RemainderBackward1

- op: fmod.Tensor(Tensor self, Tensor other) -> Tensor
  also: ["fmod.Scalar(Tensor self, Scalar other) -> Tensor"]
  doc: The remainder of dividing each element by `other`, with the sign of the element.
  variants: [function, method, inplace, out]
  pointwise: |
    assert is_floating(self) or other != 0, "ZeroDivisionError: integer division by zero"
    return fmod(self, other)
  dtypes: [integer, floating]
  grad: {self: grad, other: "-grad * _div.trunc(self, other)"}
  node: FmodBackward1

- op: neg(Tensor self) -> Tensor
  doc: The negative of each element.
  aliases: [negative]
  operator: -x
  variants: [function, method, inplace, out]
  pointwise: -self
  dtypes: [integer, floating, complex]
  grad: {self: -grad}

- op: positive(Tensor(a) self) -> Tensor(a)
  doc: The tensor itself.
  operator: +x
  check: {not is_bool(self): "NotImplementedError: does not support a bool tensor"}
  composite: self

- op: abs(Tensor self) -> Tensor
  doc: The absolute value of each element.
  aliases: [absolute]
  variants: [function, method, inplace, out]
  pointwise: abs(self)
  dtypes: [integer, floating, complex]
  result: real
  grad: {self: grad * sgn(self)}

- op: sgn(Tensor self) -> Tensor
  doc: The sign of each element. For a complex number, its direction on the unit circle.
  variants: [function, method, inplace, out]
  pointwise: |
    if is_complex(self):
        return 0 if self == 0 else complex(real(self) / abs(self), imag(self) / abs(self))
    return 1 if self > 0 else -1 if self < 0 else 0
  grad:
    self: |
      if is_complex(self):
          return 0 if self == 0 else (grad - result * result * conj(grad)) / (2 * abs(self))
      return 0

- op: sign(Tensor self) -> Tensor
  doc: 1 for each positive element, -1 for each negative one, and else 0.
  variants: [function, method, inplace, out]
  check: {not is_complex(self): "NotImplementedError: does not support complex numbers; use sgn"}
  composite: sgn(self)
  node: SignBackward0

- op: copysign.Tensor(Tensor self, Tensor other) -> Tensor
  also: ["copysign.Scalar(Tensor self, Scalar other) -> Tensor"]
  doc: The size of each element, with the sign of `other`.
  variants: [function, method, inplace, out]
  pointwise: copysign(self, other)
  dtypes: [floating]
  promote: int_to_float
  grad: {self: 0 if self == 0 else grad * (result / self), other: 0}

- op: reciprocal(Tensor self) -> Tensor
  doc: One over each element.
  variants: [function, method, inplace, out]
  pointwise: 1 / self
  promote: int_to_float
  grad: {self: -grad * conj(result * result)}

- op: pow.Tensor_Tensor(Tensor self, Tensor exponent) -> Tensor
  python: {keywords: {exponent: other}}
  also: ["pow.Scalar(Scalar self, Tensor exponent) -> Tensor"]
  doc: Raises each element to the power `exponent`.
  operator: "**"
  variants: [function, method, inplace, out]
  pointwise: pow(self, exponent)
  dtypes: [integer, floating, complex]
  grad:
    self: 0 if exponent == 0 else grad * conj(exponent * self ** (exponent - 1))
    exponent: |
      has_zero_grad = (
          self == 0
          and (imag(exponent) == 0 if is_complex(exponent) else True)
          and real(exponent) >= 0
      )
      return 0 if has_zero_grad else grad * conj(result * log(to(self, dtype(result))))
  node: PowBackward1

- op: pow.Tensor_Scalar(Tensor self, Scalar exponent) -> Tensor
  python: {keywords: {exponent: other}}
  doc: Raises each element to the power `exponent`.
  go: ["Pow(self, exponent float64)"]
  operator: "**"
  variants: [function, method, inplace, out]
  composite: |
    result_dtype = common_dtype(self, exponent)
    if is_integer(exponent) and not is_inexact(result_dtype):
        assert exponent >= 0, "integers cannot be raised to a negative integer power"
    if is_bool(result_dtype):
        return logical_or(self, exponent == 0)
    if result_dtype == self.dtype:
        if exponent == 2:
            return _pow.square(self)
        if exponent == 3:
            return _pow.cube(self)
        if exponent == 0.5:
            return sqrt(self)
        if exponent == -0.5:
            return rsqrt(self)
        if exponent == -1:
            return reciprocal(self)
    return pow.Tensor_Tensor(self, exponent)
  node: PowBackward0
  samples:
    - t(3, 4), 2
    - t(3, 4), 3
    - t(5), 0.5
    - t(5), -0.5
    - t(5), -1.0
    - t(5), 0
    - t(5), 2.5

- op: _pow.square(Tensor self) -> Tensor
  pointwise: self * self
  grad: {self: grad * conj(2 * self)}

- op: _pow.cube(Tensor self) -> Tensor
  pointwise: self * self * self
  grad: {self: grad * conj(3 * self * self)}

- op: square(Tensor self) -> Tensor
  doc: The square of each element.
  variants: [function, method, inplace, out]
  composite: pow(self, 2)

- op: maximum(Tensor self, Tensor other) -> Tensor
  also: ["max.other(Tensor self, Tensor other) -> Tensor"]
  doc: The larger of each pair of elements. NaN wins.
  variants: [function, method, out]
  pointwise: maximum(self, other)
  dtypes: [bool, integer, floating]
  grad:
    self: 0 if self < other else grad / 2 if self == other else grad
    other: 0 if self > other else grad / 2 if self == other else grad

- op: minimum(Tensor self, Tensor other) -> Tensor
  also: ["min.other(Tensor self, Tensor other) -> Tensor"]
  doc: The smaller of each pair of elements. NaN wins.
  variants: [function, method, out]
  pointwise: minimum(self, other)
  dtypes: [bool, integer, floating]
  grad:
    self: 0 if self > other else grad / 2 if self == other else grad
    other: 0 if self < other else grad / 2 if self == other else grad

- op: fmax(Tensor self, Tensor other) -> Tensor
  doc: The larger of each pair of elements. NaN loses.
  variants: [function, method, out]
  pointwise: self if self >= other or isnan(other) else other
  dtypes: [bool, integer, floating]
  grad:
    self: grad / 2 if self == other else grad if self > other or isnan(other) else 0
    other: grad / 2 if self == other else 0 if self > other or isnan(other) else grad

- op: fmin(Tensor self, Tensor other) -> Tensor
  doc: The smaller of each pair of elements. NaN loses.
  variants: [function, method, out]
  pointwise: self if self <= other or isnan(other) else other
  dtypes: [bool, integer, floating]
  grad:
    self: grad / 2 if self == other else grad if self < other or isnan(other) else 0
    other: grad / 2 if self == other else 0 if self < other or isnan(other) else grad

- op: clamp(Tensor self, Scalar? min=None, Scalar? max=None) -> Tensor
  doc: Brings each element within `min` and `max`. Either may be left out.
  go: ["ClampScalar(self, min, max)"]
  aliases: [clip]
  variants: [function, method, inplace, out]
  check: {min is not None or max is not None: at least one of min and max must be given}
  composite: |
    if min is None:
        return clamp_max(self, max)
    return (
        clamp_min(self, min)
        if max is None
        else _clamp.Scalar(self, convert_bound(self, min, False), convert_bound(self, max, True))
    )
  node: ClampBackward1
  samples:
    - t(3, 4), 0, 1
    - t(3, 4), None, 0.5
    - t(3, 4), 1
    - t(3, 4), 2, 1
    - t(3, 4), -300, 300

- op: clamp.Tensor(Tensor self, Tensor? min=None, Tensor? max=None) -> Tensor
  doc: Brings each element within `min` and `max`. Either may be left out.
  go: ["Clamp(self, min, max)"]
  aliases: [clip]
  variants: [function, method, inplace, out]
  check: {min is not None or max is not None: at least one of min and max must be given}
  composite: |
    if min is None:
        return clamp_max(self, max)
    return clamp_min(self, min) if max is None else _clamp(self, min, max)
  node: ClampBackward0
  samples: ["t(3, 4), t(4), t(3, 1)", "t(3, 4), None, t(4)", "t(3, 4), t()"]

# An integer bound may lie outside the dtype's range on the side where it limits nothing.
- helper: convert_bound(TensorMeta self, Scalar bound, bool is_upper) -> Tensor
  body: |
    dtype = common_dtype(self, bound)
    if not is_integer(dtype) or dtype == int64:
        return fitted(bound, dtype)
    highest = (
        255 if dtype == uint8 else 127 if dtype == int8 else 32767 if dtype == int16 else 2147483647
    )
    lowest = 0 if dtype == uint8 else -highest - 1
    value = min(int(bound), highest) if is_upper else max(int(bound), lowest)
    assert lowest <= value <= highest, f"the bound {bound} is outside the range of {dtype}"
    return fitted(value, dtype)

# An element that equals a tensor bound shares the gradient with it.
- op: _clamp(Tensor self, Tensor low, Tensor high) -> Tensor
  pointwise: minimum(maximum(self, low), high)
  dtypes: [integer, floating]
  grad:
    self: |
      return (
          0
          if self < low or self > high
          else grad / 2
          if low < high and (self == low or self == high)
          else grad
      )
    low: grad / 2 if self == low and low < high else grad if self < low and low <= high else 0
    high: grad / 2 if self == high and low < high else grad if self > high or high < low else 0

# An element that equals a scalar bound gets no gradient.
- op: _clamp.Scalar(Tensor self, Tensor low, Tensor high) -> Tensor
  pointwise: minimum(maximum(self, low), high)
  dtypes: [integer, floating]
  grad: {self: grad if self > low and self < high else 0, "low, high": none}

- op: _clamp.min(Tensor self, Tensor low) -> Tensor
  pointwise: maximum(self, low)
  dtypes: [bool, integer, floating]
  grad: {self: grad if self > low else 0, low: none}
  node: ClampMinBackward0

- op: _clamp.max(Tensor self, Tensor high) -> Tensor
  pointwise: minimum(self, high)
  dtypes: [bool, integer, floating]
  grad: {self: grad if self < high else 0, high: none}
  node: ClampMaxBackward0

- op: clamp_min(Tensor self, Scalar min) -> Tensor
  doc: Raises each element to at least `min`.
  go: ["ClampMinScalar(self, min)"]
  variants: [function, method, inplace, out]
  composite: _clamp.min(self, convert_bound(self, min, False))
  samples: ["t(3, 37), 1", "t(5), -0.5", "t(5), -300", "t(5), 300"]

- op: clamp_min.Tensor(Tensor self, Tensor min) -> Tensor
  doc: Raises each element to at least `min`.
  go: ["ClampMin(self, min)"]
  variants: [function, method, inplace, out]
  pointwise: maximum(self, min)
  dtypes: [bool, integer, floating]
  grad:
    self: 0 if self < min else grad / 2 if self == min else grad
    min: 0 if self > min else grad / 2 if self == min else grad
  node: ClampMinBackward1

- op: clamp_max(Tensor self, Scalar max) -> Tensor
  doc: Lowers each element to at most `max`.
  go: ["ClampMaxScalar(self, max)"]
  variants: [function, method, inplace, out]
  composite: _clamp.max(self, convert_bound(self, max, True))
  samples: ["t(3, 37), 1", "t(5), -0.5", "t(5), -300", "t(5), 300"]

- op: clamp_max.Tensor(Tensor self, Tensor max) -> Tensor
  doc: Lowers each element to at most `max`.
  go: ["ClampMax(self, max)"]
  variants: [function, method, inplace, out]
  pointwise: minimum(self, max)
  dtypes: [bool, integer, floating]
  grad:
    self: 0 if self > max else grad / 2 if self == max else grad
    max: 0 if self < max else grad / 2 if self == max else grad
  node: ClampMaxBackward1

- op: where.self(Tensor condition, Tensor self, Tensor other) -> Tensor
  also:
    - where.ScalarOther(Tensor condition, Tensor self, Scalar other) -> Tensor
    - where.ScalarSelf(Tensor condition, Scalar self, Tensor other) -> Tensor
    - where.Scalar(Tensor condition, Scalar self, Scalar other) -> Tensor
  doc: Takes each element from `self` where `condition` holds, and from `other` elsewhere.
  go: ["Where(condition, self, other)"]
  operator: if
  variants: [function, method, out]
  pointwise: self if condition else other
  masks: [condition]
  grad: {condition: none, self: grad if condition else 0, other: 0 if condition else grad}

- op: where(Tensor condition) -> Tensor[]
  doc: The coordinates of the non-zero elements, one tensor per dimension.
  go: ["WhereNonzero(condition)"]
  variants: [function]
  composite: unbind(nonzero(view(condition, [1]) if condition.dim == 0 else condition), 1)
  samples: ["mask(3, 4)", "t(5)"]

- op: masked_fill.Scalar(Tensor self, Tensor mask, Scalar value) -> Tensor
  doc: Sets the elements where `mask` holds to `value`.
  variants: [function, method, inplace]
  composite: masked_fill(self, mask, new_full(self, [], value))
  node: MaskedFillBackward0
  samples: ["t(3, 4), mask(4), 2"]

- op: masked_fill.Tensor(Tensor self, Tensor mask, Tensor value) -> Tensor
  doc: Sets the elements where `mask` holds to `value`.
  variants: [function, method, inplace]
  check:
    is_bool(mask): mask must be bool, but is {mask.dtype}
    value.dim == 0: value must be 0-dimensional, but has shape {value.shape}
  composite: where(mask, convert_checked(value, self.dtype), self)
  node: MaskedFillBackward1
  samples: ["t(3, 4), mask(4), t()"]

- helper: convert_checked(Tensor value, ScalarType dtype) -> Tensor
  body: |
    if value.dtype != dtype:
        fitted(item(value), dtype)
    return to(value, dtype)

- op: nan_to_num(Tensor self, float? nan=None, float? posinf=None, float? neginf=None) -> Tensor
  doc: Replaces NaN, by default with 0, and infinities, by default with the largest finite values.
  variants: [function, method, inplace, out]
  composite: |
    if not is_inexact(self):
        return clone(self)
    high = largest(self.dtype) if posinf is None else posinf
    low = -largest(self.dtype) if neginf is None else neginf
    return _nan_to_num(self, 0.0 if nan is None else nan, high, low)
  samples: ["special()", "special(), 1.0, 2.0, 3.0"]

- op: _nan_to_num(Tensor self, float nan_value, float posinf, float neginf) -> Tensor
  pointwise: |
    if is_complex(self):
        re = replace_non_finite(real(self), real(nan_value), real(posinf), real(neginf))
        return complex(
            re, replace_non_finite(imag(self), real(nan_value), real(posinf), real(neginf))
        )
    return replace_non_finite(self, nan_value, posinf, neginf)
  dtypes: [floating, complex]
  grad: {self: grad if isfinite(self) else 0}

- helper: replace_non_finite(Tensor x, Tensor nan_value, Tensor posinf, Tensor neginf) -> Tensor
  body: nan_value if isnan(x) else posinf if x == inf else neginf if x == -inf else x

- op: lerp.Tensor(Tensor self, Tensor end, Tensor weight) -> Tensor
  also: ["lerp.Scalar(Tensor self, Tensor end, Scalar weight) -> Tensor"]
  doc: Interpolates linearly from `self` towards `end`, by `weight`.
  variants: [function, method, inplace, out]
  pointwise: |
    span = end - self
    return self + weight * span if abs(weight) < 0.5 else end - span * (1 - weight)
  dtypes: [floating, complex]
  check:
    self.dtype == end.dtype: expected dtype {self.dtype} for end, but got {end.dtype}
    weight.dim == 0 or weight.dtype == self.dtype:
      expected dtype {self.dtype} for weight, but got {weight.dtype}
  grad:
    self: grad * conj(1 - weight)
    end: grad * conj(weight)
    weight: grad * conj(end - self)
  node: LerpBackward1

- op: addcmul(Tensor self, Tensor tensor1, Tensor tensor2, *, Scalar value=1) -> Tensor
  doc: Adds `value` times the product of `tensor1` and `tensor2` to each element.
  variants: [function, method, inplace, out]
  pointwise: self + value * tensor1 * tensor2
  dtypes: [integer, floating, complex]
  grad:
    self: grad
    tensor1: grad * conj(tensor2 * value)
    tensor2: grad * conj(tensor1 * value)
  samples: ["t(3, 4), t(4), t(3, 1), value=2"]

- op: addcdiv(Tensor self, Tensor tensor1, Tensor tensor2, *, Scalar value=1) -> Tensor
  doc: Adds `value` times the quotient of `tensor1` and `tensor2` to each element.
  variants: [function, method, inplace, out]
  pointwise: self + value * tensor1 / tensor2
  dtypes: [floating, complex]
  check: {is_inexact(tensor1) or is_inexact(tensor2): cannot divide two integer tensors}
  grad:
    self: grad
    tensor1: grad * conj(value / tensor2)
    tensor2: -grad * conj(value * tensor1 / (tensor2 * tensor2))
  samples: ["t(3, 4), t(4), t(3, 1), value=2"]

- op: float_power.Tensor_Tensor(Tensor self, Tensor exponent) -> Tensor
  also:
    - float_power.Tensor_Scalar(Tensor self, Scalar exponent) -> Tensor
    - float_power.Scalar(Scalar self, Tensor exponent) -> Tensor
  doc: As `pow`, in double precision.
  variants: [function, method, inplace, out]
  composite: |
    result_dtype = promoted_dtype(promoted_dtype(self.dtype, exponent.dtype), float64)
    return to(self, result_dtype) ** to(exponent, result_dtype)

- op: heaviside(Tensor self, Tensor values) -> Tensor
  doc: 1 for each positive element, 0 for each negative one, and `values` for each zero.
  variants: [function, method, inplace, out]
  pointwise: values if self == 0 else 1 if self > 0 else 0
  dtypes: [bool, integer, floating]
  check:
    not is_complex(self) and not is_complex(values):
      "NotImplementedError: does not support complex tensors"
    self.dtype == values.dtype: values must be {self.dtype}, but is {values.dtype}
  grad: {self: raise_no_derivative(grad), values: raise_no_derivative(grad)}

- op: deg2rad(Tensor self) -> Tensor
  doc: Converts degrees to radians.
  variants: [function, method, inplace, out]
  check: {not is_complex(self): "NotImplementedError: does not support {self.dtype}"}
  composite: self * 0.017453292519943295
  node: Deg2RadBackward0

- op: rad2deg(Tensor self) -> Tensor
  doc: Converts radians to degrees.
  variants: [function, method, inplace, out]
  check: {not is_complex(self): "NotImplementedError: does not support {self.dtype}"}
  composite: self * 57.29577951308232
  node: Rad2DegBackward0
