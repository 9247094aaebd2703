"""Normalization layers without running statistics."""

from rushlight.nn.modules.generated import GroupNorm, LayerNorm, RMSNorm

__all__ = ["GroupNorm", "LayerNorm", "RMSNorm"]
