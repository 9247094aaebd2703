"""Batch normalization."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rushlight import _types
from rushlight._C import Tensor, ops
from rushlight.nn import init
from rushlight.nn.modules._formatting import format_attributes
from rushlight.nn.modules.generated import apply_batch_norm
from rushlight.nn.modules.module import Module
from rushlight.nn.modules.utils import create_parameter

if TYPE_CHECKING:
    from rushlight._hints import DeviceLike, Dtype


class _NormBase(Module):
    """The parameters and running statistics of each channel."""

    _version = 2  # Version 1 has no `num_batches_tracked`.

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: DeviceLike | None = None,
        dtype: Dtype | None = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.num_features, self.eps, self.momentum = num_features, eps, momentum
        self.affine, self.track_running_stats = affine, track_running_stats
        factory_kwargs: dict[str, Any] = {"device": device, "dtype": dtype}
        for name, enabled in (("weight", affine), ("bias", affine and bias)):
            parameter = create_parameter(num_features, enabled=enabled, **factory_kwargs)
            self.register_parameter(name, parameter)
        statistics = {
            "running_mean": ops.zeros(num_features, **factory_kwargs),
            "running_var": ops.ones(num_features, **factory_kwargs),
            "num_batches_tracked": ops.zeros((), device=device, dtype=_types.int64),
        }
        for name, buffer in statistics.items():
            self.register_buffer(name, buffer if track_running_stats else None)
        self.reset_parameters()

    def reset_running_stats(self) -> None:
        if self.track_running_stats:
            self.running_mean.zero_()
            self.running_var.fill_(1)
            self.num_batches_tracked.zero_()

    def reset_parameters(self) -> None:
        self.reset_running_stats()
        if self.affine:
            init.ones_(self.weight)
        if self.affine and self.bias is not None:
            init.zeros_(self.bias)

    def _check_input_dim(self, input: Tensor) -> None:
        raise NotImplementedError(f"{type(self).__name__} does not define _check_input_dim()")

    def _load_from_state_dict(
        self,
        state_dict: dict[str, Any],
        prefix: str,
        local_metadata: dict[str, Any],
        strict: bool,
        missing_keys: list[str],
        unexpected_keys: list[str],
        error_msgs: list[str],
    ) -> None:
        if self.track_running_stats and (local_metadata.get("version") or 1) < 2:
            count = self.num_batches_tracked
            count = ops.zeros((), dtype=_types.int64) if count is None else count
            state_dict.setdefault(f"{prefix}num_batches_tracked", count)
        reports = missing_keys, unexpected_keys, error_msgs
        super()._load_from_state_dict(state_dict, prefix, local_metadata, strict, *reports)

    def extra_repr(self) -> str:
        settings = format_attributes(self, "eps", "momentum", "affine")
        tracking = format_attributes(self, "track_running_stats")
        return f"{self.num_features}, {settings}, bias={self.bias is not None}, {tracking}"


class _BatchNorm(_NormBase):
    """With no `momentum`, the running mean and variance weigh all batches equally."""

    def forward(self, input: Tensor) -> Tensor:
        self._check_input_dim(input)
        return apply_batch_norm(
            input,
            self.running_mean,
            self.running_var,
            self.num_batches_tracked,
            self.weight,
            self.bias,
            self.training,
            self.track_running_stats,
            self.momentum,
            self.eps,
        )


def _check_ndim(module: Module, input: Tensor, *expected: int) -> None:
    if input.ndim not in expected:
        choices = " or ".join(f"{ndim}D" for ndim in expected)
        raise ValueError(f"{module._get_name()}: expected {choices} input, but got {input.ndim}D")


class BatchNorm1d(_BatchNorm):
    """Normalizes each channel of `[batch, channels]` or `[batch, channels, length]`."""

    def _check_input_dim(self, input: Tensor) -> None:
        _check_ndim(self, input, 2, 3)


class BatchNorm2d(_BatchNorm):
    """Normalizes each channel over a batch of images."""

    def _check_input_dim(self, input: Tensor) -> None:
        _check_ndim(self, input, 4)


class BatchNorm3d(_BatchNorm):
    """Normalizes each channel over a batch of volumes."""

    def _check_input_dim(self, input: Tensor) -> None:
        _check_ndim(self, input, 5)
