"""Asks LeakSanitizer, where it is loaded, about the memory that Rushlight allocated.

As a pytest plugin, it does so after the last test of each process.
"""

import ctypes
import os
import re
import tempfile

import pytest

_check = getattr(ctypes.CDLL(None), "__lsan_do_recoverable_leak_check", None)
CAN_FIND_LEAKS = _check is not None


def own_leaks():
    """Python and PyTorch leak too, so only stacks that pass through Rushlight's code count."""
    with tempfile.TemporaryFile("w+") as report:
        standard_error = os.dup(2)
        os.dup2(report.fileno(), 2)
        _check()
        os.dup2(standard_error, 2)
        os.close(standard_error)
        report.seek(0)
        stacks = report.read().split("\n\n")
    own = [stack for stack in stacks if re.search(r" in rush(_|::)|bindings/python/src", stack)]
    # Python recycles floats, so a leaked one shows the stack of some earlier owner.
    # tests/registry/test_timed_statements.py counts Python's objects instead.
    return [stack for stack in own if " in PyFloat_FromDouble " not in stack]


@pytest.fixture(scope="session", autouse=True)
def _nothing_leaks():
    yield
    leaks = own_leaks()
    assert not leaks, "\n\n".join(leaks)
