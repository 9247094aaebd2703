"""Convolutions and their transposes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from rushlight._C import Tensor, ops
from rushlight.nn.functional._spatial import Sizes
from rushlight.nn.modules._formatting import format_non_defaults
from rushlight.nn.modules.module import Module
from rushlight.nn.modules.utils import _reverse_repeat_tuple, create_parameter, expand_to_tuple
from rushlight.nn.parameter import Parameter

if TYPE_CHECKING:
    from rushlight._hints import DeviceLike, Dtype


def _expand_sizes(rank: int, *sizes: Sizes | str) -> tuple[Any, Any, Any, Any]:
    """Expands `kernel_size`, `stride`, `padding` and `dilation` to one value per dimension."""
    kernel_size, stride, padding, dilation = (
        size if isinstance(size, str) else expand_to_tuple(rank, size) for size in sizes
    )
    return kernel_size, stride, padding, dilation


class _ConvNd(Module):
    """Takes one size per spatial dimension."""

    bias: Parameter | None

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: tuple[int, ...],
        stride: tuple[int, ...],
        padding: tuple[int, ...] | str,
        dilation: tuple[int, ...],
        transposed: bool,
        output_padding: tuple[int, ...],
        groups: int,
        bias: bool,
        padding_mode: str,
        device: DeviceLike | None = None,
        dtype: Dtype | None = None,
    ) -> None:
        super().__init__()
        if groups <= 0 or in_channels % groups or out_channels % groups:
            raise ValueError(
                f"in_channels={in_channels} and out_channels={out_channels} "
                f"must be divisible by a positive groups={groups}"
            )
        if padding_mode not in ("zeros", "reflect", "replicate", "circular"):
            raise ValueError(f"unknown padding_mode {padding_mode!r}")
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.kernel_size, self.stride, self.dilation = kernel_size, stride, dilation
        self.padding: Any = padding
        self.transposed, self.output_padding = transposed, output_padding
        self.padding_mode = padding_mode
        self._reversed_padding_repeated_twice: Sequence[int]
        if not isinstance(padding, str):
            self._reversed_padding_repeated_twice = _reverse_repeat_tuple(padding, 2)
        elif padding == "valid" or (padding == "same" and set(stride) == {1}):
            pairs = zip(dilation, kernel_size, strict=False)
            totals = [gap * (size - 1) * (padding == "same") for gap, size in pairs]
            self._reversed_padding_repeated_twice = [
                half for total in reversed(totals) for half in (total // 2, total - total // 2)
            ]
        else:
            raise ValueError(
                f"padding must be 'valid', or 'same' with a stride of 1, not {padding!r}"
            )
        rows, columns = (in_channels, out_channels) if transposed else (out_channels, in_channels)
        shape = rows, columns // groups, *kernel_size
        self.weight = Parameter(ops.empty(shape, device=device, dtype=dtype))
        self.register_parameter(
            "bias", create_parameter(out_channels, enabled=bias, device=device, dtype=dtype)
        )
        self.reset_parameters()

    def reset_parameters(self) -> None:
        # The values must not depend on the weight's memory format.
        weight = self.weight.detach().contiguous()
        ops.reset_layer(weight, None if self.bias is None else self.bias.detach())
        if not self.weight.is_contiguous():
            self.weight.detach().copy_(weight)

    def extra_repr(self) -> str:
        sizes = f"{self.in_channels}, {self.out_channels}, kernel_size={self.kernel_size}"
        zeros, ones = (0,) * len(self.kernel_size), (1,) * len(self.kernel_size)
        options = format_non_defaults(
            self, padding=zeros, dilation=ones, output_padding=zeros, groups=1
        )
        bias = ", bias=False" * (self.bias is None)
        mode = format_non_defaults(self, padding_mode="zeros")
        return f"{sizes}, stride={self.stride}{options}{bias}{mode}"


def _convolve(
    layer: _ConvNd, op: Callable[..., Tensor], input: Tensor, weight: Tensor, bias: Tensor | None
) -> Tensor:
    padding = layer.padding
    if layer.padding_mode != "zeros":
        input = ops.pad(input, layer._reversed_padding_repeated_twice, layer.padding_mode)
        padding = 0
    return op(input, weight, bias, layer.stride, padding, layer.dilation, layer.groups)


class _ConvTransposeNd(_ConvNd):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.padding_mode != "zeros" or isinstance(self.padding, str):
            raise ValueError(
                f"{self._get_name()} needs padding_mode='zeros' and a numeric padding, "
                f"but got {self.padding_mode!r} and {self.padding!r}"
            )

    def _output_padding(
        self,
        input: Tensor,
        output_size: Sequence[int] | None,
        stride: Sequence[int],
        padding: Sequence[int],
        kernel_size: Sequence[int],
        num_spatial_dims: int,
        dilation: Sequence[int] | None = None,
    ) -> Sequence[int]:
        """The `output_padding` that gives `output_size`, among the sizes that `stride` allows."""
        if output_size is None:
            return self.output_padding
        if len(output_size) not in (num_spatial_dims, input.ndim):
            raise ValueError(
                f"output_size must have {num_spatial_dims} or {input.ndim} items: {output_size}"
            )
        result = []
        for dim in range(-num_spatial_dims, 0):
            extent = (dilation[dim] if dilation else 1) * (kernel_size[dim] - 1) + 1
            min_size = (input.shape[dim] - 1) * stride[dim] - 2 * padding[dim] + extent
            if not min_size <= output_size[dim] < min_size + stride[dim]:
                raise ValueError(f"shape {list(input.shape)} cannot give output_size {output_size}")
            result.append(output_size[dim] - min_size)
        return result


def _convolve_transposed(
    layer: _ConvTransposeNd,
    op: Callable[..., Tensor],
    rank: int,
    input: Tensor,
    output_size: Sequence[int] | None,
) -> Tensor:
    stride, padding, dilation = layer.stride, layer.padding, layer.dilation
    extra = layer._output_padding(
        input, output_size, stride, padding, layer.kernel_size, rank, dilation
    )
    return op(input, layer.weight, layer.bias, stride, padding, extra, layer.groups, dilation)


class Conv1d(_ConvNd):
    """A learned convolution over 1 spatial dimension."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: DeviceLike | None = None,
        dtype: Dtype | None = None,
    ) -> None:
        sizes = _expand_sizes(1, kernel_size, stride, padding, dilation)
        settings = *sizes, False, (0,), groups, bias, padding_mode
        super().__init__(in_channels, out_channels, *settings, device, dtype)

    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        return _convolve(self, ops.conv1d, input, weight, bias)

    def forward(self, input: Tensor) -> Tensor:
        return self._conv_forward(input, self.weight, self.bias)


class Conv2d(_ConvNd):
    """A learned convolution over 2 spatial dimensions."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: DeviceLike | None = None,
        dtype: Dtype | None = None,
    ) -> None:
        sizes = _expand_sizes(2, kernel_size, stride, padding, dilation)
        settings = *sizes, False, (0, 0), groups, bias, padding_mode
        super().__init__(in_channels, out_channels, *settings, device, dtype)

    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        return _convolve(self, ops.conv2d, input, weight, bias)

    def forward(self, input: Tensor) -> Tensor:
        return self._conv_forward(input, self.weight, self.bias)


class Conv3d(_ConvNd):
    """A learned convolution over 3 spatial dimensions."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: DeviceLike | None = None,
        dtype: Dtype | None = None,
    ) -> None:
        sizes = _expand_sizes(3, kernel_size, stride, padding, dilation)
        settings = *sizes, False, (0, 0, 0), groups, bias, padding_mode
        super().__init__(in_channels, out_channels, *settings, device, dtype)

    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        return _convolve(self, ops.conv3d, input, weight, bias)

    def forward(self, input: Tensor) -> Tensor:
        return self._conv_forward(input, self.weight, self.bias)


class ConvTranspose1d(_ConvTransposeNd):
    """The transpose of `Conv1d`."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: Sizes = 1,
        padding_mode: str = "zeros",
        device: DeviceLike | None = None,
        dtype: Dtype | None = None,
    ) -> None:
        sizes = _expand_sizes(1, kernel_size, stride, padding, dilation)
        settings = *sizes, True, expand_to_tuple(1, output_padding), groups, bias, padding_mode
        super().__init__(in_channels, out_channels, *settings, device, dtype)

    def forward(self, input: Tensor, output_size: Sequence[int] | None = None) -> Tensor:
        return _convolve_transposed(self, ops.conv_transpose1d, 1, input, output_size)


class ConvTranspose2d(_ConvTransposeNd):
    """The transpose of `Conv2d`."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: Sizes = 1,
        padding_mode: str = "zeros",
        device: DeviceLike | None = None,
        dtype: Dtype | None = None,
    ) -> None:
        sizes = _expand_sizes(2, kernel_size, stride, padding, dilation)
        settings = *sizes, True, expand_to_tuple(2, output_padding), groups, bias, padding_mode
        super().__init__(in_channels, out_channels, *settings, device, dtype)

    def forward(self, input: Tensor, output_size: Sequence[int] | None = None) -> Tensor:
        return _convolve_transposed(self, ops.conv_transpose2d, 2, input, output_size)


class ConvTranspose3d(_ConvTransposeNd):
    """The transpose of `Conv3d`."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: Sizes = 1,
        padding_mode: str = "zeros",
        device: DeviceLike | None = None,
        dtype: Dtype | None = None,
    ) -> None:
        sizes = _expand_sizes(3, kernel_size, stride, padding, dilation)
        settings = *sizes, True, expand_to_tuple(3, output_padding), groups, bias, padding_mode
        super().__init__(in_channels, out_channels, *settings, device, dtype)

    def forward(self, input: Tensor, output_size: Sequence[int] | None = None) -> Tensor:
        return _convolve_transposed(self, ops.conv_transpose3d, 3, input, output_size)
