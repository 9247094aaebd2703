"""Architectures from transformers, at small sizes and with random weights."""

import torch
import transformers
from torch.export import Dim

_SIZES = {
    name: size
    for size, names in {
        64: "hidden_size d_model n_embd dim embedding_size",
        32: "image_size",
        96: "intermediate_size moe_intermediate_size d_ff hidden_dim ffn_dim n_inner "
        "encoder_ffn_dim decoder_ffn_dim",
        2: "num_hidden_layers encoder_layers decoder_layers num_decoder_layers num_key_value_heads",
        4: "num_attention_heads encoder_attention_heads decoder_attention_heads",
        16: "head_dim d_kv",
        8: "patch_size",
        99: "vocab_size",
    }.items()
    for name in names.split()
} | {"pad_token_id": 0, "use_cache": False}


def text(batch, length):
    mask = torch.ones(batch, length, dtype=torch.int64)
    mask[-1, length - 2 :] = 0
    return {"input_ids": torch.randint(3, 99, (batch, length)), "attention_mask": mask}


def translation(batch, length):
    return text(batch, length) | {"decoder_input_ids": torch.randint(3, 99, (batch, length - 2))}


def image(batch, _):
    return {"pixel_values": torch.randn(batch, 3, 32, 32)}


def waveform(batch, length):
    return {"input_values": torch.randn(batch, 60 * length)}


def spectrogram(batch, length):
    tokens = torch.randint(3, 99, (batch, length))
    return {"input_features": torch.randn(batch, 80, 40), "decoder_input_ids": tokens}


_STAGES = {"hidden_sizes": [8, 16, 24, 32], "depths": [1, 1, 1, 1]}
_WAVES = {"conv_dim": [16, 16], "conv_stride": [5, 2], "conv_kernel": [10, 3]}
_WAVES |= {"num_conv_pos_embeddings": 8, "num_conv_pos_embedding_groups": 2}
# Each model type's inputs, and its settings beyond the common sizes.
ZOO = {
    **dict.fromkeys(("bert", "roberta", "distilbert", "albert", "electra", "mpnet"), (text, {})),
    **dict.fromkeys(("deberta-v2", "modernbert", "roformer", "convbert"), (text, {})),
    **dict.fromkeys(("gpt2", "llama", "mistral", "qwen3", "gemma2", "phi", "opt"), (text, {})),
    **dict.fromkeys(("gpt_neox", "bloom", "falcon", "olmo2", "mpt", "gpt_bigcode"), (text, {})),
    "gptj": (text, {"rotary_dim": 4}),
    **dict.fromkeys(("mixtral", "qwen3_moe"), (text, {"num_experts": 4, "num_experts_per_tok": 2})),
    **dict.fromkeys(("t5", "bart", "m2m_100"), (translation, {})),
    **dict.fromkeys(("vit", "dinov2", "beit", "clip_vision_model"), (image, {})),
    "siglip_vision_model": (image, {}),
    "resnet": (image, _STAGES),
    "regnet": (image, _STAGES | {"groups_width": 8}),
    "convnext": (image, _STAGES | {"patch_size": 4, "num_hidden_layers": 4}),
    "poolformer": (image, _STAGES),
    "mobilenet_v2": (image, {"depth_multiplier": 0.25}),
    "efficientnet": (
        image,
        {"width_coefficient": 0.1, "depth_coefficient": 0.2, "hidden_dim": 128},
    ),
    "segformer": (
        image,
        _STAGES | {"num_attention_heads": [1, 2, 2, 4], "sr_ratios": [2, 2, 1, 1]},
    ),
    "swin": (
        image,
        {
            "embed_dim": 16,
            "depths": [2, 2],
            "num_heads": [2, 4],
            "window_size": 4,
            "patch_size": 2,
            "num_attention_heads": [2, 4],
        },
    ),
    "yolos": (image, {"image_size": [48, 48]}),
    **dict.fromkeys(("wav2vec2", "hubert", "wavlm"), (waveform, _WAVES)),
    "whisper": (spectrogram, {"max_source_positions": 20}),
}


def build(name):
    torch.manual_seed(0)
    defaults = transformers.AutoConfig.for_model(name)
    known = {*vars(defaults), *defaults.attribute_map}
    settings = {key: size for key, size in _SIZES.items() if key in known}
    settings = {
        k: v for k, v in settings.items() if not isinstance(getattr(defaults, k), list | tuple)
    }
    settings |= ZOO[name][1]
    model = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(name, **settings))
    with torch.no_grad():
        # Biases start at zero and scales at one, which would hide mistakes in folding them.
        for tensor in model.state_dict().values():
            if tensor.is_floating_point() and tensor.ndim == 1:
                tensor += 0.2 * torch.rand_like(tensor)
    return model.eval()


def export(name):
    """The model's program, with its batch size and lengths left free."""
    inputs = ZOO[name][0](2, 9)
    # An image's own size stays fixed.
    shapes = {
        key: dict.fromkeys(range(1 if x.ndim == 4 else x.ndim), Dim.AUTO)
        for key, x in inputs.items()
    }
    return torch.export.export(build(name), (), inputs, dynamic_shapes=shapes)
