"""The TypeScript declarations of an op's functions and methods."""

import re
from dataclasses import dataclass

from codegen.emit.call_shapes import is_factory, receiver, returned_argument
from codegen.registry.model import EntryPoint, Form
from codegen.registry.signature import BOOL, INTS, TENSOR, Argument, Kind, Type

REQUIRES_GRAD = Argument("requires_grad", BOOL, has_default=True, default=False, keyword_only=True)

_TYPES = {
    Kind.INT: "Int",
    Kind.FLOAT: "number",
    Kind.BOOL: "boolean",
    Kind.STR: "string",
    Kind.DTYPE: "Dtype",
}
_NOT_FOR_PARAMETERS = frozenset(
    re.findall(
        r"\w+",
        """arguments await break case catch class const continue debugger default delete do else
        enum eval export extends false finally for function if implements import in instanceof
        interface let new null options package private protected public rest return static super
        switch this throw true try typeof var void while with yield""",
    )
)


@dataclass(frozen=True)
class Overload:
    """One way to call a form of an op."""

    entry_point: EntryPoint
    arguments: tuple[Argument, ...]
    positional: tuple[Argument, ...]
    positional_only: bool = False

    @property
    def out(self) -> EntryPoint | None:
        forms = self.entry_point.op.entry_points if self.entry_point.results else ()
        return next((e for e in forms if e.form is Form.OUT and not self.positional_only), None)

    @property
    def is_loose(self) -> bool:
        """Whether its one list may be given as loose integers, as in `view(2, 3)`."""
        others = [a.type for a in self.positional if a != receiver(self.entry_point.op)]
        return others == [INTS] and self.positional[-1].type == INTS

    @property
    def handed_back(self) -> Argument | None:
        op = self.entry_point.op
        return receiver(op) if self.entry_point.form is Form.IN_PLACE else returned_argument(op)

    def takes_number(self, argument: Argument) -> bool:
        """Whether a plain number may stand for this tensor: it is neither changed nor viewed."""
        is_shared = argument == self.handed_back or self.entry_point.op.returns_alias
        return argument.type.required == TENSOR and not argument.type.mutable and not is_shared


def _plain_type(type_: Type) -> str:
    return _TYPES.get(type_.kind, type_.kind.value)


def _type(overload: Overload, argument: Argument) -> str:
    type_ = argument.type
    text = "Operand" if overload.takes_number(argument) else _plain_type(type_)
    if type_.is_list:
        item = f"({text} | null)" if type_.optional_items else text
        text = f"{'Int | ' * bool(type_.size)}readonly {item}[]"
    return text + " | null" * type_.optional


def _result_type(overload: Overload) -> str:
    signature = overload.entry_point.op.signature
    types = [_plain_type(r.type) + "[]" * r.type.is_list for r in signature.results]
    if len(types) < 2:
        return types[0] if types else "void"
    fields = "; ".join(f"{name}: Tensor" for name in signature.result_names)
    return f"Results<[{', '.join(types)}], {{ {fields} }}>"


def _is_required(argument: Argument) -> bool:
    return not argument.has_default and not argument.type.optional


def _parameter(argument: Argument) -> str:
    return argument.name + "_" * (argument.name in _NOT_FOR_PARAMETERS)


def declarations(overload: Overload, is_method: bool) -> list[str]:
    """Each is `(parameters): result`."""
    op = overload.entry_point.op
    given = [a for a in overload.positional if not (is_method and a == receiver(op))]
    count = max((i + 1 for i, argument in enumerate(given) if _is_required(argument)), default=0)
    required = [f"{_parameter(a)}: {_type(overload, a)}" for a in given[:count]]
    optional = [(_parameter(a), _type(overload, a)) for a in given[count:]]
    by_name = [*given[count:], *(a for a in overload.arguments if a not in overload.positional)]
    fields = [
        f"{a.name}{'?' * (not _is_required(a))}: {_type(overload, a)}"
        for a in by_name + [REQUIRES_GRAD] * is_factory(op)
    ]
    if overload.out:
        tensors = ", ".join(["Tensor"] * len(op.results))
        fields.append(f"out?: {tensors if len(op.results) == 1 else f'readonly [{tensors}]'}")
    options = f"{{ {'; '.join(fields)} }}"
    if overload.positional_only or not fields:
        rest = [f"{name}?: {type_}" for name, type_ in optional]
    elif optional:
        labelled = ", ".join(f"{name}: {type_}" for name, type_ in optional)
        rest = [f"...rest: Then<[{labelled}], {options}>"]
    else:
        rest = [f"options?: {options}"]
    forms = [required + rest]
    if overload.is_loose and required:
        loose = f"Int[] | [...Int[], {options}]" if fields else "Int[]"
        forms.append([*required[:-1], f"...{_parameter(given[-1])}: {loose}"])
    return [f"({', '.join(parameters)}): {_result_type(overload)}" for parameters in forms]
