"""Reads one entry of a registry file."""

import ast
import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from codegen.errors import SourceLocation
from codegen.registry.document import Field, format_unknown_name
from codegen.registry.model import Code, Family, Fold, Gradient, Helper, Op
from codegen.registry.signature import TENSOR, Kind, Signature, parse_signature

CATEGORIES = ("bool", "integer", "floating", "complex")
LANGUAGES = ("python", "go", "js")
OPERATORS = (
    *("+", "-", "*", "/", "//", "%", "**", "@", "&", "|", "^", "<<", ">>"),
    *("==", "!=", "<", "<=", ">", ">=", "-x", "+x", "~x", "and", "or", "not", "if"),
)
_VARIANTS = ("function", "method", "property", "inplace", "out")
_PROMOTIONS = (
    "common",
    "int_to_float",
    "int_to_long",
    "compare",
    "first",
    "same",
    "widest",
    "bool",
)
_RESULTS = ("same", "bool", "real", "complex")
_ELEMENT_FAMILIES = (Family.POINTWISE, Family.REDUCTION, Family.SCAN, Family.ROWWISE)
_ELEMENT_KEYS = ("masks", "dtypes", "promote", "result")
_OP_KEYS = (
    *("op", "doc", "also", "aliases", "operator", "numbers", "variants", "samples"),
    *("check", "broadcast", "grad", "attach_grad", "node", *_ELEMENT_KEYS, *LANGUAGES),
    *(family.value for family in Family),
)
_ERROR_PREFIX = re.compile(r"(\w+Error): ")


def parse_code(text: str, location: SourceLocation) -> Code:
    try:
        statements = ast.parse(text.strip()).body
    except SyntaxError as error:
        location.add_lines((error.lineno or 1) - 1).fail(
            f"cannot parse the expression: {error.msg}"
        )
    if not statements:
        location.fail("expected an expression here")
    last = statements[-1]
    if isinstance(last, ast.Expr):
        statements[-1] = ast.copy_location(ast.Return(last.value), last)
    return Code(tuple(statements), location, text.strip())


def _read_code(field: Field) -> Code:
    return parse_code(field.text(), field.location)


def read_helper(entry: Field, is_top_level: bool) -> Helper:
    signature, entry = _read_signature(entry, "helper")
    fields = entry.fields(("helper", "shared", "body"))
    if "body" not in fields:
        entry.location.fail("missing key 'body'")
    is_shared = fields["shared"].flag() if "shared" in fields else is_top_level
    identifier = signature.full_name.replace(".", "_")
    return Helper(signature, entry.location, _read_code(fields["body"]), is_shared, identifier)


def read_op(entry: Field, section: str, builtins: Mapping[str, Op]) -> list[Op]:
    """The entry's op, then those of its `also` list."""
    signature, entry = _read_signature(entry, "op")
    fields = entry.fields(_OP_KEYS)
    family = _read_family(entry, fields)
    tensors = [a.name for a in signature.arguments if a.type.kind is Kind.TENSOR]

    def choices(key: str, description: str, known: Collection[str]) -> tuple[str, ...]:
        return (
            tuple(i.choice(description, known) for i in fields[key].items())
            if key in fields
            else ()
        )

    def choice(key: str, known: Collection[str], default: str) -> str:
        return fields[key].choice(key, known) if key in fields else default

    def items(key: str) -> list[Field]:
        return fields[key].items() if key in fields else []

    body = fields[family.value]
    op = Op(
        signature=signature,
        location=entry.location,
        doc=fields["doc"].text().strip() if "doc" in fields else "",
        section=section,
        family=family,
        body=_read_fold(body, family)
        if family in (Family.REDUCTION, Family.SCAN)
        else _read_code(body),
        checks=_read_checks(fields["check"]) if "check" in fields else (),
        gradients=_read_gradients(entry, fields.get("grad"), family, tensors),
        attaches_gradient="attach_grad" in fields and fields["attach_grad"].flag(),
        node=_read_name(fields["node"]) if "node" in fields else "",
        variants=frozenset(choices("variants", "variant", _VARIANTS)),
        aliases=tuple(_read_name(item) for item in items("aliases")),
        operator=choice("operator", OPERATORS, ""),
        accepts_numbers="numbers" in fields and fields["numbers"].flag(),
        broadcast=choices("broadcast", "tensor argument", tensors),
        masks=choices("masks", "tensor argument", tensors),
        dtypes=choices("dtypes", "dtype category", CATEGORIES) or CATEGORIES,
        promote=choice("promote", _PROMOTIONS, "common"),
        result=choice("result", _RESULTS, "same"),
        samples=tuple(items("samples")),
        spellings={language: fields[language] for language in LANGUAGES if language in fields},
    )
    if family is Family.POINTWISE and "broadcast" not in fields:
        op = replace(op, broadcast=tuple(tensors))
    if "variants" not in fields and op.is_public:
        op = replace(op, variants=frozenset({"function", "method"} & _get_possible_variants(op)))
    _check_op(op, fields)
    overridden = builtins.get(signature.full_name)
    if overridden and signature.is_compatible_with(overridden.signature):
        op = _inherit_interface(op, overridden, fields)
    return [op, *(_make_forwarder(item, op) for item in items("also"))]


def _inherit_interface(op: Op, builtin: Op, keys: Collection[str]) -> Op:
    """Keeps the ways to call `builtin` that `keys` do not redefine. Other code relies on them."""
    variants = op.variants if "variants" in keys else builtin.variants & _get_possible_variants(op)
    return replace(
        op,
        section=builtin.section,
        variants=variants,
        aliases=op.aliases if "aliases" in keys else builtin.aliases,
        operator=op.operator or builtin.operator,
        accepts_numbers=op.accepts_numbers if "numbers" in keys else builtin.accepts_numbers,
        spellings={**builtin.spellings, **op.spellings},
    )


def _read_signature(entry: Field, key: str) -> tuple[Signature, Field]:
    field = next(value for name, value in entry.pairs() if name.text() == key)
    signature = parse_signature(field.text(), field.location)
    return signature, entry.of_op(signature.full_name)


def _read_family(entry: Field, fields: dict[str, Field]) -> Family:
    families = [family for family in Family if family.value in fields]
    if len(families) != 1:
        entry.location.fail(f"needs exactly one of: {', '.join(family.value for family in Family)}")
    for key in _ELEMENT_KEYS:
        if key in fields and families[0] not in _ELEMENT_FAMILIES:
            fields[key].location.fail(f"'{key}' has no meaning for a {families[0].value} op")
    return families[0]


def _read_name(field: Field) -> str:
    if not re.fullmatch(r"[A-Za-z]\w*", field.text(), re.ASCII):
        field.location.fail(f"'{field.text()}' is not a name")
    return field.text()


def _read_fold(field: Field, family: Family) -> Fold:
    reduction_keys = ("prefer", "map", "finish", "needs_elements")
    parts = field.fields(("identity", "combine", *reduction_keys * (family is Family.REDUCTION)))
    if "identity" not in parts:
        field.location.fail("missing key 'identity'")
    if ("combine" in parts) == ("prefer" in parts):
        field.location.fail("needs exactly one of: combine, prefer")
    if "prefer" in parts and ("map" in parts or "finish" in parts):
        field.location.fail(
            "'prefer' selects an element unchanged, so it takes no 'map' or 'finish'"
        )
    combine, prefer, map_, finish = (
        _read_code(parts[key]) if key in parts else None for key in ("combine", *reduction_keys[:3])
    )
    needs_elements = "needs_elements" in parts and parts["needs_elements"].flag()
    identity = _read_code(parts["identity"])
    return Fold(identity, combine, prefer, map_, finish, needs_elements or prefer is not None)


def _read_checks(field: Field) -> tuple[Code, ...]:
    checks = []
    for condition, message in field.fields().items():
        prefix = _ERROR_PREFIX.match(message.text())
        error, text = (
            (prefix[1], message.text()[prefix.end() :]) if prefix else ("", message.text())
        )
        statement = f"assert ({condition}), {error or 'RuntimeError'}(f{text!r})"
        checks.append(parse_code(statement, message.location))
    return tuple(checks)


def _read_gradients(
    entry: Field, field: Field | None, family: Family, tensors: list[str]
) -> tuple[Gradient, ...]:
    if family is Family.COMPOSITE:
        if field:
            field.location.fail("a composite's gradient follows from its body; remove 'grad'")
        return ()
    if field and field.is_text:
        field.choice("gradient", ("none",))
        return ()
    gradients = []
    missing = list(tensors)
    for key, formula in field.fields().items() if field else ():
        inputs = tuple(name.strip() for name in key.split(","))
        for name in inputs:
            if name not in missing:
                repeated = f"a second gradient for '{name}'"
                formula.location.fail(
                    repeated
                    if name in tensors
                    else format_unknown_name("tensor argument", name, tensors)
                )
            missing.remove(name)
        if formula.text() != "none":
            gradients.append(Gradient(inputs, _read_code(formula)))
    if missing:
        entry.location.fail(f"missing gradient for '{missing[0]}'; give a formula, or 'none'")
    return tuple(gradients)


def _get_possible_variants(op: Op) -> set[str]:
    possible = {"function"}
    returns = [result.type for result in op.results]
    receiver = op.signature.argument("self")
    if receiver and receiver.type == TENSOR:
        possible.add("method")
        if len(op.arguments) == 1:
            possible.add("property")
        if returns == [TENSOR]:
            possible.add("inplace")
    if set(returns) == {TENSOR} and not op.returns_alias:
        possible.add("out")
    return possible


def _check_op(op: Op, fields: dict[str, Field]) -> None:
    if op.is_public and not op.doc:
        op.location.fail("missing key 'doc'")
    for variant in sorted(op.variants - _get_possible_variants(op)):
        fields["variants"].location.fail(f"this signature cannot have the variant '{variant}'")
    _check_types(op)
    if op.family is Family.VIEW and not (op.returns_alias and op.signature.argument("self")):
        op.location.fail("a view takes 'Tensor(a) self' and returns 'Tensor(a)'")


def _check_types(op: Op) -> None:
    for argument in op.arguments:
        if argument.type.kind is Kind.META:
            op.location.fail(f"only a helper can take a {Kind.META.value}")
    returnable = (Kind.TENSOR, Kind.SCALAR, Kind.INT, Kind.FLOAT, Kind.BOOL, Kind.DTYPE)
    for type_ in (result.type for result in op.results):
        is_int_list = type_.is_list and type_.kind is not Kind.TENSOR
        if type_.kind not in returnable or type_.optional or is_int_list:
            op.location.fail(f"an op cannot return {type_}")


def _make_forwarder(field: Field, main: Op) -> Op:
    """An overload that hands its arguments, by name, to `main`, and None for the rest."""
    signature = parse_signature(field.text(), field.location)
    location = replace(field.location, op=signature.full_name)
    omitted = [a for a in main.arguments if not a.has_default and not signature.argument(a.name)]
    passed = [f"{a.local}={a.local}" for a in signature.arguments]
    arguments = ", ".join([*passed, *(f"{a.local}=None" for a in omitted)])
    call = f"{main.name}.{main.signature.overload or 'default'}({arguments})"
    op = replace(
        main,
        signature=signature,
        location=location,
        family=Family.COMPOSITE,
        body=parse_code(call, location),
        checks=(),
        gradients=(),
        attaches_gradient=False,
        node="",
        operator=main.operator if signature.name == main.name else "",
        aliases=main.aliases if signature.name == main.name else (),
        broadcast=(),
        samples=(),
        spellings={},
    )
    _check_types(op)
    return replace(op, variants=main.variants & _get_possible_variants(op))
