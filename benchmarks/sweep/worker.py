"""Runs cases in one library. Each has a process of its own, so none disturbs another's memory."""

import functools
import importlib
import statistics
import timeit
import types
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy

from benchmarks.sweep.cases import Case
from benchmarks.sweep.operands import LEAVES, Operands, view_of

SAMPLE_SECONDS = 0.002
# A call that takes longer is timed once, after the one that is checked.
SLOW_SECONDS = 0.05
_CHECKED_ELEMENTS = 300

Digest = list[tuple[tuple[int, ...], Any]]


@dataclass(frozen=True)
class Outcome:
    seconds: float
    digest: Digest  # The shape of each result, and evenly spaced elements of it.
    bytes_moved: int  # What the operands and results hold.


_operands = functools.lru_cache(maxsize=1)(Operands)


def _leaves(result: Any) -> Iterator[Any]:
    if hasattr(result, "shape"):
        yield result
    elif isinstance(result, list | tuple):
        for item in result[:3]:
            yield from _leaves(item)
    elif result is not None:
        yield numpy.array(result)


def _digest(results: list[Any]) -> Digest:
    flat = [result.reshape(-1) for result in results]
    picked = [each[:: (len(each) // _CHECKED_ELEMENTS) | 1].tolist() for each in flat]
    return [(tuple(r.shape), numpy.array(p)) for r, p in zip(results, picked, strict=True)]


def _jitted(case: Case, operands: Operands, leaf: str) -> tuple[str, dict[str, Any]]:
    """JAX has no strides, so the views are taken inside the compiled function."""
    jax = importlib.import_module("jax")
    modules = [importlib.import_module(f"jax.{name}") for name in ("scipy.special", "nn", "numpy")]
    functions = {name: each for module in modules for name, each in vars(module).items()}
    constants = operands.constants() | {"np": types.SimpleNamespace(**functions)}
    names = [name for name in sorted(case.work.names) if operands.get(name, False) is not None]
    if not names or "generator" in case.work.names:
        raise ValueError("the result would be a constant")

    def run(*arrays: Any) -> Any:
        views = {
            name: view_of(name, case.layout, array, jax.numpy.broadcast_to, case.shape[1])
            for name, array in zip(names, arrays, strict=False)
        }
        if not case.backward:
            return eval(case.work.numpy, constants, views)
        result, pull_back = jax.vjp(
            lambda x: eval(case.work.numpy, constants, views | {leaf: x}), views[leaf]
        )
        return pull_back(arrays[-1])[0], result

    arrays = [*map(operands.stored, names)]
    if case.backward:
        forward = eval(case.work.numpy, constants, {name: operands.array(name) for name in names})
        arrays.append(operands.like(forward))
    context = {"run": jax.jit(run), "arrays": arrays, "wait": jax.block_until_ready}
    return "wait(run(*arrays))", context


def _prepare(library: str, case: Case) -> tuple[str, dict[str, Any]]:
    work, operands = case.work, _operands(library, case.shape, case.dtype, case.layout)
    leaf = next((name for name in LEAVES if name in work.names), "")
    if library == "jax":
        return _jitted(case, operands, leaf)
    found = {name: operands.get(name, work.writes) for name in work.names}
    names = {name: each for name, each in found.items() if each is not None} | operands.constants()
    if not case.backward:
        return (work.statement if operands.is_torch else work.numpy), names
    names[leaf] = names[leaf].detach().requires_grad_()
    result = eval(work.statement, names)
    first = f"({work.statement})" + "[0]" * isinstance(result, list | tuple)
    names["seed"] = operands.like(next(_leaves(result)))
    return f"torch.autograd.grad({first}, {leaf}, seed)", names


def _median_seconds(timer: timeit.Timer) -> float:
    calls, samples = 1, [timer.timeit(1)]
    while samples[0] < SAMPLE_SECONDS:
        calls = int(calls * min(10, 1.5 * SAMPLE_SECONDS / samples[0])) + 1
        samples = [timer.timeit(calls)]
    if samples[0] < SLOW_SECONDS:
        samples += timer.repeat(2, calls)
    return statistics.median(samples) / calls


def run_case(library: str, case: Case) -> Outcome:
    statement, names = _prepare(library, case)
    is_assignment = " = " in statement
    result = (exec if is_assignment else eval)(statement, names)
    results = list(_leaves(names["a"] if case.work.writes and result is None else result))
    digest = _digest(results[:1] if case.backward else results)
    arrays = [each for each in (*names.values(), *results) if hasattr(each, "untyped_storage")]
    sizes = [
        min(each.numel() * each.element_size(), each.untyped_storage().nbytes()) for each in arrays
    ]
    del result, results, arrays
    return Outcome(_median_seconds(timeit.Timer(statement, globals=names)), digest, sum(sizes))


def run_cases(library: str, cases: list[Case]) -> list[Outcome | str]:
    """For each case, what happened or the error."""
    if library == "jax":
        importlib.import_module("jax").config.update("jax_enable_x64", True)
    warnings.simplefilter("ignore")
    outcomes: list[Outcome | str] = []
    for case in cases:
        try:
            outcomes.append(run_case(library, case))
        except Exception as error:
            outcomes.append(f"{type(error).__name__}: {error}")
    return outcomes
