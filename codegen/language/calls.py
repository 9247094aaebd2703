"""Chooses among overloads, and writes the call."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from codegen.language.functions import Function, Parameter
from codegen.language.scope import Scope
from codegen.language.values import NUMBERS, Value, convert, render_constant, unwrap_optional
from codegen.registry.model import Family
from codegen.registry.signature import INT, SCALAR, Kind, Type

_DTYPE = Type(Kind.DTYPE)
_LITERAL = re.compile(r"\b\d")
_EMPTY = re.compile(r"^std::optional<\w+>\(\)$")


@dataclass(frozen=True)
class Call:
    node: ast.AST
    description: str  # For messages.
    positional: Sequence[Value]
    keywords: Mapping[str, Value] = field(default_factory=dict)
    target: str = ""  # Where the op should write its result, if it can.


def _bind_arguments(function: Function, call: Call) -> list[Value] | None:
    positional_names = [
        p.name for p in function.parameters if not (p.argument and p.argument.keyword_only)
    ]
    arguments = dict(zip(positional_names, call.positional, strict=False))
    if len(call.positional) > len(positional_names) or arguments.keys() & call.keywords.keys():
        return None
    arguments |= call.keywords
    values = []
    for parameter in function.parameters:
        if parameter.name in arguments:
            values.append(arguments.pop(parameter.name))
        elif parameter.argument and parameter.argument.has_default:
            values.append(render_constant(parameter.argument.default))
        else:
            return None
    return None if arguments else values


def _convert_argument(
    function: Function, parameter: Parameter, value: Value
) -> tuple[int, Value] | None:
    if not function.source and function.name.startswith("is_") and parameter.type == _DTYPE:
        if value.is_tensor:
            return 0, Value(f"{unwrap_optional(value).operand}->dtype", _DTYPE)
        if value.required_type in NUMBERS and (scalar := convert(value, SCALAR)):
            return 0, Value(f"{scalar[1].operand}.dtype()", _DTYPE)
    return convert(value, parameter.type)


def _resolve_overload(
    scope: Scope, candidates: Sequence[Function], call: Call
) -> tuple[Function, list[Value]]:
    best: tuple[int, Function, list[Value], list[Value]] | None = None
    explicit = [*call.positional, *call.keywords.values()]
    for function in candidates:
        values = _bind_arguments(function, call)
        if values is None:
            continue
        cost, passed = 0, []
        for parameter, value in zip(function.parameters, values, strict=True):
            converted = _convert_argument(function, parameter, value)
            if not converted:
                break
            cost += converted[0] if any(value is argument for argument in explicit) else 0
            passed.append(converted[1])
        else:
            if not best or cost < best[0]:
                best = cost, function, values, passed
    if not best:
        arguments = [str(v.type) for v in call.positional]
        arguments += [f"{name}={v.type}" for name, v in call.keywords.items()]
        known = "; ".join(map(str, candidates)) or "no op has it"
        scope.fail(call.node, f"{call.description} cannot take ({', '.join(arguments)}): {known}")
    return best[1], [scope.accept(*pair) for pair in zip(best[2], best[3], strict=True)]


def render_call(scope: Scope, candidates: Sequence[Function], call: Call) -> tuple[Value, bool]:
    """The call's value, and whether it writes to the target."""
    function, values = _resolve_overload(scope, candidates, call)
    scope.usage.functions[function] = None
    codes = ["context"] * function.takes_context + [value.code for value in values]
    if sum(other.cpp_name == function.cpp_name for other in candidates) > 1:
        # C++ must choose the same overload, so a literal has to be of the exact type.
        exact = [
            f"int64_t{{{v.code}}}" if v.type == INT and _LITERAL.search(v.code) else v.code
            for v in values
        ]
        codes[function.takes_context :] = exact
    elif function.source:
        codes = [_EMPTY.sub("{}", code) for code in codes]
    op = function.op
    takes_target = bool(op and op.takes_target)
    if takes_target:
        codes.append(call.target or "{}")
    is_last = takes_target and call.target == "out"
    if op and is_last and op.family is Family.COMPOSITE:
        # It can protect only its own `self` from the write.
        origin_parameters = [
            p.name for p, v in zip(function.parameters, values, strict=True) if v.origin
        ]
        is_last = all(v.origin != "self" for v in values) or origin_parameters[:1] == ["self"]
    if function.source and not is_last and getattr(function.result, "kind", None) is Kind.TENSOR:
        scope.usage.has_inner_ops = True
    code = f"{function.cpp_name}({', '.join(codes)})"
    return Value(code, function.result), takes_target and bool(call.target)
