"""Renders scalar functions in the subset of C that is also CUDA. The two renderers build on it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cache

from codegen.emit.c_abi import c_identifier
from codegen.emit.c_types import CType, get_c_type
from codegen.scalar.builder import PRIMITIVE_OPCODES
from codegen.scalar.functions import Function, Load, Source
from codegen.scalar.ir import Body, FoldBody, Kernel, PointwiseBody, RowwiseBody
from codegen.scalar.nodes import CONSTANT_OPCODES, Node, Opcode
from codegen.scalar.types import ComputeDType, TypeCategory

_FORMATS = {
    Opcode.ADD: "{0} + {1}",
    Opcode.SUBTRACT: "{0} - {1}",
    Opcode.MULTIPLY: "{0} * {1}",
    Opcode.DIVIDE: "{0} / {1}",
    Opcode.NEGATE: "-{0}",
    Opcode.AND: "{0} & {1}",
    Opcode.OR: "{0} | {1}",
    Opcode.XOR: "{0} ^ {1}",
    Opcode.NOT: "~{0}",
    Opcode.EQUAL: "{0} == {1}",
    Opcode.NOT_EQUAL: "{0} != {1}",
    Opcode.LESS: "{0} < {1}",
    Opcode.LESS_EQUAL: "{0} <= {1}",
    Opcode.GREATER: "{0} > {1}",
    Opcode.GREATER_EQUAL: "{0} >= {1}",
    Opcode.SELECT: "{0} ? {1} : {2}",
}
_BOOL_FORMATS = _FORMATS | {Opcode.NOT: "!{0}", Opcode.SELECT: "({0} & {1}) | (!{0} & {2})"}
_COMPLEX_PRIMITIVES = {opcode: name for name, opcode in PRIMITIVE_OPCODES.items()}


class ScalarRenderer(ABC):
    """One kernel's functions for one dtype. A subclass says how its loops load their arguments."""

    def __init__(self, kernel: Kernel, dtype: ComputeDType) -> None:
        self.dtype = dtype
        self.body = kernel.bodies[dtype.category]
        self.c_type = get_c_type(dtype)
        self.real_type = self.get_type(TypeCategory.REAL)
        self.scan_type = get_c_type(dtype.scan_dtype)
        self.name = f"{kernel.name}_{self.c_type.suffix}"
        self._function_names = {
            function: f"{kernel.name}_{role}" for role, function in list_functions(self.body)
        }

    def get_type(self, type_: TypeCategory) -> CType:
        return _resolve_c_types(self.dtype)[type_]

    @staticmethod
    def render_slot(slot: int) -> str:
        """The name of the array that holds a row value, with one item for each row."""
        return f"line{slot}"

    def render_definitions(self) -> str:
        return "\n".join(
            _render_definition(function, name, self.dtype)
            for function, name in self._function_names.items()
        )

    def render_call(
        self,
        function: Function,
        index: str = "i",
        row: str = "0",
        c_type: CType | None = None,
        **overrides: str,
    ) -> str:
        """A call of `function` on element `index` of `row`, in the version for `c_type`.

        `overrides` gives expressions for loads, by the value of their `Source`.
        """
        arguments = ", ".join(
            overrides.get(load.source.value) or self._render_load(load, index, row)
            for load in function.arguments.values()
        )
        return f"{self._function_names[function]}_{(c_type or self.c_type).suffix}({arguments})"

    @abstractmethod
    def _render_load(self, load: Load, index: str, row: str) -> str:
        """The default covers row values, and locals that the loop declares by their own name."""
        if load.source is Source.ROW_VALUE:
            return f"{self.render_slot(load.index)}[{row}]"
        return str(load.source.value)


def list_functions(body: Body) -> Iterator[tuple[str, Function]]:
    """Every function of `body`, with the part of its C name that follows the kernel's."""
    match body:
        case PointwiseBody():
            yield "value", body.value
            if body.fast_path:
                yield "is_rare", body.fast_path.needs_slow_path
                yield "usual", body.fast_path.value
            for index, check in enumerate(body.checks):
                yield f"fails{index}", check.fails
        case FoldBody():
            for role in ("identity", "map", "combine", "prefer", "finish"):
                if function := getattr(body, role):
                    yield role, function
        case RowwiseBody():
            yield "value", body.value
            for pass_index, pass_ in enumerate(body.passes):
                prefix = f"{pass_.fold_name}{pass_index}"
                yield f"{prefix}_identity", pass_.identity
                yield f"{prefix}_operand", pass_.operand
                yield f"{prefix}_combine", pass_.combine
                for index, row_value in enumerate(pass_.row_values):
                    yield f"{prefix}_then{index}", row_value.function


@cache
def _resolve_c_types(dtype: ComputeDType) -> tuple[CType, ...]:
    """Indexed by `TypeCategory`."""
    return tuple(get_c_type(dtype.resolve_type(type_)) for type_ in TypeCategory)


@cache  # The C and CUDA renderers request the same definitions.
def _render_definition(function: Function, name: str, dtype: ComputeDType) -> str:
    types = _resolve_c_types(dtype)
    names = {node: _render_parameter_name(node, load) for node, load in function.arguments.items()}
    parameters = ", ".join(f"{types[node.type].name} {names[node]}" for node in function.arguments)
    lines: list[str] = []
    for node in function.operations:
        if node.opcode in CONSTANT_OPCODES:
            names[node] = _render_constant(node, types[node.type])
        else:
            operands = [names[operand] for operand in node.operands]
            suffix = types[node.operands[0].type].suffix
            value = _render_operation(node, operands, suffix, function.uses_slow_paths)
            names[node] = f"_{len(lines) + 1}"
            lines.append(f"  const {types[node.type].name} {names[node]} = {value};\n")
    declarator = f"{name}_{get_c_type(dtype).suffix}({parameters or 'void'})"
    return (
        f"RUSH_INLINE {types[function.result.type].name} {declarator} {{\n"
        f"{''.join(lines)}  return {names[function.result]};\n}}"
    )


def _render_parameter_name(node: Node, load: Load) -> str:
    if load.source is Source.ROW_VALUE:
        return ScalarRenderer.render_slot(load.index)
    return "kept" if load.source is Source.CACHED_OPERAND else c_identifier(node.name)


def _render_constant(node: Node, c_type: CType) -> str:
    if node.opcode is not Opcode.CONSTANT:
        return f"rush_{node.opcode.name.lower()}_{c_type.suffix}()"
    if node.type is TypeCategory.BOOL:
        return "true" if node.value else "false"
    literal = repr(node.value).replace("inf", "RUSH_INFINITY").replace("nan", "RUSH_NAN")
    return f"({c_type.name}){literal}"


def _render_operation(
    node: Node, operands: Sequence[str], suffix: str, uses_slow_paths: bool
) -> str:
    def render_primitive(name: str) -> str:
        return f"rush_{name}_{suffix}({', '.join(operands)})"

    if node.opcode is Opcode.NEEDS_SLOW_PATH:
        return render_primitive(f"{node.name}_is_rare")
    if node.has_slow_path and uses_slow_paths:
        variants = (render_primitive(node.name + variant) for variant in ("_is_rare", "_rare", ""))
        return _FORMATS[Opcode.SELECT].format(*variants)
    if node.opcode is Opcode.CALL:
        return render_primitive(node.name)
    if node.operands[0].type is TypeCategory.COMPLEX:
        return render_primitive(_COMPLEX_PRIMITIVES[node.opcode])
    formats = _BOOL_FORMATS if node.type is TypeCategory.BOOL else _FORMATS
    return formats[node.opcode].format(*operands)
