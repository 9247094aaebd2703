"""Functions of many parameters at once."""

import math
from collections.abc import Iterable

from rushlight._C import Tensor, ops
from rushlight._grad_mode import no_grad

__all__ = [
    "clip_grad_norm_",
    "clip_grad_value_",
    "get_total_norm",
    "parameters_to_vector",
    "vector_to_parameters",
]


def _listed(tensors: Tensor | Iterable[Tensor]) -> list[Tensor]:
    return [tensors] if isinstance(tensors, Tensor) else list(tensors)


def _grads(parameters: Tensor | Iterable[Tensor]) -> list[Tensor]:
    return [grad for parameter in _listed(parameters) if (grad := parameter.grad) is not None]


def get_total_norm(
    tensors: Tensor | Iterable[Tensor],
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    """The norm of all the tensors' elements, taken as one vector."""
    order = float(norm_type)
    with no_grad():
        norms = [ops.linalg_vector_norm(tensor, order) for tensor in _listed(tensors)]
    total = ops.linalg_vector_norm(ops.stack(norms), order) if norms else ops.zeros(())
    if error_if_nonfinite and not math.isfinite(total):
        raise RuntimeError(f"the total norm of order {order} is {float(total)}")
    return total


def clip_grad_norm_(
    parameters: Tensor | Iterable[Tensor],
    max_norm: float,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    """Scales the gradients so that their total norm is at most `max_norm`. Gives the old norm."""
    grads = _grads(parameters)
    total = get_total_norm(grads, norm_type, error_if_nonfinite)
    factor = max_norm / (total + 1e-6)
    if not factor >= 1:
        with no_grad():
            for grad in grads:
                grad.mul_(factor)
    return total


def clip_grad_value_(
    parameters: Tensor | Iterable[Tensor], clip_value: float, foreach: bool | None = None
) -> None:
    """Brings each element of each gradient within `clip_value` of 0."""
    with no_grad():
        for grad in _grads(parameters):
            grad.clamp_(-clip_value, clip_value)


def parameters_to_vector(parameters: Iterable[Tensor]) -> Tensor:
    return ops.cat([parameter.reshape(-1) for parameter in parameters])


def vector_to_parameters(vec: Tensor, parameters: Iterable[Tensor]) -> None:
    """Makes each parameter's data a view of the next part of `vec`."""
    offset = 0
    for parameter in parameters:
        parameter.data = vec.detach().narrow(0, offset, parameter.numel()).view(parameter.shape)
        offset += parameter.numel()
