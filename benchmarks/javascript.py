"""Times the npm package's two back ends beside TensorFlow.js, jax-js and js-pytorch."""

import json
import math
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import rushlight
from benchmarks.report import duration, mean_ratio, print_table, ratio

_PROGRAM = Path(__file__).parent / "js/time.js"
# In Node each of these runs on one thread.
_PEERS = ("TensorFlow.js", "jax-js", "js-pytorch")


@dataclass(frozen=True)
class _Result:
    title: str
    seconds: float
    checksum: float


def _time(*arguments: str, backend: str = "") -> list[_Result]:
    environment = os.environ | {"RUSHLIGHT_BACKEND": backend}
    output = subprocess.check_output(["node", _PROGRAM, *arguments], env=environment, text=True)
    return [_Result(**json.loads(line)) for line in output.splitlines()]


def print_javascript() -> None:
    """Uses the package in the build folder that `rushlight` was imported from."""
    package = str(Path(rushlight.__file__).parents[2] / "js")
    own = {
        "Addon": _time("rushlight", package, backend="addon"),
        "Addon, 1 thread": _time("rushlight", package, "1", backend="addon"),
        "wasm": _time("rushlight", package, backend="wasm"),
    }
    peers = {name: _time(name) for name in _PEERS}
    rows, ratios = [], []
    for i, first in enumerate(own["Addon"]):
        for name, results in (own | peers).items():
            if not math.isclose(results[i].checksum, first.checksum, rel_tol=1e-3):
                raise SystemExit(f"{name} computes another result for {first.title}")
        best, fastest = min((results[i].seconds, name) for name, results in peers.items())
        times = [results[i].seconds for results in own.values()]
        ratios.append([best / seconds for seconds in times])
        cells = (f"{duration(seconds)} ({ratio(best / seconds)})" for seconds in times)
        rows.append([first.title, f"{duration(best)} {fastest}", *cells])
    rows.append(["Geometric mean", "", *map(mean_ratio, zip(*ratios, strict=True))])
    rows.append(["Target", "", "4x", "", "2x"])
    print_table("JavaScript, against the fastest peer", ("Work", "Fastest peer", *own), rows)
