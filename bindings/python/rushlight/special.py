"""Special functions."""

from rushlight._C.special import *  # noqa: F403
