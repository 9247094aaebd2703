"""The settings and per-parameter state of the built-in optimizers."""

from typing import Any

from rushlight import _C, _types
from rushlight._C import Tensor, ops
from rushlight.optim.optimizer import Optimizer


def check_options(optimizer: Optimizer, defaults: dict[str, Any]) -> dict[str, Any]:
    """Rejects what `step` would ignore. `foreach` and `fused` never change a result."""
    for name in ("capturable", "differentiable"):
        if defaults.get(name):
            raise NotImplementedError(f"optimizers do not support {name}=True")
    # PyTorch's `step` would call it. A subclass that has its own `step` can use the name.
    if (
        hasattr(optimizer, "_init_group")
        and optimizer.step.__module__ == f"{__package__}.generated"
    ):
        name = type(optimizer).__name__
        raise NotImplementedError(f"{name}: overriding _init_group is unsupported; override step")
    return defaults


def create_state(state: dict[str, Any], name: str, parameter: Tensor) -> Tensor:
    state[name] = zeros = ops.zeros_like(parameter)
    return zeros


def create_step(state: dict[str, Any], count: float = 0.0) -> Tensor:
    is_double = _C.get_default_dtype() is _types.float64
    state["step"] = step = _C._from_data(count, _types.float64 if is_double else _types.float32)
    return step


def fill_state(optimizer: Optimizer, flags: dict[str, Any]) -> None:
    """Adds missing `flags` to the loaded groups, and makes each step count a tensor."""
    for group in optimizer.param_groups:
        for name, value in flags.items():
            group.setdefault(name, value)
        for parameter in group["params"]:
            state = optimizer.state.get(parameter, {})
            if "step" in state and not isinstance(state["step"], Tensor):
                create_step(state, float(state["step"]))
