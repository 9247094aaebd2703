"""C and Go get Python's results, bit for bit, on the shared cases.

C has no JSON reader, so both take the cases as a checkpoint: a list of

    [entry point, every argument in order, the given ones by name, the tensors to take gradients
     for, every argument by name]

Each saves a list of outcomes: the code of an error, or [results, gradients].
"""

import functools
import json

import pytest

import rushlight
from codegen.emit import go_functions
from codegen.emit.c_abi import c_result_type, c_type
from codegen.emit.call_shapes import FACTORY_ARGUMENTS
from codegen.registry.model import Form
from codegen.registry.signature import SYMBOLS, TENSOR, Kind
from languages.shared_cases import SEED, decoded, encoded, shared_cases
from languages.toolchains import HERE, MAIN
from registry.samples import REGISTRY

ENTRY_POINTS = {
    (op.signature.full_name, entry_point.form.value): entry_point
    for op in REGISTRY.public_ops
    for entry_point in op.entry_points
}
ERROR_CODES = {
    "RuntimeError": 1,
    "ValueError": 2,
    "TypeError": 3,
    "IndexError": 4,
    "NotImplementedError": 5,
    "LinAlgError": 7,
    "OverflowError": 9,
}
all_cases = functools.cache(shared_cases)


def entry_point_of(case):
    return ENTRY_POINTS[case["op"], case["form"]]


def storable(value):
    match value:
        case {"generator": seed}:
            return seed
        case {"layout": name}:
            return SYMBOLS[Kind.LAYOUT].index(name)
        case {"memory_format": name}:
            return SYMBOLS[Kind.MEMORY_FORMAT].index(name)
    return decoded(value)


def stored(case):
    entry_point = entry_point_of(case)
    given = {name: storable(value) for name, value in case["arguments"].items()}
    every = {a.name: storable(encoded(a.default, a.type)) for a in entry_point.arguments} | given
    tracked = [given[name] for name in case.get("gradients", ())]
    return [entry_point.c_name, list(every.values()), given, tracked, every]


def agrees(case, outcome):
    if "error" in case or isinstance(outcome, int):
        return outcome == ERROR_CODES.get(case.get("error"))
    results, gradients = outcome
    has_data = '"data": null' not in json.dumps(case["results"])
    pairs = zip(results, entry_point_of(case).op.results, strict=True)
    return [
        *(encoded(result, declared.type, has_data=has_data) for result, declared in pairs),
        *(encoded(gradient, TENSOR) for gradient in gradients),
    ] == [*case["results"], *case.get("gradients", {}).values()]


def _c_reader(type_, value):
    if c_type(type_).startswith("rush_optional"):
        return f"({c_type(type_)}){{given({value}), {_c_reader(type_.required, value)}}}"
    return f"as_{type_.kind.name.lower()}{'s' * type_.is_list}({value})"


def _c_call(entry_point):
    places = {a.name: f"arguments[{i}]" for i, a in enumerate(entry_point.arguments)}
    inputs = [_c_reader(a.type, places[a.name]) for a in entry_point.arguments]
    pointers = [f"&{result.name}_out" for result in entry_point.results]
    values = {
        Form.FUNCTIONAL: [
            f"from_{r.type.kind.name.lower()}{'s' * r.type.is_list}({r.name}_out)"
            for r in entry_point.results
        ],
        Form.IN_PLACE: [places.get("self")],
        Form.OUT: [places[out.name] for out in entry_point.outs],
    }[entry_point.form]
    return [
        f"static rush_error* run_{entry_point.c_name}(const value* arguments) {{",
        *(f"  {c_result_type(result.type)} {result.name}_out;" for result in entry_point.results),
        f"  rush_error* error = {entry_point.c_name}({', '.join(['NULL', *inputs, *pointers])});",
        "  if (error) return error;",
        *(f"  results[result_count++] = {value};" for value in values),
        "  return NULL;",
        "}",
    ]


def run_c(scratch, *paths):
    lines = [
        f"enum {{ SEED = {SEED} }};",
        *(line for entry_point in ENTRY_POINTS.values() for line in _c_call(entry_point)),
        "static const struct { const char* name; rush_error* (*run)(const value*); } calls[] = {",
        *(f'  {{"{e.c_name}", run_{e.c_name}}},' for e in ENTRY_POINTS.values()),
        "};\n",
    ]
    (scratch / "calls.h").write_text("\n".join(lines))
    MAIN.run_c(HERE / "runners/cases.c", scratch, *paths)


def _go_call(function):
    """A table entry, if the function takes every argument with its usual type."""
    arguments = {local: name for name, local in function.call.names.items()}
    parameters = [function.receiver] * bool(function.receiver) + function.parameters
    fields = {field.argument: field.name for field in function.call.fields}
    names = [arguments.get(p.name, "") for p in parameters[: -1 if fields else None]]
    covered = {*names, *fields, *FACTORY_ARGUMENTS * ("" in names)}
    if function.call.is_retyped or {a.name for a in function.entry_point.arguments} - covered:
        return None
    owner = "(*torch.Tensor)" if function.receiver else "torch"
    listed = json.dumps(names)[1:-1]
    return (
        f"{{{owner}.{function.name}, []string{{{listed}}}, map[string]string{json.dumps(fields)}}}"
    )


def run_go(scratch, *paths):
    """Calls the method where there is one, since that calls the function."""
    functions = (f for _, family in go_functions.named_functions(REGISTRY) for f in family)
    calls = {
        function.entry_point.c_name: call
        for function in functions
        if (not function.receiver or function.receiver.type == "*Tensor")
        and (call := _go_call(function))
    }
    assert set(calls) == {entry_point.c_name for entry_point in ENTRY_POINTS.values()}
    lines = [
        f'package main\nimport torch "rushlight"\nconst seed = {SEED}',
        "var calls = map[string]call{",
        *(f'"{name}": {call},' for name, call in calls.items()),
        "}\n",
    ]
    (scratch / "calls.go").write_text("\n".join(lines))
    MAIN.run_go([HERE / "runners/cases.go"], scratch, "run", ".", *paths)


@pytest.mark.parametrize("run", [run_c, run_go], ids=["c", "go"])
def test_results_are_python_s(run, tmp_path):
    cases, paths = all_cases(), (tmp_path / "cases.pt", tmp_path / "outcomes.pt")
    assert {entry_point_of(case) for case in cases} == set(ENTRY_POINTS.values())
    rushlight.save([stored(case) for case in cases], paths[0])
    run(tmp_path, *paths)
    pairs = zip(cases, rushlight.load(paths[1]), strict=True)
    failures = [
        f"{case['op']} {case['form']} {case['sample']}: got {outcome}"
        for case, outcome in pairs
        if not agrees(case, outcome)
    ]
    assert not failures, "\n".join([f"{len(failures)} cases differ:", *failures[:20]])
