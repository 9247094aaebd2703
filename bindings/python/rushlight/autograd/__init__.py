"""Gradients."""

from __future__ import annotations

from rushlight._grad_mode import *  # noqa: F403
from rushlight.autograd import functional as functional
from rushlight.autograd import graph as graph
from rushlight.autograd._checking import GradcheckError as GradcheckError
from rushlight.autograd._checking import gradcheck as gradcheck
from rushlight.autograd._checking import gradgradcheck as gradgradcheck
from rushlight.autograd._passes import backward as backward
from rushlight.autograd._passes import grad as grad
from rushlight.autograd.function import Function as Function
from rushlight.autograd.variable import Variable as Variable
