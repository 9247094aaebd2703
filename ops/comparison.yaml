- section: Comparison and logic

- op: eq.Tensor(Tensor self, Tensor other) -> Tensor
  also: ["eq.Scalar(Tensor self, Scalar other) -> Tensor"]
  doc: Whether each element equals `other`.
  operator: ==
  variants: [function, method, inplace, out]
  pointwise: self == other
  promote: compare
  result: bool
  grad: none

- op: ne.Tensor(Tensor self, Tensor other) -> Tensor
  also: ["ne.Scalar(Tensor self, Scalar other) -> Tensor"]
  doc: Whether each element differs from `other`.
  aliases: [not_equal]
  operator: "!="
  variants: [function, method, inplace, out]
  pointwise: self != other
  promote: compare
  result: bool
  grad: none

- op: lt.Tensor(Tensor self, Tensor other) -> Tensor
  also: ["lt.Scalar(Tensor self, Scalar other) -> Tensor"]
  doc: Whether each element is less than `other`.
  aliases: [less]
  operator: <
  variants: [function, method, inplace, out]
  pointwise: self < other
  dtypes: [bool, integer, floating]
  promote: compare
  result: bool
  grad: none

- op: le.Tensor(Tensor self, Tensor other) -> Tensor
  also: ["le.Scalar(Tensor self, Scalar other) -> Tensor"]
  doc: Whether each element is at most `other`.
  aliases: [less_equal]
  operator: <=
  variants: [function, method, inplace, out]
  pointwise: self <= other
  dtypes: [bool, integer, floating]
  promote: compare
  result: bool
  grad: none

- op: gt.Tensor(Tensor self, Tensor other) -> Tensor
  also: ["gt.Scalar(Tensor self, Scalar other) -> Tensor"]
  doc: Whether each element is greater than `other`.
  aliases: [greater]
  operator: ">"
  variants: [function, method, inplace, out]
  pointwise: self > other
  dtypes: [bool, integer, floating]
  promote: compare
  result: bool
  grad: none

- op: ge.Tensor(Tensor self, Tensor other) -> Tensor
  also: ["ge.Scalar(Tensor self, Scalar other) -> Tensor"]
  doc: Whether each element is at least `other`.
  aliases: [greater_equal]
  operator: ">="
  variants: [function, method, inplace, out]
  pointwise: self >= other
  dtypes: [bool, integer, floating]
  promote: compare
  result: bool
  grad: none

- op: isnan(Tensor self) -> Tensor
  doc: Whether each element is NaN.
  go: ["IsNaN(self)"]
  pointwise: isnan(self)
  result: bool
  grad: none

- op: isinf(Tensor self) -> Tensor
  doc: Whether each element is infinite.
  go: ["IsInf(self)"]
  pointwise: isinf(self)
  result: bool
  grad: none

- op: isfinite(Tensor self) -> Tensor
  doc: Whether each element is neither infinite nor NaN.
  go: ["IsFinite(self)"]
  pointwise: isfinite(self)
  result: bool
  grad: none

- op: isposinf(Tensor self) -> Tensor
  doc: Whether each element is plus infinity.
  go: ["IsPosInf(self)"]
  variants: [function, method, out]
  check: {not is_complex(self): "TypeError: does not support {self.dtype}"}
  pointwise: isinf(self) and self > 0
  dtypes: [bool, integer, floating]
  result: bool
  grad: none

- op: isneginf(Tensor self) -> Tensor
  doc: Whether each element is minus infinity.
  go: ["IsNegInf(self)"]
  variants: [function, method, out]
  check: {not is_complex(self): "TypeError: does not support {self.dtype}"}
  pointwise: isinf(self) and self < 0
  dtypes: [bool, integer, floating]
  result: bool
  grad: none

- op: isreal(Tensor self) -> Tensor
  doc: Whether each element has no imaginary part.
  go: ["IsReal(self)"]
  pointwise: imag(self) == 0
  result: bool
  grad: none

- op: signbit(Tensor self) -> Tensor
  doc: Whether each element has its sign bit set.
  variants: [function, method, out]
  pointwise: signbit(self) if is_floating(self) else self < 0
  dtypes: [bool, integer, floating]
  result: bool
  grad: none

- op: isclose(Tensor self, Tensor other, float rtol=1e-05, float atol=1e-08,
      bool equal_nan=False) -> Tensor
  doc: Whether each element is within `atol` plus `rtol` times the size of `other`, of `other`.
  go: ["IsClose(self, other, rtol, atol)"]
  check:
    self.dtype == other.dtype: "{self.dtype} did not match {other.dtype}"
    rtol >= 0 and atol >= 0: rtol and atol must not be negative, but are {rtol} and {atol}
  composite: |
    return (
        self == other
        if rtol == 0 and atol == 0 and not equal_nan
        else _isclose(self, other, rtol, atol, equal_nan)
    )
  samples:
    - coarse(3, 4), coarse(4)
    - t(3, 4), t(4), 0.5, 0.25
    - special(), special(), equal_nan=True

- op: _isclose(Tensor self, Tensor other, float rtol, float atol, bool equal_nan) -> Tensor
  pointwise: |
    distance = abs(self - other)
    is_within_tolerance = isfinite(distance) and distance <= real(atol) + abs(rtol * other)
    return self == other or is_within_tolerance or (equal_nan and isnan(self) and isnan(other))
  promote: int_to_float
  result: bool
  grad: none

- op: allclose(Tensor self, Tensor other, float rtol=1e-05, float atol=1e-08,
      bool equal_nan=False) -> bool
  doc: Whether `isclose` holds for every element.
  go: ["AllClose(self, other, rtol, atol)"]
  composite: is_nonzero(_all(isclose(self, other, rtol, atol, equal_nan)))
  samples: ["t(3), t(3)", "t(3), t(3), 0.5, 99.0"]

- op: logical_and(Tensor self, Tensor other) -> Tensor
  doc: Whether both elements of each pair are non-zero.
  operator: and
  variants: [function, method, inplace, out]
  pointwise: self and other
  promote: bool
  grad: none

- op: logical_or(Tensor self, Tensor other) -> Tensor
  doc: Whether either element of each pair is non-zero.
  operator: or
  variants: [function, method, inplace, out]
  pointwise: self or other
  promote: bool
  grad: none

- op: logical_xor(Tensor self, Tensor other) -> Tensor
  doc: Whether just one element of each pair is non-zero.
  variants: [function, method, inplace, out]
  pointwise: self != other
  promote: bool
  grad: none

- op: logical_not(Tensor self) -> Tensor
  doc: Whether each element is zero.
  operator: not
  variants: [function, method, inplace, out]
  pointwise: not self
  promote: bool
  grad: none

- op: equal(Tensor self, Tensor other) -> bool
  doc: Whether two tensors have the same shape and the same elements.
  composite: self.shape == other.shape and not bool(item(_any(self != other)))
  samples: ["t(3), t(3)", "t(0), t(0)", "t(2), t(3)"]

- op: is_nonzero(Tensor self) -> bool
  doc: Whether the one element of the tensor is not zero.
  check: {self.numel == 1: "the truth of a tensor with {self.numel} elements is ambiguous"}
  composite: bool(item(self))
  samples: ["t(1, 1)", "coarse()"]
