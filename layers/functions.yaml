# nn.functional, where it takes more or other arguments than an op. docs/layers.md has the format.

- function: relu(Tensor input, bool inplace=False) -> Tensor
  doc: Replaces each negative element with zero.
  own: [go]
  body: relu_(input) if inplace else relu(input)

- function: relu6(Tensor input, bool inplace=False) -> Tensor
  doc: Brings each element within 0 and 6.
  body: relu6_(input) if inplace else relu6(input)

- function: leaky_relu(Tensor input, float negative_slope=0.01, bool inplace=False) -> Tensor
  doc: Multiplies each negative element by `negative_slope`.
  body: leaky_relu_(input, negative_slope) if inplace else leaky_relu(input, negative_slope)

- function: elu(Tensor input, float alpha=1, bool inplace=False) -> Tensor
  doc: Replaces each negative element x with `alpha * (exp(x) - 1)`.
  body: elu_(input, alpha) if inplace else elu(input, alpha)

- function: hardtanh(Tensor input, float min_val=-1, float max_val=1, bool inplace=False) -> Tensor
  doc: Brings each element within `min_val` and `max_val`.
  body: |
    assert min_val <= max_val, f"min_val {min_val} is greater than max_val {max_val}"
    hardtanh_(input, min_val, max_val) if inplace else hardtanh(input, min_val, max_val)

- function: hardsigmoid(Tensor input, bool inplace=False) -> Tensor
  doc: A straight line from 0 at -3 to 1 at 3, and level outside them.
  body: hardsigmoid_(input) if inplace else hardsigmoid(input)

- function: hardswish(Tensor input, bool inplace=False) -> Tensor
  doc: Each element times its `hardsigmoid`.
  body: hardswish_(input) if inplace else hardswish(input)

- function: silu(Tensor input, bool inplace=False) -> Tensor
  doc: Each element times its sigmoid.
  body: silu_(input) if inplace else silu(input)

- function: mish(Tensor input, bool inplace=False) -> Tensor
  doc: Each element times the tanh of its softplus.
  body: mish_(input) if inplace else mish(input)

- function: dropout(Tensor input, float p=0.5, bool training=True, bool inplace=False) -> Tensor
  doc: If `training`, zeroes each element with probability `p`, and scales up the rest.
  body: |
    assert 0 <= p <= 1, f"the probability must be from 0 to 1, but is {p}"
    dropout_(input, p, training) if inplace else dropout(input, p, training)

- function: dropout2d(Tensor input, float p=0.5, bool training=True, bool inplace=False) -> Tensor
  doc: As `dropout`, but zeroes whole channels of `[batch, channels, ...]`.
  body: |
    assert 0 <= p <= 1, f"the probability must be from 0 to 1, but is {p}"
    dropped = feature_dropout(input, p, training)
    copy_(input, dropped) if inplace and training else dropped

- function: embedding(Tensor input, Tensor weight, int? padding_idx=None) -> Tensor
  doc: The row of `weight` for each index. The row `padding_idx` gets no gradient.
  own: [python]
  body: |
    if padding_idx is None or dim(weight) != 2:
        return embedding(weight, input)
    rows = size(weight, 0)
    assert -rows <= padding_idx < rows, f"padding_idx is not one of {rows} rows"
    embedding(weight, input, (padding_idx + rows) % rows)

- function: batch_norm(Tensor input, Tensor? running_mean, Tensor? running_var, Tensor? weight=None, Tensor? bias=None, bool training=False, float momentum=0.1, float eps=1e-5) -> Tensor
  doc: Normalises each channel. If `training`, it also updates the running mean and variance.
  body: |
    if training and dim(input) > 1:
        assert numel(input) == 0 or numel(input) != size(input, 1), f"cannot train on one value per channel, in {shape(input)}"
    assert eps > 0 or (eps == 0 and not training), f"eps must be positive, but is {eps}"
    batch_norm(input, weight, bias, running_mean, running_var, training, momentum, eps, False)

# ---- Losses ----

- helper: reduction_code(str reduction) -> int
  body: |
    if reduction == "mean":
        return 1
    assert reduction in ("none", "sum"), f"reduction must be 'none', 'mean' or 'sum', but is '{reduction}'"
    0 if reduction == "none" else 2

- function: mse_loss(Tensor input, Tensor target, *, str reduction="mean") -> Tensor
  doc: The squared difference from `target`.
  body: mse_loss(input, target, reduction_code(reduction))

- function: l1_loss(Tensor input, Tensor target, *, str reduction="mean") -> Tensor
  doc: The absolute difference from `target`.
  body: l1_loss(input, target, reduction_code(reduction))

- function: smooth_l1_loss(Tensor input, Tensor target, *, str reduction="mean", float beta=1) -> Tensor
  doc: The absolute difference from `target`, rounded off to a parabola within `beta`.
  body: |
    code = reduction_code(reduction)
    l1_loss(input, target, code) if beta == 0 else smooth_l1_loss(input, target, code, beta)

- function: huber_loss(Tensor input, Tensor target, str reduction="mean", float delta=1) -> Tensor
  doc: "`delta` times `smooth_l1_loss`."
  body: huber_loss(input, target, reduction_code(reduction), delta)

- function: binary_cross_entropy(Tensor input, Tensor target, Tensor? weight=None, *, str reduction="mean") -> Tensor
  doc: The cross entropy between probabilities.
  body: |
    assert has_shape(input, shape(target)), f"the input has shape {shape(input)}, but the target {shape(target)}"
    binary_cross_entropy(input, target, weight, reduction_code(reduction))

- function: binary_cross_entropy_with_logits(Tensor input, Tensor target, Tensor? weight=None, *, str reduction="mean", Tensor? pos_weight=None) -> Tensor
  doc: The `binary_cross_entropy` of the sigmoid of `input`, computed without overflow.
  body: |
    assert has_shape(input, shape(target)), f"the input has shape {shape(input)}, but the target {shape(target)}"
    binary_cross_entropy_with_logits(input, target, weight, pos_weight, reduction_code(reduction))

- function: kl_div(Tensor input, Tensor target, *, str reduction="mean", bool log_target=False) -> Tensor
  doc: >
    The divergence of `target` from the log-probabilities `input`. The reduction "batchmean" divides
    the sum by the size of the batch.
  body: |
    if reduction != "batchmean":
        return kl_div(input, target, reduction_code(reduction), log_target=log_target)
    total = kl_div(input, target, reduction_code("sum"), log_target=log_target)
    total if dim(input) == 0 else div(total, size(input, 0))

- function: nll_loss(Tensor input, Tensor target, Tensor? weight=None, *, int ignore_index=-100, str reduction="mean") -> Tensor
  doc: The negative of the log-probability that `input` gives each target class.
  body: nll_loss_nd(input, target, weight, reduction_code(reduction), ignore_index)

- function: cross_entropy(Tensor input, Tensor target, Tensor? weight=None, *, int ignore_index=-100, str reduction="mean", float label_smoothing=0) -> Tensor
  doc: The cross entropy between logits and target classes, or target probabilities.
  body: cross_entropy_loss(input, target, weight, reduction_code(reduction), ignore_index, label_smoothing)
