"""Handles for the hooks of modules and optimizers."""

import itertools
import weakref
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, Self

__all__ = ["RemovableHandle"]

type HookTable = OrderedDict[int, Callable[..., Any]]

_handle_ids = itertools.count()


class RemovableHandle:
    """Reserves the key `id`. `remove()`, or leaving a `with` block, deletes it from the tables.

    The references to the tables are weak, so that a handle keeps no hook alive.
    """

    def __init__(self, hooks_dict: Any, *, extra_dict: Any = None) -> None:
        extra_tables = [extra_dict] if isinstance(extra_dict, dict) else extra_dict or []
        self.__setstate__((hooks_dict, -1, extra_tables))
        # A table that was unpickled has keys from another process.
        self.id: int = next(key for key in _handle_ids if key not in hooks_dict)

    def remove(self) -> None:
        for reference in (self.hooks_dict_ref, *self.extra_dict_ref):
            if (table := reference()) is not None:
                table.pop(self.id, None)

    def __getstate__(self) -> tuple[Any, int, list[Any]]:
        return self.hooks_dict_ref(), self.id, [reference() for reference in self.extra_dict_ref]

    def __setstate__(self, state: tuple[Any, int, list[Any]]) -> None:
        table, self.id, extra_tables = state
        self.hooks_dict_ref: weakref.ref[Any] = weakref.ref(
            OrderedDict() if table is None else table
        )
        self.extra_dict_ref = tuple(weakref.ref(t) for t in extra_tables if t is not None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.remove()


def add_hook(
    table: HookTable,
    hook: Callable[..., Any],
    prepend: bool = False,
    *flags: tuple[dict[int, bool], bool],
) -> RemovableHandle:
    """Adds `hook` to `table`, and its key to each `(flag_table, is_set)` of `flags` that is set."""
    if not callable(hook):
        raise TypeError(f"hook must be callable, not {type(hook).__name__}")
    flag_tables = [flag_table for flag_table, is_set in flags if is_set]
    handle = RemovableHandle(table, extra_dict=flag_tables)
    table[handle.id] = hook
    if prepend:
        table.move_to_end(handle.id, last=False)
    for flag_table in flag_tables:
        flag_table[handle.id] = True
    return handle
