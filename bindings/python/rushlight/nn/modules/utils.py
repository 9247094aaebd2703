"""Conversions of layer arguments and state dicts, which subclasses of the layers import."""

import functools
from collections.abc import Iterable
from typing import Any

from rushlight._C import Tensor, ops
from rushlight.nn.parameter import Parameter

__all__ = ["consume_prefix_in_state_dict_if_present"]


def expand_to_tuple(length: int, value: Any) -> tuple[Any, ...]:
    """An iterable becomes a tuple, and any other value is repeated `length` times."""
    return tuple(value) if isinstance(value, Iterable) else (value,) * length


def _ntuple(n: int, name: str = "parse") -> functools.partial[tuple[Any, ...]]:
    function = functools.partial(expand_to_tuple, n)
    vars(function)["__name__"] = name
    return function


_single, _pair = _ntuple(1, "_single"), _ntuple(2, "_pair")
_triple, _quadruple = _ntuple(3, "_triple"), _ntuple(4, "_quadruple")


def _reverse_repeat_tuple(t: Iterable[int], n: int) -> tuple[int, ...]:
    return tuple(item for item in list(t)[::-1] for _ in range(n))


def create_parameter(*shape: int, enabled: bool = True, **factory_kwargs: Any) -> Parameter | None:
    """An uninitialized parameter, or None unless `enabled`."""
    return Parameter(ops.empty(shape, **factory_kwargs)) if enabled else None


def consume_prefix_in_state_dict_if_present(state_dict: dict[str, Tensor], prefix: str) -> None:
    """Removes `prefix` in place from the keys of `state_dict` and of its `_metadata`."""
    for key in [key for key in state_dict if key.startswith(prefix)]:
        state_dict[key.removeprefix(prefix)] = state_dict.pop(key)
    metadata = getattr(state_dict, "_metadata", {})
    for path in [path for path in metadata if path and f"{path}.".startswith(prefix)]:
        metadata[path[len(prefix) :]] = metadata.pop(path)
