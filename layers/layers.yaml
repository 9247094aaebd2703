# The layers and losses of nn. docs/layers.md has the format.

- layer: Linear(int in_features, int out_features, bool bias=True)
  doc: "`input @ weight.T + bias`, with `weight` of shape `[out_features, in_features]`."
  parameters:
    weight: parameter([out_features, in_features])
    bias: parameter([out_features]) if bias else None
  reset: &by_fan_in |
    offsets = None if bias is None else detach(bias)
    reset_layer(detach(weight), offsets)
  forward: linear(input, weight, bias)
  repr: in_features={in_features}, out_features={out_features}, bias={bias is not None}

- layer: Embedding(int num_embeddings, int embedding_dim, int? padding_idx=None)
  doc: Looks up a row of `weight` for each index.
  own: [python]
  parameters:
    weight: parameter([num_embeddings, embedding_dim])
  reset: |
    normal_(detach(weight))
    if padding_idx is not None:
        zero_(select(detach(weight), 0, padding_idx))
  forward: F.embedding(input, weight, padding_idx)

- layer: Identity()
  doc: Returns its input.
  own: [python]
  forward: input

- layer: Flatten(int start_dim=1, int end_dim=-1)
  doc: Merges the dimensions from `start_dim` to `end_dim` into one.
  forward: flatten(input, start_dim, end_dim)

- layer: Unflatten(int dim, int[] unflattened_size)
  doc: Cuts `dim` into several dimensions.
  forward: unflatten(input, dim, unflattened_size)

- layer: Dropout(float p=0.5, bool inplace=False)
  doc: While training, zeroes each element with probability `p`, and scales the rest by `1 / (1 - p)`.
  python_base: _DropoutNd(p, inplace)
  check: &probability
    0 <= p <= 1: the probability must be from 0 to 1, but is {p}
  forward: F.dropout(input, p, training, inplace)
  repr: ""

- layer: Dropout2d(float p=0.5, bool inplace=False)
  doc: As `Dropout`, for whole channels.
  python_base: _DropoutNd(p, inplace)
  check: *probability
  forward: F.dropout2d(input, p, training, inplace)
  repr: ""

# ---- Activations ----

- layer: ReLU(bool inplace=False)
  doc: Replaces each negative element with zero.
  forward: relu_(input) if inplace else relu(input)

- layer: ReLU6(bool inplace=False)
  doc: Brings each element within 0 and 6.
  own: [python]
  forward: F.relu6(input, inplace)

- layer: SiLU(bool inplace=False)
  doc: Each element times its sigmoid.
  forward: F.silu(input, inplace)

- layer: Mish(bool inplace=False)
  doc: Each element times the tanh of its softplus.
  forward: F.mish(input, inplace)

- layer: Hardsigmoid(bool inplace=False)
  doc: A straight line from 0 at -3 to 1 at 3, and level outside them.
  forward: F.hardsigmoid(input, inplace)

- layer: Hardswish(bool inplace=False)
  doc: Each element times its `Hardsigmoid`.
  forward: F.hardswish(input, inplace)

- layer: LeakyReLU(float negative_slope=0.01, bool inplace=False)
  doc: Multiplies each negative element by `negative_slope`.
  forward: F.leaky_relu(input, negative_slope, inplace)

- layer: ELU(float alpha=1, bool inplace=False)
  doc: Replaces each negative element x with `alpha * (exp(x) - 1)`.
  forward: F.elu(input, alpha, inplace)

- layer: Hardtanh(float min_val=-1, float max_val=1, bool inplace=False)
  doc: Brings each element within `min_val` and `max_val`.
  forward: F.hardtanh(input, min_val, max_val, inplace)

- layer: Tanh()
  doc: The hyperbolic tangent of each element.
  forward: tanh(input)

- layer: Sigmoid()
  doc: The logistic function of each element.
  forward: sigmoid(input)

- layer: LogSigmoid()
  doc: The logarithm of `Sigmoid`, computed without underflow.
  forward: log_sigmoid(input)

- layer: GELU(str approximate="none")
  doc: Each element times the normal distribution function of it, or with "tanh" nearly that.
  forward: gelu(input, approximate=approximate)

- layer: Softplus(float beta=1, float threshold=20)
  doc: "`log(1 + exp(beta * x)) / beta`, or x itself where `beta * x` is above `threshold`."
  forward: softplus(input, beta, threshold)

- layer: GLU(int dim=-1)
  doc: The first half along `dim`, times the sigmoid of the second.
  forward: glu(input, dim)

- layer: Softmax(int dim)
  doc: Exponentiates along `dim`, and scales each row to sum to 1.
  own: [python]
  forward: softmax(input, dim)

- layer: LogSoftmax(int dim)
  doc: The logarithm of `Softmax`, computed without underflow.
  own: [python]
  forward: log_softmax(input, dim)

# ---- Convolution and pooling ----

- layer: Conv$Nd(int in_channels, int out_channels, int[$N] kernel_size, int[$N] stride=1, int[$N] padding=0, int[$N] dilation=1, int groups=1, bool bias=True)
  ranks: [1, 2, 3]
  doc: A learned $N-dimensional convolution.
  own: [python]
  check: &whole_groups
    groups > 0 and in_channels % groups == 0 and out_channels % groups == 0:
      cannot cut {in_channels} and {out_channels} channels into {groups} groups
  parameters:
    weight: parameter([out_channels, in_channels // groups] + kernel_size)
    bias: parameter([out_channels]) if bias else None
  reset: *by_fan_in
  forward: conv$Nd(input, weight, bias, stride, padding, dilation, groups)

- layer: ConvTranspose$Nd(int in_channels, int out_channels, int[$N] kernel_size, int[$N] stride=1, int[$N] padding=0, int[$N] output_padding=0, int groups=1, bool bias=True, int[$N] dilation=1)
  ranks: [1, 2, 3]
  doc: The transpose of `Conv$Nd`.
  own: [python]
  check: *whole_groups
  parameters:
    weight: parameter([in_channels, out_channels // groups] + kernel_size)
    bias: parameter([out_channels]) if bias else None
  reset: *by_fan_in
  forward: conv_transpose$Nd(input, weight, bias, stride, padding, output_padding, groups, dilation)

- layer: MaxPool$Nd(int[$N] kernel_size, int[$N]? stride=None, int[$N] padding=0, int[$N] dilation=1, *, bool ceil_mode=False)
  ranks: [1, 2]
  doc: The largest element of each $N-dimensional window. The stride is the window's size by default.
  own: [python]
  forward: |
    steps = kernel_size if stride is None else stride
    max_pool$Nd(input, kernel_size, steps, padding, dilation, ceil_mode)

- layer: AvgPool$Nd(int[$N] kernel_size, int[$N]? stride=None, int[$N] padding=0, bool ceil_mode=False, bool count_include_pad=True)
  ranks: [1, 2]
  doc: The mean of each $N-dimensional window. The stride is the window's size by default.
  own: [python]
  forward: |
    steps = kernel_size if stride is None else stride
    avg_pool$Nd(input, kernel_size, steps, padding, ceil_mode, count_include_pad)

- layer: AdaptiveAvgPool$Nd(int[$N] output_size)
  ranks: [1, 2]
  doc: The means of a grid of `output_size` windows that cover the input.
  own: [python]
  forward: adaptive_avg_pool$Nd(input, output_size)

# ---- Normalisation ----

- layer: LayerNorm(int[] normalized_shape, float eps=1e-5, bool elementwise_affine=True, bool bias=True)
  doc: Normalises the last dimensions of each item.
  parameters:
    weight: parameter(normalized_shape) if elementwise_affine else None
    bias: parameter(normalized_shape) if elementwise_affine and bias else None
  reset: &to_identity |
    if weight is not None:
        fill_(detach(weight), 1)
    if bias is not None:
        zero_(detach(bias))
  forward: layer_norm(input, normalized_shape, weight, bias, eps)
  repr: "{normalized_shape}, eps={eps}, elementwise_affine={elementwise_affine}, bias={bias is not None}"

- layer: RMSNorm(int[] normalized_shape, float? eps=None, bool elementwise_affine=True)
  doc: Divides the last dimensions of each item by their root mean square.
  parameters:
    weight: parameter(normalized_shape) if elementwise_affine else None
  reset: |
    if weight is not None:
        fill_(detach(weight), 1)
  forward: rms_norm(input, normalized_shape, weight, eps)
  repr: "{normalized_shape}, eps={eps}, elementwise_affine={elementwise_affine}"

- layer: GroupNorm(int num_groups, int num_channels, float eps=1e-5, bool affine=True, *, bool bias=True)
  doc: Normalises each group of channels in each item.
  check:
    num_groups > 0 and num_channels % num_groups == 0: num_channels={num_channels} must be divisible by num_groups={num_groups}
  parameters:
    weight: parameter([num_channels]) if affine else None
    bias: parameter([num_channels]) if affine and bias else None
  reset: *to_identity
  forward: group_norm(input, num_groups, weight, bias, eps)
  repr: "{num_groups}, {num_channels}, eps={eps}, affine={affine}, bias={bias is not None}"

- helper: apply_batch_norm(Tensor input, Tensor? running_mean, Tensor? running_var, Tensor? num_batches_tracked, Tensor? weight, Tensor? bias, bool training, bool track_running_stats, float? momentum, float eps) -> Tensor
  body: |
    if training and not track_running_stats:
        return F.batch_norm(input, None, None, weight, bias, True, 0, eps)
    factor = 0.0 if momentum is None else momentum
    if training and num_batches_tracked is not None:
        add_(num_batches_tracked, 1)
        if momentum is None:
            factor = 1 / number(num_batches_tracked)
    F.batch_norm(input, running_mean, running_var, weight, bias, training or running_mean is None, factor, eps)

- layer: BatchNorm$Nd(int num_features, float eps=1e-5, float? momentum=0.1, bool affine=True, bool track_running_stats=True, *, bool bias=True)
  ranks: [1, 2, 3]
  doc: >
    Normalises each channel over a batch of $N-dimensional items. With no `momentum`, the running mean
    and variance weigh all batches alike.
  own: [python]
  parameters:
    weight: parameter([num_features]) if affine else None
    bias: parameter([num_features]) if affine and bias else None
  buffers:
    running_mean: filled([num_features], 0) if track_running_stats else None
    running_var: filled([num_features], 1) if track_running_stats else None
    num_batches_tracked: counter() if track_running_stats else None
  reset: *to_identity
  forward: |
    assert dim(input) == $N + 2 or ($N < 2 and dim(input) == 2), f"cannot take {dim(input)} dimensions"
    apply_batch_norm(input, running_mean, running_var, num_batches_tracked, weight, bias, training, track_running_stats, momentum, eps)

# ---- Recurrent layers ----

- helper: first_state(Tensor input, Tensor? given, int num_layers, int hidden_size, bool bidirectional, bool batch_first) -> Tensor
  own: [python]
  body: |
    assert dim(input) == 3, f"a recurrent layer takes 3 dimensions, not {dim(input)}"
    if given is not None:
        return given
    layers = 2 * num_layers if bidirectional else num_layers
    batch = size(input, 0) if batch_first else size(input, 1)
    new_zeros(input, [layers, batch, hidden_size])

- layer: RNN(int input_size, int hidden_size, int num_layers=1, str nonlinearity="tanh", bool bias=True, bool batch_first=False, float dropout=0, bool bidirectional=False)
  doc: Plain recurrent layers over `[steps, batch, features]`. Gives every output, and the last state.
  own: [python]
  check:
    nonlinearity in ("tanh", "relu"): nonlinearity must be 'tanh' or 'relu', not '{nonlinearity}'
  constants: {gates: 1}
  build: &recurrent_weights |
    assert input_size > 0 and hidden_size > 0 and num_layers > 0, "input_size, hidden_size and num_layers must be positive"
    assert 0 <= dropout <= 1, f"dropout must be from 0 to 1, but is {dropout}"
    rows = gates * hidden_size
    directions = 2 if bidirectional else 1
    for level in range(num_layers):
        columns = input_size if level == 0 else directions * hidden_size
        for direction in range(directions):
            suffix = f"_l{level}" if direction == 0 else f"_l{level}_reverse"
            add_parameter(f"weight_ih{suffix}", [rows, columns])
            add_parameter(f"weight_hh{suffix}", [rows, hidden_size])
            if bias:
                add_parameter(f"bias_ih{suffix}", [rows])
                add_parameter(f"bias_hh{suffix}", [rows])
  reset: &by_hidden_size |
    limit = 1 / sqrt(hidden_size)
    for weight in added_parameters:
        uniform_(detach(weight), -limit, limit)
  takes: (Tensor input, Tensor? hx=None) -> (Tensor output, Tensor hidden)
  forward: |
    first = first_state(input, hx, num_layers, hidden_size, bidirectional, batch_first)
    if nonlinearity == "relu":
        return rnn_relu(input, first, added_parameters, bias, num_layers, dropout, training, bidirectional, batch_first)
    rnn_tanh(input, first, added_parameters, bias, num_layers, dropout, training, bidirectional, batch_first)

- layer: GRU(int input_size, int hidden_size, int num_layers=1, bool bias=True, bool batch_first=False, float dropout=0, bool bidirectional=False)
  doc: As `RNN`, with gated recurrent units.
  own: [python]
  constants: {gates: 3}
  build: *recurrent_weights
  reset: *by_hidden_size
  takes: (Tensor input, Tensor? hx=None) -> (Tensor output, Tensor hidden)
  forward: |
    first = first_state(input, hx, num_layers, hidden_size, bidirectional, batch_first)
    gru(input, first, added_parameters, bias, num_layers, dropout, training, bidirectional, batch_first)

- layer: LSTM(int input_size, int hidden_size, int num_layers=1, bool bias=True, bool batch_first=False, float dropout=0, bool bidirectional=False)
  doc: As `RNN`, with long short-term memory. Gives every output, the last hidden state and the last cell.
  own: [python]
  constants: {gates: 4}
  build: *recurrent_weights
  reset: *by_hidden_size
  takes: (Tensor input, Tensor? hx=None, Tensor? cx=None) -> (Tensor output, Tensor hidden, Tensor cell)
  forward: |
    hidden = first_state(input, hx, num_layers, hidden_size, bidirectional, batch_first)
    cell = first_state(input, cx, num_layers, hidden_size, bidirectional, batch_first)
    lstm(input, [hidden, cell], added_parameters, bias, num_layers, dropout, training, bidirectional, batch_first)

# ---- Attention ----

# Here True forbids, which is the reverse of scaled_dot_product_attention.
- helper: additive(Tensor mask, Tensor like) -> Tensor
  own: [python]
  body: masked_fill_(new_zeros(like, shape(mask)), mask, -inf) if is_bool(mask) else mask

- helper: projected(Tensor input, Tensor weights, Tensor? biases, int part) -> Tensor
  own: [python]
  body: |
    rows = size(weights, 1)
    bias = None if biases is None else narrow(biases, 0, part * rows, rows)
    linear(input, narrow(weights, 0, part * rows, rows), bias)

- helper: projections(Tensor query, Tensor key, Tensor value, Tensor weights, Tensor? biases) -> Tensor[]
  own: [python]
  body: |
    if query is key and key is value:
        return chunk(linear(query, weights, biases), 3, -1)
    [projected(query, weights, biases, 0), projected(key, weights, biases, 1), projected(value, weights, biases, 2)]

- layer: MultiheadAttention(int embed_dim, int num_heads, float dropout=0, bool bias=True, *, bool batch_first=False)
  doc: >
    Projects queries, keys and values, attends in each head, and projects the result. Gives that, and
    the attention weights if they are needed. In a mask, True forbids. `is_causal` states that `attn_mask`
    is causal, and then the mask may be left out.
  own: [python]
  check:
    embed_dim > 0 and num_heads > 0 and embed_dim % num_heads == 0: cannot cut embed_dim {embed_dim} into {num_heads} heads
  parameters:
    in_proj_weight: parameter([3 * embed_dim, embed_dim])
    in_proj_bias: parameter([3 * embed_dim]) if bias else None
  modules:
    out_proj: Linear(embed_dim, embed_dim, bias)
  reset: |
    limit = sqrt(1.5 / embed_dim)
    uniform_(detach(in_proj_weight), -limit, limit)
    if bias:
        zero_(detach(in_proj_bias))
        zero_(detach(out_proj.bias))
  takes: (Tensor query, Tensor key, Tensor value, Tensor? key_padding_mask=None, bool need_weights=True, Tensor? attn_mask=None, bool average_attn_weights=True, bool is_causal=False) -> (Tensor output, Tensor? weights)
  forward: |
    assert dim(query) == 3 and dim(key) == 3, f"takes 3 dimensions, but got {shape(query)} and {shape(key)}"
    length_dim = 1 if batch_first else 0
    batch_dim = 1 - length_dim
    batch = size(query, batch_dim)
    queries = size(query, length_dim)
    keys = size(key, length_dim)
    # As in PyTorch, the hint replaces attn_mask only where no other mask or score is stored.
    causal = is_causal and (attn_mask is None or (key_padding_mask is None and not need_weights))
    mask = None if causal or attn_mask is None else additive(attn_mask, query)
    if mask is not None and not has_shape(mask, [queries, keys]):
        assert has_shape(mask, [batch * num_heads, queries, keys]), f"attn_mask {shape(mask)} does not fit {queries} x {keys} scores"
        mask = unflatten(mask, 0, [batch, num_heads])
    if key_padding_mask is not None:
        assert has_shape(key_padding_mask, [batch, keys]), f"key_padding_mask {shape(key_padding_mask)} does not fit {batch} x {keys} keys"
        padding = reshape(additive(key_padding_mask, query), [batch, 1, 1, keys])
        mask = padding if mask is None else add(mask, padding)
    parts = projections(query, key, value, in_proj_weight, in_proj_bias)
    p = dropout if training else 0.0
    if need_weights:
        attended, weights = multi_head_attention_with_weights(parts[0], parts[1], parts[2], num_heads, mask, p, causal, batch_first)
        if average_attn_weights:
            weights = mean(weights, [1])
        return out_proj(attended), weights
    joined = multi_head_attention(parts[0], parts[1], parts[2], num_heads, mask, p, causal, batch_first)
    if p > 0 and batch_first:
        # A dropout that follows draws in memory order, and PyTorch has the batch second.
        return transpose(out_proj(transpose(joined, 0, 1)), 0, 1), None
    out_proj(joined), None

- helper: activated(Tensor input, str activation) -> Tensor
  own: [python]
  body: gelu(input) if activation == "gelu" else relu(input)

- layer: TransformerEncoderLayer(int d_model, int nhead, int dim_feedforward=2048, float dropout=0.1, str activation="relu", float layer_norm_eps=1e-5, bool batch_first=False, bool norm_first=False, bool bias=True)
  doc: Self-attention and then a feed-forward network, each with a residual and a norm.
  own: [python]
  check: &known_activation
    activation in ("relu", "gelu"): activation must be 'relu' or 'gelu', not '{activation}'
  modules:
    self_attn: &attention MultiheadAttention(d_model, nhead, dropout, bias, batch_first=batch_first)
    linear1: &widening Linear(d_model, dim_feedforward, bias)
    dropout: &dropout Dropout(dropout)
    linear2: &narrowing Linear(dim_feedforward, d_model, bias)
    norm1: &norm LayerNorm([d_model], layer_norm_eps, bias=bias)
    norm2: *norm
    dropout1: *dropout
    dropout2: *dropout
  takes: (Tensor src, Tensor? src_mask=None, Tensor? src_key_padding_mask=None, bool is_causal=False) -> Tensor
  forward: |
    y = norm1(src) if norm_first else src
    attended, _ = self_attn(y, y, y, src_key_padding_mask, False, src_mask, is_causal=is_causal)
    x = add(src, dropout1(attended))
    x = x if norm_first else norm1(x)
    y = norm2(x) if norm_first else x
    x = add(x, dropout2(linear2(dropout(activated(linear1(y), activation)))))
    x if norm_first else norm2(x)

- layer: TransformerDecoderLayer(int d_model, int nhead, int dim_feedforward=2048, float dropout=0.1, str activation="relu", float layer_norm_eps=1e-5, bool batch_first=False, bool norm_first=False, bool bias=True)
  doc: As `TransformerEncoderLayer`, with attention to `memory` in the middle.
  own: [python]
  check: *known_activation
  modules:
    self_attn: *attention
    multihead_attn: *attention
    linear1: *widening
    dropout: *dropout
    linear2: *narrowing
    norm1: *norm
    norm2: *norm
    norm3: *norm
    dropout1: *dropout
    dropout2: *dropout
    dropout3: *dropout
  takes: (Tensor tgt, Tensor memory, Tensor? tgt_mask=None, Tensor? memory_mask=None, Tensor? tgt_key_padding_mask=None, Tensor? memory_key_padding_mask=None, bool tgt_is_causal=False, bool memory_is_causal=False) -> Tensor
  forward: |
    y = norm1(tgt) if norm_first else tgt
    attended, _ = self_attn(y, y, y, tgt_key_padding_mask, False, tgt_mask, is_causal=tgt_is_causal)
    x = add(tgt, dropout1(attended))
    x = x if norm_first else norm1(x)
    y = norm2(x) if norm_first else x
    recalled, _ = multihead_attn(y, memory, memory, memory_key_padding_mask, False, memory_mask, is_causal=memory_is_causal)
    x = add(x, dropout2(recalled))
    x = x if norm_first else norm2(x)
    y = norm3(x) if norm_first else x
    x = add(x, dropout3(linear2(dropout(activated(linear1(y), activation)))))
    x if norm_first else norm3(x)

# ---- Losses ----

- layer: MSELoss(*, str reduction="mean")
  doc: The squared difference from the target. `reduction` is "mean", "sum" or "none".
  python: [size_average, reduce, reduction]
  python_base: _Loss(size_average, reduce, reduction)
  takes: &loss (Tensor input, Tensor target) -> Tensor
  forward: F.mse_loss(input, target, reduction=reduction)
  repr: ""

- layer: L1Loss(*, str reduction="mean")
  doc: The absolute difference from the target.
  python: [size_average, reduce, reduction]
  python_base: _Loss(size_average, reduce, reduction)
  takes: *loss
  forward: F.l1_loss(input, target, reduction=reduction)
  repr: ""

- layer: SmoothL1Loss(*, str reduction="mean", float beta=1)
  doc: The absolute difference from the target, rounded off to a parabola within `beta`.
  python: [size_average, reduce, reduction, beta]
  python_base: _Loss(size_average, reduce, reduction)
  takes: *loss
  forward: F.smooth_l1_loss(input, target, reduction=reduction, beta=beta)
  repr: ""

- layer: HuberLoss(str reduction="mean", float delta=1)
  doc: "`delta` times `SmoothL1Loss`."
  python_base: _Loss(reduction=reduction)
  takes: *loss
  forward: F.huber_loss(input, target, reduction, delta)
  repr: ""

- layer: KLDivLoss(*, str reduction="mean", bool log_target=False)
  doc: The divergence of the target from the log-probabilities in the input.
  python: [size_average, reduce, reduction, log_target]
  python_base: _Loss(size_average, reduce, reduction)
  takes: *loss
  forward: F.kl_div(input, target, reduction=reduction, log_target=log_target)
  repr: ""

- layer: BCELoss(Tensor? weight=None, *, str reduction="mean")
  doc: The cross entropy between probabilities.
  python: [weight, size_average, reduce, reduction]
  python_base: _WeightedLoss(weight, size_average, reduce, reduction)
  buffers: {weight: weight}
  takes: *loss
  forward: F.binary_cross_entropy(input, target, weight, reduction=reduction)
  repr: ""

- layer: BCEWithLogitsLoss(Tensor? weight=None, *, str reduction="mean", Tensor? pos_weight=None)
  doc: The `BCELoss` of the input's sigmoid, computed without overflow.
  python: [weight, size_average, reduce, reduction, pos_weight]
  python_base: _Loss(size_average, reduce, reduction)
  buffers: {weight: weight, pos_weight: pos_weight}
  takes: *loss
  forward: F.binary_cross_entropy_with_logits(input, target, weight, reduction=reduction, pos_weight=pos_weight)
  repr: ""

- layer: NLLLoss(Tensor? weight=None, *, int ignore_index=-100, str reduction="mean")
  doc: The negative of the log-probability that the input gives each target class.
  python: [weight, size_average, ignore_index, reduce, reduction]
  python_base: _WeightedLoss(weight, size_average, reduce, reduction)
  buffers: {weight: weight}
  takes: *loss
  forward: F.nll_loss(input, target, weight, ignore_index=ignore_index, reduction=reduction)
  repr: ""

- layer: CrossEntropyLoss(Tensor? weight=None, *, int ignore_index=-100, str reduction="mean", float label_smoothing=0)
  doc: The cross entropy between logits and target classes, or target probabilities.
  python: [weight, size_average, ignore_index, reduce, reduction, label_smoothing]
  python_base: _WeightedLoss(weight, size_average, reduce, reduction)
  buffers: {weight: weight}
  takes: *loss
  forward: F.cross_entropy(input, target, weight, ignore_index=ignore_index, reduction=reduction, label_smoothing=label_smoothing)
  repr: ""

- layer: CosineSimilarity(int dim=1, float eps=1e-8)
  doc: The cosine of the angle between vectors along `dim`.
  takes: (Tensor x1, Tensor x2) -> Tensor
  forward: cosine_similarity(x1, x2, dim, eps)
  repr: ""
