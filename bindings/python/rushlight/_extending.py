"""How Python code adds to the functions and methods that the registry gives."""

from __future__ import annotations

from rushlight import _C

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def adds[Callee: Callable[..., object]](*targets: str) -> Callable[[Callee], Callee]:
    """Makes the function `rushlight.<target>`, for a target such as "max" or "Tensor.max".

    If the registry gives that name too, the function is one more overload. It is tried only when
    the registry's do not fit, and may decline a call by returning NotImplemented. The generator
    copies its signature into the type stubs.
    """

    def add(function: Callee) -> Callee:
        for target in targets:
            owner_name, _, name = target.rpartition(".")
            owner = getattr(_C, owner_name or "functions")
            existing = getattr(owner, name, None)
            if existing and hasattr(existing, "_extend"):
                existing._extend(function)
            else:
                setattr(owner, name, function)
        return function

    return add
