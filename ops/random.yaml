- section: Random numbers

- op: uniform(Tensor self, float from=0, float to=1, *, Generator? generator=None) -> Tensor
  doc: Fills the tensor with numbers drawn evenly from `from` up to `to`.
  variants: [inplace]
  kernel: fill_uniform(like(out, self), from_, to, generator)
  grad: {self: 0}
  samples: ["t(3, 4), -2.0, 3.0"]

- op: normal_(Tensor(a!) self, float mean=0, float std=1,
      *, Generator? generator=None) -> Tensor(a!)
  doc: Fills the tensor with numbers drawn from a normal distribution.
  variants: [method]
  composite: normal_functional_(self, mean, std, generator=generator)
  samples: ["t(3, 4), 1.0, 2.0", "t(5, 7)"]

- op: normal_functional(Tensor self, float mean=0, float std=1,
      *, Generator? generator=None) -> Tensor
  doc: A tensor of the same shape, drawn from a normal distribution.
  variants: []
  kernel: fill_normal(like(out, self), mean, std, generator)
  grad: {self: 0}

- op: rand.generator(int[] size, *, Generator? generator, ScalarType? dtype=None,
      Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  also:
    - rand(int[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
  doc: Numbers drawn evenly from 0 up to 1.
  js: ["rand(size, requires_grad, device)"]
  variants: [function, out]
  kernel: |
    fill_uniform(allocate(out, size, dtype, layout, device, pin_memory, None), 0, 1, generator)
  samples: ["[3, 4], generator=None", "[700], generator=None, dtype=dtype"]

- op: randn.generator(int[] size, *, Generator? generator, ScalarType? dtype=None,
      Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  also:
    - randn(int[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
  doc: Numbers drawn from the standard normal distribution.
  go: ["RandN(size, options)"]
  js: ["randn(size, requires_grad, device)"]
  variants: [function, out]
  kernel: fill_normal(allocate(out, size, dtype, layout, device, pin_memory, None), 0, 1, generator)
  samples: ["[3, 4], generator=None", "[700], generator=None, dtype=dtype"]

- op: randint.low_generator(int low, int high, int[] size, *, Generator? generator,
      ScalarType? dtype=long, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
  also:
    - randint.low(int low, int high, int[] size, *, ScalarType? dtype=long, Layout? layout=None,
      Device? device=None, bool? pin_memory=None) -> Tensor
  doc: Whole numbers drawn evenly from `low` up to `high`, which is left out.
  go: ["RandInt(size, low, high, options)"]
  js: ["randint(low, high, size, requires_grad, device, dtype=float32)"]
  variants: [function, out]
  kernel: |
    result_dtype = factory_dtype(out, dtype, int64)
    return fill_integers(
        allocate(out, size, result_dtype, layout, device, pin_memory, None), low, high, generator
    )
  samples:
    - -5, 5, [3, 4], generator=None
    - 0, 2, [9], generator=None, dtype=dtype
    - 0, 2**40, [9], generator=None

- op: randint.generator(int high, int[] size, *, Generator? generator, ScalarType? dtype=long,
      Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  also:
    - randint(int high, int[] size, *, ScalarType? dtype=long, Layout? layout=None,
      Device? device=None, bool? pin_memory=None) -> Tensor
  doc: Whole numbers drawn evenly from 0 up to `high`, which is left out.
  variants: [function, out]
  composite: |
    return randint(
        0, high, size, generator=generator, dtype=dtype, layout=layout, device=device,
        pin_memory=pin_memory,
    )
  samples: ["10, [3, 4], generator=None"]

- op: randperm.generator(int n, *, Generator? generator, ScalarType? dtype=long,
      Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
  also:
    - randperm(int n, *, ScalarType? dtype=long, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
  doc: The whole numbers below `n`, shuffled.
  variants: [function, out]
  kernel: |
    result_dtype = factory_dtype(out, dtype, int64)
    return fill_permutation(
        allocate(out, [n], result_dtype, layout, device, pin_memory, None), generator
    )
  samples: ["20, generator=None", "0, generator=None"]

- op: rand_like.generator(Tensor self, *, Generator? generator, ScalarType? dtype=None,
      Layout? layout=None, Device? device=None, bool? pin_memory=None,
      MemoryFormat? memory_format=None) -> Tensor
  also:
    - rand_like(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
  doc: A tensor of the same shape, drawn evenly from 0 up to 1.
  go: ["RandLike(self)"]
  variants: [function]
  kernel: |
    return fill_uniform(
        allocate_like(self, dtype, layout, device, pin_memory, memory_format), 0, 1, generator
    )
  grad: none
  samples: ["t(3, 4), generator=None"]

- op: randn_like.generator(Tensor self, *, Generator? generator, ScalarType? dtype=None,
      Layout? layout=None, Device? device=None, bool? pin_memory=None,
      MemoryFormat? memory_format=None) -> Tensor
  also:
    - randn_like(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
  doc: A tensor of the same shape, drawn from the standard normal distribution.
  go: ["RandNLike(self)"]
  variants: [function]
  kernel: |
    return fill_normal(
        allocate_like(self, dtype, layout, device, pin_memory, memory_format), 0, 1, generator
    )
  grad: none
  samples: ["t(3, 4), generator=None", "t(5, 7), generator=None"]

- op: randint_like.low_generator_dtype(Tensor self, int low, int high, *, Generator? generator,
      ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None,
      MemoryFormat? memory_format=None) -> Tensor
  also:
    - randint_like.low_dtype(Tensor self, int low, int high, *, ScalarType? dtype=None,
      Layout? layout=None, Device? device=None, bool? pin_memory=None,
      MemoryFormat? memory_format=None) -> Tensor
  doc: >
    A tensor of the same shape, of whole numbers drawn evenly from `low` up to `high`, which is left
    out.
  go: ["RandIntLike(self, low, high)"]
  variants: [function]
  kernel: |
    return fill_integers(
        allocate_like(self, dtype, layout, device, pin_memory, memory_format), low, high, generator
    )
  grad: none
  samples: ["t(3, 4), 0, 2, generator=None"]

- op: randint_like.generator(Tensor self, int high, *, Generator? generator, ScalarType? dtype=None,
      Layout? layout=None, Device? device=None, bool? pin_memory=None,
      MemoryFormat? memory_format=None) -> Tensor
  also:
    - randint_like(Tensor self, int high, *, ScalarType? dtype=None, Layout? layout=None,
      Device? device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
  doc: "`low` is 0 by default."
  variants: [function]
  composite: |
    return randint_like(
        self, 0, high, generator=generator, dtype=dtype, layout=layout, device=device,
        pin_memory=pin_memory, memory_format=memory_format,
    )
  samples: ["t(3, 4), 2, generator=None"]

- op: randint_like.Tensor_generator(Tensor self, Tensor high, *, Generator? generator,
      ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None,
      MemoryFormat? memory_format=None) -> Tensor
  also:
    - randint_like.Tensor(Tensor self, Tensor high, *, ScalarType? dtype=None, Layout? layout=None,
      Device? device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor
  doc: "`low` is 0 by default."
  variants: [function]
  check: {high.dim == 0: "high must be 0-dimensional, but has shape {high.shape}"}
  composite: |
    return randint_like(
        self, 0, int(item(high)), generator=generator, dtype=dtype, layout=layout, device=device,
        pin_memory=pin_memory, memory_format=memory_format,
    )
  samples: ["t(3, 4), index(1) + 2, generator=None"]

- op: random.from(Tensor self, int from, int? to, *, Generator? generator=None) -> Tensor
  doc: >
    Fills the tensor with whole numbers drawn evenly from `from` up to `to`, which is left out. By
    default they run from 0 as far as the dtype holds every whole number.
  variants: [inplace]
  kernel: |
    if to is None:
        return fill_integers_from(like(out, self), from_, generator)
    return fill_integers(like(out, self), from_, to, generator)
  grad: {self: 0}
  samples: ["t(3, 4), 0, 2", "t(3, 4), 0, None"]

- op: random.to(Tensor self, int to, *, Generator? generator=None) -> Tensor
  doc: >
    Fills the tensor with whole numbers drawn evenly from `from` up to `to`, which is left out. By
    default they run from 0 as far as the dtype holds every whole number.
  variants: [inplace]
  composite: random(self, 0, to, generator=generator)
  node: RandomBackward1
  samples: ["t(3, 4), 2"]

- op: random(Tensor self, *, Generator? generator=None) -> Tensor
  doc: >
    Fills the tensor with whole numbers drawn evenly from `from` up to `to`, which is left out. By
    default they run from 0 as far as the dtype holds every whole number.
  variants: [inplace]
  kernel: fill_integers_from(like(out, self), None, generator)
  grad: {self: 0}
  node: RandomBackward2
  samples: ["t(3, 4)"]

- op: exponential(Tensor self, float lambd=1, *, Generator? generator=None) -> Tensor
  doc: Fills the tensor with numbers drawn from the exponential distribution of rate `lambd`.
  variants: [inplace]
  kernel: fill_exponential(like(out, self), lambd, generator)
  grad: {self: 0}
  samples: ["t(3, 4), 2.0"]

- op: normal.float_float(float mean, float std, int[] size, *, Generator? generator=None,
      ScalarType? dtype=None, Layout? layout=None, Device? device=None,
      bool? pin_memory=None) -> Tensor
  doc: Numbers drawn from normal distributions with the given means and standard deviations.
  variants: [function, out]
  kernel: |
    fill_normal(allocate(out, size, dtype, layout, device, pin_memory, None), mean, std, generator)
  samples: ["1.0, 2.0, [5, 7]"]

- op: normal.Tensor_float(Tensor mean, float std=1, *, Generator? generator=None) -> Tensor
  doc: Numbers drawn from normal distributions with the given means and standard deviations.
  variants: [function, out]
  kernel: |
    add_(fill_normal(empty_like(mean, memory_format=contiguous_format), 0, std, generator), mean)
  grad: {mean: zeros_like(grad)}
  node: NormalBackward1
  samples: ["t(5, 7), 2.0"]

- op: normal.float_Tensor(float mean, Tensor std, *, Generator? generator=None) -> Tensor
  doc: Numbers drawn from normal distributions with the given means and standard deviations.
  variants: [function, out]
  kernel: |
    add_(fill_scaled_normal(empty_like(std, memory_format=contiguous_format), std, generator), mean)
  grad: {std: zeros_like(grad)}
  node: NormalBackward2
  samples: ["1.0, t(5, 7).abs()"]

- op: normal.Tensor_Tensor(Tensor mean, Tensor std, *, Generator? generator=None) -> Tensor
  doc: Numbers drawn from normal distributions with the given means and standard deviations.
  variants: [function, out]
  kernel: |
    output = empty(broadcast_shapes(mean.shape, std.shape), dtype=mean.dtype, device=mean.device)
    return add_(fill_scaled_normal(output, std, generator), mean)
  grad: {mean: zeros_like(grad), std: zeros_like(grad)}
  node: NormalBackward3
  samples: ["t(5, 1), t(7).abs()"]

- helper: fill_scaled_normal(Tensor output, Tensor std, Generator? generator) -> Tensor
  body: |
    assert not is_complex(std), "std must not be complex"
    assert std.numel == 0 or item(min(std)) >= 0, "expects all elements of std >= 0.0"
    return mul_(fill_normal(output, 0, 1, generator), std)

- op: _bernoulli_threshold(Tensor self, Tensor p) -> Tensor
  pointwise: |
    assert p >= 0 and p <= 1, "expects probabilities from 0 to 1"
    return 1 if self < p else 0
  dtypes: [floating]
  grad: none
  samples: ["t(3), t(3).sigmoid()"]

- op: bernoulli.Tensor(Tensor self, Tensor p, *, Generator? generator=None) -> Tensor
  doc: Each element is 1 with probability `p`, and otherwise 0.
  variants: []
  kernel: |
    assert is_floating(p), NotImplementedError(
        f"not implemented for probabilities of dtype {p.dtype}"
    )
    return fill_bernoulli_tensor(like(out, self), p, generator)
  grad: {self: 0, p: zeros_like(grad)}
  node: BernoulliBackward1
  samples: ["t(3, 4), t(4).sigmoid()"]

- helper: fill_bernoulli_tensor(Tensor output, Tensor p, Generator? generator) -> Tensor
  body: |
    assert not is_complex(output), NotImplementedError(f"not implemented for {output.dtype}")
    uniform_samples = fill_uniform(
        empty_like(output, dtype=compute_dtype(p.dtype)), 0, 1, generator
    )
    return copy_into(output, _bernoulli_threshold_(uniform_samples, p))

- op: bernoulli(Tensor self, *, Generator? generator=None) -> Tensor
  doc: Each element is 1 with the probability that `self` gives for it, and otherwise 0.
  variants: [function, method, out]
  composite: bernoulli.Tensor(contiguous(self), self, generator=generator)
  samples: ["t(3, 4).sigmoid()"]

- op: bernoulli.p(Tensor self, float p, *, Generator? generator=None) -> Tensor
  doc: Each element is 1 with probability `p`, and otherwise 0.
  composite: |
    bernoulli.Tensor(contiguous(self), make_probability_tensor(self, p), generator=generator)
  samples: ["t(3, 4), 0.3"]

- helper: make_probability_tensor(Tensor self, float p) -> Tensor
  body: |
    assert 0 <= p <= 1, f"expects p to be in [0, 1], but got {p}"
    return new_full(self, [], p, dtype=float64)

- op: bernoulli_.Tensor(Tensor(a!) self, Tensor p, *, Generator? generator=None) -> Tensor(a!)
  doc: Sets each element to 1 with probability `p`, and otherwise to 0.
  variants: [method]
  composite: copy_(self, bernoulli.Tensor(self, p, generator=generator))
  samples: ["t(3, 4), t(4).sigmoid()"]

- op: bernoulli_.float(Tensor(a!) self, float p=0.5, *, Generator? generator=None) -> Tensor(a!)
  doc: Sets each element to 1 with probability `p`, and otherwise to 0.
  variants: [method]
  composite: |
    copy_(self, bernoulli.Tensor(self, make_probability_tensor(self, p), generator=generator))
  samples: ["t(3, 4), 0.3"]

- op: multinomial(Tensor self, int num_samples, bool replacement=False,
      *, Generator? generator=None) -> Tensor
  doc: Draws `num_samples` indices from each row, with chances in proportion to its elements.
  variants: [function, method, out]
  kernel: |
    assert self.dim == 1 or self.dim == 2, f"expects 1 or 2 dimensions, but got shape {self.shape}"
    assert is_floating(self), f"expects floating-point weights, but got {self.dtype}"
    assert num_samples > 0, f"num_samples must be positive, but is {num_samples}"
    factory_dtype(out, int64, int64)
    count = size(self, -1)
    assert count > 0 and (replacement or num_samples <= count), (
        f"cannot draw {num_samples} samples from {count} categories"
    )
    shape = self.shape[:-1] + [num_samples]
    if self.numel == 0:
        return new_zeros(self, shape, dtype=int64)
    row_max = amax(self, [-1])
    assert item(min(self)) >= 0 and item(max(row_max)) < inf, (
        "the weights contain inf, nan or an element < 0"
    )
    assert item(min(row_max)) > 0, "the weights of a row are all 0"
    if replacement and num_samples > 1:
        totals = cumsum(self, -1, dtype=float64)
        uniform_samples = fill_uniform(
            empty(shape, dtype=float64, device=self.device), 0, 1, generator
        )
        return insertion_points(totals / narrow(totals, -1, count - 1, 1), uniform_samples, True)
    # Exponential race: the categories with the largest weight / Exp(1) are the samples.
    keys = self / fill_exponential(empty_like(self, dtype=compute_dtype(self.dtype)), 1, generator)
    return argmax(keys, -1, True) if num_samples == 1 else topk(keys, num_samples)[1]
  grad: none
  samples: ["t(9).sigmoid(), 3", "t(3, 9).sigmoid(), 1", "t(3, 4).sigmoid(), 9, True"]
