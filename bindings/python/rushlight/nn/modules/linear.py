"""Linear layers."""

from rushlight._C import Tensor
from rushlight.nn.modules.generated import Linear
from rushlight.nn.modules.module import Module

__all__ = ["Identity", "Linear"]


class Identity(Module):
    """Returns its input. It takes any arguments, so that it can replace any layer."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        super().__init__()

    def forward(self, input: Tensor) -> Tensor:
        return input


class NonDynamicallyQuantizableLinear(Linear):
    """The class of `MultiheadAttention.out_proj`, whose parameters are read without a call."""
