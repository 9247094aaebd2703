"""Reads registry files, and those that they include, into one Registry."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from codegen.errors import SourceLocation
from codegen.registry.document import Field, read_document
from codegen.registry.entries import read_helper, read_op
from codegen.registry.model import Helper, Op, Registry

_ENTRY_KINDS = ("op", "helper", "section", "include")


def load_registry(paths: Sequence[Path]) -> Registry:
    """`paths[0]` holds the built-in entries, and the others hold a user's."""
    roots: dict[Path, Path] = {}
    builtins: list[list[Op]] = []  # For each entry, its op and then its `also` overloads.
    builtins_by_name: dict[str, Op] = {}
    user_ops: list[Op] = []
    helpers: list[Helper] = []
    for root in paths:
        for kind, entry, section in _read_entries(root, "Other", (), roots):
            if kind == "helper":
                helpers.append(read_helper(entry, is_top_level=entry.location.path in paths))
            elif root == paths[0]:
                builtins.append(read_op(entry, section, {}))
            else:
                user_ops += read_op(entry, section, builtins_by_name)
        builtins_by_name = {op.signature.full_name: op for ops in builtins for op in ops}
    _check_unique_ops(user_ops)
    ops = _apply_overrides(builtins, user_ops)
    _check_unique_ops(ops)
    _check_unique_helpers(helpers, roots)
    return Registry(tuple(ops), tuple(_assign_unique_identifiers(helpers)), roots)


def _read_entries(
    path: Path, section: str, include_stack: tuple[Path, ...], roots: dict[Path, Path]
) -> Iterator[tuple[str, Field, str]]:
    """The kind, content and section of each op and helper. Adds each file read to `roots`."""
    if path.resolve() in map(Path.resolve, roots):
        return
    include_stack += (path,)
    roots[path] = include_stack[0]
    document = read_document(path)
    for entry in document.items() if document else ():
        keys = [key.text() for key, _ in entry.pairs()]
        match next((kind for kind in _ENTRY_KINDS if kind in keys), None):
            case None:
                entry.location.fail(f"an entry needs one of the keys: {', '.join(_ENTRY_KINDS)}")
            case "section":
                section = entry.fields(("section",))["section"].text()
            case "include":
                included = _resolve_include(entry.fields(("include",))["include"], include_stack)
                yield from _read_entries(included, section, include_stack, roots)
            case str(kind):
                yield kind, entry, section


def _resolve_include(field: Field, include_stack: tuple[Path, ...]) -> Path:
    path = include_stack[-1].parent / field.text()
    if not path.is_file():
        field.location.fail(f"cannot include '{field.text()}': {path} is not a file")
    for index, ancestor in enumerate(include_stack):
        if ancestor.samefile(path):
            cycle = " -> ".join(map(str, (*include_stack[index:], path)))
            field.location.fail(f"include cycle: {cycle}")
    return path


def _apply_overrides(builtins: list[list[Op]], user_ops: list[Op]) -> list[Op]:
    """An override takes the position of the built-in, so that the overload order is the same."""
    remaining = {op.signature.full_name: op for op in user_ops}
    user_names = {op.name for op in user_ops}
    ops = []
    for overloads in builtins:
        main = overloads[0].signature
        override = remaining.get(main.full_name)
        can_forward = not override or override.signature.is_compatible_with(main)
        for op in overloads:
            if op.signature.full_name in remaining:
                ops.append(remaining.pop(op.signature.full_name))
            elif can_forward:
                aliases = tuple(alias for alias in op.aliases if alias not in user_names)
                ops.append(replace(op, aliases=aliases))
    return [*ops, *remaining.values()]


def _check_unique(
    seen: dict[str, SourceLocation], description: str, location: SourceLocation
) -> None:
    if description in seen:
        location.fail(f"duplicate {description}, first defined at {seen[description]}")
    seen[description] = location


def _check_unique_ops(ops: list[Op]) -> None:
    seen: dict[str, SourceLocation] = {}
    names = {op.name for op in ops}
    for op in ops:
        for entry_point in op.entry_points:
            _check_unique(seen, f"op '{entry_point.full_name}'", op.location)
            _check_unique(seen, f"C name '{entry_point.c_name}'", op.location)
        for alias in names.intersection(op.aliases):
            op.location.fail(f"the alias '{alias}' is the name of an op")


def _check_unique_helpers(helpers: list[Helper], roots: dict[Path, Path]) -> None:
    by_file: dict[Path, dict[str, SourceLocation]] = {path: {} for path in roots}
    by_root: dict[Path, dict[str, SourceLocation]] = {path: {} for path in roots}
    for helper in helpers:
        name, location = helper.signature.full_name, helper.location
        _check_unique(by_file[location.path], f"helper '{name}'", location)
        if helper.is_shared:
            _check_unique(by_root[roots[location.path]], f"shared helper '{name}'", location)


def _assign_unique_identifiers(helpers: list[Helper]) -> Iterator[Helper]:
    """Helpers of all files are in one C++ namespace."""
    used: set[str] = set()
    for helper in helpers:
        identifier = helper.identifier
        while identifier in used:
            identifier += "_2"
        used.add(identifier)
        yield replace(helper, identifier=identifier)
