"""Pooling and interpolation."""

import math
from collections.abc import Sequence
from typing import Any

from rushlight._C import Tensor, ops

# One number stands for every spatial dimension.
type Sizes = int | Sequence[int]
type OptionalSizes = int | Sequence[int | None] | None


def as_shape(sizes: Sizes) -> tuple[int, ...]:
    return tuple(sizes) if isinstance(sizes, Sequence) else (sizes,)


def max_pool1d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """The largest element of each window, and with `return_indices` where it was found."""
    pool = ops.max_pool1d_with_indices if return_indices else ops.max_pool1d
    return pool(input, kernel_size, () if stride is None else stride, padding, dilation, ceil_mode)


def max_pool2d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """The largest element of each window, and with `return_indices` where it was found."""
    pool = ops.max_pool2d_with_indices if return_indices else ops.max_pool2d
    return pool(input, kernel_size, () if stride is None else stride, padding, dilation, ceil_mode)


def adaptive_avg_pool2d(input: Tensor, output_size: OptionalSizes) -> Tensor:
    """The means of a grid of windows that cover each plane. A size of None keeps the input's."""
    if isinstance(output_size, int):
        return ops.adaptive_avg_pool2d(input, output_size)
    wanted = (None, None) if output_size is None else output_size
    if input.ndim <= len(wanted):
        raise ValueError(f"adaptive_avg_pool2d: cannot pool {list(input.shape)} to {output_size}")
    pairs = zip(wanted, input.shape[input.ndim - len(wanted) :], strict=True)
    return ops.adaptive_avg_pool2d(input, [own if size is None else size for size, own in pairs])


def _per_dimension(value: Any, input: Tensor, name: str) -> list[Any]:
    rank = input.ndim - 2
    values = list(value) if isinstance(value, Sequence) else [value] * rank
    if len(values) != rank:
        raise ValueError(f"interpolate: {name} {value} does not fit shape {list(input.shape)}")
    return values


def interpolate(
    input: Tensor,
    size: Sizes | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    """Resamples `[batch, channels, ...]` to `size`, or by `scale_factor`.

    `mode` is "nearest", "nearest-exact", "area", "inter-area", "linear", "bilinear", "bicubic"
    or "trilinear".
    """
    if (size is None) == (scale_factor is None):
        raise ValueError("interpolate: give exactly one of size and scale_factor")
    if align_corners is not None and mode in ("nearest", "nearest-exact", "area", "inter-area"):
        raise ValueError(f"interpolate: align_corners has no meaning in mode {mode!r}")
    scales = []
    if size is None:
        scales = _per_dimension(scale_factor, input, "scale_factor")
        size = [math.floor(n * scale) for n, scale in zip(input.shape[2:], scales, strict=True)]
    elif recompute_scale_factor:
        raise ValueError("interpolate: recompute_scale_factor has no meaning with a size")
    sizes, scales = _per_dimension(size, input, "size"), [] if recompute_scale_factor else scales
    return ops.resample(input, sizes, mode, bool(align_corners), antialias, *scales[:3])
