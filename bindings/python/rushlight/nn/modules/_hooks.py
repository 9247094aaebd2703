"""Runs the hooks around a module's forward and backward passes."""

from __future__ import annotations

import contextlib
import itertools
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from rushlight._C import Tensor, is_grad_enabled
from rushlight.autograd.function import Function

if TYPE_CHECKING:
    from rushlight.nn.modules.module import Module

Grads = tuple[Tensor | None, ...]


class ForwardHook(NamedTuple):
    function: Callable[..., Any]
    with_kwargs: bool
    always_call: bool = False


class BackwardHookFunction(Function):
    """The identity, with a callback in its backward pass."""

    @staticmethod
    def forward(ctx: Any, on_grads: Callable[[Grads], Grads], *tensors: Tensor) -> Any:
        ctx.on_grads = on_grads
        ctx.set_materialize_grads(False)
        return tuple(tensor.clone() for tensor in tensors)

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> Any:
        return None, *ctx.on_grads(grads)


def _intercept_grads(
    values: tuple[Any, ...], on_grads: Callable[[Grads], Grads]
) -> tuple[Any, ...] | None:
    """Copies `values` so that their gradients pass through `on_grads`. None if none needs one."""
    mask = [isinstance(value, Tensor) and value.requires_grad for value in values]
    if not any(mask):
        return None

    def on_masked_grads(grads: Grads) -> Grads:
        remaining = iter(grads)
        new_grads = on_grads(tuple(next(remaining) if flag else None for flag in mask))
        return tuple(itertools.compress(new_grads, mask))

    copies = iter(BackwardHookFunction.apply(on_masked_grads, *itertools.compress(values, mask)))
    return tuple(next(copies) if flag else value for value, flag in zip(values, mask, strict=True))


@contextlib.contextmanager
def _propagate_writes(originals: tuple[Any, ...], copies: tuple[Any, ...]) -> Iterator[None]:
    """Applies an in-place change of a copied input to the caller's tensor too."""
    pairs = zip(originals, copies, strict=True)
    versions = [(original, copy, copy._version) for original, copy in pairs if copy is not original]
    yield
    for original, copy, version in versions:
        if copy._version != version:
            original.copy_(copy)


class BackwardHooks:
    """The backward hooks of one call."""

    def __init__(
        self,
        module: Module,
        pre_hooks: Sequence[Callable[..., Any]],
        post_hooks: Sequence[Callable[..., Any]],
    ) -> None:
        self.module, self.pre_hooks, self.post_hooks = module, pre_hooks, post_hooks
        self.grad_output: Grads | None = None
        self.empty_grad_input: Grads | None = None  # Set if no input needs a gradient.

    def wrap_inputs(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        copies = _intercept_grads(args, self._on_grad_input)
        self.empty_grad_input = None if copies else (None,) * len(args)
        return copies or args

    def wrap_outputs(self, result: Any) -> Any:
        if not isinstance(result, Tensor | tuple):
            name = type(result).__name__
            message = f"backward hooks need forward to return a Tensor or a tuple, not {name}"
            warnings.warn(message, stacklevel=4)
        outputs = result if isinstance(result, tuple) else (result,)
        copies = _intercept_grads(outputs, self._on_grad_output)
        if copies is None or not isinstance(result, tuple):
            return copies[0] if copies else result
        return copies if type(result) is tuple else type(result)(*copies)

    def _run_hooks(self, hooks: Sequence[Callable[..., Any]], grads: Grads, *extra: Any) -> Grads:
        for hook in hooks:
            if (result := hook(self.module, grads, *extra)) is not None:
                if len(result) != len(grads):
                    raise RuntimeError(
                        f"a backward hook returned {len(result)} gradients, expected {len(grads)}"
                    )
                grads = result
        return grads

    def _on_grad_output(self, grads: Grads) -> Grads:
        self.grad_output = grads = self._run_hooks(self.pre_hooks, grads)
        if self.empty_grad_input is not None and any(
            grad is not None for grad in self._on_grad_input(self.empty_grad_input)
        ):
            raise RuntimeError("a backward hook returned a gradient, but no input requires grad")
        return grads

    def _on_grad_input(self, grads: Grads) -> Grads:
        grad_output, self.grad_output = self.grad_output, None
        # A second derivative can reach the inputs without passing through the outputs.
        if grad_output is None:
            return grads
        return self._run_hooks(self.post_hooks, grads, grad_output)


def run_forward(
    module: Module,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    pre_hooks: list[ForwardHook],
    list_post_hooks: Callable[[Module], list[ForwardHook]],
    backward: BackwardHooks,
) -> Any:
    """Calls `module.forward`. A post-hook that is registered during the call runs too."""
    result = pending = None
    has_backward_hooks = bool(backward.pre_hooks or backward.post_hooks) and is_grad_enabled()

    def run_post_hook(hook: ForwardHook) -> Any:
        new_result = hook.function(module, args, *[kwargs] * hook.with_kwargs, result)
        return result if new_result is None else new_result

    try:
        for hook in pre_hooks:
            inputs = hook.function(module, args, *[kwargs] * hook.with_kwargs)
            if inputs is None:
                continue
            if not hook.with_kwargs:
                args = inputs if isinstance(inputs, tuple) else (inputs,)
            elif isinstance(inputs, tuple) and len(inputs) == 2:
                args, kwargs = inputs
            else:
                raise RuntimeError(
                    f"a forward pre-hook must return None or (args, kwargs), but got {inputs!r}"
                )
        if has_backward_hooks:
            originals, args = args, backward.wrap_inputs(args)
            with _propagate_writes(originals, args):
                result = module.forward(*args, **kwargs)
        else:
            result = module.forward(*args, **kwargs)
        pending = list_post_hooks(module)
        while pending:
            result = run_post_hook(pending.pop(0))
    except Exception:
        for hook in list_post_hooks(module) if pending is None else pending:
            try:
                result = run_post_hook(hook) if hook.always_call else result
            except Exception as error:
                message = f"an always_call hook raised {error!r} while handling another exception"
                warnings.warn(message, stacklevel=3)
        raise
    return backward.wrap_outputs(result) if has_backward_hooks else result
