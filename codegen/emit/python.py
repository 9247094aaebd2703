"""The Python extension's tables, its named results and its type stubs."""

import math
from collections.abc import Iterable, Mapping

from codegen.emit.python_layers import layer_files
from codegen.emit.python_model import (
    METHOD,
    MODULES,
    NUMPY_KEYWORDS,
    OPERATORS,
    PROPERTY,
    Overload,
    functions_of,
    operator_overloads,
    tuple_names,
)
from codegen.emit.python_stubs import signature, stub_files
from codegen.emit.rendering import File, c_string, render
from codegen.layers.definitions import load_definitions
from codegen.registry.model import EntryPoint, Family, Op, Registry
from codegen.registry.signature import Argument, Kind, Symbol, Type

# Each kind's name in tables.h, and the field of `Value` that holds it.
_KINDS = {
    Kind.TENSOR: ("kTensor", "tensor"),
    Kind.SCALAR: ("kScalar", "scalar"),
    Kind.INT: ("kInt", "integer"),
    Kind.FLOAT: ("kFloat", "real"),
    Kind.BOOL: ("kBool", "flag"),
    Kind.STR: ("kStr", "text"),
    Kind.DTYPE: ("kDtype", "code"),
    Kind.LAYOUT: ("kLayout", "code"),
    Kind.DEVICE: ("kDevice", "device"),
    Kind.MEMORY_FORMAT: ("kMemoryFormat", "code"),
    Kind.GENERATOR: ("kGenerator", "generator"),
}
_NONES = {"code": "-1", "device": "{RUSH_DEVICE_NONE, -1}", "ints": "{nullptr, RUSH_ABSENT}"}
_PLACES = {METHOD: "kMethod", PROPERTY: "kProperty"}


def _field(type_: Type) -> str:
    if type_.is_list:
        return "ints" if type_.kind is Kind.INT else "tensors"
    return _KINDS[type_.kind][1]


def _access(type_: Type) -> str:
    """Ints, floats and bools are always held in their optional form."""
    field = _field(type_)
    return (
        f"{field}.value" if field in ("integer", "real", "flag") and not type_.optional else field
    )


def _kind(overload: Overload, parameter: Argument) -> str:
    type_ = parameter.type
    if type_.is_list and type_.kind is Kind.TENSOR:
        return "kTensorsOrNones" if type_.optional_items else "kTensors"
    if type_.is_list:
        return "kInts"
    return "kTensorOrNumber" if overload.takes_number(parameter) else _KINDS[type_.kind][0]


def _number(value: float) -> str:
    if isinstance(value, float) and math.isinf(value):
        return "-HUGE_VAL" if value < 0 else "HUGE_VAL"
    return "INT64_MIN" if value == -(2**63) else repr(value).lower()


def _returns(overload: Overload) -> str:
    results = overload.op.results
    if overload.in_place:
        return "kSelf"
    if len(results) != 1:
        return "kTuple" if results else "kNone"
    return "kTensorList" if results[0].type.is_list else _KINDS[results[0].type.kind][0]


class _Pool:
    """Definitions of one C++ type. Equal ones are written once."""

    def __init__(self, stem: str) -> None:
        self.stem = stem
        self.names: dict[str, str] = {}

    def add(self, text: str, hint: str = "") -> str:
        return self.names.setdefault(text, f"{self.stem}{len(self.names)}{hint and '_'}{hint}")

    def add_list(self, items: Iterable[str], hint: str = "", separator: str = " ") -> str:
        text = f",{separator}".join(items)
        return self.add(text, hint) if text else "{}"


class _Tables:
    def __init__(self, tuple_names: Mapping[Op, str]) -> None:
        self.tuple_names = tuple_names
        self.keywords = dict.fromkeys(["", "out", "requires_grad", *NUMPY_KEYWORDS.values()], "")
        self.keywords |= NUMPY_KEYWORDS
        self.ints = _Pool("ints")
        self.parameters = _Pool("parameters")
        self.calls = _Pool("call")
        self.overloads = _Pool("overload")
        self.lists = _Pool("overloads")

    def keyword(self, text: str) -> str:
        self.keywords.setdefault(text, "")
        return f"k_{text}" if text else "kNoKeyword"

    def _default(self, parameter: Argument) -> str:
        value, field = parameter.default, _field(parameter.type)
        if value is None:
            return f"{{.{field} = {_NONES[field]}}}" if field in _NONES else "{.scalar = {}}"
        if isinstance(value, Symbol):
            text = f"RUSH_{value.name.upper()}"
        elif isinstance(value, str):
            text = c_string(value)
        elif isinstance(value, tuple):
            text = f"{{{self.ints.add_list(map(_number, value))}, {len(value)}}}"
        elif field != "scalar":
            text = f"{{true, {_number(value)}}}"
        elif isinstance(value, float):
            text = f"{{RUSH_SCALAR_FLOAT, 0, {_number(value)}, 0}}"
        else:
            text = f"{{RUSH_SCALAR_{type(value).__name__.upper()}, {_number(value)}, 0, 0}}"
        return f"{{.{field} = {text}}}"

    def _parameter(self, overload: Overload, parameter: Argument) -> str:
        presence = "kDefault" if parameter.has_default else "kRequired"
        parts = (
            *map(self.keyword, overload.keywords(parameter)),
            f"Kind::{_kind(overload, parameter)}",
            f"Presence::{presence}{'OrNone' * parameter.type.optional}",
            str(parameter.type.size or 0),
            self._default(parameter),
        )
        return f"{{{', '.join(parts)}}}"

    def _call(self, overload: Overload, entry_point: EntryPoint) -> str:
        order = [argument.name for argument in overload.parameters + entry_point.outs]
        inputs = (f"in[{order.index(a.name)}].{_access(a.type)}" for a in entry_point.arguments)
        outputs = (
            f"&out[{i}].{'tensor_list' if result.type.is_list else _access(result.type)}"
            for i, result in enumerate(entry_point.results)
        )
        return self.calls.add(f"{entry_point.c_name}({', '.join(['context', *inputs, *outputs])})")

    def _overload(self, overload: Overload) -> str:
        op = overload.op
        parameters = (self._parameter(overload, parameter) for parameter in overload.parameters)
        fields = {
            "signature": c_string(signature(overload, self.tuple_names)),
            "parameters": self.parameters.add_list(parameters, separator="\n    "),
            "positional_count": str(len(overload.positional)),
            "returns": f"Returns::{_returns(overload)}",
            "result_count": str(len(op.results)),
            "gathers": "true" * overload.gathers,
            "is_factory": "true" * overload.is_factory,
            "is_view": "true" * (op.family is Family.VIEW),
            "tuple_name": c_string(self.tuple_names[op]) if overload.fields else "",
            "call": self._call(overload, overload.call),
            "call_out": self._call(overload, overload.call_out) if overload.call_out else "",
        }
        text = ",\n    ".join(f".{name} = {value}" for name, value in fields.items() if value)
        return self.overloads.add(text, op.identifier)

    def overload_list(self, overloads: Iterable[Overload]) -> str:
        return self.lists.add_list(f"&{self._overload(overload)}" for overload in overloads)


def emit(registry: Registry) -> list[File]:
    functions = functions_of(registry)
    names = tuple_names(functions)
    tables = _Tables(names)
    function_rows = [
        (
            f"Place::{_PLACES.get(function.place, 'kModule')}",
            "nullptr" if function.place in _PLACES else c_string(function.place),
            c_string(function.name),
            c_string(function.doc),
            tables.overload_list(function.overloads),
        )
        for function in functions
    ]
    operator_rows = [
        (
            c_string(f"__{stem}__"),
            tables.overload_list(operator_overloads(registry, symbol, in_place=False)),
            c_string(f"__i{stem}__"),
            tables.overload_list(operator_overloads(registry, symbol, in_place=True)),
        )
        for symbol, stem in OPERATORS.items()
    ]
    source = render(
        "python_tables.cpp.j2",
        tables=tables,
        modules=MODULES,
        functions=function_rows,
        operators=operator_rows,
    )
    tuples = {name: Overload(op).fields for op, name in names.items()}
    return [
        File("python/tables.cpp", source),
        File("python/return_types.py", render("python_return_types.py.j2", tuples=tuples)),
        *stub_files(functions, names),
        *layer_files(registry, load_definitions()),
    ]
