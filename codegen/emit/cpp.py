"""How a signature is spelled in the runtime's C++."""

from collections.abc import Iterable

from codegen.emit.c_abi import c_identifier
from codegen.registry.signature import Argument, Kind, Signature, Type

_TYPES = {
    Kind.TENSOR: "Tensor",
    Kind.META: "TensorMeta",
    Kind.SCALAR: "Scalar",
    Kind.INT: "int64_t",
    Kind.FLOAT: "double",
    Kind.BOOL: "bool",
    Kind.STR: "std::string_view",
    Kind.DTYPE: "DType",
    Kind.LAYOUT: "Layout",
    Kind.DEVICE: "Device",
    Kind.MEMORY_FORMAT: "MemoryFormat",
    Kind.GENERATOR: "Generator*",
}
# These have a null value, so they need no std::optional.
NULLABLE = (Kind.TENSOR, Kind.META, Kind.GENERATOR)


def cpp_type(type_: Type) -> str:
    if type_.is_list:
        name = "Ints" if type_.kind is Kind.INT else "Tensors"
    else:
        name = _TYPES[type_.kind]
    return f"std::optional<{name}>" if type_.optional and type_.kind not in NULLABLE else name


def cpp_parameter_type(type_: Type) -> str:
    is_large = type_.is_list or type_.kind in (Kind.TENSOR, Kind.META, Kind.SCALAR)
    return f"const {cpp_type(type_)}&" if is_large else cpp_type(type_)


def cpp_parameters(arguments: Iterable[Argument]) -> list[str]:
    return [f"{cpp_parameter_type(a.type)} {c_identifier(a.local)}" for a in arguments]


def cpp_result_type(signature: Signature) -> str:
    """Several results are one list."""
    if len(signature.results) == 1:
        return cpp_type(signature.results[0].type)
    return "Tensors" if signature.results else "void"
