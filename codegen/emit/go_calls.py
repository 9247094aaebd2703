"""The Go parameters of a call, and the values that they give the op's arguments."""

from dataclasses import dataclass, replace

from codegen.emit import go_types
from codegen.emit.call_shapes import FACTORY_ARGUMENTS, CallShape, Part, is_factory
from codegen.emit.go_names import Namespace, parameter_names
from codegen.registry.model import Op
from codegen.registry.signature import INTS, Argument

OPTIONS = "options"  # The part that stands for FACTORY_ARGUMENTS.


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str

    @property
    def passed_on(self) -> str:
        return self.name + "..." * self.type.startswith("...")


@dataclass(frozen=True)
class OptionField:
    argument: str
    name: str
    type: str
    default: str


@dataclass(frozen=True)
class Call:
    """One way to call an op, in any of its forms."""

    op: Op
    names: dict[str, str]  # The Go name of each argument that is a parameter, and of each `out`.
    parameters: tuple[Parameter, ...]
    fields: tuple[OptionField, ...]  # Of the struct that holds its optional arguments.
    values: dict[str, str]  # Each argument, as Go code of its usual type.
    is_retyped: bool  # Whether some parameter has a narrower type or meaning than its argument.

    @property
    def takes_options(self) -> bool:
        return any(parameter.name == OPTIONS for parameter in self.parameters)


def usual_call(op: Op) -> Call:
    """Required arguments in order, then a factory's options, then a struct of the others."""
    arguments = [a for a in op.arguments if not (is_factory(op) and a.name in FACTORY_ARGUMENTS)]
    required = [a for a in arguments if not a.has_default]
    parts = [Part(a.name, a.name) for a in required] + [Part(OPTIONS, OPTIONS)] * is_factory(op)
    if required and len(required) == len(op.arguments) and required[-1].type == INTS:
        parts[-1] = replace(parts[-1], type="...int64")
    call = shaped_call(op, CallShape("", tuple(parts), op.arguments, False, op.location))
    fields, values, namespace = [], dict(call.values), Namespace(set())
    for argument in (a for a in arguments if a.has_default):
        name = namespace.claim([go_types.exported(argument.name)], [""])
        type_, values[argument.name] = go_types.option_field(argument, f"given.{name}")
        default = "none" if argument.default is None else go_types.literal(argument.default)
        fields.append(OptionField(argument.name, name, type_, default))
    return replace(call, fields=tuple(fields), values=values)


def shaped_call(op: Op, shape: CallShape) -> Call:
    arguments = {argument.name: argument for argument in shape.arguments}
    outs = [out.name for entry_point in op.entry_points for out in entry_point.outs]
    locals_ = parameter_names([*(part.name for part in shape.parts), *outs])
    names = {out: locals_[out] for out in outs}
    values = {name: go_types.default_value(argument) for name, argument in arguments.items()}
    parameters = []
    for part in shape.parts:
        if part.argument not in arguments:
            parameters.append(Parameter(OPTIONS, "*TensorOptions"))
            values |= {name: _from_options(arguments[name]) for name in FACTORY_ARGUMENTS}
            continue
        if part.type.startswith("...") and part is not shape.parts[-1]:
            shape.location.fail(f"only the last parameter can be of type {part.type}")
        name = names[part.argument] = locals_[part.name]
        usual = arguments[part.argument].type
        wanted = part.type or go_types.go_type(usual)
        type_, values[part.argument] = go_types.respelled(usual, wanted, name, shape.location)
        parameters.append(Parameter(name, type_))
    return Call(op, names, tuple(parameters), (), values, _is_retyped(shape))


def _from_options(argument: Argument) -> str:
    return go_types.option_field(argument, f"{OPTIONS}.values().{argument.name.split('_')[0]}")[1]


def _is_retyped(shape: CallShape) -> bool:
    return bool(shape.when_empty) or any(p.type and p.type[:3] != "..." for p in shape.parts)


def is_complete(op: Op, shape: CallShape) -> bool:
    """Whether the shape can make every call that the op allows."""
    given = {part.argument for part in shape.parts}
    given |= set(FACTORY_ARGUMENTS) if OPTIONS in given else set()
    is_plain = not shape.name.endswith("_") and not _is_retyped(shape)
    return is_plain and given.issuperset(argument.name for argument in op.arguments)
