"""rushlight.h: the hand-written core of the C ABI, then a function for each form of each op."""

import re
import textwrap

from codegen import ROOT
from codegen.emit.c_abi import c_parameters
from codegen.emit.rendering import File, block_comment_lines, render
from codegen.registry.model import EntryPoint, Registry


def _declaration(entry_point: EntryPoint) -> str:
    parameters = ", ".join(part.replace(" ", "\0") for part in c_parameters(entry_point))
    line = f"RUSH_API rush_error* {entry_point.c_name}({parameters});"
    return textwrap.fill(line, 100, subsequent_indent="    ").replace("\0", " ")


def emit(registry: Registry) -> list[File]:
    core = (ROOT / "runtime/abi/rushlight_core.h").read_text(encoding="utf-8")
    taken = set(re.findall(r"\brush_\w+", core))
    for op in registry.public_ops:
        for name in taken.intersection(entry_point.c_name for entry_point in op.entry_points):
            op.location.fail(f"the C ABI already has a '{name}'")
    text = render(
        "rushlight.h.j2",
        core=core,
        ops=registry.public_ops,
        comment=block_comment_lines,
        declaration=_declaration,
    )
    return [File("include/rushlight.h", text, committed_as="bindings/c/rushlight.h")]
