"""Errors in a registry, with their source locations."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn


class RegistryError(Exception):
    """An error that the registry's author can fix. Shown without a traceback."""


@dataclass(frozen=True)
class SourceLocation:
    path: Path
    line: int
    op: str = ""

    def add_lines(self, line_count: int) -> "SourceLocation":
        return replace(self, line=self.line + line_count)

    def fail(self, cause: str) -> NoReturn:
        raise RegistryError(f"{self}: {self.op}: {cause}" if self.op else f"{self}: {cause}")

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"
