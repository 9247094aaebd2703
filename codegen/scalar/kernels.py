"""Which kernels a registry has: one for each op of an element family, and the fused gradients."""

from contextlib import suppress
from dataclasses import replace
from functools import cache

from codegen.errors import RegistryError
from codegen.registry.model import Family, Fold, Gradient, Op, Registry
from codegen.registry.signature import TENSOR, Argument
from codegen.scalar.ir import Kernel
from codegen.scalar.lowering import lower_kernel
from codegen.scalar.types import INEXACT_CATEGORIES

ELEMENT_FAMILIES = (Family.POINTWISE, Family.REDUCTION, Family.SCAN, Family.ROWWISE)


def get_forward_kernel(registry: Registry, op: Op) -> Kernel:
    return _KernelCache.get_instance(registry).get_forward(op)


def get_gradient_kernel(registry: Registry, op: Op, gradient: Gradient) -> Kernel | None:
    """The single-pass kernel of a pointwise op's gradient, if it is possible and saves a pass."""
    return _KernelCache.get_instance(registry).get_gradient(op, gradient)


def get_all_kernels(registry: Registry) -> list[Kernel]:
    ops = [op for op in registry.ops if op.family in ELEMENT_FAMILIES]
    gradients = (get_gradient_kernel(registry, op, each) for op in ops for each in op.gradients)
    return [*(get_forward_kernel(registry, op) for op in ops), *filter(None, gradients)]


class _KernelCache:
    """The kernels of the latest registry, which several emitters request."""

    _latest: "_KernelCache | None" = None

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self.get_forward = cache(self._compile_forward)
        self.get_gradient = cache(self._compile_gradient)

    @classmethod
    def get_instance(cls, registry: Registry) -> "_KernelCache":
        if cls._latest is None or cls._latest._registry is not registry:
            cls._latest = cls(registry)
        return cls._latest

    def _compile_forward(self, op: Op) -> Kernel:
        _check_signature(op)
        declaration = Kernel(
            op.identifier, op, op.family, op.arguments, op.promote, op.result, op.dtypes
        )
        return lower_kernel(self._registry, declaration, op.body)

    def _compile_gradient(self, op: Op, gradient: Gradient) -> Kernel | None:
        categories = tuple(category for category in op.dtypes if category in INEXACT_CATEGORIES)
        # A complex gradient would promote the real inputs of such an op to complex.
        if op.family is not Family.POINTWISE or op.result == "complex" or not categories:
            return None
        if len(gradient.inputs) > 1 or op.signature.argument("grad"):
            return None
        name = f"{op.identifier}_grad_{gradient.inputs[0]}"
        available = (Argument("grad", TENSOR), *op.arguments, Argument("result", TENSOR))
        declaration = Kernel(name, op, op.family, available, "common", "same", categories, True)
        # The tensor compiler reads the same formula, and reports any error in it.
        with suppress(RegistryError):
            kernel = lower_kernel(self._registry, declaration, gradient.formula)
            inputs = [a for a in kernel.inputs if a.local not in kernel.unused_inputs]
            if len(inputs) > 1 and "grad" not in kernel.unused_inputs and not kernel.uses_position:
                used = {*inputs, *(parameter.argument for parameter in kernel.parameters)}
                arguments = tuple(argument for argument in available if argument in used)
                return replace(kernel, arguments=arguments, unused_inputs=frozenset())
        return None


def _check_signature(op: Op) -> None:
    family = op.family.value
    if not op.tensor_arguments:
        op.location.fail(f"a {family} op needs at least one Tensor argument")
    for tensor in op.tensor_arguments:
        if tensor.type != TENSOR:
            op.location.fail(
                f"a {family} op needs '{tensor.name}' as Tensor, but got {tensor.type}"
            )
    result_count = 2 if isinstance(op.body, Fold) and op.body.prefer else 1
    if [result.type for result in op.results] != [TENSOR] * result_count or op.returns_alias:
        expected = " and ".join(["a new Tensor"] * result_count)
        actual = ", ".join(str(result.type) for result in op.results)
        op.location.fail(f"this {family} op must return {expected}, but returns ({actual})")
    if op.family is Family.POINTWISE:
        return
    accepts_dim_list = op.family is Family.REDUCTION and result_count == 1
    allowed_types = {
        "dim": ("int", "int?", "int[]", "int[]?", "") if accepts_dim_list else ("int",),
        "keepdim": ("bool", ""),
        "dtype": ("ScalarType", "ScalarType?", ""),
    }
    for name, types in allowed_types.items():
        argument = op.signature.argument(name)
        actual = str(argument.type) if argument else ""
        if actual not in types:
            op.location.fail(
                f"this {family} op needs '{name}' as {' or '.join(filter(None, types))}, "
                f"but got {actual or 'no such argument'}"
            )
    if op.family is Family.SCAN and op.result != "same":
        op.location.fail(f"a scan needs 'result: same', but got 'result: {op.result}'")
