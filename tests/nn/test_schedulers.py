import pytest
import torch

import rushlight
from nn.both import agrees_with_pytorch

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SCHEDULERS = [
    *("StepLR(o, 3, 0.5)", "MultiStepLR(o, [2, 2, 7])", "ExponentialLR(o, 0.9)"),
    *("LinearLR(o, 0.2, 0.8, 6)", "CosineAnnealingLR(o, 5, 0.01)"),
    *("LambdaLR(o, [lambda n: 1 / (n + 1), lambda n: n])", "OneCycleLR(o, [1.0, 2.0], 14)"),
    "OneCycleLR(o, 1.0, epochs=2, steps_per_epoch=7, anneal_strategy='linear', three_phase=True)",
    "SequentialLR(o, [LinearLR(o, 0.1, total_iters=3), CosineAnnealingLR(o, 9)], [3])",
    "ReduceLROnPlateau(o, patience=1, cooldown=2, min_lr=[0, 0.01])",
    "ReduceLROnPlateau(o, 'max', 0.5, 0, 1.5, 'abs')",
]


def make(library, scheduler, optimiser="SGD"):
    groups = [{"params": library.ones(1, requires_grad=True), "lr": rate} for rate in (0.1, 0.5)]
    optimizer = getattr(library.optim, optimiser)(groups)
    return eval(scheduler, vars(library.optim.lr_scheduler) | {"o": optimizer})


def follow(scheduler, steps):
    settings = []
    for step in steps:
        scheduler.step(*[abs(step - 3.0)] * ("Plateau" in type(scheduler).__name__))
        settings += scheduler.get_last_lr()
        for group in scheduler.optimizer.param_groups:
            settings += [group["lr"], group.get("momentum", 0), *group.get("betas", ())]
    return list(map(float, settings))


@pytest.mark.parametrize("optimiser", ["SGD", "Adam"])
@pytest.mark.parametrize("scheduler", SCHEDULERS)
@agrees_with_pytorch
def test_rates(torch, scheduler, optimiser):
    made = make(torch, scheduler, optimiser)
    return made.get_last_lr(), follow(made, range(13))


@pytest.mark.parametrize("scheduler", SCHEDULERS)
@pytest.mark.parametrize(
    "libraries", [(rushlight, rushlight), (rushlight, torch), (torch, rushlight)]
)
def test_a_schedule_resumes_in_either_library(scheduler, libraries):
    original, resumed = (make(library, scheduler) for library in libraries)
    follow(original, range(5))
    resumed.optimizer.load_state_dict(original.optimizer.state_dict())
    resumed.load_state_dict(original.state_dict())
    assert follow(resumed, range(5, 13)) == pytest.approx(follow(original, range(5, 13)), rel=1e-9)
