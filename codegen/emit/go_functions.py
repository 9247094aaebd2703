"""The Go package's ops: a function for each form of each op, and a method where one fits."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from codegen.emit import go_types
from codegen.emit.c_abi import c_result_type
from codegen.emit.call_shapes import CallShape, call_shapes, receiver, returned_argument
from codegen.emit.go_calls import OPTIONS, Call, Parameter, is_complete, shaped_call, usual_call
from codegen.emit.go_names import hand_written_names
from codegen.emit.go_types import exported
from codegen.emit.rendering import doc_lines
from codegen.registry.model import EntryPoint, Form, Op, Registry
from codegen.registry.signature import TENSOR, Kind


@dataclass(frozen=True)
class _Family:
    """The forms of one call, before they are named."""

    call: Call
    stems: list[str]  # Names for it, best first.
    entry_points: tuple[EntryPoint, ...]
    rank: int  # The lowest chooses its name first.
    shape: CallShape | None = None


@dataclass(frozen=True)
class Function:
    name: str
    entry_point: EntryPoint
    call: Call
    doc: list[str]
    parameters: list[Parameter]
    returns: str
    body: list[str]
    receiver: Parameter | None = None


def _suffix(entry_point: EntryPoint) -> str:
    return "Out" if entry_point.form is Form.OUT else "_" * entry_point.name.endswith("_")


def _families(op: Op, registry: Registry) -> Iterator[_Family]:
    without_out = tuple(e for e in op.entry_points if e.form is not Form.OUT)
    shapes = call_shapes(op, "go", [OPTIONS])
    complete = next((shape for shape in shapes if is_complete(op, shape)), None)
    for shape in shapes:
        forms = op.entry_points if shape is complete else without_out
        if shape.name.endswith("_"):
            forms = tuple(e for e in forms if _suffix(e) == "_")
            if not forms:
                shape.location.fail(f"{shape.name} names an in-place form, but the op has none")
        yield _Family(shaped_call(op, shape), [exported(shape.name)], forms, 0, shape)
    overloads = registry.overloads[op.name]
    is_first = op is min(overloads, key=lambda other: bool(other.signature.overload))
    name, overload = exported(op.name), exported(op.signature.overload)
    call = shaped_call(op, complete) if complete else usual_call(op)
    if not complete:
        spellings = (s.name for other in overloads for s in call_shapes(other, "go", [OPTIONS]))
        is_respelled = name in map(exported, spellings)
        last_resort = name + overload + ("With" if is_respelled else "Op")
        stems = [name] * is_first + [name + overload, last_resort]
        yield _Family(call, stems, op.entry_points, 1 if is_first else 2)
    for alias in op.aliases:
        if op is next(other for other in overloads if alias in other.aliases):
            yield _Family(call, [exported(alias), f"{exported(alias)}Op"], without_out, 3)


def _results(call: Call, entry_point: EntryPoint) -> tuple[list[str], list[str], list[str]]:
    """Code that declares room for the results, that points C to it, and that gives Go's values."""
    results, changed = entry_point.results, returned_argument(call.op)
    if entry_point.form is Form.IN_PLACE:
        return [], [], [call.names["self"]]
    if not results:
        return [], [], [call.names[out.name] for out in entry_point.outs]
    if results[0].type == TENSOR:
        slots = [f"results[{index}]" for index in range(len(results))]
        values = [f"c.own({slot})" for slot in slots]
        if changed:
            values = [f"c.same({call.names[changed.name]}, {slots[0]})"]
        return [f"results := c.results({len(slots)})"], [f"&{slot}" for slot in slots], values
    type_ = results[0].type
    convert = {Kind.TENSOR: "c.ownAll", Kind.SCALAR: "c.number"}.get(type_.kind)
    value = f"{convert or go_types.go_type(type_)}(result)"
    return [f"var result C.{c_result_type(type_)}"], ["&result"], [value]


def _stand_in(family: _Family, suffix: str, parameters: list[Parameter]) -> list[str]:
    if not family.shape or not family.shape.when_empty:
        return []
    *others, last = (parameter.name for parameter in parameters)
    other_call = f"{family.shape.when_empty}{suffix}({', '.join(others)})"
    return [f"if len({last}) == 0 {{", f"\treturn {other_call}", "}"]


def _function(family: _Family, entry_point: EntryPoint, name: str, options_type: str) -> Function:
    call, op = family.call, family.call.op
    outs = [Parameter(call.names[out.name], "*Tensor") for out in entry_point.outs]
    values = {out.name: call.names[out.name] for out in entry_point.outs} | call.values
    in_place_name = "self" if entry_point.form is Form.IN_PLACE else None
    arguments = [
        go_types.to_c(a.type, values[a.name], a.type.mutable or a.name == in_place_name)
        for a in entry_point.arguments
    ]
    declarations, pointers, results = _results(call, entry_point)
    types = [go_types.go_type(result.type) for result in op.results]
    if call.takes_options:
        results = [f"{OPTIONS}.finish({results[0]})"]
    if op.signature.result_names == ("values", "indices"):
        types, results = ["ValueIndexPair"], [f"ValueIndexPair{{{', '.join(results)}}}"]
    if family.shape and family.shape.returns_nothing:
        if entry_point.results:
            family.shape.location.fail("only an in-place form can return nothing")
        types = []
    body = [
        *_stand_in(family, _suffix(entry_point), [*outs, *call.parameters]),
        f'c := begin("{entry_point.name}", {"nil" if op.tensor_arguments else "scope"})',
        "defer c.end()",
        *["given := only(c, optional)"] * bool(call.fields),
        *declarations,
        f"check(C.{entry_point.c_name}({', '.join(['&c.context', *arguments, *pointers])}))",
        *[f"return {', '.join(results)}"] * bool(types),
    ]
    form = {
        Form.FUNCTIONAL: "",
        Form.IN_PLACE: " in place",
        Form.OUT: f", written to {' and '.join(out.name for out in outs)}",
    }[entry_point.form]
    doc = f"{name} is {op.signature.full_name}{form}. {' '.join(op.doc.split())}"
    if family.shape and family.shape.when_empty:
        doc += f" With no {call.parameters[-1].name}, it is [{family.shape.when_empty}]."
    optional = [Parameter("optional", f"...{options_type}")] * bool(call.fields)
    return Function(
        name,
        entry_point,
        call,
        doc_lines(doc),
        [*outs, *call.parameters, *optional],
        f"({', '.join(types)})" if len(types) > 1 else "".join(types),
        body,
    )


def _forwarding(function: Function, callee: str) -> list[str]:
    arguments = ", ".join(parameter.passed_on for parameter in function.parameters)
    return [f"{'return ' * bool(function.returns)}{callee}({arguments})"]


def _renamed(function: Function, name: str) -> Function:
    first = function.doc[0].replace(function.name, name, 1)
    return replace(function, name=name, doc=[first, *function.doc[1:]])


def _tensor_method(function: Function, name: str, receiver_name: str) -> Function:
    return replace(
        _renamed(function, name),
        receiver=Parameter(receiver_name, "*Tensor"),
        parameters=[p for p in function.parameters if p.name != receiver_name],
        body=_forwarding(function, function.name),
    )


def _with_scope_method(function: Function, name: str) -> list[Function]:
    """An op with no operands has no scope to inherit, so each scope offers it."""
    method = replace(_renamed(function, name), receiver=Parameter("scope", "*Scope"))
    return [replace(function, body=_forwarding(function, f"noScope.{name}")), method]


class _Package:
    def __init__(self) -> None:
        self.globals, self.tensor_methods, self.scope_methods = hand_written_names()

    def add(self, family: _Family) -> tuple[str, list[Function]]:
        """Names the family. Returns the name of its options struct, and its functions."""
        op, suffixes = family.call.op, [_suffix(e) for e in family.entry_points]
        tensor = receiver(op)
        methods = self.tensor_methods if tensor else self.scope_methods
        if family.shape:
            for space in (self.globals, methods):
                for name in sorted(space.clashes(family.stems[0], suffixes)):
                    family.shape.location.fail(f"Go already has a {name}")
        stem = self.globals.claim(family.stems, suffixes + ["Options"] * bool(family.call.fields))
        has_methods = tensor or not op.tensor_arguments
        method_stem = methods.claim(family.stems, suffixes) if has_methods else ""
        functions = []
        for entry_point, suffix in zip(family.entry_points, suffixes, strict=True):
            function = _function(family, entry_point, stem + suffix, f"{stem}Options")
            if not op.tensor_arguments:
                functions += _with_scope_method(function, method_stem + suffix)
                continue
            functions.append(function)
            if tensor and entry_point.form is not Form.OUT:
                local = family.call.names[tensor.name]
                functions.append(_tensor_method(function, method_stem + suffix, local))
        return stem, functions


def named_functions(registry: Registry) -> list[tuple[str, list[Function]]]:
    """Each family of forms in the registry's order, with the stem of its names."""
    families = [family for op in registry.public_ops for family in _families(op, registry)]
    package = _Package()
    named = {id(f): package.add(f) for f in sorted(families, key=lambda family: family.rank)}
    return [named[id(family)] for family in families]
