"""Exports a sentence embedder with PyTorch, for go/embeddings and node/embeddings.js to run.

The folder gets model.pt2, and vocabulary.json, with which a few lines can tokenise as BERT does.
"""

import argparse
import itertools
import json
from pathlib import Path
from typing import Any

import torch
import transformers

MOST_TOKENS = 256
# The planes of Unicode that hold letters and symbols, and then the tags.
CODE_POINTS = (range(0xD800), range(0xE000, 0x30000), range(0xE0000, 0xE01F0))


class Embedder(torch.nn.Module):
    """The mean of the tokens' vectors, scaled to a length of 1."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.encoder = transformers.AutoModel.from_pretrained(name, add_pooling_layer=False)

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        tokens = self.encoder(input_ids, attention_mask).last_hidden_state
        return torch.nn.functional.normalize((tokens * attention_mask[..., None]).sum(1))


def replacements(tokenizer: Any) -> dict[str, str]:
    """What each character turns into, with spaces around one that is a word by itself."""
    changed = {}
    for character in map(chr, itertools.chain(*CODE_POINTS)):
        text = tokenizer.normalizer.normalize_str(f"a{character}a")
        words = " ".join(word for word, _ in tokenizer.pre_tokenizer.pre_tokenize_str(text))
        if words[1:-1] != character:
            changed[character] = words[1:-1]
    return changed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    options = parser.parse_args()

    example = tuple(torch.ones(2, 8, dtype=torch.int64) for _ in range(2))
    sizes = {0: torch.export.Dim("batch"), 1: torch.export.Dim("length", max=MOST_TOKENS)}
    model = Embedder(options.model).eval()
    program = torch.export.export(model, example, dynamic_shapes=(sizes, sizes))
    options.folder.mkdir(parents=True, exist_ok=True)
    torch.export.save(program, options.folder / "model.pt2")

    tokenizer = transformers.AutoTokenizer.from_pretrained(options.model).backend_tokenizer
    vocabulary = {
        "pieces": tokenizer.get_vocab(),
        "replacements": replacements(tokenizer),
        "mostTokens": MOST_TOKENS,
    }
    (options.folder / "vocabulary.json").write_text(json.dumps(vocabulary))


if __name__ == "__main__":
    main()
