"""What a library costs before it does any work: start-up time, memory and disk."""

import importlib.metadata
import importlib.util
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

_PROGRAM = """
import time
start = time.perf_counter()
import {library} as library
a = library.ones((4, 4))
a + a
print(time.perf_counter() - start)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


@dataclass(frozen=True)
class Start:
    import_seconds: float
    process_seconds: float  # With Python's own start and exit.
    peak_bytes: float


def measure_start(library: str, runs: int = 5) -> Start:
    samples = []
    for _ in range(runs):
        start = time.perf_counter()
        output = subprocess.check_output([sys.executable, "-c", _PROGRAM.format(library=library)])
        seconds, kibibytes = map(float, output.split())
        samples.append((seconds, time.perf_counter() - start, kibibytes * 1024))
    return Start(*(statistics.median(column) for column in zip(*samples, strict=True)))


def installed_bytes(library: str) -> int:
    """A package's own files, without its dependencies or bytecode."""
    if library == "rushlight":
        # The build folder holds what a wheel would, before its symbols are stripped.
        spec = importlib.util.find_spec(library)
        assert spec and spec.origin
        entries = Path(spec.origin).parent.iterdir()
        files = [file for entry in entries for file in (entry, *entry.resolve().rglob("*"))]
    else:
        files = [Path(file.locate()) for file in importlib.metadata.files(library) or ()]
    return sum(file.stat().st_size for file in files if file.is_file() and file.suffix != ".pyc")
