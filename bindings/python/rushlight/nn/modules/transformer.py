"""The transformer's encoder and decoder."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from rushlight._C import Tensor, ops
from rushlight.nn import functional, init
from rushlight.nn.modules._attention import MultiheadAttention, to_additive_mask
from rushlight.nn.modules.activation import GELU, ReLU
from rushlight.nn.modules.container import ModuleList
from rushlight.nn.modules.generated import Dropout, LayerNorm, Linear
from rushlight.nn.modules.module import Module

if TYPE_CHECKING:
    from rushlight._hints import DeviceLike, Dtype

type Activation = str | Callable[[Tensor], Tensor]


def _build_layer(
    layer: Module,
    attention_names: list[str],
    d_model: int,
    nhead: int,
    dim_feedforward: int,
    dropout: float,
    activation: Activation,
    layer_norm_eps: float,
    batch_first: bool,
    norm_first: bool,
    bias: bool,
    device: DeviceLike | None,
    dtype: Dtype | None,
) -> None:
    """Adds the children of an encoder or decoder layer, in PyTorch's order."""
    if isinstance(activation, str) and activation not in ("relu", "gelu"):
        raise RuntimeError(f"activation must be 'relu', 'gelu' or a function, not {activation!r}")
    shared: dict[str, Any] = {"bias": bias, "device": device, "dtype": dtype}
    for name in attention_names:
        attention = MultiheadAttention(d_model, nhead, dropout, batch_first=batch_first, **shared)
        setattr(layer, name, attention)
    layer.linear1 = Linear(d_model, dim_feedforward, **shared)
    layer.dropout = Dropout(dropout)
    layer.linear2 = Linear(dim_feedforward, d_model, **shared)
    branches = range(1, len(attention_names) + 2)
    for index in branches:
        setattr(layer, f"norm{index}", LayerNorm(d_model, layer_norm_eps, **shared))
    for index in branches:
        setattr(layer, f"dropout{index}", Dropout(dropout))
    layer.norm_first = norm_first
    layer.activation = (
        getattr(functional, activation) if isinstance(activation, str) else activation
    )


def _to_additive_masks(src: Tensor, *masks: Tensor | None) -> list[Tensor | None]:
    """An encoder passes on only floating-point masks, which overrides add to their scores."""
    return [None if mask is None else to_additive_mask(mask, src) for mask in masks]


def _add_residual(
    x: Tensor, norm: Module, norm_first: bool, block: Callable[..., Tensor], *args: Any
) -> Tensor:
    result: Tensor = x + block(norm(x), *args) if norm_first else norm(x + block(x, *args))
    return result


def _attend(
    attention: Module,
    dropout: Module,
    query: Tensor,
    memory: Tensor,
    attn_mask: Tensor | None,
    key_padding_mask: Tensor | None,
    is_causal: bool,
) -> Tensor:
    # By keyword, which hooks and replacement modules rely on.
    options = {"attn_mask": attn_mask, "key_padding_mask": key_padding_mask, "is_causal": is_causal}
    result: Tensor = dropout(attention(query, memory, memory, need_weights=False, **options)[0])
    return result


def _feed_forward(layer: Module, dropout: Module, x: Tensor) -> Tensor:
    result: Tensor = dropout(layer.linear2(layer.dropout(layer.activation(layer.linear1(x)))))
    return result


class TransformerEncoderLayer(Module):
    """Self-attention and then a feed-forward network, each with a residual and a norm."""

    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: Activation = "relu",
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        bias: bool = True,
        device: DeviceLike | None = None,
        dtype: Dtype | None = None,
    ) -> None:
        super().__init__()
        sizes = d_model, nhead, dim_feedforward, dropout, activation, layer_norm_eps
        options = batch_first, norm_first, bias, device, dtype
        _build_layer(self, ["self_attn"], *sizes, *options)

    def _sa_block(
        self,
        x: Tensor,
        attn_mask: Tensor | None,
        key_padding_mask: Tensor | None,
        is_causal: bool = False,
    ) -> Tensor:
        masks = attn_mask, key_padding_mask, is_causal
        return _attend(self.self_attn, self.dropout1, x, x, *masks)

    def _ff_block(self, x: Tensor) -> Tensor:
        return _feed_forward(self, self.dropout2, x)

    def forward(
        self,
        src: Tensor,
        src_mask: Tensor | None = None,
        src_key_padding_mask: Tensor | None = None,
        is_causal: bool = False,
    ) -> Tensor:
        masks = _to_additive_masks(src, src_mask, src_key_padding_mask)
        x = _add_residual(src, self.norm1, self.norm_first, self._sa_block, *masks, is_causal)
        return _add_residual(x, self.norm2, self.norm_first, self._ff_block)


class TransformerDecoderLayer(Module):
    """As the encoder's layer, with attention to `memory` in the middle."""

    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: Activation = "relu",
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        bias: bool = True,
        device: DeviceLike | None = None,
        dtype: Dtype | None = None,
    ) -> None:
        super().__init__()
        sizes = d_model, nhead, dim_feedforward, dropout, activation, layer_norm_eps
        options = batch_first, norm_first, bias, device, dtype
        _build_layer(self, ["self_attn", "multihead_attn"], *sizes, *options)

    def _sa_block(
        self,
        x: Tensor,
        attn_mask: Tensor | None,
        key_padding_mask: Tensor | None,
        is_causal: bool = False,
    ) -> Tensor:
        masks = attn_mask, key_padding_mask, is_causal
        return _attend(self.self_attn, self.dropout1, x, x, *masks)

    def _mha_block(
        self,
        x: Tensor,
        mem: Tensor,
        attn_mask: Tensor | None,
        key_padding_mask: Tensor | None,
        is_causal: bool = False,
    ) -> Tensor:
        masks = attn_mask, key_padding_mask, is_causal
        return _attend(self.multihead_attn, self.dropout2, x, mem, *masks)

    def _ff_block(self, x: Tensor) -> Tensor:
        return _feed_forward(self, self.dropout3, x)

    def forward(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        tgt_key_padding_mask: Tensor | None = None,
        memory_key_padding_mask: Tensor | None = None,
        tgt_is_causal: bool = False,
        memory_is_causal: bool = False,
    ) -> Tensor:
        self_inputs = tgt_mask, tgt_key_padding_mask, tgt_is_causal
        memory_inputs = memory, memory_mask, memory_key_padding_mask, memory_is_causal
        x = _add_residual(tgt, self.norm1, self.norm_first, self._sa_block, *self_inputs)
        x = _add_residual(x, self.norm2, self.norm_first, self._mha_block, *memory_inputs)
        return _add_residual(x, self.norm3, self.norm_first, self._ff_block)


def _is_causal(mask: Tensor | None, hint: bool | None) -> bool:
    """Knowing it lets attention skip half of its work."""
    if hint is not None or mask is None or mask.ndim != 2 or mask.requires_grad:
        return bool(hint)
    causal = Transformer.generate_square_subsequent_mask(len(mask), mask.device)
    return mask.equal(causal.to(mask.dtype))


def _get_clones(module: Module, N: int) -> ModuleList:
    return ModuleList(copy.deepcopy(module) for _ in range(N))


def _supports_nested_tensors(layer: Module) -> bool:
    if not isinstance(layer, TransformerEncoderLayer):
        return False
    attention, activation = layer.self_attn, layer.activation
    return bool(
        not layer.norm_first
        and (
            activation in (functional.relu, functional.gelu) or isinstance(activation, ReLU | GELU)
        )
        and attention.batch_first
        and attention._qkv_same_embed_dim
        and attention.in_proj_bias is not None
        and attention.num_heads % 2 == 0
        and layer.norm1.eps == layer.norm2.eps
    )


def _zero_padding(encoder: TransformerEncoder, output: Tensor, padding_mask: Tensor) -> Tensor:
    """In inference PyTorch skips trailing padding, whose outputs are then zero."""
    is_inference = not (encoder.layers[0].training or output.requires_grad)
    if not (encoder.use_nested_tensor and is_inference and output.ndim == 3):
        return output
    is_padding = padding_mask == -float("inf")
    if encoder.mask_check:
        is_padding = is_padding & (is_padding[:, :-1] <= is_padding[:, 1:]).all()
    return output.masked_fill(is_padding.unsqueeze(-1), 0)


class TransformerEncoder(Module):
    """Copies of one encoder layer in turn, and then `norm`.

    With `enable_nested_tensor`, inference gives zeros at padded positions where PyTorch does.
    """

    def __init__(
        self,
        encoder_layer: Module,
        num_layers: int,
        norm: Module | None = None,
        enable_nested_tensor: bool = True,
        mask_check: bool = True,
    ) -> None:
        super().__init__()
        self.layers = _get_clones(encoder_layer, num_layers)
        self.num_layers, self.norm = num_layers, norm
        self.enable_nested_tensor, self.mask_check = enable_nested_tensor, mask_check
        self.use_nested_tensor = enable_nested_tensor and _supports_nested_tensors(encoder_layer)

    def forward(
        self,
        src: Tensor,
        mask: Tensor | None = None,
        src_key_padding_mask: Tensor | None = None,
        is_causal: bool | None = None,
    ) -> Tensor:
        mask, padding_mask = _to_additive_masks(src, mask, src_key_padding_mask)
        is_causal, x = _is_causal(mask, is_causal), src
        for layer in self.layers:
            x = layer(x, src_mask=mask, src_key_padding_mask=padding_mask, is_causal=is_causal)
        if mask is None and padding_mask is not None:
            x = _zero_padding(self, x, padding_mask)
        return x if self.norm is None else self.norm(x)


class TransformerDecoder(Module):
    """Copies of one decoder layer in turn, and then `norm`."""

    def __init__(self, decoder_layer: Module, num_layers: int, norm: Module | None = None) -> None:
        super().__init__()
        self.layers = _get_clones(decoder_layer, num_layers)
        self.num_layers, self.norm = num_layers, norm

    def forward(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        tgt_key_padding_mask: Tensor | None = None,
        memory_key_padding_mask: Tensor | None = None,
        tgt_is_causal: bool | None = None,
        memory_is_causal: bool = False,
    ) -> Tensor:
        tgt_is_causal, x = _is_causal(tgt_mask, tgt_is_causal), tgt
        for layer in self.layers:
            x = layer(
                x,
                memory,
                tgt_mask=tgt_mask,
                memory_mask=memory_mask,
                tgt_key_padding_mask=tgt_key_padding_mask,
                memory_key_padding_mask=memory_key_padding_mask,
                tgt_is_causal=tgt_is_causal,
                memory_is_causal=memory_is_causal,
            )
        return x if self.norm is None else self.norm(x)


class Transformer(Module):
    """An encoder, and a decoder that attends to its output."""

    def __init__(
        self,
        d_model: int = 512,
        nhead: int = 8,
        num_encoder_layers: int = 6,
        num_decoder_layers: int = 6,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: Activation = "relu",
        custom_encoder: Module | None = None,
        custom_decoder: Module | None = None,
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        bias: bool = True,
        device: DeviceLike | None = None,
        dtype: Dtype | None = None,
    ) -> None:
        super().__init__()
        sizes = d_model, nhead, dim_feedforward, dropout, activation, layer_norm_eps
        settings = *sizes, batch_first, norm_first, bias, device, dtype
        norm = d_model, layer_norm_eps, True, bias, device, dtype
        if custom_encoder is None:
            encoder_layer = TransformerEncoderLayer(*settings)
            custom_encoder = TransformerEncoder(encoder_layer, num_encoder_layers, LayerNorm(*norm))
        if custom_decoder is None:
            decoder_layer = TransformerDecoderLayer(*settings)
            custom_decoder = TransformerDecoder(decoder_layer, num_decoder_layers, LayerNorm(*norm))
        self.encoder, self.decoder = custom_encoder, custom_decoder
        self.d_model, self.nhead, self.batch_first = d_model, nhead, batch_first
        self._reset_parameters()

    def _reset_parameters(self) -> None:
        for parameter in self.parameters():
            if parameter.ndim > 1:
                init.xavier_uniform_(parameter)

    def forward(
        self,
        src: Tensor,
        tgt: Tensor,
        src_mask: Tensor | None = None,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        src_key_padding_mask: Tensor | None = None,
        tgt_key_padding_mask: Tensor | None = None,
        memory_key_padding_mask: Tensor | None = None,
        src_is_causal: bool | None = None,
        tgt_is_causal: bool | None = None,
        memory_is_causal: bool = False,
    ) -> Tensor:
        memory = self.encoder(
            src, mask=src_mask, src_key_padding_mask=src_key_padding_mask, is_causal=src_is_causal
        )
        output: Tensor = self.decoder(
            tgt,
            memory,
            tgt_mask=tgt_mask,
            memory_mask=memory_mask,
            tgt_key_padding_mask=tgt_key_padding_mask,
            memory_key_padding_mask=memory_key_padding_mask,
            tgt_is_causal=tgt_is_causal,
            memory_is_causal=memory_is_causal,
        )
        return output

    @staticmethod
    def generate_square_subsequent_mask(
        sz: int, device: DeviceLike | None = None, dtype: Dtype | None = None
    ) -> Tensor:
        """Minus infinity wherever a position would see a later one, and otherwise 0."""
        return ops.full((sz, sz), -float("inf"), device=device, dtype=dtype).triu(1)
