"""Times the training steps of benchmarks.models from Go and Node, beside Python's.

Each program in steps/ builds the model that task.json describes, and loads task.pt. It then reads
requests, `steps rate`, and answers each with the seconds that they took and the last loss.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from tqdm import tqdm

import rushlight
from benchmarks.c_and_go import SETTLING_SECONDS, build_go
from benchmarks.models import TASKS
from benchmarks.report import duration, print_table

SOURCES = Path(__file__).parent / "steps"
COMPARED_STEPS, ROUNDS, SAMPLE_SECONDS = 3, 5, 0.1
# At the usual rate, the one batch would be learned so well that the gradients became subnormal.
RATE, TIMED_RATE = 1e-3, 1e-9

Commands = dict[str, list[str | Path]]


def _build(folder: Path) -> Commands:
    build_go(SOURCES / "main.go", folder)
    shutil.copy(SOURCES / "main.js", folder)
    (folder / "node_modules").mkdir()
    package = Path(rushlight.__file__).parents[2] / "js"
    (folder / "node_modules/rushlight").symlink_to(package.absolute())
    return {
        "Python": [sys.executable, SOURCES / "main.py"],
        "Go, scope": [folder / "go", "-scopes"],
        "Go, collector": [folder / "go"],
        "Node, scope": ["node", "main.js", "--scopes"],
        "Node, collector": ["node", "main.js"],
    }


def _write_task(folder: Path, name: str) -> None:
    make = TASKS[name]
    assert isinstance(make, partial)
    (folder / "task.json").write_text(json.dumps({"kind": make.func.__name__, **make.keywords}))
    task = make(rushlight)
    contents = {"state": task.model.state_dict(), "inputs": task.inputs, "targets": task.targets}
    rushlight.save(contents, folder / "task.pt")


def _ask(program: subprocess.Popen[str], steps: int, rate: float) -> tuple[float, float]:
    assert program.stdin and program.stdout
    time.sleep(SETTLING_SECONDS)
    print(steps, rate, file=program.stdin, flush=True)
    seconds, loss = map(float, program.stdout.readline().split())
    return seconds / steps, loss


def _row(folder: Path, commands: Commands, name: str) -> list[str]:
    _write_task(folder, name)
    start = partial(subprocess.Popen, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    paths = os.pathsep.join(str(Path(each).absolute()) for each in sys.path)
    with ExitStack() as running:
        programs = [
            running.enter_context(
                start(command, cwd=folder, env=os.environ | {"PYTHONPATH": paths})
            )
            for command in commands.values()
        ]
        losses = [_ask(program, COMPARED_STEPS, RATE)[1] for program in programs]
        if len(set(losses)) > 1:
            raise SystemExit(
                f"{name}: the losses differ: {dict(zip(commands, losses, strict=True))}"
            )
        steps = 1 + int(SAMPLE_SECONDS / _ask(programs[0], COMPARED_STEPS, TIMED_RATE)[0])
        # The programs take turns, so that a change in the machine's load meets them all. The first
        # round warms them up.
        rounds = [
            [_ask(each, steps, TIMED_RATE)[0] for each in programs] for _ in range(1 + ROUNDS)
        ]
    python, *others = map(statistics.median, zip(*rounds[1:], strict=True))
    return [name, duration(python), *(f"{seconds / python:.0%}" for seconds in others)]


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.training_languages", description=__doc__
    )
    parser.add_argument(
        "--filter", metavar="REGEX", type=re.compile, default="", help="time only these models"
    )
    pattern = parser.parse_args().filter
    names = [name for name in TASKS if pattern.search(name)]
    if not names:
        raise SystemExit(f"no model matches '{pattern.pattern}'")
    with tempfile.TemporaryDirectory() as scratch:
        commands = _build(folder := Path(scratch))
        rows = [
            _row(folder, commands, name)
            for name in tqdm(names, desc="Timing", leave=False, disable=None)
        ]
    print_table("Training steps with Adam, as a share of Python's time", ("Work", *commands), rows)


if __name__ == "__main__":
    main()
