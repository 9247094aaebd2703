- section: Complex numbers

- op: complex(Tensor real, Tensor imag) -> Tensor
  doc: Complex numbers from their real and imaginary parts.
  variants: [function, out]
  pointwise: complex(real, imag)
  dtypes: [floating]
  result: complex
  check:
    is_floating(real) and is_floating(imag) and real.dtype != bfloat16 and imag.dtype != bfloat16:
      "NotImplementedError: not implemented for {real.dtype} and {imag.dtype}"
    real.dtype == imag.dtype: real is {real.dtype}, but imag is {imag.dtype}
    real.dtype != float16: "NotImplementedError: not implemented for float16"
  grad: {real: real(grad), imag: imag(grad)}

- op: angle(Tensor self) -> Tensor
  doc: The angle of each element in the complex plane, in radians.
  variants: [function, method, out]
  pointwise: |
    if is_complex(self):
        return atan2(imag(self), real(self))
    return self if isnan(self) else pi if signbit(self) else 0
  promote: int_to_float
  result: real
  grad:
    self: |
      if not is_complex(self):
          return 0
      return 0 if self == 0 else grad * complex(-imag(self), real(self)) / (abs(self) * abs(self))

- op: conj_physical(Tensor self) -> Tensor
  doc: The complex conjugate, computed at once.
  variants: [function, method, inplace, out]
  composite: clone(conj(self)) if is_complex(self) else self

- op: polar(Tensor abs, Tensor angle) -> Tensor
  doc: Complex numbers from their sizes and angles.
  variants: [function, out]
  check:
    is_floating(abs) and is_floating(angle) and abs.dtype != bfloat16 and angle.dtype != bfloat16:
      "NotImplementedError: not implemented for {abs.dtype} and {angle.dtype}"
    abs.dtype == angle.dtype: abs is {abs.dtype}, but angle is {angle.dtype}
  composite: complex(abs * cos(angle), abs * sin(angle))
  node: PolarBackward0
  samples: ["t(3, 4).abs(), t(4)"]
