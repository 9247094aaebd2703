"""The recorded graph: its nodes, and hooks on its tensors."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable
from typing import Self

from rushlight import _C
from rushlight._C import Tensor


class Node:
    """The backward step of one recorded op. Its class has the step's name."""

    def __init__(self, capsule: object, address: int) -> None:
        self._capsule = capsule
        self._address = address

    def name(self) -> str:
        return type(self).__name__

    @property
    def next_functions(self) -> tuple[tuple[Node | None, int], ...]:
        """For each input, the node that its gradient goes to, and as which output of it."""
        return _C._next_nodes(self._capsule)

    def __repr__(self) -> str:
        return f"<{self.name()} object at {self._address:#x}>"


_nodes: weakref.WeakValueDictionary[int, Node] = weakref.WeakValueDictionary()


@functools.cache
def _node_class(name: str) -> type[Node]:
    return type(name, (Node,), {})


def make_node(capsule: object, name: str, address: int) -> Node:
    """The one Python object for a node of the runtime. The extension calls this."""
    return _nodes.setdefault(address, _node_class(name)(capsule, address))


class RemovableHandle:
    """A hook on a tensor. `remove()`, or leaving a `with` block, takes it off."""

    def __init__(self, tensor: Tensor, hook: Callable[[Tensor], Tensor | None]) -> None:
        if not callable(hook):
            raise TypeError(f"register_hook: the hook must be callable, not {type(hook).__name__}")
        self.id = tensor._add_hook(hook)

    def remove(self) -> None:
        _C._remove_hook(self.id)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.remove()
