"""Exports a PyTorch module, loads it in Rushlight, and compares the two."""

import io

import torch

import rushlight
from mirror import Copier, leaves, to_torch


def loaded(program):
    file = io.BytesIO()
    torch.export.save(program, file)
    return rushlight.jit.load(io.BytesIO(file.getvalue()))


def reload(model):
    """A Rushlight model after a round trip through a file."""
    model.save(file := io.BytesIO())
    return rushlight.jit.load(io.BytesIO(file.getvalue()))


def assert_same(actual, expected, **tolerances):
    torch.testing.assert_close([*map(to_torch, leaves(actual))], leaves(expected), **tolerances)


def assert_runs_alike(ours, theirs, *args, tolerances=None, **kwargs):
    """Both ways that a model runs: rewritten for speed, and as it is under autograd."""
    for is_recorded in (False, True):
        copy = Copier(rushlight, tracks=is_recorded)
        own_args, own_kwargs = copy(args), copy(kwargs)
        with rushlight.set_grad_enabled(is_recorded):
            actual = ours(*own_args, **own_kwargs)
        expected = theirs(*Copier(torch)(args), **Copier(torch)(kwargs))
        assert_same(actual, expected, **tolerances or {})


class Function(torch.nn.Module):
    """A module that calls `function(self, *inputs)`, with the given members."""

    def __init__(self, function, **members):
        super().__init__()
        self.function = function
        for name, member in members.items():
            is_buffer = type(member) is torch.Tensor
            self.register_buffer(name, member) if is_buffer else setattr(self, name, member)

    def forward(self, *inputs):
        return self.function(self, *inputs)
