"""TypeScript's spellings for the code in layers/."""

import json
from collections.abc import Mapping, Sequence
from typing import ClassVar

from codegen.layers.definitions import Function, Layer
from codegen.layers.expressions import Bound
from codegen.layers.statements import Statements, retyped
from codegen.layers.values import Arguments, Binding, Value
from codegen.registry.model import EntryPoint
from codegen.registry.signature import BOOL, Kind, Signature, Type

_TYPES = {Kind.INT: "number", Kind.FLOAT: "number", Kind.BOOL: "boolean", Kind.STR: "string"}


def typescript_type(type_: Type) -> str:
    return _TYPES.get(type_.kind, "Tensor") + "[]" * type_.is_list + " | null" * type_.optional


class TypeScriptCode(Statements):
    INDENT = "  "
    END = ";"
    WORDS: ClassVar[Mapping[str, str]] = {
        "None": "null",
        "True": "true",
        "False": "false",
        "inf": "Infinity",
        "not ": "!",
        "and": "&&",
        "or": "||",
        "is": "===",
        "is not": "!==",
        "==": "===",
        "!=": "!==",
    }
    FORMATS: ClassVar[Mapping[str, str]] = {
        "dim": "{}.dim()",
        "numel": "{}.numel()",
        "shape": "{}.shape",
        "size": "{}.shape[{}]!",
        "has_shape": "hasShape({}, {})",
        "is_bool": '({}.dtype === "bool")',
        "is_complex": '{}.dtype.startsWith("complex")',
        "number": "Number({}.item())",
        "sqrt": "Math.sqrt({})",
        "parameter": "emptyParameter({}, placement)",
        "add_parameter": "this.addParameter({}, emptyParameter({}, placement))",
        "filled": "ops.full({}, {}, placement)",
        "counter": 'ops.zeros([], {{ ...placement, dtype: "int64" }})',
        "state": "(state[{}] ??= ops.zeros_like(parameter).keep())",
        "has_state": "(state[{}] !== undefined)",
    }

    def local(self, name: str) -> str:
        return name

    def coerced(self, value: Value, wanted: Type) -> Value:
        if value.type and value.type.optional and not wanted.optional:
            return retyped(value, wanted, f"{value.within(Binding.ATOM)}!")
        return value if value.is_none else retyped(value, wanted)

    def binary(self, left: Value, symbol: str, right: Value, binding: Binding) -> Value:
        if symbol != "//":
            return super().binary(left, symbol, right, binding)
        return Value(f"Math.floor({super().binary(left, '/', right, binding).code})", left.type)

    def item(self, items: Value, index: Value) -> str:
        return f"{super().item(items, index)}!"

    def is_none(self, value: Value, is_negated: bool) -> Value:
        return Value(
            f"{value.code} {'!==' if is_negated else '==='} null", BOOL, Binding.COMPARISON
        )

    def conditional(self, test: Value, yes: Value, no: Value, type_: Type) -> Value:
        code = f"{test.within(Binding.OR)} ? {yes.code} : {no.code}"
        return Value(code, type_, Binding.CONDITIONAL)

    def declare(self, name: str, value: Value) -> str:
        return f"let {name} = {value.code}"

    def unpack(self, names: Sequence[str], value: Value) -> str:
        return f"let [{', '.join(name.strip('_') for name in names).rstrip(', ')}] = {value.code}"

    def if_heading(self, test: Value) -> str:
        return f"if ({test.code})"

    def loop_heading(self, name: str, over: Value) -> str:
        if self.type_of(over).is_list:
            return f"for (const {name} of {over.code})"
        return f"for (let {name} = 0; {name} < {over.code}; {name}++)"

    def several(self, values: Sequence[Value]) -> str:
        return f"[{', '.join(value.code for value in values)}]"

    def listed(self, items: Sequence[Value], type_: Type) -> str:
        return self.several(items)

    def joined(self, left: Value, right: Value) -> str:
        return f"{left.within(Binding.ATOM)}.concat({right.code})"

    def text(self, parts: Sequence[str | Value]) -> str:
        def piece(part: str | Value) -> str:
            if isinstance(part, str):
                return json.dumps(part)[1:-1].replace("`", r"\`").replace("$", r"\$")
            return f"[${{{part.code}}}]" if self.type_of(part).is_list else f"${{{part.code}}}"

        return f"`{''.join(map(piece, parts))}`"

    def refuse(self, message: Sequence[str | Value]) -> str:
        text = self.text([f"{self.owner.name}: ", *message])
        return f'throw new RushlightError("ValueError", {text})'

    def member(self, holder: str, name: str) -> str:
        return f"{holder}.{name}"

    def _invoke(
        self, callee: str, signature: Signature, given: Arguments, bound: Bound, *more: str
    ) -> str:
        codes = {
            a.name: self.coerced(bound[a.name], a.type).code
            for a in signature.arguments
            if a.name in bound
        }
        named = [*(f"{name}: {codes.pop(name)}" for name in given.named), *more]
        options = [f"{{ {', '.join(named)} }}"] * bool(named)
        return f"{callee}({', '.join([*codes.values(), *options])})"

    def call_op(self, entry_point: EntryPoint, given: Arguments, bound: Bound) -> str:
        return self._invoke(f"ops.{entry_point.name}", entry_point.op.signature, given, bound)

    def call_function(self, function: Function, given: Arguments, bound: Bound) -> str:
        is_elsewhere = not function.is_helper and self.owner not in self.definitions.functional
        return self._invoke("F." * is_elsewhere + function.name, function.signature, given, bound)

    def construct(self, layer: Layer, given: Arguments, bound: Bound) -> str:
        placement = ["...placement"] * layer.makes_tensors
        return self._invoke(f"new {layer.name}", layer.signature, given, bound, *placement)

    def call_layer(self, child: Value, takes: Signature, given: Arguments, bound: Bound) -> str:
        return self._invoke(f"{child.code}.forward", takes, given, bound)
