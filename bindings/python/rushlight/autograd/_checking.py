"""Compares gradients with finite differences."""

import itertools
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rushlight import _C, _types
from rushlight._C import Tensor, ops
from rushlight.autograd._passes import as_tuple, grad
from rushlight.autograd.function import Function


class GradcheckError(RuntimeError):
    """A gradient differs from its finite differences."""


def _is_inexact(value: object) -> bool:
    return isinstance(value, Tensor) and (value.is_floating_point() or value.is_complex())


def _needs_grad(value: object) -> bool:
    return isinstance(value, Tensor) and value.requires_grad


def _as_reals(tensor: Tensor) -> Tensor:
    """A flat float64 copy, in which a complex element is two real ones."""
    plain = tensor.detach().clone()
    return (ops.view_as_real(plain) if plain.is_complex() else plain).double().reshape(-1)


def _directions(tensor: Tensor, generator: _C.Generator | None) -> list[Tensor]:
    """A unit step along each real number of the tensor, or with a generator a single random one."""
    if generator and tensor.numel():
        step = ops.randn(tensor.shape, dtype=tensor.dtype, generator=generator)
        return [step / step.abs().square().sum().sqrt()]
    steps = []
    for index in itertools.product(*map(range, tensor.shape)):
        for unit in (1, 1j) if tensor.is_complex() else (1,):
            steps.append(ops.zeros(tensor.shape, dtype=tensor.dtype, device=tensor.device))
            steps[-1][index] = unit
    return steps


def _numerical(
    run: Callable[[], list[Tensor]], input: Tensor, steps: list[Tensor], eps: float
) -> list[Tensor]:
    """For each output, a row for each of its real numbers and a column for each step."""
    data = input.data
    original = data.clone()
    columns = []
    try:
        for step in steps:
            data.copy_(original + eps * step)
            above = list(map(_as_reals, run()))
            data.copy_(original - eps * step)
            below = list(map(_as_reals, run()))
            columns.append([(a - b) / (2 * eps) for a, b in zip(above, below, strict=True)])
    finally:
        data.copy_(original)
    return [ops.stack(parts, 1) for parts in zip(*columns, strict=True)]


def _pulled_back(output: Tensor, input: Tensor, seed: Tensor | None) -> Tensor:
    """The gradient of `input`, as reals. For no seed, the pass brings `output` no gradient."""
    if not output.requires_grad:
        return _as_reals(ops.zeros_like(input))
    if seed is None:
        output, seed = _Withholding.apply(output), ops.ones_like(output)
    return _as_reals(grad(output, input, seed, retain_graph=True, materialize_grads=True)[0])


class _Withholding(Function):
    @staticmethod
    def forward(ctx: Any, tensor: Tensor) -> Tensor:
        return tensor.clone()

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Any) -> None:
        return None


def gradcheck(
    func: Callable[..., Any],
    inputs: Tensor | Sequence[Any],
    *,
    eps: float = 1e-6,
    atol: float = 1e-5,
    rtol: float = 1e-3,
    raise_exception: bool = True,
    nondet_tol: float = 0.0,
    check_undefined_grad: bool = True,
    fast_mode: bool = False,
) -> bool:
    """Whether the gradients of `func(*inputs)` agree with central differences of step `eps`.

    Two backward passes must agree to `nondet_tol`. With `check_undefined_grad`, a pass that brings
    no gradient must give zeros or none. `fast_mode` compares along one random direction per input.
    """
    arguments = as_tuple(inputs)
    checked = {i: input for i, input in enumerate(arguments) if _needs_grad(input)}
    if not checked:
        raise ValueError("gradcheck: at least one input must require grad")

    def run() -> list[Tensor]:
        return [output for output in as_tuple(func(*arguments)) if _is_inexact(output)]

    def faults(position: int, input: Tensor) -> Iterator[str]:
        steps = _directions(input, generator)
        for number, slopes in enumerate(_numerical(run, input, steps, eps)):
            output, pair = outputs[number], f"output {number} with respect to input {position}"
            seeds = _directions(output, generator)
            if not seeds:
                continue
            first, second = (
                ops.stack([_pulled_back(output, input, seed) for seed in seeds]) for _ in range(2)
            )
            numerical, analytical = slopes, first
            if generator:
                numerical = _as_reals(seeds[0]) @ slopes
                analytical = first @ _as_reals(steps[0])
            if False in ((analytical - numerical).abs() <= atol + rtol * numerical.abs()):
                both = f"numerical: {numerical}\nanalytical: {analytical}"
                yield f"Jacobian mismatch for {pair},\n{both}"
            if True in ((first - second).abs() > nondet_tol):
                yield f"two backward passes differ for {pair}"
            if check_undefined_grad and True in (_pulled_back(output, input, None) != 0):
                yield f"a pass that brings no gradient gives one for {pair}"

    outputs = run()
    generator = _C.Generator() if fast_mode else None
    for position, input in checked.items():
        if input.dtype.to_real() is not _types.float64:
            warnings.warn(f"gradcheck: input {position} is not in double precision", stacklevel=2)
        if any(
            size > 1 and not step for size, step in zip(input.shape, input.stride(), strict=True)
        ):
            raise RuntimeError(f"gradcheck: input {position} is expanded; pass a contiguous copy")
        if fault := next(faults(position, input), None):
            if raise_exception:
                raise GradcheckError(fault)
            return False
    return True


def gradgradcheck(
    func: Callable[..., Any],
    inputs: Tensor | Sequence[Any],
    grad_outputs: Tensor | Sequence[Tensor] | None = None,
    **options: Any,
) -> bool:
    """As `gradcheck`, for the gradients of the gradients. `grad_outputs` is random by default."""
    arguments = as_tuple(inputs)

    def outputs_of(*values: Any) -> list[Tensor]:
        return [output for output in as_tuple(func(*values)) if _needs_grad(output)]

    if grad_outputs is None:
        generator = _C.Generator()
        grad_outputs = [
            ops.randn(output.shape, dtype=output.dtype, generator=generator, requires_grad=True)
            for output in outputs_of(*arguments)
        ]

    def gradients(*values: Any) -> tuple[Tensor, ...]:
        own, seeds = values[: len(arguments)], values[len(arguments) :]
        wanted = [value for value in own if _needs_grad(value)]
        return grad(outputs_of(*own), wanted, seeds, create_graph=True, materialize_grads=True)

    return gradcheck(gradients, (*arguments, *as_tuple(grad_outputs)), **options)
