"""Compiles code in the expression language to a scalar graph, for one dtype category."""

import ast
import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from codegen.registry.document import format_unknown_name
from codegen.registry.model import Code, Family, Helper, Op, Registry
from codegen.scalar.builder import BOOL, COMPLEX, GraphBuilder, ScalarError, Value
from codegen.scalar.functions import Source
from codegen.scalar.ir import Assertion
from codegen.scalar.nodes import Node, Opcode
from codegen.scalar.primitives import PRIMITIVES
from codegen.scalar.types import TypeCategory

_BINARY_OPERATORS: dict[type, tuple[str, Callable[[Any, Any], Any]]] = {
    ast.Add: ("+", operator.add),
    ast.Sub: ("-", operator.sub),
    ast.Mult: ("*", operator.mul),
    ast.Div: ("/", operator.truediv),
    ast.FloorDiv: ("//", operator.floordiv),
    ast.Mod: ("%", operator.mod),
    ast.Pow: ("**", operator.pow),
    ast.BitAnd: ("&", operator.and_),
    ast.BitOr: ("|", operator.or_),
    ast.BitXor: ("^", operator.xor),
    ast.LShift: ("<<", operator.lshift),
    ast.RShift: (">>", operator.rshift),
    ast.Eq: ("==", operator.eq),
    ast.NotEq: ("!=", operator.ne),
    ast.Lt: ("<", operator.lt),
    ast.LtE: ("<=", operator.le),
    ast.Gt: (">", operator.gt),
    ast.GtE: (">=", operator.ge),
}
_CONSTANTS = {"inf": math.inf, "nan": math.nan, "pi": math.pi}
_LIMITS = {"lowest": Opcode.LOWEST, "highest": Opcode.HIGHEST}
_PREDICATES = {
    "is_bool": ("bool",),
    "is_integer": ("integer",),
    "is_floating": ("floating",),
    "is_complex": ("complex",),
    "is_inexact": ("floating", "complex"),
}
_ROW_FOLDS = ("sum", "mean", "amax", "amin")
_ERROR_TYPES = (
    "RuntimeError",
    "ValueError",
    "TypeError",
    "IndexError",
    "NotImplementedError",
    "OverflowError",
)
_MAX_UNROLL_COUNT = 64


@dataclass(frozen=True)
class OptionalValue:
    """An optional argument. Its value is 0 where it is absent."""

    value: Node
    is_present: Node


@dataclass(frozen=True)
class InvalidBinding:
    """A name that is an error to read."""

    reason: str


Binding = Value | OptionalValue | InvalidBinding | None
Scope = dict[str, Binding]


class Compiler:
    """Evaluates code symbolically. A branch becomes a SELECT, unless its condition is constant."""

    def __init__(self, registry: Registry, graph: GraphBuilder, family: Family) -> None:
        self.failures: list[tuple[Assertion, Node]] = []  # Each with its failure condition.
        self._registry = registry
        self._graph = graph
        self._family = family
        self._conditions: list[Node] = []  # The path condition of the current statement.
        self._call_stack: list[Code] = []

    def compile_code(
        self, code: Code, scope: Mapping[str, Binding], type_: TypeCategory | None = None
    ) -> Value:
        if code in self._call_stack:
            code.location.fail("an element expression cannot be recursive")
        self._call_stack.append(code)
        try:
            value = self._compile_block(code.statements, dict(scope))
            if value is None:
                code.location.fail("every path must return a value")
            with self._locate_errors(code.statements[-1]):
                return value if type_ is None else self._graph.build_cast(value, type_)
        finally:
            self._call_stack.pop()

    @contextmanager
    def _locate_errors(self, node: ast.AST) -> Iterator[None]:
        try:
            yield
        except (ScalarError, ArithmeticError, TypeError) as error:
            self._call_stack[-1].at(node).fail(str(error))

    @contextmanager
    def _push_condition(self, condition: Node) -> Iterator[None]:
        self._conditions.append(condition)
        try:
            yield
        finally:
            self._conditions.pop()

    def _compile_block(self, statements: Sequence[ast.stmt], scope: Scope) -> Value | None:
        for index, statement in enumerate(statements):
            rest = statements[index + 1 :]
            with self._locate_errors(statement):
                match statement:
                    case ast.Return(value=ast.expr() as value):
                        return self._compile_expression(value, scope)
                    case ast.If():
                        return self._compile_if(statement, rest, scope)
                    case ast.For(target=ast.Name() as target, orelse=[]):
                        steps = [
                            [
                                ast.copy_location(ast.Assign([target], item), statement),
                                *statement.body,
                            ]
                            for item in _get_loop_items(statement.iter)
                        ]
                        return self._compile_block(
                            [*(s for step in steps for s in step), *rest], scope
                        )
                    case ast.Assign(targets=[target]):
                        scope.update(self._compile_assignment(target, statement.value, scope))
                    case ast.AugAssign(target=ast.Name(id=name)):
                        step = ast.BinOp(ast.Name(name), statement.op, statement.value)
                        scope[name] = self._compile_expression(step, scope)
                    case ast.Assert():
                        self._compile_assert(statement, scope)
                    case _:
                        first_line = ast.unparse(statement).splitlines()[0]
                        raise ScalarError(f"element expressions do not support '{first_line}'")
        return None

    def _compile_assignment(self, target: ast.expr, value: ast.expr, scope: Scope) -> Scope:
        match target, value:
            case ast.Name(id=name), _:
                return {name: self._compile_binding(value, scope)}
            case ast.Tuple(elts=names), ast.Tuple(elts=values) if len(names) == len(values):
                parts = [
                    self._compile_assignment(*pair, scope)
                    for pair in zip(names, values, strict=True)
                ]
                return {name: bound for part in parts for name, bound in part.items()}
        raise ScalarError(
            f"cannot assign '{ast.unparse(value)}' to '{ast.unparse(target)}': "
            "expected one name for each value"
        )

    def _compile_if(self, branch: ast.If, rest: Sequence[ast.stmt], scope: Scope) -> Value | None:
        condition = self._compile_condition(branch.test, scope)
        if isinstance(condition, bool):
            return self._compile_block(
                [*(branch.body if condition else branch.orelse), *rest], scope
            )
        returns = any(isinstance(node, ast.Return) for node in ast.walk(branch))
        tail = rest if returns else ()
        true_scope, false_scope = dict(scope), dict(scope)
        with self._push_condition(condition):
            first = self._compile_block([*branch.body, *tail], true_scope)
        with self._push_condition(self._graph.build_logical_not(condition)):
            second = self._compile_block([*branch.orelse, *tail], false_scope)
        if returns:
            if first is None or second is None:
                return None
            return self._graph.build_select(condition, first, second)
        for name in true_scope | false_scope:
            if name not in true_scope or name not in false_scope:
                scope[name] = InvalidBinding(f"'{name}' is set in only one branch")
            elif true_scope[name] is not false_scope[name]:
                a, b = _read_binding(true_scope[name]), _read_binding(false_scope[name])
                scope[name] = self._graph.build_select(condition, a, b)
        return self._compile_block(rest, scope)

    def _compile_assert(self, statement: ast.Assert, scope: Scope) -> None:
        condition_value = self._compile_condition(statement.test, scope)
        if condition_value is True:
            return
        if self._family is not Family.POINTWISE:
            raise ScalarError(f"'assert' needs a pointwise op, but this is {self._family.value}")
        fails = self._graph.build_logical_not(self._graph.build_cast(condition_value, BOOL))
        for condition in self._conditions:
            fails = self._graph.build_binary("&", fails, condition)
        self.failures.append((_parse_assertion(statement.msg), fails))

    def _compile_condition(self, node: ast.expr, scope: Scope) -> Node | bool:
        value = self._compile_expression(node, scope)
        return self._graph.build_cast(value, BOOL) if isinstance(value, Node) else bool(value)

    def _compile_binding(self, node: ast.expr, scope: Scope) -> Binding:
        """Like `_compile_expression`, but None and invalid bindings pass through."""
        match node:
            case ast.Constant(value=None):
                return None
            case ast.Name(id=name) if name in scope:
                return scope[name]
        return self._compile_expression(node, scope)

    def _compile_expression(self, node: ast.expr, scope: Scope) -> Value:
        graph = self._graph
        match node:
            case ast.Constant(value=bool() | int() | float() | complex() as literal):
                return literal
            case ast.Name(id=name) if name in scope:
                return _read_binding(scope[name])
            case ast.Name(id=name):
                return self._resolve_constant(name, scope)
            case ast.UnaryOp(op=ast.Not()):
                truth = self._compile_condition(node.operand, scope)
                return graph.build_logical_not(truth) if isinstance(truth, Node) else not truth
            case ast.UnaryOp(op=ast.UAdd()):
                return self._compile_expression(node.operand, scope)
            case ast.UnaryOp(op=ast.USub()):
                value = self._compile_expression(node.operand, scope)
                return graph.build_negation(value) if isinstance(value, Node) else -value
            case ast.UnaryOp():
                value = self._compile_expression(node.operand, scope)
                return graph.build_bitwise_not(
                    graph.build_cast(value, graph.get_common_type(value))
                )
            case ast.BinOp() if type(node.op) in _BINARY_OPERATORS:
                left = self._compile_expression(node.left, scope)
                right = self._compile_expression(node.right, scope)
                return self._apply_operator(node.op, left, right, graph.build_binary)
            case ast.BoolOp():
                return self._compile_short_circuit(isinstance(node.op, ast.And), node.values, scope)
            case ast.Compare(ops=[comparison], comparators=[other]):
                return self._compile_comparison(comparison, node.left, other, scope)
            case ast.Compare():
                comparisons = zip(
                    [node.left, *node.comparators], node.ops, node.comparators, strict=False
                )
                pairs = [ast.Compare(a, [comparison], [b]) for a, comparison, b in comparisons]
                return self._compile_short_circuit(True, pairs, scope)
            case ast.IfExp():
                return self._compile_conditional(node, scope)
            case ast.Call():
                return self._compile_call(node, scope)
        raise ScalarError(f"element expressions do not support '{ast.unparse(node)}'")

    def _resolve_constant(self, name: str, scope: Scope) -> Value:
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        if name in _LIMITS:
            return self._graph.build_limit(_LIMITS[name])
        raise ScalarError(format_unknown_name("name", name, [*scope, *_CONSTANTS, *_LIMITS]))

    def _apply_operator(
        self,
        operator_node: ast.AST,
        left: Value,
        right: Value,
        build: Callable[[str, Value, Value], Node],
    ) -> Value:
        symbol, fold_constants = _BINARY_OPERATORS[type(operator_node)]
        if isinstance(left, Node) or isinstance(right, Node):
            return build(symbol, left, right)
        folded: Value = fold_constants(left, right)
        return folded

    def _compile_comparison(
        self, operator_node: ast.cmpop, left: ast.expr, right: ast.expr, scope: Scope
    ) -> Value:
        if type(operator_node) in _BINARY_OPERATORS:
            a, b = self._compile_expression(left, scope), self._compile_expression(right, scope)
            return self._apply_operator(operator_node, a, b, self._graph.build_comparison)
        if (
            not isinstance(operator_node, ast.Is | ast.IsNot)
            or self._compile_binding(right, scope) is not None
        ):
            raise ScalarError(
                f"element expressions do not support 'in' or 'is' with '{ast.unparse(right)}'; "
                "'is' compares only with None"
            )
        bound, tests_absence = self._compile_binding(left, scope), isinstance(operator_node, ast.Is)
        if isinstance(bound, OptionalValue):
            is_present = bound.is_present
            return self._graph.build_logical_not(is_present) if tests_absence else is_present
        if isinstance(bound, InvalidBinding):
            raise ScalarError(bound.reason)
        return (bound is None) == tests_absence

    def _compile_short_circuit(
        self, is_and: bool, terms: Sequence[ast.expr], scope: Scope
    ) -> Node | bool:
        first = self._compile_condition(terms[0], scope)
        if len(terms) == 1:
            return first
        if isinstance(first, bool):
            return (
                self._compile_short_circuit(is_and, terms[1:], scope) if first == is_and else first
            )
        with self._push_condition(first if is_and else self._graph.build_logical_not(first)):
            rest = self._compile_short_circuit(is_and, terms[1:], scope)
        if isinstance(rest, bool):
            return first if rest == is_and else rest
        return self._graph.build_binary("&" if is_and else "|", first, rest)

    def _compile_conditional(self, node: ast.IfExp, scope: Scope) -> Value:
        condition = self._compile_condition(node.test, scope)
        if isinstance(condition, bool):
            return self._compile_expression(node.body if condition else node.orelse, scope)
        with self._push_condition(condition):
            if_true = self._compile_expression(node.body, scope)
        with self._push_condition(self._graph.build_logical_not(condition)):
            return self._graph.build_select(
                condition, if_true, self._compile_expression(node.orelse, scope)
            )

    def _compile_call(self, call: ast.Call, scope: Scope) -> Value:
        name, graph = ast.unparse(call.func), self._graph
        match call.args if not call.keywords else None:
            case [operand] if name in _PREDICATES:
                category = graph.get_dtype_category(self._compile_expression(operand, scope))
                return category in _PREDICATES[name]
            case [operand] if name in _ROW_FOLDS and self._family is Family.ROWWISE:
                return self._compile_fold(name, self._compile_expression(operand, scope))
            case [
                operand,
                ast.Call(func=ast.Name(id="dtype" | "compute_dtype")) | ast.Attribute(attr="dtype"),
            ] if name == "to":
                value = self._compile_expression(operand, scope)
                return graph.build_numeric_cast(value)
            case [*operands] if name in PRIMITIVES:
                return graph.build_call(
                    name, *(self._compile_expression(each, scope) for each in operands)
                )
        for callee in self._find_callees(name):
            callee_scope = self._bind_arguments(callee, call, scope)
            if callee_scope is not None and isinstance(callee.body, Code):
                return self.compile_code(callee.body, callee_scope)
        if self._find_callees(name):
            raise ScalarError(f"no elementwise overload of '{name}' matches '{ast.unparse(call)}'")
        if name in self._registry.overloads:
            raise ScalarError(f"'{name}' is not an elementwise op")
        pointwise = (op.name for op in self._registry.ops if op.family is Family.POINTWISE)
        raise ScalarError(
            format_unknown_name("function", name, [*PRIMITIVES, *_PREDICATES, *pointwise])
        )

    def _compile_fold(self, name: str, value: Value) -> Value:
        graph = self._graph
        if name == "mean":
            count = graph.build_node(Opcode.LOCAL, graph.real_type, name=Source.COUNT.value)
            return graph.build_binary("/", self._compile_fold("sum", value), count)
        operand = graph.build_numeric_cast(value)
        if name != "sum" and operand.type is COMPLEX:
            raise ScalarError(f"'{name}' is not defined for complex dtypes; limit 'dtypes'")
        return graph.build_node(Opcode.FOLD, operand.type, operand, name=name, cost=1)

    def _find_callees(self, full_name: str) -> list[Op | Helper]:
        name, _, overload = full_name.partition(".")
        ops = [
            op
            for family in (Family.POINTWISE, Family.COMPOSITE)
            for op in self._registry.overloads.get(name, ())
            if op.family is family and overload in ("", op.signature.overload or "default")
        ]
        return [*self._registry.find_helpers(full_name, self._call_stack[-1].location.path), *ops]

    def _bind_arguments(self, callee: Op | Helper, call: ast.Call, scope: Scope) -> Scope | None:
        """The callee's scope, or None if the call does not match its signature."""
        arguments = callee.signature.arguments
        positional = [argument.local for argument in arguments if not argument.keyword_only]
        passed = dict(zip(positional, call.args, strict=False))
        passed |= {keyword.arg or "": keyword.value for keyword in call.keywords}
        required = {argument.local for argument in arguments if not argument.has_default}
        known = {argument.local for argument in arguments}
        if (
            len(passed) < len(call.args) + len(call.keywords)
            or not required <= set(passed) <= known
        ):
            return None
        callee_scope: Scope = {}
        for argument in arguments:
            if argument.local in passed:
                callee_scope[argument.local] = self._compile_binding(passed[argument.local], scope)
            elif isinstance(argument.default, bool | int | float | None):
                callee_scope[argument.local] = argument.default
            else:
                callee_scope[argument.local] = InvalidBinding(
                    f"element expressions cannot use the default of '{argument.local}'"
                )
        return callee_scope


def _read_binding(binding: Binding) -> Value:
    if isinstance(binding, InvalidBinding):
        raise ScalarError(binding.reason)
    if binding is None:
        raise ScalarError("expected a number, but got None")
    return binding.value if isinstance(binding, OptionalValue) else binding


def _get_loop_items(sequence: ast.expr) -> Sequence[ast.expr]:
    """Loops are unrolled, so `sequence` must be a literal."""
    match sequence:
        case ast.List(elts=items) | ast.Tuple(elts=items) if len(items) <= _MAX_UNROLL_COUNT:
            return items
        case ast.Call(func=ast.Name(id="range"), args=[ast.Constant(value=int() as count)]) if (
            count <= _MAX_UNROLL_COUNT
        ):
            return [ast.Constant(step) for step in range(count)]
    raise ScalarError(
        f"a loop in an element expression needs a list or range(n) of at most "
        f"{_MAX_UNROLL_COUNT} items, but got '{ast.unparse(sequence)}'"
    )


def _parse_assertion(message: ast.expr | None) -> Assertion:
    match message:
        case ast.Call(func=ast.Name(id=name), args=[ast.Constant(value=str() as text)]):
            text = f"{name}: {text}"
        case ast.Constant(value=str() as text):
            pass
        case _:
            raise ScalarError(
                "an assertion in an element expression needs a string literal message"
            )
    prefix = re.match(r"(\w+Error): ", text)
    if prefix and prefix[1] in _ERROR_TYPES:
        return Assertion(prefix[1], text[prefix.end() :])
    return Assertion("RuntimeError", text)
