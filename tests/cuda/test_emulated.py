"""Runs the tests in `device` on the doubles, and compiles what they asked for with the real NVRTC.

RUSHLIGHT_CONFORMANCE=full adds PyTorch's samples, and compiles every request rather than a sample.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from cuda import compiling, doubles

IS_FULL = os.environ.get("RUSHLIGHT_CONFORMANCE") == "full"
# With no caching, each tensor has fences of its own.
FENCED = {"RUSHLIGHT_CUDA_NO_CACHING": 1}
ADVERSE = FENCED | {"RUSHLIGHT_DOUBLE_BACKWARDS": 1, "RUSHLIGHT_DOUBLE_HUGE": 1}
RUNS = {
    "shared cases": ("test_ops.py::test_shared_cases", FENCED),
    "other layouts": ("test_ops.py::test_other_layouts", {}),
    "sizes": ("test_sizes.py", ADVERSE),
    "random": ("test_random.py", FENCED),
    "runtime": ("test_runtime.py", {}),
    "models": ("test_models.py", {}),
}
if IS_FULL:
    RUNS |= {"sizes forwards": ("test_sizes.py", FENCED), "opinfo": ("test_opinfo.py", FENCED)}


def one_of_each_written_by_hand(requests):
    """test_compiling.py has the generated ones."""
    chosen = {}
    for source, options in requests:
        if not any(option.startswith("-DRUSH_ONLY") for option in options):
            chosen.setdefault(re.findall(r"RUSH_KERNEL.*", source)[-1], (source, options))
    return list(chosen.values())


@pytest.mark.parametrize("name", RUNS)
def test_on_the_doubles(name, tmp_path):
    tests, settings = RUNS[name]
    environment = doubles.environment(
        tmp_path, RUSHLIGHT_TEST_CUDA=1, RUSHLIGHT_DOUBLE_RECORDS=tmp_path / "records", **settings
    )
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider"]
    done = subprocess.run(
        [*command, Path(__file__).parent / "device" / tests],
        env=environment | {"RUSHLIGHT_CONFORMANCE": ""},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-8000:] + done.stderr[-2000:]

    requests = compiling.recorded(tmp_path / "records")
    if IS_FULL:
        for source, options in requests:
            for architecture in compiling.ARCHITECTURES:
                compiling.compiled(source, options, architecture)
    elif name in ("shared cases", "models"):
        for turn, (source, options) in enumerate(one_of_each_written_by_hand(requests)):
            compiling.compiled(source, options, compiling.ARCHITECTURES[turn % 2])
