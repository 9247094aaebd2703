"""Stochastic gradient descent."""

from rushlight.optim.generated import SGD

__all__ = ["SGD"]
