"""Builds the doubles of NVIDIA's libraries. As a program, it runs a command under them."""

import fcntl
import functools
import hashlib
import os
import subprocess
import sys
from pathlib import Path

import nvidia

ROOT = Path(__file__).parents[2]
SOURCES = Path(__file__).with_name("double")
BUILD = ROOT / os.environ.get("BUILD", "build")


def nvidia_file(pattern):
    return next(found for root in nvidia.__path__ for found in Path(root).glob(f"*/{pattern}"))


@functools.cache
def folder():
    """Holds the doubles under each library's name, and in `compiling` all of them but NVRTC's."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(SOURCES.iterdir())))
    place = BUILD / "cuda-double" / digest.hexdigest()[:16]
    (place / "compiling").mkdir(parents=True, exist_ok=True)
    library = place / "libcuda.so.1"
    with (place / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not library.exists():
            command = [
                *("c++", "-std=c++20", "-O1", "-Wall", "-Wextra", "-Werror", "-fPIC", "-shared"),
                # The fortified longjmp refuses to change stacks.
                *("-U_FORTIFY_SOURCE", "-fcf-protection=none", "-Wl,-soname,libcuda.so.1"),
                *("-isystem", nvidia_file("include/cuda.h").parent, "-I", ROOT / "runtime"),
                *(f'-DDOUBLE_SOURCES="{SOURCES}"', f'-DDOUBLE_LIBRARY="{library}"'),
            ]
            subprocess.run([*command, *SOURCES.glob("*.cpp"), "-o", library], check=True)
            for name in ("libnvrtc.so.13", "libcublas.so.13", "compiling/libcuda.so.1"):
                (place / name).symlink_to(library)
            (place / "compiling/libcublas.so.13").symlink_to(library)
    return place


def environment(cache, *, compiles_for_card=False, **others):
    """For a process on the doubles. With the real NVRTC, kernels are loaded but do not run."""
    inherited = {name: v for name, v in os.environ.items() if name != "CUDA_VISIBLE_DEVICES"}
    return inherited | {
        "PYTHONPATH": os.pathsep.join(map(str, [BUILD / "python", ROOT / "tests", ROOT])),
        "RUSHLIGHT_CUDA_PATH": str(folder() / "compiling" if compiles_for_card else folder()),
        "RUSHLIGHT_CACHE_DIR": str(cache),
        "RUSHLIGHT_DOUBLE_WORK": str(folder() / "work"),
        **{name: str(value) for name, value in others.items()},
    }


if __name__ == "__main__":
    os.execvpe(sys.argv[1], sys.argv[1:], environment(folder() / "cache"))
