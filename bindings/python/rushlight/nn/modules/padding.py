"""Layers that pad."""

from __future__ import annotations

from rushlight._C import Tensor, ops
from rushlight.nn.functional._spatial import Sizes
from rushlight.nn.modules.module import Module
from rushlight.nn.modules.utils import expand_to_tuple


class _ConstantPadNd(Module):
    def __init__(self, value: float) -> None:
        super().__init__()
        self.value = value

    def forward(self, input: Tensor) -> Tensor:
        return ops.pad(input, self.padding, "constant", self.value)

    def extra_repr(self) -> str:
        return f"padding={self.padding}, value={self.value}"


class _ReflectionPadNd(Module):
    def forward(self, input: Tensor) -> Tensor:
        return ops.pad(input, self.padding, "reflect")

    def extra_repr(self) -> str:
        return str(self.padding)


class _ReplicationPadNd(Module):
    def forward(self, input: Tensor) -> Tensor:
        return ops.pad(input, self.padding, "replicate")

    def extra_repr(self) -> str:
        return str(self.padding)


class _CircularPadNd(Module):
    def forward(self, input: Tensor) -> Tensor:
        return ops.pad(input, self.padding, "circular")

    def extra_repr(self) -> str:
        return str(self.padding)


class ConstantPad1d(_ConstantPadNd):
    """Pads the last dimension with `value`."""

    def __init__(self, padding: Sizes, value: float) -> None:
        super().__init__(value)
        self.padding = expand_to_tuple(2, padding)


class ConstantPad2d(_ConstantPadNd):
    """Pads the last two dimensions with `value`."""

    def __init__(self, padding: Sizes, value: float) -> None:
        super().__init__(value)
        self.padding = expand_to_tuple(4, padding)


class ConstantPad3d(_ConstantPadNd):
    """Pads the last three dimensions with `value`."""

    def __init__(self, padding: Sizes, value: float) -> None:
        super().__init__(value)
        self.padding = expand_to_tuple(6, padding)


class ZeroPad1d(ConstantPad1d):
    """Pads the last dimension with zeros."""

    def __init__(self, padding: Sizes) -> None:
        super().__init__(padding, 0.0)

    def extra_repr(self) -> str:
        return str(self.padding)


class ZeroPad2d(ConstantPad2d):
    """Pads the last two dimensions with zeros."""

    def __init__(self, padding: Sizes) -> None:
        super().__init__(padding, 0.0)

    def extra_repr(self) -> str:
        return str(self.padding)


class ZeroPad3d(ConstantPad3d):
    """Pads the last three dimensions with zeros."""

    def __init__(self, padding: Sizes) -> None:
        super().__init__(padding, 0.0)

    def extra_repr(self) -> str:
        return str(self.padding)


class ReflectionPad1d(_ReflectionPadNd):
    """Pads the last dimension with a mirror image."""

    def __init__(self, padding: Sizes) -> None:
        super().__init__()
        self.padding = expand_to_tuple(2, padding)


class ReflectionPad2d(_ReflectionPadNd):
    """Pads the last two dimensions with a mirror image."""

    def __init__(self, padding: Sizes) -> None:
        super().__init__()
        self.padding = expand_to_tuple(4, padding)


class ReflectionPad3d(_ReflectionPadNd):
    """Pads the last three dimensions with a mirror image."""

    def __init__(self, padding: Sizes) -> None:
        super().__init__()
        self.padding = expand_to_tuple(6, padding)


class ReplicationPad1d(_ReplicationPadNd):
    """Pads the last dimension by repeating the edges."""

    def __init__(self, padding: Sizes) -> None:
        super().__init__()
        self.padding = expand_to_tuple(2, padding)


class ReplicationPad2d(_ReplicationPadNd):
    """Pads the last two dimensions by repeating the edges."""

    def __init__(self, padding: Sizes) -> None:
        super().__init__()
        self.padding = expand_to_tuple(4, padding)


class ReplicationPad3d(_ReplicationPadNd):
    """Pads the last three dimensions by repeating the edges."""

    def __init__(self, padding: Sizes) -> None:
        super().__init__()
        self.padding = expand_to_tuple(6, padding)


class CircularPad1d(_CircularPadNd):
    """Pads the last dimension by wrapping around."""

    def __init__(self, padding: Sizes) -> None:
        super().__init__()
        self.padding = expand_to_tuple(2, padding)


class CircularPad2d(_CircularPadNd):
    """Pads the last two dimensions by wrapping around."""

    def __init__(self, padding: Sizes) -> None:
        super().__init__()
        self.padding = expand_to_tuple(4, padding)


class CircularPad3d(_CircularPadNd):
    """Pads the last three dimensions by wrapping around."""

    def __init__(self, padding: Sizes) -> None:
        super().__init__()
        self.padding = expand_to_tuple(6, padding)
