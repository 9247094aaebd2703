"""Calls an op in either library, and compares what comes back."""

import contextlib

import pytest
import torch
from torch.testing._comparison import default_tolerances

import rushlight
from differences import Failure, MismatchCollector, assert_only_listed_failures
from mirror import is_inexact, to_torch
from registry.samples import REGISTRY

REFUSALS = (RuntimeError, TypeError, ValueError, IndexError)


def _with_fixed_phase(vectors):
    return vectors * vectors[..., :1, :].sgn().conj()


# The sign or phase of each vector is arbitrary. These choose one.
_UNIQUE = {
    "linalg_eigh": lambda values, vectors: (values, _with_fixed_phase(vectors)),
    "linalg_svd": lambda u, s, vh: (_with_fixed_phase(u), s, _with_fixed_phase(vh.mT)),
}


def aten_overload(op):
    if op.signature.overload == "prim_Device":
        return None  # It belongs to TorchScript, and calling it from Python crashes PyTorch.
    packet = getattr(torch.ops.aten, op.name, None)
    return getattr(packet, op.signature.overload or "default", None)


def each_op(condition=lambda op: True):
    """Runs a test for each op that Python can call. The private ones are tested through these."""
    ops = [op for op in REGISTRY.public_ops if condition(op)]
    return pytest.mark.parametrize("op", ops, ids=[op.signature.full_name for op in ops])


def call(library, op, arguments, in_place=False, **keywords):
    if library is rushlight:
        function = getattr(rushlight._C.ops, op.name + "_" * in_place)
    else:
        function = getattr(torch.ops.aten, f"{op.name}_") if in_place else aten_overload(op)
    keywords = arguments | keywords
    positional = []
    for argument in sorted(op.arguments, key=lambda a: in_place and a.name != "self"):
        if argument.keyword_only or argument.name not in keywords:
            break
        positional.append(keywords.pop(argument.name))
    library.default_generator.manual_seed(1)
    results = function(*positional, **keywords)
    is_ambiguous = op.name in _UNIQUE and "out" not in keywords
    return _UNIQUE[op.name](*results) if is_ambiguous else results


def is_gap_in_pytorch(error):
    """Whether PyTorch refused only for want of a kernel or a formula, which Rushlight may have."""
    return "not implemented" in str(error)


def as_list(result):
    return list(result) if isinstance(result, list | tuple) else [result]


def _is_close(actual, expected):
    if not is_inexact(actual.dtype):
        return actual == expected
    rtol, atol = default_tolerances(actual.dtype)
    return torch.isclose(actual, expected.to(actual.dtype), rtol, atol, equal_nan=True)


def assert_same(actual, expected, exact=None):
    """Compares lists of results at `assert_close`'s tolerances.

    An element may instead agree with `exact()`, the same results in double precision: where PyTorch
    rounds more often than Rushlight, being nearer the truth is no fault.
    """
    assert len(actual) == len(expected), f"{len(actual)} results, not {len(expected)}"
    mismatches = MismatchCollector()
    for place, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
        ours, theirs = to_torch(ours), to_torch(theirs)
        assert type(ours) is type(theirs), f"result {place} is {ours!r}, not {theirs!r}"
        if isinstance(theirs, float | complex):
            ours, theirs = (torch.tensor(number, dtype=torch.cdouble) for number in (ours, theirs))
        if not isinstance(theirs, torch.Tensor):
            assert ours == theirs, f"result {place} is {ours!r}, not {theirs!r}"
            continue
        assert ours.dtype == theirs.dtype, f"result {place} is {ours.dtype}, not {theirs.dtype}"
        assert ours.shape == theirs.shape, f"result {place} is {ours.shape}, not {theirs.shape}"
        agrees, reference = _is_close(ours, theirs), theirs
        if exact and is_inexact(ours.dtype) and not agrees.all():
            reference = to_torch(exact()[place])
            agrees |= _is_close(ours, reference)
        mismatches.add(place, ours, theirs, reference, agrees)
    mismatches.raise_if_any()


def assert_refuses(function, error):
    """`function` must raise as PyTorch did, unless PyTorch merely lacks something."""
    try:
        function()
    except REFUSALS as own:
        kind = RuntimeError if is_gap_in_pytorch(error) else type(error)
        assert isinstance(own, kind), f"raised {own!r}, but PyTorch raises {error!r}"
    else:
        assert is_gap_in_pytorch(error), f"raised nothing, but PyTorch raises {error!r}"


class Findings:
    """Gathers the failures of many cases, to show a fault's whole extent at once."""

    def __init__(self, test_name, op):
        self.test_name, self.op = test_name, op
        self.failures, self.case_count = [], 0

    @contextlib.contextmanager
    def of(self, case):
        self.case_count += 1
        try:
            yield
        except (AssertionError, *REFUSALS) as error:
            self.failures.append(Failure.from_exception(case, error))

    def report(self):
        assert self.case_count, "no sample was checked; give the entry `samples`"
        assert_only_listed_failures(self.test_name, self.op.signature.full_name, self.failures)
