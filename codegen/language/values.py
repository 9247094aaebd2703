"""Typed pieces of C++, and the conversions between their types."""

import math
from dataclasses import dataclass, replace
from enum import Enum

from codegen.emit.cpp import NULLABLE, cpp_type
from codegen.emit.rendering import c_string
from codegen.registry.signature import (
    BOOL,
    FLOAT,
    INT,
    INTS,
    SCALAR,
    STR,
    SYMBOLS,
    TENSOR,
    Default,
    Kind,
    Symbol,
    Type,
)


class Special(Enum):
    """Types that no signature has."""

    NONE = "None"
    EMPTY_LIST = "[]"
    TARGET = "the target"
    VOID = "nothing"

    def __str__(self) -> str:
        return self.value


NUMBERS = (BOOL, INT, FLOAT, SCALAR)
META = Type(Kind.META)


@dataclass(frozen=True)
class Value:
    code: str
    type: Type | Special
    is_compound: bool = False  # Needs brackets as an operand.
    origin: str = ""  # The argument that it is, or is an item of.

    @property
    def operand(self) -> str:
        return f"({self.code})" if self.is_compound else self.code

    @property
    def required_type(self) -> Type | Special:
        return self.type.required if isinstance(self.type, Type) else self.type

    @property
    def is_tensor(self) -> bool:
        return self.required_type in (TENSOR, META)


def find_symbol(name: str) -> Value | None:
    for kind, names in SYMBOLS.items():
        if name in names:
            member = "bool_" if name == "bool" else name
            return Value(f"{cpp_type(Type(kind))}::{member}", Type(kind))
    return None


def render_constant(value: Default) -> Value:
    match value:
        case None:
            return Value("", Special.NONE)
        case bool():
            return Value(str(value).lower(), BOOL)
        case int():
            return Value(str(value), INT, is_compound=value < 0)
        case float():
            return Value("HUGE_VAL" if math.isinf(value) else repr(value), FLOAT, value < 0)
        case str():
            return Value(f"std::string_view({c_string(value)})", STR)
        case Symbol():
            named = find_symbol(value.name)
            assert named
            return named
    return Value(f"Ints{{{', '.join(map(str, value))}}}", INTS)


def unwrap_optional(value: Value) -> Value:
    """The value of an optional. It is an error at run time if there is none."""
    if not isinstance(value.type, Type) or not value.type.optional:
        return value
    return Value(f"native::present({value.code})", value.type.required, origin=value.origin)


def convert(value: Value, expected: Type | Special) -> tuple[int, Value] | None:
    """The value as `expected`, with a cost by which overloads are ranked."""
    actual = value.type
    if actual == expected:
        return 0, value
    if isinstance(expected, Special):
        is_no_target = actual is Special.NONE and expected is Special.TARGET
        return (0, Value("Target()", expected)) if is_no_target else None
    if actual is Special.NONE:
        null = "nullptr" if expected.kind is Kind.GENERATOR else f"{cpp_type(expected)}()"
        return (0, Value(null, expected)) if expected.optional else None
    if expected.optional:
        if actual == replace(TENSOR, optional=True) and expected.required == META:
            return 0, replace(value, type=expected)
        inner = convert(value, expected.required)
        if not inner or (isinstance(actual, Type) and actual.optional):
            return _convert_optional(value, expected) if inner else None
        if expected.kind in NULLABLE:
            return inner[0], replace(inner[1], type=expected)
        return inner[0] + 1, Value(f"{cpp_type(expected)}({inner[1].code})", expected)
    if isinstance(actual, Special):
        is_list = actual is Special.EMPTY_LIST and expected.is_list
        return (0, Value(f"{cpp_type(expected)}()", expected)) if is_list else None
    if actual.optional:
        inner = convert(unwrap_optional(value), expected)
        return (inner[0] + 1, inner[1]) if inner else None
    return _convert_required(value, actual, expected)


def _convert_optional(value: Value, expected: Type) -> tuple[int, Value] | None:
    """None stays None, and anything else is converted."""
    inner = convert(unwrap_optional(value), expected)
    assert inner
    code = f"{value.operand} ? {inner[1].code} : {cpp_type(expected)}()"
    return inner[0] + 1, Value(code, expected, is_compound=True)


def _convert_required(value: Value, actual: Type, expected: Type) -> tuple[int, Value] | None:
    if actual.kind is Kind.TENSOR and expected == replace(actual, kind=Kind.META):
        return 0, replace(value, type=expected)
    if actual == INT and expected == INTS and expected.size:
        return 2, Value(f"Ints::filled({expected.size}, {value.code})", INTS)
    if actual not in NUMBERS:
        return None
    if expected in (TENSOR, META):
        scalar = convert(value, SCALAR)
        assert scalar
        return 5, Value(f"rush::number({scalar[1].code})", expected)
    if expected not in NUMBERS[NUMBERS.index(actual) :]:
        return None
    if expected == SCALAR:
        exact = f"int64_t{{{value.code}}}" if actual == INT else value.code
        return 3, Value(f"Scalar({exact})", SCALAR)
    if value.code.isdigit():
        return 2, Value(f"{value.code}.0", expected)
    return 2, Value(f"static_cast<{cpp_type(expected)}>({value.code})", expected)


def find_common_type(first: Value, second: Value) -> Type | None:
    """The narrowest type that holds either value."""
    types = [value.type for value in (first, second) if isinstance(value.type, Type)]
    is_optional = Special.NONE in (first.type, second.type) or any(t.optional for t in types)
    for type_ in types or [INTS]:
        candidate = replace(type_, optional=is_optional, size=None)
        if convert(first, candidate) and convert(second, candidate):
            return candidate
    return None
