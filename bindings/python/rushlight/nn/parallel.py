"""Data parallelism across processes."""

from __future__ import annotations

import contextlib
import functools
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import rushlight
from rushlight._C import Tensor, ops
from rushlight._grad_mode import no_grad
from rushlight.nn.modules.module import Module

__all__ = ["DistributedDataParallel"]


def _together(tensors: Iterable[Tensor], collective: Callable[[Tensor], None]) -> None:
    """Runs a collective in place on many tensors, with one message for each dtype."""
    by_dtype: dict[object, list[Tensor]] = {}
    for tensor in tensors:
        by_dtype.setdefault(tensor.dtype, []).append(tensor.detach())
    for alike in by_dtype.values():
        flat = ops.cat([tensor.reshape(-1) for tensor in alike])
        collective(flat)
        for tensor, part in zip(
            alike, flat.split([tensor.numel() for tensor in alike]), strict=True
        ):
            tensor.copy_(part.view_as(tensor))


def _on_gradient(
    owner: weakref.ref[DistributedDataParallel], number: int, grad: Tensor
) -> Tensor | None:
    wrapper = owner()
    return None if wrapper is None else wrapper._on_gradient(number, grad)


class DistributedDataParallel(Module):
    """Starts every rank from rank 0's state, and averages their gradients in each backward pass.

    Every parameter that needs a gradient must get one in each pass.
    """

    def __init__(
        self, module: Module, device_ids: None = None, *, broadcast_buffers: bool = True
    ) -> None:
        super().__init__()
        if device_ids is not None:
            raise ValueError("DistributedDataParallel runs on the CPU, so it takes no device_ids")
        self.module, self.broadcast_buffers = module, broadcast_buffers
        self._learned = [parameter for parameter in module.parameters() if parameter.requires_grad]
        if not self._learned:
            raise RuntimeError("DistributedDataParallel: no parameter needs a gradient")
        self._arrived: set[int] = set()
        self._synchronises = self._will_average = self._shares_buffers = True
        self._share([*module.parameters(), *module.buffers()])
        for number, parameter in enumerate(self._learned):
            parameter.register_hook(functools.partial(_on_gradient, weakref.ref(self), number))

    def _share(self, tensors: Iterable[Tensor]) -> None:
        _together(tensors, functools.partial(rushlight.distributed.broadcast, src=0))

    @contextlib.contextmanager
    def no_sync(self) -> Iterator[None]:
        """Passes started in here only accumulate. The next one outside averages the totals."""
        before, self._synchronises = self._synchronises, False
        try:
            yield
        finally:
            self._synchronises = before

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        if self._arrived:
            missing = {id(p) for i, p in enumerate(self._learned) if i not in self._arrived}
            names = [name for name, p in self.module.named_parameters() if id(p) in missing]
            raise RuntimeError(f"the last pass was not averaged, as {names} got no gradient")
        if self.broadcast_buffers and self._shares_buffers:
            self._share(self.module.buffers())
        self._shares_buffers = rushlight.is_grad_enabled() and self._synchronises
        if rushlight.is_grad_enabled():
            self._will_average = self._synchronises
        return self.module(*args, **kwargs)

    def _on_gradient(self, number: int, grad: Tensor) -> Tensor | None:
        """Runs just before `grad` is accumulated, so by the last call all the others have been."""
        if not self._will_average:
            return None
        self._arrived.add(number)
        if len(self._arrived) < len(self._learned):
            return None
        self._arrived.clear()
        last, distributed = self._learned[number], rushlight.distributed
        with no_grad():
            total = grad.clone() if last.grad is None else last.grad + grad
        last.grad = None
        grads = (total if p is last else p.grad for p in self._learned)
        average = functools.partial(distributed.all_reduce, op=distributed.ReduceOp.AVG)
        _together((grad for grad in grads if grad is not None), average)
        return total
