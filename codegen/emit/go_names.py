"""Chooses Go names. A clash is settled by a rule, so that no entry has to think of Go."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count

from codegen import ROOT
from codegen.emit.go_types import exported

PACKAGE = ROOT / "bindings/go"
GENERATED = "ops.go"

# Keywords, and the names that a generated function's body uses.
_NOT_FOR_PARAMETERS = frozenset(
    re.findall(
        r"\w+",
        """break case chan const continue default defer else fallthrough for func go goto if import
        interface map package range return select struct switch type var bool false float64 int64
        nil string true begin c factor given intsOr noScope only optional options result results
        scalarOr scope zeroOrOne""",
    )
)


def parameter_names(names: Iterable[str]) -> dict[str, str]:
    """A Go name for each argument."""
    chosen: dict[str, str] = {}
    for name in names:
        first, _, rest = name.strip("_").partition("_")
        local = "tensor" if name == "self" else first.lower() + exported(rest)
        local = local if local[:1].isalpha() else f"argument{local}"
        while local in _NOT_FOR_PARAMETERS or local in chosen.values():
            local += "_"
        chosen[name] = local
    return chosen


@dataclass
class Namespace:
    taken: set[str]

    def clashes(self, stem: str, suffixes: Collection[str]) -> set[str]:
        return self.taken.intersection(stem + suffix for suffix in suffixes)

    def claim(self, stems: list[str], suffixes: Collection[str]) -> str:
        """The first stem that is free with each suffix. After the last, it counts from 2."""
        numbered: Iterator[str] = (f"{stems[-1]}{number}" for number in count(2))
        stem = next(stem for stem in chain(stems, numbered) if not self.clashes(stem, suffixes))
        self.taken.update(stem + suffix for suffix in suffixes)
        return stem


def hand_written_names() -> tuple[Namespace, Namespace, Namespace]:
    """What the package, Tensor and Scope already have."""
    paths = [path for path in PACKAGE.glob("*.go") if path.name != GENERATED]
    source = "\n".join(path.read_text(encoding="utf-8") for path in paths)
    groups = "\n".join(re.findall(r"^(?:const|var) \((.*?)^\)", source, re.MULTILINE | re.DOTALL))

    def names(before: str, text: str = source) -> set[str]:
        return set(re.findall(rf"^{before}([A-Z]\w*)", text, re.MULTILINE))

    return (
        Namespace(names("(?:func|type|const|var) ") | names("\t", groups) | {"C"}),
        Namespace(names(r"func \(\w+ \*Tensor\) ") | {"Pointer"}),
        Namespace(names(r"func \(\w+ \*Scope\) ")),
    )
