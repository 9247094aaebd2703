"""The base classes of generated layers. `loss` and `dropout` export them."""

from rushlight._C import Tensor
from rushlight.nn.modules.module import Module


class _Loss(Module):
    """`size_average` and `reduce` are the deprecated form of `reduction`, and override it."""

    def __init__(
        self, size_average: bool | None = None, reduce: bool | None = None, reduction: str = "mean"
    ) -> None:
        super().__init__()
        if reduce is not None and not reduce:
            reduction = "none"
        elif size_average is not None or reduce is not None:
            reduction = "mean" if size_average is None or size_average else "sum"
        self.reduction = reduction


class _WeightedLoss(_Loss):
    weight: Tensor | None

    def __init__(
        self,
        weight: Tensor | None = None,
        size_average: bool | None = None,
        reduce: bool | None = None,
        reduction: str = "mean",
    ) -> None:
        super().__init__(size_average, reduce, reduction)
        self.register_buffer("weight", weight)


class _DropoutNd(Module):
    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        super().__init__()
        if not 0 <= p <= 1:
            raise ValueError(f"{type(self).__name__}: p must be from 0 to 1, but is {p}")
        self.p, self.inplace = p, inplace

    def extra_repr(self) -> str:
        return f"p={self.p}, inplace={self.inplace}"
