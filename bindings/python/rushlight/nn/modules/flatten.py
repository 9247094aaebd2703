"""Layers that merge and split dimensions."""

from rushlight.nn.modules.generated import Flatten, Unflatten

__all__ = ["Flatten", "Unflatten"]
