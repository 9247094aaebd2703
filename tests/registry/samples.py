"""The arguments that each op is tried with: its entry's `samples`, and some from its signature."""

import ast
from dataclasses import dataclass, replace

from codegen import ROOT
from codegen.registry.load import load_registry
from codegen.registry.model import Family
from codegen.registry.signature import DTYPE_NAMES, TENSOR, Kind

REGISTRY = load_registry([ROOT / "ops.yaml"])

REAL_DTYPES = tuple(name for name in DTYPE_NAMES if not name.startswith("complex"))
_KERNEL_FAMILIES = (Family.POINTWISE, Family.REDUCTION, Family.SCAN, Family.ROWWISE)
_PLAIN_VALUES = {
    Kind.SCALAR: "2",
    Kind.INT: "1",
    Kind.FLOAT: "0.5",
    Kind.BOOL: "False",
    Kind.DTYPE: "dtype",
    Kind.DEVICE: "'cpu'",
}
# Large enough to be split among threads, with a ragged end for every vector width.
_LARGE = "301, 523"


@dataclass(frozen=True)
class Sample:
    arguments: dict  # Each one's source text, by name.
    dtypes: tuple = DTYPE_NAMES
    is_smooth: bool = True  # Finite differences are meaningful here.
    has_gradients: bool = True

    def __str__(self):
        return ", ".join(f"{name}={text}" for name, text in self.arguments.items())


def _declared(op):
    for field in op.samples:
        call = ast.parse(f"f({field.text()})", mode="eval").body
        names = [argument.name for argument in op.arguments[: len(call.args)]]
        nodes = dict(zip(names, call.args, strict=True)) | {k.arg: k.value for k in call.keywords}
        yield Sample({name: ast.unparse(node) for name, node in nodes.items()})


def _plain_value(argument):
    if argument.type.optional:
        return "None"
    if argument.type.kind is Kind.TENSOR:
        return "[t(3, 4), t(3, 4)]" if argument.type.is_list else "t(3, 4)"
    return "[1]" if argument.type.is_list else _PLAIN_VALUES.get(argument.type.kind, "None")


def _required(op):
    return {a.name: _plain_value(a) for a in op.arguments if not a.has_default}


def _operands(op, *texts):
    """The required arguments, with the tensors taken from `texts` in turn; the last repeats."""
    first = next(_declared(op), Sample({})).arguments
    arguments = {name: first.get(name, text) for name, text in _required(op).items()}
    tensors = [a.name for a in op.arguments if a.type == TENSOR and a.name in arguments]
    for place, name in enumerate(tensors):
        text = texts[min(place, len(texts) - 1)]
        arguments[name] = f"{text} > 0" if name in op.masks else text
        if name in op.masks and text.startswith("t("):
            arguments[name] = "mask" + text[1 : text.index(")") + 1]
    return arguments


def _element_wise(op):
    count = sum(a.type == TENSOR for a in op.arguments)
    for shape in ("3, 37", "", "0, 3"):
        yield Sample(_operands(op, f"t({shape})"))
    for name in (a.name for a in op.arguments if a.type.kind is Kind.SCALAR and not a.has_default):
        yield Sample(_operands(op, "t(5)") | {name: "-0.5"})
    if count > 1:
        yield Sample(_operands(op, "t(2, 1, 5)", "t(4, 1)", "t(5)"))
        for other in ("t(5).real.float()", "t(5).real.long() | 1", "t().real.double()"):
            yield Sample(_operands(op, "t(5)", other))
    if op.family is Family.POINTWISE:
        yield Sample(_operands(op, "coarse(70)"), REAL_DTYPES, is_smooth=False)
        specials = _operands(op, "special()[:, None]", "special()", "coarse(1)")
        yield Sample(specials, REAL_DTYPES, has_gradients=False)
        yield Sample(_operands(op, f"coarse({_LARGE})"), ("float32",), has_gradients=False)


def _along_dimensions(op, dim):
    def along(text, *dims, **others):
        others = {name: value for name, value in others.items() if op.signature.argument(name)}
        chosen = str(list(dims) if dim.type.is_list else dims[0])
        return _operands(op, text) | {"dim": chosen} | others

    yield Sample(along("t(3, 37)", 1))
    yield Sample(along("t(9, 19)", 0))
    yield Sample(along("t(2, 3, 4)", -1, 0, keepdim="True"))
    yield Sample(along("t(2, 3, 4)", 1, dtype="float64"), REAL_DTYPES)
    yield Sample(along("t()", 0))
    yield Sample(along("t(0, 3)", 0))
    yield Sample(along("t(0, 3)", 1))
    yield Sample(along("coarse(3, 37)", 1), REAL_DTYPES, is_smooth=False)
    if dim.type.optional:
        yield Sample(_operands(op, "t(3, 4)") | {"dim": "None"})
    if op.family in _KERNEL_FAMILIES:
        yield Sample(along("special().expand(2, -1)", 1), ("float32",), has_gradients=False)
        for dims in ((0,), (1,), *[(0, 1)] * dim.type.is_list):
            yield Sample(along(f"coarse({_LARGE})", *dims), ("float32",), has_gradients=False)


def _own_samples(op):
    yield from _declared(op)
    if not op.samples or op.family in _KERNEL_FAMILIES:
        dim = op.signature.argument("dim")
        yield from _along_dimensions(op, dim) if dim else _element_wise(op)


def _forwarded(sample, op, main):
    """A sample of `main`, for an overload from its `also` list."""
    arguments = _required(op)
    for name, text in sample.arguments.items():
        own = op.signature.argument(name)
        if own and own.type.kind is main.signature.argument(name).type.kind:
            arguments[name] = text
        elif own and "float" in text:
            arguments[name] = "-0.5"
    return replace(sample, arguments=arguments)


def _samples_by_op():
    found, main = {}, None
    for op in REGISTRY.ops:
        call = main and f"{main.name}.{main.signature.overload or 'default'}("
        is_forwarder = op.family is Family.COMPOSITE and main and op.doc == main.doc
        if is_forwarder and op.body.text.startswith(call):
            samples = (_forwarded(sample, op, main) for sample in found[main])
        else:
            samples, main = _own_samples(op), op
        found[op] = list({str(sample): sample for sample in samples}.values())
    return found


SAMPLES = _samples_by_op()
