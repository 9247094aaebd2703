"""The C++ function of each op and helper."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from codegen.emit.c_abi import c_identifier
from codegen.emit.cpp import cpp_parameters, cpp_result_type
from codegen.emit.op_gradients import Derivative, derive
from codegen.emit.rendering import c_string
from codegen.language.functions import (
    Function,
    Library,
    cpp_name,
    get_result_type,
    render_prototype,
)
from codegen.language.scope import Scope, Usage, make_argument_values
from codegen.language.statements import Returns, compile_body, indent_lines
from codegen.language.values import Special, Value
from codegen.registry.model import Code, Family, Helper, Op, Registry
from codegen.registry.signature import TENSOR, Argument, Kind, Type

_HOST_FAMILIES = (Family.VIEW, Family.KERNEL, Family.COMPOSITE)


@dataclass
class Definition:
    source: Op | Helper
    lines: list[str]
    usage: Usage  # Of the forward code alone.
    derivative: Derivative | None = None
    kernels: list[str] = field(default_factory=list)  # The prototypes of those that it calls.

    @property
    def prototype(self) -> str:
        return render_prototype(self.source)

    @property
    def functions(self) -> list[Function]:
        return [*self.usage.functions, *(self.derivative.functions if self.derivative else ())]


def define_helper(library: Library, helper: Helper) -> Definition:
    usage = Usage()
    scope = Scope(library, helper.body, make_argument_values(helper.signature.arguments), usage)
    body = compile_body(scope, Returns(get_result_type(helper.signature)))
    return Definition(helper, _pause_fusion(usage) + body, usage)


def _pause_fusion(usage: Usage) -> list[str]:
    """A native that is given a tensor reads its elements, so no kernel may be left waiting."""
    types = (p.type for f in usage.functions if not f.source for p in f.parameters)
    reads = any(isinstance(type_, Type) and type_.kind is Kind.TENSOR for type_ in types)
    return ["const Eagerly eagerly;"] * reads


def define_op(registry: Registry, library: Library, op: Op) -> Definition:
    definition = Definition(op, [], Usage(), derive(registry, library, op))
    definition.kernels += definition.derivative.kernels if definition.derivative else []
    names = make_argument_values(op.arguments)
    lines = ["out.bind(self);"] if op.can_overwrite_self else []
    shown = [c_string(op.signature.full_name), "out" if op.takes_target else "{}"]
    observed = ", ".join(["context", *shown, *_names(op.arguments)])
    lines += [
        "if (context.observer) [[unlikely]]",
        f"  return rush::observe<{cpp_result_type(op.signature)}>({observed});",
    ]
    for check in op.checks:
        lines += compile_body(Scope(library, check, names, definition.usage), Returns(Special.VOID))

    if op.family not in _HOST_FAMILIES:
        definition.lines = lines + _recorded(
            op, definition.derivative, _kernel_call(definition, op)
        )
        return definition
    assert isinstance(op.body, Code)
    is_composite = op.family is Family.COMPOSITE
    if op.family is Family.KERNEL:
        names["out"] = Value("out" if op.takes_target else "Target()", Special.TARGET)
    returns = Returns(
        get_result_type(op.signature), op.takes_target, op.takes_target and is_composite
    )
    body = compile_body(Scope(library, op.body, names, definition.usage), returns)
    for argument in op.arguments:
        if argument.local not in definition.usage.arguments:
            cause = f"the argument '{argument.name}' is ignored; use it, check it, or 'del' it"
            op.body.location.fail(cause)
    if op.family is not Family.VIEW:
        body = _pause_fusion(definition.usage) + body
    if is_composite and op.node:
        if [result.type for result in op.results] != [TENSOR]:
            op.location.fail("only a composite that returns one tensor can name its 'node'")
        body = [
            f'return rush::name_node("{op.node}", [&]() -> Tensor {{',
            *indent_lines(body),
            "}());",
        ]
    if is_composite:
        definition.lines = lines + _spare_self(op, definition.usage) + body
    else:
        head = f"[&](const Context& context) -> {cpp_result_type(op.signature)} {{"
        work = [head, *indent_lines(body), "}(context.inside_op())"]
        definition.lines = lines + _recorded(op, definition.derivative, work)
    return definition


def _names(arguments: Iterable[Argument]) -> list[str]:
    return [c_identifier(argument.local) for argument in arguments]


def _any_requires_grad(arguments: Iterable[Argument]) -> str:
    return " || ".join(f"rush::requires_grad({name})" for name in _names(arguments)) or "false"


def _kernel_call(definition: Definition, op: Op) -> list[str]:
    parameters = cpp_parameters(op.arguments) + ["Target out"] * op.takes_target
    result = cpp_result_type(op.signature)
    definition.kernels.append(f"{result} {op.identifier}({', '.join(parameters)})")
    arguments = _names(op.arguments) + ["out"] * op.takes_target
    return [f"kernels::{op.identifier}({', '.join(arguments)})"]


def _spare_self(op: Op, usage: Usage) -> list[str]:
    """In place, a composite works on a copy, which its inner ops are free to save."""
    if not (usage.has_inner_ops and op.can_overwrite_self):
        return []
    copy = "rush::copy_for_history(context, self)"
    arguments = ", ".join(copy if name == "self" else name for name in _names(op.arguments))
    wanted = _any_requires_grad(op.tensor_arguments)
    return [
        f"if (out.tensor == self.get() && context.records() && ({wanted}))",
        f"  return ops::{cpp_name(op)}(context, {arguments}, out);",
    ]


def _wrapped(before: str, lines: list[str], after: str) -> list[str]:
    return (before + "\n".join(lines) + after).split("\n")


def _recorded(op: Op, derivative: Derivative | None, work: list[str]) -> list[str]:
    """The work of a kernel or view, with what autograd needs around it."""
    result = cpp_result_type(op.signature)
    if written := _names(argument for argument in op.arguments if argument.type.mutable):
        if derivative:
            op.location.fail("an op that writes to its arguments cannot have a gradient")
        return [
            *(f"rush::check_unrecorded_write(context, {name});" for name in written),
            *(f"rush::count_write(context, {name});" for name in written),
            *_wrapped("return ", work, ";"),
        ]
    gives_tensors = op.results and op.results[0].type.kind is Kind.TENSOR
    if not gives_tensors or (op.family is Family.VIEW and not derivative):
        return _wrapped("return ", work, ";")
    target = "out" if op.takes_target else "{}"
    wanted = _any_requires_grad(derivative.inputs if derivative else ())
    lines = [f"Recording recording(context, {target}, {wanted});"]
    if derivative:
        lines.append(f"OpNode* node = recording.start({derivative.constant});")
        lines += ["if (node) {", *indent_lines(derivative.before), "}"]
    start, end = ("_view(", ", self);") if op.family is Family.VIEW else ("(", ");")
    if not derivative or not derivative.after:
        return lines + _wrapped(f"return recording.finish{start}", work, end)
    lines += _wrapped(f"{result} result = recording.finish{start}", work, end)
    return [*lines, "if (node) {", *indent_lines(derivative.after), "}", "return result;"]
