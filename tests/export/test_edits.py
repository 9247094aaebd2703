"""An edit to a traced or loaded model takes effect, or raises."""

import copy
import io
import weakref

import pytest
import torch
from torch import nn
from torch.nn import functional

import rushlight
from export.exporting import Function, assert_runs_alike, assert_same, loaded, reload
from mirror import Copier

pytestmark = pytest.mark.filterwarnings("ignore")


def to_rushlight(value):
    return Copier(rushlight)(value)


def create_network(library):
    class Network(library.nn.Module):
        def __init__(self):
            super().__init__()
            self.fc, self.norm = library.nn.Linear(64, 64), library.nn.BatchNorm1d(64)
            self.drop, self.activation = library.nn.Dropout(1.0), library.nn.Tanh()
            self.attention = library.nn.MultiheadAttention(64, 2, dropout=1.0)
            self.finish = lambda x: self.activation(x) * self.scale
            self.scale = 2

        def forward(self, x):
            y = self.norm(self.fc(x))
            y = y + self.drop(y) + self.attention(y, y, y, need_weights=False)[0]
            return self.finish(y + self.training)

    library.manual_seed(0)
    return Network().eval()


@pytest.mark.parametrize(
    "edit",
    [
        "model.fc = nn.Linear(64, 64)",
        "model.activation = nn.ReLU()",
        "model._modules['norm'] = nn.Identity()",
        "model.fc.bias = None",
        "model.fc.weight = nn.Parameter(model.fc.weight.detach() * 2)",
        "model.fc.weight.data = model.fc.weight.data.t()",
        "model.load_state_dict({k: v + 1 for k, v in model.state_dict().items()}, assign=True)",
        "model.norm.eps = 3.0",
        "model.scale = 5",
        "model.train()",
        "model.training = True",
        "model.drop.train()",
        "model.train().norm.eval()",
        "model.train()(x); model.eval()",
        "model.double(); x = x.double()",
        "model.fc.register_forward_hook(lambda module, args, output: output + args[0])",
        "model.activation.register_forward_pre_hook(lambda module, args: -args[0])",
        "model.register_forward_hook(lambda module, args, output: -output)",
        "hook = model.fc.register_forward_hook(lambda *args: -args[2]); model(x); hook.remove()",
    ],
)
def test_edit_to_traced_model_matches_torch(edit):
    results = []
    for library in (rushlight, torch):
        model, x = create_network(library), library.randn(5, 64)
        if library is rushlight:
            model = rushlight.jit.trace(model, x)
        with library.no_grad():
            model(x)
            exec(edit, names := {"model": model, "nn": library.nn, "x": x})
            results.append([model(names["x"]), [*model.state_dict().values()]])
            if library is rushlight and "model.register" not in edit:
                assert reload(model)(names["x"]).allclose(results[0][0], 1e-4, 1e-5)
    assert_same(*results, rtol=1e-4, atol=1e-4)


def test_traced_model_has_its_own_layers_and_mode():
    network, x = create_network(rushlight), rushlight.randn(5, 64)
    model, expected = rushlight.jit.trace(network, x), network(x)
    duplicate = copy.deepcopy(model)
    network.train().fc = None
    assert model(x).allclose(expected)
    model.train().attention.out_proj.weight.data.zero_()
    assert duplicate(x).allclose(expected) and not network.attention.out_proj.weight.any()


def test_hooks_on_traced_layer_run_once_per_call():
    model = rushlight.jit.trace(
        rushlight.nn.Sequential(rushlight.nn.Linear(2, 2)), rushlight.ones(2)
    )
    calls, layer = [], model.get_submodule("0")
    layer.register_forward_hook(lambda *args: calls.append("forward"))
    layer.register_full_backward_hook(lambda *args: calls.append("backward"))
    model(rushlight.ones(2, requires_grad=True)).sum().backward()
    assert calls == ["forward", "backward"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("model.fc = nn.Linear(64, 64)", "'fc' cannot be added, replaced or removed"),
        ("model.activation = nn.ReLU()", "'activation' cannot be"),
        ("del model.norm", "'norm' cannot be"),
        ("model.fc.bias = None", "'fc.bias' cannot be"),
        ("model.norm.eps = 3.0", "'norm.eps' cannot be"),
        ("model.fc.weight = nn.Parameter(model.fc.weight[1:].detach())", "must be float32"),
        ("model.norm.train()", "'norm' has training=True"),
        ("model.fc.register_forward_hook(print)", "hook on 'fc'"),
        ("model.fc.register_forward_pre_hook(print)", "hook on 'fc'"),
        ("model.fc.register_full_backward_hook(print)", "hook on 'fc'"),
        ("model.train()", "other ops in training mode"),
    ],
)
def test_unsupported_edit_to_loaded_model_raises_error(edit, message):
    x = rushlight.ones(5, 64)
    model = reload(rushlight.jit.trace(create_network(rushlight), x))
    model(x)
    with pytest.raises(RuntimeError, match=message):
        exec(f"{edit}; model(x)", {"model": model, "nn": rushlight.nn, "x": x})


def test_loaded_model_is_freed_without_the_collector():
    model = reload(rushlight.jit.trace(rushlight.nn.Linear(2, 2), rushlight.ones(2)))
    model(rushlight.ones(2))
    weight = weakref.ref(model.weight)
    del model
    assert weight() is None


def test_replacing_one_of_two_tied_weights_raises_error():
    module = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2))
    module[1].weight = module[0].weight
    model = loaded(torch.export.export(module, (torch.ones(2),)))
    model.get_submodule("0").weight = weight = rushlight.nn.Parameter(rushlight.zeros(2, 2))
    with pytest.raises(RuntimeError, match=r"'1\.weight' is tied"):
        model(rushlight.ones(2))
    model.get_submodule("1").weight = weight
    assert_same(model(rushlight.ones(2)), module[1].bias.detach())


@pytest.mark.parametrize("exported_mode", [False, True])
def test_literal_training_flags_do_not_follow_the_mode(exported_mode):
    def forward(self, x):
        always = functional.dropout(x, 1.0, training=True)
        by_default = functional.dropout(x, 1.0)
        never = functional.dropout(x, 1.0, False)
        in_training = functional.dropout(x * 2, 1.0, self.training)
        return always, by_default, never, in_training, self.norm(x)

    module = Function(forward, norm=nn.BatchNorm1d(2, track_running_stats=False))
    x = torch.randn(3, 2, 4)
    model = loaded(torch.export.export(module.train(exported_mode), (x,)))
    assert model.training is exported_mode
    for mode in (False, True, False):
        assert_same(model.train(mode)(to_rushlight(x)), module.train(mode)(x))
        assert reload(model).training is mode


def test_dropout_that_is_always_on_survives_eval():
    class Sampler(rushlight.nn.Module):
        def forward(self, x):
            return rushlight.nn.functional.dropout(x, 1.0, training=True)

    x = rushlight.ones(9)
    for source in (Sampler().eval(), Sampler().forward):
        traced = rushlight.jit.trace(source, x)
        for model in (traced, reload(traced)):
            assert not model.eval()(x).any() and not model.train().eval()(x).any()
    assert not rushlight.jit.trace(Sampler(), x).eval()(x).any()


def save_and_load_trace(module, example):
    rushlight.jit.trace(module, example).save(file := io.BytesIO())
    return rushlight.jit.load(io.BytesIO(file.getvalue()))


@pytest.mark.parametrize("traced_mode", [True, False])
def test_saved_trace_switches_only_flags_that_follow_mode(traced_mode):
    class Net(rushlight.nn.Module):
        def __init__(self):
            super().__init__()
            self.norm = rushlight.nn.BatchNorm1d(2)

        def forward(self, x):
            x = self.norm(x)
            flags = True, False, self.training
            return [rushlight.nn.functional.dropout(x, 1.0, flag) for flag in flags]

    x = rushlight.tensor([[1.0, 2.0], [3.0, 5.0]])
    model = save_and_load_trace(Net().train(traced_mode), x)
    for mode in (True, False, True):
        assert [bool(y.any()) for y in model.train(mode)(x)] == [False, True, not mode]


@pytest.mark.parametrize("traced_mode", [True, False])
@pytest.mark.parametrize("other_result", ["y + 1", "y * 3", "x", "1 / 0"])
def test_saved_trace_with_branch_on_mode_rejects_switch(traced_mode, other_result):
    class Net(rushlight.nn.Module):
        def forward(self, x):
            y = x * 2
            return y * 2 if self.training == traced_mode else eval(other_result)

    model = save_and_load_trace(Net().train(traced_mode), rushlight.ones(2))
    assert model.train(traced_mode)(rushlight.ones(2)).tolist() == [4, 4]
    with pytest.raises(RuntimeError, match="runs other ops in"):
        model.train(not traced_mode)


def test_saved_trace_of_training_transformer_switches_to_eval():
    layer = rushlight.nn.TransformerEncoderLayer(4, 2, 8, batch_first=True)
    x = rushlight.linspace(0, 1, 24).view(3, 2, 4)
    rushlight.testing.assert_close(save_and_load_trace(layer, x).eval()(x), layer.eval()(x))


def test_saved_trace_keeps_dropout_apart_from_its_input():
    class Residual(rushlight.nn.Module):
        def forward(self, x):
            return rushlight.nn.functional.dropout(x, 1.0, self.training) + x

    x = rushlight.ones(2)
    assert reload(rushlight.jit.trace(Residual().eval(), x)).train()(x).tolist() == [1, 1]


def test_ambiguous_use_of_dropout_raises_error():
    module = Function(lambda self, x: self.drop(x) + x, drop=nn.Dropout()).eval()
    with pytest.raises(RuntimeError, match="which uses of 'dropout' come after its dropout"):
        loaded(torch.export.export(module, (torch.ones(2),))).train()


@pytest.mark.parametrize("need_weights", [False, True])
def test_attention_dropout_is_kept_or_raises_error(need_weights):
    module = Function(
        lambda self, x: self.attention(x, x, x, need_weights=need_weights)[0],
        attention=nn.MultiheadAttention(4, 2, dropout=1.0),
    )
    x = torch.randn(3, 4)
    model = loaded(torch.export.export(module, (x,)))
    for mode in (False, True):
        assert_runs_alike(model.train(mode), module.train(mode), x)
    model = loaded(torch.export.export(module.eval(), (x,)))
    with pytest.raises(RuntimeError, match="attention dropout"):
        model.train()
    assert not model.training


def normalize_rms(self, x):
    wide = x.to(torch.float32)
    wide = wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-6)
    return self.weight * wide.to(x.dtype)


def normalize_without_grad(self, x):
    with torch.no_grad():
        scale = x.float().square().sum().rsqrt()
    return (x.float() * scale).to(x.dtype)


HALF_PROGRAMS = {
    "rms_norm": normalize_rms,
    "two_blocks": lambda self, x: normalize_rms(self, x + self.linear(normalize_rms(self, x))),
    "type_as": lambda self, x: (x.float().square() / 1e4).type_as(x),
    "no_grad": normalize_without_grad,
    "input_cast": lambda self, x: self.linear(x.to(self.weight.dtype)),
    "float_result": lambda self, x: x.float().square().sum(),
    "positions": lambda self, x: (
        x * torch.arange(4097, 4101, dtype=torch.float32).sin().to(x.dtype)
    ),
    "constant": lambda self, x: self.linear((x * torch.tensor([1e6] * 4) / 1e8).to(x.dtype)),
    "indexed_write": lambda self, x: torch.zeros(2, 4, dtype=x.dtype).index_copy_(
        0, torch.tensor([1]), x
    ),
    "branch": lambda self, x: torch.cond(
        x.sum() > 0, lambda v: normalize_rms(self, v), lambda v: v + 1, (x,)
    ),
}


@pytest.mark.parametrize("is_decomposed", [False, True])
@pytest.mark.parametrize("name", HALF_PROGRAMS)
def test_half_keeps_explicit_upcasts(name, is_decomposed):
    members = {"weight": nn.Parameter(torch.rand(4)), "linear": nn.Linear(4, 4)}
    module, x = Function(HALF_PROGRAMS[name], **members), torch.tensor([[300.0, -300, 300, 300]])
    program = torch.export.export(module, (x,))
    model = loaded(program.run_decompositions() if is_decomposed else program).half()
    model.save(file := io.BytesIO())
    module, x = copy.deepcopy(module).half(), x.half()
    with torch.no_grad():
        expected = module(x)
        in_torch = torch.export.load(io.BytesIO(file.getvalue())).module()(x)
    # The graph rounds to half precision less often than the module.
    options = {"rtol": 4e-3, "atol": 2e-3, "check_dtype": not is_decomposed}
    assert_same(model(to_rushlight(x)), expected, **options)
    torch.testing.assert_close(in_torch, expected, **options)


def test_half_of_traced_model_keeps_explicit_upcasts():
    class Norm(rushlight.nn.Module):
        def forward(self, x):
            wide = x.to(rushlight.float32)
            return self.weight * (wide * wide.pow(2).mean(-1, keepdim=True).rsqrt()).type_as(x)

    module, x = Norm(), rushlight.tensor([[300.0, -300, 300, 300]])
    module.weight = rushlight.nn.Parameter(rushlight.ones(4))
    traced = rushlight.jit.trace(module, x)
    for model in (reload(traced), traced):
        result = model.half()(x.half())
        assert (result.dtype, result.tolist()) == (rushlight.float16, [[1, -1, 1, 1]])
        assert model.float()(x).dtype is rushlight.float32


def test_moving_a_model_keeps_mixed_dtypes():
    members = {"wide": torch.ones(2), "narrow": torch.ones(2).bfloat16()}
    module, x = Function(lambda self, x: (x * self.wide, self.narrow * 2), **members), torch.ones(2)
    assert_runs_alike(loaded(torch.export.export(module, (x,))).to("cpu"), module, x)
