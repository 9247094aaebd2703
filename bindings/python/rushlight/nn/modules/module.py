"""The base of every layer and model.

Libraries use and override PyTorch's private members, so `Module` has those and no others. Its own
helpers are functions, which cannot collide with a name in a subclass.
"""

from __future__ import annotations

import functools
import inspect
import weakref
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self

from rushlight import _C, _types
from rushlight._C import Tensor, ops
from rushlight._grad_mode import no_grad
from rushlight.nn.modules import _formatting, _loading
from rushlight.nn.modules._hooks import BackwardHooks, ForwardHook, run_forward
from rushlight.nn.parameter import Buffer, Parameter
from rushlight.utils.hooks import HookTable, RemovableHandle, add_hook

if TYPE_CHECKING:
    from rushlight._hints import DeviceLike

Hook = Callable[..., Any]

_IncompatibleKeys = _loading._IncompatibleKeys
_addindent = _formatting.indent_continuation
_EXTRA_STATE_KEY_SUFFIX = "_extra_state"
_MEMBER_TABLE_NAMES = ("_parameters", "_buffers", "_modules")
_HOOK_TABLE_NAMES = (
    *("_backward_pre_hooks", "_backward_hooks"),
    *("_forward_hooks", "_forward_hooks_with_kwargs", "_forward_hooks_always_called"),
    *("_forward_pre_hooks", "_forward_pre_hooks_with_kwargs"),
    *("_state_dict_hooks", "_state_dict_pre_hooks"),
    *("_load_state_dict_pre_hooks", "_load_state_dict_post_hooks"),
)

# The extension looks the first four up by name on each call.
_global_forward_pre_hooks: HookTable = OrderedDict()
_global_forward_hooks: HookTable = OrderedDict()
_global_backward_pre_hooks: HookTable = OrderedDict()
_global_backward_hooks: HookTable = OrderedDict()
_global_forward_hooks_with_kwargs: dict[int, bool] = OrderedDict()
_global_forward_hooks_always_called: dict[int, bool] = OrderedDict()
_global_parameter_registration_hooks: HookTable = OrderedDict()
_global_buffer_registration_hooks: HookTable = OrderedDict()
_global_module_registration_hooks: HookTable = OrderedDict()


def register_module_forward_pre_hook(hook: Hook) -> RemovableHandle:
    """As `Module.register_forward_pre_hook`, for every module and before its own hooks."""
    return add_hook(_global_forward_pre_hooks, hook)


def register_module_forward_hook(
    hook: Hook, *, with_kwargs: bool = False, always_call: bool = False
) -> RemovableHandle:
    """As `Module.register_forward_hook`, for every module and before its own hooks."""
    kwargs_flag = _global_forward_hooks_with_kwargs, with_kwargs
    always_flag = _global_forward_hooks_always_called, always_call
    return add_hook(_global_forward_hooks, hook, False, kwargs_flag, always_flag)


def register_module_full_backward_pre_hook(hook: Hook) -> RemovableHandle:
    """As `Module.register_full_backward_pre_hook`, for every module and before its own hooks."""
    return add_hook(_global_backward_pre_hooks, hook)


def register_module_full_backward_hook(hook: Hook) -> RemovableHandle:
    """As `Module.register_full_backward_hook`, for every module and before its own hooks."""
    return add_hook(_global_backward_hooks, hook)


def register_module_parameter_registration_hook(hook: Hook) -> RemovableHandle:
    """Calls `hook(module, name, parameter)` on each registration. It may return a replacement."""
    return add_hook(_global_parameter_registration_hooks, hook)


def register_module_buffer_registration_hook(hook: Hook) -> RemovableHandle:
    """Calls `hook(module, name, buffer)` on each registration. It may return a replacement."""
    return add_hook(_global_buffer_registration_hooks, hook)


def register_module_module_registration_hook(hook: Hook) -> RemovableHandle:
    """Calls `hook(module, name, child)` on each registration. It may return a replacement."""
    return add_hook(_global_module_registration_hooks, hook)


def _list_forward_hooks(module: Module) -> list[ForwardHook]:
    with_kwargs = _global_forward_hooks_with_kwargs | module._forward_hooks_with_kwargs
    always_called = _global_forward_hooks_always_called | module._forward_hooks_always_called
    items = *_global_forward_hooks.items(), *module._forward_hooks.items()
    return [ForwardHook(hook, key in with_kwargs, key in always_called) for key, hook in items]


def _call_with_hooks(module: Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    items = *_global_forward_pre_hooks.items(), *module._forward_pre_hooks.items()
    with_kwargs = module._forward_pre_hooks_with_kwargs
    pre_hooks = [ForwardHook(hook, key in with_kwargs) for key, hook in items]
    backward_hooks, _ = module._get_backward_hooks()
    backward = BackwardHooks(module, module._get_backward_pre_hooks(), backward_hooks)
    return run_forward(module, args, kwargs, pre_hooks, _list_forward_hooks, backward)


_C._set_hook_runner(globals(), _call_with_hooks)


class _WrappedHook:
    """Passes `module`, if any, as the first argument. A weak reference avoids a cycle."""

    def __init__(self, hook: Hook, module: Module | None = None) -> None:
        functools.update_wrapper(self, hook)
        self.__setstate__({"hook": hook, "module": module})

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.hook(*[self.module()] if self.module else [], *args, **kwargs)

    def __getstate__(self) -> dict[str, Any]:
        return {"hook": self.hook, "module": self.module and self.module()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.hook: Hook = state["hook"]
        self.with_module = state["module"] is not None
        self.module = weakref.ref(state["module"]) if self.with_module else None


def clear_gradients(parameters: Iterable[Tensor], set_to_none: bool) -> None:
    for parameter in parameters:
        if set_to_none:
            parameter.grad = None
        elif (grad := parameter.grad) is not None:
            # A gradient may be a view of a flat buffer, which cannot be detached in place.
            (grad.requires_grad_(False) if grad.is_leaf else grad.detach_()).zero_()


def _join_path(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


def _check_member(module: Module, table_name: str, name: str, value: object, kind: type) -> None:
    if table_name not in vars(module):
        raise AttributeError(f"cannot assign '{name}' before Module.__init__() is called")
    if value is not None and not isinstance(value, kind):
        raise TypeError(f"'{name}' must be a {kind.__name__} or None, not {type(value).__name__}")


def _check_new_member(
    module: Module, table_name: str, name: str, value: object, kind: type
) -> None:
    _check_member(module, table_name, name, value, kind)
    if not isinstance(name, str):
        raise TypeError(f"name must be a str, not {type(name).__name__}")
    if not name or "." in name:
        raise KeyError(f"name cannot be empty or contain '.', but got {name!r}")
    if name not in vars(module)[table_name] and hasattr(module, name):
        raise KeyError(f"attribute '{name}' already exists")


def _run_registration_hooks[Member](
    hooks: HookTable, module: Module, name: str, value: Member
) -> Member:
    for hook in hooks.values():
        if (replacement := hook(module, name, value)) is not None:
            value = replacement
    return value


def _remove_other_members(module: Module, name: str, destination: str) -> None:
    """Frees `name` everywhere but in the table `destination`, where it keeps its position."""
    vars(module).pop(name, None)
    module._non_persistent_buffers_set.discard(name)
    for table_name in _MEMBER_TABLE_NAMES:
        if table_name != destination and name in (table := getattr(module, table_name)):
            del table[name]


def _assign_buffer(module: Module, name: str, value: Any) -> None:
    is_new = isinstance(value, Buffer)
    persistent = value.persistent if is_new else name not in module._non_persistent_buffers_set
    register = module.register_buffer
    # An override may lack the parameter `persistent`.
    is_override = getattr(register, "__func__", None) is not Module.register_buffer
    if is_override and persistent and "persistent" not in inspect.signature(register).parameters:
        register(name, value)
    else:
        register(name, value, persistent)


def _get_member(module: Module, path: str, name: str, kind: type) -> Any:
    member = getattr(module.get_submodule(path), name)
    if not isinstance(member, kind):
        raise AttributeError(f"'{_join_path(path, name)}' is not a {kind.__name__}")
    return member


def _convert_parameter(parameter: Tensor, fn: Callable[[Tensor], Tensor]) -> None:
    """The parameter and its gradient stay the same objects, which an optimizer may hold."""
    grad = parameter.grad
    with no_grad():
        data, grad_data = fn(parameter), None if grad is None else fn(grad)
    # Other threads may be using a model that needs no conversion.
    if data is parameter and grad_data is grad:
        return
    parameter.grad = None
    try:
        parameter.data = data
        if grad is not None and grad_data is not None:
            grad.data = grad_data
    finally:
        parameter.grad = grad


def _parse_to_arguments(
    *args: Any, memory_format: Any = None, **kwargs: Any
) -> tuple[dict[str, Any], Any]:
    """Returns the keyword arguments for `Tensor.to` that were passed, and `memory_format`."""
    first = args[0] if args else kwargs.get("tensor")
    names = ["device", "dtype", "non_blocking"]
    if isinstance(first, Tensor):
        names = ["tensor", "non_blocking"]
    elif isinstance(first, _types.dtype | type):
        names = ["dtype", "non_blocking"]
    if len(args) > len(names) or not kwargs.keys() <= set(names[len(args) :]):
        raise TypeError(f"Module.to takes {names} and memory_format, but got {args} and {kwargs}")
    options = dict(zip(names, args, strict=False)) | kwargs
    if (tensor := options.pop("tensor", None)) is not None:
        options |= {"device": tensor.device, "dtype": tensor.dtype}
    return options, memory_format


def _convert_floats(dtype: _types.dtype, tensor: Tensor) -> Tensor:
    return tensor.to(dtype) if tensor.is_floating_point() else tensor


def _forward_unimplemented(self: Module, *args: Any, **kwargs: Any) -> Any:
    raise NotImplementedError(f"{type(self).__name__} does not define forward()")


class Module(_C._ModuleBase):
    """Holds parameters, buffers and other modules. Calling it runs `forward`."""

    _version = 1  # Saved in a state dict's `_metadata`, for `_load_from_state_dict`.
    call_super_init = False  # Whether `__init__` calls that of the next base class.
    dump_patches = False
    _compiled_call_impl: Callable[..., Any] | None = None  # Replaces `_call_impl` in calls.

    training: bool
    # The only copy of each member. `__getattr__` reads these tables.
    _parameters: dict[str, Parameter | None]
    _buffers: dict[str, Tensor | None]
    _modules: dict[str, Module | None]
    _non_persistent_buffers_set: set[str]
    _backward_pre_hooks: HookTable
    _backward_hooks: HookTable
    _is_full_backward_hook: bool | None
    _forward_hooks: HookTable
    _forward_hooks_with_kwargs: dict[int, bool]
    _forward_hooks_always_called: dict[int, bool]
    _forward_pre_hooks: HookTable
    _forward_pre_hooks_with_kwargs: dict[int, bool]
    _state_dict_hooks: HookTable
    _state_dict_pre_hooks: HookTable
    _load_state_dict_pre_hooks: HookTable
    _load_state_dict_post_hooks: HookTable

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if (args or kwargs) and not self.call_super_init:
            name = type(self).__name__
            raise TypeError(f"{name}.__init__() got unexpected arguments {[*args, *kwargs]}")
        attributes = vars(self)
        attributes.update(training=True, _non_persistent_buffers_set=set())
        attributes.update({name: {} for name in _MEMBER_TABLE_NAMES}, _is_full_backward_hook=None)
        attributes.update({name: OrderedDict() for name in _HOOK_TABLE_NAMES})
        if self.call_super_init:
            super().__init__(*args, **kwargs)

    forward: Callable[..., Any] = _forward_unimplemented

    if not TYPE_CHECKING:
        # The extension implements these for speed. Libraries patch them on this class.
        __getattr__ = _C._ModuleBase.__getattr__
        __call__ = _wrapped_call_impl = _C._ModuleBase.__call__
        _call_impl = _C._ModuleBase._call_impl

    def __setattr__(self, name: str, value: Any) -> None:
        attributes = vars(self)
        is_tensor = isinstance(value, Tensor)  # Checked first, since the metaclasses are slow.
        if (is_tensor and isinstance(value, Parameter)) or name in attributes.get(
            "_parameters", ()
        ):
            _check_member(self, "_parameters", name, value, Parameter)
            _remove_other_members(self, name, "_parameters")
            self.register_parameter(name, value)
        elif isinstance(value, Module) or name in attributes.get("_modules", ()):
            _check_member(self, "_modules", name, value, Module)
            _remove_other_members(self, name, "_modules")
            hooks = _global_module_registration_hooks
            self._modules[name] = _run_registration_hooks(hooks, self, name, value)
        elif name in attributes.get("_buffers", ()) or (is_tensor and isinstance(value, Buffer)):
            _assign_buffer(self, name, value)
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        for table_name in _MEMBER_TABLE_NAMES:
            if name in (table := vars(self).get(table_name, {})):
                del table[name]
                self._non_persistent_buffers_set.discard(name)
                return
        super().__delattr__(name)

    def __dir__(self) -> list[str]:
        members = *self._parameters, *self._buffers, *self._modules
        return [name for name in {*super().__dir__(), *members} if not name[0].isdigit()]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_compiled_call_impl"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        _check_new_member(self, "_parameters", name, param, Parameter)
        if param is not None:
            if not param.is_leaf:
                raise ValueError(f"parameter '{name}' must be a leaf tensor")
            param = _run_registration_hooks(_global_parameter_registration_hooks, self, name, param)
        self._parameters[name] = param

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        """Adds a tensor that is not learned. If `persistent`, it is part of `state_dict`."""
        _check_new_member(self, "_buffers", name, tensor, Tensor)
        hooks = _global_buffer_registration_hooks
        self._buffers[name] = _run_registration_hooks(hooks, self, name, tensor)
        self._non_persistent_buffers_set.discard(name)
        if not persistent:
            self._non_persistent_buffers_set.add(name)

    def add_module(self, name: str, module: Module | None) -> None:
        _check_new_member(self, "_modules", name, module, Module)
        hooks = _global_module_registration_hooks
        self._modules[name] = _run_registration_hooks(hooks, self, name, module)

    def register_module(self, name: str, module: Module | None) -> None:
        self.add_module(name, module)

    def register_forward_pre_hook(
        self, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False
    ) -> RemovableHandle:
        """Calls `hook(module, args)` before `forward`. It may return other arguments."""
        kwargs_flag = self._forward_pre_hooks_with_kwargs, with_kwargs
        return add_hook(self._forward_pre_hooks, hook, prepend, kwargs_flag)

    def register_forward_hook(
        self,
        hook: Hook,
        *,
        prepend: bool = False,
        with_kwargs: bool = False,
        always_call: bool = False,
    ) -> RemovableHandle:
        """Calls `hook(module, args, output)` after `forward`. It may return another output."""
        kwargs_flag = self._forward_hooks_with_kwargs, with_kwargs
        always_flag = self._forward_hooks_always_called, always_call
        return add_hook(self._forward_hooks, hook, prepend, kwargs_flag, always_flag)

    def register_full_backward_pre_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Calls `hook(module, grad_output)`, which may return other gradients."""
        return add_hook(self._backward_pre_hooks, hook, prepend)

    def register_full_backward_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Calls `hook(module, grad_input, grad_output)`, which may return another `grad_input`."""
        self._is_full_backward_hook = True
        return add_hook(self._backward_hooks, hook, prepend)

    def _get_backward_pre_hooks(self) -> list[Hook]:
        return [*_global_backward_pre_hooks.values(), *self._backward_pre_hooks.values()]

    def _get_backward_hooks(self) -> tuple[list[Hook], list[Hook]]:
        """The full hooks, and those of the deprecated `register_backward_hook`, which is absent."""
        return [*_global_backward_hooks.values(), *self._backward_hooks.values()], []

    def register_state_dict_pre_hook(self, hook: Hook) -> RemovableHandle:
        """Calls `hook(module, prefix, keep_vars)` before this module's state is collected."""
        return add_hook(self._state_dict_pre_hooks, hook)

    def register_state_dict_post_hook(self, hook: Hook) -> RemovableHandle:
        """Calls `hook(module, state_dict, prefix, local_metadata)`, which may edit the state."""
        return add_hook(self._state_dict_hooks, _WrappedHook(hook))

    def _register_state_dict_hook(self, hook: Hook) -> RemovableHandle:
        """As `register_state_dict_post_hook`, but the hook may return another state dict."""
        return add_hook(self._state_dict_hooks, hook)

    def register_load_state_dict_pre_hook(self, hook: Hook) -> RemovableHandle:
        """Calls `hook(module, ...)` with the arguments of `_load_from_state_dict`, before it."""
        return self._register_load_state_dict_pre_hook(hook, with_module=True)

    def _register_load_state_dict_pre_hook(
        self, hook: Hook, with_module: bool = False
    ) -> RemovableHandle:
        wrapped = _WrappedHook(hook, self if with_module else None)
        return add_hook(self._load_state_dict_pre_hooks, wrapped)

    def register_load_state_dict_post_hook(self, hook: Hook) -> RemovableHandle:
        """Calls `hook(module, incompatible_keys)`, which may edit the lists of keys."""
        return add_hook(self._load_state_dict_post_hooks, hook)

    def named_children(self) -> Iterator[tuple[str, Module]]:
        seen: set[Module] = set()
        for name, child in self._modules.items():
            if child is not None and child not in seen:
                seen.add(child)
                yield name, child

    def children(self) -> Iterator[Module]:
        for _, child in self.named_children():
            yield child

    def named_modules(
        self, memo: set[Module] | None = None, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Module]]:
        """This module and its descendants, parents first."""
        memo = set() if memo is None else memo
        if self in memo:
            return
        if remove_duplicate:
            memo.add(self)
        yield prefix, self
        for name, child in self._modules.items():
            if child is not None:
                yield from child.named_modules(memo, _join_path(prefix, name), remove_duplicate)

    def modules(self, remove_duplicate: bool = True) -> Iterator[Module]:
        for _, module in self.named_modules(remove_duplicate=remove_duplicate):
            yield module

    def _named_members(
        self,
        get_members_fn: Callable[[Module], Iterable[tuple[str, Any]]],
        prefix: str = "",
        recurse: bool = True,
        remove_duplicate: bool = True,
    ) -> Iterator[tuple[str, Any]]:
        seen: set[Any] = set()
        modules: Iterable[tuple[str, Module]] = [(prefix, self)]
        if recurse:
            modules = self.named_modules(prefix=prefix, remove_duplicate=remove_duplicate)
        for path, module in modules:
            for name, member in get_members_fn(module):
                if member is not None and not (remove_duplicate and member in seen):
                    seen.add(member)
                    yield _join_path(path, name), member

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        options = prefix, recurse, remove_duplicate
        return self._named_members(lambda module: module._parameters.items(), *options)

    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        for _, parameter in self.named_parameters(recurse=recurse):
            yield parameter

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        options = prefix, recurse, remove_duplicate
        return self._named_members(lambda module: module._buffers.items(), *options)

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        for _, buffer in self.named_buffers(recurse=recurse):
            yield buffer

    def get_submodule(self, target: str) -> Module:
        module = self
        for name in target.split(".") if target else ():
            module = getattr(module, name)
            if not isinstance(module, Module):
                raise AttributeError(f"'{name}' in '{target}' is not a Module")
        return module

    def set_submodule(self, target: str, module: Module, strict: bool = False) -> None:
        """Replaces the module at the path `target`. Unless `strict`, it may also add one."""
        if not target or not isinstance(module, Module):
            kind = type(module).__name__
            raise ValueError(f"set_submodule needs a path and a Module, not {target!r} and {kind}")
        path, _, name = target.rpartition(".")
        parent = self.get_submodule(path)
        if strict or hasattr(parent, name):
            _get_member(self, path, name, Module)
        setattr(parent, name, module)

    def get_parameter(self, target: str) -> Parameter:
        path, _, name = target.rpartition(".")
        parameter: Parameter = _get_member(self, path, name, Parameter)
        return parameter

    def get_buffer(self, target: str) -> Tensor:
        path, _, name = target.rpartition(".")
        owner = self.get_submodule(path)
        if name not in owner._buffers:
            raise AttributeError(f"'{target}' is not a buffer")
        buffer: Tensor = getattr(owner, name)
        return buffer

    def get_extra_state(self) -> Any:
        """Override this and `set_extra_state` to add any other value to `state_dict`."""
        raise RuntimeError(f"{type(self).__name__} does not override get_extra_state()")

    def set_extra_state(self, state: Any) -> None:
        raise RuntimeError(f"{type(self).__name__} does not override set_extra_state()")

    def _save_to_state_dict(
        self, destination: dict[str, Any], prefix: str, keep_vars: bool
    ) -> None:
        """Adds the state of this module, without that of its children, to `destination`."""
        for name, tensor in _loading.get_persistent_tensors(self).items():
            destination[prefix + name] = tensor if keep_vars else tensor.detach()
        if type(self).get_extra_state is not Module.get_extra_state:
            destination[prefix + _EXTRA_STATE_KEY_SUFFIX] = self.get_extra_state()

    def state_dict(
        self, destination: dict[str, Any] | None = None, prefix: str = "", keep_vars: bool = False
    ) -> dict[str, Any]:
        """Every parameter and persistent buffer by its dotted name. They share their memory."""
        if destination is None:
            destination = OrderedDict()
            vars(destination)["_metadata"] = OrderedDict()
        local_metadata = {"version": self._version}
        if (metadata := getattr(destination, "_metadata", None)) is not None:
            metadata[prefix[:-1]] = local_metadata
        for hook in list(self._state_dict_pre_hooks.values()):
            hook(self, prefix, keep_vars)
        self._save_to_state_dict(destination, prefix, keep_vars)
        for name, child in self._modules.items():
            if child is not None:
                child_prefix = f"{prefix}{name}."
                child.state_dict(destination=destination, prefix=child_prefix, keep_vars=keep_vars)
        for hook in list(self._state_dict_hooks.values()):
            if (result := hook(self, destination, prefix, local_metadata)) is not None:
                if isinstance(hook, _WrappedHook):
                    raise RuntimeError("a hook of register_state_dict_post_hook must return None")
                destination = result
        return destination

    def _load_from_state_dict(
        self,
        state_dict: dict[str, Any],
        prefix: str,
        local_metadata: dict[str, Any],
        strict: bool,
        missing_keys: list[str],
        unexpected_keys: list[str],
        error_msgs: list[str],
    ) -> None:
        """Loads the state of this module, without its children. Appends problems to the lists."""
        reports = missing_keys, unexpected_keys, error_msgs
        for hook in list(self._load_state_dict_pre_hooks.values()):
            hook(state_dict, prefix, local_metadata, strict, *reports)
        assign = local_metadata.get("assign_to_params_buffers", False)
        tensors = _loading.get_persistent_tensors(self)
        names = list(tensors)
        for name, tensor in tensors.items():
            if prefix + name in state_dict:
                source = state_dict[prefix + name]
                if error := _loading.load_tensor(self, prefix, name, tensor, source, assign):
                    error_msgs.append(error)
        if type(self).set_extra_state is not Module.set_extra_state:
            names.append(_EXTRA_STATE_KEY_SUFFIX)
            if prefix + _EXTRA_STATE_KEY_SUFFIX in state_dict:
                self.set_extra_state(state_dict[prefix + _EXTRA_STATE_KEY_SUFFIX])
        if not strict:
            return
        missing_keys += (prefix + name for name in names if prefix + name not in state_dict)
        for key in state_dict:
            name, dot, _ = key[len(prefix) :].partition(".")
            if key.startswith(prefix) and name not in (self._modules if dot else names):
                unexpected_keys.append(key)

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
    ) -> _loading._IncompatibleKeys:
        """Copies the values in, or with `assign` adopts the tensors themselves.

        If a key or shape does not match, it raises and restores the parameters and buffers.
        """
        if not isinstance(state_dict, Mapping):
            raise TypeError(f"state_dict must be a mapping, not {type(state_dict).__name__}")
        return _loading.load_modules(self, state_dict, strict, assign)

    def apply(self, fn: Callable[[Module], object]) -> Self:
        """Calls `fn` on every module, children first."""
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def train(self, mode: bool = True) -> Self:
        if not isinstance(mode, bool):
            raise ValueError(f"train: mode must be a bool, not {type(mode).__name__}")
        self.training = mode
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> Self:
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        for parameter in self.parameters():
            parameter.requires_grad_(requires_grad)
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        clear_gradients(self.parameters(), set_to_none)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Replaces each parameter's data, each gradient and each buffer with `fn` of it."""
        for child in self.children() if recurse else ():
            child._apply(fn)
        for parameter in self._parameters.values():
            if parameter is not None:
                _convert_parameter(parameter, fn)
        for name, buffer in self._buffers.items():
            if buffer is not None:
                self._buffers[name] = fn(buffer)
        return self

    def to(self, *args: Any, **kwargs: Any) -> Self:
        """Takes the arguments of `Tensor.to`, except `copy`.

        Integer and bool tensors keep their dtype. `memory_format` applies to 4 and 5 dimensions.
        """
        options, memory_format = _parse_to_arguments(*args, **kwargs)
        dtype = options.pop("dtype", None)
        if isinstance(dtype, type):
            dtype = ops.empty(0, dtype=dtype).dtype
        if dtype is not None and not (dtype.is_floating_point or dtype.is_complex):
            raise TypeError(f"Module.to needs a floating-point or complex dtype, not {dtype}")

        def convert_tensor(tensor: Tensor) -> Tensor:
            return tensor.to(
                dtype=dtype if tensor.is_floating_point() or tensor.is_complex() else None,
                memory_format=memory_format if tensor.ndim in (4, 5) else None,
                **options,
            )

        return self._apply(convert_tensor)

    def to_empty(self, *, device: DeviceLike | None, recurse: bool = True) -> Self:
        """Gives each parameter and buffer uninitialized memory on `device`."""
        return self._apply(lambda tensor: ops.empty_like(tensor, device=device), recurse=recurse)

    def cpu(self) -> Self:
        return self._apply(lambda tensor: tensor.cpu())

    def cuda(self, device: int | _types.device | None = None) -> Self:
        return self._apply(lambda tensor: tensor.cuda(device))

    def half(self) -> Self:
        return self._apply(functools.partial(_convert_floats, _types.float16))

    def bfloat16(self) -> Self:
        return self._apply(functools.partial(_convert_floats, _types.bfloat16))

    def float(self) -> Self:
        return self._apply(functools.partial(_convert_floats, _types.float32))

    def double(self) -> Self:
        return self._apply(functools.partial(_convert_floats, _types.float64))

    def _get_name(self) -> str:
        return self.__class__.__name__

    def extra_repr(self) -> str:
        """The settings that `repr` shows."""
        return ""

    def __repr__(self) -> str:
        children = ((name, repr(child)) for name, child in self._modules.items())
        return _formatting.format_module(self, self.extra_repr(), children)

    def type(self, dst_type: _types.dtype | str) -> Self:
        """Converts every parameter and buffer, integer ones included."""
        return self._apply(lambda tensor: tensor.type(dst_type))
