- section: Bits

- op: bitwise_and.Tensor(Tensor self, Tensor other) -> Tensor
  also:
    - bitwise_and.Scalar(Tensor self, Scalar other) -> Tensor
    - bitwise_and.Scalar_Tensor(Scalar self, Tensor other) -> Tensor
  doc: The bits that are set in both elements of each pair.
  operator: "&"
  variants: [function, method, inplace, out]
  pointwise: self & other
  dtypes: [bool, integer]
  grad: none

- op: bitwise_or.Tensor(Tensor self, Tensor other) -> Tensor
  also:
    - bitwise_or.Scalar(Tensor self, Scalar other) -> Tensor
    - bitwise_or.Scalar_Tensor(Scalar self, Tensor other) -> Tensor
  doc: The bits that are set in either element of each pair.
  operator: "|"
  variants: [function, method, inplace, out]
  pointwise: self | other
  dtypes: [bool, integer]
  grad: none

- op: bitwise_xor.Tensor(Tensor self, Tensor other) -> Tensor
  also:
    - bitwise_xor.Scalar(Tensor self, Scalar other) -> Tensor
    - bitwise_xor.Scalar_Tensor(Scalar self, Tensor other) -> Tensor
  doc: The bits that are set in just one element of each pair.
  operator: "^"
  variants: [function, method, inplace, out]
  pointwise: self ^ other
  dtypes: [bool, integer]
  grad: none

- op: bitwise_left_shift.Tensor(Tensor self, Tensor other) -> Tensor
  also:
    - bitwise_left_shift.Tensor_Scalar(Tensor self, Scalar other) -> Tensor
    - bitwise_left_shift.Scalar_Tensor(Scalar self, Tensor other) -> Tensor
  doc: Shifts each element left by `other` bits.
  operator: "<<"
  variants: [function, method, inplace, out]
  pointwise: shift_left(self, other)
  dtypes: [integer]
  grad: none

- op: bitwise_right_shift.Tensor(Tensor self, Tensor other) -> Tensor
  also:
    - bitwise_right_shift.Tensor_Scalar(Tensor self, Scalar other) -> Tensor
    - bitwise_right_shift.Scalar_Tensor(Scalar self, Tensor other) -> Tensor
  doc: Shifts each element right by `other` bits, and keeps its sign.
  operator: ">>"
  variants: [function, method, inplace, out]
  pointwise: shift_right(self, other)
  dtypes: [integer]
  grad: none

- op: bitwise_not(Tensor self) -> Tensor
  doc: Flips each element's bits.
  operator: ~x
  variants: [function, method, inplace, out]
  pointwise: not self if is_bool(self) else ~self
  dtypes: [bool, integer]
  grad: none
