- section: Optimiser steps

- op: sgd_step(Tensor(a!) self, Tensor grad, Tensor(b!)? momentum_buffer, bool is_first_step,
      float lr, float momentum=0, float dampening=0, float weight_decay=0, bool nesterov=False,
      bool maximize=False) -> ()
  doc: One step of stochastic gradient descent on a parameter, in place.
  variants: []
  kernel: |
    assert momentum == 0 or momentum_buffer is not None, ValueError(
        "momentum needs a momentum_buffer"
    )
    velocity = None if momentum == 0 else view_real_if_complex(momentum_buffer)
    descend(
        view_real_if_complex(self), view_real_if_complex(resolve_conj(grad)), velocity,
        is_first_step, lr, momentum, dampening, weight_decay, nesterov, maximize,
    )
  grad: none
  samples: ["t(3), t(3), t(3), False, 0.1, 0.9"]

- op: _blend(Tensor self, Tensor other, float self_weight, float other_weight) -> Tensor
  pointwise: self * self_weight + other * other_weight
  dtypes: [floating, complex]
  grad: none

- op: adam_step(Tensor(a!) self, Tensor grad, Tensor(b!) exp_avg, Tensor(c!) exp_avg_sq,
      Tensor(d!)? max_exp_avg_sq, int step, float lr, float beta1=0.9, float beta2=0.999,
      float eps=1e-8, float weight_decay=0, bool decoupled=False, bool maximize=False) -> ()
  doc: >
    Step number `step` of Adam on a parameter, in place. `decoupled` makes it AdamW, and
    `max_exp_avg_sq` makes it AMSGrad.
  variants: []
  kernel: |
    assert step >= 1, ValueError(f"step must be at least 1, but got {step}")
    max_moment = None if max_exp_avg_sq is None else view_real_if_complex(max_exp_avg_sq)
    decay, decay_factor = (
        0.0 if decoupled else weight_decay,
        1 - lr * weight_decay if decoupled else 1.0,
    )
    adapt(
        view_real_if_complex(self), view_real_if_complex(resolve_conj(grad)),
        view_real_if_complex(exp_avg), view_real_if_complex(exp_avg_sq), max_moment, step, lr,
        beta1, beta2, eps, decay, decay_factor, maximize,
    )
  grad: none
  samples: ["t(3), t(3), t(3), t(3).abs(), None, 2, 0.1"]

- helper: view_real_if_complex(Tensor self) -> Tensor
  body: view_as_real(self) if is_complex(self) else self

- op: _blend_square(Tensor self, Tensor other, float self_weight, float other_weight) -> Tensor
  pointwise: self * self_weight + other_weight * other * other
  dtypes: [floating]
  grad: none

- helper: compute_effective_grad(Tensor self, Tensor grad, float weight_decay,
      bool maximize) -> Tensor
  body: |
    assert grad.shape == self.shape, (
        f"the parameter has shape {self.shape}, but its gradient {grad.shape}"
    )
    direction = -grad if maximize else grad
    return view_real_if_complex(
        resolve_conj(direction if weight_decay == 0 else add(direction, self, alpha=weight_decay))
    )

- op: rmsprop_step(Tensor(a!) self, Tensor grad, Tensor(b!) square_avg, Tensor(c!)? momentum_buffer,
      Tensor(d!)? grad_avg, float lr, float alpha=0.99, float eps=1e-8, float weight_decay=0,
      float momentum=0, bool maximize=False) -> ()
  doc: One step of RMSprop on a parameter, in place. `grad_avg` makes it centred.
  variants: []
  kernel: |
    direction = compute_effective_grad(self, grad, weight_decay, maximize)
    second_moment = _blend_square_(view_real_if_complex(square_avg), direction, alpha, 1 - alpha)
    if grad_avg is not None:
        second_moment = _blend_square(
            second_moment,
            _blend_(view_real_if_complex(grad_avg), direction, alpha, 1 - alpha),
            1,
            -1,
        )
    if momentum == 0:
        _blend_ratio_(view_real_if_complex(self), direction, second_moment, 1, -lr, eps)
    else:
        assert momentum_buffer is not None, ValueError("momentum needs a momentum_buffer")
        _blend_ratio_(
            view_real_if_complex(momentum_buffer), direction, second_moment, momentum, 1, eps
        )
        add_(self, momentum_buffer, alpha=-lr)
  grad: none
  samples: ["t(3), t(3), t(3).abs(), None, None, 0.1"]

- op: adagrad_step(Tensor(a!) self, Tensor grad, Tensor(b!) sum, int step, float lr,
      float lr_decay=0, float eps=1e-10, float weight_decay=0, bool maximize=False) -> ()
  doc: Step number `step` of Adagrad on a parameter, in place.
  variants: []
  kernel: |
    assert step >= 1, ValueError(f"step must be at least 1, but got {step}")
    direction = compute_effective_grad(self, grad, weight_decay, maximize)
    second_moment = _blend_square_(view_real_if_complex(sum), direction, 1, 1)
    _blend_ratio_(
        view_real_if_complex(self), direction, second_moment, 1, -lr / (1 + (step - 1) * lr_decay),
        eps,
    )
  grad: none
  samples: ["t(3), t(3), t(3).abs(), 2, 0.1"]

- op: _blend_ratio(Tensor self, Tensor other, Tensor second_moment, float self_weight,
      float other_weight, float eps) -> Tensor
  pointwise: self * self_weight + other_weight * other / (sqrt(second_moment) + eps)
  dtypes: [floating]
  grad: none
