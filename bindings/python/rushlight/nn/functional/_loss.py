"""The losses that, in Python, warn of broadcasting."""

import warnings

from rushlight._C import Tensor
from rushlight.nn.functional import _generated


def _warn_of_broadcasting(loss: str, input: Tensor, target: Tensor) -> None:
    if input.shape != target.shape:
        cause = (
            f"{loss}: the input has shape {list(input.shape)}, but the target {list(target.shape)}"
        )
        warnings.warn(f"{cause}; broadcasting them is probably a mistake", stacklevel=3)


def mse_loss(input: Tensor, target: Tensor, *, reduction: str = "mean") -> Tensor:
    """The squared difference from `target`."""
    _warn_of_broadcasting("mse_loss", input, target)
    return _generated.mse_loss(input, target, reduction=reduction)


def l1_loss(input: Tensor, target: Tensor, *, reduction: str = "mean") -> Tensor:
    """The absolute difference from `target`."""
    _warn_of_broadcasting("l1_loss", input, target)
    return _generated.l1_loss(input, target, reduction=reduction)


def smooth_l1_loss(
    input: Tensor, target: Tensor, *, reduction: str = "mean", beta: float = 1.0
) -> Tensor:
    """The absolute difference from `target`, rounded off to a parabola within `beta`."""
    _warn_of_broadcasting("smooth_l1_loss", input, target)
    return _generated.smooth_l1_loss(input, target, reduction=reduction, beta=beta)


def huber_loss(
    input: Tensor, target: Tensor, reduction: str = "mean", delta: float = 1.0
) -> Tensor:
    """`delta` times `smooth_l1_loss`."""
    _warn_of_broadcasting("huber_loss", input, target)
    return _generated.huber_loss(input, target, reduction, delta)
