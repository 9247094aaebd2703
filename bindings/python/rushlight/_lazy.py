"""Imports that wait until they are needed, which keeps `import rushlight` quick."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from types import ModuleType


def lazy_attributes(package: ModuleType, homes: Mapping[str, str]) -> Callable[[str], object]:
    """A `__getattr__` that finds submodules, and each name of `homes` in the submodule given."""

    def find(name: str) -> object:
        path = f"{package.__name__}.{homes.get(name, name)}"
        try:
            __import__(path)
        except ModuleNotFoundError as error:
            if error.name != path:
                raise
            raise AttributeError(f"module {package.__name__!r} has no attribute {name!r}") from None
        found = getattr(sys.modules[path], name) if name in homes else sys.modules[path]
        setattr(package, name, found)
        return found

    return find
