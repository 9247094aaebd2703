"""What layers/ adds to Go's packages nn, nn/functional and optim."""

import json
import re
from collections.abc import Iterable, Sequence

from codegen.emit import go_types
from codegen.emit.go_functions import Function as OpFunction
from codegen.emit.go_layer_code import GAP, GoCode, field_type, function_name, go_type, local_name
from codegen.emit.go_types import exported
from codegen.emit.rendering import doc_lines
from codegen.layers.definitions import (
    NOTICE,
    PAIR,
    Definition,
    Function,
    Layer,
    Optimizer,
    load_definitions,
)
from codegen.layers.statements import Lines
from codegen.registry.model import Registry
from codegen.registry.signature import INTS, Argument, Signature

_STANDARD_IMPORTS = ("fmt", "math", "slices")
_OWN_IMPORTS = {
    "torch": 'torch "rushlight"',
    "check": '"rushlight/internal/check"',
    "F": 'F "rushlight/nn/functional"',
}


def _comment(text: str) -> Lines:
    return ["", *(f"// {line}" for line in doc_lines(text))]


def _aligned(rows: Sequence[Sequence[str]]) -> Lines:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["\t" + " ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _struct(name: str, doc: str, rows: Sequence[Sequence[str]], *embedded: str) -> Lines:
    body = [*(f"\t{each}" for each in embedded), *_aligned(rows)]
    return _comment(doc) + (
        [f"type {name} struct {{", *body, "}"] if body else [f"type {name} struct{{}}"]
    )


def _func(doc: str, heading: str, body: Lines) -> Lines:
    return [
        *(_comment(doc) if doc else [""]),
        f"func {heading} {{",
        *(f"\t{line}" for line in body),
        "}",
    ]


def _default(argument: Argument) -> str:
    literal = go_types.literal(argument.default)
    return literal.replace("[]int64", "[2]float64") if argument.type == PAIR else literal


def _optional(arguments: Iterable[Argument]) -> list[Argument]:
    return [argument for argument in arguments if argument.has_default]


def _options(name: str, user: str, arguments: Iterable[Argument]) -> Lines:
    rows = [
        (exported(a.name), field_type(a), f"// Default: {_default(a).replace('nil', 'none')}.")
        for a in _optional(arguments)
    ]
    return _struct(name, f"{name} holds the optional arguments of {user}.", rows) if rows else []


def _given(argument: Argument, op: str) -> str:
    """The argument's value, from its parameter or from the struct `given`."""
    type_ = argument.type
    value = (
        f"given.{exported(argument.name)}" if argument.has_default else local_name(argument.name)
    )
    if type_.required == INTS:
        rank, name = type_.size or 0, json.dumps(argument.name)
        value = f"sizesOr({value}, {_default(argument)})" if argument.default else value
        checked = "optionalSizes" if type_.optional else "sizes"
        return f'{checked}("{op}", {name}, {rank}, {value})'
    if argument.default is None or not field_type(argument).startswith("torch.Optional"):
        return value
    value = f"{value}.Or({_default(argument)})"
    return f"torch.Some({value})" if type_.optional else value


def _parameters(arguments: Iterable[Argument], last: str = "") -> str:
    required = [f"{local_name(a.name)} {go_type(a.type)}" for a in arguments if not a.has_default]
    return ", ".join(filter(None, [*required, last]))


def _returns(signature: Signature) -> str:
    types = [go_type(result.type) for result in signature.results]
    return types[0] if len(types) == 1 else f"({', '.join(types)})"


def _unpacked(signature: Signature) -> Lines:
    return [
        f"{local_name(a.name)} := {_given(a, signature.name)}"
        for a in _optional(signature.arguments)
    ]


def _variadic(definition: Definition, stem: str) -> tuple[str, Lines]:
    """The last parameter, and the line that reads it."""
    if not _optional(definition.arguments):
        return "", []
    return f"optional ...{stem}Options", [f'given := check.Only("{definition.name}", optional)']


def _settings(definition: Definition) -> Lines:
    """The fields of a literal."""
    return _aligned(
        [(f"{exported(a.name)}:", f"{_given(a, definition.name)},") for a in definition.arguments]
    )


def _function(function: Function, code: GoCode) -> Lines:
    name = function_name(function)
    last, opening = _variadic(function, name)
    code.add_arguments(function.arguments)
    body = code.lines(function.body, results=(r.type for r in function.signature.results))
    doc = function.doc and f"{name} is PyTorch's {function.name}. {function.doc}"
    heading = f"{name}({_parameters(function.arguments, last)}) {_returns(function.signature)}"
    opening += _unpacked(function.signature)
    return _options(f"{name}Options", name, function.arguments) + _func(
        doc, heading, opening + body
    )


def _layer(layer: Layer, code: GoCode) -> Lines:
    name = layer.name
    code.add_settings(lambda setting: f"layer.Settings.{exported(setting)}")
    members = code.member_values(layer)
    last, opening = _variadic(layer, name)
    opening += (
        [f"layer := &{name}{{Settings: {name}Settings{{", *_settings(layer), "}}"]
        if layer.arguments
        else [f"layer := &{name}{{}}"]
    )
    opening += code.lines(*layer.checks)
    for member, value in members.items():
        opening += code.initialise(
            code.member("layer", member.name), code.only(member.value), value.type
        )
    opening += code.lines(layer.build)
    code.add_members(layer, "layer", "layer.IsTraining()", "layer.Weights.tensors()")
    fields = [("Settings", f"{name}Settings", '`nn:"-"`')] * bool(layer.arguments)
    fields += [("Weights", "Weights", '`nn:""`')] * bool(layer.build)
    for member, value in members.items():
        type_ = f"*{value.layer.name}" if value.layer else "*torch.Tensor"
        tag = member.name + ",buffer" * (member.key == "buffers")
        fields.append((exported(member.name), type_, f'`nn:"{tag}"`'))
    settings = [(exported(a.name), go_type(a.type)) for a in layer.arguments]
    return [
        *_struct(name, f"{name} is PyTorch's. {layer.doc}", fields, *["Mode"] * layer.has_mode),
        *(
            _struct(f"{name}Settings", f"{name}Settings holds what New{name} was given.", settings)
            if settings
            else []
        ),
        *_options(f"{name}Options", f"New{name}", layer.arguments),
        *_func(
            f"New{name} returns a [{name}].",
            f"New{name}({_parameters(layer.arguments, last)}) *{name}",
            [*opening, *code.lines(layer.reset), "return layer"],
        ),
        *_forward(layer, code),
    ]


def _forward(layer: Layer, code: GoCode) -> Lines:
    takes, inputs = layer.takes, f"{layer.name}Inputs"
    code.add_arguments(takes.arguments)
    body = code.lines(layer.forward, results=(result.type for result in takes.results))
    if code.calls > 1 and len(takes.results) == 1:
        first = local_name(takes.arguments[0].name)
        opening = f"return torch.Within({first}, func({first} *torch.Tensor) *torch.Tensor {{"
        body = [opening, *code.indented(body), "})"]

    def method(name: str, doc: str, last: str, lines: Lines) -> Lines:
        heading = f"{name}({_parameters(takes.arguments, last)}) {_returns(takes)}"
        return _func(f"{name} {doc}", f"(layer *{layer.name}) {heading}", lines)

    if not _optional(takes.arguments):
        return method("Forward", "applies the layer.", "", body)
    passed = [*(local_name(a.name) for a in takes.arguments if not a.has_default), f"{inputs}{{}}"]
    return [
        *_options(inputs, f"[{layer.name}.ForwardWith]", takes.arguments),
        *method(
            "Forward", "applies the layer.", "", [f"return layer.ForwardWith({', '.join(passed)})"]
        ),
        *method(
            "ForwardWith", "also takes optional inputs.", f"given {inputs}", _unpacked(takes) + body
        ),
    ]


def _optimizer(optimizer: Optimizer, code: GoCode) -> Lines:
    name, settings = optimizer.name, f"{optimizer.name}Settings"
    code.add_settings(lambda setting: f"settings.{exported(setting)}")
    checks = code.lines(*optimizer.checks)
    code.add_update_names(optimizer)
    update = code.lines(optimizer.update)
    if optimizer.counts_steps:
        update = ["step := state.steps + 1", *update, "state.steps = step"]
    tags = dict.fromkeys(optimizer.not_loaded, ' load:"-"')
    fields = [
        (exported(a.name), go_type(a.type), f'`key:"{a.name}"{tags.get(a.name, "")}`')
        for a in optimizer.arguments
    ]
    last, opening = _variadic(optimizer, name)
    return [
        *_comment(f"{name} is PyTorch's. {optimizer.doc}"),
        f"type {name} = Grouped[{settings}]",
        *_struct(settings, f"{settings} are those of one group of parameters.", fields),
        *_options(f"{name}Options", f"New{name}", optimizer.arguments),
        *_func(
            f"New{name} returns a [{name}] with the parameters as its first group.",
            f"New{name}(parameters []*torch.Tensor, {last}) *{name}",
            [*opening, f"return newGrouped(parameters, {settings}{{", *_settings(optimizer), "})"],
        ),
        *_func("", f"(settings {settings}) check()", checks),
        *_func(
            "", f"(settings {settings}) update(state *state, parameter, grad *torch.Tensor)", update
        ),
    ]


def _file(package: str, parts: Iterable[Lines]) -> str:
    body = "\n".join(line for lines in parts for line in lines).replace(GAP, " ")
    used = set(re.findall(r"\b(\w+)\.[A-Z]", body))
    standard = [f'\t"{name}"' for name in _STANDARD_IMPORTS if name in used]
    own = [f"\t{line}" for name, line in _OWN_IMPORTS.items() if name in used]
    imports = "\n\n".join("\n".join(group) for group in (standard, own) if group)
    return f"// {NOTICE}\n\npackage {package}\n\nimport (\n{imports}\n)\n{body}\n"


def layer_files(registry: Registry, ops: Sequence[OpFunction]) -> dict[str, str]:
    definitions = load_definitions().of("go")

    def code(owner: Definition) -> GoCode:
        return GoCode(registry, definitions, owner, ops)

    functions = (_function(each, code(each)) for each in definitions.functional)
    layers = [_layer(each, code(each)) for each in definitions.layers]
    layers += (_function(each, code(each)) for each in definitions.helpers)
    optimizers = (_optimizer(each, code(each)) for each in definitions.optimizers)
    return {
        "nn/functional/generated.go": _file("functional", functions),
        "nn/generated.go": _file("nn", layers),
        "optim/generated.go": _file("optim", optimizers),
    }
