"""The name that tensors with gradients had in early PyTorch."""

from rushlight._C import Tensor


class _VariableType(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Tensor)


class Variable(metaclass=_VariableType):
    """Gives a leaf that shares the memory of `data`. Every tensor counts as an instance."""

    def __new__(cls, data: Tensor, requires_grad: bool = False) -> Tensor:  # type: ignore[misc]
        return Tensor.detach(data).requires_grad_(requires_grad)
