"""Attention with learned projections."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rushlight import _types
from rushlight._C import Tensor, _is_tracing, ops
from rushlight.nn import init
from rushlight.nn.modules.linear import NonDynamicallyQuantizableLinear
from rushlight.nn.modules.module import Module
from rushlight.nn.modules.utils import create_parameter

if TYPE_CHECKING:
    from rushlight._hints import DeviceLike, Dtype


def to_additive_mask(mask: Tensor, like: Tensor) -> Tensor:
    """Here True forbids, which is the reverse of `scaled_dot_product_attention`."""
    if mask.dtype == _types.bool_:
        return like.new_zeros(mask.shape).masked_fill_(mask, -float("inf"))
    if not mask.is_floating_point():
        raise AssertionError(f"a mask must be bool or floating-point, not {mask.dtype}")
    return mask


def _project_inputs(
    layer: MultiheadAttention, query: Tensor, key: Tensor, value: Tensor
) -> Sequence[Tensor]:
    bias = layer.in_proj_bias
    if not layer._qkv_same_embed_dim:
        weights = layer.q_proj_weight, layer.k_proj_weight, layer.v_proj_weight
    elif query is key is value:
        return ops.linear(query, layer.in_proj_weight, bias).chunk(3, -1)
    else:
        weights = layer.in_proj_weight.chunk(3)
    biases = [None] * 3 if bias is None else bias.chunk(3)
    return list(map(ops.linear, (query, key, value), weights, biases))


def _merge_masks(
    attn_mask: Tensor | None,
    padding: Tensor | None,
    query: Tensor,
    score_shape: tuple[int, int, int, int],
) -> Tensor | None:
    batch, heads, queries, keys = score_shape
    mask = None
    if attn_mask is not None:
        if attn_mask.shape not in ((queries, keys), (batch * heads, queries, keys)):
            raise RuntimeError(
                f"attn_mask must have shape {[queries, keys]} or {[batch * heads, queries, keys]}, "
                f"not {list(attn_mask.shape)}"
            )
        mask = to_additive_mask(attn_mask, query)
        mask = mask.unflatten(0, (batch, heads)) if mask.ndim == 3 else mask
    if padding is None:
        return mask
    if padding.shape != (batch, keys):
        raise AssertionError(
            f"key_padding_mask must have shape {[batch, keys]}, not {list(padding.shape)}"
        )
    padding = to_additive_mask(padding, query)[:, None, None]
    return padding if mask is None else mask + padding


class MultiheadAttention(Module):
    """Projects queries, keys and values, attends in each head, and projects the result."""

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        device: DeviceLike | None = None,
        dtype: Dtype | None = None,
    ) -> None:
        super().__init__()
        if embed_dim <= 0 or num_heads <= 0:
            raise ValueError(f"embed_dim {embed_dim} and num_heads {num_heads} must be positive")
        if embed_dim % num_heads:
            raise AssertionError(
                f"embed_dim={embed_dim} must be divisible by num_heads={num_heads}"
            )
        self.embed_dim, self.num_heads, self.head_dim = embed_dim, num_heads, embed_dim // num_heads
        self.kdim, self.vdim = (embed_dim if size is None else size for size in (kdim, vdim))
        self.dropout, self.add_zero_attn, self.batch_first = dropout, add_zero_attn, batch_first
        self._qkv_same_embed_dim = is_packed = self.kdim == self.vdim == embed_dim
        factory_kwargs: dict[str, Any] = {"device": device, "dtype": dtype}

        def add_parameter(name: str, enabled: bool, *shape: int) -> None:
            parameter = create_parameter(*shape, enabled=enabled, **factory_kwargs)
            self.register_parameter(name, parameter)

        add_parameter("in_proj_weight", is_packed, 3 * embed_dim, embed_dim)
        for part, size in zip("qkv", (embed_dim, self.kdim, self.vdim), strict=True):
            add_parameter(f"{part}_proj_weight", not is_packed, embed_dim, size)
        add_parameter("in_proj_bias", bias, 3 * embed_dim)
        self.out_proj = NonDynamicallyQuantizableLinear(embed_dim, embed_dim, bias, device, dtype)
        for name in ("bias_k", "bias_v"):
            setattr(
                self, name, create_parameter(1, 1, embed_dim, enabled=add_bias_kv, **factory_kwargs)
            )
        self._reset_parameters()

    def _reset_parameters(self) -> None:
        for part in ["in"] if self._qkv_same_embed_dim else "qkv":
            init.xavier_uniform_(getattr(self, f"{part}_proj_weight"))
        for bias in (self.in_proj_bias, self.out_proj.bias):
            if bias is not None:
                init.zeros_(bias)
        for bias in (self.bias_k, self.bias_v):
            if bias is not None:
                init.xavier_normal_(bias)

    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Tensor | None = None,
        need_weights: bool = True,
        attn_mask: Tensor | None = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Tensor, Tensor | None]:
        """The output, and the attention weights if needed. `is_causal` describes `attn_mask`."""
        if is_causal and attn_mask is None:
            raise RuntimeError("is_causal only describes attn_mask, which must be given too")
        q, k, v = _project_inputs(self, query, key, value)
        batch_dim, length_dim = (0, 1) if self.batch_first else (1, 0)
        if is_single := query.ndim == 2:
            q, k, v = (part.unsqueeze(batch_dim) for part in (q, k, v))
            key_padding_mask = None if key_padding_mask is None else key_padding_mask[None]
        extras = [] if self.bias_k is None else [(self.bias_k, self.bias_v)]
        if self.add_zero_attn:
            extras.append((k.new_zeros((1, 1, self.embed_dim)),) * 2)
        # As in PyTorch, the hint replaces attn_mask only where no other mask or score is stored.
        is_causal = is_causal and key_padding_mask is None and not need_weights
        score_shape = q.shape[batch_dim], self.num_heads, q.shape[length_dim], k.shape[length_dim]
        mask = _merge_masks(None if is_causal else attn_mask, key_padding_mask, q, score_shape)
        for extra_key, extra_value in extras:
            last = k.narrow(length_dim, 0, 1)
            k = ops.cat([k, extra_key.expand_as(last)], length_dim)
            v = ops.cat([v, extra_value.expand_as(last)], length_dim)
            mask = None if mask is None else ops.pad(mask, (0, 1))

        dropout = self.dropout if self.training else 0.0
        arguments = q, k, v, self.num_heads, mask, dropout, is_causal, self.batch_first
        weights = None
        if need_weights:
            joined, weights = ops.multi_head_attention_with_weights(*arguments)
            weights = weights.mean(1) if average_attn_weights else weights
        else:
            joined = ops.multi_head_attention(*arguments)
        weight, bias = self.out_proj.weight, self.out_proj.bias
        # A trace must have the same ops in both modes, so that its file can switch between them.
        if dropout and self.batch_first and not _is_tracing():
            # A dropout that follows draws in memory order, and PyTorch has the batch second.
            output = ops.linear(joined.transpose(0, 1), weight, bias).transpose(0, 1)
        else:
            output = ops.linear(joined, weight, bias)
        if is_single:
            return output.squeeze(batch_dim), None if weights is None else weights[0]
        return output, weights
