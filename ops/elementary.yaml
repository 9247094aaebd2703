- section: Elementary functions

- op: exp(Tensor self) -> Tensor
  doc: e to the power of each element.
  variants: [function, method, inplace, out]
  pointwise: exp(self)
  promote: int_to_float
  grad: {self: grad * conj(result)}

- op: exp2(Tensor self) -> Tensor
  doc: 2 to the power of each element.
  variants: [function, method, inplace, out]
  pointwise: exp2(self)
  promote: int_to_float
  grad: {self: grad * conj(result) * 0.6931471805599453}

- op: expm1(Tensor self) -> Tensor
  doc: e to the power of each element, less 1. Accurate near 0.
  variants: [function, method, inplace, out]
  pointwise: expm1(self)
  promote: int_to_float
  grad: {self: grad * conj(result + 1)}

- op: log(Tensor self) -> Tensor
  doc: The natural logarithm of each element.
  variants: [function, method, inplace, out]
  pointwise: log(self)
  promote: int_to_float
  grad: {self: grad / conj(self)}

- op: log2(Tensor self) -> Tensor
  doc: The logarithm to base 2 of each element.
  variants: [function, method, inplace, out]
  pointwise: log2(self)
  promote: int_to_float
  grad: {self: grad / (conj(self) * 0.6931471805599453)}

- op: log10(Tensor self) -> Tensor
  doc: The logarithm to base 10 of each element.
  variants: [function, method, inplace, out]
  pointwise: log10(self)
  promote: int_to_float
  grad: {self: grad / (conj(self) * 2.302585092994046)}

- op: log1p(Tensor self) -> Tensor
  doc: The natural logarithm of 1 plus each element. Accurate near 0.
  variants: [function, method, inplace, out]
  pointwise: log1p(self)
  promote: int_to_float
  grad: {self: grad / conj(self + 1)}

- op: logaddexp(Tensor self, Tensor other) -> Tensor
  doc: The logarithm of the sum of the exponentials of each pair, without overflow.
  variants: [function, method, out]
  pointwise: |
    larger = self if real(self) > real(other) else other
    smaller = other if real(self) > real(other) else self
    return (
        larger
        if isinf(real(larger)) and real(self) == real(other)
        else larger + log1p(exp(smaller - larger))
    )
  dtypes: [floating, complex]
  grad: {self: grad / conj(1 + exp(other - self)), other: grad / conj(1 + exp(self - other))}

- op: sqrt(Tensor self) -> Tensor
  doc: The square root of each element.
  variants: [function, method, inplace, out]
  pointwise: sqrt(self)
  promote: int_to_float
  grad: {self: grad / (2 * conj(result))}

- op: rsqrt(Tensor self) -> Tensor
  doc: One over the square root of each element.
  variants: [function, method, inplace, out]
  pointwise: 1 / sqrt(self)
  promote: int_to_float
  grad: {self: -0.5 * grad * conj(result * result * result)}

- op: hypot(Tensor self, Tensor other) -> Tensor
  doc: The length of the hypotenuse for each pair of sides.
  variants: [function, method, inplace, out]
  pointwise: hypot(self, other)
  dtypes: [floating]
  grad: {self: grad * self / result, other: grad * other / result}

- op: sin(Tensor self) -> Tensor
  doc: The sine of each element.
  variants: [function, method, inplace, out]
  pointwise: sin(self)
  promote: int_to_float
  grad: {self: grad * conj(cos(self))}

- op: cos(Tensor self) -> Tensor
  doc: The cosine of each element.
  variants: [function, method, inplace, out]
  pointwise: cos(self)
  promote: int_to_float
  grad: {self: grad * -conj(sin(self))}

- op: tan(Tensor self) -> Tensor
  doc: The tangent of each element.
  variants: [function, method, inplace, out]
  pointwise: tan(self)
  promote: int_to_float
  grad: {self: grad * conj(1 + result * result)}

- op: asin(Tensor self) -> Tensor
  doc: The inverse sine of each element.
  aliases: [arcsin]
  variants: [function, method, inplace, out]
  pointwise: asin(self)
  promote: int_to_float
  grad: {self: grad * conj(rsqrt(1 - self * self))}

- op: acos(Tensor self) -> Tensor
  doc: The inverse cosine of each element.
  aliases: [arccos]
  variants: [function, method, inplace, out]
  pointwise: acos(self)
  promote: int_to_float
  grad: {self: grad * -conj(rsqrt(1 - self * self))}

- op: atan(Tensor self) -> Tensor
  doc: The inverse tangent of each element.
  aliases: [arctan]
  variants: [function, method, inplace, out]
  pointwise: atan(self)
  promote: int_to_float
  grad: {self: grad / conj(self * self + 1)}

- op: atan2(Tensor self, Tensor other) -> Tensor
  doc: The angle of each point whose y is `self` and whose x is `other`.
  aliases: [arctan2]
  variants: [function, method, inplace, out]
  pointwise: atan2(self, other)
  dtypes: [floating]
  promote: int_to_float
  grad:
    self: 0 if self == 0 and other == 0 else grad * other * (1 / (self * self + other * other))
    other: 0 if self == 0 and other == 0 else grad * -self * (1 / (self * self + other * other))

- op: sinh(Tensor self) -> Tensor
  doc: The hyperbolic sine of each element.
  variants: [function, method, inplace, out]
  pointwise: sinh(self)
  promote: int_to_float
  grad: {self: grad * conj(cosh(self))}

- op: cosh(Tensor self) -> Tensor
  doc: The hyperbolic cosine of each element.
  variants: [function, method, inplace, out]
  pointwise: cosh(self)
  promote: int_to_float
  grad: {self: grad * conj(sinh(self))}

- op: tanh(Tensor self) -> Tensor
  doc: The hyperbolic tangent of each element.
  variants: [function, method, inplace, out]
  pointwise: tanh(self)
  promote: int_to_float
  grad: {self: "_tanh_backward(grad, result)"}

# These two are ops so that, as in PyTorch, they round only once in half precision.
- op: _tanh_backward(Tensor grad_output, Tensor output) -> Tensor
  pointwise: grad_output * conj(1 - output * output)
  dtypes: [floating, complex]
  grad: {grad_output: grad * (1 - output * output), output: conj(grad * output) * -2 * grad_output}

- op: _sigmoid_backward(Tensor grad_output, Tensor output) -> Tensor
  pointwise: grad_output * conj(output * (1 - output))
  dtypes: [floating, complex]
  grad:
    grad_output: grad * (output * (1 - output))
    output: conj(grad * (1 - 2 * output)) * grad_output

- op: asinh(Tensor self) -> Tensor
  doc: The inverse hyperbolic sine of each element.
  aliases: [arcsinh]
  variants: [function, method, inplace, out]
  pointwise: asinh(self)
  promote: int_to_float
  grad: {self: grad * conj(rsqrt(self * self + 1))}

- op: acosh(Tensor self) -> Tensor
  doc: The inverse hyperbolic cosine of each element.
  aliases: [arccosh]
  variants: [function, method, inplace, out]
  pointwise: acosh(self)
  promote: int_to_float
  grad:
    self: |
      return grad * (
          conj(rsqrt(self + 1) * rsqrt(self - 1)) if is_complex(self) else rsqrt(self * self - 1)
      )

- op: atanh(Tensor self) -> Tensor
  doc: The inverse hyperbolic tangent of each element.
  aliases: [arctanh]
  variants: [function, method, inplace, out]
  pointwise: atanh(self)
  promote: int_to_float
  grad: {self: grad / conj(1 - self * self)}

- op: erf(Tensor self) -> Tensor
  doc: The error function of each element.
  variants: [function, method, inplace, out]
  pointwise: erf(self)
  dtypes: [floating]
  promote: int_to_float
  grad: {self: 1.1283791670955126 * exp(-self * self) * grad}

- op: erfc(Tensor self) -> Tensor
  doc: 1 less the error function of each element. Accurate for large ones.
  variants: [function, method, inplace, out]
  pointwise: erfc(self)
  dtypes: [floating]
  promote: int_to_float
  grad: {self: -1.1283791670955126 * exp(-self * self) * grad}

- op: sigmoid(Tensor self) -> Tensor
  doc: The logistic function of each element.
  variants: [function, method, inplace, out]
  pointwise: 1 / (1 + exp(-self))
  promote: int_to_float
  grad: {self: "_sigmoid_backward(grad, result)"}

- op: relu(Tensor self) -> Tensor
  doc: Replaces each negative element with zero.
  variants: [function, method, inplace]
  pointwise: 0 if self < 0 else self
  dtypes: [integer, floating]
  grad: {self: 0 if result <= 0 else grad}
  attach_grad: true

- op: logit(Tensor self, float? eps=None) -> Tensor
  doc: >
    The inverse of `sigmoid`. With `eps`, each element is first brought at least that far from 0 and
    1.
  variants: [function, method, inplace, out]
  pointwise: |
    low = -inf if eps is None or eps < 0 else eps
    x = low if self < low else 1 - low if self > 1 - low else self
    return log(x / (1 - x))
  dtypes: [floating]
  promote: int_to_float
  grad:
    self: |
      is_unclamped = eps is None or eps < 0
      low, outside = 0 if is_unclamped else eps, nan if is_unclamped else 0
      return grad / (self * (1 - self)) if self >= low and self <= 1 - low else outside
  samples: ["t(3, 4), 0.1"]

- op: xlogy.Tensor(Tensor self, Tensor other) -> Tensor
  also:
    - xlogy.Scalar_Other(Tensor self, Scalar other) -> Tensor
    - xlogy.Scalar_Self(Scalar self, Tensor other) -> Tensor
  doc: Each element times the logarithm of `other`, where 0 times anything but NaN is 0.
  variants: [function, method, inplace, out]
  pointwise: 0 if self == 0 and not isnan(other) else self * log(other)
  dtypes: [floating]
  promote: int_to_float
  grad:
    self: 0 if self == 0 and other <= 0 else xlogy(grad, other)
    other: grad * self / other
