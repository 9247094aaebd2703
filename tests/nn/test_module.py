import copy
import pickle
import subprocess
import sys
from collections import OrderedDict

import pytest

import rushlight
from nn.both import agrees_with_pytorch, small_network


def tangle(torch):
    """A model with shared, absent and non-persistent members."""
    model = torch.nn.Module()
    model.scale = torch.nn.Parameter(torch.randn(2))
    model.first = torch.nn.Linear(2, 2)
    model.layers = torch.nn.ModuleList([torch.nn.Linear(2, 2), model.first])
    model.layers[0].weight = model.first.weight
    model.register_buffer("count", torch.tensor(3))
    model.register_buffer("cache", torch.randn(2), persistent=False)
    model.total = torch.nn.Buffer(torch.ones(2))
    model.scratch = torch.nn.Buffer(torch.zeros(2), persistent=False)
    model.register_parameter("absent", None)
    model.plain = torch.ones(1)
    return model


def described(model):
    return (
        list(model.named_parameters()),
        list(model.named_parameters("p", remove_duplicate=False)),
        list(model.parameters(recurse=False)),
        list(model.named_buffers()),
        [name for name, _ in model.named_modules()],
        [name for name, _ in model.named_children()],
        model.state_dict(),
    )


@agrees_with_pytorch
def test_members_are_found_in_order(torch):
    return described(tangle(torch))


@agrees_with_pytorch
def test_a_conversion_that_changes_nothing_keeps_every_tensor(torch):
    model = small_network(torch)
    loss = model(torch.ones(1, 6)).sum()
    model.to(torch.float32).cpu()
    loss.backward()
    return [parameter.grad for parameter in model.float().parameters()]


def test_permission_for_coarser_products_changes_no_result():
    x = rushlight.randn(50, 50)
    exact = x @ x
    rushlight.set_float32_matmul_precision("medium")
    assert rushlight.get_float32_matmul_precision() == "medium"
    assert rushlight.equal(x @ x, exact)
    rushlight.set_float32_matmul_precision("highest")
    with pytest.raises(ValueError, match="'low' is not"):
        rushlight.set_float32_matmul_precision("low")


@agrees_with_pytorch
def test_members_can_be_replaced_and_removed(torch):
    model = tangle(torch)
    model.count = model.count + 1
    model.plain = torch.nn.Parameter(model.plain)
    model.cache = torch.nn.Linear(1, 1)
    model.scale = None
    del model.first
    return described(model), model.count, model.scale, hasattr(model, "first")


@pytest.mark.parametrize(
    "statement",
    [
        "model.scale = torch.ones(2)",
        "model.scale = torch.nn.ReLU()",
        "model.first = 3",
        "model.count = 3",
        "model.register_buffer('scale', torch.ones(1))",
        "model.register_buffer('a.b', torch.ones(1))",
        "model.register_parameter('', None)",
        "model.add_module('train', torch.nn.ReLU())",
        "model.missing",
        "model(1)",
        "model.train('yes')",
        "model.to(torch.int64)",
        "model.layers[2]",
        "model.load_state_dict([])",
        "model.load_state_dict({})",
        "torch.nn.Module.__new__(torch.nn.Module).layer = model",
        "torch.nn.Sequential([model])",
    ],
)
@agrees_with_pytorch
def test_misuse_raises(torch, statement):
    with pytest.raises(Exception) as raised:
        exec(statement, {"torch": torch, "model": tangle(torch)})
    return raised.type.__name__


@agrees_with_pytorch
def test_loading_a_state(torch):
    model, state = tangle(torch), tangle(torch).state_dict()
    del state["scale"]
    missing, unexpected = model.load_state_dict(state | {"extra": torch.ones(1)}, strict=False)
    return missing, unexpected, model.state_dict()


def test_a_state_that_does_not_fit_changes_nothing():
    model = small_network(rushlight)
    before = copy.deepcopy(model.state_dict())
    state = small_network(rushlight).state_dict() | {"3.weight": rushlight.zeros(1, 20)}
    with pytest.raises(RuntimeError, match=r"size mismatch for 3.weight: \[1, 20\].*\[3, 20\]"):
        model.load_state_dict(state)
    assert all(tensor.equal(before[name]) for name, tensor in model.state_dict().items())


@pytest.mark.parametrize("method", ["double()", "half()", "to(torch.float64)", "to('cpu')"])
@agrees_with_pytorch
def test_conversion_keeps_parameters_and_integers(torch, method):
    model = tangle(torch)
    scale = model.scale
    scale.sum().backward()
    assert eval(f"model.{method}") is model
    assert model.scale is scale
    return described(model), scale.grad, model.cache, scale.requires_grad


@agrees_with_pytorch
def test_modes_and_gradients(torch):
    model, visited = small_network(torch), []
    model.eval().apply(lambda module: visited.append((type(module).__name__, module.training)))
    model[3].requires_grad_(False)
    model(torch.randn(2, 6)).sum().backward()
    model.zero_grad(set_to_none=False)
    zeroed = [parameter.grad for parameter in model.parameters()]
    model.zero_grad()
    return visited, zeroed, [parameter.grad for parameter in model.parameters()]


@agrees_with_pytorch
def test_containers(torch):
    nn = torch.nn
    named = nn.Sequential(OrderedDict(a=nn.Linear(2, 3), b=nn.ReLU())).append(nn.Linear(3, 1))
    named[-2] = nn.Tanh()
    listed = nn.ModuleList(named)[1:]
    return repr(named), repr(named[1:]), repr(named.a), len(named), listed.state_dict()


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
@agrees_with_pytorch
def test_a_copy_is_independent_and_keeps_its_ties(torch, duplicate):
    model = tangle(torch)
    other = duplicate(model)
    torch.nn.init.zeros_(other.first.weight)
    return described(model), described(other), isinstance(other.scale, torch.nn.Parameter)


@agrees_with_pytorch
def test_a_parameter_shares_memory_and_gives_plain_results(torch):
    data = torch.ones(2)
    parameter = torch.nn.Parameter(data)
    data += 1
    return repr(parameter), type(parameter * 2) is torch.Tensor, torch.nn.Parameter()


def test_nn_and_optim_are_imported_on_first_use():
    program = (
        "import sys, rushlight\n"
        "assert not {'rushlight.nn', 'rushlight.optim', 'numpy'} & set(sys.modules)\n"
        "rushlight.optim.SGD(rushlight.nn.Linear(1, 1).parameters())"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@agrees_with_pytorch
def test_editing_containers(torch):
    nn = torch.nn
    model = nn.Module()
    model.layers = nn.ModuleList(nn.Linear(2, 2) for _ in range(3))
    model.layers.insert(1, nn.ReLU())
    model.layers += [model.layers.pop(0)]
    model.chain = nn.Sequential(nn.Tanh(), nn.Linear(1, 1)) + nn.Sequential(nn.Linear(1, 2))
    del model.chain[0]
    model.named = nn.ModuleDict({"b": nn.Linear(1, 1), "a": nn.Linear(1, 2), "c": nn.ReLU()})
    del model.named["c"]
    shown = repr(model)
    model.listed = nn.ParameterList([torch.ones(1)]).append(nn.Parameter(torch.zeros(2)))
    model.keyed = nn.ParameterDict({"z": torch.ones(1), "y": torch.ones(2)})
    found = model.get_parameter("named.a.bias"), model.listed[-1], model.keyed["y"]
    return shown, model.state_dict(), list(model.named), "a" in model.named, found


@agrees_with_pytorch
def test_forward_hooks(torch):
    layer, x, seen = torch.nn.Linear(2, 2), torch.ones(2), []
    layer.register_forward_pre_hook(lambda _, args: args[0] * 2)
    layer.register_forward_pre_hook(
        lambda _, a, k: ((a[0] + 1,), k), prepend=True, with_kwargs=True
    )
    layer.register_forward_hook(lambda _, args, y: seen.append(y), always_call=True)
    with layer.register_forward_hook(lambda _, args, y: y + args[0]):
        results = [layer(x), copy.deepcopy(layer)(x)]
    with pytest.raises(RuntimeError):
        layer(torch.ones(3))
    return results, layer(x), seen


@pytest.mark.filterwarnings("ignore:Full backward hook")
@agrees_with_pytorch
def test_backward_hooks(torch):
    model, seen = small_network(torch), []
    model[1].register_full_backward_hook(lambda _, inputs, outputs: seen.append((inputs, outputs)))
    model[2].register_full_backward_hook(lambda _, inputs, outputs: (inputs[0] * 3,))
    model[3].register_full_backward_pre_hook(lambda _, outputs: (outputs[0] + 1,))
    model(torch.randn(2, 6)).sum().backward()
    return seen, [parameter.grad for parameter in model.parameters()]


@agrees_with_pytorch
def test_state_hooks(torch):
    def rename(old, new):
        return lambda _, state, prefix, *rest: state.update({prefix + new: state.pop(prefix + old)})

    model = small_network(torch)
    model[1].register_state_dict_post_hook(rename("bias", "offset"))
    model[1].register_load_state_dict_pre_hook(rename("offset", "bias"))
    model.register_load_state_dict_post_hook(lambda _, keys: keys.missing_keys.clear())
    state = {key: value + 1 for key, value in model.state_dict().items() if key != "3.weight"}
    return repr(model.load_state_dict(state)), model.state_dict()
