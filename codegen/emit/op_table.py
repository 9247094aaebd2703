"""The table by which ops are called by name."""

from collections.abc import Collection, Iterator

from codegen.emit.rendering import File, c_string, render
from codegen.language.functions import cpp_name
from codegen.language.values import render_constant
from codegen.registry.model import Family, Form, Op, Registry
from codegen.registry.signature import Argument, Kind, Symbol
from codegen.scalar.kernels import ELEMENT_FAMILIES

_FORMS = {Form.FUNCTIONAL: "kNone", Form.IN_PLACE: "kInPlace", Form.OUT: "kOut"}
_LONGEST_DEFAULT = 4
# ATen has ops named for these operators' methods.
_SPECIAL_METHODS = {"&": "and", "|": "or", "^": "xor", "<<": "lshift", ">>": "rshift"}


def _default(op: Op, argument: Argument) -> str:
    match argument.default:
        case None:
            return ".kind = RUSH_VALUE_NONE"
        case bool() | int() as number:
            kind = "BOOL" if isinstance(number, bool) else "INT"
            return f".kind = RUSH_VALUE_{kind}, .integers = {{{int(number)}}}"
        case float() as real:
            return f".kind = RUSH_VALUE_FLOAT, .real = {render_constant(real).code}"
        case str() as text:
            return f".kind = RUSH_VALUE_STRING, .text = {c_string(text)}"
        case Symbol(name):
            kind = "DTYPE" if argument.type.kind is Kind.DTYPE else "INT"
            return f".kind = RUSH_VALUE_{kind}, .integers = {{RUSH_{name.upper()}}}"
        case items:
            if len(items) > _LONGEST_DEFAULT:
                op.location.fail(f"a default list has at most {_LONGEST_DEFAULT} items")
            listed = ", ".join(map(str, items))
            return f".kind = RUSH_VALUE_LIST, .count = {len(items)}, .integers = {{{listed}}}"


def _parameter(op: Op, argument: Argument) -> str:
    type_ = argument.type
    fields = [f'.name = "{argument.name}"']
    fields += [".is_optional = true"] * (type_.optional or type_.optional_items)
    fields += [f".repeats = {type_.size}"] * ((type_.size or 1) > 1)
    fields += [_default(op, argument)] if argument.has_default else []
    return f"{{{', '.join(fields)}}}"


def _aliases(op: Op) -> Iterator[tuple[str, str]]:
    for entry_point in (e for e in op.entry_points if e.form is not Form.OUT):
        rest = entry_point.full_name.removeprefix(op.name)
        yield from ((alias + rest, entry_point.full_name) for alias in op.aliases)
        if op.operator in _SPECIAL_METHODS:
            stem = "i" * (entry_point.form is Form.IN_PLACE) + _SPECIAL_METHODS[op.operator]
            overload = op.signature.overload.replace("Tensor_Scalar", "Scalar")
            yield f"__{stem}__.{overload}", entry_point.full_name


def table_file(registry: Registry, with_effects: Collection[object]) -> File:
    def traits(op: Op) -> tuple[bool, ...]:
        is_fresh = op.family in (*ELEMENT_FAMILIES, Family.KERNEL)
        return not op.doc, is_fresh, op in with_effects

    text = render(
        "op_table.cpp.j2",
        ops=registry.ops,
        cpp_name=cpp_name,
        parameter=_parameter,
        string=c_string,
        forms=_FORMS,
        traits=traits,
        aliases=[pair for op in registry.ops for pair in _aliases(op)],
    )
    return File("ops/table.cpp", text)
