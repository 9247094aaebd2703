"""ATen's signature notation, over a closed set of types."""

import ast
import keyword
import re
from dataclasses import dataclass, field, replace
from enum import Enum

from codegen.errors import SourceLocation
from codegen.registry.document import format_unknown_name


class Kind(Enum):
    TENSOR = "Tensor"
    SCALAR = "Scalar"
    INT = "int"
    FLOAT = "float"
    BOOL = "bool"
    STR = "str"
    DTYPE = "ScalarType"
    LAYOUT = "Layout"
    DEVICE = "Device"
    MEMORY_FORMAT = "MemoryFormat"
    GENERATOR = "Generator"
    META = "TensorMeta"  # A tensor's shape and dtype without its elements. Not for ops.


@dataclass(frozen=True)
class Type:
    kind: Kind
    optional: bool = False
    is_list: bool = False
    optional_items: bool = field(default=False, compare=False)  # Tensor?[]
    size: int | None = field(default=None, compare=False)  # int[2]: one int stands for two.
    aliased: bool = field(default=False, compare=False)  # Tensor(a)
    mutable: bool = field(default=False, compare=False)  # Tensor(a!)

    @property
    def required(self) -> "Type":
        return replace(self, optional=False)

    @property
    def item(self) -> "Type":
        return Type(self.kind, optional=self.optional_items)

    def __str__(self) -> str:
        brackets = f"{'?' * self.optional_items}[]" * self.is_list
        return f"{self.kind.value}{brackets}{'?' * self.optional}"


TENSOR = Type(Kind.TENSOR)
TENSORS = Type(Kind.TENSOR, is_list=True)
SCALAR = Type(Kind.SCALAR)
INT = Type(Kind.INT)
INTS = Type(Kind.INT, is_list=True)
FLOAT = Type(Kind.FLOAT)
BOOL = Type(Kind.BOOL)
STR = Type(Kind.STR)

DTYPE_NAMES = (
    *("bool", "uint8", "int8", "int16", "int32", "int64"),
    *("float16", "bfloat16", "float32", "float64", "complex64", "complex128"),
)
# The names that a default, or an expression, may use for a value of each kind.
SYMBOLS = {
    Kind.DTYPE: DTYPE_NAMES,
    Kind.LAYOUT: ("strided",),
    Kind.MEMORY_FORMAT: (
        *("contiguous_format", "preserve_format", "channels_last", "channels_last_3d"),
    ),
}


@dataclass(frozen=True)
class Symbol:
    """A default from SYMBOLS."""

    name: str


Default = None | bool | int | float | str | tuple[int, ...] | Symbol


@dataclass(frozen=True)
class Argument:
    name: str
    type: Type
    has_default: bool = False
    default: Default = None
    keyword_only: bool = False

    @property
    def local(self) -> str:
        """Its name in an expression, where `from` is spelled `from_`."""
        return f"{self.name}_" if keyword.iskeyword(self.name) else self.name


@dataclass(frozen=True)
class Result:
    name: str  # Empty if the signature gives none.
    type: Type


@dataclass(frozen=True)
class Signature:
    name: str
    overload: str
    arguments: tuple[Argument, ...]
    results: tuple[Result, ...]
    text: str

    @property
    def full_name(self) -> str:
        return f"{self.name}.{self.overload}" if self.overload else self.name

    @property
    def result_names(self) -> tuple[str, ...]:
        """What gradient formulas and the C header call the results."""
        if len(self.results) == 1:
            return ("result",)
        return tuple(result.name or f"result{i}" for i, result in enumerate(self.results))

    def is_compatible_with(self, other: "Signature") -> bool:
        """Whether both have the same arguments, apart from default values, and result types."""
        first, second = (
            ([replace(a, default=None) for a in s.arguments], [r.type for r in s.results])
            for s in (self, other)
        )
        return first == second

    def argument(self, name: str) -> Argument | None:
        return next((argument for argument in self.arguments if argument.name == name), None)


_NAME = r"[A-Za-z_]\w*"
_SIGNATURE = re.compile(rf"({_NAME})(?:\.({_NAME}))?\((.*)\)\s*->\s*(\(.*\)|[^(].*)", re.ASCII)
_TYPE = r"(\w+)(\([^)]*\))?(\?(?=\[))?(\[\d*\])?(\?)?"
_ARGUMENT = re.compile(rf"{_TYPE}\s+({_NAME})(?:\s*=\s*(.+))?", re.ASCII)
_RESULT = re.compile(rf"{_TYPE}(?:\s+({_NAME}))?", re.ASCII)
_COMMA_OUTSIDE_BRACKETS = re.compile(r""",(?![^\[]*\])(?=(?:[^"']|"[^"]*"|'[^']*')*$)""")
_LITERALS: dict[Kind, tuple[type, ...]] = {
    Kind.SCALAR: (bool, int, float),
    Kind.INT: (int,),
    Kind.FLOAT: (int, float),
    Kind.BOOL: (bool,),
    Kind.STR: (str,),
}


def parse_signature(text: str, location: SourceLocation) -> Signature:
    text = " ".join(text.split())
    match = _SIGNATURE.fullmatch(text)
    if not match:
        location.fail(f"cannot read '{text}' as 'name.overload(Type argument, ...) -> Type'")
    name, overload, arguments, results = match.groups(default="")
    location = replace(location, op=f"{name}.{overload}" if overload else name)
    return Signature(
        name,
        overload,
        _parse_arguments(arguments, location),
        _parse_results(results, location),
        text,
    )


def _split_at_commas(text: str) -> list[str]:
    return [part.strip() for part in _COMMA_OUTSIDE_BRACKETS.split(text)] if text.strip() else []


def _parse_type(match: re.Match[str], location: SourceLocation) -> Type:
    name, alias, optional_items, brackets, optional = match.groups(default="")[:5]
    kinds = {kind.value: kind for kind in Kind} | {"SymInt": Kind.INT}
    if name not in kinds:
        location.fail(format_unknown_name("type", name, kinds))
    kind = kinds[name]
    holds_tensors = kind in (Kind.TENSOR, Kind.META)
    if brackets and not (
        (kind is Kind.INT and not optional_items) or (holds_tensors and not optional)
    ):
        location.fail(f"unknown type '{name}{optional_items}{brackets}{optional}'")
    return Type(
        kind,
        optional=bool(optional),
        is_list=bool(brackets),
        optional_items=bool(optional_items),
        size=int(brackets[1:-1]) if brackets[1:-1] else None,
        aliased=bool(alias),
        mutable="!" in alias,
    )


def _parse_arguments(text: str, location: SourceLocation) -> tuple[Argument, ...]:
    arguments: dict[str, Argument] = {}
    keyword_only = False
    for part in _split_at_commas(text):
        if part == "*":
            keyword_only = True
            continue
        match = _ARGUMENT.fullmatch(part)
        if not match:
            location.fail(
                f"cannot read the argument '{part}' as 'Type name' or 'Type name=default'"
            )
        name, default = match.group(6, 7)
        if name in arguments:
            location.fail(f"duplicate argument '{name}'")
        type_ = _parse_type(match, location)
        value = parse_default(default, type_, location) if default else None
        arguments[name] = Argument(name, type_, bool(default), value, keyword_only)
    return tuple(arguments.values())


def parse_default(text: str, type_: Type, location: SourceLocation) -> Default:
    symbol = "int64" if text == "long" else text
    if symbol in SYMBOLS.get(type_.kind, ()):
        return Symbol(symbol)
    try:
        value = ast.literal_eval(text)
    except (ValueError, SyntaxError):
        location.fail(f"cannot read the default '{text}'")
    if value is None and type_.optional:
        return None
    if type_.required == INTS:
        values = [value] * type_.size if type_.size and type(value) is int else value
        if isinstance(values, list) and all(type(item) is int for item in values):
            return tuple(values)
    elif type(value) in _LITERALS.get(type_.kind, ()):
        literal: bool | int | float | str = value
        return float(literal) if type_.kind is Kind.FLOAT else literal
    location.fail(f"the default '{text}' is not of type {type_}")


def _parse_results(text: str, location: SourceLocation) -> tuple[Result, ...]:
    results = []
    for part in _split_at_commas(text[1:-1]) if text.startswith("(") else [text]:
        match = _RESULT.fullmatch(part)
        if not match:
            location.fail(f"cannot read the result '{part}'")
        results.append(Result(match.group(6) or "", _parse_type(match, location)))
    if len(results) > 1 and any(result.type.required != TENSOR for result in results):
        location.fail("several results must all be of type Tensor")
    return tuple(results)
