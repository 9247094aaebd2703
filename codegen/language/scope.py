"""What is known while one piece of code is compiled."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NoReturn

from codegen.emit.c_abi import c_identifier
from codegen.language.functions import Function, Library
from codegen.language.values import Special, Value, convert
from codegen.registry.model import Code
from codegen.registry.signature import Argument, Kind, Type


class Use(IntEnum):
    META = 1  # Its shape or dtype, or all of it if it is not a tensor.
    ELEMENTS = 2


@dataclass
class Usage:
    """What some code reads and calls."""

    arguments: dict[str, Use] = field(default_factory=dict)
    functions: dict[Function, None] = field(default_factory=dict)
    # Whether an op other than the last could save an argument that the last one overwrites.
    has_inner_ops: bool = False

    def note(self, name: str, use: Use) -> None:
        self.arguments[name] = max(use, self.arguments.get(name, use))


@dataclass
class Scope:
    library: Library
    code: Code
    names: dict[str, Value]
    usage: Usage

    def fail(self, node: ast.AST, cause: str) -> NoReturn:
        self.code.at(node).fail(cause)

    def nested(self) -> "Scope":
        return Scope(self.library, self.code, dict(self.names), self.usage)

    def accept(self, original: Value, converted: Value) -> Value:
        """Notes that a value was handed on as the type of `converted`."""
        type_ = converted.type
        if original.origin and isinstance(type_, Type) and type_.kind is Kind.TENSOR:
            self.usage.note(original.origin, Use.ELEMENTS)
        return converted

    def as_type(self, value: Value, expected: Type | Special, node: ast.AST) -> Value:
        converted = convert(value, expected)
        if not converted:
            self.fail(node, f"expected {expected}, but got {value.type}")
        return self.accept(value, converted[1])


def make_argument_values(arguments: Iterable[Argument]) -> dict[str, Value]:
    return {a.local: Value(c_identifier(a.local), a.type, origin=a.local) for a in arguments}
