"""The module that `jit.trace` returns."""

from __future__ import annotations

import copy
import inspect
import threading
from collections import OrderedDict
from collections.abc import Callable
from types import CellType, FunctionType, MethodType
from typing import Any, Self

from rushlight import _C
from rushlight._C import Tensor
from rushlight._grad_mode import enable_grad, inference_mode
from rushlight.jit import ScriptModule, _get_hook_tables, _infer_conversion, _Snapshot
from rushlight.nn.modules.module import Module
from rushlight.random import get_rng_state, set_rng_state

_Examples = tuple[tuple[Any, ...], dict[str, Any]]
_SHARED_TABLE_NAMES = ("_parameters", "_buffers", "_modules", "_non_persistent_buffers_set")


class _FunctionModule(Module):
    """A traced function. It has no state and no mode."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        vars(self)["forward"] = function


def _map_tensors(value: Any, convert: Callable[[Tensor], Any]) -> Any:
    if isinstance(value, Tensor):
        return convert(value)
    if isinstance(value, dict):
        result = copy.copy(value)
        result.update({key: _map_tensors(item, convert) for key, item in value.items()})
        return result
    if isinstance(value, list | tuple):
        return getattr(value, "_make", type(value))([_map_tensors(item, convert) for item in value])
    return value


def _clone_leaf(tensor: Tensor) -> Tensor:
    requires_grad = tensor.requires_grad and _C.is_grad_enabled()
    with inference_mode(False):
        clone: Tensor = Tensor._make_subclass(type(tensor), tensor.detach().clone(), requires_grad)
    vars(clone).update(vars(tensor))
    return clone


def _copy_cell(cell: CellType, memo: dict[int, Any]) -> CellType:
    if cell == CellType() or not isinstance(cell.cell_contents, Module):
        return cell
    return CellType(_copy_modules(cell.cell_contents, memo))


def _copy_modules(value: Any, memo: dict[int, Any]) -> Any:
    """Copies modules and what refers to them. Other objects are shared, unless `memo` has them."""
    if id(value) in memo:
        return memo[id(value)]
    result: Any
    if isinstance(value, _FunctionModule | ScriptModule):
        return value
    if isinstance(value, Module):
        result = memo[id(value)] = object.__new__(type(value))
        vars(result).update({key: _copy_modules(item, memo) for key, item in vars(value).items()})
    elif type(value) in (dict, OrderedDict):
        result = memo[id(value)] = type(value)()
        result.update({key: _copy_modules(item, memo) for key, item in value.items()})
    elif type(value) is list:
        result = memo[id(value)] = []
        result.extend(_copy_modules(item, memo) for item in value)
    elif type(value) in (tuple, set):
        result = type(value)(_copy_modules(item, memo) for item in value)
    elif isinstance(value, MethodType) and id(value.__self__) in memo:
        result = MethodType(value.__func__, memo[id(value.__self__)])
    elif isinstance(value, FunctionType) and value.__closure__:
        closure = tuple(_copy_cell(cell, memo) for cell in value.__closure__)
        result = FunctionType(value.__code__, value.__globals__, None, value.__defaults__, closure)
        result.__kwdefaults__ = value.__kwdefaults__
        vars(result).update(vars(value))
    else:
        result = value
    return result


def _get_state(module: Module) -> dict[str, Tensor]:
    parameters = module.named_parameters(remove_duplicate=False)
    return dict([*parameters, *module.named_buffers(remove_duplicate=False)])


def _find_tensor_members(module: Module) -> dict[str, Tensor]:
    return _get_state(module) | {
        f"{prefix}.{name}".lstrip("."): member
        for prefix, layer in module.named_modules()
        for name, member in vars(layer).items()
        if isinstance(member, Tensor)
    }


def _record_graph(source: Module, examples: _Examples) -> object | None:
    """Traces copies of the state and examples, so neither changes. None if there is no graph."""
    state = _get_state(source)
    clones = {id(tensor): _clone_leaf(tensor) for tensor in state.values()}
    module = _copy_modules(source, clones)
    leaves = _map_tensors(examples, _clone_leaf)

    def run_module() -> Any:
        members = _find_tensor_members(module)
        outputs = module(*args, **kwargs)
        current_members = _find_tensor_members(module)
        for name, tensor in members.items():
            if current_members.get(name) is not tensor and _C._is_traced(tensor):
                raise RuntimeError(
                    f"jit.trace: forward assigns a new tensor to {name!r}, which a trace cannot "
                    "follow; update the tensor in place"
                )
        return outputs

    rng_state = get_rng_state()
    # In grad mode, only the module's own no_grad regions are recorded as such.
    with inference_mode(False), enable_grad():
        args, kwargs = _map_tensors(leaves, Tensor.clone)  # A leaf cannot be written in place.
        parameters = inspect.signature(module.forward).parameters.values()
        names = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
        names += (f"args_{i}" for i in range(len(args)))
        inputs = dict(zip(names, args, strict=False)) | kwargs
        mode = None if isinstance(source, _FunctionModule) else source.training
        try:
            model = _C._trace_model(_get_state(module), inputs, run_module, mode)
        finally:
            set_rng_state(rng_state)
    if model is not None:
        for name, tensor in state.items():
            _C._set_model_tensor(model, name, tensor)
    return model


class TracedModule(ScriptModule):
    """Has copies of the traced module's layers, and traces them again after an edit.

    While they have Python code that a graph cannot hold, such as a hook, it calls them instead.
    """

    _source: Module
    _examples: _Examples
    _lock: threading.RLock

    def __init__(self, function: Callable[..., Any], examples: _Examples) -> None:
        Module.__init__(self)
        source = function if isinstance(function, Module) else _FunctionModule(function)
        source = _copy_modules(source, {})
        del vars(self)["training"]  # Like every other attribute, it is the source's.
        vars(self).update(
            {name: vars(source)[name] for name in _SHARED_TABLE_NAMES},
            _source=source,
            _examples=_map_tensors(examples, _clone_leaf),
            _model=None,
            _snapshot=_Snapshot(),
            _lock=threading.RLock(),
        )
        self._apply_edits()

    def _apply_edits(self) -> None:
        with self._lock:
            if self._snapshot.is_current():
                return
            source = self._source
            has_hooks = any(any(_get_hook_tables(layer)) for layer in source.modules())
            self._model = None if has_hooks else _record_graph(source, self._examples)
            self._watch_layers()

    def _watch_layers(self) -> None:
        is_function = isinstance(self._source, _FunctionModule)
        self._snapshot.update([] if is_function else self._source.modules(), self)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """Runs the graph, or the layers if there is none or another trace is recording."""
        if not _C._is_tracing():
            if not self._snapshot.is_current():
                self._apply_edits()
            if self._model is not None:
                return self._run_graph(args, kwargs)
        return self._source(*args, **kwargs)

    def train(self, mode: bool = True) -> Self:
        """Sets the mode of each layer, as the traced module's own method does."""
        self._source.train(mode)
        return self

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        device, dtype = _infer_conversion(self, fn)
        with self._lock:
            was_current, dtypes = self._snapshot.is_current(), self._list_dtypes()
            if self._model is not None:
                _C._convert_model(self._model, device, dtype)
            self._examples = _map_tensors(self._examples, fn)
            self._source._apply(fn)
            if was_current and dtypes == self._list_dtypes():
                self._watch_layers()
            else:
                self._snapshot.invalidate()
        return self

    def _list_dtypes(self) -> Any:
        return _map_tensors((self._examples, _get_state(self)), lambda tensor: tensor.dtype)

    def _get_saved_model(self) -> object:
        self._apply_edits()
        model = self._model or _record_graph(self._source, self._examples)
        if model is None:
            raise RuntimeError(
                "save: the traced module uses a custom autograd.Function or a backward hook, "
                "which a .pt2 file cannot hold"
            )
        if isinstance(self._source, _FunctionModule):
            return model
        # The file has one graph, and must record which of its flags follow the mode.
        try:
            other_source = _copy_modules(self._source, {})
            other_source.train(not self._source.training)
            other = _record_graph(other_source, self._examples)
        except Exception:  # The module does not run in that mode, so the file will not either.
            other = None
        return _C._compare_modes(model, other)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_source"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self):
            vars(self)[name] = value
        else:
            setattr(self._source, name, value)

    def __deepcopy__(self, memo: dict[int, Any]) -> TracedModule:
        return TracedModule(copy.deepcopy(self._source, memo), self._examples)

    def __repr__(self) -> str:
        return f"ScriptModule({self._source!r})" if self._model is None else super().__repr__()
