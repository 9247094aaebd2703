"""The CPU kernels of the element families, and the C++ functions that call them."""

import re
from collections.abc import Iterable

from codegen.emit.c_abi import c_identifier
from codegen.emit.c_scalar import ScalarRenderer, list_functions
from codegen.emit.cpp import cpp_parameters
from codegen.emit.rendering import File, c_string, render, shard
from codegen.registry.entries import CATEGORIES
from codegen.registry.model import Family, Gradient, Op, Registry
from codegen.registry.signature import Argument, Kind
from codegen.scalar.functions import Function, Load, Source
from codegen.scalar.ir import Assertion, Body, Kernel, Parameter, PointwiseBody
from codegen.scalar.kernels import get_all_kernels, get_gradient_kernel
from codegen.scalar.nodes import Opcode
from codegen.scalar.types import INEXACT_CATEGORIES, ComputeDType

SHARDS = 16
_TABLES = {Family.POINTWISE: "pointwise", Family.REDUCTION: "reduction"}
# Costlier complex kernels spend their time in the C library, where wider vectors do not help.
_MAX_VECTORIZED_COMPLEX_COST = 24


def emit(registry: Registry) -> list[File]:
    files = []
    for index, kernels in enumerate(shard(get_all_kernels(registry), SHARDS, lambda k: k.op.name)):
        renderers = [(k, [_CpuRenderer(k, dtype) for dtype in k.dtypes]) for k in kernels]
        loops = render("kernels.c.j2", kernels=renderers, get_table_type=_get_table_type)
        launchers = render("kernels.cpp.j2", launchers=[_Launcher(kernel) for kernel in kernels])
        files += [File(f"kernels/kernels_{index:02}.c", loops)]
        files += [File(f"ops/kernels_{index:02}.cpp", launchers)]
    return files


def fused_gradient(registry: Registry, op: Op, gradient: Gradient) -> tuple[Argument, ...] | None:
    """What `kernels::<identifier>_grad_<input>` takes, or None if there is no such kernel."""
    kernel = get_gradient_kernel(registry, op, gradient)
    return kernel.arguments if kernel else None


def _get_table_type(kernel: Kernel) -> str:
    return f"rush_{_TABLES.get(kernel.family, 'lines')}_table"


def _estimate_cost(body: Body) -> int:
    """The cost of one element. A fast path repeats the work of another function."""
    return sum(function.cost for _, function in list_functions(body) if function.uses_slow_paths)


def _render_bit_mask(flags: Iterable[bool]) -> str:
    return bin(sum(flag << index for index, flag in enumerate(flags)))


def _render_enumerator(name: str) -> str:
    return f"{name}_" if name == "bool" else name


class _CpuRenderer(ScalarRenderer):
    def __init__(self, kernel: Kernel, dtype: ComputeDType) -> None:
        super().__init__(kernel, dtype)
        # Building for every instruction set triples the compile time.
        self.is_baseline_only = dtype.category == "complex" and (
            kernel.is_gradient or _estimate_cost(self.body) > _MAX_VECTORIZED_COMPLEX_COST
        )

    def is_inexact_sum(self, combine: Function) -> bool:
        """Whether the rounding error of a fold by `combine` depends on its order."""
        return combine.result.opcode is Opcode.ADD and self.dtype.category in INEXACT_CATEGORIES

    def _render_load(self, load: Load, index: str, row: str) -> str:
        """In `index`, `%` is replaced by the number of the input."""
        match load.source:
            case Source.INPUT:
                return f"x{load.index}[{index.replace('%', str(load.index))}]"
            case Source.PARAMETER:
                return f"p{load.index}"
            case Source.POSITION:
                return f"({self.real_type.storage_name})(position + {index})"
        return super()._render_load(load, index, row)


class _Launcher:
    """The fragments of the C++ function that passes a kernel to its family."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.table_type = _get_table_type(kernel)
        self.has_out_argument = not kernel.returns_indices
        self.inputs = [f"{c_identifier(argument.local)}.get()" for argument in kernel.inputs]
        self.parameters = [_render_parameter(parameter) for parameter in kernel.parameters]
        self.assertions = [_render_assertion(assertion) for assertion in kernel.assertions]
        self.unused_input_mask = _render_bit_mask(
            argument.local in kernel.unused_inputs for argument in kernel.inputs
        )
        self.checked_category_mask = _render_bit_mask(
            isinstance(body, PointwiseBody) and bool(body.checks)
            for body in map(kernel.bodies.get, CATEGORIES)
        )

    @property
    def signature(self) -> str:
        arguments = self.kernel.arguments
        parameters = [*cpp_parameters(arguments), *["Target out"] * self.has_out_argument]
        result = "Tensors" if self.kernel.returns_indices else "Tensor"
        return f"{result} {self.kernel.name}({', '.join(parameters)})"

    @property
    def rules(self) -> str:
        kernel = self.kernel
        typical_body = kernel.bodies.get("floating") or next(iter(kernel.bodies.values()))
        fields = (
            c_string(kernel.name),
            f"Promote::{_render_enumerator(kernel.promote)}",
            f"Produce::{_render_enumerator(kernel.result)}",
            _render_bit_mask(category in kernel.dtype_categories for category in CATEGORIES),
            _render_bit_mask(map(kernel.is_mask, kernel.inputs)),
            str(min(1 + _estimate_cost(typical_body) // 6, 32)),
        )
        return f"{{{', '.join(fields)}}}"

    @property
    def dims(self) -> str:
        argument = self.kernel.op.signature.argument("dim")
        return "{}" if not argument else "dim" if argument.type.is_list else "as_dims(dim)"

    @property
    def dtype(self) -> str:
        if not self.kernel.has_argument("dtype"):
            return "{}"
        return "chosen_dtype(dtype, out)" if self.has_out_argument else "dtype"


def _render_assertion(assertion: Assertion) -> str:
    error_kind = "_".join(re.findall("[A-Z][a-z]*", assertion.error_type)).upper()
    return f"{{RUSH_{error_kind}, {c_string(assertion.message)}}}"


def _render_parameter(parameter: Parameter) -> str:
    value, type_ = c_identifier(parameter.argument.local), parameter.argument.type
    if parameter.is_presence_flag:
        value = f"Scalar({value}.has_value())"
    else:
        if type_.optional:
            value = f"{value}.value_or({'Scalar()' if type_.kind is Kind.SCALAR else 0})"
        value = value if type_.kind is Kind.SCALAR else f"Scalar({value})"
    return f"{{{value}, Produce::{_render_enumerator(parameter.type)}}}"
