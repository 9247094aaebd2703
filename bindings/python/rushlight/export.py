"""`torch.export`'s names for what `rushlight.jit` does."""

from __future__ import annotations

from rushlight import jit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from rushlight.nn import Module


class ExportedProgram:
    """A graph, with its weights."""

    def __init__(self, module: jit.ScriptModule) -> None:
        self._module = module

    def module(self) -> jit.ScriptModule:
        """The module that runs it."""
        return self._module

    @property
    def state_dict(self) -> Mapping[str, Any]:
        """Its parameters and buffers."""
        return self._module.state_dict(keep_vars=True)


def load(f: jit.File, *, mmap: bool = False) -> ExportedProgram:
    """As `jit.load`."""
    return ExportedProgram(jit.load(f, mmap=mmap))


def save(ep: ExportedProgram, f: jit.File) -> None:
    """As `jit.save`."""
    ep.module().save(f)


def export(
    mod: Module, args: tuple[Any, ...], kwargs: Mapping[str, Any] | None = None
) -> ExportedProgram:
    """As `jit.trace`."""
    return ExportedProgram(jit.trace(mod, args, example_kwarg_inputs=kwargs))
