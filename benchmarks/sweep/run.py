"""Gives the libraries turns at the cases, and checks their answers against PyTorch's."""

import itertools
import multiprocessing
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

import numpy

from benchmarks.sweep.cases import Case
from benchmarks.sweep.worker import Digest, Outcome, run_cases

PEERS = ("torch", "numpy", "jax")
# The threads of the library that ran last spin for a while before they sleep.
SETTLING_SECONDS = 0.1
CASES_PER_TURN = 60
# The mean error, over the mean magnitude. Long sums round differently in each library.
_TOLERANCES = {"float32": 1e-3, "float64": 1e-6, "int64": 1e-3, "bfloat16": 5e-2}


@dataclass(frozen=True)
class Timing:
    case: Case
    seconds: dict[str, float]  # By library. Those that lack the op, or answer otherwise, are out.
    bytes_moved: int
    fault: str  # How Rushlight failed, if it did.

    def ratio(self, peers: Sequence[str] = PEERS) -> float | None:
        """The time of the fastest of them, over Rushlight's."""
        times = [self.seconds[peer] for peer in peers if peer in self.seconds]
        return min(times) / self.seconds["rushlight"] if times and not self.fault else None


def agree(case: Case, actual: Digest, expected: Digest) -> bool:
    if [shape for shape, _ in actual] != [shape for shape, _ in expected]:
        return False
    # Ties make the indices that follow values ambiguous.
    for (_, found), (_, wanted) in zip(actual[: case.has_one_answer], expected, strict=False):
        is_finite = numpy.isfinite(wanted)
        if not numpy.array_equal(found[~is_finite], wanted[~is_finite], equal_nan=True):
            return False
        found, wanted = found[is_finite] * 1.0, wanted[is_finite] * 1.0
        limit = _TOLERANCES[case.dtype] * numpy.abs(wanted).sum() + 1e-9
        if not numpy.abs(found - wanted).sum() <= limit:
            return False
    return True


def judge(case: Case, outcomes: dict[str, Outcome | str]) -> Timing | None:
    """None if PyTorch refuses the case, as it does some dtypes and gradients."""
    own, oracle = outcomes["rushlight"], outcomes["torch"]
    if isinstance(oracle, str):
        return None
    seconds = {
        library: outcome.seconds
        for library, outcome in outcomes.items()
        if isinstance(outcome, Outcome) and agree(case, outcome.digest, oracle.digest)
    }
    fault = own if isinstance(own, str) else "a wrong answer" * ("rushlight" not in seconds)
    return Timing(case, seconds, oracle.bytes_moved, fault)


def time_cases(cases: Sequence[Case], peers: Sequence[str]) -> Iterator[Timing | None]:
    """The turns are short, so that a change in the machine's load meets every library."""
    context = multiprocessing.get_context("spawn")
    workers = {name: ProcessPoolExecutor(1, context) for name in ("rushlight", "torch", *peers)}
    ordered = iter(sorted(cases, key=lambda case: (case.shape, case.dtype, case.layout)))
    while turn := list(itertools.islice(ordered, CASES_PER_TURN)):
        found: dict[Case, dict[str, Outcome | str]] = {case: {} for case in turn}
        for library, worker in workers.items():
            time.sleep(SETTLING_SECONDS)
            for case, outcome in zip(
                turn, worker.submit(run_cases, library, turn).result(), strict=True
            ):
                found[case][library] = outcome
            turn = [case for case in turn if isinstance(found[case].get("torch", 0), Outcome | int)]
        yield from itertools.starmap(judge, found.items())
    for worker in workers.values():
        worker.shutdown()
