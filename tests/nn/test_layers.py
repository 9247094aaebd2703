import pytest

import rushlight
from mirror import tensors_in
from nn.both import agrees_with_pytorch

LAYERS = [
    *("Linear(5, 40)", "Linear(5, 3, bias=False)", "ReLU()", "ReLU(inplace=True)", "Tanh()"),
    *("Sigmoid()", "Softmax(dim=1)", "Softmax()", "LogSoftmax(-1)", "Flatten()", "Flatten(0, 1)"),
    *("Identity(3, unused=True)", "Sequential(Linear(5, 2), Sequential(ReLU(), Linear(2, 2)))"),
    *("ReLU6()", "SiLU(True)", "Mish()", "Hardsigmoid()", "Hardswish()", "LeakyReLU(0.2, True)"),
    *("ELU(0.5)", "Hardtanh(-0.5, 2.0)", "LogSigmoid()", "GELU()", "GELU('tanh')", "Softplus(2)"),
    *("GLU(1)", "Unflatten(1, (2, 2))", "Dropout(0.3)", "Dropout(0.3, True)", "Dropout2d()"),
    *("Conv1d(4, 6, 3, 2, 1, groups=2)", "Conv1d(4, 3, 4, padding='same', padding_mode='reflect')"),
    *("Conv2d(2, 3, (2, 3), padding=1, bias=False, padding_mode='circular')", "Conv2d(2, 3, 1)"),
    *("Sequential(Unflatten(1, (2, 2)), Conv3d(2, 3, 2))", "ConvTranspose1d(4, 3, 3, 2, 1, 1)"),
    *("ConvTranspose2d(2, 4, 2, dilation=2, groups=2)", "MaxPool1d(2)", "MaxPool2d(3, 2, 1)"),
    *(
        "AvgPool2d(2, 1, divisor_override=3)",
        "AdaptiveAvgPool1d(3)",
        "AdaptiveAvgPool2d((None, 2))",
    ),
    *("Upsample(9, mode='linear')", "Upsample(scale_factor=2.0)", "ConstantPad1d(1, 2.0)"),
    *("ZeroPad2d((1, 0, 2, 1))", "ReflectionPad1d(2)", "ReplicationPad2d(1)", "CircularPad1d(2)"),
    *("LayerNorm(5)", "LayerNorm([4, 5], bias=False)", "RMSNorm(5)", "GroupNorm(2, 4)"),
    *("BatchNorm1d(4)", "BatchNorm1d(4, momentum=None, affine=False)"),
    "Sequential(Unflatten(2, (1, 5)), BatchNorm2d(4, track_running_stats=False))",
]


@pytest.mark.filterwarnings("ignore:Implicit dimension", "ignore:dropout2d")
@pytest.mark.parametrize("layer", LAYERS)
@agrees_with_pytorch
def test_a_layer_starts_and_runs_alike(torch, layer):
    module = eval(layer, dict(vars(torch.nn)))
    input = torch.randn(2, 4, 5, requires_grad=True)
    output = module(input * 1)
    output.backward(torch.randn(output.shape))
    grads = [parameter.grad for parameter in module.parameters()]
    return repr(module), module.state_dict(), output, input.grad, grads, module.eval()(input * 1)


# In each call, x has shape [3, 3, 8] and y [3, 5, 8].
CALLS = {
    "Embedding(5, 4, padding_idx=-2, max_norm=1.5)": "m(x.argmax(-1) % 5)",
    "Embedding.from_pretrained(torch.randn(8, 2), False)": "m(x.argmax(-1))",
    "AvgPool1d(3, 2, 1, True, False)": "m(x)",
    "ConvTranspose1d(3, 2, 3, 3)": "m(x, output_size=[25])",
    "CosineSimilarity(-1)": "m(x, y[:, :3])",
    "RNN(8, 4, 2, 'relu', bias=False)": "m(x)",
    "RNN(8, 4, bidirectional=True)": "m(y[0], x[0, :2, :4])",
    "GRU(8, 4, 3, dropout=0.3, bidirectional=True)": "m(y)",
    "LSTM(8, 4, 2, batch_first=True, dropout=0.3)": "m(y, (x[:2, :, :4], x[1:, :, 4:]))",
    "LSTM(8, 4, 2, bidirectional=True, proj_size=3)": "m(y)",
    "RNNCell(8, 4)": "m(x[0])",
    "GRUCell(8, 4, False)": "m(x[0, 0], y[0, 0, :4])",
    "LSTMCell(8, 4)": "m(x[0], m(x[1]))",
    "MultiheadAttention(8, 2)": "m(x, x, x, attn_mask=causal, is_causal=True)",
    "MultiheadAttention(8, 4)": "m(x[0], y[0], y[1], padding[0], average_attn_weights=False)",
    "MultiheadAttention(8, 2, 0.3, batch_first=True)": "m(x, y, y, padding, False)",
    "MultiheadAttention(8, 2, 0.3, False, True, True, 4, 8, True)": "m(x, y[..., :4], y, padding)",
    "MultiheadAttention(8, 1, batch_first=True)": "m(x, y, y, attn_mask=y[:, :3, :5])",
    "TransformerEncoderLayer(8, 2, 16)": "m(x, causal, padding[:, 2:].float() * -9)",
    "TransformerDecoderLayer(8, 2, 16, 0.2, 'gelu', batch_first=True, norm_first=True)": "m(x, y)",
    "Transformer(8, 2, 2, 2, 16, batch_first=True)": "m(y, x, None, causal, None, padding)",
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("layer", CALLS)
@agrees_with_pytorch
def test_a_layer_with_several_arguments(torch, layer):
    module = eval(layer, vars(torch.nn) | {"torch": torch}).double()
    x, y = (torch.rand(3, length, 8, dtype=torch.double, requires_grad=True) for length in (3, 5))
    causal = torch.nn.Transformer.generate_square_subsequent_mask(3, dtype=torch.double)
    padding = torch.arange(5) >= torch.tensor([[3], [5], [4]])
    names = {"m": module, "x": x, "y": y, "causal": causal, "padding": padding}
    outputs = tensors_in(eval(CALLS[layer], names))
    sum((output * torch.rand(output.shape)).sum() for output in outputs).backward()
    grads = [leaf.grad for leaf in (x, y, *module.parameters())]
    return [None if t is None else t.float() for t in outputs + grads], list(module.state_dict())


@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
@agrees_with_pytorch
def test_losses(torch, reduction):
    nn = torch.nn
    scores, weight = torch.randn(7, 4, requires_grad=True), torch.rand(4)
    labels = torch.tensor([0, 1, 2, 3, 2, 1, 0])
    losses = [
        nn.MSELoss(reduction=reduction)(scores, torch.randn(7, 4)),
        nn.L1Loss(reduction=reduction)(scores, torch.randn(7, 4)),
        nn.SmoothL1Loss(reduction=reduction, beta=0.5)(scores, torch.randn(7, 4)),
        nn.HuberLoss(reduction, 0.5)(scores, torch.randn(7, 4)),
        nn.KLDivLoss(reduction=reduction.replace("mean", "batchmean"))(scores, torch.rand(7, 4)),
        nn.BCELoss(weight, reduction=reduction)(scores.sigmoid(), torch.rand(7, 4)),
        nn.BCEWithLogitsLoss(reduction=reduction, pos_weight=weight)(scores, torch.rand(7, 4)),
        nn.NLLLoss(weight, ignore_index=2, reduction=reduction)(scores, labels),
        nn.CrossEntropyLoss(reduction=reduction)(scores, labels),
        nn.CrossEntropyLoss(weight, reduction=reduction, label_smoothing=0.2)(scores, labels),
        nn.CrossEntropyLoss(reduction=reduction)(scores, torch.rand(7, 4).softmax(1)),
    ]
    return losses, [torch.autograd.grad(loss.sum(), scores) for loss in losses]


@pytest.mark.parametrize(
    "call",
    [
        *("zeros_(w)", "ones_(w)", "constant_(w, 0.3)", "uniform_(w, -2, 1)", "normal_(w, 1, 2)"),
        *("xavier_uniform_(w, calculate_gain('tanh'))", "xavier_normal_(w)", "kaiming_normal_(w)"),
        *("kaiming_uniform_(w, 0.2, 'fan_out')", "kaiming_normal_(w, nonlinearity='relu')"),
        *("orthogonal_(w, 2)", "trunc_normal_(w, 0, 1, -1, 1)", "trunc_normal_(w, 0, 1, 1, 2)"),
    ],
)
@agrees_with_pytorch
def test_initialisers(torch, call):
    weight = torch.nn.Parameter(torch.empty(4, 3, 2))
    assert eval(call, vars(torch.nn.init) | {"w": weight}) is weight
    return weight, weight.is_leaf


def test_bad_arguments_are_named():
    functional, scores = rushlight.nn.functional, rushlight.zeros(2, 3)
    with pytest.raises(ValueError, match="'average'"):
        functional.mse_loss(scores, scores, reduction="average")
    with pytest.raises(IndexError, match="3"):
        functional.cross_entropy(scores, rushlight.tensor([0, 3]))
    with pytest.raises(ValueError, match="2 dimensions"):
        rushlight.nn.init.xavier_uniform_(rushlight.zeros(3))
    with pytest.warns(UserWarning, match="broadcasting"):
        functional.mse_loss(scores, scores[0])


@pytest.mark.parametrize(
    "call",
    [
        *("Conv2d(3, 4, 1, groups=2)", "Conv1d(1, 1, 3, 2, 'same')", "Conv2d(3, 1, 1)(x)"),
        *("Conv1d(4, 1, 9)(x)", "BatchNorm2d(4)(x)", "BatchNorm1d(3)(x)", "LayerNorm(4)(x)"),
        *("BatchNorm1d(5)(x[0, :1])", "GroupNorm(3, 4)", "Dropout(2)", "MaxPool2d(9)(x)"),
        *("Embedding(3, 2)(x.long() + 3)", "Embedding(3, 2)(x.long() - 1)", "Embedding(3, 2)(x)"),
        *("LSTM(4, 2)(x)", "GRU(5, 2)(x, x)", "GRU(5, 2)(x[:0])", "RNN(5, 2, proj_size=1)"),
        *("MultiheadAttention(5, 2)", "MultiheadAttention(5, 1)(x, x, x, attn_mask=x[0])"),
        *("Upsample(3, mode='bilinear')(x)", "Upsample()(x)", "ReflectionPad1d(5)(x)"),
    ],
)
@agrees_with_pytorch
def test_misuse_raises(torch, call):
    with pytest.raises(Exception) as raised:
        eval(call, vars(torch.nn) | {"x": torch.zeros(2, 4, 5)})
    return raised.type.__name__


@pytest.mark.parametrize("limit", [0.1, 100])
@agrees_with_pytorch
def test_clipping(torch, limit):
    layer, utils = torch.nn.Linear(3, 2), torch.nn.utils
    layer(torch.randn(4, 3)).square().sum().backward()
    norms = [utils.clip_grad_norm_(layer.parameters(), limit, order) for order in (2, torch.inf)]
    utils.clip_grad_value_(layer.weight, limit / 3)
    return norms, utils.parameters_to_vector(p.grad for p in layer.parameters())
