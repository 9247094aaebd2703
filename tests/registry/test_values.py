"""Each op's results, in every form, dtype and layout."""

import functools

import pytest
import torch

import rushlight
from codegen.registry.model import Family
from mirror import Copier, tensors_in, to_torch
from registry.cases import cases_of
from registry.oracle import (
    REFUSALS,
    as_list,
    assert_refuses,
    assert_same,
    aten_overload,
    call,
    each_op,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def _outcome(library, op, case, in_place):
    """The results, followed by the tensor arguments as the call left them."""
    arguments = case.arguments(library)
    return as_list(call(library, op, arguments, in_place)), tensors_in(arguments)


def _flat_outcome(*arguments):
    results, inputs = _outcome(*arguments)
    return results + inputs


def _steps(tensor):
    """The strides that matter."""
    pairs = zip(tensor.shape, tensor.stride(), strict=True)
    return [stride for size, stride in pairs if size > 1] if tensor.numel() else []


def _memory_of(results, inputs, keeps_stride_order):
    """For each result, which input's memory it lies in, and where."""
    storages = [tensor.untyped_storage().data_ptr() for tensor in inputs]
    for result in (tensor for tensor in tensors_in(results) if tensor.numel()):
        storage = result.untyped_storage().data_ptr()
        if storage in storages:
            yield "in", storages.index(storage), result.storage_offset(), _steps(result)
        else:
            yield "fresh", _steps(result) if keeps_stride_order else None


def _compare_with_aten(op, in_place, findings):
    compared = 0
    for case in cases_of(op):
        ours = functools.partial(_outcome, rushlight, op, case, in_place)
        try:
            expected, inputs = _outcome(torch, op, case, in_place)
        except REFUSALS as error:
            with findings.of(case):
                assert_refuses(ours, error)
            continue
        compared += 1
        with findings.of(case):
            actual, own_inputs = ours()
            assert_same(
                actual + own_inputs,
                expected + inputs,
                lambda case=case: _flat_outcome(torch, op, case.in_double_precision(), in_place),
            )
            is_ordered = op.family is Family.POINTWISE and len({t.shape for t in inputs}) == 1
            own_memory = list(_memory_of(actual, own_inputs, is_ordered))
            memory = list(_memory_of(expected, inputs, is_ordered))
            assert own_memory == memory, f"results lie {own_memory}, not {memory}"
            assert not in_place or any(actual[0] is tensor for tensor in own_inputs)
    findings.report()
    assert compared, "PyTorch refused every sample; give the entry `samples`"


def _has_aten_in_place(op):
    return aten_overload(op) and hasattr(torch.ops.aten, f"{op.name}_")


@each_op(aten_overload)
def test_results_are_atens(op, findings):
    _compare_with_aten(op, False, findings)


@each_op(lambda op: "inplace" in op.variants and _has_aten_in_place(op))
def test_in_place_results_are_atens(op, findings):
    _compare_with_aten(op, True, findings)


def _accepted(op, dtypes=("bool", "int32", "bfloat16", "float32", "complex128")):
    """The cases that the functional form takes, each with its results."""
    found = []
    for case in cases_of(op, dtypes):
        try:
            found.append((case, _flat_outcome(rushlight, op, case, False)))
        except REFUSALS:
            continue
    assert found, "every sample was refused; give the entry `samples`"
    return found


@each_op(lambda op: "inplace" in op.variants and not _has_aten_in_place(op))
def test_in_place_form_writes_the_same_result(op, findings):
    for case, (expected, *_) in _accepted(op):
        arguments = case.arguments(rushlight)
        target = arguments["self"]
        if (target.shape, target.dtype) == (expected.shape, expected.dtype):
            with findings.of(case):
                assert call(rushlight, op, arguments, in_place=True) is target
                assert_same([target], [expected])
    findings.report()


def _blank(like, layout):
    """An `out` argument: one to be resized, or one of the right shape with gaps."""
    if layout == "contiguous":
        return rushlight.empty(0, dtype=like.dtype)
    blank = torch.ones(*like.shape, 2, dtype=to_torch(like).dtype)[..., 1]
    return Copier(rushlight)(blank)


@each_op(lambda op: "out" in op.variants)
def test_out_form_writes_the_same_results(op, findings):
    is_random = op.signature.argument("generator") or op.name.startswith("rand")
    for case, _ in _accepted(op):
        expected = as_list(call(rushlight, op, case.arguments(rushlight), out=None))
        # The order in which random numbers are drawn depends on the layout.
        outs = [_blank(like, "contiguous" if is_random else case.layout) for like in expected]
        with findings.of(case):
            out = tuple(outs) if len(outs) > 1 else outs[0]
            returned = as_list(call(rushlight, op, case.arguments(rushlight), out=out))
            assert list(map(id, returned)) == list(map(id, outs)), "did not return `out`"
            assert_same(outs, expected)
    findings.report()


@each_op(lambda op: not aten_overload(op))
def test_results_do_not_depend_on_layout(op, findings):
    for case, outcome in _accepted(op):
        if case.layout == "contiguous":
            expected = outcome
            continue
        with findings.of(case):
            assert_same(outcome, expected)
    findings.report()
