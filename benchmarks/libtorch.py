"""Builds a C++ program against the libtorch that PyTorch's wheel carries."""

import importlib.util
import subprocess
from pathlib import Path


def compile_with_libtorch(source: Path, program: Path, optimisation: str) -> None:
    spec = importlib.util.find_spec("torch")
    assert spec and spec.origin
    include, lib = (Path(spec.origin).parent / name for name in ("include", "lib"))
    headers = [f"-I{include}", f"-I{include}/torch/csrc/api/include"]
    link = [f"-L{lib}", f"-Wl,-rpath,{lib}", "-ltorch_cpu", "-lc10"]
    subprocess.run(
        ["c++", "-std=c++20", optimisation, *headers, source, *link, "-o", program], check=True
    )
