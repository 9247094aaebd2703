"""Runs one program under Rushlight and under PyTorch, and compares all that can be seen of it."""

import ast
import math
import textwrap
import warnings
from collections.abc import Mapping

import numpy as np
import pytest
import torch

import rushlight

PRELUDE = """
import collections, copy, gc, io, math, operator, pickle, threading, weakref
import numpy as np
"""


class Near:
    """A float that equals those within rounding of it."""

    def __init__(self, value):
        self.value = value

    def __eq__(self, other):
        a, b = self.value, other.value
        return math.isclose(a, b, rel_tol=2e-6, abs_tol=1e-7) or (math.isnan(a) and math.isnan(b))

    def __repr__(self):
        return repr(self.value)


def described(value):
    """Plain data that is equal for the two libraries' forms of one value."""
    name = type(value).__name__
    if isinstance(value, torch.Tensor | rushlight.Tensor):
        facts = str(value.dtype), tuple(value.shape), value.requires_grad
        return name, *facts, described(value.tolist())
    if isinstance(value, np.ndarray | np.generic):
        return name, str(value.dtype), value.shape, described(value.tolist())
    if isinstance(value, Mapping):
        return name, [(described(key), described(item)) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return name, [described(item) for item in value]
    if isinstance(value, float):
        return name, Near(value)
    if isinstance(value, complex):
        return name, Near(value.real), Near(value.imag)
    if isinstance(value, set | frozenset):
        return name, sorted(map(repr, value))
    return name, repr(value)


def run(library, program):
    """The value of the program's last line, with `library` as `torch`."""
    *statements, last = ast.parse(PRELUDE + textwrap.dedent(program)).body
    names = {"torch": library}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        exec(compile(ast.Module(statements, []), "<program>", "exec"), names)
        if not isinstance(last, ast.Expr):
            return exec(compile(ast.Module([last], []), "<program>", "exec"), names)
        return eval(compile(ast.Expression(last.value), "<program>", "eval"), names)


def assert_agrees(program):
    expected = described(run(torch, program))
    assert described(run(rushlight, program)) == expected


def assert_fails_alike(program):
    """Both raise, and what catches PyTorch's exception catches Rushlight's."""
    with pytest.raises(Exception) as expected:
        run(torch, program)
    assert not isinstance(expected.value, NameError | SyntaxError)
    built_in = next(kind for kind in expected.type.__mro__ if kind.__module__ == "builtins")
    with pytest.raises(built_in):
        run(rushlight, program)


def programs(text, setup=""):
    """Parametrises a test by `program`: each line of the text that is not blank, after `setup`."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    start = textwrap.dedent(setup)
    return pytest.mark.parametrize("program", [f"{start}\n{line}" for line in lines], ids=lines)


def scripts(**named):
    """Parametrises a test by `program`: each of the named programs."""
    return pytest.mark.parametrize("program", named.values(), ids=named)
