"""How a signature is spelled in the C ABI."""

from codegen.registry.model import EntryPoint
from codegen.registry.signature import Kind, Type

_TYPES = {
    Kind.TENSOR: "rush_tensor*",
    Kind.SCALAR: "rush_scalar",
    Kind.INT: "int64_t",
    Kind.FLOAT: "double",
    Kind.BOOL: "bool",
    Kind.STR: "const char*",
    Kind.DTYPE: "rush_dtype",
    Kind.LAYOUT: "rush_layout",
    Kind.DEVICE: "rush_device",
    Kind.MEMORY_FORMAT: "rush_memory_format",
    Kind.GENERATOR: "rush_generator*",
}
# Words that C, C++, their headers or the generated code have a use for.
_RESERVED_WORDS = """
    alignas alignof and asm auto bitand bitor bool break case catch char class compl complex
    const constexpr context continue count data default delete do double else enum errno
    explicit export extern false float for friend goto if inline int linux long mutable
    namespace native new node noexcept not nullptr operator ops or params private protected
    public recording
    register requires restrict return short signed sizeof static status struct switch
    target template this throw true try typedef typeid typename union unix unsigned using
    virtual void volatile while xor I
"""
_RESERVED = frozenset(_RESERVED_WORDS.split())


def c_identifier(name: str) -> str:
    return f"{name}_" if name in _RESERVED else name


def c_type(type_: Type) -> str:
    """An argument's type. Kinds not named here have a value of their own for "none"."""
    if type_.is_list:
        return "rush_ints" if type_.kind is Kind.INT else "rush_tensors"
    if type_.optional and type_.kind in (Kind.INT, Kind.FLOAT, Kind.BOOL):
        return f"rush_optional_{type_.kind.value}"
    return _TYPES[type_.kind]


def c_result_type(type_: Type) -> str:
    return "rush_tensor_list" if type_.is_list else _TYPES[type_.kind]


def c_parameters(entry_point: EntryPoint) -> list[str]:
    return [
        "const rush_context* context",
        *(f"{c_type(a.type)} {c_identifier(a.name)}" for a in entry_point.arguments),
        *(f"{c_result_type(r.type)}* {c_identifier(r.name)}" for r in entry_point.results),
    ]
