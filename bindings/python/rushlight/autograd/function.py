"""Ops whose gradient is written in Python."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from rushlight import _C
from rushlight._C import Tensor, ops
from rushlight._grad_mode import no_grad

_Tensors = tuple[Tensor | None, ...]


class FunctionCtx:
    """Carries what a Function's `forward` leaves for its `backward`."""

    def __init__(self, needs_input_grad: tuple[bool, ...]) -> None:
        self.needs_input_grad = needs_input_grad
        self._saved: _Tensors | None = ()
        self._dirty: _Tensors = ()
        self._non_differentiable: _Tensors = ()
        self._materialize = True

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        """Keeps tensors for `saved_tensors`. Changing one in place makes backward fail."""
        self._saved = tensors

    @property
    def saved_tensors(self) -> tuple[Any, ...]:
        if self._saved is None:
            raise RuntimeError("saved_tensors can be read only in forward and backward")
        return self._saved

    def mark_dirty(self, *tensors: Tensor) -> None:
        """Names the inputs that `forward` changed in place. It must return them too."""
        self._dirty = tensors

    def mark_non_differentiable(self, *tensors: Tensor) -> None:
        """Names outputs that have no gradient."""
        self._non_differentiable = tensors

    def set_materialize_grads(self, value: bool) -> None:
        """Whether `backward` gets zeros, rather than None, for an output that nothing used."""
        self._materialize = value


def _tensors_among(values: tuple[Any, ...]) -> _Tensors:
    return tuple(value if isinstance(value, Tensor) else None for value in values)


class _Step:
    """One call's backward step. It holds no tensor, which could keep its own graph alive."""

    def __init__(
        self, function: type["Function"], ctx: FunctionCtx, inputs: _Tensors, outputs: _Tensors
    ) -> None:
        self.function = function
        self.ctx = ctx
        self.is_tensor = [input is not None for input in inputs]
        self.outputs = [None if t is None else (t.shape, t.dtype, t.device) for t in outputs]

    def __call__(self, saved: _Tensors, grads: _Tensors, needs: tuple[bool, ...]) -> _Tensors:
        ctx, name = self.ctx, self.function.__name__
        if ctx._materialize:
            grads = tuple(
                ops.zeros(like[0], dtype=like[1], device=like[2]) if grad is None and like else grad
                for grad, like in zip(grads, self.outputs, strict=True)
            )
        ctx._saved, ctx.needs_input_grad = saved, needs
        try:
            returned = self.function.backward(ctx, *grads)
        finally:
            ctx._saved = None
        results = returned if isinstance(returned, tuple) else (returned,)
        count = len(needs)
        if len(results) < count or any(extra is not None for extra in results[count:]):
            raise RuntimeError(
                f"{name}.backward returned an incorrect number of gradients "
                f"(expected {count}, got {len(results)})"
            )
        for position, is_tensor in enumerate(self.is_tensor):
            if not is_tensor and results[position] is not None:
                raise RuntimeError(
                    f"{name}.backward returned a gradient for argument {position + 1}, "
                    "which is not a tensor"
                )
        return results[:count]


class Function:
    """Subclass this with static `forward` and `backward` methods, and call it through `apply`."""

    @staticmethod
    def forward(*args: Any, **kwargs: Any) -> Any:
        """Computes the outputs. It takes a FunctionCtx first, unless `setup_context` exists."""
        raise NotImplementedError("a Function must define forward")

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> Any:
        """Fills `ctx` after a `forward` that does not take it."""
        raise NotImplementedError("this Function does not define setup_context")

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Any) -> Any:
        """Given a gradient for each output, returns one, or None, for each input."""
        raise NotImplementedError("a Function must define backward to be differentiated")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise RuntimeError(f"call {type(self).__name__}.apply(...) rather than an instance")

    @classmethod
    def apply(cls, *args: Any, **kwargs: Any) -> Any:
        """Runs `forward`, and records `backward` as its gradient."""
        _C._abandon_trace()  # A graph cannot hold `backward`.
        takes_context = cls.setup_context is Function.setup_context
        if kwargs or not takes_context:
            bound = inspect.signature(cls.forward).bind(*[None] * takes_context, *args, **kwargs)
            bound.apply_defaults()
            args, kwargs = bound.args[takes_context:], bound.kwargs
        inputs = _tensors_among(args)
        ctx = FunctionCtx(tuple(input is not None and input.requires_grad for input in inputs))
        with no_grad():
            if takes_context:
                returned = cls.forward(ctx, *args, **kwargs)
            else:
                returned = cls.forward(*args, **kwargs)
                cls.setup_context(ctx, args, returned)
        values = returned if isinstance(returned, tuple) else (returned,)
        outputs = _tensors_among(values)
        marked = ctx.saved_tensors, ctx._dirty, ctx._non_differentiable
        ctx._saved, ctx._dirty, ctx._non_differentiable = None, (), ()
        step = _Step(cls, ctx, inputs, outputs)
        recorded = _C._record_function(f"{cls.__name__}Backward", step, inputs, outputs, *marked)
        results = tuple(v if t is None else t for v, t in zip(values, recorded, strict=True))
        return results if isinstance(returned, tuple) else results[0]


class _Undifferentiable(Function):
    @staticmethod
    def forward(ctx: FunctionCtx, result: Tensor, *sources: Any) -> Tensor:
        return result.detach()

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Any) -> Any:
        raise RuntimeError("cannot differentiate twice a function marked @once_differentiable")


def once_differentiable(backward: Callable[..., Any]) -> Callable[..., Any]:
    """Marks a `backward` that cannot itself be differentiated, so that trying is an error."""

    @functools.wraps(backward)
    def wrapper(ctx: FunctionCtx, *grads: Any) -> Any:
        with no_grad():
            returned = backward(ctx, *grads)
        if not _C.is_grad_enabled():
            return returned
        return tuple(
            None if grad is None else _Undifferentiable.apply(grad, *grads, *ctx.saved_tensors)
            for grad in (returned if isinstance(returned, tuple) else (returned,))
        )

    return wrapper
