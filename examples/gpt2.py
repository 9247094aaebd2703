"""Continues a text with GPT-2, greedily, using a key-value cache."""

import argparse
import json
import time
from collections.abc import Iterator
from pathlib import Path

from huggingface_hub import snapshot_download
from tokenizers import Tokenizer
from tqdm import tqdm

import rushlight as torch
from rushlight.safetensors import load_file

nn = torch.nn
FILES = ["config.json", "model.safetensors", "tokenizer.json"]


class Block(torch.nn.Module):
    """Its members have the names that the published weights have."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.ln_1, self.ln_2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.attn = nn.ModuleDict(
            {"c_attn": nn.Linear(width, 3 * width), "c_proj": nn.Linear(width, width)}
        )
        self.mlp = nn.ModuleDict(
            {"c_fc": nn.Linear(width, 4 * width), "c_proj": nn.Linear(4 * width, width)}
        )

    def forward(self, x: torch.Tensor, cache: torch.Tensor, start: int) -> torch.Tensor:
        """`x` is the whole prompt or one later token. `cache` is [2, 1, heads, positions, size]."""
        end = start + len(x)
        parts = (
            self.attn.c_attn(self.ln_1(x)).view(1, len(x), 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        )
        cache[:, :, :, start:end] = parts[1:]
        keys, values = cache[:, :, :, :end]
        mixed = nn.functional.scaled_dot_product_attention(
            parts[0], keys, values, is_causal=start == 0
        )
        x = x + self.attn.c_proj(mixed.transpose(1, 2).reshape(x.shape))
        hidden = nn.functional.gelu(self.mlp.c_fc(self.ln_2(x)), approximate="tanh")
        result: torch.Tensor = x + self.mlp.c_proj(hidden)
        return result


class GPT2(torch.nn.Module):
    def __init__(self, config: dict[str, int]) -> None:
        super().__init__()
        width, self.heads = config["n_embd"], config["n_head"]
        self.wte = nn.Embedding(config["vocab_size"], width)
        self.wpe = nn.Embedding(config["n_positions"], width)
        self.h = nn.ModuleList(Block(width, self.heads) for _ in range(config["n_layer"]))
        self.ln_f = nn.LayerNorm(width)

    def forward(self, tokens: list[int], cache: torch.Tensor, start: int) -> torch.Tensor:
        """The logits of the token that comes next."""
        x = self.wte(torch.tensor(tokens)) + self.wpe.weight[start : start + len(tokens)]
        for block, block_cache in zip(self.h, cache, strict=True):
            x = block(x, block_cache, start)
        return nn.functional.linear(self.ln_f(x[-1]), self.wte.weight)

    def generate(self, prompt: list[int], count: int) -> Iterator[int]:
        size = self.wte.embedding_dim // self.heads
        cache = torch.empty(len(self.h), 2, 1, self.heads, len(prompt) + count, size)
        tokens, start = prompt, 0
        for _ in range(count):
            with torch.no_grad():
                tokens, start = [int(self(tokens, cache, start).argmax())], start + len(tokens)
            yield tokens[0]


def load(name: str) -> tuple[GPT2, Tokenizer]:
    """`name` is a folder, or a model on Hugging Face."""
    folder = Path(name if Path(name).is_dir() else snapshot_download(name, allow_patterns=FILES))
    model = GPT2(json.loads((folder / "config.json").read_text(encoding="utf-8")))
    saved = {
        key.removeprefix("transformer."): value
        for key, value in load_file(folder / "model.safetensors").items()
    }
    # The published projections are stored as [inputs, outputs].
    model.load_state_dict(
        {key: saved[key].t() if ".c_" in key else saved[key] for key in model.state_dict()}
    )
    return model.eval(), Tokenizer.from_file(str(folder / "tokenizer.json"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="The history of the lighthouse begins with")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a folder or a hub name")
    parser.add_argument("--tokens", type=int, default=40)
    options = parser.parse_args()

    model, tokenizer = load(options.model)
    prompt = tokenizer.encode(options.prompt).ids
    if not 0 < len(prompt) < len(prompt) + options.tokens <= model.wpe.num_embeddings:
        parser.error(f"the prompt and --tokens need from 1 to {model.wpe.num_embeddings} tokens")
    start = time.perf_counter()
    tokens = list(
        tqdm(model.generate(prompt, options.tokens), "Generating", options.tokens, unit="token")
    )
    print(f"{(time.perf_counter() - start) / len(tokens) * 1e3:.1f} ms a token")
    print(tokenizer.decode(prompt + tokens))


if __name__ == "__main__":
    main()
