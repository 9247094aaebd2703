"""Where each op appears in Python, and with what parameters."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from codegen.registry.document import Field
from codegen.registry.model import EntryPoint, Family, Form, Op, Registry
from codegen.registry.signature import INTS, TENSOR, Argument, Kind

# An op named `linalg_x` is `rushlight.linalg.x`.
NAMESPACES = ("linalg", "special", "fft")
MODULES = ("functions", "ops", *NAMESPACES)
METHOD, PROPERTY = "method", "property"

# The stem of each operator's special method, in the order of `Operator` in tables.h.
OPERATORS = {
    "<": "lt",
    "<=": "le",
    "==": "eq",
    "!=": "ne",
    ">": "gt",
    ">=": "ge",
    "+": "add",
    "-": "sub",
    "*": "mul",
    "/": "truediv",
    "//": "floordiv",
    "%": "mod",
    "**": "pow",
    "@": "matmul",
    "&": "and",
    "|": "or",
    "^": "xor",
    "<<": "lshift",
    ">>": "rshift",
    "-x": "neg",
    "+x": "pos",
    "~x": "invert",
}
COMPARISONS = tuple(OPERATORS)[:6]
NUMPY_KEYWORDS = {
    "axis": "dim",
    "keepdims": "keepdim",
    "x": "input",
    "a": "input",
    "x1": "input",
    "x2": "other",
}
MAX_VALUES = 32  # kMaxValues in tables.h.


@dataclass(frozen=True)
class Spelling:
    """An entry's `python` key."""

    keywords: tuple[tuple[str, str], ...] = ()  # An argument, and a second keyword for it.
    names: tuple[str, ...] = ()  # Other functions that get this overload.
    varargs: bool = False  # The last positional list may be given as loose items.

    @staticmethod
    def of(op: Op) -> "Spelling":
        if "python" not in op.spellings:
            return Spelling()
        fields = op.spellings["python"].fields(("keywords", "names", "varargs"))
        arguments = [argument.name for argument in op.arguments]
        keywords = fields["keywords"].fields(arguments) if "keywords" in fields else {}
        varargs = "varargs" in fields and fields["varargs"].flag()
        positional = [argument for argument in op.arguments if not argument.keyword_only]
        if varargs and not (positional and positional[-1].type.is_list):
            fields["varargs"].location.fail(
                "'varargs' needs a list as the last positional argument"
            )
        return Spelling(
            tuple((argument, _name(field)) for argument, field in keywords.items()),
            tuple(map(_name, fields["names"].items())) if "names" in fields else (),
            varargs,
        )


def _name(field: Field) -> str:
    if not re.fullmatch(r"[A-Za-z]\w*", field.text(), re.ASCII):
        field.location.fail(f"'{field.text()}' is not a name")
    return field.text()


@dataclass(frozen=True)
class Overload:
    """One way to call an op from Python."""

    op: Op
    in_place: bool = False
    is_method: bool = False
    is_operator: bool = False

    @cached_property
    def spelling(self) -> Spelling:
        return Spelling.of(self.op)

    @cached_property
    def parameters(self) -> tuple[Argument, ...]:
        receiver_first = self.is_method or self.in_place
        return tuple(sorted(self.op.arguments, key=lambda a: receiver_first and a.name != "self"))

    @property
    def positional(self) -> tuple[Argument, ...]:
        return tuple(parameter for parameter in self.parameters if not parameter.keyword_only)

    @property
    def call(self) -> EntryPoint:
        return EntryPoint(self.op, Form.IN_PLACE if self.in_place else Form.FUNCTIONAL)

    @property
    def call_out(self) -> EntryPoint | None:
        has_out = "out" in self.op.variants and not self.in_place
        return EntryPoint(self.op, Form.OUT) if has_out else None

    @property
    def gathers(self) -> bool:
        """Whether `f(2, 3)` stands for `f((2, 3))`."""
        own = self.positional[self.is_method :]
        return self.spelling.varargs or [parameter.type.required for parameter in own] == [INTS]

    @property
    def is_factory(self) -> bool:
        takes_options = all(map(self.op.signature.argument, ("layout", "device", "pin_memory")))
        return takes_options and self.op.takes_target and not self.in_place

    @property
    def fields(self) -> tuple[str, ...]:
        """The names of its results, if they make a named tuple."""
        names = tuple(result.name for result in self.op.results)
        return names if len(names) > 1 and all(names) else ()

    def takes_number(self, parameter: Argument) -> bool:
        is_receiver = parameter.name == "self" and (self.in_place or self.is_method)
        on_elements = self.is_operator and self.op.family is Family.POINTWISE
        allowed = (self.op.accepts_numbers or on_elements) and not is_receiver
        return allowed and parameter.type.required == TENSOR and not parameter.type.mutable

    def keywords(self, parameter: Argument) -> tuple[str, str]:
        """Its keyword, and a second one or ""."""
        is_input = parameter.name == "self" and not self.op.signature.argument("input")
        second = dict(self.spelling.keywords).get(parameter.name, "")
        return ("input", second or "self") if is_input else (parameter.name, second)


@dataclass(frozen=True)
class Function:
    place: str  # One of MODULES, METHOD or PROPERTY.
    name: str
    overloads: tuple[Overload, ...]

    @property
    def doc(self) -> str:
        docs = dict.fromkeys(overload.op.doc for overload in self.overloads)
        in_place = ["Writes the result in place."] * self.overloads[0].in_place
        return "\n\n".join([*docs, *in_place])


def _placements(op: Op) -> Iterator[tuple[str, str, Overload]]:
    forms = [("", Overload(op)), *[("_", Overload(op, in_place=True))] * ("inplace" in op.variants)]
    for suffix, overload in forms:
        yield "ops", op.name + suffix, overload
        method = replace(overload, is_method=True)
        for name in (op.name, *op.aliases, *overload.spelling.names):
            prefix, _, rest = name.partition("_")
            if prefix in NAMESPACES and rest:
                if "function" in op.variants and not suffix:
                    yield prefix, rest, overload
                continue
            if "function" in op.variants:
                yield "functions", name + suffix, overload
            if "method" in op.variants or suffix:
                yield METHOD, name + suffix, method
            if "property" in op.variants and not suffix:
                yield PROPERTY, name, method


def functions_of(registry: Registry) -> list[Function]:
    found: defaultdict[tuple[str, str], list[Overload]] = defaultdict(list)
    for op in registry.public_ops:
        if len(op.arguments) + len(op.results) > MAX_VALUES:
            op.location.fail(f"Python takes at most {MAX_VALUES} arguments and results")
        if any(r.type.is_list and r.type.kind is not Kind.TENSOR for r in op.results):
            op.location.fail("Python takes no list result other than Tensor[]")
        for place, name, overload in _placements(op):
            found[place, name].append(overload)
    return [Function(place, name, tuple(overloads)) for (place, name), overloads in found.items()]


def operator_overloads(registry: Registry, symbol: str, in_place: bool) -> list[Overload]:
    ops = [op for op in registry.public_ops if op.operator == symbol]
    if in_place:
        ops = [op for op in ops if "inplace" in op.variants and symbol not in COMPARISONS]
    # An overload made for a number comes before one that would wrap the number in a tensor.
    ops.sort(key=lambda op: op.family is Family.POINTWISE and not op.accepts_numbers)
    return [Overload(op, in_place, is_operator=True) for op in ops]


def tuple_names(functions: list[Function]) -> dict[Op, str]:
    """The class in rushlight.return_types of each op that has one."""
    fields: dict[str, tuple[str, ...]] = {}
    names = {}
    for overload in (overload for f in functions for overload in f.overloads if overload.fields):
        op = overload.op
        is_free = fields.setdefault(op.name, overload.fields) == overload.fields
        names[op] = op.name if is_free else op.identifier
    return names
