"""RMSprop."""

from rushlight.optim.generated import RMSprop

__all__ = ["RMSprop"]
