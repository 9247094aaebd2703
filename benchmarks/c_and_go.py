"""Times C and Go beside libtorch's C++ API and Rushlight's Python package.

Each is a program of its own. It reads requests, `work size calls`, and answers each with the
seconds that so many calls took, freeing their results included.
"""

import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.libtorch import compile_with_libtorch
from benchmarks.report import duration, print_table, ratio

SOURCES = Path(__file__).parent / "native"
SIZES = {
    "add": (4, 64, 1024, 4096),
    "tanh": (4, 1024),
    "sum": (4, 1024),
    "transpose": (4,),
    "mm": (4, 1024),
    "backward": (4, 1024),
}
LEAST_LARGE_SIZE = 1024
ROUNDS = 7
# Long enough to span several of Go's collections.
SAMPLE_SECONDS = 0.04
# The threads of the program that ran last spin for a while before they sleep.
SETTLING_SECONDS = 0.02
OWN = ("C", "Go, scope", "Go, collector")

Case = tuple[str, int]


def _config(*flags: str) -> str:
    command = [sys.executable, "-m", "rushlight", "config", *flags]
    return subprocess.check_output(command, text=True).strip()


def build_go(source: Path, folder: Path) -> None:
    """Makes the program `go` in the folder."""
    shutil.copy(source, folder)
    module = json.dumps(_config("--go-module"))
    requirement = f"require rushlight v0.0.0\nreplace rushlight => {module}"
    (folder / "go.mod").write_text(f"module timing\ngo 1.26\n{requirement}\n")
    with_cgo = os.environ | {"CGO_ENABLED": "1", "CC": "gcc"}
    subprocess.run(["go", "build", "-o", "go"], cwd=folder, env=with_cgo, check=True)


def _build(folder: Path) -> dict[str, list[str | Path]]:
    flags = shlex.split(_config("--cflags", "--libs"))
    subprocess.run(["cc", "-O2", SOURCES / "c_abi.c", *flags, "-o", folder / "c"], check=True)
    compile_with_libtorch(SOURCES / "libtorch.cpp", folder / "libtorch", "-O2")
    build_go(SOURCES / "main.go", folder)
    return {
        "libtorch": [folder / "libtorch"],
        "Python": [sys.executable, SOURCES / "python.py"],
        "C": [folder / "c"],
        "Go, scope": [folder / "go", "-scopes"],
        "Go, collector": [folder / "go"],
    }


def _seconds_per_call(program: subprocess.Popen[str], case: Case, calls: int) -> float:
    assert program.stdin and program.stdout
    print(*case, calls, file=program.stdin, flush=True)
    return float(program.stdout.readline()) / calls


def _calls_per_sample(program: subprocess.Popen[str], case: Case) -> int:
    """Also warms the program up."""
    calls = 4
    _seconds_per_call(program, case, calls)
    while (seconds := _seconds_per_call(program, case, calls)) * calls < SAMPLE_SECONDS / 4:
        calls *= 8
    return max(4, int(SAMPLE_SECONDS / seconds))


def _time(programs: dict[str, subprocess.Popen[str]], case: Case) -> dict[str, float]:
    """The programs take turns, so that a change in the machine's load meets them all."""
    calls = {name: _calls_per_sample(program, case) for name, program in programs.items()}
    samples: dict[str, list[float]] = {name: [] for name in programs}
    for _ in range(ROUNDS):
        for name, program in programs.items():
            time.sleep(SETTLING_SECONDS)
            samples[name].append(_seconds_per_call(program, case, calls[name]))
    return {name: statistics.median(own) for name, own in samples.items()}


def print_c_and_go() -> None:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        programs = {
            name: running.enter_context(
                subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            )
            for name, command in _build(Path(folder)).items()
        }
        cases = sorted(((w, size) for w in SIZES for size in SIZES[w]), key=lambda case: case[1])
        timings = {case: _time(programs, case) for case in cases}
    print_table(
        "C and Go, with each ratio to libtorch's C++ API",
        ("Work", "Size", "libtorch", *OWN),
        (
            (
                *(work, f"{size}²", duration(times["libtorch"])),
                *(f"{duration(times[n])} ({ratio(times['libtorch'] / times[n])})" for n in OWN),
            )
            for (work, size), times in timings.items()
        ),
    )
    print_table(
        "Large ops from C and Go, as a share of Python's time",
        ("Work", "Size", "Python", *OWN),
        (
            (
                *(work, f"{size}²", duration(times["Python"])),
                *(f"{times[name] / times['Python']:.0%}" for name in OWN),
            )
            for (work, size), times in timings.items()
            if size >= LEAST_LARGE_SIZE
        ),
    )
