"""Dropout layers."""

from rushlight.nn.modules._bases import _DropoutNd
from rushlight.nn.modules.generated import Dropout, Dropout2d

__all__ = ["Dropout", "Dropout2d", "_DropoutNd"]
