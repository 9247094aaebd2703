"""YAML whose every value knows its line."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

import yaml

from codegen.errors import RegistryError, SourceLocation


def format_unknown_name(description: str, name: str, known: Iterable[str]) -> str:
    """The message for a name that is not one of `known`."""
    close = get_close_matches(name, sorted(known), n=1)
    return f"unknown {description} '{name}'" + (f"; did you mean '{close[0]}'?" if close else "")


@dataclass(frozen=True)
class Field:
    """A YAML value. Scalars stay text, so `1e-5`, `no` and `True` mean what was typed."""

    node: yaml.Node
    location: SourceLocation

    def _make_child(self, node: yaml.Node) -> "Field":
        # A block scalar's text starts on the line after its marker.
        is_block = isinstance(node, yaml.ScalarNode) and node.style in ("|", ">")
        return Field(node, replace(self.location, line=node.start_mark.line + 1 + is_block))

    def of_op(self, name: str) -> "Field":
        return Field(self.node, replace(self.location, op=name))

    @property
    def is_text(self) -> bool:
        return isinstance(self.node, yaml.ScalarNode)

    def text(self) -> str:
        if not self.is_text:
            self.location.fail("expected text here; quote a value that starts with '[' or '{'")
        return str(self.node.value)

    def choice(self, description: str, known: Collection[str]) -> str:
        if self.text() not in known:
            self.location.fail(format_unknown_name(description, self.text(), known))
        return self.text()

    def flag(self) -> bool:
        return self.choice("boolean", ("true", "false")) == "true"

    def items(self) -> list["Field"]:
        if not isinstance(self.node, yaml.SequenceNode):
            self.location.fail("expected a list here")
        return [self._make_child(item) for item in self.node.value]

    def pairs(self) -> list[tuple["Field", "Field"]]:
        if not isinstance(self.node, yaml.MappingNode):
            self.location.fail("expected 'key: value' pairs here")
        return [(self._make_child(key), self._make_child(value)) for key, value in self.node.value]

    def fields(self, known: Collection[str] | None = None) -> dict[str, "Field"]:
        """A mapping's values by key. Repeated keys, and keys outside `known`, are errors."""
        found: dict[str, Field] = {}
        for key, value in self.pairs():
            name = key.text() if known is None else key.choice("key", known)
            if name in found:
                key.location.fail(f"duplicate key '{name}'")
            found[name] = value
        return found


def read_document(path: Path) -> Field | None:
    """The file's content, or None if it holds only comments."""
    try:
        node = yaml.compose(path.read_bytes(), Loader=yaml.CSafeLoader)
    except OSError as error:
        raise RegistryError(f"{path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise RegistryError(f"{path}:{line}: not valid YAML: {error.problem}") from None
    except yaml.reader.ReaderError as error:
        raise RegistryError(f"{path}: not UTF-8 text: {error.reason}") from None
    return Field(node, SourceLocation(path, node.start_mark.line + 1)) if node else None
