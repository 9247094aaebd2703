"""Resampling."""

from __future__ import annotations

from collections.abc import Sequence

from rushlight._C import Tensor
from rushlight.nn import functional
from rushlight.nn.functional._spatial import Sizes
from rushlight.nn.modules._formatting import format_attributes
from rushlight.nn.modules.module import Module


class Upsample(Module):
    """`functional.interpolate`, as a layer."""

    def __init__(
        self,
        size: Sizes | None = None,
        scale_factor: float | Sequence[float] | None = None,
        mode: str = "nearest",
        align_corners: bool | None = None,
        recompute_scale_factor: bool | None = None,
    ) -> None:
        super().__init__()
        self.name = type(self).__name__
        if isinstance(scale_factor, Sequence):
            scale_factor = tuple(map(float, scale_factor))
        elif scale_factor is not None:
            scale_factor = float(scale_factor)
        self.size, self.scale_factor, self.mode = size, scale_factor, mode
        self.align_corners, self.recompute_scale_factor = align_corners, recompute_scale_factor

    def forward(self, input: Tensor) -> Tensor:
        return functional.interpolate(
            input,
            self.size,
            self.scale_factor,
            self.mode,
            self.align_corners,
            self.recompute_scale_factor,
        )

    def extra_repr(self) -> str:
        return format_attributes(
            self, "size" if self.scale_factor is None else "scale_factor", "mode"
        )
