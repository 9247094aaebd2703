- section: Attention

- op: scaled_dot_product_attention(Tensor query, Tensor key, Tensor value, Tensor? attn_mask=None,
      float dropout_p=0.0, bool is_causal=False, *, float? scale=None,
      bool enable_gqa=False) -> Tensor
  doc: >
    `softmax(scale * query @ key.mT + attn_mask) @ value`. A bool mask says which keys each query
    sees. With `enable_gqa`, consecutive query heads share a key head.
  variants: []
  composite: |
    check_attention(query, key, value, dropout_p)
    keys, values = to(key, layer_dtype(key)), to(value, layer_dtype(value))
    heads = query.shape[-3:-2]
    key_heads = heads
    if enable_gqa:
        assert min(query.dim, min(key.dim, value.dim)) > 2, (
            f"enable_gqa requires at least 3 dimensions, but got shapes {query.shape}, "
            f"{key.shape} and {value.shape}"
        )
        for count in [size(key, -3), size(value, -3)]:
            assert count > 0 and heads[0] % count == 0, (
                f"the query head count {heads[0]} must be divisible by the key and value head "
                f"count {count}"
            )
        if size(key, -3) == size(value, -3):
            key_heads = [size(key, -3)]
        else:
            keys = repeat_interleave(keys, heads[0] // size(key, -3), -3)
            values = repeat_interleave(values, heads[0] // size(value, -3), -3)
    last = -3 if enable_gqa else -2
    batch = broadcast_shapes(
        query.shape[:last], broadcast_shapes(key.shape[:last], value.shape[:last])
    )
    key_batch = batch + key_heads if enable_gqa else batch
    if enable_gqa:
        batch += heads
    scores_shape = batch + [size(query, -2), size(key, -2)]
    mask = (
        None
        if attn_mask is None
        else broadcast_to_heads(make_additive_mask(attn_mask, query, scores_shape), scores_shape)
    )
    queries = broadcast_to_heads(to(query, layer_dtype(query)), batch + query.shape[-2:])
    dropout_mask = (
        None
        if dropout_p == 0
        else fill_trials(
            new_empty(query, queries.shape[:3] + scores_shape[-1:], dtype=bool), 1 - dropout_p
        )
    )
    keys, values = (
        broadcast_to_heads(keys, key_batch + key.shape[-2:]),
        broadcast_to_heads(values, key_batch + value.shape[-2:]),
    )
    factor = size(query, -1) ** -0.5 if scale is None else scale
    output = _attention(
        queries, keys, values, mask, dropout_mask, 0.0 if dropout_p == 1 else 1 / (1 - dropout_p),
        is_causal, factor,
    )
    return to(
        output if len(batch) == 2 else reshape(output, scores_shape[:-1] + value.shape[-1:]),
        query.dtype,
    )
  samples:
    - t(2, 5, 4), t(2, 7, 4), t(2, 7, 3)
    - t(2, 2, 6, 4), t(2, 2, 6, 4), t(2, 2, 6, 4), None, 0.0, True
    - t(2, 3, 4), t(2, 5, 4), t(2, 5, 4), t(3, 5), 0.3
    - t(1, 4, 3, 4), t(1, 2, 5, 4), t(1, 2, 5, 3), mask(3, 5), scale=0.3, enable_gqa=True

- helper: check_attention(TensorMeta query, TensorMeta key, TensorMeta value, float dropout_p) -> ()
  body: |
    assert is_floating(query) and key.dtype == query.dtype and value.dtype == query.dtype, (
        f"expects one floating-point dtype, but got {query.dtype}, {key.dtype} and {value.dtype}"
    )
    has_compatible_shapes = (
        min(query.dim, min(key.dim, value.dim)) >= 2
        and size(query, -1) == size(key, -1)
        and size(key, -2) == size(value, -2)
    )
    assert has_compatible_shapes, (
        f"query, key and value have incompatible shapes {query.shape}, {key.shape} and "
        f"{value.shape}"
    )
    assert 0 <= dropout_p <= 1, f"dropout_p must be from 0 to 1, but is {dropout_p}"

- helper: make_additive_mask(Tensor mask, TensorMeta query, int[] scores_shape) -> Tensor
  body: |
    assert expands_to(mask.shape, scores_shape), (
        f"attn_mask of shape {mask.shape} cannot be broadcast to the scores' shape {scores_shape}"
    )
    if is_bool(mask):
        return where(mask, zeros([], dtype=compute_dtype(query.dtype), device=mask.device), -inf)
    assert mask.dtype == query.dtype or mask.dtype == float32, (
        f"the mask must be bool, float32 or {query.dtype}, but is {mask.dtype}"
    )
    return to(mask, compute_dtype(query.dtype))

# Broadcast to `shape`, and seen as [batch, heads, rows, columns].
- helper: broadcast_to_heads(Tensor self, int[] shape) -> Tensor
  body: |
    expanded = self if self.shape == shape else expand(self, shape)
    return (
        expanded
        if len(shape) == 4
        else reshape(expanded, [prod(shape[:-3]), prod(shape[-3:-2])] + shape[-2:])
    )

- helper: compute_attention_weights(Tensor query, Tensor key, Tensor? mask, bool is_causal,
      float scale) -> Tensor
  body: |
    scores = apply_affine(to_compute_dtype(query) * scale @ mT(to_compute_dtype(key)), None, mask)
    if is_causal:
        scores = masked_fill(scores, triu(new_ones(scores, scores.shape[-2:], dtype=bool), 1), -inf)
    is_fully_masked = all(scores == -inf, -1, True)
    return masked_fill(softmax(masked_fill(scores, is_fully_masked, 0), -1), is_fully_masked, 0)

- helper: compute_unfused_attention(Tensor[] inputs, Tensor? dropout_mask, float dropout_scale,
      bool is_causal, float scale) -> Tensor
  body: |
    group_size = size(inputs[0], 1) // max(size(inputs[1], 1), 1)
    weights = compute_attention_weights(
        inputs[0], repeat_interleave(inputs[1], group_size, 1), optional_item(inputs, 3), is_causal,
        scale,
    )
    return (
        weights
        if dropout_mask is None
        else _apply_dropout_mask(weights, dropout_mask, dropout_scale)
    ) @ repeat_interleave(to_compute_dtype(inputs[2]), group_size, 1)

- op: _attention(Tensor query, Tensor key, Tensor value, Tensor? mask, Tensor? dropout_mask,
      float dropout_scale, bool is_causal, float scale) -> Tensor
  kernel: attend(query, key, value, mask, dropout_mask, dropout_scale, is_causal, scale)
  grad:
    query, key, value: |
      if not is_recording():
          return attend_backward(
              grad, query, key, value, mask, dropout_mask, dropout_scale, is_causal, scale
          )
      inputs = stand_ins([query, key, value, mask])
      return pull_back(
          [compute_unfused_attention(inputs, dropout_mask, dropout_scale, is_causal, scale)],
          [grad],
          inputs,
      )
    mask: |
      group_size = size(query, 1) // max(size(key, 1), 1)
      weights = compute_attention_weights(
          query, repeat_interleave(key, group_size, 1), mask, is_causal, scale
      )
      grad_weights = to_compute_dtype(grad) @ mT(
          repeat_interleave(to_compute_dtype(value), group_size, 1)
      )
      return _softmax_backward_data(
          grad_weights
          if dropout_mask is None
          else _apply_dropout_mask(grad_weights, dropout_mask, dropout_scale),
          weights,
          -1,
          weights.dtype,
      )
    dropout_mask: none

- helper: split_heads(Tensor self, int heads, bool batch_first) -> Tensor
  body: |
    assert self.dim == 3 and heads > 0 and size(self, 2) % heads == 0, (
        f"expects 3 dimensions with the last divisible by num_heads={heads}, but got shape "
        f"{self.shape}"
    )
    return permute(
        reshape(self, self.shape[:2] + [heads, size(self, 2) // heads]),
        [0, 2, 1, 3] if batch_first else [1, 2, 0, 3],
    )

- helper: join_heads(Tensor self, bool batch_first) -> Tensor
  body: flatten(permute(self, [0, 2, 1, 3] if batch_first else [2, 0, 1, 3]), 2)

- op: multi_head_attention(Tensor query, Tensor key, Tensor value, int num_heads,
      Tensor? attn_mask=None, float dropout_p=0.0, bool is_causal=False,
      bool batch_first=True) -> Tensor
  doc: >
    Cuts the features of `[batch, length, features]` into heads, applies
    `scaled_dot_product_attention`, and joins them again.
  variants: []
  composite: |
    q, k, v = [split_heads(part, num_heads, batch_first) for part in [query, key, value]]
    return join_heads(
        scaled_dot_product_attention(q, k, v, attn_mask, dropout_p, is_causal), batch_first
    )
  samples: ["t(2, 3, 4), t(2, 5, 4), t(2, 5, 4), 2"]

- op: multi_head_attention_with_weights(Tensor query, Tensor key, Tensor value, int num_heads,
      Tensor? attn_mask=None, float dropout_p=0.0, bool is_causal=False,
      bool batch_first=True) -> (Tensor output, Tensor weights)
  doc: "`multi_head_attention`, and its weights as `[batch, heads, queries, keys]`."
  variants: []
  composite: |
    q, k, v = [split_heads(part, num_heads, batch_first) for part in [query, key, value]]
    check_attention(q, k, v, dropout_p)
    mask = (
        None if attn_mask is None else make_additive_mask(attn_mask, q, q.shape[:3] + [size(k, 2)])
    )
    weights = dropout(
        to(
            compute_attention_weights(
                to_compute_dtype(q), to_compute_dtype(k), mask, is_causal, size(q, -1) ** -0.5
            ),
            q.dtype,
        ),
        dropout_p,
        True,
    )
    return join_heads(weights @ v, batch_first), weights
  samples: ["t(2, 3, 4), t(2, 5, 4), t(2, 5, 4), 2"]
