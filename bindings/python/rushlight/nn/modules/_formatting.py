"""Parts of a module's `repr`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rushlight.nn.modules.module import Module


def indent_continuation(text: str, width: int) -> str:
    """Indents each line but the first by `width` spaces. Blank lines stay empty."""
    first, *rest = text.split("\n")
    return "\n".join([first, *(" " * width + line if line.strip() else "" for line in rest)])


def format_module(module: Module, extra: str, children: Iterable[tuple[str, str]]) -> str:
    """`extra` is the module's `extra_repr()`. `children` has each child's label and text."""
    child_lines = [f"({label}): {indent_continuation(text, 2)}" for label, text in children]
    lines = (extra.split("\n") if extra else []) + child_lines
    if child_lines or len(lines) > 1:
        extra = "".join(f"\n  {line}" for line in lines) + "\n"
    return f"{module._get_name()}({extra})"


def format_attributes(module: Module, *names: str) -> str:
    return ", ".join(f"{name}={getattr(module, name)!r}" for name in names)


def format_non_defaults(module: Module, **defaults: object) -> str:
    """Formats each attribute that differs from its default, with a leading comma."""
    values = {name: getattr(module, name) for name in defaults}
    return "".join(f", {name}={value}" for name, value in values.items() if value != defaults[name])
