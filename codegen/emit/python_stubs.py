"""The type stubs of rushlight._C, and the signatures that docs and messages show."""

import ast
import keyword
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from codegen import ROOT
from codegen.emit.python_model import (
    COMPARISONS,
    METHOD,
    MODULES,
    OPERATORS,
    PROPERTY,
    Function,
    Overload,
)
from codegen.emit.rendering import File, render
from codegen.registry.model import Op
from codegen.registry.signature import Argument, Kind, Symbol, Type

_ARGUMENT_HINTS = {
    Kind.TENSOR: "Tensor",
    Kind.SCALAR: "Number",
    Kind.INT: "int",
    Kind.FLOAT: "float",
    Kind.BOOL: "bool",
    Kind.STR: "str",
    Kind.DTYPE: "DtypeLike",
    Kind.LAYOUT: "Layout",
    Kind.DEVICE: "DeviceLike",
    Kind.MEMORY_FORMAT: "MemoryFormat",
    Kind.GENERATOR: "Generator",
}
_RESULT_HINTS = _ARGUMENT_HINTS | {Kind.SCALAR: "Any", Kind.DTYPE: "Dtype"}
# Ops and methods take these names, and would hide the built-in types from a stub.
_SHADOWED = re.compile(r"(?<![\w.'\"])(int|float|bool|complex|type|slice|range)\b(?![=:])")


def _hint(type_: Type) -> str:
    hint = _ARGUMENT_HINTS[type_.kind]
    if type_.is_list:
        hint = f"{'int | ' * bool(type_.size)}Sequence[{_hint(type_.item)}]"
    return f"{hint} | None" if type_.optional else hint


def _parameter(overload: Overload, parameter: Argument) -> str:
    if overload.is_method and parameter.name == "self":
        return "self"
    name = overload.keywords(parameter)[0]
    hint = _hint(parameter.type) + " | Number" * overload.takes_number(parameter)
    text = f"{name}{'_' * keyword.iskeyword(name)}: {hint}"
    default = parameter.default
    if parameter.has_default or (parameter.type.optional and parameter.keyword_only):
        return f"{text} = {default.name if isinstance(default, Symbol) else repr(default)}"
    return text


def _result(overload: Overload, tuple_names: Mapping[Op, str]) -> str:
    results = overload.op.results
    if overload.fields:
        return f"return_types.{tuple_names[overload.op]}"
    if len(results) != 1:
        return f"tuple[{', '.join(['Tensor'] * len(results))}]" if results else "None"
    return "tuple[Tensor, ...]" if results[0].type.is_list else _RESULT_HINTS[results[0].type.kind]


def signature(overload: Overload, tuple_names: Mapping[Op, str], loose: bool = False) -> str:
    """`(parameters) -> result`. With `loose`, its last positional list is `*items`."""
    positional = [_parameter(overload, parameter) for parameter in overload.positional]
    named = [_parameter(overload, p) for p in overload.parameters if p.keyword_only]
    if overload.call_out and not overload.is_method:
        hint = "Tensor" if len(overload.op.results) == 1 else "Sequence[Tensor]"
        named.append(f"out: {hint} | None = None")
    if overload.is_factory:
        named.append("requires_grad: bool = False")
    if loose:
        last = overload.positional[-1]
        positional[-1] = f"*{last.name}: {_hint(last.type.item)}"
    elif named:
        positional.append("*")
    return f"({', '.join(positional + named)}) -> {_result(overload, tuple_names)}"


@dataclass
class Declaration:
    signatures: list[str]
    doc: str = ""


def _written_in_python() -> Iterator[tuple[str, str, str, str]]:
    """The place, name, signature and doc of each function that the package marks with `@adds`."""
    for path in sorted((ROOT / "bindings/python/rushlight").glob("_*.py")):
        for node in ast.parse(path.read_bytes()).body:
            if not isinstance(node, ast.FunctionDef) or not node.returns:
                continue
            text = f"({ast.unparse(node.args)}) -> {ast.unparse(node.returns)}"
            for mark in node.decorator_list:
                if isinstance(mark, ast.Call) and ast.unparse(mark.func) == "adds":
                    for target in map(ast.literal_eval, mark.args):
                        owner, _, name = target.rpartition(".")
                        place = {"": "functions", "Tensor": METHOD}.get(owner, owner)
                        yield place, name, text, ast.get_docstring(node) or ""


def _declarations(
    functions: list[Function], tuple_names: Mapping[Op, str]
) -> dict[str, dict[str, Declaration]]:
    places: defaultdict[str, dict[str, Declaration]] = defaultdict(dict)
    for function in functions:
        signatures = [
            signature(overload, tuple_names, loose)
            for overload in function.overloads
            for loose in (False, True)[: 1 + overload.gathers]
        ]
        if not keyword.iskeyword(function.name):
            places[function.place][function.name] = Declaration(signatures, function.doc)
    for place, name, text, doc in _written_in_python():
        places[place].setdefault(name, Declaration([], doc)).signatures.append(text)
    return places


def _operators() -> dict[str, Declaration]:
    methods = {}
    for symbol, stem in OPERATORS.items():
        operand = "" if "x" in symbol else ", other: Tensor | Number"
        if symbol in ("==", "!="):
            operand = ", other: object"
        prefixes = ("",) if "x" in symbol or symbol in COMPARISONS else ("", "r", "i")
        for prefix in prefixes:
            methods[f"__{prefix}{stem}__"] = Declaration([f"(self{operand}) -> Tensor"])
    return methods


def stub_files(functions: list[Function], tuple_names: Mapping[Op, str]) -> list[File]:
    places = _declarations(functions, tuple_names)

    def stub(name: str, template: str, **values: object) -> File:
        text = render(template, qualify=lambda text: _SHADOWED.sub(r"builtins.\1", text), **values)
        return File(f"python/_C/{name}.pyi", text)

    methods = places[METHOD] | _operators()
    return [
        stub("__init__", "python_core.pyi.j2", methods=methods, properties=places[PROPERTY]),
        *(stub(name, "python_module.pyi.j2", functions=places[name]) for name in MODULES),
    ]
