"""Runs the generator as a user does."""

import os
import shutil
import subprocess
import sys
import textwrap

from codegen import ROOT

NEW_OP = """
- op: thrice(Tensor self) -> Tensor
  doc: Three times each element.
  pointwise: 3 * self
  grad: {self: 3 * grad}
"""


def generate(*arguments, tree=ROOT, **environment):
    return subprocess.run(
        [sys.executable, "-m", "codegen", *map(str, arguments)],
        cwd=tree,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )


def read_files(directory):
    files = (path for path in sorted(directory.rglob("*")) if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in files}


def generate_files(directory, *arguments, **options):
    """Generates into `directory`, and returns what it then holds."""
    run = generate("--output", directory, *arguments, **options)
    assert run.returncode == 0, run.stderr
    return read_files(directory)


def write_registry(directory, text):
    path = directory / "extra.yaml"
    path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    return path


def copy_source_tree(directory):
    ignored = shutil.ignore_patterns("node_modules", "__pycache__")
    for name in ("codegen", "layers", "ops", "runtime", "bindings", "docs"):
        shutil.copytree(ROOT / name, directory / name, ignore=ignored)
    shutil.copy(ROOT / "ops.yaml", directory)
    return directory
