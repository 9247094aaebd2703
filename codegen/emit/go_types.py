"""How each type is spelled in Go, and the Go code that hands it to C."""

import json
import re

from codegen.errors import SourceLocation
from codegen.registry.signature import Argument, Default, Kind, Symbol, Type

# Each kind's Go type, and the method of `call` that converts it.
_KINDS = {
    Kind.TENSOR: ("*Tensor", "tensor"),
    Kind.SCALAR: ("Scalar", "scalar"),
    Kind.DEVICE: ("*Device", "device"),
    Kind.GENERATOR: ("*Generator", "generator"),
    Kind.INT: ("int64", "int"),
    Kind.FLOAT: ("float64", "float"),
    Kind.BOOL: ("bool", "bool"),
    Kind.STR: ("string", "string"),
    Kind.DTYPE: ("Dtype", "dtype"),
    Kind.LAYOUT: ("Layout", "layout"),
    Kind.MEMORY_FORMAT: ("MemoryFormat", "memoryFormat"),
}
_NIL_IS_NONE = (Kind.TENSOR, Kind.SCALAR, Kind.DEVICE, Kind.GENERATOR)
_DTYPES = {
    "uint8": "Byte",
    "int8": "Char",
    "int16": "Short",
    "int32": "Int",
    "int64": "Long",
    "float16": "Half",
    "bfloat16": "BFloat16",
    "float32": "Float",
    "float64": "Double",
    "complex64": "ComplexFloat",
    "complex128": "ComplexDouble",
}
# The types that a call shape may ask for in place of a kind's own, and how to get that from them.
_CONVERSIONS = {
    (Kind.INT, "int"): "int64({})",
    (Kind.FLOAT, "float32"): "float64({})",
    (Kind.SCALAR, "bool"): "zeroOrOne({})",
    (Kind.SCALAR, "factor"): "factor({})",
    **{(Kind.SCALAR, number): "{}" for number in ("int", "int64", "float32", "float64")},
}


def exported(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in name.split("_"))


def is_nillable(type_: Type) -> bool:
    return type_.is_list or type_.kind in _NIL_IS_NONE


def go_type(type_: Type) -> str:
    plain = _KINDS[type_.kind][0]
    if type_.is_list:
        return f"[]{plain}"
    return f"Optional[{plain}]" if type_.optional and not is_nillable(type_) else plain


def to_c(type_: Type, value: str, is_output: bool = False) -> str:
    """Converts `value`, of `go_type(type_)`. `is_output` marks a tensor that the op writes to."""
    is_output = is_output and not type_.is_list
    method = "output" if is_output else _KINDS[type_.kind][1] + "s" * type_.is_list
    may_be_none = type_.optional or type_.optional_items
    return f"c.{f'optional{exported(method)}' if may_be_none else method}({value})"


def literal(value: Default) -> str:
    if isinstance(value, Symbol):
        return _DTYPES.get(value.name, exported(value.name))
    if isinstance(value, tuple):
        return f"[]int64{{{', '.join(map(str, value))}}}"
    return "nil" if value is None else json.dumps(value, ensure_ascii=False)


def default_value(argument: Argument) -> str:
    """The argument's default, or None, as a value of its Go type."""
    type_, value = argument.type, literal(argument.default)
    if is_nillable(type_) or not type_.optional:
        return value
    if argument.default is None:
        return f"{go_type(type_)}{{}}"
    return f"Some[{go_type(type_.required)}]({value})"


def option_field(argument: Argument, field: str) -> tuple[str, str]:
    """The type of a field whose zero value stands for the default, and the code that reads it."""
    type_, default = argument.type, argument.default
    is_plain = not type_.optional and not is_nillable(type_)
    if default is None or (is_plain and not default):
        return go_type(type_), field
    if is_nillable(type_):
        return go_type(
            type_
        ), f"{'ints' if type_.is_list else 'scalar'}Or({field}, {literal(default)})"
    value = f"{field}.Or({literal(default)})"
    return f"Optional[{go_type(type_.required)}]", f"Some({value})" if type_.optional else value


def respelled(type_: Type, wanted: str, name: str, location: SourceLocation) -> tuple[str, str]:
    """The Go type of a parameter that a call shape retypes, and code that gives the usual type."""
    item = go_type(Type(type_.kind))
    if wanted == go_type(type_) or (type_.is_list and wanted == f"...{item}"):
        return wanted, name
    conversion = "{}" if wanted == item else _CONVERSIONS.get((type_.kind, wanted))
    if conversion is None:
        location.fail(f"Go's {wanted} cannot stand for {type_}")
    value = conversion.format(name)
    if type_.is_list:
        value = f"[]{item}{{{', '.join([value] * (type_.size or 1))}}}"
    elif type_.optional and not is_nillable(type_):
        value = f"Some({value})"
    return re.sub("^factor$", "float32", wanted), value
