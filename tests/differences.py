"""Describes failed checks, and matches them with the entries of differences.yaml."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import torch
import yaml


@dataclass(frozen=True)
class Deviation:
    """How far one result is from its float64 reference."""

    distance: float  # The largest, in epsilons of the result's dtype.
    scale: float  # The reference's largest finite element.

    @classmethod
    def measure(cls, actual, reference):
        if not (actual.is_floating_point() or actual.is_complex()):
            return cls(math.inf, 1)
        is_same = (actual == reference) | (actual.isnan() & reference.isnan())
        distances = (actual.to(torch.cdouble) - reference).abs().masked_fill(is_same, 0)
        distance = distances.nan_to_num(math.inf, math.inf).max().item()
        scale = reference.abs().nan_to_num(0, 0).max().item()
        return cls(distance / torch.finfo(actual.dtype).eps, scale)

    def __repr__(self):
        return f"{self.distance:.3g} eps at scale {self.scale:.3g}"


class MismatchError(AssertionError):
    """Values differ from PyTorch's."""

    def __init__(self, message, deviations):
        super().__init__(message)
        self.deviations = tuple(deviations)


class MismatchCollector:
    """Compares all of a call's results, so that a listed difference hides no later one."""

    def __init__(self):
        self.indices, self.deviations, self.example = [], [], ""

    def add(self, index, actual, expected, reference, is_close):
        if is_close.all():
            return
        self.indices.append(index)
        self.deviations.append(Deviation.measure(actual, reference))
        self.example = f"{actual[~is_close][:3].tolist()}, not {expected[~is_close][:3].tolist()}"

    def raise_if_any(self):
        if self.indices:
            message = f"results {self.indices} differ by {self.deviations}: {self.example}"
            raise MismatchError(message, self.deviations)


@dataclass(frozen=True)
class Failure:
    text: str
    deviations: tuple = ()  # Empty unless values differ.

    @classmethod
    def from_exception(cls, label, exception, suffix=""):
        cause = f"{type(exception).__name__}: {exception}".splitlines()[0]
        return cls(f"{label}: {cause}{suffix}", getattr(exception, "deviations", ()))


@dataclass(frozen=True)
class Difference:
    tests: dict
    pattern: str
    reason: str
    max_error: float | None = None
    min_scale: float = 0
    depends_on_processor: bool = False  # So it need not occur on this one.

    def matches(self, failure):
        if not re.search(self.pattern, failure.text):
            return False
        if self.max_error is None:
            return not failure.deviations
        return bool(failure.deviations) and all(
            deviation.distance <= self.max_error * max(deviation.scale, self.min_scale)
            for deviation in failure.deviations
        )


DIFFERENCES = [
    Difference(**entry) for entry in yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
]


def get_differences(test_name, op_name):
    return [entry for entry in DIFFERENCES if op_name in entry.tests.get(test_name, ())]


def filter_expected_failures(differences, failures):
    return [f for f in failures if not any(entry.matches(f) for entry in differences)]


def assert_only_listed_failures(test_name, op_name, failures):
    """Each failure must match an entry, and each of the op's entries must match a failure."""
    differences = get_differences(test_name, op_name)
    unexpected = [failure.text for failure in filter_expected_failures(differences, failures)]
    if unexpected:
        examples = unexpected[:: len(unexpected) // 10 + 1]
        raise AssertionError("\n".join([f"{len(unexpected)} checks failed:", *examples]))
    required = [entry for entry in differences if not entry.depends_on_processor]
    stale = [entry.reason for entry in required if not any(map(entry.matches, failures))]
    assert not stale, f"differences.yaml lists {op_name} for {test_name}, but it passes: {stale}"
