"""The dtypes that kernels compute in, and the types of scalar values relative to them."""

from dataclasses import dataclass
from enum import IntEnum

INEXACT_CATEGORIES = ("floating", "complex")


class TypeCategory(IntEnum):
    """A value's type, relative to the kernel's dtype. Promotion takes the maximum."""

    BOOL = 0
    REAL = 1  # An integer, if the kernel's dtype is one.
    COMPLEX = 2


@dataclass(frozen=True)
class ComputeDType:
    """A dtype that kernels are built for. The 16-bit floats are computed in float32."""

    name: str
    category: str  # The dtype category: bool, integer, floating or complex.

    @property
    def type_category(self) -> TypeCategory:
        return get_type_category(self.category)

    @property
    def scan_dtype(self) -> "ComputeDType":
        """The dtype of a scan's accumulator."""
        return COMPUTE_DTYPES[_SCAN_DTYPES.get(self.name, self.name)]

    def resolve_type(self, type_: TypeCategory) -> "ComputeDType":
        """The dtype of a value of `type_` in a kernel of this dtype."""
        if type_ is TypeCategory.BOOL:
            return COMPUTE_DTYPES["bool"]
        counterparts = _REAL_DTYPES if type_ is TypeCategory.REAL else _COMPLEX_DTYPES
        return COMPUTE_DTYPES[counterparts.get(self.name, self.name)]


def get_type_category(dtype_category: str) -> TypeCategory:
    return _TYPE_CATEGORIES.get(dtype_category, TypeCategory.REAL)


_TYPE_CATEGORIES = {"bool": TypeCategory.BOOL, "complex": TypeCategory.COMPLEX}
_SCAN_DTYPES = {"float32": "float64", "complex64": "complex128"}
_COMPLEX_DTYPES = {"float32": "complex64", "float64": "complex128"}
_REAL_DTYPES = {complex_name: real_name for real_name, complex_name in _COMPLEX_DTYPES.items()}

COMPUTE_DTYPES = {
    name: ComputeDType(name, category)
    for category, names in {
        "bool": ("bool",),
        "integer": ("uint8", "int8", "int16", "int32", "int64"),
        "floating": ("float32", "float64"),
        "complex": ("complex64", "complex128"),
    }.items()
    for name in names
}
