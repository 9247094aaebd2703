"""The JavaScript package's ops: their descriptions and types, and the C that calls each."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from codegen import ROOT
from codegen.emit.c_abi import c_result_type, c_type
from codegen.emit.call_shapes import call_shapes, is_factory, receiver, returned_argument
from codegen.emit.rendering import File, block_comment_lines, render
from codegen.emit.typescript_layers import layer_files
from codegen.emit.typescript_types import REQUIRES_GRAD, Overload, declarations
from codegen.layers.definitions import load_definitions
from codegen.registry.model import Form, Op, Registry
from codegen.registry.signature import DTYPE_NAMES, SYMBOLS, Argument, Kind, Symbol, Type

_SOURCE = ROOT / "bindings/js/src"
# Names that JavaScript itself looks up on any object.
_PROTOCOLS = ("constructor", "then", "toString", "valueOf", "hasOwnProperty")
_CELLS = {Kind.STR: "string", **dict.fromkeys(SYMBOLS, "code")}


@dataclass(frozen=True)
class _Member:
    """A function or method, under a name that is free there."""

    name: str
    declarations: list[tuple[list[str], str]]  # Each with its doc.


def _overloads(op: Op) -> Iterator[tuple[str, Overload]]:
    """Each way to call the op, with its name."""
    for shape in call_shapes(op, "js", [REQUIRES_GRAD.name]):
        if shape.returns_nothing or any(p.type or p.name != p.argument for p in shape.parts):
            shape.location.fail("a JavaScript call shape only lists arguments and fixes values")
        by_name = {argument.name: argument for argument in (*shape.arguments, REQUIRES_GRAD)}
        positional = tuple(by_name[part.argument] for part in shape.parts)
        yield shape.name, Overload(op.entry_points[0], shape.arguments, positional, True)
    positional = tuple(argument for argument in op.arguments if not argument.keyword_only)
    for entry_point in (e for e in op.entry_points if e.form is not Form.OUT):
        suffix = "_" * (entry_point.form is Form.IN_PLACE)
        for name in (op.name, *op.aliases):
            yield name + suffix, Overload(entry_point, op.arguments, positional)


def _hand_written_names() -> tuple[set[str], set[str]]:
    """What `torch` and Tensor already have."""

    def names(pattern: str, *files: str) -> set[str]:
        source = "\n".join((_SOURCE / file).read_text(encoding="utf-8") for file in files)
        return {*re.findall(pattern, source, re.MULTILINE), *_PROTOCOLS}

    members = r"^  (?:get |override )?(\w+)\(.*\{$"
    functions = names(r"^  (\w+)[,:]", "index.ts") | set(DTYPE_NAMES)
    return functions, names(members, "tensor.ts", "resource.ts", "subscripts.ts")


def _free_name(name: str, taken: set[str], others: set[str]) -> str:
    if name in taken:
        name += "_op"
        while name in taken | others:
            name += "_op"
    return name


def _literal(value: object) -> str:
    """A JavaScript expression. Keys whose value is None are left out."""
    if isinstance(value, dict):
        fields = (f"{key}: {_literal(item)}" for key, item in value.items() if item is not None)
        return f"{{ {', '.join(fields)} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    if type(value) is int and abs(value) >= 2**53:
        return f"{value}n"
    return json.dumps(value.name if isinstance(value, Symbol) else value)


def _parameter(overload: Overload, argument: Argument) -> dict[str, object]:
    return {
        "name": argument.name,
        "type": "Operand" if overload.takes_number(argument) else str(argument.type.required),
        "nullable": argument.type.optional or None,
        "default": argument.default,
        "repeat": argument.type.size,
    }


def _returns(overload: Overload) -> object:
    signature = overload.entry_point.op.signature
    if overload.handed_back:
        return {"parameter": overload.handed_back.name}
    if len(signature.results) > 1:
        return signature.result_names
    return str(signature.results[0].type) if signature.results else "void"


def _description(overload: Overload) -> str:
    op = overload.entry_point.op
    tensor = receiver(op)
    return _literal(
        {
            "call": overload.entry_point.c_name,
            "out": overload.out and overload.out.c_name,
            "parameters": [_parameter(overload, argument) for argument in overload.arguments],
            "positional": [argument.name for argument in overload.positional],
            "positionalOnly": overload.positional_only or None,
            "variadic": overload.is_loose or None,
            "isFactory": is_factory(op) or None,
            "receiver": tensor and tensor.name,
            "returns": _returns(overload),
        }
    )


def _member(name: str, overloads: list[Overload], is_method: bool) -> _Member:
    def operand_count(overload: Overload) -> int:
        return sum(map(overload.takes_number, overload.positional))

    declared: dict[str, list[str]] = {}
    # TypeScript takes the first that fits, and a number stands for a tensor only as a last resort.
    for overload in sorted(overloads, key=operand_count):
        in_place = " Works in place." * (overload.entry_point.form is Form.IN_PLACE)
        doc = block_comment_lines(overload.entry_point.op.doc.replace("@", r"\@") + in_place)
        declared |= dict.fromkeys(declarations(overload, is_method), doc)
    return _Member(name, [(doc, declaration) for declaration, doc in declared.items()])


def _cell(type_: Type) -> str:
    """The word for a type in the names of the frame's readers and writers."""
    word = _CELLS.get(type_.kind, type_.kind.value.lower())
    if type_.is_list:
        return f"{word}s"
    return f"optional_{word}" if c_type(type_).startswith("rush_optional") else word


def emit(registry: Registry) -> list[File]:
    groups: defaultdict[str, list[Overload]] = defaultdict(list)
    for op in registry.public_ops:
        for name, overload in _overloads(op):
            groups[name].append(overload)
    taken_functions, taken_methods = _hand_written_names()
    table, functions, methods, properties = [], [], [], []
    for name, overloads in groups.items():
        overloads.sort(key=lambda overload: not overload.positional_only)
        on_tensor = [overload for overload in overloads if receiver(overload.entry_point.op)]
        function = _free_name(name, taken_functions, set(groups))
        method = _free_name(name, taken_methods, set(groups))
        functions.append(_member(function, overloads, is_method=False))
        is_property = all("property" in o.entry_point.op.variants for o in on_tensor)
        if on_tensor and is_property:
            properties.append(_member(method, on_tensor, is_method=True))
        elif on_tensor:
            methods.append(_member(method, on_tensor, is_method=True))
        member_names = {"property" if is_property else "method": method} if on_tensor else {}
        table.append((function, member_names, [_description(overload) for overload in overloads]))
    typescript = render(
        "ops.ts.j2", table=table, functions=functions, methods=methods, properties=properties
    )
    commands = render(
        "js_commands.c.j2",
        entry_points=[entry_point for op in registry.public_ops for entry_point in op.entry_points],
        returned_argument=returned_argument,
        cell=_cell,
        c_type=c_type,
        c_result_type=c_result_type,
    )
    layers = layer_files(registry, load_definitions())
    return [File("js/ops.ts", typescript), File("js/ops.c", commands), *layers]
