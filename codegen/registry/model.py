"""What the emitters see of the registry."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from pathlib import Path

from codegen.errors import SourceLocation
from codegen.registry.document import Field
from codegen.registry.signature import TENSOR, Argument, Kind, Result, Signature, Type


@dataclass(frozen=True)
class Code:
    """Statements in the expression language. A closing expression is already a `return`."""

    statements: tuple[ast.stmt, ...]
    location: SourceLocation
    text: str

    def at(self, node: ast.AST) -> SourceLocation:
        return self.location.add_lines(getattr(node, "lineno", 1) - 1)


class Family(Enum):
    POINTWISE = "pointwise"
    REDUCTION = "reduction"
    SCAN = "scan"
    ROWWISE = "rowwise"
    VIEW = "view"
    KERNEL = "kernel"
    COMPOSITE = "composite"


@dataclass(frozen=True)
class Fold:
    """How a reduction or scan joins elements."""

    identity: Code
    combine: Code | None  # Of `a` and `b`.
    prefer: Code | None  # Instead of `combine`: whether `b` displaces the earlier `a`.
    map: Code | None  # Applied to each element first.
    finish: Code | None  # Of `total` and `count`.
    needs_elements: bool  # Reducing nothing is an error.


@dataclass(frozen=True)
class Gradient:
    inputs: tuple[str, ...]
    formula: Code


class Form(Enum):
    FUNCTIONAL = "functional"
    IN_PLACE = "inplace"
    OUT = "out"


@dataclass(frozen=True, eq=False)
class Op:
    """One overload."""

    signature: Signature
    location: SourceLocation
    doc: str
    section: str
    family: Family
    body: Code | Fold
    checks: tuple[Code, ...]
    gradients: tuple[Gradient, ...]
    attaches_gradient: bool  # With create_graph, each gradient depends on its input.
    node: str  # What `grad_fn` is called, if not the op's name followed by "Backward0".
    variants: frozenset[str]  # Of function, method, property, inplace and out.
    aliases: tuple[str, ...]
    operator: str  # Python's symbol for it, or "".
    accepts_numbers: bool  # A Python number may stand for any tensor argument.
    broadcast: tuple[str, ...]
    masks: tuple[str, ...]
    dtypes: tuple[str, ...]  # Of bool, integer, floating and complex.
    promote: str
    result: str
    samples: tuple[Field, ...]
    spellings: Mapping[str, Field]  # By language. That language's emitter reads and checks it.

    @property
    def name(self) -> str:
        return self.signature.name

    @property
    def arguments(self) -> tuple[Argument, ...]:
        return self.signature.arguments

    @property
    def results(self) -> tuple[Result, ...]:
        return self.signature.results

    @property
    def is_public(self) -> bool:
        return not self.name.startswith("_")

    @property
    def identifier(self) -> str:
        """A lower-case C name that no other overload has."""
        stem = self.name if self.is_public else f"private{self.name}"
        stem = f"{stem}mut" if stem.endswith("_") else stem
        return f"{stem}_{self.signature.overload}".rstrip("_").lower()

    @property
    def tensor_arguments(self) -> tuple[Argument, ...]:
        return tuple(argument for argument in self.arguments if argument.type.kind is Kind.TENSOR)

    @property
    def returns_alias(self) -> bool:
        return any(result.type.aliased for result in self.results)

    @property
    def takes_target(self) -> bool:
        """Whether its C++ function can write its result into a given tensor."""
        return [result.type for result in self.results] == [TENSOR] and not self.returns_alias

    @property
    def can_overwrite_self(self) -> bool:
        receiver = self.signature.argument("self")
        return self.takes_target and receiver is not None and receiver.type == TENSOR

    @cached_property
    def entry_points(self) -> tuple["EntryPoint", ...]:
        forms = [form for form in Form if form is Form.FUNCTIONAL or form.value in self.variants]
        return tuple(EntryPoint(self, form) for form in forms)


@dataclass(frozen=True)
class EntryPoint:
    """One form of an op: a function of the C ABI, and a row of the call-by-name table."""

    op: Op
    form: Form

    @property
    def name(self) -> str:
        return f"{self.op.name}_" if self.form is Form.IN_PLACE else self.op.name

    @property
    def full_name(self) -> str:
        overload = self.op.signature.overload
        if self.form is Form.OUT:
            overload = f"{overload}_out" if overload else "out"
        return f"{self.name}.{overload}" if overload else self.name

    @property
    def c_name(self) -> str:
        suffix = "" if self.form is Form.FUNCTIONAL else f"_{self.form.value}"
        return f"rush_{self.op.identifier}{suffix}"

    @property
    def outs(self) -> tuple[Argument, ...]:
        """The tensors that the out form writes to."""
        if self.form is not Form.OUT:
            return ()
        names = self.op.signature.result_names
        names = ("out",) if len(names) == 1 else tuple(f"out_{name}" for name in names)
        written = Type(Kind.TENSOR, aliased=True, mutable=True)
        return tuple(Argument(name, written, keyword_only=True) for name in names)

    @property
    def arguments(self) -> tuple[Argument, ...]:
        """The C function's arguments, between the context and the result pointers."""
        return self.op.arguments + self.outs

    @property
    def results(self) -> tuple[Result, ...]:
        """What the C function gives back, each with a name. Only the functional form has any."""
        if self.form is not Form.FUNCTIONAL:
            return ()
        named = zip(self.op.results, self.op.signature.result_names, strict=True)
        return tuple(replace(result, name=name) for result, name in named)


@dataclass(frozen=True, eq=False)
class Helper:
    """A function that only the registry's own expressions can call."""

    signature: Signature
    location: SourceLocation
    body: Code
    is_shared: bool  # Whether other files can call it.
    identifier: str  # Its C++ name.


@dataclass(frozen=True)
class Registry:
    ops: tuple[Op, ...]
    helpers: tuple[Helper, ...]
    # Each file that was read, with the top-level file that it belongs to. The first is ops.yaml.
    roots: Mapping[Path, Path]

    def find_helpers(self, name: str, caller: Path) -> list[Helper]:
        """The overloads of the helper `name` in the innermost scope of the file `caller`."""
        helpers = self._helpers_by_name.get(name)
        if not helpers:
            return []
        if local := [helper for helper in helpers if helper.location.path == caller]:
            return local
        own_root, builtin_root = self.roots[caller], next(iter(self.roots))
        # A user's helper must not change what a built-in op computes.
        other_roots = () if own_root == builtin_root else reversed([*self.roots.values()])
        for root in (own_root, *other_roots):
            if shared := [
                h for h in helpers if h.is_shared and self.roots[h.location.path] == root
            ]:
                return shared
        return []

    @cached_property
    def _helpers_by_name(self) -> Mapping[str, list[Helper]]:
        groups: dict[str, list[Helper]] = {}
        for helper in self.helpers:
            groups.setdefault(helper.signature.name, []).append(helper)
        return groups

    @property
    def public_ops(self) -> tuple[Op, ...]:
        return tuple(op for op in self.ops if op.is_public)

    @cached_property
    def overloads(self) -> Mapping[str, tuple[Op, ...]]:
        """Ops by name, in the registry's order, which is the order to try them in."""
        groups: dict[str, tuple[Op, ...]] = {}
        for op in self.ops:
            groups[op.name] = (*groups.get(op.name, ()), op)
        return groups
