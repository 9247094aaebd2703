"""Sound arguments for each op that a program or a .pt2 file can call, for bad_calls.py."""

import itertools

import numpy as np
import torch

from codegen.registry.signature import SYMBOLS, Kind
from registry.cases import cases_of
from registry.samples import REGISTRY
from robustness.operands import Device, DType, Tensor

_MOST_ELEMENTS = 2000
_STAND_INS = ("_exported", "_first")


def _plain(value):
    """The value with nothing of PyTorch's in it."""
    name = str(value).removeprefix("torch.") if not isinstance(value, torch.Tensor) else ""
    match value:
        case torch.Tensor():
            wide = torch.float64 if value.is_floating_point() else value.dtype
            return Tensor(value.to(wide).numpy(force=True), _plain(value.dtype))
        case torch.dtype():
            return DType(name)
        case torch.layout():
            return SYMBOLS[Kind.LAYOUT].index(name)
        case torch.memory_format():
            return SYMBOLS[Kind.MEMORY_FORMAT].index(name)
        case list() | tuple():
            return [_plain(item) for item in value]
    return Device(0, -1) if value == "cpu" else value


def _from_samples(op):
    for case in cases_of(op, ("float32", "int64")):
        sizes = [v.numel() for v in case.values.values() if isinstance(v, torch.Tensor)]
        if case.layout == "contiguous" and max(sizes, default=0) <= _MOST_ELEMENTS:
            yield {name: _plain(value) for name, value in case.values.items()}


def _from_signature(op):
    """Guesses. In each, every tensor after the first is like it, a vector, or left out."""
    for rank, number, other in itertools.product(range(2, 6), (1, 2), ("same", "vector", "none")):
        guess = {}
        for place, argument in enumerate(a for a in op.arguments if not a.has_default):
            type_, shape = argument.type, (2,) * (rank if place == 0 or other == "same" else 1)
            item = {
                Kind.TENSOR: Tensor(np.linspace(0, 1, 2 ** len(shape)).reshape(shape)),
                Kind.INT: number,
                Kind.BOOL: number == 1,
                Kind.STR: "text",
            }.get(type_.kind, 0.5)
            value = [item] * (type_.size or max(rank - 2, 1)) if type_.is_list else item
            is_left_out = type_.optional and type_.kind is Kind.TENSOR and other == "none"
            guess[argument.name] = None if is_left_out else value
        yield guess


def seed_calls():
    """Each entry point's name, arguments and seeds."""
    found = []
    for op in REGISTRY.ops:
        if op.doc or op.name in _STAND_INS:
            seeds = list(_from_samples(op) if op.doc else _from_signature(op))
            found += [(each.full_name, each.arguments, seeds) for each in op.entry_points]
    return found
