"""Converts a list of examples to a batch."""

import copy
import sys
from collections.abc import Callable, Mapping, MutableMapping, MutableSequence, Sequence
from typing import Any

import rushlight
from rushlight._C import Tensor, ops

# The values of `dtype.kind` for NumPy's strings and objects, which no tensor can hold.
_NON_NUMERIC_KINDS = "SUOT"


def _is_numpy(value: object) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(value, numpy.ndarray | numpy.generic)


def _rebuild_container(template: Any, get_item: Callable[[Any], Any]) -> Any:
    """A container of the type of `template`, with `get_item(key)` at each of its keys.

    A tuple without field names gives a list. A type that rejects the items gives a dict or a list.
    """
    items: Any
    if isinstance(template, Mapping):
        items = {key: get_item(key) for key in template}
    else:
        items = [get_item(index) for index in range(len(template))]
    container_type: Any = type(template)
    if container_type in (dict, list):
        return items
    try:
        if isinstance(template, tuple):
            return container_type(*items) if hasattr(template, "_fields") else items
        if not isinstance(template, MutableMapping | MutableSequence):
            return container_type(items)
        # A copy preserves attributes, and needs no knowledge of the constructor's parameters.
        container: Any = copy.copy(template)
        for key, item in items.items() if isinstance(items, dict) else enumerate(items):
            container[key] = item
    except TypeError:
        return items
    return container


def default_convert(data: Any) -> Any:
    """One example, with its numeric NumPy arrays and scalars as tensors."""
    if isinstance(data, str | bytes):
        return data
    if _is_numpy(data):
        return data if data.dtype.kind in _NON_NUMERIC_KINDS else rushlight.as_tensor(data)
    if isinstance(data, Mapping | Sequence):
        return _rebuild_container(data, lambda key: default_convert(data[key]))
    return data


def default_collate(batch: Sequence[Any]) -> Any:
    """Stacks tensors, arrays and numbers, returns strings as is, and recurses into containers."""
    first = batch[0]
    if isinstance(first, Tensor):
        return ops.stack(list(batch))
    if isinstance(first, str | bytes):
        return batch
    if _is_numpy(first):
        if first.dtype.kind in _NON_NUMERIC_KINDS:
            raise TypeError(
                f"default_collate: cannot collate arrays of dtype {first.dtype}; pass a collate_fn"
            )
        if isinstance(first, sys.modules["numpy"].generic):
            return rushlight.as_tensor(batch)
        return ops.stack([rushlight.as_tensor(example) for example in batch])
    if isinstance(first, int | float):
        return rushlight.tensor(
            batch, dtype=rushlight.float64 if isinstance(first, float) else None
        )
    if isinstance(first, Mapping):
        return _rebuild_container(
            first, lambda key: default_collate([example[key] for example in batch])
        )
    if not isinstance(first, Sequence):
        raise TypeError(
            "default_collate: batch must contain tensors, arrays, numbers, strings, dicts or"
            f" sequences, but contains {type(first).__name__}; pass a collate_fn"
        )
    if len(lengths := set(map(len, batch))) > 1:
        raise RuntimeError(
            f"default_collate: the sequences in batch must be of equal size, not {sorted(lengths)}"
        )
    columns = list(zip(*batch, strict=True))
    return _rebuild_container(first, lambda index: default_collate(columns[index]))
