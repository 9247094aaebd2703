"""Runs one piece of code under Rushlight and under PyTorch, and compares the results."""

import contextlib

import torch

import rushlight
from mirror import Copier, to_torch

REAL_DTYPES = [
    "uint8",
    "int8",
    "int16",
    "int32",
    "int64",
    "float16",
    "bfloat16",
    "float32",
    "float64",
]
INEXACT_DTYPES = ["float16", "bfloat16", "float32", "float64", "complex64", "complex128"]


def ours(value):
    """Rushlight's copy of a PyTorch tensor."""
    return Copier(rushlight, tracks=True)(value)


def theirs(value):
    if isinstance(value, (tuple, list)):
        return [theirs(item) for item in value]
    return to_torch(value)


def agree(code, *arguments, exact=True, **tolerances):
    """`code` takes the library, then the arguments."""
    actual = theirs(code(rushlight, *map(ours, arguments)))
    expected = theirs(code(torch, *arguments))
    if exact and not tolerances:
        tolerances = {"rtol": 0, "atol": 0}
    torch.testing.assert_close(actual, expected, equal_nan=True, **tolerances)


@contextlib.contextmanager
def threads(count):
    before = rushlight.get_num_threads()
    rushlight.set_num_threads(count)
    try:
        yield
    finally:
        rushlight.set_num_threads(before)
