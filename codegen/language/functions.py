"""Everything that an expression can call: natives, helpers and ops."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from codegen import ROOT
from codegen.emit.cpp import cpp_parameters, cpp_result_type, cpp_type
from codegen.language.values import Special
from codegen.registry.document import format_unknown_name
from codegen.registry.model import Helper, Op, Registry
from codegen.registry.signature import TENSOR, TENSORS, Argument, Kind, Signature, Type


@dataclass(frozen=True)
class Parameter:
    name: str
    type: Type | Special
    argument: Argument | None = None  # For its default, and whether it is keyword-only.


@dataclass(frozen=True, eq=False)
class Function:
    name: str
    cpp_name: str
    parameters: tuple[Parameter, ...]
    result: Type | Special
    takes_context: bool
    source: Op | Helper | None = None  # None for a native.
    header: str = ""

    @property
    def op(self) -> Op | None:
        return self.source if isinstance(self.source, Op) else None

    def __str__(self) -> str:
        return f"{self.name}({', '.join(f'{p.type} {p.name}' for p in self.parameters)})"


def get_result_type(signature: Signature) -> Type | Special:
    if len(signature.results) == 1:
        return signature.results[0].type
    return TENSORS if signature.results else Special.VOID


def cpp_name(source: Op | Helper) -> str:
    if isinstance(source, Op):
        return source.identifier + "_" * (source.identifier in _KEYWORDS)
    return source.identifier


def render_prototype(source: Op | Helper, target: str = "Target out") -> str:
    parameters = ["const Context& context", *cpp_parameters(source.signature.arguments)]
    parameters += [target] * (isinstance(source, Op) and source.takes_target)
    return f"{cpp_result_type(source.signature)} {cpp_name(source)}({', '.join(parameters)})"


_KEYWORDS = ("bool", "char", "double", "float", "int", "long", "short", "delete", "new")
_DECLARATION = re.compile(r"^RUSH_NATIVE\s+(?:inline\s+)?([^(;]+?)\s+(\w+)\(([^)]*)\)", re.M)


def _get_native_types() -> dict[str, Type | Special]:
    types: dict[str, Type | Special] = {"Target": Special.TARGET, "void": Special.VOID}
    non_optional = [Type(kind) for kind in Kind] + [Type(Kind.INT, is_list=True), TENSORS]
    for type_ in non_optional:
        types[cpp_type(replace(type_, optional=True))] = replace(type_, optional=True)
        types[cpp_type(type_)] = type_
    return types | {
        "OptionalTensor": replace(TENSOR, optional=True),
        "TensorMetas": Type(Kind.META, is_list=True),
        "Generator*": Type(Kind.GENERATOR, optional=True),
    }


@cache
def _load_natives() -> tuple[Function, ...]:
    types = _get_native_types()

    def read_type(text: str) -> Type | Special:
        return types[text.removeprefix("const ").removesuffix("&")]

    natives = []
    for path in sorted((ROOT / "runtime/native").glob("*.h")):
        for result, name, parameter_list in _DECLARATION.findall(path.read_text(encoding="utf-8")):
            parts = [part.split() for part in parameter_list.split(",") if part]
            pairs = [(" ".join(words[:-1]), words[-1]) for words in parts]
            takes_context = bool(pairs) and pairs[0][0] == "const Context&"
            natives.append(
                Function(
                    name.removesuffix("_"),
                    f"native::{name}",
                    tuple(Parameter(n, read_type(type_)) for type_, n in pairs[takes_context:]),
                    read_type(result),
                    takes_context,
                    header=f"native/{path.name}",
                )
            )
    return tuple(natives)


def _make_function(source: Op | Helper) -> Function:
    signature = source.signature
    return Function(
        signature.name,
        f"{'ops' if isinstance(source, Op) else 'helpers'}::{cpp_name(source)}",
        tuple(Parameter(a.local, a.type, a) for a in signature.arguments),
        get_result_type(signature),
        takes_context=True,
        source=source,
    )


class Library:
    def __init__(self, registry: Registry) -> None:
        self._by_name: dict[str, list[Function]] = defaultdict(list)
        self._operators: dict[str, list[Function]] = defaultdict(list)
        self._registry = registry
        self._helpers = {helper: _make_function(helper) for helper in registry.helpers}
        for function in (*_load_natives(), *map(_make_function, registry.ops)):
            self._by_name[function.name].append(function)
            if function.op:
                self._operators[function.op.operator].append(function)
                overload = function.op.signature.overload or "default"
                self._by_name[f"{function.name}.{overload}"].append(function)

    def find_functions(self, name: str, caller: Path) -> list[Function]:
        """What `name` can refer to in the file `caller`: natives, then helpers, then ops."""
        functions = self._by_name.get(name, [])
        helpers = [self._helpers[helper] for helper in self._registry.find_helpers(name, caller)]
        return [*(f for f in functions if not f.op), *helpers, *(f for f in functions if f.op)]

    def describe_unknown(self, name: str, caller: Path) -> str:
        """The error message for a `name` that `find_functions` does not find."""
        for helper in self._helpers:
            if helper.signature.name == name and not helper.is_shared:
                path = helper.location.path
                return f"the helper '{name}' is local to {path}; it needs 'shared: true'"
        names = {*self._by_name, *(function.name for function in self._helpers.values())}
        return format_unknown_name(
            "function", name, (n for n in names if self.find_functions(n, caller))
        )

    def for_operator(self, symbol: str) -> list[Function]:
        return self._operators.get(symbol, [])
