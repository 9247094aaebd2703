"""Adagrad, whose state in Python exists before the first step."""

from typing import Any

from rushlight._C import ops
from rushlight.optim import generated
from rushlight.optim._state import create_step


class Adagrad(generated.Adagrad):
    """Steps by each gradient over the root of the sum of its squares so far."""

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        super().add_param_group(param_group)
        value = self.defaults["initial_accumulator_value"]
        for parameter in param_group["params"]:
            state = self.state[parameter]
            create_step(state)
            state["sum"] = ops.full_like(
                parameter, value * (1 + 1j if parameter.is_complex() else 1)
            )
