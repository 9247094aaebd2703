"""Tensors as text."""

from __future__ import annotations

from rushlight import _C
from rushlight._C import Tensor
from rushlight._extending import adds

# Precision, threshold, edge items and line width.
_PROFILES = {"default": (4, 1000, 3, 80), "short": (2, 1000, 2, 80), "full": (4, 2**63 - 1, 3, 80)}


def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: int | None = None,
    profile: str | None = None,
    sci_mode: bool | None = None,
) -> None:
    """Sets how tensors print. `profile` is "default", "short" or "full"; the others amend it."""
    if profile is not None and profile not in _PROFILES:
        raise ValueError(f"set_printoptions: unknown profile {profile!r}")
    base = _PROFILES[profile] if profile else _C._get_print_options()[:4]
    _C._set_print_options(
        base[0] if precision is None else precision,
        base[1] if threshold is None else int(min(threshold, 2**63 - 1)),
        base[2] if edgeitems is None else edgeitems,
        base[3] if linewidth is None else linewidth,
        sci_mode,
    )


@adds("Tensor.__repr__")
def _repr(self: Tensor) -> str:
    text = _C._format(self)
    if type(self) is Tensor or not self._intercepts:
        return text
    name = type(self).__name__
    return name + text.removeprefix("tensor").replace(
        "\n" + " " * len("tensor"), "\n" + " " * len(name)
    )


@adds("Tensor.__format__")
def _format(self: Tensor, format_spec: str) -> str:
    if self.ndim == 0 and (format_spec or type(self) is Tensor):
        return format(self.item(), format_spec)
    return object.__format__(self, format_spec)
