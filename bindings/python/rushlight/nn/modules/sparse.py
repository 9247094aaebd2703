"""Tables of learned vectors."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

from rushlight._C import Tensor, ops
from rushlight.nn import functional, init
from rushlight.nn.functional._layers import padding_row
from rushlight.nn.modules._formatting import format_non_defaults
from rushlight.nn.modules.module import Module
from rushlight.nn.parameter import Parameter

if TYPE_CHECKING:
    from rushlight._hints import DeviceLike, Dtype


class Embedding(Module):
    """Looks up a row of `weight` for each index."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
        _weight: Tensor | None = None,
        _freeze: bool = False,
        device: DeviceLike | None = None,
        dtype: Dtype | None = None,
    ) -> None:
        super().__init__()
        self.num_embeddings, self.embedding_dim = shape = num_embeddings, embedding_dim
        self.padding_idx = None if padding_idx is None else padding_row(padding_idx, num_embeddings)
        self.max_norm, self.norm_type = max_norm, norm_type
        self.scale_grad_by_freq, self.sparse = scale_grad_by_freq, sparse
        table = ops.empty(shape, device=device, dtype=dtype) if _weight is None else _weight
        if table.shape != shape:
            raise ValueError(f"the weight must have shape {list(shape)}, not {list(table.shape)}")
        self.weight = Parameter(table, not _freeze)
        if _weight is None:
            self.reset_parameters()

    @classmethod
    def from_pretrained(
        cls, embeddings: Tensor, freeze: bool = True, *args: Any, **kwargs: Any
    ) -> Self:
        """Uses `embeddings` as the weight. Further arguments are those from `padding_idx` on."""
        rows, columns = embeddings.shape
        kwargs |= {"_weight": embeddings, "_freeze": freeze}
        return cls(rows, columns, *args, **kwargs)

    def reset_parameters(self) -> None:
        init.normal_(self.weight)
        self._fill_padding_idx_with_zero()

    def _fill_padding_idx_with_zero(self) -> None:
        if self.padding_idx is not None:
            self.weight.detach()[self.padding_idx] = 0

    def forward(self, input: Tensor) -> Tensor:
        return functional.embedding(
            input,
            self.weight,
            self.padding_idx,
            self.max_norm,
            self.norm_type,
            self.scale_grad_by_freq,
            self.sparse,
        )

    def extra_repr(self) -> str:
        options = format_non_defaults(
            self,
            padding_idx=None,
            max_norm=None,
            norm_type=2,
            scale_grad_by_freq=False,
            sparse=False,
        )
        return f"{self.num_embeddings}, {self.embedding_dim}{options}"
