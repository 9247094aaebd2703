"""differences.yaml accepts only what it describes."""

import math

import pytest
import torch
from torch.testing._internal.common_methods_invocations import op_db

import differences
from conformance.test_opinfo import LISTED
from registry import test_gradients, test_signatures, test_values
from registry.oracle import assert_same


def get_op_names(test_name):
    if test_name == "test_op":
        return {info.full_name for info in op_db if info.name in LISTED}
    tests = vars(test_gradients) | vars(test_signatures) | vars(test_values)
    return set(tests[test_name].pytestmark[0].kwargs["ids"])


def test_entries_name_existing_tests_and_ops():
    for entry in differences.DIFFERENCES:
        for test_name, op_names in entry.tests.items():
            assert set(op_names) <= get_op_names(test_name)


def make_failure(actual_value, label="gradients float16 strided"):
    actual, expected = torch.tensor([[actual_value, 64], [0.25, 64]]).half()
    with pytest.raises(AssertionError) as mismatch:
        assert_same([actual], [expected], lambda: [expected.double()])
    return differences.Failure.from_exception(label, mismatch.value)


def test_error_within_bound_is_accepted():
    differences.assert_only_listed_failures("test_op", "matmul", [make_failure(0.3)])


@pytest.mark.parametrize("value", [0.35, math.nan, math.inf])
def test_error_past_bound_fails(value):
    with pytest.raises(AssertionError, match="1 checks failed"):
        differences.assert_only_listed_failures("test_op", "matmul", [make_failure(value)])


def test_entry_without_bound_accepts_no_values():
    failure = make_failure(0.3, "raised nothing: view size is not compatible")
    with pytest.raises(AssertionError, match="1 checks failed"):
        differences.assert_only_listed_failures("test_results_are_atens", "kron", [failure])


def test_stale_entry_fails():
    with pytest.raises(AssertionError, match="but it passes"):
        differences.assert_only_listed_failures("test_op", "matmul", [])
