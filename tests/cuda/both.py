"""Runs the same work on the CPU and on a card."""

import ctypes
import os

import pytest
import torch

import rushlight
from mirror import Copier, leaves

IS_EMULATED = "RUSHLIGHT_DOUBLE_WORK" in os.environ
only_emulated = pytest.mark.skipif(not IS_EMULATED, reason="it reads the double's own counts")


class _OnCard:
    """Rushlight, for a Copier whose tensors go to the card."""

    def __getattr__(self, name):
        return getattr(rushlight, name)

    def from_dlpack(self, tensor):
        return rushlight.from_dlpack(tensor).cuda()


ON_CARD = _OnCard()


def to_card(value, tracks=False):
    """PyTorch's tensors on the card, with their strides, bits and shared storage."""
    return Copier(ON_CARD, tracks)(value)


def fetched(values):
    """The leaves, on the CPU. Each tensor among them must have been on the card."""
    for leaf in leaves(values):
        assert not isinstance(leaf, rushlight.Tensor) or leaf.is_cuda, "a result is on the CPU"
    return [v.detach().cpu() if isinstance(v, rushlight.Tensor) else v for v in leaves(values)]


def to_pytorch(tensor):
    return torch.from_dlpack(tensor.detach().cpu().resolve_conj().resolve_neg())


def counted(name):
    """How often the double has done something: "launches", "waits", "allocations", ..."""
    return ctypes.CDLL("libcuda.so.1").double_count(name.encode())
