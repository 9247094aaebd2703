"""Times exported models from Hugging Face beside PyTorch eager and ONNX Runtime."""

import argparse
import functools
import importlib
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy

from benchmarks.process import WorkerProcess
from benchmarks.report import duration, print_table, ratio
from codegen import ROOT

FOLDER = ROOT / "build/models"
LIBRARIES = ("rushlight", "torch", "onnxruntime")
# ONNX Runtime has no build for Python 3.15.
ONNX_RUNTIME_PYTHON = str(ROOT / "build/toolchains/python-3.14/bin/python")
TURNS = 3
TURN_SECONDS = 0.4
# The threads of the library that ran last spin for a while before they sleep.
SETTLING_SECONDS = 0.25
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
CHAIN = "tanh(abs(a * b + 1.5) * 0.5 - a) * exp(-b) + b"


@dataclass(frozen=True)
class Work:
    """A model and its input's shape, or the pointwise chain."""

    model: str
    shape: tuple[int, ...]

    @property
    def is_image(self) -> bool:
        return len(self.shape) == 4

    def file(self, suffix: str) -> Path:
        return FOLDER / (self.model.rpartition("/")[2] + suffix)

    def inputs(self) -> list[Any]:
        generator = numpy.random.default_rng(0)
        if self.model == "chain":
            return list(generator.standard_normal((2, *self.shape), "float32"))
        if self.is_image:
            return [generator.standard_normal(self.shape, "float32")]
        return [generator.integers(1000, 20000, self.shape), numpy.ones(self.shape, "int64")]


WORKS = (
    *(Work(MINILM, shape) for shape in ((1, 16), (1, 128), (8, 50))),
    *(Work("distilbert/distilgpt2", shape) for shape in ((1, 16), (1, 128))),
    *(Work("microsoft/resnet-50", (batch, 3, 224, 224)) for batch in (1, 4)),
)


@functools.lru_cache(maxsize=1)
def _module(name: str) -> Any:
    """The PyTorch model, with one output."""
    import torch
    import transformers

    class First(torch.nn.Module):
        def __init__(self, inner: Any = None) -> None:
            super().__init__()
            self.inner = inner

        def forward(self, a: Any, b: Any = None) -> Any:
            if self.inner is None:
                return eval(CHAIN, vars(torch) | {"a": a, "b": b})
            return self.inner(a, **{} if b is None else {"attention_mask": b})[0]

    if name == "chain":
        return First()
    config = transformers.AutoConfig.from_pretrained(name)
    config.use_cache = False
    architecture = getattr(transformers, config.architectures[0])
    return First(architecture.from_pretrained(name, config=config)).eval()


def _export(work: Work) -> None:
    import torch

    inputs = tuple(torch.tensor(array).repeat_interleave(2, 0) for array in work.inputs())
    free = dict.fromkeys(range(1 if work.is_image else 2), torch.export.Dim.AUTO)
    program = torch.export.export(_module(work.model), inputs, dynamic_shapes=[free] * len(inputs))
    if work.model != "chain":
        torch.onnx.export(
            _module(work.model),
            inputs,
            work.file(".onnx"),
            dynamic_shapes=[free] * len(inputs),
            verbose=False,
        )
    torch.export.save(program, work.file(".pt2"))


@functools.lru_cache(maxsize=1)
def _runner(library: str, work: Work) -> Callable[[], Any]:
    module = importlib.import_module(library)
    if library == "onnxruntime":
        options = module.SessionOptions()
        options.intra_op_num_threads = int(os.environ["RUSHLIGHT_NUM_THREADS"])
        session = module.InferenceSession(work.file(".onnx"), options)
        feed = dict(zip((each.name for each in session.get_inputs()), work.inputs(), strict=True))
        return lambda: session.run(None, feed)[0]
    if library == "jax":
        jitted = module.jit(lambda a, b: eval(CHAIN, vars(module.numpy) | {"a": a, "b": b}))
        arrays = [*map(module.numpy.array, work.inputs())]
        return lambda: jitted(*arrays).block_until_ready()
    module.set_grad_enabled(False)
    model = _module(work.model) if library == "torch" else module.jit.load(work.file(".pt2"))
    return functools.partial(model, *map(module.tensor, work.inputs()))


def _turn(library: str, work: Work) -> tuple[Any, list[float]]:
    run = _runner(library, work)
    result, samples = numpy.array(run()), list[float]()
    while len(samples) < 3 or sum(samples) < TURN_SECONDS:
        start = time.perf_counter()
        run()
        samples.append(time.perf_counter() - start)
    return result, samples


def _compare(workers: dict[str, WorkerProcess], work: Work) -> list[str]:
    samples: dict[str, list[float]] = {library: [] for library in workers}
    for _ in range(TURNS):
        results = []
        for library, worker in workers.items():
            time.sleep(SETTLING_SECONDS)
            result, seconds = worker.call(_turn, library, work)
            results.append(result)
            samples[library] += seconds
        for other in results[1:]:
            numpy.testing.assert_allclose(results[0], other, rtol=1e-3, atol=1e-3)
    return _row(f"{work.model}, {list(work.shape)}", [*map(statistics.median, samples.values())])


def _row(name: str, seconds: list[float]) -> list[str]:
    return [name, *map(duration, seconds), *(ratio(peer / seconds[0]) for peer in seconds[1:])]


def _get_python(library: str) -> str:
    return ONNX_RUNTIME_PYTHON if library == "onnxruntime" else sys.executable


def _first_answer(library: str) -> float:
    """Seconds for a new process to load MiniLM and answer once."""
    work = WORKS[0]
    ids, mask = (array.tolist() for array in work.inputs())
    program = f"""import {library} as torch
torch.set_grad_enabled(False)
model = torch.export.load({str(work.file(".pt2"))!r}).module()
model(torch.tensor({ids}), torch.tensor({mask}))"""
    if library == "onnxruntime":
        program = f"""import onnxruntime
onnxruntime.InferenceSession({str(work.file(".onnx"))!r}).run(None, dict(a={ids}, b={mask}))"""
    samples = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run([_get_python(library), "-W", "ignore", "-c", program], check=True)
        samples.append(time.perf_counter() - start)
    return statistics.median(samples)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.serving", description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="a part of a model's name")
    wanted = parser.parse_args().filter
    thread_count = importlib.import_module("rushlight").get_num_threads()
    os.environ.update(RUSHLIGHT_NUM_THREADS=str(thread_count), ORT_DISABLE_TELEMETRY="1")
    workers = {name: WorkerProcess(_get_python(name)) for name in (*LIBRARIES, "jax")}
    jax = workers.pop("jax")
    chain = Work("chain", (1024, 1024))
    works = [work for work in (*WORKS, chain) if wanted in work.model]
    FOLDER.mkdir(parents=True, exist_ok=True)
    for work in works:
        if not work.file(".pt2").exists():
            workers["torch"].call(_export, work)
    rows = [_compare(workers, work) for work in works if work != chain]
    if not wanted:
        rows.append(_row("Process start to MiniLM's answer", [*map(_first_answer, LIBRARIES)]))
    heading = ("Work", "Rushlight", "PyTorch", "ONNX Runtime", "vs PyTorch", "vs ONNX Runtime")
    print_table("Exported models", heading, rows)
    if chain in works:
        del workers["onnxruntime"]
        heading = ("Work", "Rushlight", "PyTorch", "jax.jit", "vs PyTorch", "vs jax.jit")
        print_table(f"`{CHAIN}`", heading, [_compare(workers | {"jax": jax}, chain)])


if __name__ == "__main__":
    # The workers find functions by their module's name, which `__main__` is not.
    importlib.import_module("benchmarks.serving").main()
