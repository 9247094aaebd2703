"""Runs one program under each library, and compares what it returns."""

import functools
import inspect

import torch
from torch.utils._pytree import tree_flatten

import rushlight
from registry.oracle import assert_same


def agrees_with_pytorch(program):
    """Makes a test of `program(torch, ...)`, which returns nested tensors and plain values."""

    @functools.wraps(program)
    def test(**parameters):
        outcomes = []
        for library in (rushlight, torch):
            library.manual_seed(0)
            outcomes.append(tree_flatten(program(library, **parameters)))
        (actual, own_structure), (expected, structure) = outcomes
        assert own_structure == structure
        assert expected
        assert_same(actual, expected)

    signature = inspect.signature(program)
    test.__signature__ = signature.replace(parameters=list(signature.parameters.values())[1:])
    return test


def small_network(torch):
    nn = torch.nn
    return nn.Sequential(nn.Flatten(), nn.Linear(6, 20), nn.Tanh(), nn.Linear(20, 3, bias=False))
