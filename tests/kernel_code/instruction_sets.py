"""Compiles C as the kernels are compiled, for each instruction set that this processor runs."""

import ctypes
import os
import subprocess
from pathlib import Path

from numpy._core._multiarray_umath import __cpu_features__

RUNTIME = Path(__file__).parents[2] / "runtime"

COMMON_FLAGS = (
    "-std=c11 -Wall -Wextra -Werror -O2 -ftree-vectorize -ffp-contract=off -fno-math-errno "
    "-fno-trapping-math -fwrapv -fno-strict-aliasing -Wno-pass-failed -fPIC -shared"
)
FLAGS = {
    "baseline": "",
    "avx2": "-mavx2 -mfma -mf16c",
    "avx512": "-mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma -mf16c -mprefer-vector-width=512",
}
NEEDS = {"avx2": "AVX2", "avx512": "AVX512_SKX"}
RUNNABLE = [isa for isa in FLAGS if isa not in NEEDS or __cpu_features__.get(NEEDS[isa])]


def build_libraries(source, folder, instruction_sets=RUNNABLE):
    """Build `source` for several instruction sets at once, and load the results by name."""
    compiler = os.environ.get("CC", "cc")
    builds = {
        isa: subprocess.Popen(
            [
                compiler,
                *f"{COMMON_FLAGS} {FLAGS[isa]} -DRUSH_ISA={isa}".split(),
                *["-I", RUNTIME, source, "-o", folder / f"{isa}.so", "-lm"],
            ]
        )
        for isa in instruction_sets
    }
    assert [build.wait() for build in builds.values()] == [0] * len(builds)
    return {isa: ctypes.CDLL(str(folder / f"{isa}.so")) for isa in builds}
