"""Layers, losses and the modules that hold their parameters."""

from rushlight.nn import functional, init, modules, parallel, utils
from rushlight.nn.modules import *  # noqa: F403
from rushlight.nn.parameter import Buffer, Parameter

__all__ = ["Buffer", "Parameter", "functional", "init", "parallel", "utils"]
__all__ += modules.__all__
