"""Statements, and whole function bodies."""

import ast
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from codegen.emit.c_abi import c_identifier
from codegen.emit.cpp import cpp_type
from codegen.emit.rendering import c_string
from codegen.language.expressions import Expression, evaluate, evaluate_as, render_loop_head
from codegen.language.scope import Scope, Usage, Use
from codegen.language.values import Special, Value, unwrap_optional
from codegen.registry.document import format_unknown_name
from codegen.registry.signature import BOOL, INTS, TENSOR, TENSORS, Kind, Type

_ERRORS = {
    "RuntimeError": "RUSH_RUNTIME_ERROR",
    "ValueError": "RUSH_VALUE_ERROR",
    "TypeError": "RUSH_TYPE_ERROR",
    "IndexError": "RUSH_INDEX_ERROR",
    "NotImplementedError": "RUSH_NOT_IMPLEMENTED_ERROR",
    "LinAlgError": "RUSH_LINALG_ERROR",
    "OverflowError": "RUSH_OVERFLOW_ERROR",
}
_ANNOTATIONS = {"Tensors": TENSORS, "Ints": INTS}
_UNPRINTABLE = (Kind.TENSOR, Kind.META, Kind.GENERATOR, Kind.LAYOUT)


@dataclass(frozen=True)
class Returns:
    """What a body does with the value that it returns."""

    type: Type | Special
    forwards_target: bool = False  # Its last op writes to `out`.
    fills_target: bool = False  # Any other value is copied there.


def indent_lines(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def compile_body(scope: Scope, returns: Returns) -> list[str]:
    statements = scope.code.statements
    block = _Block(scope.nested(), returns, itertools.count(1))
    lines = block.copy_assigned_arguments() + block.compile(statements)
    if returns.type is not Special.VOID and not _always_returns(statements):
        scope.fail(statements[-1], f"every path must return {returns.type}")
    return lines


def _always_returns(statements: Sequence[ast.stmt]) -> bool:
    match statements:
        case [*_, ast.Return()]:
            return True
        case [*_, ast.If(_, body, orelse)]:
            return _always_returns(body) and _always_returns(orelse)
    return False


def _find_assigned_names(statements: Sequence[ast.stmt]) -> set[str]:
    targets: list[ast.expr] = []
    for node in itertools.chain.from_iterable(map(ast.walk, statements)):
        match node:
            case ast.Assign([ast.Tuple(several)]) | ast.Assign(several):
                targets += several
            case ast.AugAssign(one) | ast.AnnAssign(one) | ast.Call(ast.Attribute(one, "append")):
                targets.append(one)
    owners = (target.value if isinstance(target, ast.Subscript) else target for target in targets)
    return {owner.id for owner in owners if isinstance(owner, ast.Name)}


@dataclass
class _Block:
    scope: Scope
    returns: Returns
    counter: "itertools.count[int]"

    def _nested(self) -> "_Block":
        return replace(self, scope=self.scope.nested())

    def copy_assigned_arguments(self) -> list[str]:
        lines = []
        for name in sorted(
            _find_assigned_names(self.scope.code.statements) & self.scope.names.keys()
        ):
            argument = self.scope.names[name]
            self.scope.usage.note(name, Use.META)
            lines.append(
                self._declare(name, f"own_{name}", argument, self.scope.code.statements[0])
            )
        return lines

    def compile(self, statements: Sequence[ast.stmt]) -> list[str]:
        return [line for statement in statements for line in self._statement(statement)]

    def _statement(self, node: ast.stmt) -> list[str]:
        scope = self.scope
        match node:
            case ast.Return(value):
                return self._return(node, value)
            case ast.Assert(test, message) if message:
                condition = evaluate_as(scope, test, BOOL).operand
                failure = f"!{condition}".removeprefix("!!")
                return [f"if ({failure}) rush::fail({', '.join(self._message(message))});"]
            case ast.Assign([ast.Tuple(targets)], value):
                return self._unpack(targets, value)
            case ast.Assign([target], value):
                return [self._assign(target, evaluate(scope, value))]
            case ast.AnnAssign(target, ast.Name(name), value) if value and name in _ANNOTATIONS:
                return [self._assign(target, evaluate_as(scope, value, _ANNOTATIONS[name]))]
            case ast.AugAssign(target, operator, value):
                combined = ast.copy_location(ast.BinOp(target, operator, value), node)
                return [self._assign(target, evaluate(scope, combined))]
            case ast.Expr(ast.Call(ast.Attribute(ast.Name() as owner, "append"), [value], [])):
                items = evaluate(scope, owner)
                if isinstance(items.type, Type) and items.type.is_list:
                    item = replace(items.type, optional_items=items.type.kind is not Kind.INT).item
                    appended = evaluate_as(scope, value, item).code
                    return [f"{unwrap_optional(items).code}.push_back({appended});"]
            case ast.Expr(ast.Call() as call):
                return [f"{evaluate(scope, call).code};"]
            case ast.If():
                return self._if(node)
            case ast.For(target, iterable, body, []):
                inner = self._nested()
                head = render_loop_head(inner.scope, target, iterable)
                return [*head, *indent_lines(inner.compile(body)), "}"]
            case ast.Delete(names):
                for name_node in names:
                    evaluate(scope, name_node)
                return []
        first_line = ast.unparse(node).partition("\n")[0]
        scope.fail(node, f"the language has no such statement: {first_line}")

    def _return(self, node: ast.stmt, expression: ast.expr | None) -> list[str]:
        returns = self.returns
        if returns.type is Special.VOID:
            return (
                [f"{evaluate(self.scope, expression).code};", "return;"]
                if expression
                else ["return;"]
            )
        if not expression:
            self.scope.fail(node, f"must return {returns.type}")
        if returns.forwards_target and isinstance(expression, ast.IfExp):
            trial = replace(self.scope, usage=Usage())
            if not evaluate(trial, expression.test).is_tensor:
                first, second = ast.Return(expression.body), ast.Return(expression.orelse)
                return self._if(ast.If(expression.test, [first], [second]))
        compiler = Expression(self.scope, "out" if returns.forwards_target else "")
        code = self.scope.as_type(compiler.compile(expression), returns.type, expression).code
        if returns.fills_target and not compiler.wrote_target:
            code = f"rush::to_target(context, out, {code})"
        return [f"return {code};"]

    def _message(self, node: ast.expr) -> list[str]:
        error = "RuntimeError"
        match node:
            case ast.Call(ast.Name(error), [node]) if error not in _ERRORS:
                self.scope.fail(node, format_unknown_name("error", error, _ERRORS))
        parts = [_ERRORS[error]]
        for part in node.values if isinstance(node, ast.JoinedStr) else [node]:
            match part:
                case ast.Constant(str() as text):
                    parts.append(c_string(text))
                case ast.FormattedValue(expression, -1, None):
                    value = unwrap_optional(evaluate(self.scope, expression))
                    if not isinstance(value.type, Type) or value.type.kind in _UNPRINTABLE:
                        self.scope.fail(node, f"a message cannot show {value.type}")
                    parts.append(value.code)
                case _:
                    self.scope.fail(
                        node, "a message is text, or an f-string without format specifiers"
                    )
        return parts

    def _declare(self, name: str, local: str, value: Value, node: ast.AST) -> str:
        if not isinstance(value.type, Type):
            self.scope.fail(node, f"cannot infer the type of '{name}' from {value.type}")
        self.scope.accept(value, value)
        self.scope.names[name] = Value(local, value.type)
        return f"{cpp_type(value.type)} {local} = {value.code};"

    def _assign(self, target: ast.expr, value: Value) -> str:
        if isinstance(target, ast.Name) and target.id not in self.scope.names:
            return self._declare(target.id, c_identifier(target.id), value, target)
        is_item = isinstance(target, ast.Subscript) and not isinstance(target.slice, ast.Slice)
        if not isinstance(target, ast.Name) and not is_item:
            self.scope.fail(target, f"cannot assign to {ast.unparse(target)}")
        destination = evaluate(self.scope, target)
        return f"{destination.code} = {self.scope.as_type(value, destination.type, target).code};"

    def _unpack(self, targets: list[ast.expr], source: ast.expr) -> list[str]:
        def make_temporary(value: Value) -> Value:
            name = f"held_{next(self.counter)}"
            lines.append(self._declare(name, name, value, source))
            return self.scope.names.pop(name)

        lines: list[str] = []
        if not isinstance(source, ast.Tuple):
            items = make_temporary(evaluate(self.scope, source))
            if not isinstance(items.type, Type) or not items.type.is_list:
                self.scope.fail(source, f"cannot unpack {items.type}")
            item = TENSOR if items.type == TENSORS else items.type.item
            values = [Value(f"native::at({items.code}, {i})", item) for i in range(len(targets))]
        elif len(source.elts) != len(targets):
            self.scope.fail(source, f"expected {len(targets)} values")
        else:
            values = [evaluate(self.scope, element) for element in source.elts]
            if not all(isinstance(t, ast.Name) and t.id not in self.scope.names for t in targets):
                values = [make_temporary(value) for value in values]
        return lines + [self._assign(*pair) for pair in zip(targets, values, strict=True)]

    def _if(self, node: ast.If) -> list[str]:
        test = evaluate_as(self.scope, node.test, BOOL).code
        branches = (node.body, node.orelse)
        # A name that each continuing branch gives one type is declared before them.
        outcomes = []
        for branch in branches:
            if not _always_returns(branch):
                trial = self._nested()
                if _find_assigned_names(branch) - self.scope.names.keys():
                    trial.compile(branch)
                outcomes.append(trial.scope.names)
        lines = []
        for name, value in outcomes[0].items() if outcomes else ():
            if name not in self.scope.names and all(o.get(name) == value for o in outcomes):
                assert isinstance(value.type, Type)
                self.scope.names[name] = value
                lines.append(f"{cpp_type(value.type)} {value.code} = {{}};")
        first, second = (indent_lines(self._nested().compile(branch)) for branch in branches)
        return [*lines, f"if ({test}) {{", *first, *["} else {"] * bool(second), *second, "}"]
