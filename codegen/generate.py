"""Runs the emitters, and brings the files on disk up to date."""

import importlib
from collections.abc import Collection, Iterable
from pathlib import Path

from codegen import ROOT
from codegen.emit.rendering import NOTICE, File
from codegen.registry.model import Registry

# Each is a module of codegen.emit.
TARGETS = ("header", "kernels", "cuda", "ops", "python", "go", "typescript", "reference")


def render_files(registry: Registry, targets: Iterable[str]) -> list[File]:
    emitters = (importlib.import_module(f"codegen.emit.{target}") for target in targets)
    return [file for emitter in emitters for file in emitter.emit(registry)]


def in_output(files: Iterable[File], output: Path) -> dict[Path, bytes]:
    return {output / file.path: file.text.encode() for file in files}


def in_source_tree(files: Iterable[File]) -> dict[Path, bytes]:
    return {ROOT / file.committed_as: file.text.encode() for file in files if file.committed_as}


def stale(wanted: dict[Path, bytes]) -> list[Path]:
    return [
        path for path, text in wanted.items() if not path.is_file() or path.read_bytes() != text
    ]


def leftovers(wanted: Collection[Path]) -> list[Path]:
    """Generated files beside the wanted ones, for ops that are gone."""
    folders = {path.parent for path in wanted if path.parent.is_dir()}
    others = (path for folder in folders for path in folder.iterdir() if path not in wanted)
    return [path for path in others if path.is_file() and NOTICE.encode() in path.read_bytes()[:99]]


def write(path: Path, content: bytes) -> None:
    """Replaces the file in one step, so that a build never reads half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)
