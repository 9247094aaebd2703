"""Decides whether Rushlight's results agree with PyTorch's."""

import torch
from torch.testing._comparison import default_tolerances
from torch.testing._internal.common_device_type import precisionOverride, toleranceOverride
from torch.testing._internal.opinfo.core import DecorateInfo

from differences import MismatchCollector
from mirror import leaves, to_torch


def tolerances(info, dtype):
    """Those of `assert_close`, or the OpInfo's own for the CPU."""
    rtol, atol = default_tolerances(dtype)
    for entry in info.decorators:
        is_listed = isinstance(entry, DecorateInfo)
        if is_listed and entry.device_type not in (None, "cpu"):
            continue
        for decorator in entry.decorators if is_listed else [entry]:
            if isinstance(decorator, precisionOverride):
                atol = max(atol, decorator.d.get(dtype, 0))
            elif isinstance(decorator, toleranceOverride) and dtype in decorator.d:
                rtol, atol = max(rtol, decorator.d[dtype].rtol), max(atol, decorator.d[dtype].atol)
    return rtol, atol


def _agreement(info, ours, theirs):
    if not (ours.is_floating_point() or ours.is_complex()):
        return ours == theirs
    rtol, atol = tolerances(info, ours.dtype)
    wide = torch.promote_types(ours.dtype, torch.float64)
    return torch.isclose(ours.to(wide), theirs.to(ours.dtype).to(wide), rtol, atol, equal_nan=True)


def assert_same_kind(ours, theirs):
    assert type(ours) is type(theirs), f"got a {type(ours)}, not a {type(theirs)}"
    if isinstance(theirs, torch.Tensor):
        assert ours.dtype == theirs.dtype, f"dtype {ours.dtype}, not {theirs.dtype}"
        assert ours.shape == theirs.shape, f"shape {ours.shape}, not {theirs.shape}"


def assert_agree(info, actual, expected, in_double=None):
    """Returns whether some element agreed only with `in_double()`.

    That gives PyTorch's results for the same inputs in double precision. Such a check does not
    pass, but needs no further explanation: Rushlight's answer is the nearer one.
    """
    actual, expected = leaves(actual), leaves(expected)
    assert len(actual) == len(expected), f"{len(actual)} results, not {len(expected)}"
    needed_double, mismatches = False, MismatchCollector()
    for place, pair in enumerate(zip(actual, expected, strict=True)):
        ours, theirs = map(to_torch, pair)
        assert_same_kind(ours, theirs)
        if not isinstance(theirs, torch.Tensor):
            assert repr(ours) == repr(theirs), f"got {ours}, not {theirs}"
            continue
        agrees = _agreement(info, ours, theirs)
        reference = theirs
        if in_double and not agrees.all():
            needed_double, reference = True, to_torch(leaves(in_double())[place])
            agrees |= _agreement(info, ours, reference)
        mismatches.add(place, ours, theirs, reference, agrees)
    mismatches.raise_if_any()
    return needed_double
