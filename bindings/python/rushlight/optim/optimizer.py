"""Parameter groups, per-parameter state and hooks.

`Optimizer` has only PyTorch's private members, so that no name in a subclass collides with one.
"""

import copy
import functools
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from typing import Any

from rushlight._C import Tensor
from rushlight.nn.modules.module import clear_gradients
from rushlight.utils.hooks import HookTable, RemovableHandle, add_hook

type ParamsT = Iterable[Tensor] | Iterable[tuple[str, Tensor]] | Iterable[dict[str, Any]]
type StateDict = dict[str, Any]
type Hook = Callable[..., Any]

_HOOK_TABLE_NAMES = [
    f"_optimizer_{event}_{time}_hooks"
    for event in ("step", "state_dict", "load_state_dict")
    for time in ("pre", "post")
]
_global_optimizer_pre_hooks: HookTable = OrderedDict()
_global_optimizer_post_hooks: HookTable = OrderedDict()


class _RequiredParameter:
    def __repr__(self) -> str:
        return "<required parameter>"


required = _RequiredParameter()  # The default of a setting that each group must have.


def register_optimizer_step_pre_hook(hook: Hook) -> RemovableHandle:
    """As `Optimizer.register_step_pre_hook`, for every optimizer and before its own hooks."""
    return add_hook(_global_optimizer_pre_hooks, hook)


def register_optimizer_step_post_hook(hook: Hook) -> RemovableHandle:
    """As `Optimizer.register_step_post_hook`, for every optimizer and after its own hooks."""
    return add_hook(_global_optimizer_post_hooks, hook)


def _step_with_hooks(step: Hook, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    optimizer = args[0]
    pre_hooks, post_hooks = (
        optimizer._optimizer_step_pre_hooks,
        optimizer._optimizer_step_post_hooks,
    )
    for hook in (*_global_optimizer_pre_hooks.values(), *pre_hooks.values()):
        if (inputs := hook(optimizer, args, kwargs)) is not None:
            if not (isinstance(inputs, tuple) and len(inputs) == 2):
                raise RuntimeError(
                    f"a step pre-hook must return None or (args, kwargs), but got {inputs!r}"
                )
            args, kwargs = inputs
    result = step(*args, **kwargs)
    for hook in (*post_hooks.values(), *_global_optimizer_post_hooks.values()):
        hook(optimizer, args, kwargs)
    return result


def _set_up_hooks(optimizer: "Optimizer") -> None:
    for name in _HOOK_TABLE_NAMES:
        if not hasattr(optimizer, name):
            setattr(optimizer, name, OrderedDict())
    optimizer._patch_step_function()


def _list_parameters(groups: Iterable[dict[str, Any]]) -> list[Any]:
    return [parameter for group in groups for parameter in group["params"]]


def _copy_state(parameter: Tensor, value: Any, key: object = None) -> Any:
    """Copies loaded state to the parameter's device and floating-point dtype, except a step."""
    if isinstance(value, Tensor):
        if key == "step":
            return value.clone()
        dtype = parameter.dtype if parameter.is_floating_point() else value.dtype
        return value.to(parameter.device, dtype, copy=True)
    if isinstance(value, dict):
        return {name: _copy_state(parameter, item, name) for name, item in value.items()}
    if type(value) in (list, tuple, deque):
        return type(value)(_copy_state(parameter, item) for item in value)
    return value


class Optimizer:
    """The base of the optimizers. A subclass defines `step`."""

    _optimizer_step_pre_hooks: HookTable
    _optimizer_step_post_hooks: HookTable
    _optimizer_state_dict_pre_hooks: HookTable
    _optimizer_state_dict_post_hooks: HookTable
    _optimizer_load_state_dict_pre_hooks: HookTable
    _optimizer_load_state_dict_post_hooks: HookTable

    def __init__(self, params: ParamsT, defaults: dict[str, Any]) -> None:
        if isinstance(params, Tensor):
            raise TypeError("params must be an iterable of tensors or of dicts, not one tensor")
        self.defaults = defaults
        _set_up_hooks(self)
        self.state: dict[Tensor, Any] = defaultdict(dict)
        self.param_groups: list[dict[str, Any]] = []
        groups: list[Any] = list(params)
        if not groups:
            raise ValueError("the optimizer got an empty parameter list")
        for group in groups if isinstance(groups[0], dict) else [{"params": groups}]:
            self.add_param_group(group)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("defaults", "state", "param_groups")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """`load_state_dict` calls this too, so a subclass completes a loaded state here."""
        vars(self).update(state)
        _set_up_hooks(self)

    @staticmethod
    def profile_hook_step(func: Hook) -> Hook:
        """Wraps a `step` method so that it runs the step hooks."""

        @functools.wraps(func)
        def step(self: Optimizer, /, *args: Any, **kwargs: Any) -> Any:
            if (
                self._optimizer_step_pre_hooks
                or self._optimizer_step_post_hooks
                or _global_optimizer_pre_hooks
                or _global_optimizer_post_hooks
            ):
                return _step_with_hooks(func, (self, *args), kwargs)
            # A call without unpacking stays in the interpreter's loop, which is faster.
            return func(self, *args, **kwargs) if args or kwargs else func(self)

        return step

    def _patch_step_function(self) -> None:
        cls: Any = self.__class__
        if not getattr(cls.step, "hooked", False):
            cls.step = self.profile_hook_step(cls.step)
            cls.step.hooked = True

    def register_step_pre_hook(self, hook: Hook) -> RemovableHandle:
        """Calls `hook(optimizer, args, kwargs)` before `step`. It may return `(args, kwargs)`."""
        return add_hook(self._optimizer_step_pre_hooks, hook)

    def register_step_post_hook(self, hook: Hook) -> RemovableHandle:
        """Calls `hook(optimizer, args, kwargs)` after `step`."""
        return add_hook(self._optimizer_step_post_hooks, hook)

    def register_state_dict_pre_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Calls `hook(optimizer)` before `state_dict`."""
        return add_hook(self._optimizer_state_dict_pre_hooks, hook, prepend)

    def register_state_dict_post_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Calls `hook(optimizer, state_dict)`, which may return another state dict to save."""
        return add_hook(self._optimizer_state_dict_post_hooks, hook, prepend)

    def register_load_state_dict_pre_hook(
        self, hook: Hook, prepend: bool = False
    ) -> RemovableHandle:
        """Calls `hook(optimizer, state_dict)`, which may return another state dict to load."""
        return add_hook(self._optimizer_load_state_dict_pre_hooks, hook, prepend)

    def register_load_state_dict_post_hook(
        self, hook: Hook, prepend: bool = False
    ) -> RemovableHandle:
        """Calls `hook(optimizer)` after `load_state_dict`."""
        return add_hook(self._optimizer_load_state_dict_post_hooks, hook, prepend)

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        """Adds this dict itself to `param_groups`, with defaults for the settings that it lacks."""
        if not isinstance(param_group, dict):
            raise TypeError(f"param_group must be a dict, not {type(param_group).__name__}")
        params = param_group["params"]
        if isinstance(params, set):
            raise TypeError("params must be ordered, or a saved state would not match them again")
        items = param_group["params"] = [params] if isinstance(params, Tensor) else list(params)
        if any(isinstance(item, tuple) for item in items):
            if not all(isinstance(item, tuple) for item in items):
                raise ValueError("either all params or none must have names")
            param_group["param_names"], param_group["params"] = map(list, zip(*items, strict=True))
        if any(("param_names" in g) != ("param_names" in param_group) for g in self.param_groups):
            raise ValueError("either all parameter groups or none must have names")
        existing = set(_list_parameters(self.param_groups))
        for parameter in param_group["params"]:
            if not isinstance(parameter, Tensor):
                raise TypeError(f"can only optimize tensors, not {type(parameter).__name__}")
            if not (
                parameter.is_leaf or parameter.retains_grad or self.defaults.get("differentiable")
            ):
                raise ValueError("cannot optimize a tensor that is not a leaf")
            if parameter in existing:
                raise ValueError("a parameter appears in more than one group")
        for name, default in self.defaults.items():
            if param_group.setdefault(name, default) is required:
                raise ValueError(f"the parameter group lacks the required setting '{name}'")
        self.param_groups.append(param_group)

    def zero_grad(self, set_to_none: bool = True) -> None:
        for group in self.param_groups:
            if set_to_none:  # Without a call, since this is part of every training step.
                for parameter in group["params"]:
                    parameter.grad = None
            else:
                clear_gradients(group["params"], set_to_none)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define step()")

    def state_dict(self) -> StateDict:
        """The settings and the live state, with each parameter replaced by its index."""
        for hook in list(self._optimizer_state_dict_pre_hooks.values()):
            hook(self)
        indices = {p: index for index, p in enumerate(_list_parameters(self.param_groups))}
        state_dict: StateDict = {
            "state": {
                indices[key] if isinstance(key, Tensor) else key: state
                for key, state in self.state.items()
            },
            "param_groups": [
                {name: value for name, value in group.items() if name != "params"}
                | {"params": [indices[parameter] for parameter in group["params"]]}
                for group in self.param_groups
            ],
        }
        for hook in list(self._optimizer_state_dict_post_hooks.values()):
            if (result := hook(self, state_dict)) is not None:
                state_dict = result
        return state_dict

    def load_state_dict(self, state_dict: StateDict) -> None:
        """Takes a copy of a `state_dict`, in each parameter's dtype and on its device."""
        state_dict = dict(state_dict)
        for hook in list(self._optimizer_load_state_dict_pre_hooks.values()):
            if (result := hook(self, state_dict)) is not None:
                state_dict = result
        groups = copy.deepcopy(list(state_dict["param_groups"]))
        saved_sizes = [len(group["params"]) for group in groups]
        sizes = [len(group["params"]) for group in self.param_groups]
        if saved_sizes != sizes:
            raise ValueError(f"the saved groups have sizes {saved_sizes}, expected {sizes}")
        indices = _list_parameters(groups)
        parameters = dict(zip(indices, _list_parameters(self.param_groups), strict=True))
        state: dict[Any, Any] = defaultdict(dict)
        for key, saved in state_dict["state"].items():
            if key in parameters:
                state[parameters[key]] = _copy_state(parameters[key], saved)
            else:
                state[key] = saved
        for group, current in zip(groups, self.param_groups, strict=True):
            group["params"] = current["params"]
            if "param_names" in current:
                group.setdefault("param_names", current["param_names"])
        self.__setstate__({"state": state, "param_groups": groups})
        for hook in list(self._optimizer_load_state_dict_post_hooks.values()):
            hook(self)

    def __repr__(self) -> str:
        groups = (
            f"\nParameter Group {index}\n"
            + "".join(f"    {name}: {group[name]}\n" for name in sorted(group) if name != "params")
            for index, group in enumerate(self.param_groups)
        )
        return f"{type(self).__name__} ({''.join(groups)})"
