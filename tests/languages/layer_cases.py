"""A use of each layer in layers/, and the Go and JavaScript that make it."""

import json
from dataclasses import dataclass, field

import torch

from codegen.emit.go_layer_code import field_type
from codegen.emit.go_types import exported
from codegen.layers.definitions import load_definitions

LAYERS = {layer.name: layer for layer in load_definitions().layers}


@dataclass
class Case:
    name: str
    arguments: tuple = ()
    options: dict = field(default_factory=dict)
    inputs: tuple = ()
    keywords: dict = field(default_factory=dict)

    @property
    def tensors(self):
        """Each once, so that a program can tell when two inputs are the same."""
        given = [*self.options.values(), *self.inputs, *self.keywords.values()]
        return list({id(each): each for each in given if torch.is_tensor(each)}.values())

    def _place(self, tensor):
        return f"t[{[id(each) for each in self.tensors].index(id(tensor))}]"

    def javascript(self):
        def code(value):
            return self._place(value) if torch.is_tensor(value) else json.dumps(value)

        def call(positional, named):
            options = ", ".join(f"{name}: {code(value)}" for name, value in named.items())
            return ", ".join([*map(code, positional), *[f"{{ {options} }}"] * bool(named)])

        make = f"new nn.{self.name}({call(self.arguments, self.options)})"
        return f"[(t) => {make}, (layer, t) => layer.forward({call(self.inputs, self.keywords)})]"

    def go(self):
        layer = LAYERS[self.name]

        def code(argument, value):
            if torch.is_tensor(value):
                return self._place(value)
            if argument.type.is_list:
                return f"[]int64{{{json.dumps(value).strip('[]')}}}"
            is_wrapped = argument.has_default and "Optional" in field_type(argument)
            wrapper = field_type(argument).replace("Optional", "Some") if is_wrapped else ""
            return f"{wrapper}({json.dumps(value)})"

        def call(signature, positional, named, struct):
            fields = (f"{exported(n)}: {code(signature.argument(n), v)}" for n, v in named.items())
            options = [f"nn.{self.name}{struct}{{{', '.join(fields)}}}"] * bool(named)
            return ", ".join([*map(code, signature.arguments, positional), *options])

        results = ", ".join("abc"[: len(layer.takes.results)])
        settings = call(layer.signature, self.arguments, self.options, "Options")
        inputs = call(layer.takes, self.inputs, self.keywords, "Inputs")
        return f"""func(t tensors) (any, func() tensors) {{
            layer := nn.New{self.name}({settings})
            return layer, func() tensors {{
                {results} := layer.Forward{"With" * bool(self.keywords)}({inputs})
                return tensors{{{results}}}
            }}
        }}"""


def _cases():
    def t(*shape):
        return torch.randn(shape)

    def case(name, *arguments, on, given=None, **options):
        return Case(name, arguments, options, on if isinstance(on, tuple) else (on,), given or {})

    torch.manual_seed(1)
    plain = "Identity Flatten ReLU ReLU6 SiLU Mish Hardsigmoid Hardswish LeakyReLU ELU Hardtanh "
    plain += "Tanh Sigmoid LogSigmoid GELU Softplus GLU Dropout Dropout2d"
    yield from (case(name, on=4 * t(2, 3, 2, 4)) for name in plain.split())
    yield case("LeakyReLU", negative_slope=0.3, on=t(5))
    yield case("Hardtanh", min_val=0, max_val=0.5, on=t(9))
    yield case("GELU", approximate="tanh", on=t(5))
    yield case("Softplus", beta=2, threshold=1, on=t(9))
    yield case("Flatten", start_dim=0, end_dim=1, on=t(2, 3, 4))
    yield case("Unflatten", 1, [2, 3], on=t(2, 6))
    yield from (case(name, 0, on=t(3, 4)) for name in ("Softmax", "LogSoftmax"))
    yield from (case("Linear", 4, 3, bias=bias, on=t(2, 5, 4)) for bias in (True, False))
    for options in ({}, {"padding_idx": -2}):
        yield case("Embedding", 5, 3, **options, on=torch.tensor([[0, 3], [3, 4]]))
    for rank in (1, 2, 3):
        x, window = t(2, 4, *[7, 6, 5][:rank]), [3, 2, 1][:rank]
        options = {"stride": 2, "padding": 1, "dilation": window, "groups": 2, "bias": False}
        yield case(f"Conv{rank}d", 4, 6, 3, on=x)
        yield case(f"Conv{rank}d", 4, 6, window, **options, on=x)
        yield case(f"ConvTranspose{rank}d", 4, 2, 3, on=x)
        yield case(f"ConvTranspose{rank}d", 4, 6, window, **options, output_padding=1, on=x)
        yield case(f"BatchNorm{rank}d", 4, on=x)
        if rank < 3:
            yield case(f"MaxPool{rank}d", 2, on=x)
            yield case(f"MaxPool{rank}d", 3, stride=2, padding=1, ceil_mode=True, on=x)
            yield case(f"AvgPool{rank}d", window, on=x)
            yield case(f"AvgPool{rank}d", 3, stride=1, padding=1, count_include_pad=False, on=x)
            yield case(f"AdaptiveAvgPool{rank}d", window, on=x)
    yield case("BatchNorm1d", 3, eps=0.1, momentum=0.5, affine=False, on=t(5, 3))
    yield case("BatchNorm1d", 3, track_running_stats=False, on=t(5, 3))
    yield case("LayerNorm", 4, on=t(3, 4))
    yield case("LayerNorm", [3, 4], eps=0.1, bias=False, on=t(2, 3, 4))
    yield from (case("RMSNorm", 4, **options, on=t(3, 4)) for options in ({}, {"eps": 0.5}))
    yield case("GroupNorm", 2, 4, on=t(3, 4, 5))

    deep = {"num_layers": 2, "batch_first": True, "bidirectional": True}
    for name in ("RNN", "GRU", "LSTM"):
        yield case(name, 3, 4, on=t(5, 2, 3))
        yield case(name, 3, 4, **deep, bias=False, on=t(2, 5, 3))
    yield case("RNN", 3, 4, nonlinearity="relu", on=t(5, 2, 3), given={"hx": t(1, 2, 4)})
    yield case("LSTM", 3, 4, **deep, on=t(2, 5, 3), given={"hx": t(4, 2, 4), "cx": t(4, 2, 4)})

    x, y, later = t(2, 3, 8), t(2, 5, 8), torch.ones(3, 3, dtype=torch.bool).triu(1)
    padding = torch.arange(5) >= torch.tensor([[5], [3]])
    masks = {
        "key_padding_mask": padding,
        "attn_mask": t(4, 3, 5) > 1,
        "average_attn_weights": False,
    }
    causal = {"attn_mask": later, "is_causal": True, "need_weights": False}
    yield case("MultiheadAttention", 8, 2, on=(x, x, x))
    yield case("MultiheadAttention", 8, 2, batch_first=True, on=(x, y, t(2, 5, 8)), given=masks)
    yield case("MultiheadAttention", 8, 4, bias=False, batch_first=True, on=(x, x, x), given=causal)
    window = later | torch.ones(3, 3, dtype=torch.bool).tril(-2)
    for inputs in ({}, {"need_weights": False, "key_padding_mask": padding[:, 1:4]}):
        inputs |= {"attn_mask": window, "is_causal": True}
        yield case("MultiheadAttention", 8, 2, batch_first=True, on=(x, x, x), given=inputs)
    first = {"dim_feedforward": 6, "activation": "gelu", "batch_first": True, "norm_first": True}
    yield case("TransformerEncoderLayer", 8, 2, dim_feedforward=6, dropout=0, on=x)
    yield case("TransformerEncoderLayer", 8, 2, **first, on=x, given={"src_mask": t(3, 3)})
    yield case("TransformerDecoderLayer", 8, 2, dim_feedforward=6, on=(x, t(4, 3, 8)))
    masks = {"tgt_mask": later, "tgt_is_causal": True, "memory_key_padding_mask": padding}
    yield case("TransformerDecoderLayer", 8, 2, **first, dropout=0, on=(x, y), given=masks)

    chances, classes = t(4, 3).softmax(1), torch.tensor([0, 2, 1, 2])
    for name in ("MSELoss", "L1Loss", "SmoothL1Loss", "HuberLoss", "BCEWithLogitsLoss"):
        yield case(name, on=(t(4, 3), chances))
        yield case(name, reduction="none", on=(t(4, 3), chances))
    yield case("SmoothL1Loss", beta=0.3, on=(t(9), t(9)))
    yield case("HuberLoss", delta=0.3, reduction="sum", on=(t(9), t(9)))
    yield case("KLDivLoss", reduction="batchmean", on=(t(4, 3), chances))
    yield case("BCELoss", weight=t(3).abs(), on=(t(4, 3).sigmoid(), chances))
    yield case("BCEWithLogitsLoss", pos_weight=t(3).abs(), on=(t(4, 3), chances))
    yield case("NLLLoss", weight=t(3).abs(), ignore_index=1, on=(t(4, 3), classes))
    yield case("CrossEntropyLoss", label_smoothing=0.1, reduction="sum", on=(t(4, 3), classes))
    yield case("CrossEntropyLoss", on=(t(4, 3), chances))
    yield case("CosineSimilarity", dim=0, on=(t(4, 3), chances))


CASES = list(_cases())
