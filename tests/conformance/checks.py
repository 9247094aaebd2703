"""Runs one OpInfo's samples through both libraries."""

import collections
import contextlib
import functools
import itertools
from dataclasses import dataclass, field

import torch

import rushlight
from conformance.comparing import assert_agree
from conformance.functions import in_library
from conformance.properties import INVARIANTS, sum_over_ties
from differences import Failure
from mirror import DTYPES, Copier, OutOfScope, is_inexact, leaves, tensors_in, to_torch, widened

REFUSALS = (RuntimeError, TypeError, ValueError, IndexError, AttributeError, OverflowError)


class NoReference(Exception):
    """PyTorch itself refuses this form of the sample, so there is nothing to compare with."""


@dataclass
class Tally:
    passed: int = 0
    nearer_than_pytorch: int = 0  # These count against the rate too. See assert_agree.
    left_out: int = 0
    failures: list = field(default_factory=list)

    @property
    def rate(self):
        return self.passed / (self.passed + self.nearer_than_pytorch + len(self.failures))

    def run(self, label, check, sample):
        """Returns whether PyTorch accepted the sample."""
        try:
            is_nearer = bool(check())
            self.nearer_than_pytorch += is_nearer
            self.passed += not is_nearer
        except OutOfScope:
            self.left_out += 1
        except NoReference:
            return False
        except (AssertionError, *REFUSALS) as error:
            self.failures.append(Failure.from_exception(label, error, f" <- {_brief(sample)}"))
        return True


def _brief(sample):
    def show(value):
        if isinstance(value, torch.Tensor):
            return f"{str(value.dtype).removeprefix('torch.')}{list(value.shape)}"
        return (
            f"[{', '.join(map(show, value))}]" if isinstance(value, list | tuple) else repr(value)
        )

    keywords = (f"{name}={show(value)}" for name, value in sample.kwargs.items())
    return ", ".join([*map(show, (sample.input, *sample.args)), *keywords])


def _aliasing(results, arguments):
    """For each result, the arguments whose memory it shares, and its strides if there are any."""

    def memory(tensor):
        return tensor.untyped_storage().data_ptr() if tensor.numel() else object()

    described = []
    for result in tensors_in(results):
        shared = [i for i, a in enumerate(tensors_in(arguments)) if memory(a) == memory(result)]
        steps = [step for step, size in zip(result.stride(), result.shape, strict=True) if size > 1]
        described.append((shared, steps, result.storage_offset()) if shared else None)
    return described


class Checks:
    """The forms of one sample."""

    def __init__(self, info, sample):
        self.info, self.sample = info, sample

    def _call(self, library, form, sample=None, tracks=False, **extra):
        sample = sample or self.sample
        copy = Copier(library, tracks)
        arguments, keywords = copy((sample.input, *sample.args)), copy(sample.kwargs)
        library.manual_seed(42)
        try:
            results = form(library)(*arguments, **keywords, **extra)
        except (AssertionError, *REFUSALS) as error:
            if library is torch:
                raise NoReference from error
            raise
        copy([result.dtype for result in tensors_in(results)] if library is torch else ())
        return results, (arguments, keywords)

    def _invariants(self, results):
        if self.info.name not in INVARIANTS:
            return results
        results = [*map(to_torch, results)] if isinstance(results, tuple) else to_torch(results)
        arguments = map(to_torch, (self.sample.input, *self.sample.args))
        return INVARIANTS[self.info.name](results, *arguments, **self.sample.kwargs)

    def _agree(self, actual, expected):
        @functools.cache
        def in_double():
            try:
                return self._call(torch, self._function, self.sample.transform(widened))[0]
            except NoReference:
                return expected

        if self.info.name in INVARIANTS:
            return assert_agree(self.info, self._invariants(actual), self._invariants(expected))
        return assert_agree(self.info, actual, expected, in_double)

    def _compare(self, form):
        expected, their_arguments = self._call(torch, form)
        actual, our_arguments = self._call(rushlight, form)
        ours, theirs = _aliasing(actual, our_arguments), _aliasing(expected, their_arguments)
        assert ours == theirs, f"aliasing {ours}, not {theirs}"
        return self._agree(actual, expected)

    def _function(self, library):
        return in_library(library, self.info.op, self.info.name)

    def _member(self, variant, name):
        def form(library):
            is_written_out = "testing" in getattr(variant, "__module__", "")
            return (
                in_library(library, variant, name)
                if is_written_out
                else getattr(library.Tensor, name)
            )

        return form

    def function(self):
        return self._compare(self._function)

    def method(self):
        return self._compare(self._member(self.info.method_variant, self.info.name))

    def in_place(self):
        return self._compare(self._member(self.info.inplace_variant, f"{self.info.name}_"))

    def out(self):
        model = self._call(torch, self._function)[0]

        def written(library):
            outs = [Copier(library)(torch.empty(0, dtype=t.dtype)) for t in tensors_in(model)]
            out = outs[0] if isinstance(model, torch.Tensor) else tuple(outs)
            results = self._call(library, self._function, out=out)[0]
            returned = all(a is b for a, b in zip(leaves(results), outs, strict=True))
            assert returned or library is torch, "does not return its out tensors"
            return out

        expected = written(torch)
        return self._agree(written(rushlight), expected)

    def _gradients(self, library, sample, seeds):
        results, arguments = self._call(library, self._function, sample, tracks=True)
        results = tensors_in(self.sample.output_process_fn_grad(results))
        inputs = [tensor for tensor in tensors_in(arguments) if tensor.requires_grad]
        flags = [result.requires_grad for result in results]
        outputs = list(itertools.compress(results, flags))
        if not seeds:
            seeds += [
                torch.testing.make_tensor(o.shape, dtype=o.dtype, device="cpu", low=-1, high=1)
                for o in outputs
            ]
        if not outputs or len(outputs) != len(seeds):
            return [flags]
        given = Copier(library)(seeds if sample is self.sample else [*map(widened, seeds)])
        try:
            grads = library.autograd.grad(outputs, inputs, given, allow_unused=True)
        except REFUSALS as error:
            if library is torch:
                raise NoReference from error
            raise
        pairs = zip(inputs, grads, strict=True)
        grads = [library.zeros_like(x) if grad is None else grad for x, grad in pairs]
        if self.info.name in ("sort", "topk") and self.sample.input.element_size() == 2:
            grads = [sum_over_ties(to_torch(grads[0]), self.sample.input.detach())]
        return [flags, grads]

    def gradients(self):
        seeds = []
        expected = self._gradients(torch, self.sample, seeds)

        @functools.cache
        def in_double():
            try:
                return self._gradients(torch, self.sample.transform(widened), seeds)
            except NoReference:
                return expected

        actual = self._gradients(rushlight, self.sample, seeds)
        return assert_agree(self.info, actual, expected, in_double)

    def refusal(self, error_type):
        keywords = dict(self.sample.kwargs)
        with contextlib.suppress(NoReference):
            self._call(torch, self._function, tracks=True)
            return self.function()  # The OpInfo expects an error that PyTorch does not raise.
        try:
            self._call(rushlight, self._function, tracks=True)
        except REFUSALS as error:
            # An exception that only PyTorch defines is matched by its name or its standard base.
            names = [base.__name__ for base in type(error).__mro__]
            assert error_type.__name__ in names, f"raised {error!r}, not {error_type.__name__}"
            return False
        raise AssertionError(f"did not raise {error_type.__name__} with {list(keywords)}")


def _forms(info, sample, dtype):
    is_tensor = isinstance(sample.input, torch.Tensor)
    present = {
        "function": True,
        "method": is_tensor and callable(info.method_variant),
        "in_place": is_tensor and info.inplace_variant and not sample.broadcasts_input,
        "out": info.supports_out and "out" not in sample.kwargs,
        "gradients": _has_gradients(info, dtype),
    }
    return [form for form, is_present in present.items() if is_present]


def _has_gradients(info, dtype):
    return (
        is_inexact(dtype)
        and info.supports_autograd
        and dtype in info.supported_backward_dtypes("cpu")
    )


def tally_of(info, choose_dtypes, choose_samples):
    tally, has_reference = Tally(), collections.defaultdict(bool)
    for dtype in choose_dtypes([d for d in DTYPES if d in info.supported_dtypes("cpu")]):
        torch.manual_seed(0)
        samples = list(info.sample_inputs("cpu", dtype, requires_grad=_has_gradients(info, dtype)))
        for sample in choose_samples(samples):
            for layout, laid_out in ("contiguous", sample), ("strided", sample.noncontiguous()):
                checks = Checks(info, laid_out)
                for form in _forms(info, sample, dtype):
                    label = f"{form} {str(dtype).removeprefix('torch.')} {layout}"
                    has_reference[form] |= tally.run(label, getattr(checks, form), sample)
    for form in ("function", "gradients"):
        assert has_reference.get(form, True), f"PyTorch rejected every sample of '{form}'"
    for bad in info.error_inputs("cpu") if info.error_inputs_func else ():
        check = functools.partial(Checks(info, bad.sample_input).refusal, bad.error_type)
        tally.run(f"error ({bad.error_regex[:40]})", check, bad.sample_input)
    return tally
