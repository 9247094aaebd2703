"""The tensors that a module keeps."""

from typing import Any, Self

from rushlight import _C
from rushlight._C import Tensor, ops


class _ParameterMeta(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return super().__instancecheck__(instance) or (
            cls is Parameter and _has_marker(instance, "_is_param")
        )


def _has_marker(instance: object, name: str) -> bool:
    return isinstance(instance, Tensor) and getattr(instance, name, False)


class Parameter(Tensor, metaclass=_ParameterMeta):
    """A tensor that joins a module's `parameters()` when it is assigned to an attribute."""

    # Results of ops on a parameter are plain tensors.
    __torch_function__: Any = _C._disabled_torch_function_impl

    def __new__(cls, data: Tensor | None = None, requires_grad: bool = True) -> Self:
        data = ops.empty(0) if data is None else data
        # A subclass that overrides ops must keep its class, so only an attribute marks it.
        keeps_class = cls is Parameter and isinstance(data, Tensor) and data._intercepts
        result_class = type(data) if keeps_class else cls
        parameter: Self = Tensor._make_subclass(result_class, data, requires_grad)
        if keeps_class:
            vars(parameter).update(vars(data), _is_param=True)
        return parameter

    def __init__(self, data: Tensor | None = None, requires_grad: bool = True) -> None: ...

    def __repr__(self) -> str:
        return f"Parameter containing:\n{self.data.requires_grad_(self.requires_grad)!r}"

    def __deepcopy__(self, memo: dict[Any, Any]) -> Self:
        """A copy of the values. As in PyTorch, the gradient is left behind."""
        return type(self)(self.data.clone(), self.requires_grad)


class _BufferMeta(type):
    def __instancecheck__(cls, instance: object) -> bool:
        if cls is Buffer:
            return _has_marker(instance, "_is_buffer")
        return super().__instancecheck__(instance)


class Buffer(Tensor, metaclass=_BufferMeta):
    """A tensor that joins a module's `buffers()` when it is assigned to an attribute.

    The result keeps the class of `data`, and only an attribute marks it as a buffer.
    """

    persistent: bool

    def __new__(cls, data: Tensor | None = None, *, persistent: bool = True) -> Any:
        data = ops.empty(0) if data is None else data
        buffer = data.detach().requires_grad_(data.requires_grad)
        vars(buffer).update(persistent=persistent, _is_buffer=True)
        return buffer

    def __init__(self, data: Tensor | None = None, *, persistent: bool = True) -> None: ...
