"""Backward passes."""

from collections.abc import Sequence
from typing import Any, overload

from rushlight import _C
from rushlight._C import Tensor, ops

type Tensors = Tensor | Sequence[Tensor]
type Gradients = Tensor | Sequence[Tensor | None] | None


def as_tuple(tensors: Any) -> tuple[Any, ...]:
    return (tensors,) if isinstance(tensors, Tensor) else tuple(tensors)


def _inputs(caller: str, inputs: Tensors | dict[str, Tensor]) -> tuple[Tensor, ...]:
    found = as_tuple(inputs.values() if isinstance(inputs, dict) else inputs)
    if not found:
        raise RuntimeError(f"{caller}: `inputs` cannot be empty")
    return found


def backward(
    tensors: Tensors,
    grad_tensors: Gradients = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    *,
    inputs: Tensors | dict[str, Tensor] | None = None,
) -> None:
    """Adds the gradients of `tensors` to the `grad` of each leaf, or only of `inputs`."""
    _C._run_backward(
        as_tuple(tensors),
        () if grad_tensors is None else as_tuple(grad_tensors),
        () if inputs is None else _inputs("backward", inputs),
        create_graph if retain_graph is None else retain_graph,
        create_graph,
        True,
        True,
    )


@overload
def grad(
    outputs: Tensors,
    inputs: Tensors,
    grad_outputs: Gradients = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool | None = None,
    is_grads_batched: bool = False,
    materialize_grads: bool = False,
) -> tuple[Tensor, ...]: ...
@overload
def grad(
    outputs: Tensors,
    inputs: dict[str, Tensor],
    grad_outputs: Gradients = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool | None = None,
    is_grads_batched: bool = False,
    materialize_grads: bool = False,
) -> dict[str, Tensor]: ...
def grad(
    outputs: Tensors,
    inputs: Tensors | dict[str, Tensor],
    grad_outputs: Gradients = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool | None = None,
    is_grads_batched: bool = False,
    materialize_grads: bool = False,
) -> Any:
    """The gradients of `outputs` with respect to `inputs`. No tensor's `grad` changes.

    An input that no output depends on is an error, unless `allow_unused` asks for None or
    `materialize_grads` for zeros. With `is_grads_batched`, there is a pass for each index of the
    first dimension of `grad_outputs`.
    """
    if materialize_grads and allow_unused is False:
        raise ValueError("grad: materialize_grads=True needs allow_unused to be True or unset")
    if not only_inputs:
        raise NotImplementedError("grad: only_inputs=False is not supported; use backward()")
    roots, wanted = as_tuple(outputs), _inputs("grad", inputs)
    seeds = () if grad_outputs is None else as_tuple(grad_outputs)
    retain = create_graph if retain_graph is None else retain_graph
    allow = bool(allow_unused) or materialize_grads

    def run(seeds: tuple[Tensor, ...], retain: bool) -> tuple[Any, ...]:
        return _C._run_backward(roots, seeds, wanted, retain, create_graph, allow, False)

    if not is_grads_batched:
        grads = run(seeds, retain)
    else:
        batch = list(zip(*seeds, strict=True)) if all(s is not None for s in seeds) else []
        if not batch:
            raise RuntimeError("grad: is_grads_batched needs a batch of gradients for each output")
        passes = [run(row, retain or row is not batch[-1]) for row in batch]
        grads = tuple(None if g[0] is None else ops.stack(g) for g in zip(*passes, strict=True))
    if materialize_grads:
        grads = tuple(
            ops.zeros_like(input, requires_grad=create_graph) if found is None else found
            for input, found in zip(wanted, grads, strict=True)
        )
    return dict(zip(inputs, grads, strict=True)) if isinstance(inputs, dict) else grads
