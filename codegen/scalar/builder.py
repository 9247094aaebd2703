"""Builds typed nodes: promotion, type errors and common subexpression elimination."""

import math

from codegen.scalar.nodes import Node, Opcode
from codegen.scalar.primitives import PRIMITIVES
from codegen.scalar.types import INEXACT_CATEGORIES, TypeCategory, get_type_category

Literal = bool | int | float | complex
Value = Node | Literal

BOOL, REAL, COMPLEX = TypeCategory

_OPERATOR_OPCODES = {
    "+": Opcode.ADD,
    "-": Opcode.SUBTRACT,
    "*": Opcode.MULTIPLY,
    "/": Opcode.DIVIDE,
    "&": Opcode.AND,
    "|": Opcode.OR,
    "^": Opcode.XOR,
    "==": Opcode.EQUAL,
    "!=": Opcode.NOT_EQUAL,
    "<": Opcode.LESS,
    "<=": Opcode.LESS_EQUAL,
    ">": Opcode.GREATER,
    ">=": Opcode.GREATER_EQUAL,
}
_BOOL_OPERATORS = {"+": "|", "*": "&", "&": "&", "|": "|", "^": "^"}
_OPERATOR_PRIMITIVES = {
    "//": "floor_div",
    "%": "remainder",
    "<<": "shift_left",
    ">>": "shift_right",
}
_COMPLEX_OPERATOR_PRIMITIVES = {"+": "add", "-": "sub", "*": "mul", "/": "div"}
# These primitives are the complex forms of opcodes.
PRIMITIVE_OPCODES = {
    "add": Opcode.ADD,
    "sub": Opcode.SUBTRACT,
    "mul": Opcode.MULTIPLY,
    "div": Opcode.DIVIDE,
    "neg": Opcode.NEGATE,
    "eq": Opcode.EQUAL,
}
# The cost of a complex math function, relative to the real one.
_COMPLEX_COST_FACTOR = 8


class ScalarError(Exception):
    """An invalid element expression. The compiler adds the source location."""


class GraphBuilder:
    """Builds nodes for one dtype category. Equal computations are the same node."""

    def __init__(self, dtype_category: str) -> None:
        self.dtype_category = dtype_category
        self.type = get_type_category(dtype_category)
        self.real_type = min(self.type, REAL)
        self.is_inexact = dtype_category in INEXACT_CATEGORIES
        self._nodes: dict[tuple[object, ...], Node] = {}

    def build_node(
        self,
        opcode: Opcode,
        type_: TypeCategory,
        *operands: Node,
        name: str = "",
        value: bool | int | float | None = None,
        cost: int = 0,
        has_slow_path: bool = False,
    ) -> Node:
        # Unlike ==, repr separates -0.0 from 0.0 and equates NaNs.
        key = (opcode, type_, operands, name, repr(value))
        node = self._nodes.get(key)
        if node is None:
            node = Node(opcode, type_, operands, name, value, cost, has_slow_path)
            self._nodes[key] = node
        return node

    def get_common_type(self, *values: Value) -> TypeCategory:
        """The promoted type of `values`. An int or float literal has the kernel's real type."""
        literal_types = {bool: BOOL, complex: COMPLEX}
        return max(
            value.type
            if isinstance(value, Node)
            else literal_types.get(type(value), self.real_type)
            for value in values
        )

    def get_dtype_category(self, value: Value) -> str:
        if isinstance(value, Node):
            real_category = "floating" if self.is_inexact else self.dtype_category
            return ("bool", real_category, "complex")[value.type]
        return {bool: "bool", int: "integer", float: "floating"}.get(type(value), "complex")

    def build_cast(self, value: Value, type_: TypeCategory) -> Node:
        if not isinstance(value, Node):
            return self._build_constant(value, type_)
        if value.type == type_:
            return value
        if type_ is BOOL:
            return self.build_comparison("!=", value, 0)
        if type_ is COMPLEX:
            return self.build_call("complex", self.build_cast(value, REAL), 0)
        if value.type is COMPLEX:
            raise ScalarError("expected a real value, but got a complex one; use real()")
        return self.build_select(value, 1, 0)

    def build_numeric_cast(self, value: Value) -> Node:
        """Converts a bool to the kernel's real type, and leaves other types unchanged."""
        return self.build_cast(value, max(self.get_common_type(value), self.real_type))

    def _build_constant(self, value: Literal, type_: TypeCategory) -> Node:
        if type_ is BOOL:
            return self.build_node(Opcode.CONSTANT, type_, value=bool(value))
        if type_ is COMPLEX:
            return self.build_call("complex", value.real, value.imag)
        if isinstance(value, complex):
            raise ScalarError(f"expected a real value, but {value} is complex")
        if self.is_inexact:
            value = math.nan if math.isnan(value) else float(value)
        elif math.isfinite(value) and value == int(value) and abs(value) < 2**63:
            value = int(value)
        else:
            raise ScalarError(f"{value} is not an integer; limit 'dtypes' or set 'promote'")
        return self.build_node(Opcode.CONSTANT, type_, value=value)

    def build_limit(self, opcode: Opcode) -> Node:
        return self.build_node(opcode, self.real_type)

    def _promote_values(self, *values: Value, min_type: TypeCategory = BOOL) -> list[Node]:
        type_ = max(self.get_common_type(*values), min_type)
        return [self.build_cast(value, type_) for value in values]

    def _build_parts(self, value: Value) -> tuple[Node, Node]:
        return self.build_call("real", value), self.build_call("imag", value)

    def build_select(self, condition: Node, if_true: Value, if_false: Value) -> Node:
        a, b = self._promote_values(if_true, if_false)
        if a is b:
            return a
        if a.type is not COMPLEX:
            return self.build_node(Opcode.SELECT, a.type, condition, a, b, cost=1)
        parts = zip(self._build_parts(a), self._build_parts(b), strict=True)
        return self.build_call("complex", *(self.build_select(condition, *pair) for pair in parts))

    def build_logical_not(self, value: Node) -> Node:
        return self.build_node(Opcode.NOT, BOOL, self.build_cast(value, BOOL))

    def build_negation(self, value: Node) -> Node:
        if value.type is COMPLEX:
            return self.build_call("neg", value)
        if self.dtype_category == "bool":
            raise ScalarError("unary '-' is not defined for bool dtypes; limit 'dtypes'")
        return self.build_node(Opcode.NEGATE, REAL, self.build_cast(value, REAL), cost=1)

    def build_bitwise_not(self, value: Node) -> Node:
        if value.type is BOOL:
            return self.build_logical_not(value)
        if self.is_inexact:
            raise ScalarError(
                f"'~' is not defined for {self.dtype_category} dtypes; limit 'dtypes'"
            )
        return self.build_node(Opcode.NOT, REAL, value, cost=1)

    def build_comparison(self, symbol: str, left: Value, right: Value) -> Node:
        a, b = self._promote_values(left, right)
        if a.type is not COMPLEX:
            return self.build_node(_OPERATOR_OPCODES[symbol], BOOL, a, b, cost=1)
        if symbol not in ("==", "!="):
            raise ScalarError(f"'{symbol}' is not defined for complex dtypes; limit 'dtypes'")
        equal = self.build_call("eq", a, b)
        return equal if symbol == "==" else self.build_logical_not(equal)

    def build_binary(self, symbol: str, left: Value, right: Value) -> Node:
        if symbol == "**":
            return self._build_power(left, right)
        if symbol in _OPERATOR_PRIMITIVES:
            return self.build_call(_OPERATOR_PRIMITIVES[symbol], left, right)
        is_bitwise = symbol in "&|^"
        if self.get_common_type(left, right) is COMPLEX and not is_bitwise:
            return self._build_complex_binary(symbol, left, right)
        a, b = self._promote_values(left, right, min_type=BOOL if is_bitwise else self.real_type)
        if a.type is BOOL and symbol in _BOOL_OPERATORS:
            symbol = _BOOL_OPERATORS[symbol]
        elif a.type is BOOL or (is_bitwise if self.is_inexact else symbol == "/"):
            raise ScalarError(
                f"'{symbol}' is not defined for {self.dtype_category} dtypes; "
                "limit 'dtypes' or set 'promote'"
            )
        cost = 3 if symbol == "/" else 1
        return self.build_node(_OPERATOR_OPCODES[symbol], a.type, a, b, cost=cost)

    def _build_complex_binary(self, symbol: str, left: Value, right: Value) -> Node:
        if symbol == "*" and self.get_common_type(left) is not COMPLEX:
            left, right = right, left
        if symbol in "*/" and self.get_common_type(right) is not COMPLEX:
            parts = (self.build_binary(symbol, part, right) for part in self._build_parts(left))
            return self.build_call("complex", *parts)
        return self.build_call(_COMPLEX_OPERATOR_PRIMITIVES[symbol], left, right)

    def _build_power(self, base: Value, exponent: Value) -> Node:
        if type(exponent) is int and 2 <= exponent <= 4:
            factor = base if exponent < 4 else self.build_binary("*", base, base)
            square = self.build_binary("*", factor, factor)
            return self.build_binary("*", square, base) if exponent == 3 else square
        return self.build_call("pow", base, exponent)

    def build_call(self, name: str, *values: Value) -> Node:
        primitive = PRIMITIVES[name]
        if len(values) != primitive.args:
            raise ScalarError(f"'{name}' takes {primitive.args} arguments, but got {len(values)}")
        min_type = BOOL if "bool" in primitive.types else self.real_type
        operands = self._promote_values(*values, min_type=min_type)
        type_, category = operands[0].type, self.get_dtype_category(operands[0])
        if category not in primitive.types:
            raise ScalarError(
                f"'{name}' is not defined for {category} dtypes; limit 'dtypes' or set 'promote'"
            )
        if name in ("conj", "real") and type_ is not COMPLEX:
            return operands[0]
        result_types = {"bool": BOOL, "real": min(type_, REAL), "complex": COMPLEX}
        is_complex_math = type_ is COMPLEX and primitive.cost > 1 and "floating" in primitive.types
        return self.build_node(
            PRIMITIVE_OPCODES.get(name, Opcode.CALL),
            result_types.get(primitive.result, type_),
            *operands,
            name="" if name in PRIMITIVE_OPCODES else name,
            cost=primitive.cost * (_COMPLEX_COST_FACTOR if is_complex_math else 1),
            has_slow_path=primitive.slow_path and category == "floating",
        )

    def build_slow_path_test(self, call: Node) -> Node:
        return self.build_node(Opcode.NEEDS_SLOW_PATH, BOOL, *call.operands, name=call.name, cost=1)
