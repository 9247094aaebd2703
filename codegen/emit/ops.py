"""Op bodies, backward functions and the C ABI's wrappers, in files that compile side by side."""

import graphlib

from codegen.emit.c_abi import c_parameters
from codegen.emit.op_bodies import Definition, define_helper, define_op
from codegen.emit.op_table import table_file
from codegen.emit.op_wrappers import wrapper_lines
from codegen.emit.rendering import File, render, shard
from codegen.language.functions import Library, render_prototype
from codegen.registry.model import Family, Helper, Op, Registry

_SHARDS = 16


def emit(registry: Registry) -> list[File]:
    library = Library(registry)
    definitions = {op: define_op(registry, library, op) for op in registry.ops}
    by_source: dict[Op | Helper, Definition] = dict(definitions.items())
    # A helper that only kernels call need not make sense for whole tensors.
    pending = list(definitions.values())
    while pending:
        for function in pending.pop().functions:
            if isinstance(function.source, Helper) and function.source not in by_source:
                by_source[function.source] = define_helper(library, function.source)
                pending.append(by_source[function.source])
    _refuse_cycles(by_source)
    ordered = [by_source[s] for s in (*registry.helpers, *registry.ops) if s in by_source]
    shards = shard(ordered, _SHARDS, lambda definition: definition.source.signature.name)
    prototypes = [render_prototype(op, "Target out = {}") for op in registry.ops]
    return [
        File("ops/ops.h", render("ops.h.j2", prototypes=prototypes)),
        table_file(registry, _with_effects(by_source)),
        *(File(f"ops/ops_{i:02}.cpp", _render_shard(part)) for i, part in enumerate(shards)),
    ]


def _refuse_cycles(definitions: dict[Op | Helper, Definition]) -> None:
    callees = {
        source: [function.source for function in definition.usage.functions if function.source]
        for source, definition in definitions.items()
        if isinstance(source, Helper) or source.family is Family.COMPOSITE
    }
    try:
        graphlib.TopologicalSorter(callees).prepare()
    except graphlib.CycleError as error:
        cycle: list[Op | Helper] = error.args[1][::-1]
        path = " -> ".join(source.signature.full_name for source in cycle)
        cycle[0].location.fail(f"a cycle of composites: {path}")


def _with_effects(definitions: dict[Op | Helper, Definition]) -> set[Op | Helper]:
    """Those that draw random numbers or write to an argument, themselves or through others."""
    found = {
        source
        for source, definition in definitions.items()
        if any(argument.type.mutable for argument in source.signature.arguments)
        or any(not f.source and f.takes_context for f in definition.usage.functions)
    }
    while callers := {
        source
        for source, definition in definitions.items()
        if source not in found and any(f.source in found for f in definition.usage.functions)
    }:
        found |= callers
    return found


def _render_shard(definitions: list[Definition]) -> str:
    functions = [function for definition in definitions for function in definition.functions]
    called = [*dict.fromkeys(function.source for function in functions if function.source)]
    ops = [d for d in definitions if isinstance(d.source, Op)]
    return render(
        "ops.cpp.j2",
        headers=sorted({"native/builtins.h", *(f.header for f in functions if f.header)}),
        declarations={
            "helpers": [
                render_prototype(source) for source in called if isinstance(source, Helper)
            ],
            "kernels": [kernel for definition in definitions for kernel in definition.kernels],
            "ops": [render_prototype(source) for source in called if isinstance(source, Op)],
        },
        definitions={
            "helpers": [d for d in definitions if isinstance(d.source, Helper)],
            "ops": ops,
        },
        entry_points=[
            entry_point
            for definition in definitions
            if isinstance(definition.source, Op) and definition.source.is_public
            for entry_point in definition.source.entry_points
        ],
        c_parameters=c_parameters,
        wrapper_lines=wrapper_lines,
    )
