"""Times training steps and GPT-2's generation beside PyTorch, once their results agree."""

import argparse
import importlib
import math
import multiprocessing
import re
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from benchmarks.models import TASKS
from benchmarks.peak import Peak, measure_peak
from benchmarks.report import duration, print_table, ratio
from codegen import ROOT

LIBRARIES = ("rushlight", "torch")
GENERATION = "distilgpt2"
COMPARED_STEPS, LEAST_STEPS, LEAST_SECONDS = 5, 5, 0.5


@dataclass(frozen=True)
class Run:
    results: list[float]  # The first losses, or the tokens.
    seconds: float
    work: int  # Floating-point operations, or bytes of weights.
    peak_bytes: int = 0


def _memory(field: str) -> int:
    found = re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    assert found
    return 1024 * int(found[1])


def _timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _train(library: str, name: str) -> Run:
    torch = importlib.import_module(library)
    torch.optim.Adam(torch.nn.Linear(1, 1).parameters())  # This finishes the imports.
    after_imports = _memory("VmRSS")
    torch.manual_seed(0)
    task = TASKS[name](torch)
    optimizer = torch.optim.Adam(task.model.parameters())

    def step() -> float:
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(task.model(task.inputs), task.targets)
        loss.backward()
        optimizer.step()
        return float(loss.item())

    losses = [step() for _ in range(COMPARED_STEPS)]
    peak_bytes = _memory("VmHWM") - after_imports
    # Without this, the one batch would be learned so well that the gradients became subnormal.
    optimizer.param_groups[0]["lr"] = 1e-9
    samples, end = list[float](), time.perf_counter() + LEAST_SECONDS
    while len(samples) < LEAST_STEPS or time.perf_counter() < end:
        samples.append(_timed(step))
    return Run(losses, statistics.median(samples), task.flops, peak_bytes)


def _generate(library: str, _: str) -> Run:
    source = (ROOT / "examples/gpt2.py").read_text(encoding="utf-8")
    if library == "torch":
        source = source.replace("rushlight as torch", "torch").replace(
            "rushlight.safetensors", "safetensors.torch"
        )
    example: dict[str, Any] = {"__name__": "gpt2"}
    exec(source, example)
    model, tokenizer = example["load"]("distilbert/distilgpt2")
    stream, tokens = (
        model.generate(tokenizer.encode("The history of the lighthouse begins with").ids, 64),
        list[float](),
    )
    samples = [_timed(lambda: tokens.append(next(stream))) for _ in range(64)]
    weights = sum(parameter.numel() for parameter in model.parameters()) - model.wpe.weight.numel()
    return Run(tokens, statistics.median(samples), 4 * weights)


def _in_each_library(work: Callable[[str, str], Run], name: str, tolerance: float) -> list[Run]:
    runs = []
    for library in LIBRARIES:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            runs.append(process.submit(work, library, name).result())
    ours, theirs = (run.results for run in runs)
    if not all(math.isclose(a, b, rel_tol=tolerance) for a, b in zip(ours, theirs, strict=True)):
        raise SystemExit(f"{name}: Rushlight gives {ours}, but PyTorch {theirs}")
    return runs


def _row(name: str, peak: Peak) -> list[str]:
    if name == GENERATION:
        runs, limit = _in_each_library(_generate, name, 0), peak.read_bytes_per_second
    else:
        runs, limit = _in_each_library(_train, name, 2e-3), peak.flops
    ours, theirs = runs
    return [
        name + ", a token" * (name == GENERATION),
        *(duration(run.seconds) for run in runs),
        ratio(theirs.seconds / ours.seconds),
        f"{ours.work / ours.seconds / limit:.0%}",
        " / ".join(f"{run.peak_bytes / 2**20:.0f}" for run in runs if run.peak_bytes),
    ]


def print_training(pattern: str = "") -> None:
    names = [name for name in (*TASKS, GENERATION) if re.search(pattern, name)]
    if not names:
        raise SystemExit(f"no model matches '{pattern}'")
    peak = measure_peak(importlib.import_module("rushlight").get_num_threads())
    rows = [_row(name, peak) for name in tqdm(names, desc="Timing", leave=False, disable=None)]
    heading = ("Work", "Rushlight", "PyTorch", "Ratio", "Of the limit", "Peak MiB, the two")
    print_table("Training steps with Adam, and generation", heading, rows)
    flops, reading = peak.flops / 1e9, peak.read_bytes_per_second / 1e9
    print(f"\nThe limit is {flops:.0f} GFLOP/s, or for {GENERATION} reading at {reading:.0f} GB/s.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.training", description=__doc__)
    parser.add_argument("--filter", metavar="REGEX", default="", help="time only these models")
    print_training(parser.parse_args().filter)


if __name__ == "__main__":
    main()
