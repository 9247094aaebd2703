"""Modules that are lists or dictionaries of modules or parameters.

As in PyTorch they share no base class but `Module`, so one class can inherit from several.
"""

from __future__ import annotations

import itertools
import operator
from collections import OrderedDict
from collections.abc import Callable, ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from typing import Any, Self, overload

from rushlight._C import Tensor
from rushlight.nn.modules._formatting import format_module
from rushlight.nn.modules.module import Module
from rushlight.nn.parameter import Parameter

type _Items = Mapping[str, Any] | Iterable[tuple[str, Any]]


def _normalize_index(index: int, length: int) -> int:
    index = operator.index(index)
    if not -length <= index < length:
        raise IndexError(f"index {index} is out of range for length {length}")
    return index % length


def _renumber_children(container: Module, children: list[Any]) -> None:
    container._modules.clear()
    container._modules.update({str(index): child for index, child in enumerate(children)})


def _delete_children(container: Module, index: int | slice) -> None:
    children = list(container._modules.values())
    del children[index]
    _renumber_children(container, children)


def _insert_child(container: Module, index: int, module: Module) -> None:
    if module is not None and not isinstance(module, Module):
        raise TypeError(f"insert: module must be a Module, not {type(module).__name__}")
    children = list(container._modules.values())
    children.insert(index, module)
    _renumber_children(container, children)


def _append_children(container: Module, modules: Iterable[Module]) -> None:
    for module in list(modules):
        index = len(container._modules)
        while str(index) in container._modules:  # A slice keeps the names that its modules had.
            index += 1
        container.add_module(str(index), module)


def _list_items(items: _Items) -> list[tuple[str, Any]]:
    return list(items.items() if hasattr(items, "items") else items)


class Sequential(Module):
    """Passes its input through each module in turn. One `OrderedDict` gives them names."""

    _modules: dict[str, Any]

    def __init__(self, *args: Module | OrderedDict[str, Module]) -> None:
        super().__init__()
        items: Iterable[tuple[Any, Any]] = enumerate(args)
        if len(args) == 1 and isinstance(args[0], OrderedDict):
            items = args[0].items()
        for name, module in items:
            self.add_module(str(name), module)

    def __len__(self) -> int:
        return len(self._modules)

    def __iter__(self) -> Iterator[Module]:
        return iter(self._modules.values())

    def _get_item_by_idx(self, iterator: Iterable[Any], idx: int) -> Any:
        return list(iterator)[_normalize_index(idx, len(self))]

    @overload
    def __getitem__(self, index: int) -> Module: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return type(self)(OrderedDict(list(self._modules.items())[index]))
        return self._get_item_by_idx(self._modules.values(), index)

    def __setitem__(self, index: int, module: Module) -> None:
        setattr(self, self._get_item_by_idx(self._modules, index), module)

    def __delitem__(self, index: int | slice) -> None:
        _delete_children(self, index)

    def __add__(self, other: Iterable[Module]) -> Sequential:
        return Sequential(*self, *other)

    def __iadd__(self, other: Iterable[Module]) -> Self:
        return self.extend(other)

    def __mul__(self, count: int) -> Sequential:
        if operator.index(count) <= 0:
            raise ValueError(
                f"a Sequential can be repeated a positive number of times, not {count}"
            )
        return Sequential(*list(self) * count)

    __rmul__ = __mul__

    def __imul__(self, count: int) -> Self:
        return self.extend(list(self * count)[len(self) :])

    def pop(self, key: int | slice) -> Module:
        module = self[key]
        del self[key]
        return module

    def insert(self, index: int, module: Module) -> Self:
        if abs(index) > len(self):
            raise IndexError(f"insert: index {index} is out of range for length {len(self)}")
        _insert_child(self, index, module)
        return self

    def append(self, module: Module) -> Self:
        _append_children(self, [module])
        return self

    def extend(self, sequential: Iterable[Module]) -> Self:
        for module in list(sequential):
            self.append(module)
        return self

    def forward(self, input: Any) -> Any:
        # A subclass may override `__iter__`, but the call costs as much as an op.
        for module in self._modules.values() if type(self) is Sequential else self:
            input = module(input)
        return input


class ModuleList(Module):
    """A list whose modules count as this one's children."""

    _modules: dict[str, Any]

    def __init__(self, modules: Iterable[Module] | None = None) -> None:
        super().__init__()
        if modules is not None:
            self.extend(modules)

    def __len__(self) -> int:
        return len(self._modules)

    def __iter__(self) -> Iterator[Module]:
        return iter(self._modules.values())

    def _get_abs_string_index(self, idx: int) -> str:
        return str(_normalize_index(idx, len(self)))

    @overload
    def __getitem__(self, index: int) -> Module: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return type(self)(list(self._modules.values())[index])
        return self._modules[self._get_abs_string_index(index)]

    def __setitem__(self, index: int, module: Module) -> None:
        setattr(self, self._get_abs_string_index(index), module)

    def __delitem__(self, index: int | slice) -> None:
        _delete_children(self, index)

    def __add__(self, other: Iterable[Module]) -> ModuleList:
        return ModuleList([*self, *other])

    def __iadd__(self, other: Iterable[Module]) -> Self:
        return self.extend(other)

    def pop(self, key: int | slice) -> Module:
        module = self[key]
        del self[key]
        return module

    def insert(self, index: int, module: Module) -> None:
        _insert_child(self, index, module)

    def append(self, module: Module) -> Self:
        _append_children(self, [module])
        return self

    def extend(self, modules: Iterable[Module]) -> Self:
        _append_children(self, modules)
        return self

    def __repr__(self) -> str:
        children = []
        for text, run in itertools.groupby(enumerate(map(repr, self)), key=lambda pair: pair[1]):
            first, *rest = (index for index, _ in run)
            children.append(
                (f"{first}-{rest[-1]}", f"{len(rest) + 1} x {text}") if rest else (str(first), text)
            )
        return format_module(self, "", children)


class ModuleDict(Module):
    """A dictionary whose modules count as this one's children."""

    _modules: dict[str, Any]

    def __init__(self, modules: _Items | None = None) -> None:
        super().__init__()
        if modules is not None:
            self.update(modules)

    def __getitem__(self, key: str) -> Module:
        module: Module = self._modules[key]
        return module

    def __setitem__(self, key: str, module: Module) -> None:
        self.add_module(key, module)

    def __delitem__(self, key: str) -> None:
        del self._modules[key]

    def __len__(self) -> int:
        return len(self._modules)

    def __iter__(self) -> Iterator[str]:
        return iter(self._modules)

    def __contains__(self, key: object) -> bool:
        return key in self._modules

    def keys(self) -> KeysView[str]:
        return self._modules.keys()

    def values(self) -> ValuesView[Module]:
        return self._modules.values()

    def items(self) -> ItemsView[str, Module]:
        return self._modules.items()

    def pop(self, key: str) -> Module:
        module = self[key]
        del self[key]
        return module

    def clear(self) -> None:
        self._modules.clear()

    def update(self, modules: _Items) -> None:
        for key, module in _list_items(modules):
            self[key] = module


def _to_parameter(value: Any) -> Any:
    needs_wrapping = isinstance(value, Tensor) and not isinstance(value, Parameter)
    return Parameter(value) if needs_wrapping else value


def _format_parameters(items: Iterable[tuple[Any, Any]], get_type: Callable[[Tensor], Any]) -> str:
    def format_value(value: Any) -> str:
        if not isinstance(value, Tensor):
            return f"Object of type: {type(value).__name__}"
        kind = "Parameter" if isinstance(value, Parameter) else "Tensor"
        size = "x".join(map(str, value.shape)) + f" ({value.device})" * value.is_cuda
        return f"{kind} containing: [{get_type(value)} of size {size}]"

    return "\n".join(f"  ({key}): {format_value(value)}" for key, value in items)


class ParameterList(Module):
    """A list of parameters. A tensor becomes one, and any other value is stored as it is."""

    def __init__(self, values: Iterable[Any] | None = None) -> None:
        super().__init__()
        self._size = 0
        if values is not None:
            self.extend(values)

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def _get_abs_string_index(self, idx: int) -> str:
        return str(_normalize_index(idx, len(self)))

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return type(self)().extend(list(self)[index])
        return getattr(self, self._get_abs_string_index(index))

    def __setitem__(self, index: int, value: Any) -> None:
        setattr(self, self._get_abs_string_index(index), _to_parameter(value))

    def __iadd__(self, values: Iterable[Any]) -> Self:
        return self.extend(values)

    def append(self, value: Any) -> Self:
        self._size += 1
        self[-1] = value
        return self

    def extend(self, values: Iterable[Any]) -> Self:
        if isinstance(values, Tensor):
            raise TypeError("ParameterList.extend takes an iterable of values, not one Tensor")
        for value in list(values):
            self.append(value)
        return self

    def extra_repr(self) -> str:
        return _format_parameters(enumerate(self), lambda tensor: tensor.dtype)


class ParameterDict(Module):
    """A dictionary of parameters. A tensor becomes one, and any other value is stored as it is."""

    def __init__(self, parameters: _Items | None = None) -> None:
        super().__init__()
        self._keys: dict[str, None] = {}
        if parameters is not None:
            self.update(parameters)

    def _key_to_attr(self, key: str) -> str:
        if not isinstance(key, str):
            raise TypeError(f"a ParameterDict's key must be a str, not {type(key).__name__}")
        return key

    def __getitem__(self, key: str) -> Any:
        return getattr(self, self._key_to_attr(key))

    def __setitem__(self, key: str, value: Any) -> None:
        setattr(self, self._key_to_attr(key), _to_parameter(value))
        self._keys[key] = None

    def __delitem__(self, key: str) -> None:
        del self._keys[key]
        delattr(self, self._key_to_attr(key))

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __reversed__(self) -> Iterator[str]:
        return reversed(self._keys)

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __or__(self, other: _Items) -> ParameterDict:
        return self.copy().__ior__(other)

    def __ior__(self, other: _Items) -> Self:
        self.update(other)
        return self

    def keys(self) -> KeysView[str]:
        return self._keys.keys()

    def values(self) -> list[Any]:
        return [self[key] for key in self._keys]

    def items(self) -> list[tuple[str, Any]]:
        return [(key, self[key]) for key in self._keys]

    def copy(self) -> ParameterDict:
        return ParameterDict(self.items())

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self._keys else default

    def setdefault(self, key: str, default: Any = None) -> Any:
        if key not in self._keys:
            self[key] = default
        return self[key]

    def pop(self, key: str) -> Any:
        value = self[key]
        del self[key]
        return value

    def popitem(self) -> tuple[str, Any]:
        key, _ = dict(self._keys).popitem()
        return key, self.pop(key)

    def clear(self) -> None:
        for key in list(self._keys):
            del self[key]

    def update(self, parameters: _Items) -> None:
        items = _list_items(parameters)
        # PyTorch sorts an unordered mapping, and an optimizer's saved state depends on the order.
        if isinstance(parameters, Mapping) and not isinstance(parameters, OrderedDict):
            items.sort(key=lambda item: item[0])
        for key, value in items:
            self[key] = value

    def extra_repr(self) -> str:
        return _format_parameters(self.items(), lambda tensor: tensor.type())
