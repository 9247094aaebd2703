"""What a kernel computes, independent of any target. Renderers turn this into source code."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from codegen.registry.model import Family, Fold, Op
from codegen.registry.signature import Argument, Kind
from codegen.scalar.functions import Function
from codegen.scalar.types import COMPUTE_DTYPES, INEXACT_CATEGORIES, ComputeDType, TypeCategory


@dataclass(frozen=True)
class Parameter:
    argument: Argument
    type: str  # One of same, real and bool, as for an op's result.
    is_presence_flag: bool = False  # Its value is whether the optional argument was passed.


@dataclass(frozen=True)
class Assertion:
    error_type: str  # The name of a Python exception class.
    message: str


@dataclass(frozen=True)
class Body:
    """A kernel's computation for one dtype category."""

    input_types: tuple[TypeCategory, ...]  # Of `Kernel.inputs`, without `Kernel.unused_inputs`.
    parameter_types: tuple[TypeCategory, ...]
    output_type: TypeCategory


@dataclass(frozen=True)
class Check:
    assertion_index: int  # In `Kernel.assertions`.
    fails: Function


@dataclass(frozen=True)
class FastPath:
    """An optional replacement for `PointwiseBody.value`, where `needs_slow_path` is false."""

    needs_slow_path: Function
    value: Function


@dataclass(frozen=True)
class PointwiseBody(Body):
    value: Function
    fast_path: FastPath | None
    checks: tuple[Check, ...]


@dataclass(frozen=True)
class FoldBody(Body):
    """A reduction or a scan: `map` each element, fold from `identity`, then `finish`."""

    identity: Function
    map: Function
    combine: Function | None
    prefer: Function | None  # Instead of `combine`: whether RIGHT replaces LEFT.
    finish: Function | None


@dataclass(frozen=True)
class RowValue:
    """A value that is the same for every element of a row."""

    slot: int
    function: Function


@dataclass(frozen=True)
class Pass:
    """One fold over a row, and the row values that can be computed after it."""

    slot: int  # Receives the result of the fold.
    type: TypeCategory
    fold_name: str  # One of sum, amax and amin.
    identity: Function
    operand: Function
    combine: Function
    caches_operand: bool  # Later functions load it, so a target stores or recomputes it.
    row_values: tuple[RowValue, ...]


@dataclass(frozen=True)
class RowwiseBody(Body):
    passes: tuple[Pass, ...]
    value: Function  # Evaluated for each element after the passes.


@dataclass(frozen=True)
class Kernel:
    name: str
    op: Op
    family: Family
    arguments: tuple[Argument, ...]
    promote: str
    result: str
    dtype_categories: tuple[str, ...]  # Those that it accepts.
    is_gradient: bool = False
    unused_inputs: frozenset[str] = frozenset()  # They contribute only their shape and dtype.
    parameters: tuple[Parameter, ...] = ()
    assertions: tuple[Assertion, ...] = ()
    uses_position: bool = False
    bodies: Mapping[str, Body] = field(default_factory=dict)  # By dtype category.

    @property
    def inputs(self) -> tuple[Argument, ...]:
        return tuple(a for a in self.arguments if a.type.kind is Kind.TENSOR)

    @property
    def returns_indices(self) -> bool:
        return isinstance(self.op.body, Fold) and self.op.body.prefer is not None

    @property
    def needs_elements(self) -> bool:
        """Whether reducing zero elements is an error."""
        return isinstance(self.op.body, Fold) and self.op.body.needs_elements

    def has_argument(self, name: str) -> bool:
        return any(argument.name == name for argument in self.arguments)

    def is_mask(self, argument: Argument) -> bool:
        return argument.name in self.op.masks

    @property
    def dtypes(self) -> list[ComputeDType]:
        """The dtypes that promotion can produce."""
        if self.promote == "bool":
            return [COMPUTE_DTYPES["bool"]]
        names: Iterable[str] = COMPUTE_DTYPES
        if self.promote == "widest":
            names = ("bool", "int64", "float64", "complex128")
        elif self.promote == "int_to_float":
            names = (d.name for d in COMPUTE_DTYPES.values() if d.category in INEXACT_CATEGORIES)
        elif self.promote == "int_to_long" and not self.has_argument("dtype"):
            names = ("int64", "float32", "float64", "complex64", "complex128")
        dtypes = (COMPUTE_DTYPES[name] for name in names)
        return [dtype for dtype in dtypes if dtype.category in self.dtype_categories]
