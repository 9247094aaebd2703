"""A language's own ways to call an op, as its `go:` or `js:` key gives them.

Each reads `Name(part, ...)`. A part is `argument`, `argument as name`, either followed by a type,
or `argument=value` to fix it. An argument that is left out takes its default, or None. After
the brackets, `-> ()` drops the result, and `or Other` names the call that stands in when the last
part is given no items.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from codegen.errors import SourceLocation
from codegen.registry.document import Field, format_unknown_name
from codegen.registry.model import Op
from codegen.registry.signature import TENSOR, Argument, parse_default

# Together, these say what kind of tensor a factory makes.
FACTORY_ARGUMENTS = ("dtype", "layout", "device", "pin_memory")

_SHAPE = re.compile(r"([A-Za-z]\w*)\(([^()]*)\)( -> \(\))?(?: or ([A-Za-z]\w*))?", re.ASCII)
_PART = re.compile(r"(\w+)(?:=(.+)|(?: as ([a-z]\w*))?(?: (\S+))?)", re.ASCII)


@dataclass(frozen=True)
class Part:
    argument: str
    name: str
    type: str = ""  # In the language's words. Empty for the usual one.


@dataclass(frozen=True)
class CallShape:
    name: str
    parts: tuple[Part, ...]
    arguments: tuple[Argument, ...]  # The op's, with each fixed value as the default.
    returns_nothing: bool
    location: SourceLocation
    when_empty: str = ""


def is_factory(op: Op) -> bool:
    """Whether the caller chooses what kind of tensor the op makes."""
    chosen = [op.signature.argument(name) for name in FACTORY_ARGUMENTS]
    makes_one = [result.type for result in op.results] == [TENSOR]
    return makes_one and all(a and a.type.optional and a.keyword_only for a in chosen)


def receiver(op: Op) -> Argument | None:
    """The argument that the op is a method of."""
    first = op.signature.argument("self") or next(iter(op.arguments), None)
    return first if first and first.type == TENSOR else None


def returned_argument(op: Op) -> Argument | None:
    """The argument that the op's own signature says it changes and returns."""
    if [result.type for result in op.results] != [TENSOR] or not op.results[0].type.mutable:
        return None
    changed = [a for a in op.arguments if a.type.mutable]
    return changed[0] if [a.type for a in changed] == [TENSOR] else None


def call_shapes(op: Op, language: str, factory_parts: Collection[str]) -> list[CallShape]:
    """`factory_parts` are names beyond the op's arguments that a factory's shape may use."""
    fields = op.spellings[language].items() if language in op.spellings else []
    return [_read(field, op, factory_parts if is_factory(op) else ()) for field in fields]


def _read(field: Field, op: Op, extra_parts: Collection[str]) -> CallShape:
    location = field.location
    shape = _SHAPE.fullmatch(" ".join(field.text().split()))
    if not shape:
        location.fail(f"cannot read '{field.text()}' as 'Name(argument, argument type, ...)'")
    arguments = {argument.name: argument for argument in op.arguments}
    unused = [*arguments, *extra_parts]
    parts = []
    for text in filter(None, map(str.strip, shape[2].split(","))):
        part = _PART.fullmatch(text)
        if not part:
            location.fail(f"cannot read '{text}' as 'argument as name type' or 'argument=value'")
        argument, fixed, name, type_ = part.groups(default="")
        if argument not in unused or (argument not in arguments and text != argument):
            location.fail(format_unknown_name("or repeated argument", argument, unused))
        unused.remove(argument)
        if fixed:
            value = parse_default(fixed, arguments[argument].type, location)
            arguments[argument] = replace(arguments[argument], has_default=True, default=value)
        else:
            parts.append(Part(argument, name or argument, type_))
    for left_out in (arguments[name] for name in unused if name in arguments):
        if not left_out.has_default and not left_out.type.optional:
            location.fail(f"{shape[1]} leaves out '{left_out.name}', which has no default")
    if shape[4] and not (parts and parts[-1].type.startswith("...")):
        location.fail(f"'or {shape[4]}' needs a last part with a type such as ...int64")
    given = tuple(arguments.values())
    return CallShape(shape[1], tuple(parts), given, bool(shape[3]), location, shape[4] or "")
