"""Translates statements. A subclass for each language supplies the spellings."""

import ast
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import ClassVar

from codegen.layers.definitions import Layer, Member, Optimizer
from codegen.layers.expressions import Expressions
from codegen.layers.values import Value
from codegen.registry.model import Code
from codegen.registry.signature import BOOL, INT, TENSOR, TENSORS, Argument, Type

Lines = list[str]


class Statements(Expressions):
    INDENT: ClassVar[str]
    END: ClassVar[str] = ""  # Of a statement.
    HAS_BRACES: ClassVar[bool] = True

    results: tuple[Type, ...] = ()

    @abstractmethod
    def local(self, name: str) -> str:
        """The spelling of a variable."""

    @abstractmethod
    def declare(self, name: str, value: Value) -> str: ...
    @abstractmethod
    def unpack(self, names: Sequence[str], value: Value) -> str: ...
    @abstractmethod
    def if_heading(self, test: Value) -> str: ...
    @abstractmethod
    def loop_heading(self, name: str, over: Value) -> str:
        """`over` is a list, or a count."""

    @abstractmethod
    def refuse(self, message: Sequence[str | Value]) -> str: ...
    @abstractmethod
    def several(self, values: Sequence[Value]) -> str: ...

    def indented(self, lines: Iterable[str]) -> Lines:
        return [self.INDENT + line for line in lines]

    def block(self, heading: str, lines: Lines) -> Lines:
        opening, closing = (" {", ["}"]) if self.HAS_BRACES else (":", [])
        return [heading + opening, *self.indented(lines), *closing]

    def either(self, test: Value, yes: Lines, no: Lines) -> Lines:
        first = self.block(self.if_heading(test), yes)
        if no and self.HAS_BRACES:
            return first[:-1] + self.block("} else", no)
        return first + (self.block("else", no) if no else [])

    def store(self, node: ast.expr, wanted: Type | None, write: Callable[[Value], str]) -> Lines:
        """The lines that hand the expression's value to `write`."""
        value = self.value(node)
        return [write(self.expect(value, wanted) if wanted else value) + self.END]

    def define(self, name: str, node: ast.expr) -> Lines:
        value = self.value(node)
        self.add_variable(name, self.type_of(value))
        return [self.declare(self.local(name), value) + self.END]

    def add_variable(self, name: str, type_: Type) -> None:
        self.names[name] = Value(self.local(name), type_, is_variable=True)

    def add_arguments(self, arguments: Iterable[Argument]) -> None:
        for argument in arguments:
            self.add_variable(argument.name, argument.type)

    def add_settings(self, spell: Callable[[str], str]) -> None:
        self.names |= {a.name: Value(spell(a.name), a.type) for a in self.owner.arguments}
        constants = self.owner.constants if isinstance(self.owner, Layer) else {}
        self.names |= {name: self.value(self.only(code)) for name, code in constants.items()}

    def member_values(self, layer: Layer) -> dict[Member, Value]:
        """Each is computed from the settings alone."""
        return {member: self.value(self.only(member.value)) for member in layer.members}

    def add_members(self, layer: Layer, holder: str, training: str, added: str) -> None:
        """From here on, a member hides the setting of the same name."""
        for member, value in self.member_values(layer).items():
            code = self.member(holder, member.name)
            self.names[member.name] = Value(code, value.type, layer=value.layer)
        self.names["training"] = Value(training, BOOL)
        if layer.build:
            self.names["added_parameters"] = Value(added, TENSORS)

    def add_update_names(self, optimizer: Optimizer) -> None:
        self.names |= {name: Value(name, TENSOR) for name in ("parameter", "grad")}
        if optimizer.counts_steps:
            self.names["step"] = Value("step", INT)

    def lines(self, *codes: Code | None, results: Iterable[Type] = ()) -> Lines:
        self.results, self.calls = tuple(results), 0
        return [line for code in codes if code for line in self._body(code, code.statements)]

    def _body(self, code: Code, statements: Iterable[ast.stmt], **names: Type) -> Lines:
        """A name that is first assigned in a body ends with it."""
        outer, lines = dict(self.names), []
        for name, type_ in names.items():
            self.add_variable(name, type_)
        for statement in statements:
            self.location = code.at(statement)
            lines += self._statement(code, statement)
        self.names = outer
        return lines

    def _statement(self, code: Code, node: ast.stmt) -> Lines:
        match node:
            case ast.Assign(targets=[ast.Name(id=name)]) if name in self.names:
                target = self.names[name]
                if not target.is_variable:
                    self.fail(f"cannot assign to '{name}'")
                return self.store(node.value, target.type, lambda v: f"{target.code} = {v.code}")
            case ast.Assign(targets=[ast.Name(id=name)]):
                return self.define(name, node.value)
            case ast.Assign(targets=[ast.Tuple(elts=targets)]):
                return self._unpack([ast.unparse(each) for each in targets], node.value)
            case ast.Assert(msg=ast.expr() as message):
                refusal = self.refuse(self.parts(message)) + self.END
                return self.either(self.negated(self.test(node.test)), [refusal], [])
            case ast.If():
                test = self.test(node.test)
                return self.either(test, self._body(code, node.body), self._body(code, node.orelse))
            case ast.For(target=ast.Name(id=name), orelse=[]):
                return self._loop(code, name, node)
            case ast.Return(value=ast.expr() as value) if self.results:
                return self._return(value)
            case ast.Expr(value=ast.Call() as call) | ast.Return(value=ast.Call() as call):
                return [self.value(call).code + self.END]
        self.fail(f"cannot translate '{ast.unparse(node)}'")

    def _unpack(self, names: list[str], node: ast.expr) -> Lines:
        value = self.value(node)
        if len(value.results or ()) != len(names) or self.names.keys() & names:
            self.fail("expected a new name for each result")
        for name, type_ in zip(names, value.results or (), strict=True):
            if name != "_":
                self.add_variable(name, type_)
        return [self.unpack([n if n == "_" else self.local(n) for n in names], value) + self.END]

    def _loop(self, code: Code, name: str, node: ast.For) -> Lines:
        match node.iter:
            case ast.Call(func=ast.Name(id="range"), args=[count]):
                over = self.expect(self.value(count), INT)
            case _:
                over = self.expect(self.value(node.iter), TENSORS)
        body = self._body(code, node.body, **{name: self.type_of(over).item})
        return self.block(self.loop_heading(self.local(name), over), body)

    def _return(self, node: ast.expr) -> Lines:
        if len(self.results) == 1:
            return self.store(node, self.results[0], lambda value: f"return {value.code}")
        if isinstance(node, ast.Tuple) and len(node.elts) == len(self.results):
            pairs = zip(node.elts, self.results, strict=True)
            values = [self.expect(self.value(item), type_) for item, type_ in pairs]
            return [f"return {self.several(values)}{self.END}"]
        value = self.value(node)
        if value.results != self.results:
            self.fail(f"expected {len(self.results)} results")
        return [f"return {value.code}{self.END}"]


def retyped(value: Value, type_: Type, code: str | None = None) -> Value:
    """The value as another type. New code must be an atom."""
    return replace(value, type=type_) if code is None else Value(code, type_)
