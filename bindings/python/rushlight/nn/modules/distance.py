"""Layers that compare vectors."""

from rushlight.nn.modules.generated import CosineSimilarity

__all__ = ["CosineSimilarity"]
