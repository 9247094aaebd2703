"""What layers/ adds to Python's nn, nn.functional and optim."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import ClassVar

from codegen.emit.rendering import File, doc_lines
from codegen.layers.definitions import (
    NOTICE,
    PAIR,
    PYTHON_ARGUMENTS,
    Definitions,
    Function,
    Layer,
    Optimizer,
)
from codegen.layers.expressions import Bound
from codegen.layers.statements import Lines, Statements, retyped
from codegen.layers.values import Arguments, Binding, Value
from codegen.registry.model import EntryPoint, Registry
from codegen.registry.signature import BOOL, INTS, Argument, Signature, Type

_PLACEMENT = ("device: DeviceLike | None = None", "dtype: Dtype | None = None")
_IMPORTS = {
    "math": "import math",
    "Any": "from typing import TYPE_CHECKING, Any",
    "_types": "from rushlight import _types",
    "ops": "from rushlight._C import Tensor, ops",
    "functional": "from rushlight.nn import functional",
    "Sizes": "from rushlight.nn.functional._spatial import Sizes, as_shape",
    "_Loss": "from rushlight.nn.modules._bases import _DropoutNd, _Loss, _WeightedLoss",
    "Module": "from rushlight.nn.modules.module import Module",
    "Parameter": "from rushlight.nn.parameter import Parameter",
    "Optimizer": "from collections.abc import Callable\n"
    "from rushlight._C import _increment_step, _set_grad_enabled\n"
    "from rushlight._grad_mode import enable_grad\n"
    "from rushlight.optim._state import check_options, create_state, create_step, fill_state\n"
    "from rushlight.optim.optimizer import Optimizer, ParamsT",
    "Dtype": "\nif TYPE_CHECKING:\n    from rushlight._hints import DeviceLike, Dtype",
}


class PythonCode(Statements):
    INDENT = "    "
    HAS_BRACES = False
    WORDS: ClassVar[Mapping[str, str]] = {"inf": "math.inf"}
    FORMATS: ClassVar[Mapping[str, str]] = {
        "dim": "{}.ndim",
        "numel": "{}.numel()",
        "shape": "list({}.shape)",
        "size": "{}.shape[{}]",
        "has_shape": "({}.shape == tuple({}))",
        "is_bool": "({}.dtype == _types.bool_)",
        "is_complex": "{}.is_complex()",
        "number": "float({})",
        "sqrt": "math.sqrt({})",
        "parameter": "Parameter(ops.empty({}, **placement))",
        "filled": "ops.full({}, float({}), **placement)",
        "counter": "ops.zeros((), device=device, dtype=_types.int64)",
        "state": "(found if (found := state.get({0})) is not None "
        "else create_state(state, {0}, parameter))",
        "has_state": "(state.get({}) is not None)",
    }

    def local(self, name: str) -> str:
        return name

    def coerced(self, value: Value, wanted: Type) -> Value:
        return value if value.is_none else retyped(value, wanted)

    def is_none(self, value: Value, is_negated: bool) -> Value:
        return Value(f"{value.code} is {'not ' * is_negated}None", BOOL, Binding.COMPARISON)

    def conditional(self, test: Value, yes: Value, no: Value, type_: Type) -> Value:
        code = f"{yes.within(Binding.OR)} if {test.within(Binding.OR)} else {no.code}"
        return Value(code, type_, Binding.CONDITIONAL)

    def declare(self, name: str, value: Value) -> str:
        return f"{name} = {value.code}"

    def unpack(self, names: Sequence[str], value: Value) -> str:
        return self.declare(", ".join(names), value)

    def if_heading(self, test: Value) -> str:
        return f"if {test.code}"

    def loop_heading(self, name: str, over: Value) -> str:
        return f"for {name} in {over.code if self.type_of(over).is_list else f'range({over.code})'}"

    def several(self, values: Sequence[Value]) -> str:
        return ", ".join(value.code for value in values)

    def listed(self, items: Sequence[Value], type_: Type) -> str:
        return f"[{self.several(items)}]"

    def joined(self, left: Value, right: Value) -> str:
        return f"[*{left.within(Binding.ATOM)}, *{right.within(Binding.ATOM)}]"

    def text(self, parts: Sequence[str | Value]) -> str:
        pieces = (
            re.sub(r"[{}]", r"\g<0>\g<0>", json.dumps(part)[1:-1])
            if isinstance(part, str)
            else f"{{{part.code}}}"
            for part in parts
        )
        return f'f"{"".join(pieces)}"'

    def refuse(self, message: Sequence[str | Value]) -> str:
        return f"raise ValueError({self.text([f'{self.owner.name}: ', *message])})"

    def member(self, holder: str, name: str) -> str:
        return f"{holder}.{name}"

    def _invoke(self, callee: str, given: Arguments, *more: str) -> str:
        named = (f"{name}={value.code}" for name, value in given.named.items())
        return f"{callee}({', '.join([*(each.code for each in given.positional), *named, *more])})"

    def call_op(self, entry_point: EntryPoint, given: Arguments, bound: Bound) -> str:
        return self._invoke(f"ops.{entry_point.name}", given)

    def call_function(self, function: Function, given: Arguments, bound: Bound) -> str:
        is_elsewhere = not function.is_helper and self.owner not in self.definitions.functional
        return self._invoke("functional." * is_elsewhere + function.name, given)

    def construct(self, layer: Layer, given: Arguments, bound: Bound) -> str:
        return self._invoke(layer.name, given, *["**placement"] * layer.makes_tensors)

    def call_layer(self, child: Value, takes: Signature, given: Arguments, bound: Bound) -> str:
        return self._invoke(child.code, given)


def _type(type_: Type) -> str:
    plain = {PAIR: "tuple[float, float]", INTS: "Sizes"}.get(type_.required, type_.kind.value)
    return plain + " | None" * type_.optional


def _parameters(arguments: Sequence[Argument], more: Iterable[str] = ()) -> list[str]:
    def declared(by_name: bool) -> list[str]:
        return [
            f"{a.name}: {_type(a.type)}" + f" = {a.default!r}" * a.has_default
            for a in arguments
            if a.keyword_only == by_name
        ]

    return [*declared(False), *more, *["*"] * bool(declared(True)), *declared(True)]


def _render_constructor_parameters(
    owner: Layer | Optimizer, extra: Sequence[str] = ()
) -> list[str]:
    if not owner.python_order:
        return _parameters(owner.arguments, extra)
    rendered = {a.name: _parameters([a])[-1] for a in owner.arguments} | {"*": "*"}
    for name, (type_, default) in PYTHON_ARGUMENTS.items():
        rendered[name] = f"{name}: {type_} = {default}"
    return [*(rendered[name] for name in owner.python_order), *extra]


def _doc(doc: str) -> Lines:
    text = "\n".join(doc_lines(doc.replace("\\", "\\\\").replace('"""', '\\"\\"\\"')))
    return f'"""{text}{" " * text.endswith(chr(34))}"""'.splitlines() if doc else []


def _def(name: str, parameters: Iterable[str], returns: str, body: Lines) -> Lines:
    return ["", f"def {name}({', '.join(parameters)}) -> {returns}:", *(f"    {x}" for x in body)]


def _returns(signature: Signature) -> str:
    types = [_type(result.type) for result in signature.results]
    return types[0] if len(types) == 1 else f"tuple[{', '.join(types)}]"


def _function(function: Function, code: PythonCode) -> Lines:
    code.add_arguments(function.arguments)
    body = code.lines(function.body, results=(each.type for each in function.signature.results))
    parameters, returns = _parameters(function.arguments), _returns(function.signature)
    return _def(function.name, parameters, returns, _doc(function.doc) + body)[1:]


def _repr(layer: Layer, code: PythonCode) -> str:
    if layer.repr:
        return code.value(code.only(layer.repr)).code
    names = [argument.name for argument in layer.arguments]
    shown = [f'f"{name}={{self.{name}!r}}"' for name in names if name != "inplace"]
    shown += ['*["inplace=True"] * self.inplace'] * ("inplace" in names)
    return f'", ".join([{", ".join(shown)}])' if shown else 'f""'


def _layer(layer: Layer, code: PythonCode) -> Lines:
    code.add_settings(lambda setting: setting)
    members = code.member_values(layer)
    hidden = {member.name for member in members}
    base, _, base_arguments = layer.python_base.partition("(")
    inherited = set(re.findall(r"\w+", base_arguments))  # The base class stores these.
    hidden |= inherited
    body = [*code.lines(*layer.checks), f"super().__init__({base_arguments}"]
    body += (f"{a.name} = as_shape({a.name})" for a in layer.arguments if a.type == INTS)
    body += (f"self.{a.name} = {a.name}" for a in layer.arguments if a.name not in hidden)
    body += ['placement: dict[str, Any] = {"device": device, "dtype": dtype}'] * layer.makes_tensors
    fields = []
    for member, value in members.items():
        register = "add_module" if value.layer else f"register_{member.key[:-1]}"
        if member.name not in inherited:
            body.append(f'self.{register}("{member.name}", {value.code})')
        type_ = value.layer.name if value.layer else _type(code.type_of(value))
        is_parameter = member.key == "parameters"
        fields.append(
            f"{member.name}: {type_.replace('Tensor', 'Parameter') if is_parameter else type_}"
        )
    body += code.lines(layer.build) + ["self.reset_parameters()"] * bool(layer.reset)
    code.add_settings(lambda setting: f"self.{setting}")
    code.add_members(layer, "self", "self.training", "list(self.parameters(False))")
    contents = [*_doc(layer.doc), *[""] * bool(fields), *fields]
    if layer.arguments:
        parameters = _render_constructor_parameters(layer, _PLACEMENT * layer.makes_tensors)
        contents += _def("__init__", ["self", *parameters], "None", body)
    if layer.reset:
        contents += _def("reset_parameters", ["self"], "None", code.lines(layer.reset))
    if (shown := _repr(layer, code)) != 'f""':
        contents += _def("extra_repr", ["self"], "str", [f"return {shown}"])
    code.add_arguments(layer.takes.arguments)
    forward = code.lines(layer.forward, results=(result.type for result in layer.takes.results))
    parameters = ["self", *_parameters(layer.takes.arguments)]
    contents += _def("forward", parameters, _returns(layer.takes), forward)
    return code.block(f"class {layer.name}({base})", contents)


def _render_step(optimizer: Optimizer, code: PythonCode) -> Lines:
    code.add_update_names(optimizer)
    update = code.lines(optimizer.update)
    if optimizer.counts_steps:
        count = 'state["step"] if "step" in state else create_step(state)'
        update = ["state = self.state[parameter]", f"step = _increment_step({count})", *update]
    else:
        update = ["state = self.state.get(parameter, {})", *update]
        update += code.block("if state", ["self.state[parameter] = state"])
    update = code.block("if (grad := parameter.grad) is not None", update)
    names = [argument.name for argument in optimizer.arguments]
    group = [f'{name} = group["{name}"]' for name in names]
    group += ["lr = float(lr)  # It may be a tensor."] * ("lr" in names)
    group += code.block('for parameter in group["params"]', update)
    return [
        *_doc("Updates the parameters. A `closure` is called first, and its result returned."),
        "loss = None if closure is None else enable_grad()(closure)()",
        "# no_grad() would cost as much as the update of a small parameter.",
        "was_enabled = _set_grad_enabled(False)",
        *code.block("try", code.block("for group in self.param_groups", group)),
        *code.block("finally", ["_set_grad_enabled(was_enabled)"]),
        "return loss",
    ]


def _optimizer(optimizer: Optimizer, code: PythonCode) -> Lines:
    names = [argument.name for argument in optimizer.arguments]
    code.add_settings(lambda setting: setting)
    body = [
        line
        for pair in (argument.name for argument in optimizer.arguments if argument.type == PAIR)
        for line in code.block(
            f"if len({pair}) != 2", [code.refuse([f"{pair} must be two numbers"])]
        )
    ]
    all_names = [name for name in optimizer.python_order if name != "*"] or names
    pairs = {a.name: f"({a.name}[0], {a.name}[1])" for a in optimizer.arguments if a.type == PAIR}
    defaults = ", ".join(f'"{name}": {pairs.get(name, name)}' for name in all_names)
    body += [
        *code.lines(*optimizer.checks),
        f"super().__init__(params, check_options(self, {{{defaults}}}))",
    ]
    # States from the other languages and from older versions of PyTorch lack some flags.
    flags = {a.name: a.default for a in optimizer.arguments if a.type == BOOL}
    flags |= {name: PYTHON_ARGUMENTS[name][1] for name in all_names if name not in names}
    restore = ["super().__setstate__(state)", f"fill_state(self, {flags})"]
    # PyTorch's zero defaults are ints, which shows in the printed and saved groups.
    settings = [re.sub(r"= 0\.0$", "= 0", p) for p in _render_constructor_parameters(optimizer)]
    parameters = ["self", "params: ParamsT", *settings]
    closure = "closure: Callable[[], Any] | None = None"
    contents = [
        *_doc(optimizer.doc),
        *_def("__init__", parameters, "None", body),
        *_def("__setstate__", ["self", "state: dict[str, Any]"], "None", restore),
        *_def("step", ["self", closure], "Any", _render_step(optimizer, code)),
    ]
    return code.block(f"class {optimizer.name}(Optimizer)", contents)


def _file(path: str, parts: Iterable[Lines]) -> File:
    body = "\n\n\n".join("\n".join(line.rstrip() for line in lines) for lines in parts)
    used = set(re.findall(r"\w+", re.sub(r'(?s)""".*?"""', "", body)))
    imports = "\n".join(line for word, line in _IMPORTS.items() if word in used)
    heading = (
        f"# {NOTICE}\n# ruff: noqa\n# fmt: off\nfrom __future__ import annotations\n\n{imports}"
    )
    return File(
        f"python/layers/{path}", f"{heading}\n\n\n{body}\n", f"bindings/python/rushlight/{path}"
    )


def layer_files(registry: Registry, definitions: Definitions) -> list[File]:
    own = definitions.of("python")
    code = partial(PythonCode, registry, definitions)
    layers = [_layer(each, code(each)) for each in own.layers]
    return [
        _file("nn/functional/_generated.py", (_function(f, code(f)) for f in own.functional)),
        _file("nn/modules/generated.py", layers + [_function(f, code(f)) for f in own.helpers]),
        _file("optim/generated.py", (_optimizer(each, code(each)) for each in own.optimizers)),
    ]
