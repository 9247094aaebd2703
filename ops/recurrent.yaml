- section: Recurrent layers

- op: lstm.input(Tensor input, Tensor[] hx, Tensor[] params, bool has_biases, int num_layers,
      float dropout, bool train, bool bidirectional, bool batch_first) -> (Tensor, Tensor, Tensor)
  doc: >
    Layers of long short-term memory over `[steps, batch, features]`. `params` has the weights, the
    biases and any projection of each layer and direction. Gives each step's output and the last
    states.
  variants: [function]
  check: {len(hx) == 2: "expects 2 states, but got {len(hx)}"}
  composite: |
    return run_rnn_layers(
        "lstm", input, hx[0], hx[1], params, has_biases, num_layers, dropout, train, bidirectional,
        batch_first,
    )
  samples:
    - t(4, 2, 2), [t(1, 2, 3), t(1, 2, 3)], [t(12, 2), t(12, 3), t(12), t(12)], True, 1, 0.0, True,
      False, False
    - t(2, 4, 2), [t(2, 2, 3), t(2, 2, 3)],
      [t(12, 2) / 4, t(12, 3) / 4, t(12, 2) / 4, t(12, 3) / 4], False, 1, 0.0, True, True, True

- op: lstm_cell(Tensor input, Tensor[] hx, Tensor w_ih, Tensor w_hh, Tensor? b_ih=None,
      Tensor? b_hh=None) -> (Tensor, Tensor)
  doc: One step of one layer of `lstm`.
  variants: [function]
  check: {len(hx) == 2: "expects 2 states, but got {len(hx)}"}
  composite: run_rnn_cell("lstm", input, hx[0], hx[1], w_ih, w_hh, b_ih, b_hh)
  # Clear of complex poles.
  samples:
    - t(2, 2), [t(2, 3) / 2, t(2, 3) / 2], t(12, 2) / 8, t(12, 3) / 8, t(12) / 8, t(12) / 8

- op: rnn_tanh.input(Tensor input, Tensor hx, Tensor[] params, bool has_biases, int num_layers,
      float dropout, bool train, bool bidirectional, bool batch_first) -> (Tensor, Tensor)
  doc: As `lstm`, for plain recurrent layers with tanh.
  variants: [function]
  composite: |
    return run_rnn_layers(
        "tanh", input, hx, None, params, has_biases, num_layers, dropout, train, bidirectional,
        batch_first,
    )
  samples:
    - t(4, 2, 2), t(1, 2, 3), [t(3, 2), t(3, 3) / 2, t(3), t(3)], True, 1, 0.0, True, False, False

- op: rnn_tanh_cell(Tensor input, Tensor hx, Tensor w_ih, Tensor w_hh, Tensor? b_ih=None,
      Tensor? b_hh=None) -> Tensor
  doc: One step of one layer of `rnn_tanh`.
  variants: [function]
  composite: run_rnn_cell("tanh", input, hx, None, w_ih, w_hh, b_ih, b_hh)[0]
  samples: ["t(2, 2), t(2, 3), t(3, 2), t(3, 3) / 2, t(3), t(3)"]

- op: rnn_relu.input(Tensor input, Tensor hx, Tensor[] params, bool has_biases, int num_layers,
      float dropout, bool train, bool bidirectional, bool batch_first) -> (Tensor, Tensor)
  doc: As `lstm`, for plain recurrent layers with ReLU.
  variants: [function]
  composite: |
    return run_rnn_layers(
        "relu", input, hx, None, params, has_biases, num_layers, dropout, train, bidirectional,
        batch_first,
    )
  samples:
    - t(4, 2, 2), t(1, 2, 3), [t(3, 2), t(3, 3) / 2, t(3), t(3)], True, 1, 0.0, True, False, False

- op: rnn_relu_cell(Tensor input, Tensor hx, Tensor w_ih, Tensor w_hh, Tensor? b_ih=None,
      Tensor? b_hh=None) -> Tensor
  doc: One step of one layer of `rnn_relu`.
  variants: [function]
  composite: run_rnn_cell("relu", input, hx, None, w_ih, w_hh, b_ih, b_hh)[0]
  samples: ["t(2, 2), t(2, 3), t(3, 2), t(3, 3) / 2, t(3), t(3)"]

- op: gru.input(Tensor input, Tensor hx, Tensor[] params, bool has_biases, int num_layers,
      float dropout, bool train, bool bidirectional, bool batch_first) -> (Tensor, Tensor)
  doc: As `lstm`, for gated recurrent units.
  variants: [function]
  composite: |
    return run_rnn_layers(
        "gru", input, hx, None, params, has_biases, num_layers, dropout, train, bidirectional,
        batch_first,
    )
  samples:
    - t(4, 2, 2), t(1, 2, 3), [t(9, 2), t(9, 3) / 2, t(9), t(9)], True, 1, 0.0, True, False, False

- op: gru_cell(Tensor input, Tensor hx, Tensor w_ih, Tensor w_hh, Tensor? b_ih=None,
      Tensor? b_hh=None) -> Tensor
  doc: One step of one layer of `gru`.
  variants: [function]
  composite: run_rnn_cell("gru", input, hx, None, w_ih, w_hh, b_ih, b_hh)[0]
  samples: ["t(2, 2), t(2, 3), t(9, 2), t(9, 3) / 2, t(9), t(9)"]

- helper: run_rnn_cell(str kind, Tensor input, Tensor hidden, Tensor? cell, Tensor w_ih,
      Tensor w_hh, Tensor? b_ih, Tensor? b_hh) -> Tensor[]
  body: |
    assert input.dim == 2, f"expects an input of 2 dimensions, but got shape {input.shape}"
    outputs, last_cell = run_rnn_layer(
        kind, unsqueeze(input, 0), hidden, cell, w_ih, w_hh, b_ih, b_hh, None
    )
    return squeeze(outputs, 0), last_cell

- helper: run_rnn_layers(str kind, Tensor input, Tensor hidden, Tensor? cell, Tensor[] params,
      bool has_biases, int num_layers, float p, bool train, bool bidirectional,
      bool batch_first) -> Tensor[]
  body: |
    directions = 2 if bidirectional else 1
    layers = num_layers * directions
    assert input.dim == 3, f"expects an input of 3 dimensions, but got shape {input.shape}"
    assert (
        layers > 0 and hidden.shape[:1] == [layers] and (cell is None or cell.shape[:1] == [layers])
    ), f"expects a state for each of {layers} layers and directions, but got shape {hidden.shape}"
    params_per_layer, base_param_count = len(params) // layers, 4 if has_biases else 2
    assert params_per_layer * layers == len(params) and (
        params_per_layer == base_param_count
        or (params_per_layer == base_param_count + 1 and cell is not None)
    ), f"expects {base_param_count * layers} parameters, but got {len(params)}"
    sequence = transpose(input, 0, 1) if batch_first else input
    hiddens: Tensors = []
    cells: Tensors = []
    for layer in range(num_layers):
        outputs: Tensors = []
        for i in range(layer * directions, (layer + 1) * directions):
            layer_params, is_reversed = (
                params[i * params_per_layer : (i + 1) * params_per_layer],
                i % directions == 1,
            )
            output, last_cell = run_rnn_layer(
                kind, flip(sequence, [0]) if is_reversed else sequence, select(hidden, 0, i),
                None if cell is None else select(cell, 0, i), layer_params[0], layer_params[1],
                optional_item(layer_params[:base_param_count], 2),
                optional_item(layer_params[:base_param_count], 3),
                optional_item(layer_params, base_param_count),
            )
            outputs.append(flip(output, [0]) if is_reversed else output)
            hiddens.append(select(output, 0, -1))
            cells.append(last_cell)
        sequence = dropout(
            cat(outputs, 2) if bidirectional else outputs[0], p, train and layer < num_layers - 1
        )
    results = [transpose(sequence, 0, 1) if batch_first else sequence, stack(hiddens)]
    return results if cell is None else results + [stack(cells)]

- helper: run_rnn_layer(str kind, Tensor input, Tensor hidden, Tensor? cell, Tensor w_ih,
      Tensor w_hh, Tensor? b_ih, Tensor? b_hh, Tensor? projection) -> Tensor[]
  body: |
    assert is_inexact(input), NotImplementedError(f"not implemented for {input.dtype}")
    assert size(input, 0) > 0, "expects at least 1 step"
    assert w_ih.dim == 2 and size(w_ih, 1) == size(input, 2), (
        f"input has {size(input, 2)} features, which does not match w_ih of shape {w_ih.shape}"
    )
    gate_count = 4 if kind == "lstm" else 3 if kind == "gru" else 1
    hidden_size = max(size(w_ih, 0) // gate_count, 1)
    output_size = hidden_size if projection is None else size(projection, 0)
    check_parameter(hidden, "the hidden state", [size(input, 1), output_size], input)
    check_parameter(cell, "the cell state", [size(input, 1), hidden_size], input)
    check_parameter(w_ih, "w_ih", [gate_count * hidden_size, size(input, 2)], input)
    check_parameter(w_hh, "w_hh", [gate_count * hidden_size, output_size], input)
    check_parameter(b_hh, "b_hh", [gate_count * hidden_size], input)
    check_parameter(b_ih, "b_ih", [gate_count * hidden_size], input)
    if projection is not None or is_complex(input):
        return run_unfused_rnn(
            kind, [linear(input, w_ih, b_ih), hidden, cell, w_hh, b_hh, projection]
        )
    input_bias, hidden_bias = (
        None if b_ih is None else to_compute_dtype(b_ih),
        None if b_hh is None else to_compute_dtype(b_hh),
    )
    # Only a GRU needs separate biases. Combined, they need one reduction in the backward pass.
    if kind != "gru" and input_bias is not None:
        input_bias = apply_affine(input_bias, None, hidden_bias)
        hidden_bias = None
    gates = linear(to_compute_dtype(input), to_compute_dtype(w_ih), input_bias)
    outputs, last_cell = _rnn_layer(
        kind, gates, to_compute_dtype(hidden), None if cell is None else to_compute_dtype(cell),
        to_compute_dtype(w_hh), hidden_bias,
    )
    return to(outputs, input.dtype), to(last_cell, input.dtype)

# `inputs` has the tensors of `_rnn_layer`, and then any projection.
- helper: run_unfused_rnn(str kind, Tensor[] inputs) -> Tensor[]
  body: |
    hidden, cell = inputs[1], inputs[2 if kind == "lstm" else 1]
    outputs: Tensors = []
    for input_projection in unbind(inputs[0]):
        hidden_projection = linear(hidden, inputs[3], optional_item(inputs, 4))
        if kind == "lstm":
            input_gate, forget_gate, cell_gate, output_gate = chunk(
                input_projection + hidden_projection, 4, 1
            )
            cell = sigmoid(forget_gate) * cell + sigmoid(input_gate) * tanh(cell_gate)
            hidden = sigmoid(output_gate) * tanh(cell)
            if optional_item(inputs, 5) is not None:
                hidden = linear(hidden, inputs[5])
        elif kind == "gru":
            reset_gate, update_gate = chunk(sigmoid(input_projection + hidden_projection), 3, 1)
            candidate = tanh(
                chunk(input_projection, 3, 1)[2] + reset_gate * chunk(hidden_projection, 3, 1)[2]
            )
            hidden = candidate + update_gate * (hidden - candidate)
        else:
            hidden = (
                tanh(input_projection + hidden_projection)
                if kind == "tanh"
                else relu(input_projection + hidden_projection)
            )
        outputs.append(hidden)
    return stack(outputs), cell

- op: _rnn_layer(str kind, Tensor gates, Tensor hidden, Tensor? cell, Tensor weight,
      Tensor? bias) -> (Tensor hiddens, Tensor last_cell, Tensor cells, Tensor saved)
  kernel: recur(kind, gates, hidden, cell, weight, bias)
  grad:
    gates, hidden, cell, weight, bias: |
      if is_recording():
          inputs = stand_ins([gates, hidden, cell, weight, bias])
          return pull_back(run_unfused_rnn(kind, inputs), grads, inputs)
      input_projection_grad, hidden_projection_grad, hidden_grad, cell_grad = recur_backward(
          kind, grad, grads[1], hidden, cell, weight, hiddens, cells, saved
      )
      weight_grad = t(select(hidden_projection_grad, 0, 0)) @ hidden
      if size(hiddens, 0) > 1:
          addmm_(
              weight_grad,
              t(flatten(slice(hidden_projection_grad, 0, 1), 0, 1)),
              flatten(slice(hiddens, 0, 0, -1), 0, 1),
          )
      return (
          input_projection_grad, hidden_grad, cell_grad, weight_grad,
          None if bias is None else sum(hidden_projection_grad, [0, 1]),
      )
