"""The op reference, in Markdown."""

import re
from collections import defaultdict

from codegen.emit.rendering import File, doc_lines, render
from codegen.registry.model import Op, Registry

# Code spans are kept. Around them, these characters could start markup or HTML.
_MARKUP = re.compile(r"(`[\w .,=+-]+`)|([\\`*_<>\[\]#|&~$]|^[-=+])")


def _paragraph(doc: str) -> str:
    lines = doc_lines(" ".join(doc.split()), width=98)
    return "\n".join(_MARKUP.sub(lambda m: m[1] or f"\\{m[2]}", line) for line in lines)


def _forms(overloads: list[Op]) -> str:
    variants = {variant for op in overloads for variant in op.variants}
    names = {"method": "a method", "property": "a property", "inplace": "in place", "out": "`out=`"}
    operators = {op.operator for op in overloads} - {"", "and", "or", "not", "if"}
    aliases = {alias for op in overloads for alias in op.aliases}
    forms = [text for variant, text in names.items() if variant in variants]
    return ", ".join(forms + [f"`{name}`" for name in (*sorted(operators), *sorted(aliases))])


def emit(registry: Registry) -> list[File]:
    sections: defaultdict[str, defaultdict[str, list[Op]]] = defaultdict(lambda: defaultdict(list))
    for op in registry.public_ops:
        sections[registry.overloads[op.name][0].section or "Other ops"][op.name].append(op)
    text = render("reference.md.j2", sections=sections, paragraph=_paragraph, forms=_forms)
    return [File("docs/ops.md", text, "docs/ops.md")]
