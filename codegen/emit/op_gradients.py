"""The backward function of an op, and what the op must save for it."""

from dataclasses import dataclass, field, replace

from codegen.emit.c_abi import c_identifier
from codegen.emit.cpp import cpp_parameters, cpp_type
from codegen.emit.kernels import fused_gradient
from codegen.language.functions import Function, Library
from codegen.language.scope import Scope, Usage, Use, make_argument_values
from codegen.language.statements import Returns, compile_body, indent_lines
from codegen.language.values import Value
from codegen.registry.model import Family, Gradient, Op, Registry
from codegen.registry.signature import TENSOR, TENSORS, Argument, Kind


@dataclass
class Derivative:
    name: str  # As users see it in grad_fn.
    constant: str
    inputs: list[Argument]
    before: list[str] = field(default_factory=list)  # Fills the node, before the op's work.
    after: list[str] = field(default_factory=list)  # Saves results.
    lines: list[str] = field(default_factory=list)  # The backward function's body.
    functions: list[Function] = field(default_factory=list)
    kernels: list[str] = field(default_factory=list)


def derive(registry: Registry, library: Library, op: Op) -> Derivative | None:
    if not op.gradients:
        return None
    by_name = {argument.name: argument for argument in op.arguments}
    derivative = Derivative(
        name=op.node or f"{op.name.title().replace('_', '')}Backward0",
        constant=f"{op.identifier}_derivative",
        inputs=[by_name[name] for gradient in op.gradients for name in gradient.inputs],
    )
    named_results = zip(op.signature.result_names, op.results, strict=True)
    results = [Argument(name, r.type) for name, r in named_results if r.type == TENSOR]
    for clash in by_name.keys() & {"grad", "grads", *(result.name for result in results)}:
        op.location.fail(
            f"'{clash}' has its own meaning in a gradient; rename the argument or result"
        )
    names = make_argument_values([*op.arguments, *results]) | {
        "grad": Value("pass.grad()", TENSOR),
        "grads": Value("pass.grads()", replace(TENSORS, optional_items=True)),
    }

    steps: list[str] = []
    usages: list[tuple[list[int], Usage]] = []
    for gradient in op.gradients:
        places = [derivative.inputs.index(by_name[name]) for name in gradient.inputs]
        scope = Scope(library, gradient.formula, names, Usage())
        steps += _step(registry, op, gradient, scope, places, derivative)
        usages.append((places, scope.usage))
        derivative.functions += scope.usage.functions

    derivative.before += [
        f"node->add_argument({c_identifier(a.local)});" for a in derivative.inputs
    ]
    for argument in (*op.arguments, *results):
        uses = [
            (at, u.arguments[argument.local]) for at, u in usages if argument.local in u.arguments
        ]
        if not uses:
            continue
        local = c_identifier(argument.local)
        derivative.lines.append(f"const auto {local} = pass.take<{cpp_type(argument.type)}>();")
        if argument.type.kind is not Kind.TENSOR:
            derivative.before.append(f"node->save({local});")
        elif argument in results:
            place = op.signature.result_names.index(argument.name)
            result = "result" if len(op.results) == 1 else f"result[{place}]"
            derivative.after.append(f"node->save_result({result}, {place}, {_keep(uses)});")
        else:
            derivative.before.append(f"node->save({local}, {_keep(uses)});")
    derivative.lines += steps
    if op.attaches_gradient:
        derivative.lines.append("pass.attach_to_inputs();")
    return derivative


def _keep(uses: list[tuple[list[int], Use]]) -> str:
    code = "Keep::nothing"
    for level in Use:
        needs = [f"node->needs({i})" for places, use in uses if use is level for i in places]
        if needs:
            code = f"{' || '.join(needs)} ? Keep::{level.name.lower()} : {code}"
    return code


def _step(
    registry: Registry,
    op: Op,
    gradient: Gradient,
    scope: Scope,
    places: list[int],
    derivative: Derivative,
) -> list[str]:
    is_list = len(places) > 1 or derivative.inputs[places[0]].type.is_list
    returns = TENSORS if is_list else replace(TENSOR, optional=True)
    body = compile_body(scope, Returns(returns))
    fused = fused_gradient(registry, op, gradient) if op.family is Family.POINTWISE else None
    if fused:
        kernel = f"{op.identifier}_grad_{gradient.inputs[0]}"
        derivative.kernels.append(
            f"Tensor {kernel}({', '.join(cpp_parameters(fused))}, Target out)"
        )
        for argument in fused:
            scope.usage.note(argument.local, Use.ELEMENTS)
        arguments = ", ".join(scope.names[argument.local].code for argument in fused)
        # With one input, of the result's kind, nothing reads the gradient afterwards.
        is_last_use = len(op.tensor_arguments) == 1 and op.result == "same"
        target = "pass.spare_grad()" if is_last_use else "{}"
        body = [f"if (pass.may_fuse()) return kernels::{kernel}({arguments}, {target});", *body]
    lines = [f"auto grads_ = [&]() -> {cpp_type(returns)} {{", *indent_lines(body), "}();"]
    if len(places) == 1:
        lines.append(f"pass.set({places[0]}, std::move(grads_));")
    else:
        lines += [f"pass.set({place}, native::at(grads_, {i}));" for i, place in enumerate(places)]
    return [f"if ({' || '.join(f'pass.needs({i})' for i in places)}) {{", *indent_lines(lines), "}"]
