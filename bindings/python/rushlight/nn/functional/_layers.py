"""Embedding, and scaling to a norm."""

from collections.abc import Sequence

from rushlight._C import Tensor, ops


def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    """The row of `weight` for each index. `max_norm` first scales those rows down, in place."""
    padding = -1 if padding_idx is None else padding_row(padding_idx, len(weight))
    if max_norm is not None:
        ops.limit_rows(weight.detach(), input, max_norm, norm_type)
    return ops.embedding(weight, input, padding, scale_grad_by_freq, sparse)


def padding_row(padding_idx: int, rows: int) -> int:
    if not -rows <= padding_idx < rows:
        raise AssertionError(f"padding_idx {padding_idx} is not one of {rows} rows")
    return padding_idx % rows


def normalize(
    input: Tensor,
    p: float = 2.0,
    dim: int | Sequence[int] | None = 1,
    eps: float = 1e-12,
    out: Tensor | None = None,
) -> Tensor:
    """Divides each vector along `dim` by its `p`-norm, or by `eps` if that is larger."""
    return ops.normalize(input, p, dim, eps, out=out)
