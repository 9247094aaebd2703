import pytest
import torch
from torch.utils._pytree import tree_map

import rushlight
from mirror import Copier, to_torch
from nn.both import agrees_with_pytorch, small_network
from registry.oracle import assert_same

OPTIMISERS = [
    "SGD(p, lr=0.1)",
    "SGD(p, lr=0.1, momentum=0.9, dampening=0.3, weight_decay=0.01)",
    "SGD(p, lr=0.05, momentum=0.8, nesterov=True, maximize=True)",
    "Adam(p)",
    "Adam(p, lr=0.05, betas=(0.7, 0.8), eps=1e-3, weight_decay=0.1, amsgrad=True)",
    "AdamW(p, lr=0.05)",
    "AdamW(p, lr=0.05, weight_decay=0.3, maximize=True)",
    "RMSprop(p, lr=0.001)",
    "RMSprop(p, 0.01, 0.9, 1e-3, weight_decay=0.1, momentum=0.5, centered=True, maximize=True)",
    "Adagrad(p, 0.1, lr_decay=0.1, weight_decay=0.1, initial_accumulator_value=0.2)",
]


def make(library, optimiser, parameters):
    return eval(optimiser, vars(library.optim) | {"p": parameters})


def learner(library, optimiser):
    model = small_network(library).double()
    groups = [{"params": model[1].parameters()}, {"params": model[3].weight, "lr": 0.02}]
    return model, make(library, optimiser, groups)


def train(library, model, optimizer, steps):
    library.manual_seed(1)
    for _ in range(steps):
        optimizer.zero_grad()
        images, labels = library.rand(8, 2, 3).double(), library.randint(3, (8,))
        library.nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()
        optimizer.param_groups[0]["lr"] *= 0.9


@pytest.mark.parametrize("optimiser", OPTIMISERS)
@agrees_with_pytorch
def test_training_follows_the_same_path(torch, optimiser):
    model, optimizer = learner(torch, optimiser)
    model.load_state_dict({k: torch.rand(v.shape) - 0.5 for k, v in model.state_dict().items()})
    train(torch, model, optimizer, 8)
    return model.state_dict(), optimizer.state_dict()["state"]


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize("optimiser", OPTIMISERS)
@agrees_with_pytorch
def test_strided_frozen_and_closure(torch, optimiser, dtype):
    used = torch.nn.Parameter(torch.randn(5, 37, dtype=getattr(torch, dtype)).t())
    unused = torch.nn.Parameter(torch.ones(2))
    optimizer = make(torch, optimiser, [used, unused])

    def closure():
        optimizer.zero_grad(set_to_none=False)
        loss = (used - 1).abs().square().mean()
        loss.backward()
        return loss

    with torch.no_grad():
        losses = [optimizer.step(closure) for _ in range(3)]
    return losses, used, unused, len(optimizer.state), torch.is_grad_enabled()


@pytest.mark.parametrize("optimiser", OPTIMISERS)
@pytest.mark.parametrize(
    ("source", "target"),
    [(rushlight, rushlight), (rushlight, torch), (torch, rushlight)],
    ids=lambda library: library.__name__,
)
def test_a_run_resumes_in_either_library(optimiser, source, target):
    model, optimizer = learner(source, optimiser)
    train(source, model, optimizer, 3)
    states = model.state_dict(), optimizer.state_dict()
    states = tree_map(lambda value: Copier(target)(to_torch(value)), states)
    resumed, resumed_optimizer = learner(target, optimiser)
    resumed.load_state_dict(states[0])
    resumed_optimizer.load_state_dict(states[1])
    train(source, model, optimizer, 3)
    train(target, resumed, resumed_optimizer, 3)
    assert_same(list(resumed.parameters()), list(model.parameters()))


@pytest.mark.parametrize(
    "call",
    [
        *("SGD([])", "SGD(p[0])", "SGD([3])", "SGD([p[0] * 2])", "SGD(p, lr=-1)"),
        *("SGD(p, nesterov=True)", "Adam(p, betas=(0.9, 1.0))", "Adam(p, eps=-1)"),
        *("Adam([{'params': p}, {'params': p}])", "Adam([{'params': set(p)}])"),
        "Adam(p).load_state_dict(Adam(p[:1]).state_dict())",
    ],
)
@agrees_with_pytorch
def test_misuse_raises(torch, call):
    with pytest.raises((TypeError, ValueError)) as raised:
        make(torch, call, list(small_network(torch).parameters()))
    return raised.type.__name__


def test_a_step_invalidates_the_graph_that_used_the_old_values():
    parameter = rushlight.nn.Parameter(rushlight.ones(2))
    loss = (parameter * parameter).sum()
    loss.backward(retain_graph=True)
    rushlight.optim.Adam([parameter]).step()
    with pytest.raises(RuntimeError, match="modified"):
        loss.backward()


@pytest.mark.parametrize("dtype", [rushlight.float16, rushlight.bfloat16])
@pytest.mark.parametrize(
    ("name", "options"), [("SGD", {"momentum": 0.5}), ("Adam", {"amsgrad": True})]
)
def test_a_step_in_half_precision_is_one_in_float32_rounded(name, options, dtype):
    def stepped(start, grad):
        start.grad = grad
        optimiser = getattr(rushlight.optim, name)([start], lr=0.25, **options)
        optimiser.step()
        state = optimiser.state[start]
        return [t.to(dtype) for t in (start, grad, *(state[k] for k in state if k != "step"))]

    start, grad = rushlight.randn(2, 20_011).to(dtype)
    expected = stepped(start.float(), grad.float())
    assert all(map(rushlight.equal, stepped(start.clone(), grad.clone()), expected))
