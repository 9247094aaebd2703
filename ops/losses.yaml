- section: Losses

# `reduction` is 0 for none, 1 for the mean and 2 for the sum, as in ATen.
- helper: check_reduction(int reduction) -> ()
  body: |
    assert 0 <= reduction <= 2, ValueError(f"reduction must be 0, 1 or 2, but got {reduction}")

- helper: reduce_loss(Tensor loss, int reduction) -> Tensor
  body: |
    check_reduction(reduction)
    return loss if reduction == 0 else mean(loss) if reduction == 1 else sum(loss)

- op: mse_loss(Tensor self, Tensor target, int reduction=1) -> Tensor
  doc: The squared difference from `target`.
  variants: []
  check:
    is_floating(common_dtype(self, target)): "NotImplementedError: needs floating-point tensors"
  kernel: |
    return reduce_loss(
        _squared_error(self, target)
        if has_layer_kernels(self.dtype)
        else _pow.square(self - target),
        reduction,
    )
  grad:
    self: compute_mse_backward(self, target, grad, reduction)
    target: compute_mse_backward(target, self, grad, reduction)
  samples: ["t(3, 4), t(3, 4)", "t(3, 4), t(3, 4), 0", "t(3, 4), t(3, 4), 2"]

- op: _squared_error(Tensor self, Tensor target) -> Tensor
  pointwise: (self - target) * (self - target)
  dtypes: [floating]
  grad: none

- helper: compute_mse_backward(Tensor self, Tensor target, Tensor grad, int reduction) -> Tensor
  body: |
    count = prod(broadcast_shapes(self.shape, target.shape)) if reduction == 1 else 1
    error = self - target
    return (
        mul_(error, grad * (2 / count))
        if has_layer_kernels(error.dtype)
        else mul_(error * new_full(error, [], 2 / count), grad)
    )

- op: nll_loss_nd(Tensor self, Tensor target, Tensor? weight=None, int reduction=1,
      int ignore_index=-100) -> Tensor
  doc: The negative of the log-probability that `self` gives each target class.
  variants: []
  composite: |
    assert is_floating(self), NotImplementedError(f"not implemented for {self.dtype}")
    assert self.dim > 0, ValueError("expects at least 1 dimension")
    class_dim = min(self.dim - 1, 1)
    assert target.shape == removed(self.shape, class_dim), ValueError(
        f"target shape {target.shape} does not match input shape {self.shape}"
    )
    assert target.dtype == int64 or target.dtype == uint8, (
        f"target must be int64, but is {target.dtype}"
    )
    is_valid = target != ignore_index
    class_indices = to(target, int64) * is_valid
    if class_indices.numel > 0:
        for extreme in [min(class_indices), max(class_indices)]:
            assert 0 <= int(item(extreme)) < size(self, class_dim), IndexError(
                f"target {item(extreme)} is out of bounds"
            )
    loss = where(
        is_valid,
        -squeeze(
            gather(_attach_grad(self), class_dim, unsqueeze(class_indices, class_dim)), class_dim
        ),
        0,
    )
    if weight is None:
        return sum(loss) / sum(is_valid) if reduction == 1 else reduce_loss(loss, reduction)
    assert weight.shape == [size(self, class_dim)], (
        f"weight must have shape [{size(self, class_dim)}], but has {weight.shape}"
    )
    scale = where(is_valid, index(weight, [class_indices]), 0)
    return (
        sum(loss * scale) / sum(scale) if reduction == 1 else reduce_loss(loss * scale, reduction)
    )
  samples:
    - t(6, 4), index(4, 6)
    - t(6, 4), index(4, 6), t(4).abs().detach(), 1, 2
    - t(2, 4, 3), index(4, 2, 3), None, 0
    - t(4), index(4), None, 2

- op: cross_entropy_loss(Tensor self, Tensor target, Tensor? weight=None, int reduction=1,
      int ignore_index=-100, float label_smoothing=0.0) -> Tensor
  doc: The cross entropy between logits and target classes, or target probabilities.
  variants: []
  composite: |
    assert 0 <= label_smoothing <= 1, (
        f"label_smoothing must be between 0 and 1, but got {label_smoothing}"
    )
    class_dim = 0 if self.dim == 1 else 1
    if (
        label_smoothing == 0
        and self.dim > 1
        and has_layer_kernels(self.dtype)
        and target.dtype == int64
        and target.shape == removed(self.shape, 1)
    ):
        check_reduction(reduction)
        check_class_weights(weight, self, size(self, 1))
        if self.dim == 2:
            return _cross_entropy(self, target, weight, reduction, ignore_index)[0]
        rows = reshape(movedim(self, 1, -1), [target.numel, size(self, 1)])
        losses = _cross_entropy(rows, flatten(target), weight, reduction, ignore_index)[0]
        return _unsafe_view(losses, target.shape) if reduction == 0 else losses
    log_probabilities = log_softmax(self, class_dim)
    if target.shape != self.shape and label_smoothing == 0:
        return nll_loss_nd(log_probabilities, target, weight, reduction, ignore_index)
    class_count = size(self, class_dim)
    weighted = log_probabilities
    if weight is not None:
        assert weight.shape == [class_count], (
            f"weight must have shape [{class_count}], but has {weight.shape}"
        )
        weighted = log_probabilities * expand_along_dim(weight, class_dim, self.shape)
    if target.shape == self.shape:
        assert is_floating(target), (
            f"target probabilities must be floating-point, but are {target.dtype}"
        )
        assert ignore_index < 0, "ignore_index does not apply to target probabilities"
        smoothed = target * (1 - label_smoothing) + label_smoothing / class_count
        return reduce_loss(-sum(weighted * smoothed, [class_dim]), reduction)
    is_valid = target != ignore_index
    unsmoothed_loss = nll_loss_nd(log_probabilities, target, weight, 0, ignore_index)
    loss = unsmoothed_loss * (1 - label_smoothing) - where(
        is_valid, sum(weighted, [class_dim]), 0
    ) * (label_smoothing / class_count)
    if reduction != 1:
        return reduce_loss(loss, reduction)
    return sum(loss) / sum(
        is_valid if weight is None else index(weight, [to(target, int64) * is_valid]) * is_valid
    )
  samples:
    - t(6, 4), index(4, 6)
    - t(6, 4), index(4, 6), t(4).abs().detach(), 1, 2, 0.1
    - t(6, 4), t(6, 4).abs(), None, 2, -100, 0.2
    - t(2, 4, 3), index(4, 2, 3), None, 0

- helper: check_class_weights(Tensor? weight, TensorMeta logits, int classes) -> ()
  body: |
    if weight is not None:
        assert weight.shape == [classes], (
            f"weight must have shape [{classes}], but has {weight.shape}"
        )
        assert weight.dtype == logits.dtype, f"weight must be {logits.dtype}, but is {weight.dtype}"

- op: _cross_entropy(Tensor self, Tensor target, Tensor? weight, int reduction,
      int ignore_index) -> (Tensor loss, Tensor logsumexps)
  node: NllLossBackward0
  kernel: row_cross_entropy(self, target, weight, reduction, ignore_index)
  grad:
    self: |
      if not is_recording():
          return row_cross_entropy_backward(
              grad, self, target, weight, reduction, ignore_index, logsumexps
          )
      inputs = stand_ins([self])
      return pull_back(
          [nll_loss_nd(log_softmax(inputs[0], 1), target, weight, reduction, ignore_index)],
          [grad],
          inputs,
      )[0]
    target: none
    weight: raise_no_derivative(grad)

- op: l1_loss(Tensor self, Tensor target, int reduction=1) -> Tensor
  doc: The absolute difference from `target`.
  variants: []
  composite: reduce_loss(abs(self - target), reduction)
  samples: ["t(3, 4), t(3, 4)", "t(3, 4), t(4), 0"]

- op: smooth_l1_loss(Tensor self, Tensor target, int reduction=1, float beta=1.0) -> Tensor
  doc: The absolute difference from `target`, rounded off to a parabola within `beta`.
  variants: []
  check: {beta >= 0: "beta must not be negative, but is {beta}"}
  composite: reduce_loss(_huber(self, target, beta, 1.0), reduction)
  samples: ["t(3, 4), t(3, 4)", "t(3, 4), t(3, 4), 0, 0.5"]

- op: huber_loss(Tensor self, Tensor target, int reduction=1, float delta=1.0) -> Tensor
  doc: "`delta` times `smooth_l1_loss`."
  variants: []
  check: {delta > 0: "delta must be positive, but is {delta}"}
  composite: |
    return to(
        reduce_loss(
            _huber(to_compute_dtype(self), to_compute_dtype(target), delta, delta), reduction
        ),
        common_dtype(self, target),
    )
  samples: ["t(3, 4), t(3, 4)", "t(3, 4), t(3, 4), 0, 0.5"]

- op: _huber(Tensor self, Tensor target, float width, float slope) -> Tensor
  pointwise: |
    distance = abs(self - target)
    return slope * (
        0.5 * distance * distance / width if distance < width else distance - 0.5 * width
    )
  dtypes: [floating]
  grad:
    self: grad * slope * compute_huber_derivative(to_compute_dtype(self) - target, width)
    target: grad * slope * compute_huber_derivative(to_compute_dtype(target) - self, width)

- helper: compute_huber_derivative(Tensor difference, float width) -> Tensor
  body: difference / width if abs(difference) < width else sgn(difference)

- op: binary_cross_entropy(Tensor self, Tensor target, Tensor? weight=None,
      int reduction=1) -> Tensor
  doc: The cross entropy between probabilities. Each logarithm is at least -100.
  variants: []
  check:
    self.shape == target.shape: target shape {target.shape} does not match input shape {self.shape}
    self.dtype == target.dtype: target must be {self.dtype}, but is {target.dtype}
  composite: |
    loss = _binary_cross_entropy(to_compute_dtype(self), to_compute_dtype(target))
    return to(
        reduce_loss(loss if weight is None else loss * expand(weight, loss.shape), reduction),
        self.dtype,
    )
  samples:
    - t(3, 4).sigmoid(), t(3, 4).sigmoid()
    - t(3, 4).sigmoid(), t(3, 4).sigmoid(), t(4).detach(), 0

- op: _binary_cross_entropy(Tensor self, Tensor target) -> Tensor
  pointwise: |
    assert self >= 0 and self <= 1 and target >= 0 and target <= 1, (
        "the input and target must be from 0 to 1"
    )
    return (target - 1) * maximum(log1p(-self), -100) - target * maximum(log(self), -100)
  dtypes: [floating]
  grad:
    self: grad * (self - target) / maximum((1 - self) * self, 1e-12)
    target: grad * (log1p(-self) - log(self))

- op: binary_cross_entropy_with_logits(Tensor self, Tensor target, Tensor? weight=None,
      Tensor? pos_weight=None, int reduction=1) -> Tensor
  doc: The `binary_cross_entropy` of the sigmoid of `self`, computed without overflow.
  variants: [function]
  kernel: |
    check_floating(target)
    log_probability = log_sigmoid(self)
    if pos_weight is not None:
        mul_(log_probability, (pos_weight - 1) * target + 1)
    loss = sub_(mul_(1 - target, self), log_probability)
    return reduce_loss(loss if weight is None else mul_(loss, weight), reduction)
  grad:
    self: |
      # sigmoid(self) - target would cancel to 0 for a large logit.
      positive = target * sigmoid(-self)
      weighted = positive if pos_weight is None else pos_weight * positive
      return scale_loss_grad(((1 - target) * sigmoid(self) - weighted) * grad, weight, reduction)
    target: |
      return scale_loss_grad(
          (-self if pos_weight is None else log_sigmoid(-self) - log_sigmoid(self) * pos_weight)
          * grad,
          weight,
          reduction,
      )
    weight, pos_weight: none
  samples:
    - t(3, 4), t(3, 4).sigmoid()
    - t(3, 4), t(3, 4).sigmoid(), t(4).detach(), t(4).abs().detach(), 0

# Applies `weight` and the mean's divisor to the gradient of the unreduced loss.
- helper: scale_loss_grad(Tensor grad, Tensor? weight, int reduction) -> Tensor
  body: |
    weighted = apply_affine(grad, weight, None)
    return weighted / grad.numel if reduction == 1 else weighted

- op: kl_div(Tensor self, Tensor target, int reduction=1, *, bool log_target=False) -> Tensor
  doc: The terms of the Kullback-Leibler divergence of `target` from the log-probabilities `self`.
  variants: [function]
  check:
    is_floating(self) and is_floating(target):
      expects floating-point tensors, but got {self.dtype} and {target.dtype}
  composite: |
    if log_target:
        return reduce_loss(exp(target) * (target - self), reduction)
    return reduce_loss(
        to(where(target == 0, 0, target * log(to_compute_dtype(target))), target.dtype)
        - target * self,
        reduction,
    )
  samples: ["t(3, 4), t(3, 4).sigmoid()", "t(3, 4), t(3, 4), 0, log_target=True"]

- op: cosine_similarity(Tensor x1, Tensor x2, int dim=1, float eps=1e-08) -> Tensor
  doc: The cosine of the angle between vectors along `dim`. Each norm counts as at least `eps`.
  variants: [function]
  composite: |
    common = common_dtype(x1, x2)
    assert is_floating(common), f"expects floating-point tensors, but got {common}"
    assert eps >= 0, f"eps must not be negative, but is {eps}"
    shape = broadcast_shapes(x1.shape, x2.shape)
    first, second = expand(to(x1, common), shape), expand(to(x2, common), shape)
    return sum(
        first / _norm.at_least(first, dim, eps) * (second / _norm.at_least(second, dim, eps)), [dim]
    )
  samples: ["t(3, 4), t(3, 4)", "t(3, 4), t(4), -1"]

- op: _norm.at_least(Tensor self, int dim, float min_norm) -> Tensor
  kernel: clamp_min(linalg_vector_norm(self, 2, [dim], True), min_norm)
  grad:
    self: |
      norms = linalg_vector_norm(self, 2, [dim], True)
      return grad * masked_fill(self / norms, norms == 0, 0)
