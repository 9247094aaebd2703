"""Adam."""

from rushlight.optim.generated import Adam

__all__ = ["Adam"]
