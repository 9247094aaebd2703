"""Go's spellings for the code in layers/."""

import ast
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from codegen.emit import go_types
from codegen.emit.call_shapes import FACTORY_ARGUMENTS
from codegen.emit.go_calls import OPTIONS
from codegen.emit.go_functions import Function as OpFunction
from codegen.emit.go_names import parameter_names
from codegen.emit.go_types import exported
from codegen.layers.definitions import PAIR, Definition, Definitions, Function, Layer
from codegen.layers.expressions import Bound
from codegen.layers.statements import Lines, Statements, retyped
from codegen.layers.values import Arguments, Binding, Value
from codegen.registry.model import EntryPoint, Registry
from codegen.registry.signature import BOOL, FLOAT, INT, Argument, Kind, Signature, Type

# Stands around an arithmetic operator, where gofmt puts spaces only in a shallow expression.
GAP = "\x01"


def qualified(code: str) -> str:
    return re.sub(r"\b(Tensor|Optional|Some)\b", r"torch.\1", code)


def go_type(type_: Type) -> str:
    return "[2]float64" if type_ == PAIR else qualified(go_types.go_type(type_))


def local_name(name: str) -> str:
    return parameter_names([name])[name]


def function_name(function: Function) -> str:
    return local_name(function.name) if function.is_helper else exported(function.name)


def field_type(argument: Argument) -> str:
    """In a struct of options, where the zero value stands for the default."""
    if argument.type == PAIR:
        return "torch.Optional[[2]float64]"
    return qualified(go_types.option_field(argument, "")[0])


def _listed(codes: Iterable[str]) -> str:
    return ", ".join(code.replace(GAP, " ") for code in codes)


def _call(callee: str, arguments: Sequence[str]) -> str:
    return f"{callee}({', '.join(arguments).replace(GAP, ' ' * (len(arguments) == 1))})"


class GoCode(Statements):
    INDENT = "\t"
    WORDS: ClassVar[Mapping[str, str]] = {
        "None": "nil",
        "True": "true",
        "False": "false",
        "inf": "math.Inf(1)",
        "not ": "!",
        "and": "&&",
        "or": "||",
        "is": "==",
        "is not": "!=",
        "//": "/",
    }
    FORMATS: ClassVar[Mapping[str, str]] = {
        "dim": "{}.Dim()",
        "numel": "{}.Numel()",
        "shape": "{}.Shape()",
        "size": "{}.Shape()[{}]",
        "has_shape": "slices.Equal({}.Shape(), {})",
        "is_bool": "isBool({})",
        "is_complex": "{}.IsComplex()",
        "number": "torch.ItemAs[float64]({})",
        "sqrt": "math.Sqrt({})",
        "parameter": "Parameter(torch.Empty({}, nil))",
        "add_parameter": "layer.Weights.add({}, {})",
        "filled": "torch.FullWith({}, float64({}), nil)",
        "counter": "torch.Zeros(nil, torch.NewTensorOptions().Dtype(torch.Long))",
        "state": "state.tensor({}, parameter)",
        "has_state": "state.has({})",
    }

    def __init__(
        self,
        registry: Registry,
        definitions: Definitions,
        owner: Definition,
        ops: Sequence[OpFunction],
    ) -> None:
        super().__init__(registry, definitions, owner)
        self.ops = ops

    def local(self, name: str) -> str:
        return local_name(name)

    def coerced(self, value: Value, wanted: Type) -> Value:
        if value.type is None:
            code = None if go_types.is_nillable(wanted) else f"{go_type(wanted)}{{}}"
            return value if code is None else Value(code, wanted)
        if go_types.is_nillable(value.type) or value.type == wanted:
            return value
        if value.type.optional:
            value = Value(f"{value.code}.Or(0)", value.type.required)
        if wanted.kind is Kind.FLOAT and value.type == INT and not value.is_literal:
            value = Value(f"float64({value.code})", FLOAT)
        if wanted.optional and not go_types.is_nillable(wanted):
            item = f"[{go_type(wanted.required)}]" * (value.is_literal and wanted.required != BOOL)
            return Value(f"torch.Some{item}({value.code})", wanted)
        return retyped(value, wanted)

    def binary(self, left: Value, symbol: str, right: Value, binding: Binding) -> Value:
        def operand(value: Value, least: int) -> str:
            is_deeper = binding >= Binding.COMPARISON and value.binding > binding
            return value.within(least).replace(GAP, "" if is_deeper else GAP)

        operator = (GAP if binding >= Binding.SUM else " ").join(["", self.word(symbol), ""])
        code = operand(left, binding) + operator + operand(right, binding + 1)
        return Value(code, left.type, binding)

    def negated(self, value: Value) -> Value:
        simple = re.fullmatch(r"([\w.()]+) ([=!])= (\w+)", value.code)
        if not simple:
            return super().negated(value)
        code = f"{simple[1]} {'!' if simple[2] == '=' else '='}= {simple[3]}"
        return Value(code, BOOL, Binding.COMPARISON)

    def is_none(self, value: Value, is_negated: bool) -> Value:
        if go_types.is_nillable(self.type_of(value)):
            return Value(
                f"{value.code} {'!=' if is_negated else '=='} nil", BOOL, Binding.COMPARISON
            )
        return Value(f"{'!' * (not is_negated)}{value.code}.IsSome()", BOOL, Binding.UNARY)

    def conditional(self, test: Value, yes: Value, no: Value, type_: Type) -> Value:
        body = f"if {test.code} {{ return {yes.code} }}; return {no.code}"
        return Value(f"func() {go_type(type_)} {{ {body} }}()", type_)

    def store(self, node: ast.expr, wanted: Type | None, write: Callable[[Value], str]) -> Lines:
        if not isinstance(node, ast.IfExp):
            return super().store(node, wanted, write)
        test = self.test(node.test)
        yes, no = (self.store(branch, wanted, write) for branch in (node.body, node.orelse))
        if yes[-1].startswith("return"):
            return self.either(test, yes, []) + no
        return self._choice(test, yes, no, r"(\S+) = \1")

    def initialise(self, target: str, node: ast.expr, type_: Type | None) -> Lines:
        """`store`, to what is still zero."""

        def lines(branch: ast.expr) -> Lines:
            return self.store(branch, type_, lambda value: f"{target} = {value.code}")

        if not isinstance(node, ast.IfExp):
            return lines(node)
        return self._choice(
            self.test(node.test), lines(node.body), lines(node.orelse), r"\S+ = nil"
        )

    def _choice(self, test: Value, yes: Lines, no: Lines, needless: str) -> Lines:
        yes, no = ([] if re.fullmatch(needless, lines[0]) else lines for lines in (yes, no))
        return self.either(test, yes, no) if yes else self.either(self.negated(test), no, [])

    def define(self, name: str, node: ast.expr) -> Lines:
        if not isinstance(node, ast.IfExp):
            return super().define(name, node)
        type_, local = self.type_of(self.value(node)), self.local(name)
        lines = [f"var {local} {go_type(type_)}", *self.initialise(local, node, type_)]
        self.add_variable(name, type_)
        return lines

    def declare(self, name: str, value: Value) -> str:
        is_untyped = value.is_literal and value.type == INT
        return f"{name} := int64({value.code})" if is_untyped else f"{name} := {value.code}"

    def unpack(self, names: Sequence[str], value: Value) -> str:
        return f"{', '.join(names)} := {value.code}"

    def if_heading(self, test: Value) -> str:
        return f"if {test.code}"

    def loop_heading(self, name: str, over: Value) -> str:
        return f"for {'_, ' * self.type_of(over).is_list}{name} := range {over.code}"

    def several(self, values: Sequence[Value]) -> str:
        return ", ".join(value.code for value in values)

    def listed(self, items: Sequence[Value], type_: Type) -> str:
        return f"{go_type(type_)}{{{_listed(item.code for item in items)}}}"

    def joined(self, left: Value, right: Value) -> str:
        return _call("slices.Concat", [left.code, right.code])

    def _format(self, parts: Sequence[str | Value]) -> list[str]:
        pattern = "".join(p.replace("%", "%%") if isinstance(p, str) else "%v" for p in parts)
        return [json.dumps(pattern), *(part.code for part in parts if isinstance(part, Value))]

    def text(self, parts: Sequence[str | Value]) -> str:
        return _call("fmt.Sprintf", self._format(parts))

    def refuse(self, message: Sequence[str | Value]) -> str:
        arguments = ["torch.ValueError", json.dumps(self.owner.name), *self._format(message)]
        return f"panic({_call('check.Errorf', arguments)})"

    def member(self, holder: str, name: str) -> str:
        return f"{holder}.{exported(name)}"

    def _options(self, struct: str, arguments: Iterable[Argument], bound: Bound) -> list[str]:
        fields = []
        for argument in (a for a in arguments if a.name in bound):
            is_wrapped = field_type(argument).startswith("torch.Optional")
            wanted = replace(argument.type, optional=argument.type.optional or is_wrapped)
            value = self.coerced(bound[argument.name], wanted)
            fields.append(f"{exported(argument.name)}: {value.code}")
        return [f"{struct}{{{_listed(fields)}}}"] if fields else []

    def _usual(self, callee: str, struct: str, signature: Signature, bound: Bound) -> str:
        """The required arguments, and then a struct of the others."""
        required = [a for a in signature.arguments if not a.has_default]
        optional = [a for a in signature.arguments if a.has_default]
        values = [self.coerced(bound[a.name], a.type).code for a in required]
        return _call(callee, values + self._options(struct, optional, bound))

    def call_function(self, function: Function, given: Arguments, bound: Bound) -> str:
        is_elsewhere = (self.owner in self.definitions.functional) != (
            function in self.definitions.functional
        )
        name = "F." * is_elsewhere + function_name(function)
        return self._usual(name, f"{name}Options", function.signature, bound)

    def construct(self, layer: Layer, given: Arguments, bound: Bound) -> str:
        return self._usual(f"New{layer.name}", f"{layer.name}Options", layer.signature, bound)

    def call_layer(self, child: Value, takes: Signature, given: Arguments, bound: Bound) -> str:
        has_options = any(a.has_default and a.name in bound for a in takes.arguments)
        method = f"{child.code}.Forward{'With' * has_options}"
        return self._usual(method, f"{takes.name}Inputs", takes, bound)

    def call_op(self, entry_point: EntryPoint, given: Arguments, bound: Bound) -> str:
        arguments = {argument.name: argument for argument in entry_point.arguments}
        for function in (each for each in self.ops if each.entry_point == entry_point):
            call = function.call
            fields = [arguments[field.argument] for field in call.fields]
            plain = {local: arguments[name] for name, local in call.names.items() if name in bound}
            covered = {*call.names, *(a.name for a in fields)}
            covered |= set(FACTORY_ARGUMENTS if call.takes_options else ()) - set(bound)
            places = [p for p in function.parameters if p.name not in (OPTIONS, "optional")]
            if call.is_retyped or not covered >= set(arguments) or len(places) != len(plain):
                continue
            values = [
                self.coerced(bound[plain[p.name].name], plain[p.name].type).code
                + "..." * p.type.startswith("...")
                for p in places
            ]
            struct = f"torch.{function.parameters[-1].type.removeprefix('...')}"
            values += ["nil"] * call.takes_options + self._options(struct, fields, bound)
            return _call(f"torch.{function.name}", values)
        self.fail(f"Go has no call of {entry_point.full_name} with just these arguments")
