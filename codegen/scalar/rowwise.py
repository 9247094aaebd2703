"""Splits a rowwise expression into passes, one for each fold."""

from collections.abc import Mapping

from codegen.scalar.builder import GraphBuilder
from codegen.scalar.functions import Function, Load, Source, extract_function
from codegen.scalar.ir import Pass, RowValue
from codegen.scalar.nodes import Node, Opcode, sort_topologically

# The cost from which storing an operand between passes is cheaper than recomputing it.
_MIN_CACHED_COST = 8
_EXTREMA = {"amax": (Opcode.LOWEST, "maximum"), "amin": (Opcode.HIGHEST, "minimum")}


def split_into_passes(
    builder: GraphBuilder, result: Node, variable_loads: Mapping[Node, Load]
) -> tuple[tuple[Pass, ...], Function]:
    """The passes, and the function that computes an element of `result` after them."""
    nodes = sort_topologically([result])
    folds = [node for node in nodes if node.opcode is Opcode.FOLD]
    invariants = _find_row_invariants(nodes)
    cached_fold = _choose_cached_fold(result, folds)
    loads = dict(variable_loads)

    def allocate_slot(node: Node) -> int:
        loads[node] = Load(Source.ROW_VALUE, len(loads))
        return loads[node].index

    passes = []
    for fold in folds:
        identity, combine = _build_fold_functions(builder, fold)
        operand = extract_function(fold.operands[0], loads)
        slot = allocate_slot(fold)
        row_values = []
        for node, dependencies in invariants.items():
            if node not in loads and fold in dependencies and dependencies <= loads.keys():
                function = extract_function(node, loads)
                row_values.append(RowValue(allocate_slot(node), function))
        is_cached = fold is cached_fold
        if is_cached:
            loads[fold.operands[0]] = Load(Source.CACHED_OPERAND)
        passes.append(
            Pass(slot, fold.type, fold.name, identity, operand, combine, is_cached, (*row_values,))
        )
    return tuple(passes), extract_function(result, loads)


def _find_row_invariants(nodes: list[Node]) -> dict[Node, set[Node]]:
    """The operations to hoist out of the element loops, each with the folds that it depends on."""
    varying: set[Node] = set()
    for node in nodes:
        is_derived = node.opcode is not Opcode.FOLD and not varying.isdisjoint(node.operands)
        if is_derived or node.opcode is Opcode.INPUT:
            varying.add(node)
    consumers = [node for node in nodes if node in varying or node.opcode is Opcode.FOLD]
    hoisted = {nodes[-1], *(operand for node in consumers for operand in node.operands)} - varying
    return {
        node: {other for other in sort_topologically([node]) if other.opcode is Opcode.FOLD}
        for node in nodes
        if node in hoisted and node.opcode is not Opcode.FOLD
    }


def _choose_cached_fold(result: Node, folds: list[Node]) -> Node | None:
    """The last fold whose operand is expensive, is reused by the output loop, and has its type."""
    output_nodes = sort_topologically([result], folds)
    for fold in reversed(folds):
        cost = sum(node.cost for node in sort_topologically(fold.operands, folds))
        if (
            fold.operands[0] in output_nodes
            and fold.type is result.type
            and cost >= _MIN_CACHED_COST
        ):
            return fold
    return None


def _build_fold_functions(builder: GraphBuilder, fold: Node) -> tuple[Function, Function]:
    """The identity and the combining function of `fold`."""
    loads = {
        builder.build_node(Opcode.LOCAL, fold.type, name=source.value): Load(source)
        for source in (Source.LEFT, Source.RIGHT)
    }
    if fold.name == "sum":
        identity, combined = builder.build_cast(0, fold.type), builder.build_binary("+", *loads)
    else:
        limit, primitive = _EXTREMA[fold.name]
        identity, combined = builder.build_limit(limit), builder.build_call(primitive, *loads)
    return extract_function(identity, {}), extract_function(combined, loads)
