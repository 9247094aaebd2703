"""Derivatives of functions. Where `inputs` or a result is a tuple, so is its derivative."""

from collections.abc import Callable, Sequence
from typing import Any

from rushlight._C import Tensor, ops
from rushlight._grad_mode import enable_grad
from rushlight.autograd._passes import Tensors, as_tuple, grad


def _shaped_as(model: Tensors, items: Sequence[Any]) -> Any:
    return items[0] if isinstance(model, Tensor) else tuple(items)


def _tracked(inputs: Tensors, create_graph: bool) -> list[Tensor]:
    return [
        x.view_as(x) if create_graph and x.requires_grad else x.detach().requires_grad_()
        for x in as_tuple(inputs)
    ]


def _pull_back(
    outputs: Sequence[Tensor], inputs: Sequence[Tensor], seeds: Sequence[Any], create_graph: bool
) -> Sequence[Tensor]:
    pairs = [pair for pair in zip(outputs, seeds, strict=True) if pair[0].requires_grad]
    if not pairs:
        return [ops.zeros_like(x) for x in inputs]
    roots, given = zip(*pairs, strict=True)
    return grad(roots, inputs, given, True, create_graph, materialize_grads=True)


def _finished(outputs: Tensors, create_graph: bool) -> Any:
    return outputs if create_graph else _shaped_as(outputs, [y.detach() for y in as_tuple(outputs)])


@enable_grad()
def vjp(
    func: Callable[..., Any], inputs: Tensors, v: Tensors | None = None, create_graph: bool = False
) -> tuple[Any, Any]:
    """`func(*inputs)`, and the product of `v` and its Jacobian."""
    tracked = _tracked(inputs, create_graph)
    outputs = func(*tracked)
    grads = _pull_back(
        as_tuple(outputs), tracked, [None] if v is None else as_tuple(v), create_graph
    )
    return _finished(outputs, create_graph), _shaped_as(inputs, grads)


@enable_grad()
def jvp(
    func: Callable[..., Any], inputs: Tensors, v: Tensors | None = None, create_graph: bool = False
) -> tuple[Any, Any]:
    """`func(*inputs)`, and the product of its Jacobian and `v`."""
    tracked = _tracked(inputs, create_graph)
    outputs = func(*tracked)
    # A backward pass is linear in its seeds, so its own gradient is the forward derivative.
    seeds = [ops.zeros_like(y, requires_grad=True) for y in as_tuple(outputs)]
    grads = _pull_back(as_tuple(outputs), tracked, seeds, True)
    pushed = _pull_back(grads, seeds, [None] if v is None else as_tuple(v), create_graph)
    return _finished(outputs, create_graph), _shaped_as(outputs, pushed)


@enable_grad()
def jacobian(func: Callable[..., Any], inputs: Tensors, create_graph: bool = False) -> Any:
    """For each output and input, the derivatives, in a tensor of their two shapes joined."""
    tracked = _tracked(inputs, create_graph)
    outputs = func(*tracked)

    def blocks(y: Tensor) -> Any:
        rows = [_pull_back([element], tracked, [None], create_graph) for element in y.reshape(-1)]
        columns = (ops.stack(parts) for parts in zip(*rows, strict=True))
        shaped = [c.view(y.shape + x.shape) for c, x in zip(columns, tracked, strict=True)]
        return _shaped_as(inputs, shaped)

    return _shaped_as(outputs, [blocks(y) for y in as_tuple(outputs)])


def hessian(func: Callable[..., Tensor], inputs: Tensors, create_graph: bool = False) -> Any:
    """The Jacobian of the gradient of a function that gives one number."""

    def gradient(*tracked: Tensor) -> Any:
        return _shaped_as(inputs, _pull_back([func(*tracked)], tracked, [None], True))

    return jacobian(gradient, inputs, create_graph)
