"""The C ABI's function for each form of an op."""

from codegen.emit.c_abi import c_identifier
from codegen.language.functions import cpp_name
from codegen.registry.model import EntryPoint, Form
from codegen.registry.signature import Argument, Kind

_READERS = {
    Kind.TENSOR: "tensor",
    Kind.SCALAR: "scalar",
    Kind.STR: "str",
    Kind.DTYPE: "dtype",
    Kind.LAYOUT: "layout",
    Kind.DEVICE: "device",
    Kind.MEMORY_FORMAT: "memory_format",
}


def _read(argument: Argument) -> str:
    type_, name = argument.type, c_identifier(argument.name)
    if type_.is_list:
        reader = "ints" if type_.kind is Kind.INT else "tensors"
    elif type_.kind in _READERS:
        reader = _READERS[type_.kind]
    elif type_.optional and type_.kind is not Kind.GENERATOR:
        reader = "number"
    else:
        return name
    prefix = "optional_" * (type_.optional or type_.optional_items)
    return f'abi::{prefix}{reader}({name}, "{argument.name}")'


def wrapper_lines(entry_point: EntryPoint) -> list[str]:
    op = entry_point.op

    def call(context: str = "Context(context)", target: str = "{}") -> str:
        arguments = [context, *map(_read, op.arguments), *[target] * op.takes_target]
        return f"ops::{cpp_name(op)}({', '.join(arguments)})"

    outs = [_read(out) for out in entry_point.outs]
    if entry_point.form is Form.IN_PLACE and not op.takes_target:
        receiver = 'abi::tensor(self, "self")'
        view = call(f"rush::context_for_reshaping(Context(context), {receiver})")
        return [f"rush::become_view({receiver}, {view});"]
    if entry_point.form is Form.IN_PLACE:
        return [f"{call(target='Target::self()')};"]
    if len(outs) == 1:
        return [f"{call(target=f'Target::out({outs[0]})')};"]
    if outs:
        return [f"rush::to_targets(Context(context), {{{', '.join(outs)}}}, {call()});"]
    slots = [c_identifier(result.name) for result in entry_point.results]
    lines = [f'abi::given({slot}, "{slot}");' for slot in slots]
    if len(slots) < 2:
        return [*lines, f"*{slots[0]} = abi::give({call()});" if slots else f"{call()};"]
    lines.append(f"Tensors results_ = {call()};")
    return lines + [f"*{slot} = native::at(results_, {i}).leak();" for i, slot in enumerate(slots)]
