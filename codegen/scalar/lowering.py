"""Lowers an op's formula to a kernel, with one body for each dtype category."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial, reduce

from codegen.registry.model import Code, Family, Fold, Registry
from codegen.registry.signature import Argument, Kind
from codegen.scalar.builder import BOOL, COMPLEX, GraphBuilder
from codegen.scalar.compiler import Binding, Compiler, InvalidBinding, OptionalValue
from codegen.scalar.functions import Load, Source, extract_function
from codegen.scalar.ir import (
    Body,
    Check,
    FastPath,
    FoldBody,
    Kernel,
    Parameter,
    PointwiseBody,
    RowwiseBody,
)
from codegen.scalar.nodes import Node, Opcode, sort_topologically
from codegen.scalar.rowwise import split_into_passes
from codegen.scalar.types import TypeCategory

# As in runtime/kernels/types.h.
MAX_INPUTS, MAX_PARAMETERS = 7, 12
MAX_ASSERTIONS = 31
_PARAMETER_TYPES = {Kind.SCALAR: "same", Kind.FLOAT: "real", Kind.INT: "real", Kind.BOOL: "bool"}


def lower_kernel(registry: Registry, declaration: Kernel, formula: Code | Fold) -> Kernel:
    """Completes `declaration` with the bodies, parameters and assertions of `formula`."""
    body_builders = {
        category: _BodyBuilder(registry, declaration, category)
        for category in dict.fromkeys(dtype.category for dtype in declaration.dtypes)
    }
    if not body_builders:
        declaration.op.location.fail(
            f"'promote: {declaration.promote}' produces none of the dtypes in "
            f"'dtypes: [{', '.join(declaration.dtype_categories)}]'"
        )
    # All categories share one signature: the union of what each uses.
    unused_inputs = {argument.local for argument in declaration.inputs}
    used_parameters: set[Parameter] = set()
    uses_position = False
    for builder in body_builders.values():
        builder.compile_formula(formula)
        used = builder.find_used_nodes()
        unused_inputs -= {name for name, node in builder.inputs.items() if node in used}
        used_parameters |= {key for key, node in builder.parameters.items() if node in used}
        uses_position |= builder.locals.get(Source.POSITION) in used
    failures = (failure for each in body_builders.values() for failure in each.compiler.failures)
    kernel = replace(
        declaration,
        unused_inputs=frozenset(unused_inputs if declaration.family is Family.POINTWISE else ()),
        parameters=tuple(key for key in builder.parameters if key in used_parameters),
        assertions=tuple(dict.fromkeys(assertion for assertion, _ in failures)),
        uses_position=uses_position,
    )
    _check_limits(kernel)
    bodies = {category: builder.build_body(kernel) for category, builder in body_builders.items()}
    return replace(kernel, bodies=bodies)


def _check_limits(kernel: Kernel) -> None:
    input_count = len(kernel.inputs) - len(kernel.unused_inputs) * kernel.is_gradient
    for noun, count, limit in (
        ("tensor arguments", input_count, MAX_INPUTS),
        ("scalar arguments", len(kernel.parameters), MAX_PARAMETERS),
        ("assertions", len(kernel.assertions), MAX_ASSERTIONS),
    ):
        if count > limit:
            kernel.op.location.fail(f"a kernel has at most {limit} {noun}, but this has {count}")


class _BodyBuilder:
    """A kernel's graph for one dtype category."""

    def __init__(self, registry: Registry, declaration: Kernel, dtype_category: str) -> None:
        self._declaration = declaration
        self._graph = GraphBuilder(dtype_category)
        self._roots: dict[str, Node] = {}  # By the field of the body that each becomes.
        self.compiler = Compiler(registry, self._graph, declaration.family)
        self.inputs: dict[str, Node] = {}
        self.parameters: dict[Parameter, Node] = {}
        self.locals: dict[Source, Node] = {}
        self._output_type = self._resolve_type(declaration.result)
        if self._output_type is COMPLEX and not self._graph.is_inexact:
            declaration.op.location.fail(
                f"'result: complex' is not defined for {dtype_category} dtypes; limit 'dtypes'"
            )
        self._scope = {a.local: self._declare_argument(a) for a in declaration.arguments}

    def _resolve_type(self, name: str) -> TypeCategory:
        types = {"bool": BOOL, "real": self._graph.real_type, "complex": COMPLEX}
        return BOOL if self._declaration.promote == "bool" else types.get(name, self._graph.type)

    def _declare_argument(self, argument: Argument) -> Binding:
        name, type_ = argument.local, argument.type
        if type_.kind is Kind.TENSOR:
            input_type = self._resolve_type(
                "bool" if self._declaration.is_mask(argument) else "same"
            )
            self.inputs[name] = self._graph.build_node(Opcode.INPUT, input_type, name=name)
            return self.inputs[name]
        if type_.kind not in _PARAMETER_TYPES or type_.is_list:
            return InvalidBinding(
                f"'{name}' has type {type_}, which element expressions cannot use"
            )
        value = self._declare_parameter(name, Parameter(argument, _PARAMETER_TYPES[type_.kind]))
        if not type_.optional:
            return value
        presence_flag = Parameter(argument, "bool", is_presence_flag=True)
        return OptionalValue(value, self._declare_parameter(f"has_{name}", presence_flag))

    def _declare_parameter(self, name: str, parameter: Parameter) -> Node:
        type_ = self._resolve_type(parameter.type)
        node = self._graph.build_node(Opcode.PARAMETER, type_, name=name)
        return self.parameters.setdefault(parameter, node)

    def _declare_local(self, source: Source, type_: TypeCategory) -> dict[str, Binding]:
        """A scope that holds only the local."""
        self.locals[source] = self._graph.build_node(Opcode.LOCAL, type_, name=source.value)
        return {source.value: self.locals[source]}

    def _compile_root(
        self, field: str, code: Code, type_: TypeCategory, scope: Mapping[str, Binding]
    ) -> None:
        value = self.compiler.compile_code(code, scope, type_)
        self._roots[field] = self._graph.build_cast(value, type_)

    def compile_formula(self, formula: Code | Fold) -> None:
        if isinstance(formula, Fold):
            self._compile_fold(formula)
            return
        source = Source.POSITION if self._declaration.family is Family.POINTWISE else Source.COUNT
        scope = self._declare_local(source, self._graph.real_type) | self._scope
        self._compile_root("value", formula, self._output_type, scope)

    def _compile_fold(self, fold: Fold) -> None:
        type_ = self._output_type
        scope = self._scope | {
            name: InvalidBinding(f"only 'map' can read the tensor '{name}'") for name in self.inputs
        }
        step_scope = (
            scope
            | self._declare_local(Source.LEFT, type_)
            | self._declare_local(Source.RIGHT, type_)
        )
        self._compile_root("identity", fold.identity, type_, scope)
        if fold.map:
            self._compile_root("map", fold.map, type_, self._scope)
        else:
            first_input = next(iter(self.inputs.values()))
            if first_input.type > type_ > BOOL:
                self._declaration.op.location.fail(
                    "'result: real' needs a 'map' for complex dtypes"
                )
            self._roots["map"] = self._graph.build_cast(first_input, type_)
        if fold.combine:
            self._compile_root("combine", fold.combine, type_, step_scope)
        if fold.prefer:
            self._compile_root("prefer", fold.prefer, BOOL, step_scope)
        if fold.finish:
            scope |= self._declare_local(Source.COUNT, self._graph.real_type)
            scope |= self._declare_local(Source.TOTAL, type_)
            self._compile_root("finish", fold.finish, type_, scope)

    def find_used_nodes(self) -> set[Node]:
        conditions = (condition for _, condition in self.compiler.failures)
        return set(sort_topologically([*self._roots.values(), *conditions]))

    def build_body(self, kernel: Kernel) -> Body:
        inputs = [node for name, node in self.inputs.items() if name not in kernel.unused_inputs]
        parameters = [self.parameters[parameter] for parameter in kernel.parameters]
        loads = {node: Load(Source.INPUT, index) for index, node in enumerate(inputs)}
        loads |= {node: Load(Source.PARAMETER, index) for index, node in enumerate(parameters)}
        loads |= {node: Load(source) for source, node in self.locals.items()}
        types = (
            tuple(node.type for node in inputs),
            tuple(node.type for node in parameters),
            self._output_type,
        )
        if kernel.family is Family.ROWWISE:
            return RowwiseBody(*types, *split_into_passes(self._graph, self._roots["value"], loads))
        functions = {field: extract_function(root, loads) for field, root in self._roots.items()}
        if kernel.family is Family.POINTWISE:
            checks = tuple(
                Check(kernel.assertions.index(assertion), extract_function(condition, loads))
                for assertion, condition in self.compiler.failures
            )
            return PointwiseBody(*types, functions["value"], self._build_fast_path(loads), checks)
        return FoldBody(
            *types,
            identity=functions["identity"],
            map=functions["map"],
            combine=functions.get("combine"),
            prefer=functions.get("prefer"),
            finish=functions.get("finish"),
        )

    def _build_fast_path(self, loads: Mapping[Node, Load]) -> FastPath | None:
        value = self._roots["value"]
        calls = [node for node in sort_topologically([value]) if node.has_slow_path]
        if not calls:
            return None
        tests = map(self._graph.build_slow_path_test, calls)
        needs_slow_path = reduce(partial(self._graph.build_binary, "|"), tests)
        return FastPath(
            extract_function(needs_slow_path, loads, uses_slow_paths=False),
            extract_function(value, loads, uses_slow_paths=False),
        )
