"""The members of optimizers and schedulers that libraries read, write and override."""

import collections
import copy
import importlib
import io
import pickle

import pytest

import rushlight
from nn.both import agrees_with_pytorch
from nn.test_optimisers import OPTIMISERS
from nn.test_optimisers import make as create_optimizer
from nn.test_schedulers import SCHEDULERS, follow
from nn.test_schedulers import make as create_scheduler

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")


def create_parameter(torch):
    parameter = torch.nn.Parameter(torch.tensor([1.0, -3.0]))
    parameter.grad = torch.tensor([0.1, 0.2])
    return parameter


def describe_optimizer(optimizer):
    state = optimizer.state_dict()
    groups = [dict(sorted(group.items())) for group in state["param_groups"]]
    return state["state"], groups, [group["params"] for group in optimizer.param_groups]


@pytest.mark.parametrize(
    "statement",
    [
        "group['lr'] = 0.5",
        "group['params'].append(create_parameter(torch))",
        "o.param_groups[0] = group | {'lr': 0.5}",
        "o.defaults['lr'] = 0.5; o.add_param_group({'params': create_parameter(torch)})",
        "group['lr'] = torch.tensor(0.5)",
        "group['lr'] = torch.tensor([0.5])",
        "'step' in o.state.get(w, ()) and o.state[w]['step'].add_(5)",
        "'step' in o.state.get(w, ()) and o.state[w].update(step=torch.tensor(7))",
        "'momentum_buffer' in o.state.get(w, ()) and o.state[w].update(momentum_buffer=None)",
        "o.state = collections.defaultdict(dict)",
        "o = copy.deepcopy(o); o.param_groups[0]['params'][0].grad = w.grad",
        "o = pickle.loads(pickle.dumps(o)); o.param_groups[0]['params'][0].grad = w.grad",
        "s = o.state_dict(); o.step(); o.load_state_dict(s)",
        "s = o.state_dict(); group['added'] = 1; o.load_state_dict(s)",
        "s = o.state_dict(); del s['param_groups'][0]['maximize']; o.load_state_dict(s)",
        "o._update = o._saved = o._parameters = None; o.load_state_dict(o.state_dict())",
    ],
)
@pytest.mark.parametrize("source", OPTIMISERS[1::2])
@agrees_with_pytorch
def test_edit_takes_effect_in_next_step(torch, source, statement):
    parameter = create_parameter(torch)
    group = {"params": [parameter]}
    optimizer = create_optimizer(torch, source, [group])
    optimizer.step()
    names = {"torch": torch, "o": optimizer, "group": group, "w": parameter}
    names["create_parameter"] = create_parameter
    exec(statement, {"collections": collections, "pickle": pickle, "copy": copy}, names)
    names["o"].step()
    return describe_optimizer(names["o"])


@agrees_with_pytorch
def test_adamw_stays_decoupled_after_loading_adam_state(torch):
    parameter = create_parameter(torch)
    adam = torch.optim.Adam([parameter], lr=0.1, weight_decay=0.5)
    adam.step()
    adamw = torch.optim.AdamW([parameter])
    adamw.load_state_dict(adam.state_dict())
    adamw.step()
    return describe_optimizer(adamw), adamw.state[parameter]["step"].item()


@agrees_with_pytorch
def test_old_state_formats_load(torch):
    parameter = create_parameter(torch)
    adam, sgd = torch.optim.Adam([parameter]), torch.optim.SGD([parameter], 0.1, 0.9, 0.5)
    moments = {"step": 3, "exp_avg": torch.ones(2), "exp_avg_sq": torch.ones(2)}
    for optimizer, state in ((adam, moments), (sgd, {"momentum_buffer": None})):
        optimizer.load_state_dict(optimizer.state_dict() | {"state": {0: state}})
        optimizer.step()
    return describe_optimizer(adam), describe_optimizer(sgd)


@agrees_with_pytorch
def test_custom_optimizer_runs_hooks_and_setstate(torch):
    module, events = importlib.import_module(f"{torch.__name__}.optim.optimizer"), []

    class Custom(torch.optim.Optimizer):
        def __init__(self, params, lr=module.required):
            super().__init__(params, {"lr": lr})

        def __setstate__(self, state):
            events.append(sorted(state))
            super().__setstate__(state)

        def step(self, scale=1):
            events.append(f"step {scale}")
            self.state["count"] = 1
            history = [torch.ones(1, dtype=torch.float64)]
            self.state[parameter] = {"history": history, "nested": {"step": torch.tensor(1)}}
            return scale

    def create_hook(label):
        return lambda *args: events.append(f"{label} {len(args)}")

    parameter = create_parameter(torch)
    with pytest.raises(ValueError):
        Custom([parameter])
    optimizer = Custom([("weight", parameter)], 0.1)
    optimizer.register_step_pre_hook(lambda _, args, kwargs: (args, {"scale": 2}))
    for event in ("step", "state_dict", "load_state_dict"):
        for time in ("pre", "post"):
            getattr(optimizer, f"register_{event}_{time}_hook")(create_hook(f"{event} {time}"))
    optimizer.register_state_dict_post_hook(lambda _, state: state | {"a": 1}, prepend=True)
    optimizer.register_load_state_dict_pre_hook(lambda _, state: events.append(state.pop("a")))
    with (
        module.register_optimizer_step_pre_hook(create_hook("global pre")),
        module.register_optimizer_step_post_hook(create_hook("global post")),
    ):
        result = optimizer.step()
    optimizer.load_state_dict(optimizer.state_dict())
    return result, events, optimizer.state_dict(), repr(optimizer)


@agrees_with_pytorch
def test_wrapper_without_base_constructor_is_scheduled(torch):
    class Wrapper(torch.optim.Optimizer):
        def __init__(self, inner):
            self.inner, self.param_groups, self.defaults = inner, inner.param_groups, inner.defaults

        def step(self):
            self.inner.step()

    parameter = create_parameter(torch)
    wrapper = Wrapper(torch.optim.SGD([parameter], 1.0))
    scheduler = torch.optim.lr_scheduler.ExponentialLR(wrapper, 0.5)
    for _ in range(2):
        wrapper.step()
        scheduler.step()
    wrapper.zero_grad()
    return parameter, parameter.grad


@pytest.mark.parametrize("option", ["capturable", "differentiable"])
def test_unsupported_option_raises(option):
    with pytest.raises(NotImplementedError, match=option):
        rushlight.optim.AdamW([create_parameter(rushlight)], **{option: True})


def test_init_group_override_raises_unless_step_is_overridden():
    class Initializing(rushlight.optim.AdamW):
        def _init_group(self, *args): ...

    class Stepping(Initializing):
        def step(self):
            return "stepped"

    assert Stepping([create_parameter(rushlight)]).step() == "stepped"
    with pytest.raises(NotImplementedError, match="_init_group"):
        Initializing([create_parameter(rushlight)])


def test_step_count_that_is_not_a_tensor_raises():
    parameter = create_parameter(rushlight)
    optimizer = rushlight.optim.Adam([parameter])
    optimizer.state[parameter]["step"] = 1
    with pytest.raises(TypeError, match=r"state\['step'\] must be a Tensor"):
        optimizer.step()
    assert rushlight.is_grad_enabled()


@pytest.mark.parametrize("source", [s for s in SCHEDULERS if not s.startswith(("Seq", "Reduce"))])
@agrees_with_pytorch
def test_scheduler_steps_to_epoch(torch, source):
    scheduler, rates = create_scheduler(torch, source), []
    for epoch in (5, None, 2, 0, None, 9, None):
        scheduler.step(epoch)
        rates += map(float, scheduler.get_last_lr())
    return rates, scheduler.last_epoch, scheduler._step_count


@pytest.mark.parametrize("source", SCHEDULERS)
@agrees_with_pytorch
def test_scheduler_state_survives_checkpoint(torch, source):
    scheduler, resumed, file = *(create_scheduler(torch, source) for _ in range(2)), io.BytesIO()
    follow(scheduler, range(4))
    torch.save([scheduler.optimizer.state_dict(), scheduler.state_dict()], file)
    states = torch.load(io.BytesIO(file.getvalue()))
    resumed.optimizer.load_state_dict(states[0])
    resumed.load_state_dict(states[1])
    return sorted(states[1]), follow(resumed, range(4, 9))


@pytest.mark.parametrize("source", SCHEDULERS)
@agrees_with_pytorch
def test_scheduler_updates_tensor_rate_in_place(torch, source):
    rates = [torch.tensor(rate, dtype=torch.float64) for rate in (0.1, 0.5)]
    optimizer = torch.optim.SGD([{"params": create_parameter(torch), "lr": r} for r in rates])
    scheduler = eval(source, vars(torch.optim.lr_scheduler) | {"o": optimizer})
    return follow(scheduler, range(9)), rates, scheduler.get_last_lr()


@pytest.mark.parametrize(
    "source",
    [
        "SequentialLR(o, [StepLR(o, 2), ExponentialLR(o, 0.5), LinearLR(o)], [3, 6])",
        "SequentialLR(o, [LinearLR(o), LambdaLR(o, lambda n: n + 2)], [0])",
        "SequentialLR(o, [LinearLR(o), ExponentialLR(o, 0.5), StepLR(o, 1)], [2, 2])",
        "SequentialLR(o, [LinearLR(o), OneCycleLR(o, 1.0, 20)], [3])",
        "SequentialLR(o, [LinearLR(o), MultiStepLR(o, [0, 2])], [3], last_epoch=1)",
        "StepLR(o, 2) and StepLR(o, 2, last_epoch=3)",
        "StepLR(o, 2) and CosineAnnealingLR(o, 7, last_epoch=3)",
        "StepLR(o, 2) and LinearLR(o, last_epoch=1)",
        "StepLR(o, 2) and ExponentialLR(o, 0.5, last_epoch=1)",
    ],
)
@agrees_with_pytorch
def test_combined_and_resumed_schedules(torch, source):
    scheduler = create_scheduler(torch, source)
    return list(map(float, scheduler.get_last_lr())), follow(scheduler, range(9))


@agrees_with_pytorch
def test_scheduler_subclass_sees_private_flags(torch):
    schedulers, flags = torch.optim.lr_scheduler, []

    class Warmup(schedulers._LRScheduler):
        _rates = _start = _set_rates = _scaled = None

        def get_lr(self):
            flags.append((self._is_initial, self._get_lr_called_within_step, self._step_count))
            return [rate * self.last_epoch for rate in self.base_lrs]

    scheduler = Warmup(torch.optim.SGD([create_parameter(torch)], 0.5))
    scheduler.step()
    return scheduler.get_lr(), scheduler._last_lr, flags


@agrees_with_pytorch
def test_plateau_scheduler_reduces_added_group(torch):
    optimizer = torch.optim.SGD([create_parameter(torch)], 1.0)
    schedulers = [
        torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, patience=0, min_lr=min_lr)
        for min_lr in (0.05, [0.05])
    ]
    optimizer.add_param_group({"params": [create_parameter(torch)]})
    for epoch in (None, 7, None):
        schedulers[0].step(1.0, epoch)
    schedulers[1].step(1.0)
    with pytest.raises(RuntimeError):
        schedulers[1].step(1.0)
    return schedulers[0].get_last_lr(), schedulers[0].last_epoch
