"""The functions whose dimension, in Python, may be left to their input."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rushlight._C import Tensor, ops

if TYPE_CHECKING:
    from rushlight._hints import Dtype


def _chosen_dim(input: Tensor, dim: int | None) -> int:
    # Without a `dim`, PyTorch takes these ranks to have no batch dimension.
    return dim if dim is not None else 0 if input.ndim in (0, 1, 3) else 1


def softmax(input: Tensor, dim: int | None = None, *, dtype: Dtype | None = None) -> Tensor:
    """Exponentiates along `dim`, and scales each row to sum to 1."""
    return ops.softmax(input, _chosen_dim(input, dim), dtype)


def log_softmax(input: Tensor, dim: int | None = None, *, dtype: Dtype | None = None) -> Tensor:
    """The logarithm of `softmax`, computed without underflow."""
    return ops.log_softmax(input, _chosen_dim(input, dim), dtype)
