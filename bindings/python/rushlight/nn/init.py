"""Starting values for parameters. Each function fills its tensor in place, and returns it."""

import math

from rushlight._C import Generator, Tensor, ops
from rushlight._grad_mode import no_grad

_GAINS = {
    **dict.fromkeys(("linear", "sigmoid"), 1.0),
    **{f"conv{kind}{rank}d": 1.0 for kind in ("", "_transpose") for rank in (1, 2, 3)},
    "tanh": 5 / 3,
    "relu": math.sqrt(2),
    "selu": 3 / 4,
}


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The factor that keeps a signal's variance through `nonlinearity`."""
    if nonlinearity == "leaky_relu":
        return math.sqrt(2 / (1 + (0.01 if param is None else param) ** 2))
    if nonlinearity not in _GAINS:
        raise ValueError(f"calculate_gain: unknown nonlinearity {nonlinearity!r}")
    return _GAINS[nonlinearity]


def _calculate_fan_in_and_fan_out(tensor: Tensor) -> tuple[int, int]:
    if tensor.ndim < 2:
        raise ValueError(f"fan in and fan out need 2 dimensions or more, but got {tensor.ndim}")
    outputs, inputs, *field = tensor.shape
    return inputs * math.prod(field), outputs * math.prod(field)


def constant_(tensor: Tensor, val: float) -> Tensor:
    with no_grad():
        return tensor.fill_(val)


def zeros_(tensor: Tensor) -> Tensor:
    return constant_(tensor, 0)


def ones_(tensor: Tensor) -> Tensor:
    return constant_(tensor, 1)


def uniform_(
    tensor: Tensor, a: float = 0.0, b: float = 1.0, generator: Generator | None = None
) -> Tensor:
    with no_grad():
        return tensor.uniform_(a, b, generator=generator)


def normal_(
    tensor: Tensor, mean: float = 0.0, std: float = 1.0, generator: Generator | None = None
) -> Tensor:
    with no_grad():
        return tensor.normal_(mean, std, generator=generator)


def _uniform_with_deviation(tensor: Tensor, std: float, generator: Generator | None) -> Tensor:
    bound = math.sqrt(3) * std
    return uniform_(tensor, -bound, bound, generator)


def _xavier_deviation(tensor: Tensor, gain: float) -> float:
    return gain * math.sqrt(2 / max(sum(_calculate_fan_in_and_fan_out(tensor)), 1))


def xavier_uniform_(
    tensor: Tensor, gain: float = 1.0, generator: Generator | None = None
) -> Tensor:
    """Uniform, with variance `2 * gain**2 / (fan_in + fan_out)`."""
    return _uniform_with_deviation(tensor, _xavier_deviation(tensor, gain), generator)


def xavier_normal_(tensor: Tensor, gain: float = 1.0, generator: Generator | None = None) -> Tensor:
    """Normal, with variance `2 * gain**2 / (fan_in + fan_out)`."""
    return normal_(tensor, 0.0, _xavier_deviation(tensor, gain), generator)


def _kaiming_deviation(tensor: Tensor, a: float, mode: str, nonlinearity: str) -> float:
    fans = dict(zip(("fan_in", "fan_out"), _calculate_fan_in_and_fan_out(tensor), strict=True))
    if mode.lower() not in fans:
        raise ValueError(f"mode must be 'fan_in' or 'fan_out', but got {mode!r}")
    return calculate_gain(nonlinearity, a) / math.sqrt(max(fans[mode.lower()], 1))


def kaiming_uniform_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Generator | None = None,
) -> Tensor:
    """Uniform, with variance `gain**2 / fan`. `a` is the slope of a leaky ReLU."""
    std = _kaiming_deviation(tensor, a, mode, nonlinearity)
    return _uniform_with_deviation(tensor, std, generator)


def kaiming_normal_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Generator | None = None,
) -> Tensor:
    """Normal, with variance `gain**2 / fan`. `a` is the slope of a leaky ReLU."""
    return normal_(tensor, 0.0, _kaiming_deviation(tensor, a, mode, nonlinearity), generator)


def eye_(tensor: Tensor) -> Tensor:
    if tensor.ndim != 2:
        raise ValueError(f"eye_ needs 2 dimensions, but got {tensor.ndim}")
    with no_grad():
        return tensor.copy_(ops.eye(tensor.shape[0], tensor.shape[1]))


def orthogonal_(tensor: Tensor, gain: float = 1, generator: Generator | None = None) -> Tensor:
    """Orthonormal rows or columns, with the dimensions after the first taken as one."""
    if tensor.ndim < 2:
        raise ValueError(f"orthogonal_ needs 2 dimensions or more, but got {tensor.ndim}")
    drawn = normal_(tensor.new_empty(tensor.shape), generator=generator).flatten(1)
    is_wide = drawn.shape[0] < drawn.shape[1]
    basis, triangle = ops.linalg_qr(drawn.T if is_wide else drawn)
    basis = basis * triangle.diagonal().sign() * gain
    with no_grad():
        return tensor.copy_((basis.T if is_wide else basis).reshape(tensor.shape))


def trunc_normal_(
    tensor: Tensor,
    mean: float = 0.0,
    std: float = 1.0,
    a: float = -2.0,
    b: float = 2.0,
    generator: Generator | None = None,
) -> Tensor:
    """Normal, but only from `a` to `b`. What falls outside is drawn again."""
    if not (a < b and std > 0):
        raise ValueError(f"trunc_normal_ needs a < b and std > 0, but got {a}, {b} and {std}")
    mass = (
        math.erf((b - mean) / std / math.sqrt(2)) - math.erf((a - mean) / std / math.sqrt(2))
    ) / 2
    nearest = min(max(mean, a), b)

    def attempt() -> tuple[Tensor, Tensor]:
        if mass > 0.3:
            drawn = normal_(ops.empty_like(tensor), mean, std, generator)
            return drawn, (drawn < a) | (drawn > b)
        # Few normal draws would land inside, so uniform ones are thinned to the density.
        drawn = uniform_(ops.empty_like(tensor), a, b, generator)
        log_density = ((nearest - mean) ** 2 - (drawn - mean) ** 2) / (2 * std**2)
        return drawn, uniform_(ops.empty_like(tensor), generator=generator).log() > log_density

    values, is_pending = attempt()
    while is_pending.any():
        drawn, is_rejected = attempt()
        values, is_pending = ops.where(is_pending, drawn, values), is_pending & is_rejected
    with no_grad():
        return tensor.copy_(values)
