"""The names of compute dtypes in C and CUDA kernels."""

from dataclasses import dataclass

from codegen.scalar.types import ComputeDType


@dataclass(frozen=True)
class CType:
    storage_name: str  # The type of an element in memory.
    suffix: str  # Of functions, and of the fields of rush_param.
    abi_code: int  # The value of rush_dtype.

    @property
    def name(self) -> str:
        """The type of a local variable."""
        return "bool" if self.storage_name == "rush_bool" else self.storage_name


_C_TYPES = {
    "bool": CType("rush_bool", "b8", 11),
    "uint8": CType("uint8_t", "u8", 0),
    "int8": CType("int8_t", "i8", 1),
    "int16": CType("int16_t", "i16", 2),
    "int32": CType("int32_t", "i32", 3),
    "int64": CType("int64_t", "i64", 4),
    "float32": CType("float", "f32", 6),
    "float64": CType("double", "f64", 7),
    "complex64": CType("rush_c64", "c64", 9),
    "complex128": CType("rush_c128", "c128", 10),
}


def get_c_type(dtype: ComputeDType) -> CType:
    return _C_TYPES[dtype.name]
