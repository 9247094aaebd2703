"""The costs that every program meets: a small op, the import, the install and a small step."""

import importlib
import multiprocessing
import statistics
import time
import timeit
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from benchmarks.footprint import installed_bytes, measure_start
from benchmarks.report import duration, print_table, ratio
from codegen import ROOT

LIBRARIES = ("rushlight", "torch", "numpy")


def _time_add(library: str) -> float:
    module, calls = importlib.import_module(library), 20_000
    names = {name: module.ones((4, 4), dtype=module.float32) for name in "ab"}
    return statistics.median(timeit.repeat("a + b", globals=names, repeat=9, number=calls)) / calls


def _time_demo_step(library: str) -> float:
    """Seconds per step of the demo's own code, in its median epoch."""
    source = (ROOT / "examples/digits.py").read_text(encoding="utf-8")
    demo: dict[str, Any] = {"__name__": "digits"}
    exec(source.replace("import rushlight as torch", f"import {library} as torch"), demo)
    demo["torch"].manual_seed(0)
    (images, labels), _ = demo["load_examples"]()
    size = demo["BATCH_SIZE"]
    batches = [(images[i : i + size], labels[i : i + size]) for i in range(0, len(labels), size)]
    learner, step = demo["make_learner"](), demo["training_step"]
    epochs = []
    for _ in range(40):
        start = time.perf_counter()
        for batch in batches:
            step(*learner, *batch)
        epochs.append(time.perf_counter() - start)
    return statistics.median(epochs) / len(batches)


def _row(name: str, figures: Sequence[float | None], unit: str = "") -> list[str]:
    scale = {"MiB": 2**20, "MB": 10**6}.get(unit)
    cells = [f"{f / scale:.1f} {unit}" if f and scale else duration(f) for f in figures]
    return [name, *cells, *(ratio(f and figures[0] and f / figures[0]) for f in figures[1:])]


def print_headline() -> None:
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as fresh:
        adds = list(fresh.map(_time_add, LIBRARIES))
        steps = list(fresh.map(_time_demo_step, LIBRARIES[:2]))
    starts = [*map(measure_start, LIBRARIES)]
    rows = [
        _row("4x4 add", adds),
        _row("Import and one op", [start.import_seconds for start in starts]),
        _row("The same, whole process", [start.process_seconds for start in starts]),
        _row("The same, peak memory", [start.peak_bytes for start in starts], "MiB"),
        _row("Installed size", [*map(installed_bytes, LIBRARIES)], "MB"),
        _row("The demo's training step", [*steps, None]),
    ]
    heading = ("Work", "Rushlight", "PyTorch", "NumPy", "vs PyTorch", "vs NumPy")
    print_table("Headline", heading, rows)
