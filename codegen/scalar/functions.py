"""Functions: the parts of a scalar graph that a kernel's loops evaluate."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum

from codegen.scalar.nodes import VARIABLE_OPCODES, Node, Opcode, sort_topologically


class Source(Enum):
    """Where an argument comes from. From POSITION to TOTAL, the values are the registry's names."""

    INPUT = "input"  # The current element of `Body.input_types[index]`.
    PARAMETER = "parameter"  # `Kernel.parameters[index]`.
    POSITION = "position"  # The element's linear index.
    COUNT = "count"  # The number of elements that are folded.
    LEFT = "a"  # The earlier operand of a fold step.
    RIGHT = "b"  # The later one.
    TOTAL = "total"  # The result of a reduction's fold.
    ROW_VALUE = "row_value"  # What an earlier pass stored in slot `index`.
    CACHED_OPERAND = "cached_operand"  # The operand of the pass that has `caches_operand`.


@dataclass(frozen=True)
class Load:
    source: Source
    index: int = 0


@dataclass(frozen=True, eq=False)
class Function:
    """Straight-line code: load `arguments`, evaluate `operations` in order, return `result`."""

    arguments: Mapping[Node, Load]
    operations: tuple[Node, ...]  # Constants included; never a variable or a FOLD.
    result: Node
    uses_slow_paths: bool  # If false, a CALL may take the fast path unconditionally.

    @property
    def cost(self) -> int:
        return sum(node.cost for node in self.operations)


def extract_function(
    result: Node, loads: Mapping[Node, Load], uses_slow_paths: bool = True
) -> Function:
    """The function that computes `result`. Its arguments are the `loads` that it depends on."""
    nodes = sort_topologically([result], loads)
    used = set(nodes)
    operations = tuple(node for node in nodes if node not in loads)
    assert not any(node.opcode in (*VARIABLE_OPCODES, Opcode.FOLD) for node in operations)
    arguments = {node: load for node, load in loads.items() if node in used}
    return Function(arguments, operations, result, uses_slow_paths)
