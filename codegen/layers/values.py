"""Translated expressions, their types, and how they fit a signature."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

from codegen.errors import SourceLocation
from codegen.layers.definitions import Layer
from codegen.registry.signature import Kind, Signature, Type, parse_signature


class Binding(IntEnum):
    """How tightly an expression holds together."""

    CONDITIONAL = 0
    OR = 1
    AND = 2
    COMPARISON = 3
    SUM = 4
    PRODUCT = 5
    UNARY = 6
    ATOM = 7


@dataclass(frozen=True)
class Value:
    code: str
    type: Type | None  # None for None itself, a layer, and any number of results but one.
    binding: Binding = Binding.ATOM
    layer: Layer | None = None
    results: tuple[Type, ...] | None = None  # Of a call that gives several, or none.
    is_literal: bool = False
    is_variable: bool = False  # It can be assigned to.

    @property
    def is_none(self) -> bool:
        return self.type is None and self.layer is None and self.results is None

    def within(self, binding: int) -> str:
        return self.code if self.binding >= binding else f"({self.code})"

    def fits(self, wanted: Type) -> bool:
        """What is optional fits where it is required: a test in the code has ruled None out."""
        if self.type is None:
            return self.is_none and wanted.optional
        wider = {Kind.INT: (Kind.FLOAT, Kind.SCALAR), Kind.FLOAT: (Kind.SCALAR,)}
        kinds = self.type.kind, *wider.get(self.type.kind, ())
        return wanted.kind in kinds and self.type.is_list == wanted.is_list


@dataclass(frozen=True)
class Arguments:
    """Those of one call."""

    positional: Sequence[Value]
    named: Mapping[str, Value] = field(default_factory=dict)

    def bound_to(self, signature: Signature) -> dict[str, Value] | None:
        """Each by its name, or None if they do not fit."""
        places = [a.name for a in signature.arguments if not a.keyword_only]
        bound = dict(zip(places, self.positional, strict=False)) | dict(self.named)
        types = {argument.name: argument.type for argument in signature.arguments}
        is_complete = all(a.has_default or a.name in bound for a in signature.arguments)
        fit = all(name in types and value.fits(types[name]) for name, value in bound.items())
        uses_all = len(bound) == len(self.positional) + len(self.named)
        return bound if is_complete and fit and uses_all else None


def _parsed(*signatures: str) -> dict[str, Signature]:
    parsed = (parse_signature(text, SourceLocation(Path(__file__), 0)) for text in signatures)
    return {signature.name: signature for signature in parsed}


# What each language spells in its own way.
BUILTINS = _parsed(
    "dim(Tensor x) -> int",
    "numel(Tensor x) -> int",
    "shape(Tensor x) -> int[]",
    "size(Tensor x, int dim) -> int",
    "has_shape(Tensor x, int[] shape) -> bool",
    "is_bool(Tensor x) -> bool",
    "is_complex(Tensor x) -> bool",
    "number(Tensor x) -> float",
    "sqrt(float x) -> float",
    "parameter(int[] shape) -> Tensor",
    "add_parameter(str name, int[] shape) -> ()",
    "filled(int[] shape, float value) -> Tensor",
    "counter() -> Tensor",
    "state(str name) -> Tensor",
    "has_state(str name) -> bool",
)
