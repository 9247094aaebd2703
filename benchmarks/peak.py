"""Measures the limits of the machine, which no library can pass."""

import ctypes
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy

_BYTES_PER_THREAD = 512 << 20


@dataclass(frozen=True)
class Peak:
    flops: float  # In float32.
    read_bytes_per_second: float


def _best_rate(work: Callable[[int], float], threads: int) -> float:
    rates = []
    with ThreadPoolExecutor(threads) as pool:
        for _ in range(10):
            start = time.perf_counter()
            rates.append(sum(pool.map(work, range(threads))) / (time.perf_counter() - start))
    return max(rates)


def measure_peak(threads: int) -> Peak:
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-O3", "-march=native", "-ffp-contract=fast", "-shared", "-fPIC"]
        source, library = Path(__file__).with_suffix(".c"), f"{folder}/peak.so"
        subprocess.run(["cc", *flags, source, "-o", library], check=True)
        loops = ctypes.CDLL(library)
    loops.multiply_add.restype = loops.read_memory.restype = ctypes.c_double
    size = min(_BYTES_PER_THREAD, (4 << 30) // threads)
    memory = numpy.ones((threads, size // 4), numpy.float32)
    return Peak(
        _best_rate(lambda _: loops.multiply_add(ctypes.c_long(20_000_000)), threads),
        _best_rate(lambda i: loops.read_memory(memory[i].ctypes, ctypes.c_long(size)), threads),
    )
