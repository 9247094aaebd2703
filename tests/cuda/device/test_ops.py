"""Every op of the registry gives on a card what it gives on the CPU, or the same kind of error."""

import re

import pytest
import torch
from torch.utils._pytree import tree_map

import rushlight
from cuda.both import ON_CARD, fetched
from languages import shared_cases
from mirror import leaves, tensors_in, to_torch, widened
from registry.cases import cases_of
from registry.oracle import REFUSALS, assert_same, call, each_op

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# A card draws other numbers. test_random.py checks their distributions.
_RANDOM = re.compile("^rand|dropout|^normal(_|$)|uniform|bernoulli|multinomial|exponential|^reset_")
_UNSET = re.compile("empty|resize")


def _has_fixed_values(op, arguments):
    drops = arguments.get("dropout_p") or (arguments.get("dropout") and arguments.get("train"))
    return not (drops or _RANDOM.search(op.name) or _UNSET.search(op.name))


def _rounds_weights(op, arguments):
    """A card rounds attention's weights to half precision, to multiply them on tensor cores."""
    return "attention" in op.name and tensors_in(arguments)[0].itemsize == 2


def _assert_within_a_rounding_of_the_values(actual, expected, arguments):
    # The weights sum to 1, and each is off by half a unit. So is each library's result.
    bound = 1.5 * rushlight.finfo(actual[0].dtype).eps * arguments["value"].abs().max().item()
    torch.testing.assert_close(to_torch(actual[0]), to_torch(expected[0]), rtol=0, atol=bound)


def _placed(op, arguments, device):
    is_factory = op.signature.argument("device") and not tensors_in(arguments.get("self"))
    return arguments | {"device": device} if is_factory or "device" in arguments else arguments


def _outcome(run, arguments):
    """The results, the arguments as the call left them, and the gradients of the first result."""
    results = leaves(run(arguments))
    tracked = [tensor for tensor in tensors_in(arguments) if tensor.requires_grad]
    first = results[0] if results else None
    if getattr(first, "requires_grad", False) and not first.is_complex():
        try:
            first.sum().backward()
        except NotImplementedError:
            tracked = []
    return [*results, *tensors_in(arguments), *(tensor.grad for tensor in tracked)]


def _compare(op, run, make):
    """`make(device)` gives fresh arguments."""
    try:
        expected = _outcome(run, make("cpu"))
    except (*REFUSALS, OverflowError) as error:
        with pytest.raises(type(error)):
            _outcome(run, make("cuda"))
        return
    actual = fetched(_outcome(run, make("cuda")))
    expected = [value.detach() if tensors_in(value) else value for value in expected]
    if op.name == "device":
        assert actual[0] == rushlight.device("cuda:0")
    elif _has_fixed_values(op, make("cpu")) and _rounds_weights(op, make("cpu")):
        _assert_within_a_rounding_of_the_values(actual, expected, make("cpu"))
    elif _has_fixed_values(op, make("cpu")):

        def exact():
            return _outcome(run, tree_map(_in_double_precision, make("cpu")))

        assert_same(actual, list(map(to_torch, expected)), exact)
    else:
        assert [(t.shape, t.dtype) for t in tensors_in(actual)] == [
            (t.shape, t.dtype) for t in tensors_in(expected)
        ]


def _in_double_precision(value):
    if not isinstance(value, rushlight.Tensor | rushlight.dtype):
        return value
    wide = widened(to_torch(value))
    if isinstance(wide, torch.dtype):
        return getattr(rushlight, str(wide).removeprefix("torch."))
    return rushlight.from_dlpack(wide).requires_grad_(value.requires_grad)


def _moved(value, device):
    if not isinstance(value, rushlight.Tensor):
        return value
    return value.detach().to(device).requires_grad_(value.requires_grad)


def _report(failures):
    if failures:
        pytest.fail("\n".join([f"{len(failures)} cases failed:", *failures[:8]]), pytrace=False)


def _failures(label, *arguments):
    try:
        _compare(*arguments)
    except (AssertionError, pytest.fail.Exception, *REFUSALS) as error:
        yield f"{label}: {type(error).__name__}: {error}"[:600]


@each_op()
def test_shared_cases(op):
    failures = []
    for case in shared_cases._cases_of(op):
        entry_point = next(each for each in op.entry_points if each.form.value == case["form"])

        def make(device, case=case):
            values = {name: shared_cases.decoded(v) for name, v in case["arguments"].items()}
            return _placed(op, tree_map(lambda value: _moved(value, device), values), device)

        def run(arguments, entry_point=entry_point):
            return shared_cases._call(entry_point, arguments)

        failures += _failures(f"{case['form']} {case['sample']}", op, run, make)
    _report(failures)


@each_op()
def test_other_layouts(op):
    failures = []
    for case in cases_of(op, ("float32", "complex128")):
        is_small = all(tensor.numel() <= 2000 for tensor in tensors_in(case.values))
        if is_small and case.layout != "contiguous":

            def make(device, case=case):
                library = ON_CARD if device == "cuda" else rushlight
                return _placed(op, case.arguments(library), device)

            failures += _failures(case, op, lambda arguments: call(rushlight, op, arguments), make)
    _report(failures)
