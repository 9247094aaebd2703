"""Expressions. An operator on tensors calls the op that the registry gives for its symbol."""

import ast
import math
from dataclasses import replace

from codegen.emit.c_abi import c_identifier
from codegen.emit.cpp import cpp_type
from codegen.language.calls import Call, render_call
from codegen.language.operators import (
    SYMBOLS,
    compile_arithmetic,
    compile_comparison,
    compile_unary,
)
from codegen.language.scope import Scope, Use
from codegen.language.values import (
    Special,
    Value,
    find_common_type,
    find_symbol,
    render_constant,
    unwrap_optional,
)
from codegen.registry.document import format_unknown_name
from codegen.registry.signature import BOOL, FLOAT, INT, INTS, TENSOR, TENSORS, Kind, Type

_CONSTANTS = {
    "inf": render_constant(math.inf),
    "pi": render_constant(math.pi),
    "e": render_constant(math.e),
    "nan": Value('std::nan("")', FLOAT),
}


class Expression:
    """Compiles one expression. Its outermost op writes to `target`, if it can."""

    def __init__(self, scope: Scope, target: str = "") -> None:
        self.scope = scope
        self.target = target
        self.wrote_target = False

    def compile(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(bool() | int() | float() | str() | None as literal):
                if isinstance(literal, int) and literal >= 2**63:
                    self.scope.fail(node, f"{literal} does not fit in an int")
                return render_constant(literal)
            case ast.Name(name):
                return self._name(node, name)
            case ast.Attribute(owner, name):
                return self._call_named(node, name, [self._inner(owner)], {})
            case ast.Call():
                return self._call(node)
            case ast.BinOp(left, operator, right):
                return self._binary(node, SYMBOLS[type(operator)], *map(self._inner, (left, right)))
            case ast.UnaryOp(operator, operand):
                value, sign = self._inner(operand), SYMBOLS[type(operator)]
                if value.is_tensor:
                    return self._operator(node, sign, value)
                return compile_unary(self.scope, node, sign, value)
            case ast.Compare():
                return self._compare(node)
            case ast.BoolOp(operator, operands):
                return self._join(node, SYMBOLS[type(operator)], [*map(self._inner, operands)])
            case ast.IfExp(test, body, orelse):
                return self._conditional(node, *map(self._inner, (test, body, orelse)))
            case ast.List(items) | ast.Tuple(items):
                return self._list(node, [*map(self._inner, items)])
            case ast.ListComp(item, [loop]):
                return self._comprehension(item, loop)
            case ast.Subscript(owner, index):
                return self._subscript(node, unwrap_optional(self._inner(owner)), index)
        self.scope.fail(node, f"the language has no such expression: {ast.unparse(node)}")

    def _inner(self, node: ast.expr) -> Value:
        return evaluate(self.scope, node)

    def _name(self, node: ast.expr, name: str) -> Value:
        value = self.scope.names.get(name) or _CONSTANTS.get(name) or find_symbol(name)
        if not value:
            self.scope.fail(node, format_unknown_name("name", name, self.scope.names))
        if value.origin:
            self.scope.usage.note(value.origin, Use.META)
        return value

    def _call(self, node: ast.Call) -> Value:
        keywords = {k.arg: self._inner(k.value) for k in node.keywords if k.arg}
        if len(keywords) != len(node.keywords):
            self.scope.fail(node, "keyword arguments must be explicit and unique")
        positional = [*map(self._inner, node.args)]
        return self._call_named(node, ast.unparse(node.func), positional, keywords)

    def _call_named(
        self, node: ast.expr, name: str, positional: list[Value], keywords: dict[str, Value]
    ) -> Value:
        library, caller = self.scope.library, self.scope.code.location.path
        call = Call(node, f"'{name}'", positional, keywords, self.target)
        if candidates := library.find_functions(name, caller):
            value, self.wrote_target = render_call(self.scope, candidates, call)
            return value
        stem, dot, overload = name.partition(".")
        in_place_candidates = [
            function
            for function in library.find_functions(stem.removesuffix("_") + dot + overload, caller)
            if function.op and function.op.can_overwrite_self
        ]
        if not in_place_candidates:
            self.scope.fail(node, library.describe_unknown(name, caller))
        return render_call(self.scope, in_place_candidates, replace(call, target="Target::self()"))[
            0
        ]

    def _operator(self, node: ast.expr, sign: str, *operands: Value) -> Value:
        call = Call(node, f"the operator '{sign}'", operands, target=self.target)
        candidates = self.scope.library.for_operator(sign)
        value, self.wrote_target = render_call(self.scope, candidates, call)
        return value

    def _binary(self, node: ast.expr, sign: str, left: Value, right: Value) -> Value:
        if left.is_tensor or right.is_tensor:
            return self._operator(node, sign, left, right)
        return compile_arithmetic(self.scope, node, sign, left, right)

    def _compare(self, node: ast.Compare) -> Value:
        operands = [*map(self._inner, (node.left, *node.comparators))]
        comparer = self if len(node.ops) == 1 else Expression(self.scope)
        parts = []
        for operator, left, right in zip(node.ops, operands, operands[1:], strict=False):
            sign = SYMBOLS[type(operator)]
            if (left.is_tensor or right.is_tensor) and not sign.startswith("is"):
                parts.append(comparer._operator(node, sign, left, right))
            else:
                parts.append(compile_comparison(self.scope, node, sign, left, right))
        return self._join(node, "and", parts)

    def _join(self, node: ast.expr, word: str, values: list[Value]) -> Value:
        if len(values) == 1:
            return values[0]
        if any(value.is_tensor for value in values):
            earlier = Expression(self.scope)._join(node, word, values[:-1])
            return self._operator(node, word, earlier, values[-1])
        operands = (self.scope.as_type(value, BOOL, node).operand for value in values)
        return Value((" && " if word == "and" else " || ").join(operands), BOOL, is_compound=True)

    def _conditional(self, node: ast.expr, test: Value, first: Value, second: Value) -> Value:
        if test.is_tensor:
            return self._operator(node, "if", test, first, second)
        type_ = find_common_type(first, second)
        if not type_:
            self.scope.fail(node, f"one branch gives {first.type}, and the other {second.type}")
        first, second = (self.scope.as_type(value, type_, node) for value in (first, second))
        test = self.scope.as_type(test, BOOL, node)
        return Value(f"{test.operand} ? {first.operand} : {second.operand}", type_, True)

    def _list(self, node: ast.expr, items: list[Value]) -> Value:
        if not items:
            return Value("", Special.EMPTY_LIST)
        type_ = _get_list_type(items)
        codes = (self.scope.as_type(item, type_.item, node).code for item in items)
        return Value(f"{cpp_type(type_)}{{{', '.join(codes)}}}", type_)

    def _comprehension(self, item: ast.expr, loop: ast.comprehension) -> Value:
        inner = self.scope.nested()
        head = render_loop_head(inner, loop.target, loop.iter)
        tests = "".join(f"if ({evaluate_as(inner, test, BOOL).code}) " for test in loop.ifs)
        value = evaluate(inner, item)
        type_ = _get_list_type([value])
        append = f"list_.push_back({inner.as_type(value, type_.item, item).code});"
        body = f"{cpp_type(type_)} list_; {' '.join(head)} {tests}{append} }} return list_;"
        return Value(f"[&] {{ {body} }}()", type_)

    def _subscript(self, node: ast.expr, owner: Value, index: ast.expr) -> Value:
        if not isinstance(owner.type, Type) or not owner.type.is_list:
            self.scope.fail(node, f"only a list has items, not {owner.type}")
        if not isinstance(index, ast.Slice):
            position = evaluate_as(self.scope, index, INT).code
            return Value(
                f"native::at({owner.code}, {position})", owner.type.item, False, owner.origin
            )
        if index.step:
            self.scope.fail(node, "a slice cannot have a step")
        start = evaluate_as(self.scope, index.lower, INT).code if index.lower else "0"
        stop = evaluate_as(self.scope, index.upper, INT).code if index.upper else "INT64_MAX"
        return replace(owner, code=f"native::sliced({owner.code}, {start}, {stop})")


def _get_list_type(items: list[Value]) -> Type:
    if not any(item.is_tensor or item.type is Special.NONE for item in items):
        return INTS
    kind = Kind.META if any(getattr(i.type, "kind", 0) is Kind.META for i in items) else Kind.TENSOR
    has_optional_items = any(
        item.type is Special.NONE or item.type != item.required_type for item in items
    )
    return replace(TENSORS, kind=kind, optional_items=has_optional_items)


def evaluate(scope: Scope, node: ast.expr) -> Value:
    return Expression(scope).compile(node)


def evaluate_as(scope: Scope, node: ast.expr, expected: Type | Special) -> Value:
    value = evaluate(scope, node)
    if expected == BOOL and value.type == TENSOR:
        scope.fail(node, "a tensor cannot be a condition; use 'a if tensor else b', or item()")
    return scope.as_type(value, expected, node)


def render_loop_head(scope: Scope, target: ast.expr, iterable: ast.expr) -> list[str]:
    """The lines that open a loop, up to its body. Adds the loop's names to the scope."""

    def declare(name: str, type_: Type, origin: str = "") -> str:
        local = c_identifier(name) + "_" * (name in scope.names)
        while any(value.code == local for value in scope.names.values()):
            local += "_"
        scope.names[name] = Value(local, type_, origin=origin)
        return local

    def render_range_declaration(name: str, node: ast.expr) -> str:
        items = unwrap_optional(evaluate(scope, node))
        if not isinstance(items.type, Type) or not items.type.is_list:
            scope.fail(node, f"cannot loop over {items.type}")
        item = items.type.item
        # The loop runs over a copy, which its body cannot change.
        copy = f"{cpp_type(items.type)}({items.code})"
        return f"{cpp_type(item)} {declare(name, item, items.origin)} : {copy}"

    match target, iterable:
        case ast.Name(name), ast.Call(ast.Name("range"), [_] | [_, _] as bounds, []):
            *first, stop = (evaluate_as(scope, bound, INT).code for bound in bounds)
            i, start = declare(name, INT), "".join(first) or "0"
            return [f"for (int64_t {i} = {start}, {i}_end = {stop}; {i} < {i}_end; ++{i}) {{"]
        case ast.Name(name), _:
            return [f"for ({render_range_declaration(name, iterable)}) {{"]
        case ast.Tuple([ast.Name(position), ast.Name(name)]), ast.Call(
            ast.Name("enumerate"), [items]
        ):
            loop, i = render_range_declaration(name, items), declare(position, INT)
            return [f"for (int64_t {i} = -1; {loop}) {{", f"  ++{i};"]
    scope.fail(target, "a loop takes one name, or two with enumerate()")
