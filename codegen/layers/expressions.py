"""Translates expressions. A subclass for each language supplies the spellings."""

import ast
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import ClassVar, NoReturn

from codegen.errors import SourceLocation
from codegen.layers.definitions import Definition, Definitions, Function, Layer
from codegen.layers.values import BUILTINS, Arguments, Binding, Value
from codegen.registry.document import format_unknown_name
from codegen.registry.model import Code, EntryPoint, Form, Registry
from codegen.registry.signature import BOOL, FLOAT, INT, STR, Kind, Signature, Type

Bound = Mapping[str, Value]

_SYMBOLS: dict[type[ast.AST], tuple[str, Binding]] = {
    ast.Or: ("or", Binding.OR),
    ast.And: ("and", Binding.AND),
    ast.Eq: ("==", Binding.COMPARISON),
    ast.NotEq: ("!=", Binding.COMPARISON),
    ast.Is: ("is", Binding.COMPARISON),
    ast.IsNot: ("is not", Binding.COMPARISON),
    ast.Lt: ("<", Binding.COMPARISON),
    ast.LtE: ("<=", Binding.COMPARISON),
    ast.Gt: (">", Binding.COMPARISON),
    ast.GtE: (">=", Binding.COMPARISON),
    ast.Add: ("+", Binding.SUM),
    ast.Sub: ("-", Binding.SUM),
    ast.Mult: ("*", Binding.PRODUCT),
    ast.Div: ("/", Binding.PRODUCT),
    ast.FloorDiv: ("//", Binding.PRODUCT),
    ast.Mod: ("%", Binding.PRODUCT),
}
_LITERAL_TYPES = {bool: BOOL, int: INT, float: FLOAT, str: STR}


class Expressions(ABC):
    # Python's words and symbols that the language spells otherwise.
    WORDS: ClassVar[Mapping[str, str]]
    # A format for each builtin, which takes its arguments in order.
    FORMATS: ClassVar[Mapping[str, str]]

    def __init__(self, registry: Registry, definitions: Definitions, owner: Definition) -> None:
        self.registry, self.definitions, self.owner = registry, definitions, owner
        self.names: dict[str, Value] = {"inf": Value(self.word("inf"), FLOAT)}
        self.location: SourceLocation = owner.location
        self.calls = 0  # How many tensors the code can make, at most.

    @abstractmethod
    def coerced(self, value: Value, wanted: Type) -> Value: ...
    @abstractmethod
    def is_none(self, value: Value, is_negated: bool) -> Value: ...
    @abstractmethod
    def conditional(self, test: Value, yes: Value, no: Value, type_: Type) -> Value: ...
    @abstractmethod
    def listed(self, items: Sequence[Value], type_: Type) -> str: ...
    @abstractmethod
    def joined(self, left: Value, right: Value) -> str: ...
    @abstractmethod
    def text(self, parts: Sequence[str | Value]) -> str: ...
    @abstractmethod
    def member(self, holder: str, name: str) -> str: ...
    @abstractmethod
    def call_op(self, entry_point: EntryPoint, given: Arguments, bound: Bound) -> str: ...
    @abstractmethod
    def call_function(self, function: Function, given: Arguments, bound: Bound) -> str: ...
    @abstractmethod
    def construct(self, layer: Layer, given: Arguments, bound: Bound) -> str: ...
    @abstractmethod
    def call_layer(self, child: Value, takes: Signature, given: Arguments, bound: Bound) -> str: ...

    def word(self, python: str) -> str:
        return self.WORDS.get(python, python)

    def fail(self, cause: str) -> NoReturn:
        self.location.fail(cause)

    def literal(self, value: object) -> Value:
        if value is None:
            return Value(self.word("None"), None)
        type_ = _LITERAL_TYPES.get(type(value)) or self.fail(f"cannot use {value!r}")
        code = self.word(str(value)) if type_ == BOOL else json.dumps(value)
        return Value(code, type_, is_literal=True)

    def binary(self, left: Value, symbol: str, right: Value, binding: Binding) -> Value:
        code = f"{left.within(binding)} {self.word(symbol)} {right.within(binding + 1)}"
        return Value(code, left.type, binding)

    def negated(self, value: Value) -> Value:
        return Value(self.word("not ") + value.within(Binding.ATOM), BOOL, Binding.UNARY)

    def item(self, items: Value, index: Value) -> str:
        return f"{items.within(Binding.ATOM)}[{index.code}]"

    def type_of(self, value: Value) -> Type:
        return value.type or self.fail(f"expected one value, but got {value.code}")

    def expect(self, value: Value, wanted: Type) -> Value:
        if not value.fits(wanted):
            self.fail(f"expected {wanted}, but {value.code} is {value.type}")
        return self.coerced(value, wanted)

    def common_type(self, first: Value, second: Value) -> Type:
        """Where a test for None chooses between two, it is optional only if one is None itself."""
        if first.is_none or second.is_none:
            return replace(self.type_of(second if first.is_none else first), optional=True)
        type_ = self.type_of(second).required
        return type_ if first.fits(type_) else self.type_of(first).required

    def only(self, code: Code) -> ast.expr:
        """The code's one expression."""
        self.location = code.location
        match code.statements:
            case (ast.Return(value=ast.expr() as node),):
                return node
        self.fail("expected one expression here")

    def value(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant():
                return self.literal(node.value)
            case ast.Name(id=name):
                return self.names.get(name) or self.fail(
                    format_unknown_name("name", name, self.names)
                )
            case ast.Attribute():
                return self._attribute(self.value(node.value), node.attr)
            case ast.List(elts=[_, *_]):
                items = [self.value(item) for item in node.elts]
                type_ = Type(self.type_of(items[0]).kind, is_list=True)
                return Value(self.listed([self.expect(i, type_.item) for i in items], type_), type_)
            case ast.Subscript():
                whole, index = self.value(node.value), self.expect(self.value(node.slice), INT)
                return Value(self.item(whole, index), self.type_of(whole).item)
            case ast.JoinedStr():
                return Value(self.text(self.parts(node)), STR)
            case ast.UnaryOp(op=ast.Not()):
                return self.negated(self.test(node.operand))
            case ast.UnaryOp(op=ast.USub()):
                operand = self.value(node.operand)
                code = f"-{operand.within(Binding.ATOM)}"
                return Value(code, operand.type, Binding.UNARY, is_literal=operand.is_literal)
            case ast.BoolOp():
                symbol, binding = _SYMBOLS[type(node.op)]
                tests = (self.test(each) for each in node.values)
                return reduce(lambda a, b: self.binary(a, symbol, b, binding), tests)
            case ast.BinOp() if type(node.op) in _SYMBOLS:
                return self._operate(self.value(node.left), node.op, self.value(node.right))
            case ast.Compare():
                return self._compare(node)
            case ast.IfExp():
                test, yes, no = self.branches(node)
                type_ = self.common_type(yes, no)
                return self.conditional(
                    test, self.expect(yes, type_), self.expect(no, type_), type_
                )
            case ast.Call():
                return self._call(node)
        self.fail(f"cannot translate '{ast.unparse(node)}'")

    def test(self, node: ast.expr) -> Value:
        return self.expect(self.value(node), BOOL)

    def branches(self, node: ast.IfExp) -> tuple[Value, Value, Value]:
        test, before = self.test(node.test), self.calls
        yes = self.value(node.body)
        most, self.calls = self.calls, before
        no = self.value(node.orelse)
        self.calls = max(most, self.calls)
        return test, yes, no

    def parts(self, node: ast.expr) -> list[str | Value]:
        """The pieces of a string or an f-string."""
        return [
            self.value(part.value)
            if isinstance(part, ast.FormattedValue)
            else ast.literal_eval(part)
            for part in (node.values if isinstance(node, ast.JoinedStr) else [node])
        ]

    def _attribute(self, child: Value, name: str) -> Value:
        tensors = [m.name for m in child.layer.members if m.key != "modules"] if child.layer else []
        if name not in tensors:
            self.fail(format_unknown_name("tensor", name, tensors))
        return Value(self.member(child.code, name), Type(Kind.TENSOR, optional=True))

    def _operate(self, left: Value, operator: ast.AST, right: Value) -> Value:
        symbol, binding = _SYMBOLS[type(operator)]
        type_ = FLOAT if symbol == "/" else self.common_type(left, right)
        left, right = self.expect(left, type_), self.expect(right, type_)
        if type_.is_list and symbol == "+":
            return Value(self.joined(left, right), type_)
        if (type_.kind is Kind.TENSOR) != symbol.startswith("is") or type_.is_list:
            self.fail(f"'{symbol}' cannot take {type_}; call an op")
        result = self.binary(left, symbol, right, binding)
        return replace(result, type=BOOL if binding is Binding.COMPARISON else type_)

    def _compare(self, node: ast.Compare) -> Value:
        tests, left = [], self.value(node.left)
        match node.ops, node.comparators:
            case [ast.In()], [ast.Tuple(elts=options)]:
                tests = [self._operate(left, ast.Eq(), self.value(each)) for each in options]
                return reduce(lambda a, b: self.binary(a, "or", b, Binding.OR), tests)
            case [ast.Is() | ast.IsNot() as operator], [ast.Constant(value=None)]:
                if not self.type_of(left).optional:
                    self.fail(f"{ast.unparse(node.left)} cannot be None")
                return self.is_none(left, isinstance(operator, ast.IsNot))
        for comparison, operand in zip(node.ops, node.comparators, strict=True):
            if type(comparison) not in _SYMBOLS:
                self.fail(f"cannot translate '{ast.unparse(node)}'")
            tests.append(self._operate(left, comparison, left := self.value(operand)))
        return reduce(lambda a, b: self.binary(a, "and", b, Binding.AND), tests)

    def _candidates(self, callee: ast.expr) -> list[tuple[Signature, Callable[..., str]]]:
        """What the name can stand for, each with what writes a call of it."""
        name, definitions = ast.unparse(callee), self.definitions
        child = self.names.get(name)
        if child and child.layer:
            takes = child.layer.takes
            return [(takes, lambda *call: self.call_layer(child, takes, *call))]
        for function in (*definitions.functional, *definitions.helpers):
            if name == "F." * (not function.is_helper) + function.name:
                return [(function.signature, partial(self.call_function, function))]
        entry_points = [
            entry_point
            for op_name in (name, name.removesuffix("_"))
            for op in self.registry.overloads.get(op_name, ())
            for entry_point in op.entry_points
            if entry_point.name == name and entry_point.form is not Form.OUT and op.is_public
        ]
        if not entry_points:
            self.fail(format_unknown_name("function", name, [*self.registry.overloads, *BUILTINS]))
        return [(each.op.signature, partial(self.call_op, each)) for each in entry_points]

    def _call(self, node: ast.Call) -> Value:
        named = {keyword.arg or "": self.value(keyword.value) for keyword in node.keywords}
        given, name = Arguments([self.value(a) for a in node.args], named), ast.unparse(node.func)
        layer = next((each for each in self.definitions.layers if each.name == name), None)
        candidates: list[tuple[Signature, Callable[..., str]]]
        if name in BUILTINS:
            candidates = [(BUILTINS[name], partial(self._builtin, BUILTINS[name]))]
        elif layer:
            candidates = [(layer.signature, partial(self.construct, layer))]
        else:
            candidates = self._candidates(node.func)
        for signature, write in candidates:
            if (bound := given.bound_to(signature)) is not None:
                types = tuple(result.type for result in signature.results)
                self.calls += name not in BUILTINS and any(t.kind is Kind.TENSOR for t in types)
                if layer:
                    return Value(write(given, bound), None, layer=layer)
                if len(types) == 1:
                    return Value(write(given, bound), types[0])
                return Value(write(given, bound), None, results=types)
        self.fail(f"the arguments do not fit {' or '.join(s.text for s, _ in candidates)}")

    def _builtin(self, signature: Signature, _: Arguments, bound: Bound) -> str:
        if signature.name not in self.FORMATS:
            self.fail(f"this language has no {signature.name}")
        values = (self.coerced(bound[a.name], a.type) for a in signature.arguments)
        return self.FORMATS[signature.name].format(*(value.code for value in values))
