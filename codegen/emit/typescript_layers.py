"""What layers/ adds to JavaScript's nn, nn.functional and optim."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from codegen.emit.rendering import File, block_comment_lines
from codegen.emit.typescript_layer_code import TypeScriptCode, typescript_type
from codegen.layers.definitions import NOTICE, PAIR, Definitions, Function, Layer, Optimizer
from codegen.layers.statements import Lines
from codegen.registry.model import Code, Registry
from codegen.registry.signature import INTS, Argument, Signature

_UPDATE_PARAMETERS = "state: State, parameter: Tensor, grad: Tensor"
_IMPORTS = {
    "bind": 'import { bind } from "./arguments";',
    "Placement": 'import type { Placement } from "./arguments";',
    "ops": 'import { ops } from "./dispatch";',
    "RushlightError": 'import { RushlightError } from "./errors";',
    "checkArgumentCount": 'import { checkArgumentCount } from "./errors";',
    "F": 'import * as F from "./functions";',
    "Module": 'import { Module } from "./module";',
    "Optimizer": 'import { Optimizer, type Parameters, type State } from "./optimizer";',
    "Parameter": 'import { type Parameter, emptyParameter } from "./parameter";',
    "scope": 'import { scope } from "./resource";',
    "Then": 'import type { Then } from "./schema";',
    "Tensor": 'import type { Tensor } from "./tensor";',
    "hasShape": 'import { hasShape } from "./values";',
}


def _comment(doc: str) -> Lines:
    lines = block_comment_lines(doc.replace("@", r"\@")) if doc else []
    return (
        [f"/** {lines[0]} */"]
        if len(lines) == 1
        else lines and ["/**", *(f" * {x}" for x in lines), " */"]
    )


def _render_input_type(argument: Argument) -> str:
    """What a caller may give."""
    if argument.type.is_list and (argument.type == PAIR or argument.type.required == INTS):
        return "number | " * (argument.type != PAIR) + "readonly " + typescript_type(argument.type)
    return typescript_type(argument.type)


def _parameters(arguments: Sequence[Argument], more_options: str = "") -> str:
    """Any argument with a default can go in an object at the end."""
    declared = [f"{a.name}: {_render_input_type(a)}" for a in arguments if not a.has_default]
    optional = [a for a in arguments if a.has_default]
    fields = "; ".join(f"{a.name}?: {_render_input_type(a)}" for a in optional)
    options = " & ".join(filter(None, [fields and f"{{ {fields} }}", more_options]))
    ordered = ", ".join(
        f"{a.name}: {_render_input_type(a)}" for a in optional if not a.keyword_only
    )
    return ", ".join(declared + [f"...rest: Then<[{ordered}], {options}>"] * bool(options))


def _rules(arguments: Iterable[Argument]) -> str:
    def rule(argument: Argument) -> str:
        type_ = argument.type
        kind = f"{type_.kind.value}{'[]' * type_.is_list}"
        fields = [f'name: "{argument.name}"', f'type: "{kind}"']
        fields += ["nullable: true"] * type_.optional + [f"size: {type_.size}"] * bool(type_.size)
        fields += [f"default: {json.dumps(argument.default)}"] * argument.has_default
        return f"  {{ {', '.join(fields + ['byName: true'] * argument.keyword_only)} }},"

    return "\n".join(["[", *map(rule, arguments), "]"])


def _bound(op: str, arguments: Sequence[Argument], has_placement: bool = False) -> Lines:
    """Declares a variable for each argument, from the array `args`."""
    names = [a.name for a in arguments] + ["placement"] * has_placement
    types = [typescript_type(a.type) for a in arguments] + ["Placement"] * has_placement
    call = f'("{op}", args, {_rules(arguments)}{", true" * has_placement});'
    return (
        f"const [{', '.join(names)}] = bind<[{', '.join(types)}]>{call}" if names else f"bind{call}"
    ).splitlines()


def _scoped(code: TypeScriptCode, body: Code | None, signature: Signature | None = None) -> Lines:
    """Frees the tensors that the body makes and does not return."""
    lines = code.lines(body, results=(r.type for r in signature.results) if signature else ())
    if code.calls <= bool(signature):
        return lines
    return [f"{'return ' * bool(signature)}scope(() => {{", *code.indented(lines), "});"]


def _callable(code: TypeScriptCode, start: str, signature: Signature, body: Code) -> Lines:
    code.add_arguments(signature.arguments)
    types = [typescript_type(result.type) for result in signature.results]
    labelled = (f"{r.name}: {type_}" for r, type_ in zip(signature.results, types, strict=True))
    returns = types[0] if len(types) == 1 else f"[{', '.join(labelled)}]"
    declaration = f"{start}({_parameters(signature.arguments)}): {returns}"
    lines = _scoped(code, body, signature)
    if not any(argument.has_default for argument in signature.arguments):
        count = len(signature.arguments)
        check = f'checkArgumentCount("{code.owner.name}", arguments.length, {count});'
        return code.block(declaration, [check, *lines])
    lines = _bound(signature.name, signature.arguments) + lines
    return [f"{declaration};", *code.block(f"{start}(...args: unknown[]): {returns}", lines)]


def _function(function: Function, code: TypeScriptCode) -> Lines:
    start = f"{'export ' * (not function.is_helper)}function {function.name}"
    return _comment(function.doc) + _callable(code, start, function.signature, function.body)


def _layer(layer: Layer, code: TypeScriptCode) -> Lines:
    code.add_settings(lambda setting: setting)
    members = code.member_values(layer)
    hidden = {member.name for member in members}
    settings = [argument for argument in layer.arguments if argument.name not in hidden]
    fields = [f"{a.name}: {typescript_type(a.type)}" for a in settings]
    body = ["super();", *_bound(layer.name, layer.arguments, layer.makes_tensors)]
    body += [*code.lines(*layer.checks), *(f"this.{a.name} = {a.name};" for a in settings)]
    for member, value in members.items():
        type_ = value.layer.name if value.layer else typescript_type(code.type_of(value))
        if member.key == "buffers":
            body.append(f'this.register_buffer("{member.name}", {value.code});')
        else:
            body.append(f"this.{member.name} = {value.code};")
        type_ = type_.replace("Tensor", "Parameter") if member.key == "parameters" else type_
        fields.append(f"{member.name}: {type_}")
    body += code.lines(layer.build)
    code.add_settings(lambda setting: f"this.{setting}")
    code.add_members(layer, "this", "this.training", "this.addedParameters()")
    body += _scoped(code, layer.reset)
    contents = [
        *(f"declare {field};" for field in fields),
        *[""] * bool(fields),
        f"constructor({_parameters(layer.arguments, 'Placement' * layer.makes_tensors)});",
        *code.block("constructor(...args: unknown[])", body),
        "",
        *_callable(code, "override forward", layer.takes, layer.forward),
    ]
    return _comment(layer.doc) + code.block(f"export class {layer.name} extends Module", contents)


def _optimizer(optimizer: Optimizer, code: TypeScriptCode) -> Lines:
    name, settings, order = optimizer.name, f"{optimizer.name}Settings", optimizer.js_order
    arguments = list(optimizer.arguments)
    if order:
        by_name = {argument.name: argument for argument in arguments}
        arguments = [by_name.pop(each) for each in order]
        arguments += (replace(argument, keyword_only=True) for argument in by_name.values())
    code.add_settings(lambda setting: f"group.{setting}")
    checks = code.lines(*optimizer.checks)
    code.add_update_names(optimizer)
    update = code.lines(optimizer.update)
    if optimizer.counts_steps:
        update = ["const step = (state.step ?? 0) + 1;", *update, "state.step = step;"]
    fields = [f"{a.name}: {typescript_type(a.type)};" for a in optimizer.arguments]
    not_loaded = json.dumps(optimizer.not_loaded)
    contents = [
        *(f"declare {field}" for field in fields),
        "",
        f"constructor(params: Parameters<{settings}>, {_parameters(arguments)});",
        *code.block(
            f"constructor(params: Parameters<{settings}>, ...args: unknown[])",
            f'super("{name}", params, args, {_rules(arguments)}, {not_loaded});'.splitlines(),
        ),
        "",
        *code.block(f"protected override check(group: {settings}): void", checks),
        "",
        *code.block(
            f"protected override update(group: {settings}, {_UPDATE_PARAMETERS}): void",
            update,
        ),
    ]
    return [
        *code.block(f"export interface {settings}", fields),
        "",
        *_comment(optimizer.doc),
        *code.block(f"export class {name} extends Optimizer<{settings}>", contents),
    ]


def _file(name: str, parts: Iterable[Lines]) -> File:
    body = "\n\n".join("\n".join(line.rstrip() for line in lines) for lines in parts)
    used = set(re.findall(r"\w+", re.sub(r"(?s)/\*\*.*?\*/", "", body)))
    imports = "\n".join(line for word, line in _IMPORTS.items() if word in used)
    return File(f"js/{name}.ts", f"// {NOTICE}\n\n{imports}\n\n{body}\n")


def layer_files(registry: Registry, definitions: Definitions) -> list[File]:
    definitions = definitions.of("js")
    code = partial(TypeScriptCode, registry, definitions)
    layers = [_layer(each, code(each)) for each in definitions.layers]
    return [
        _file("functions", (_function(each, code(each)) for each in definitions.functional)),
        _file("layers", layers + [_function(each, code(each)) for each in definitions.helpers]),
        _file("optimizers", (_optimizer(each, code(each)) for each in definitions.optimizers)),
    ]
