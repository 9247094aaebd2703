# A user's own ops. The first is the one that every language differentiates. The rest have the
# types, names and docs that a binding is likeliest to get wrong.

- op: soft_ramp(Tensor self, float sharpness=2) -> Tensor
  doc: "A smooth ramp. \"Quotes\", 'quotes', */, /*, `ticks`, ${this}, {{ that }} and \\ stay text."
  variants: [function, method, inplace, out]
  pointwise: log(1 + exp(sharpness * self)) / sharpness
  dtypes: [floating]
  grad: {self: grad / (1 + exp(-sharpness * self))}

- op: count_given(Tensor self, str word='é"', str? other_word=None, Scalar? number=None, float? ratio=None, bool? flag=None, int? whole=7, int[2] pair=3) -> int
  doc: One decimal digit for each argument.
  variants: [function, method]
  composite: |
    del self
    words = (0 if word == "é\"" else 1000000) + (0 if other_word is None else 100000)
    numbers = (0 if number is None else 10000) + (0 if ratio is None else 1000)
    return words + numbers + (0 if flag is None else 100) + (0 if whole is None else 10 * whole) + pair[1]

- op: both_signs(Tensor self) -> (Tensor plus, Tensor minus)
  doc: Two results.
  variants: [function, method, out]
  composite: (abs(self), -abs(self))

- op: scope(Tensor self) -> ScalarType
  doc: Go has a type of this name, and JavaScript a function.
  composite: self.dtype

- op: dispose(Tensor tensor, Tensor self, float var, float func, float c) -> float
  doc: JavaScript has a method of this name, and the arguments' names are taken too.
  composite: |
    del tensor, self
    return var + func + c

- op: exp_options(Tensor self, int type=1) -> Tensor
  doc: The struct of another op's optional arguments could have this name in Go.
  composite: self * type

- op: exp_out_(Tensor(a!) self) -> ()
  doc: No result.
  variants: [method]
  kernel: exp_(self)
  grad: none

- op: mulScalar(Tensor self) -> bool
  doc: In Go an overload of mul has this name.
  composite: self.dim == 1
