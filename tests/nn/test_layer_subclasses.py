"""Subclasses of the built-in layers and of their private bases."""

import copy

import pytest

from nn.both import agrees_with_pytorch


@agrees_with_pytorch
def test_batch_norm_subclass_chooses_dimensions(torch):
    class AnyRank(torch.nn.modules.batchnorm._BatchNorm):
        def _check_input_dim(self, input): ...

    layer = AnyRank(2, momentum=None)
    outputs = [layer(torch.randn(shape)) for shape in ((3, 2), (2, 2, 1, 1, 1, 2))]
    layer.track_running_stats = False
    return outputs, layer(torch.randn(3, 2)), layer.eval()(torch.randn(3, 2)), layer.state_dict()


@agrees_with_pytorch
def test_convolution_subclasses_use_private_methods(torch):
    nn, pair = torch.nn, torch.nn.modules.utils._pair

    class Standardized(nn.Conv2d):
        def _conv_forward(self, input, weight, bias):
            return super()._conv_forward(input, weight - weight.mean(), bias)

    class Transposed(nn.modules.conv._ConvTransposeNd):
        def __init__(self):
            sizes = pair(3), pair(2), pair(1), pair(1)
            super().__init__(2, 3, *sizes, True, pair(0), 1, True, "zeros")

    x, transposed = torch.randn(1, 2, 4, 4), Transposed()
    layer = Standardized(2, 3, (2, 3), padding="same", padding_mode="reflect")
    padding = transposed._output_padding(x, [8, 7], (2, 2), (1, 1), (3, 3), 2, (1, 1))
    return layer(x), layer._reversed_padding_repeated_twice, transposed.state_dict(), padding


@pytest.mark.filterwarnings("ignore:size_average")
@pytest.mark.parametrize("reduce", [None, False, True])
@pytest.mark.parametrize("size_average", [None, False, True])
@agrees_with_pytorch
def test_loss_takes_deprecated_reduction_arguments(torch, size_average, reduce):
    loss = torch.nn.CrossEntropyLoss(torch.rand(3), size_average, 1, reduce, "sum")
    base = torch.nn.modules.loss._Loss(size_average, reduce)
    return loss(torch.randn(4, 3), torch.tensor([0, 1, 2, 2])), base.reduction


@pytest.mark.parametrize(
    "statement",
    [
        "m._parameters['weight_hh_l0'] = m.weight_hh_l0 * 2",
        "w = m.weight_hh_l0; del m.weight_hh_l0; m.weight_hh_l0 = w * 2",
        "m._flat_weights[1] = m.weight_hh_l0 * 2",
        "m._flat_weights = [getattr(m, name) * 2 for name in m._flat_weights_names]",
        "m.weight_hh_l0 = torch.nn.Parameter(m.weight_hh_l0 * 2)",
        "m = copy.deepcopy(m); m.weight_hh_l0.data.zero_()",
        "m.load_state_dict(torch.nn.LSTM(2, 3).state_dict(), assign=True)",
    ],
)
@agrees_with_pytorch
def test_recurrent_layer_sees_replaced_weights(torch, statement):
    names = {"torch": torch, "copy": copy, "m": torch.nn.LSTM(2, 3)}
    exec(statement, names)
    layer = names["m"]
    return layer(torch.ones(4, 1, 2)), layer._flat_weights, layer.all_weights, layer._all_weights


@pytest.mark.parametrize("has_padding", [False, True])
@pytest.mark.parametrize("need_weights", [False, True])
@pytest.mark.parametrize("add_bias_kv", [False, True])
@agrees_with_pytorch
def test_attention_applies_mask_despite_causal_hint(torch, add_bias_kv, need_weights, has_padding):
    layer, x = torch.nn.MultiheadAttention(4, 2, add_bias_kv=add_bias_kv), torch.randn(4, 1, 4)
    ones = torch.ones(4, 4, dtype=torch.bool)
    window = ones.triu(1) | ones.tril(-2)
    padding = torch.tensor([[False, False, True, False]]) if has_padding else None
    return layer(x, x, x, padding, need_weights, window, is_causal=True)


@agrees_with_pytorch
def test_transformer_calls_overrides_and_passes_keywords(torch):
    nn, calls = torch.nn, []

    class Encoder(nn.TransformerEncoderLayer):
        def _sa_block(self, x, attn_mask, key_padding_mask, is_causal=False):
            calls.append((attn_mask, key_padding_mask))
            return 2 * super()._sa_block(x, attn_mask, key_padding_mask, is_causal)

        def _ff_block(self, x):
            return self.activation(x)

    class Decoder(nn.TransformerDecoderLayer):
        def _mha_block(self, x, mem, *args, **kwargs):
            return super()._mha_block(x, -mem, *args, **kwargs)

    model = nn.Transformer(
        4,
        2,
        custom_encoder=nn.TransformerEncoder(Encoder(4, 2, 4, 0), 1, enable_nested_tensor=False),
        custom_decoder=nn.TransformerDecoder(Decoder(4, 2, 4, 0), 1),
    )
    for name, module in model.named_modules():
        module.register_forward_pre_hook(
            lambda _, args, kwargs, name=name: calls.append((name, len(args), sorted(kwargs))),
            with_kwargs=True,
        )
    mask, padding = torch.ones(3, 3).triu(1).bool(), torch.tensor([[False, False, True]])
    output = model(torch.randn(3, 1, 4), torch.randn(2, 1, 4), mask, src_key_padding_mask=padding)
    return output, calls


@agrees_with_pytorch
def test_vector_to_parameters_shares_memory(torch):
    layer, vector = torch.nn.Linear(2, 2), torch.randn(6, dtype=torch.float64)
    torch.nn.utils.vector_to_parameters(vector, layer.parameters())
    vector += 1
    return layer.state_dict()


@agrees_with_pytorch
def test_convolution_reset_ignores_memory_format(torch):
    layer = torch.nn.Conv2d(2, 3, 2).to(memory_format=torch.channels_last)
    layer.reset_parameters()
    return layer.state_dict(), layer.weight.stride()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("padding", [[0, 0, 1], [0, 1, 0]])
@pytest.mark.parametrize("heads", [1, 2])
@pytest.mark.parametrize("grad_enabled", [False, True])
@agrees_with_pytorch
def test_encoder_inference_zeroes_trailing_padding(torch, grad_enabled, heads, padding):
    layer = torch.nn.TransformerEncoderLayer(4, heads, 4, batch_first=True)
    encoder = torch.nn.TransformerEncoder(layer, 2, torch.nn.Linear(4, 4)).eval()
    mask = torch.tensor([[0, 0, 0], padding]).bool()
    with torch.set_grad_enabled(grad_enabled):
        return encoder(torch.randn(2, 3, 4), src_key_padding_mask=mask)
