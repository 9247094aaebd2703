"""A NumPy target for the scalar IR. Like a renderer, it reads only the IR."""

import math
from functools import reduce

import numpy as np

from codegen.scalar.functions import Load, Source
from codegen.scalar.nodes import Opcode
from codegen.scalar.types import COMPUTE_DTYPES

# The fast paths of this target are valid up to this magnitude, and give NaN beyond it.
FAST_PATH_LIMIT = 1e4

OPERATIONS = {
    Opcode.ADD: np.add,
    Opcode.SUBTRACT: np.subtract,
    Opcode.MULTIPLY: np.multiply,
    Opcode.DIVIDE: np.divide,
    Opcode.NEGATE: np.negative,
    Opcode.AND: np.bitwise_and,
    Opcode.OR: np.bitwise_or,
    Opcode.XOR: np.bitwise_xor,
    Opcode.NOT: np.invert,
    Opcode.EQUAL: np.equal,
    Opcode.NOT_EQUAL: np.not_equal,
    Opcode.LESS: np.less,
    Opcode.LESS_EQUAL: np.less_equal,
    Opcode.GREATER: np.greater,
    Opcode.GREATER_EQUAL: np.greater_equal,
    Opcode.SELECT: np.where,
    Opcode.NEEDS_SLOW_PATH: lambda first, *_: np.abs(first) > FAST_PATH_LIMIT,
}
# NumPy has the other primitives under their own names.
PRIMITIVES = {
    "complex": lambda real, imag: np.vectorize(complex)(real, imag),
    "erf": np.vectorize(math.erf),
    "erfc": np.vectorize(math.erfc),
    "floor_div": np.floor_divide,
    "fma": lambda a, b, c: a * b + c,
    "shift_left": np.left_shift,
    "shift_right": np.right_shift,
    "trunc_div": lambda a, b: np.trunc(a / b),
}


class KernelAssertionError(Exception):
    """Its argument is the kernel's `Assertion`."""


def get_limits(dtype):
    if dtype.category == "integer":
        return np.iinfo(dtype.name).min, np.iinfo(dtype.name).max
    return (False, True) if dtype.category == "bool" else (-np.inf, np.inf)


def evaluate_function(function, dtype, loads):
    values = {
        node: np.asarray(loads[load]).astype(dtype.resolve_type(node.type).name)
        for node, load in function.arguments.items()
    }
    for node in function.operations:
        operands = [values[operand] for operand in node.operands]
        node_dtype = dtype.resolve_type(node.type)
        match node.opcode:
            case Opcode.CONSTANT:
                value = node.value
            case Opcode.LOWEST | Opcode.HIGHEST:
                value = get_limits(node_dtype)[node.opcode is Opcode.HIGHEST]
            case Opcode.CALL:
                value = (PRIMITIVES.get(node.name) or getattr(np, node.name))(*operands)
                if node.has_slow_path and not function.uses_slow_paths:
                    value = np.where(OPERATIONS[Opcode.NEEDS_SLOW_PATH](*operands), np.nan, value)
            case opcode:
                value = OPERATIONS[opcode](*operands)
        values[node] = np.asarray(value).astype(node_dtype.name)
    return values[function.result]


def evaluate_step(function, dtype, loads, left, right):
    operands = {Load(Source.LEFT): left, Load(Source.RIGHT): right}
    return evaluate_function(function, dtype, loads | operands)


def run_pointwise(kernel, body, dtype, loads, count):
    for check in body.checks:
        if evaluate_function(check.fails, dtype, loads).any():
            raise KernelAssertionError(kernel.assertions[check.assertion_index])
    function = body.value
    if body.fast_path and not evaluate_function(body.fast_path.needs_slow_path, dtype, loads).any():
        function = body.fast_path.value
    return np.broadcast_to(evaluate_function(function, dtype, loads), count)


def run_reduction(kernel, body, dtype, loads, count):
    total, best_index = evaluate_function(body.identity, dtype, loads), 0
    for index, item in enumerate(np.broadcast_to(evaluate_function(body.map, dtype, loads), count)):
        if body.combine:
            total = evaluate_step(body.combine, dtype, loads, total, item)
        elif evaluate_step(body.prefer, dtype, loads, total, item):
            total, best_index = item, index
    if body.finish:
        total = evaluate_function(body.finish, dtype, loads | {Load(Source.TOTAL): total})
    return (total, best_index) if kernel.returns_indices else total


def run_scan(kernel, body, dtype, loads, count):
    totals = [evaluate_function(body.identity, dtype.scan_dtype, loads)]
    for item in evaluate_function(body.map, dtype, loads):
        totals.append(evaluate_step(body.combine, dtype.scan_dtype, loads, totals[-1], item))
    return np.array(totals[1:], dtype.name)


def run_rowwise(kernel, body, dtype, loads, count):
    for pass_ in body.passes:
        operand = np.broadcast_to(evaluate_function(pass_.operand, dtype, loads), count)
        if pass_.caches_operand:
            loads[Load(Source.CACHED_OPERAND)] = operand
        loads[Load(Source.ROW_VALUE, pass_.slot)] = reduce(
            lambda a, b, combine=pass_.combine: evaluate_step(combine, dtype, {}, a, b),
            operand,
            evaluate_function(pass_.identity, dtype, {}),
        )
        for row_value in pass_.row_values:
            value = evaluate_function(row_value.function, dtype, loads)
            loads[Load(Source.ROW_VALUE, row_value.slot)] = value
    return np.broadcast_to(evaluate_function(body.value, dtype, loads), count)


RUNNERS = {
    "pointwise": run_pointwise,
    "reduction": run_reduction,
    "scan": run_scan,
    "rowwise": run_rowwise,
}


def run_kernel(kernel, dtype_name, arguments):
    """Runs `kernel` on one row. `arguments` has a list for each tensor, and omits None."""
    dtype = COMPUTE_DTYPES[dtype_name]
    count = len(arguments[kernel.inputs[0].local])
    loads = {Load(Source.POSITION): np.arange(count), Load(Source.COUNT): count}
    inputs = [a.local for a in kernel.inputs if a.local not in kernel.unused_inputs]
    for index, name in enumerate(inputs):
        loads[Load(Source.INPUT, index)] = arguments[name]
    for index, parameter in enumerate(kernel.parameters):
        name = parameter.argument.local
        value = name in arguments if parameter.is_presence_flag else arguments.get(name, 0)
        loads[Load(Source.PARAMETER, index)] = value
    with np.errstate(all="ignore"):
        body = kernel.bodies[dtype.category]
        return RUNNERS[kernel.family.value](kernel, body, dtype, loads, count)
