"""The nodes of a scalar graph. There are no branches, so loops over a graph vectorize."""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from enum import Enum, auto

from codegen.scalar.types import TypeCategory


class Opcode(Enum):
    """The operands of an operation have one type, apart from the condition of SELECT."""

    CONSTANT = auto()  # `value`, converted to the node's dtype. Never complex.
    LOWEST = auto()  # The minimum of the node's dtype: -inf if it is floating.
    HIGHEST = auto()

    # Variables, identified by `name`. A function's `arguments` say how to load them.
    INPUT = auto()  # An element of a tensor.
    PARAMETER = auto()  # A scalar argument of the op.
    LOCAL = auto()  # A value that the family's loop supplies.

    # On real and complex values. Integers wrap around, and DIVIDE takes none.
    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    DIVIDE = auto()
    NEGATE = auto()

    # On bools and integers. Both operands are always evaluated.
    AND = auto()
    OR = auto()
    XOR = auto()
    NOT = auto()

    # The result is a bool. Only EQUAL takes complex values.
    EQUAL = auto()
    NOT_EQUAL = auto()
    LESS = auto()
    LESS_EQUAL = auto()
    GREATER = auto()
    GREATER_EQUAL = auto()

    SELECT = auto()  # Condition, value if true, value if false. Never complex.
    CALL = auto()  # The primitive `name`.
    NEEDS_SLOW_PATH = auto()  # Whether the fast path of primitive `name` is wrong for the operands.
    FOLD = auto()  # The sum, amax or amin (`name`) of the operand over a row. A pass computes it.


CONSTANT_OPCODES = (Opcode.CONSTANT, Opcode.LOWEST, Opcode.HIGHEST)
VARIABLE_OPCODES = (Opcode.INPUT, Opcode.PARAMETER, Opcode.LOCAL)


@dataclass(frozen=True, eq=False, slots=True)
class Node:
    opcode: Opcode
    type: TypeCategory
    operands: tuple["Node", ...] = ()
    name: str = ""
    value: bool | int | float | None = None
    cost: int = 0  # An estimate, in additions.
    has_slow_path: bool = False  # For CALL: whether the primitive has one for this type.


def sort_topologically(roots: Iterable[Node], boundary: Container[Node] = ()) -> list[Node]:
    """The nodes that `roots` depend on, operands first. Nodes in `boundary` count as leaves."""
    visited: dict[Node, None] = {}

    def visit_node(node: Node) -> None:
        if node not in visited:
            for operand in () if node in boundary else node.operands:
                visit_node(operand)
            visited[node] = None

    for root in roots:
        visit_node(root)
    return list(visited)
