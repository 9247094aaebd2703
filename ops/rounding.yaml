- section: Rounding

- op: floor(Tensor self) -> Tensor
  doc: Rounds each element down.
  variants: [function, method, inplace, out]
  pointwise: floor(self) if is_floating(self) else self
  dtypes: [integer, floating]
  grad: {self: 0}

- op: ceil(Tensor self) -> Tensor
  doc: Rounds each element up.
  variants: [function, method, inplace, out]
  pointwise: ceil(self) if is_floating(self) else self
  dtypes: [integer, floating]
  grad: {self: 0}

- op: trunc(Tensor self) -> Tensor
  doc: Rounds each element towards zero.
  aliases: [fix]
  variants: [function, method, inplace, out]
  pointwise: trunc(self) if is_floating(self) else self
  dtypes: [integer, floating]
  grad: {self: 0}

- op: round(Tensor self) -> Tensor
  doc: Rounds each element to the nearest whole number. Halves go to the even one.
  variants: [function, method, inplace, out]
  pointwise: round(self) if is_floating(self) else self
  dtypes: [integer, floating]
  grad: {self: 0}

- op: round.decimals(Tensor self, *, int decimals) -> Tensor
  doc: Rounds each element to `decimals` places, which may be negative.
  variants: [function, method, inplace, out]
  composite: |
    if decimals == 0:
        return round(self)
    return _round(self, 10 ** abs(decimals), decimals < 0)
  node: RoundBackward1
  samples: ["t(3, 4), decimals=1", "t(3, 4), decimals=-1"]

- op: _round(Tensor self, float scale, bool has_negative_decimals) -> Tensor
  pointwise: round(self / scale) * scale if has_negative_decimals else round(self * scale) / scale
  dtypes: [floating]
  grad: {self: 0}

- op: frac(Tensor self) -> Tensor
  doc: What is left of each element without its whole part.
  variants: [function, method, inplace, out]
  pointwise: self - trunc(self)
  dtypes: [floating]
  grad: {self: grad}
