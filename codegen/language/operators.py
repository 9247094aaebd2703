"""Python's operators on numbers and lists."""

import ast

from codegen.language.scope import Scope
from codegen.language.values import NUMBERS, Special, Value, find_common_type, unwrap_optional
from codegen.registry.signature import BOOL, FLOAT, INT, INTS, SCALAR, Type

SYMBOLS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.MatMult: "@",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.And: "and",
    ast.Or: "or",
    ast.USub: "-x",
    ast.UAdd: "+x",
    ast.Invert: "~x",
    ast.Not: "not",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.In: "in",
    ast.NotIn: "not in",
}


def compile_unary(scope: Scope, node: ast.AST, operator: str, value: Value) -> Value:
    if operator == "not":
        return Value(f"!{scope.as_type(value, BOOL, node).operand}", BOOL)
    if operator != "-x" or value.required_type not in (INT, FLOAT, SCALAR):
        scope.fail(node, f"the operator '{operator}' cannot take {value.type}")
    return Value(f"-{unwrap_optional(value).operand}", value.required_type, is_compound=True)


def compile_arithmetic(
    scope: Scope, node: ast.AST, operator: str, left: Value, right: Value
) -> Value:
    left, right = unwrap_optional(left), unwrap_optional(right)

    def convert_operands(type_: Type) -> list[Value]:
        return [scope.as_type(value, type_, node) for value in (left, right)]

    def call(function: str, type_: Type) -> Value:
        return Value(
            f"{function}({', '.join(value.code for value in convert_operands(type_))})", type_
        )

    if operator == "*" and isinstance(left.type, Type) and left.type.is_list:
        count = scope.as_type(right, INT, node).code
        items = scope.as_type(left, left.type, node).code
        return Value(f"native::repeated({items}, {count})", left.type)
    type_ = find_common_type(left, right)
    if type_ and type_.is_list and operator == "+":
        return call("native::joined", type_)
    if type_ in (BOOL, INT) and operator in ("//", "%"):
        return call(f"native::floor_{'remainder' if operator == '%' else 'quotient'}", INT)
    if type_ in (BOOL, INT, FLOAT) and operator == "**":
        return call("std::pow", FLOAT)
    if type_ and type_ in NUMBERS and operator in ("+", "-", "*", "/"):
        type_ = max(type_, FLOAT if operator == "/" else INT, key=NUMBERS.index)
        return Value(
            f" {operator} ".join(value.operand for value in convert_operands(type_)), type_, True
        )
    scope.fail(node, f"the operator '{operator}' cannot take {left.type} and {right.type}")


def compile_comparison(
    scope: Scope, node: ast.AST, operator: str, left: Value, right: Value
) -> Value:
    if operator.startswith("is"):
        if right.type is not Special.NONE or left.type == left.required_type:
            scope.fail(node, f"'{operator}' compares an optional value with None")
        code = f"!{left.operand}" if operator == "is" else f"static_cast<bool>({left.code})"
        return Value(code, BOOL)
    if operator.endswith("in"):
        items, item = scope.as_type(right, INTS, node), scope.as_type(left, INT, node)
        return Value(f"{'!' * (operator != 'in')}native::contains({items.code}, {item.code})", BOOL)
    is_ordering = operator not in ("==", "!=")
    if is_ordering:
        left, right = unwrap_optional(left), unwrap_optional(right)
    type_ = find_common_type(left, right)
    holds_tensors = type_ and type_.is_list and type_.required != INTS
    if not type_ or holds_tensors or (is_ordering and type_ not in NUMBERS):
        scope.fail(node, f"the operator '{operator}' cannot take {left.type} and {right.type}")
    operands = (scope.as_type(value, type_, node).operand for value in (left, right))
    return Value(f" {operator} ".join(operands), BOOL, is_compound=True)
