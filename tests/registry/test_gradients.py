"""Each op's gradients of the first and second order."""

import functools

import pytest
import torch

import rushlight
from codegen.registry.model import Family
from differences import Deviation, MismatchError
from mirror import Copier, tensors_in, to_torch
from registry.cases import cases_of, cases_with_ties
from registry.oracle import REFUSALS, assert_same, aten_overload, call, each_op

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def _tracked_outputs(library, op, arguments, in_place):
    # A leaf cannot be written to.
    written = {a.name for a in op.arguments if a.type.mutable or (in_place and a.name == "self")}
    arguments = {
        name: value.clone() if name in written and value is not None else value
        for name, value in arguments.items()
    }
    return tensors_in([call(library, op, arguments, in_place)])


def _weights(library, tensors, seed):
    """A tensor like each of `tensors`, whose values are exact in every dtype."""
    generator = torch.Generator().manual_seed(seed)
    weights = []
    for tensor in map(to_torch, tensors):
        real, imaginary = torch.randint(-63, 64, (2, *tensor.shape), generator=generator) / 32
        weight = real + 1j * imaginary if tensor.is_complex() else real.clone()
        weights.append(Copier(library, tracks=True)(weight.to(tensor.dtype).requires_grad_()))
    return weights


def _pull_back(library, outputs, weights, inputs, create_graph):
    pairs = [pair for pair in zip(outputs, weights, strict=True) if pair[0].requires_grad]
    if not pairs:
        return [library.zeros_like(tensor) for tensor in inputs]
    outputs, weights = zip(*pairs, strict=True)
    options = {"create_graph": create_graph, "materialize_grads": True}
    return list(library.autograd.grad(outputs, inputs, weights, **options))


def _derivatives(library, op, case, order, in_place):
    arguments = case.arguments(library, tracks=True)
    inputs = [tensor for tensor in tensors_in(arguments) if tensor.requires_grad]
    outputs = _tracked_outputs(library, op, arguments, in_place)
    are_tracked = [output.requires_grad for output in outputs]
    outputs = [output for output in outputs if output.requires_grad]
    weights = _weights(library, outputs, 1)
    # Without create_graph a gradient may come from a kernel of its own, so both orders are needed.
    first = _pull_back(library, outputs, weights, inputs, create_graph=order == 2)
    if order == 1:
        return are_tracked + first
    return first + _pull_back(library, first, _weights(library, first, 2), inputs + weights, False)


def _check_finite_differences(op, case, order, in_place=False, step=1e-6):
    arguments = case.in_double_precision().arguments(rushlight, tracks=True)
    inputs = [tensor for tensor in tensors_in(arguments) if tensor.requires_grad]

    def function(*_):
        return tuple(_tracked_outputs(rushlight, op, arguments, in_place))

    check = rushlight.autograd.gradcheck if order == 1 else rushlight.autograd.gradgradcheck
    assert check(function, inputs, eps=step)


def _succeeds(function, *arguments):
    try:
        function(*arguments)
    except REFUSALS:
        return False
    return True


def _accepts(library, op, case, in_place=False):
    return _succeeds(_tracked_outputs, library, op, case.arguments(library, tracks=True), in_place)


def _compare_case(op, case, order, in_place, run_torch, expected):
    actual = _derivatives(rushlight, op, case, order, in_place)
    try:
        assert_same(actual, expected, lambda: run_torch(case.in_double_precision()))
    except MismatchError as mismatch:
        # In float64, PyTorch cannot be the reference for a listed difference from itself.
        if case.dtype == "float64" and _succeeds(
            _check_finite_differences, op, case, order, in_place
        ):
            message = f"{mismatch}, but agree with finite differences"
            raise MismatchError(message, [Deviation(0, 1)]) from None
        raise


def _compare_with_aten(op, findings, cases, order, in_place=False):
    for case in cases:
        if not case.sample.has_gradients or (order == 2 and not case.sample.is_smooth):
            continue
        # test_values.py compares the errors of the forward call.
        if not _accepts(torch, op, case, in_place):
            continue
        # PyTorch lacks some derivatives only for the in-place form.
        for torch_in_place in dict.fromkeys([in_place, False]):
            run_torch = functools.partial(
                _derivatives, torch, op, order=order, in_place=torch_in_place
            )
            try:
                expected = run_torch(case)
            except REFUSALS:
                continue
            with findings.of(case):
                _compare_case(op, case, order, in_place, run_torch, expected)
            break
        else:
            # Where it has none, Rushlight must raise too or agree with finite differences. Their
            # step is small, since several such ops have discontinuities.
            if case.sample.is_smooth:
                with findings.of(case):
                    if _succeeds(_derivatives, rushlight, op, case, order, in_place):
                        _check_finite_differences(op, case, order, in_place, step=1e-9)


def _takes_inexact_tensors(op):
    return op.tensor_arguments and aten_overload(op) and not op.name.startswith("bitwise_")


@each_op(_takes_inexact_tensors)
def test_gradients_are_atens(op, findings):
    cases = *cases_of(op, ("float32", "float64", "complex128")), *cases_with_ties(op)
    _compare_with_aten(op, findings, cases, order=1)
    findings.report()


@each_op(_takes_inexact_tensors)
def test_second_order_gradients_are_atens(op, findings):
    _compare_with_aten(op, findings, cases_of(op, ("float64", "complex128")), order=2)
    findings.report()


def _has_in_place_form(op):
    return "inplace" in op.variants and hasattr(torch.ops.aten, f"{op.name}_")


@each_op(lambda op: _takes_inexact_tensors(op) and _has_in_place_form(op))
def test_in_place_gradients_are_atens(op, findings):
    for order in (1, 2):
        _compare_with_aten(op, findings, cases_of(op, ("float64",)), order, in_place=True)
    findings.report()


def _get_smooth_cases(op):
    cases = cases_of(op, ("float64", "complex128") if "complex" in op.dtypes else ("float64",))
    return [
        case
        for case in cases
        if case.layout == "contiguous" and case.sample.is_smooth and case.sample.has_gradients
        if any(tensor.requires_grad for tensor in tensors_in(case.values))
    ]


def _has_own_gradient(op):
    # As in PyTorch, the backward pass of `unique` raises an error.
    is_differentiable = (op.gradients or op.family is Family.COMPOSITE) and op.name != "unique"
    return is_differentiable and not aten_overload(op)


@each_op(_has_own_gradient)
def test_gradients_agree_with_finite_differences(op, findings):
    for case in _get_smooth_cases(op):
        if case.dtype == "float64" or _accepts(rushlight, op, case):
            with findings.of(case):
                for order in (1, 2):
                    _check_finite_differences(op, case, order)
    findings.report()
