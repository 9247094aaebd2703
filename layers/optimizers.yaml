# The optimisers. Their settings and state have PyTorch's names. docs/layers.md has the format.

- optimizer: SGD(float lr=1e-3, float momentum=0, float dampening=0, float weight_decay=0, bool nesterov=False, *, bool maximize=False)
  doc: Gradient descent, with optional momentum and weight decay.
  python: [lr, momentum, dampening, weight_decay, nesterov, "*", maximize, foreach, differentiable, fused]
  not_negative: [lr, momentum, weight_decay]
  check:
    not nesterov or (momentum > 0 and dampening == 0): Nesterov momentum needs a momentum, and no dampening
  update: |
    is_first = not has_state("momentum_buffer")
    velocity = None if momentum == 0 else state("momentum_buffer")
    sgd_step(parameter, grad, velocity, is_first, lr, momentum, dampening, weight_decay, nesterov, maximize)

- optimizer: Adam(float lr=1e-3, float[2] betas=[0.9, 0.999], float eps=1e-8, float weight_decay=0, bool amsgrad=False, *, bool maximize=False, bool decoupled_weight_decay=False)
  doc: Steps by each gradient's running mean over its running root mean square.
  python: [lr, betas, eps, weight_decay, amsgrad, "*", foreach, maximize, capturable, differentiable, fused, decoupled_weight_decay]
  js: [lr, weight_decay, betas, eps]
  not_negative: [lr, eps, weight_decay]
  check: &betas
    0 <= betas[0] < 1 and 0 <= betas[1] < 1: betas must be from 0 up to 1, but are {betas}
  counts_steps: true
  update: &adam |
    average = state("exp_avg")
    squares = state("exp_avg_sq")
    peak = state("max_exp_avg_sq") if amsgrad else None
    adam_step(parameter, grad, average, squares, peak, step, lr, betas[0], betas[1], eps, weight_decay, decoupled_weight_decay, maximize)

- optimizer: AdamW(float lr=1e-3, float[2] betas=[0.9, 0.999], float eps=1e-8, float weight_decay=1e-2, bool amsgrad=False, *, bool maximize=False, bool decoupled_weight_decay=True)
  doc: Adam with the weight decay applied to the parameters, not added to the gradients.
  own: [python]
  js: [lr, weight_decay, betas, eps]
  not_negative: [lr, eps, weight_decay]
  not_loaded: [decoupled_weight_decay]
  check: *betas
  counts_steps: true
  update: *adam

- optimizer: RMSprop(float lr=1e-2, float alpha=0.99, float eps=1e-8, float weight_decay=0, float momentum=0, bool centered=False, *, bool maximize=False)
  doc: Steps by each gradient over its running root mean square, or if `centered` its deviation.
  python: [lr, alpha, eps, weight_decay, momentum, centered, capturable, foreach, maximize, differentiable]
  not_negative: [lr, alpha, eps, weight_decay, momentum]
  counts_steps: true
  update: |
    squares = state("square_avg")
    velocity = None if momentum == 0 else state("momentum_buffer")
    centre = state("grad_avg") if centered else None
    rmsprop_step(parameter, grad, squares, velocity, centre, lr, alpha, eps, weight_decay, momentum, maximize)

- optimizer: Adagrad(float lr=1e-2, float lr_decay=0, float weight_decay=0, float initial_accumulator_value=0, float eps=1e-10, *, bool maximize=False)
  doc: Steps by each gradient over the root of the sum of its squares so far.
  python: [lr, lr_decay, weight_decay, initial_accumulator_value, eps, foreach, "*", maximize, differentiable, fused]
  not_negative: [lr, lr_decay, weight_decay, initial_accumulator_value, eps]
  counts_steps: true
  update: |
    if not has_state("sum"):
        parts = view_as_real(state("sum")) if is_complex(parameter) else state("sum")
        fill_(parts, initial_accumulator_value)
    adagrad_step(parameter, grad, state("sum"), step, lr, lr_decay, eps, weight_decay, maximize)
