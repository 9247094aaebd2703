"""Schedules for the learning rate. Call `step` after the optimizer's.

Most scale the current rate, so that several can act on one optimizer. The classes have only
PyTorch's private members, so that no name in a subclass collides with one.
"""

import bisect
import contextlib
import math
import types
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, SupportsFloat

from rushlight._C import Tensor
from rushlight.optim.optimizer import Optimizer


def _check_optimizer(optimizer: Optimizer) -> Optimizer:
    if not isinstance(optimizer, Optimizer):
        raise TypeError(f"a scheduler needs an Optimizer, not {type(optimizer).__name__}")
    return optimizer


def _copy_value(value: Any) -> Any:
    return value.clone() if isinstance(value, Tensor) else value


def _format_param(name: str, optimizer: Optimizer, param: Any) -> list[Any]:
    """Returns one value of the argument `name` for each parameter group."""
    count = len(optimizer.param_groups)
    values = param if isinstance(param, list | tuple) else [param] * count
    if len(values) != count:
        raise ValueError(f"{name} has {len(values)} values, for {count} parameter groups")
    return list(map(_copy_value, values))


def _get_rates(optimizer: Optimizer, key: str = "lr") -> list[float]:
    return [_copy_value(group[key]) for group in optimizer.param_groups]


def _scale_rates(optimizer: Optimizer, factor: float) -> list[float]:
    return [group["lr"] * factor for group in optimizer.param_groups]


def _set_rates(optimizer: Optimizer, rates: Iterable[float]) -> None:
    for group, rate in zip(optimizer.param_groups, rates, strict=True):
        if isinstance(group["lr"], Tensor):
            group["lr"].fill_(float(rate))
        else:
            group["lr"] = rate


@contextlib.contextmanager
def _set_flag(scheduler: "LRScheduler", name: str) -> Iterator[None]:
    setattr(scheduler, name, True)
    try:
        yield
    finally:
        setattr(scheduler, name, False)


def _enable_get_lr_call(scheduler: "LRScheduler") -> contextlib.AbstractContextManager[None]:
    return _set_flag(scheduler, "_get_lr_called_within_step")


class LRScheduler:
    """The base of the schedules. A subclass defines `get_lr`."""

    _get_lr_called_within_step = False
    _is_initial = False  # Whether the current step is the one that the constructor takes.
    _last_lr: list[float]

    def __init__(self, optimizer: Optimizer, last_epoch: int = -1) -> None:
        self.optimizer = _check_optimizer(optimizer)
        for index, group in enumerate(optimizer.param_groups):
            if last_epoch == -1:
                group.setdefault("initial_lr", _copy_value(group["lr"]))
            elif "initial_lr" not in group:
                raise KeyError(f"last_epoch={last_epoch} needs 'initial_lr' in group {index}")
        self.base_lrs = _get_rates(optimizer, "initial_lr")
        self.last_epoch = last_epoch
        self._initial_step()

    def _initial_step(self) -> None:
        self._step_count = 0
        with _set_flag(self, "_is_initial"):
            self.step()

    def get_lr(self) -> list[float]:
        """Each group's rate for step number `last_epoch`."""
        raise NotImplementedError(f"{type(self).__name__} does not define get_lr()")

    def get_last_lr(self) -> list[float]:
        """The rate that the last step gave each parameter group."""
        return self._last_lr

    def step(self, epoch: int | None = None) -> None:
        """Goes to the next step, or to step `epoch` by `_get_closed_form_lr` if there is one."""
        self._step_count += 1
        self._update_lr(epoch)

    def _update_lr(self, epoch: int | None = None) -> None:
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        closed_form = None if epoch is None else getattr(self, "_get_closed_form_lr", None)
        with _enable_get_lr_call(self):
            _set_rates(self.optimizer, (closed_form or self.get_lr)())
        self._last_lr = _get_rates(self.optimizer)

    def state_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "optimizer"}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        vars(self).update(state_dict)


class _LRScheduler(LRScheduler):
    """The base class's former name, which libraries still subclass."""


class LambdaLR(LRScheduler):
    """The starting rate times `lr_lambda(step)`."""

    def __init__(
        self,
        optimizer: Optimizer,
        lr_lambda: Callable[[int], float] | Sequence[Callable[[int], float]],
        last_epoch: int = -1,
    ) -> None:
        self.lr_lambdas = _format_param("lr_lambda", optimizer, lr_lambda)
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        pairs = zip(self.base_lrs, self.lr_lambdas, strict=True)
        return [rate * factor(self.last_epoch) for rate, factor in pairs]

    def state_dict(self) -> dict[str, Any]:
        """Of a callable object it has the attributes, and of a function nothing."""
        saved = [
            None if isinstance(f, types.FunctionType) else dict(vars(f)) for f in self.lr_lambdas
        ]
        return super().state_dict() | {"lr_lambdas": saved}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        for factor, saved in zip(self.lr_lambdas, state_dict["lr_lambdas"], strict=True):
            if saved is not None:
                vars(factor).update(saved)
        super().load_state_dict(state_dict | {"lr_lambdas": self.lr_lambdas})


class StepLR(LRScheduler):
    """Multiplies the rate by `gamma` every `step_size` steps."""

    def __init__(
        self, optimizer: Optimizer, step_size: int, gamma: float = 0.1, last_epoch: int = -1
    ) -> None:
        if not isinstance(step_size, int) or step_size <= 0:
            raise ValueError(f"step_size must be a positive int, but is {step_size!r}")
        self.step_size, self.gamma = step_size, gamma
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        is_due = self.last_epoch != 0 and self.last_epoch % self.step_size == 0
        return _scale_rates(self.optimizer, self.gamma if is_due else 1)

    def _get_closed_form_lr(self) -> list[float]:
        return [rate * self.gamma ** (self.last_epoch // self.step_size) for rate in self.base_lrs]


class MultiStepLR(LRScheduler):
    """Multiplies the rate by `gamma` at each milestone."""

    def __init__(
        self,
        optimizer: Optimizer,
        milestones: Iterable[int],
        gamma: float = 0.1,
        last_epoch: int = -1,
    ) -> None:
        self.milestones, self.gamma = Counter(milestones), gamma
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        return _scale_rates(self.optimizer, self.gamma ** self.milestones.get(self.last_epoch, 0))

    def _get_closed_form_lr(self) -> list[float]:
        count = sum(n for milestone, n in self.milestones.items() if milestone <= self.last_epoch)
        return [rate * self.gamma**count for rate in self.base_lrs]


class ExponentialLR(LRScheduler):
    """Multiplies the rate by `gamma` at every step."""

    def __init__(self, optimizer: Optimizer, gamma: float, last_epoch: int = -1) -> None:
        self.gamma = gamma
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        return _scale_rates(self.optimizer, 1 if self._is_initial else self.gamma)

    def _get_closed_form_lr(self) -> list[float]:
        return [rate * self.gamma**self.last_epoch for rate in self.base_lrs]


class LinearLR(LRScheduler):
    """Scales the rate by a factor that goes from `start_factor` to `end_factor` in even steps."""

    def __init__(
        self,
        optimizer: Optimizer,
        start_factor: float = 1 / 3,
        end_factor: float = 1.0,
        total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:
        if not (0 < start_factor <= 1 and 0 <= end_factor <= 1):
            raise ValueError("start_factor must be above 0, and both factors from 0 to 1")
        self.start_factor, self.end_factor, self.total_iters = start_factor, end_factor, total_iters
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        if self.last_epoch == 0:
            return _scale_rates(self.optimizer, self.start_factor)
        if self._is_initial or self.last_epoch > self.total_iters:
            return _get_rates(self.optimizer)
        current, previous = (_compute_linear_factor(self, self.last_epoch - n) for n in (0, 1))
        return _scale_rates(self.optimizer, current / previous)

    def _get_closed_form_lr(self) -> list[float]:
        factor = _compute_linear_factor(self, min(self.last_epoch, self.total_iters))
        return [rate * factor for rate in self.base_lrs]


def _compute_linear_factor(scheduler: LinearLR, step: int) -> float:
    start, end = scheduler.start_factor, scheduler.end_factor
    return start + (end - start) * step / scheduler.total_iters


def _compute_cosine_factor(progress: float) -> float:
    """Falls from 1 to 0 as `progress` goes from 0 to 1."""
    return (1 + math.cos(math.pi * progress)) / 2


class CosineAnnealingLR(LRScheduler):
    """Follows half a cosine wave, from the starting rate down to `eta_min` at step `T_max`."""

    def __init__(
        self, optimizer: Optimizer, T_max: int, eta_min: float = 0.0, last_epoch: int = -1
    ) -> None:
        self.T_max, self.eta_min = T_max, eta_min
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        rates, minimum = _get_rates(self.optimizer), self.eta_min
        if self._is_initial:
            return rates
        if self._step_count == 1 and self.last_epoch > 0:
            return CosineAnnealingLR._get_closed_form_lr(self)
        current, previous = (
            _compute_cosine_factor((self.last_epoch - n) / self.T_max) for n in (0, 1)
        )
        if (self.last_epoch - 1) % (2 * self.T_max) == self.T_max:  # `previous` is 0.
            pairs = zip(rates, self.base_lrs, strict=True)
            return [rate + (base - minimum) * current for rate, base in pairs]
        return [minimum + (rate - minimum) * current / previous for rate in rates]

    def _get_closed_form_lr(self) -> list[float]:
        factor = _compute_cosine_factor(self.last_epoch / self.T_max)
        return [self.eta_min + (rate - self.eta_min) * factor for rate in self.base_lrs]


class OneCycleLR(LRScheduler):
    """Raises the rate to `max_lr`, then lowers it almost to 0. Momentum does the reverse."""

    def __init__(
        self,
        optimizer: Optimizer,
        max_lr: float | Sequence[float],
        total_steps: int | None = None,
        epochs: int | None = None,
        steps_per_epoch: int | None = None,
        pct_start: float = 0.3,
        anneal_strategy: str = "cos",
        cycle_momentum: bool = True,
        base_momentum: float | Sequence[float] = 0.85,
        max_momentum: float | Sequence[float] = 0.95,
        div_factor: float = 25.0,
        final_div_factor: float = 1e4,
        three_phase: bool = False,
        last_epoch: int = -1,
    ) -> None:
        _check_optimizer(optimizer)
        self.total_steps = (
            (epochs or 0) * (steps_per_epoch or 0) if total_steps is None else total_steps
        )
        if self.total_steps <= 0:
            raise ValueError("give a positive total_steps, or both epochs and steps_per_epoch")
        if not 0 <= pct_start <= 1 or anneal_strategy not in ("cos", "linear"):
            raise ValueError("pct_start must be from 0 to 1, and anneal_strategy 'cos' or 'linear'")
        if cycle_momentum and not {"momentum", "betas"} & optimizer.defaults.keys():
            raise ValueError("cycle_momentum needs an optimizer with momentum or betas")
        if cycle_momentum:
            self.use_beta1 = "betas" in optimizer.defaults
        self._anneal_func_type, self.cycle_momentum = anneal_strategy, cycle_momentum
        start, peak = ("initial_lr", "max_momentum"), ("max_lr", "base_momentum")
        rise = pct_start * self.total_steps - 1
        phases = [(rise, start, peak), *[(2 * rise, peak, start)] * three_phase]
        phases.append((self.total_steps - 1, phases[-1][2], ("min_lr", "max_momentum")))
        self._schedule_phases: list[dict[str, Any]] = [
            {
                "end_step": end,
                "start_lr": a[0],
                "end_lr": b[0],
                "start_momentum": a[1],
                "end_momentum": b[1],
            }
            for end, a, b in phases
        ]
        limits = {"max_lr": max_lr} | (
            {"base_momentum": base_momentum, "max_momentum": max_momentum} if cycle_momentum else {}
        )
        if last_epoch == -1:
            for name, limit in limits.items():
                for group, value in zip(
                    optimizer.param_groups, _format_param(name, optimizer, limit), strict=True
                ):
                    group[name] = value
            for group in optimizer.param_groups:
                group["initial_lr"] = group["max_lr"] / div_factor
                group["min_lr"] = group["initial_lr"] / final_div_factor
        super().__init__(optimizer, last_epoch)

    def _anneal_func(self, start: float, end: float, pct: float) -> float:
        anneal = self._annealing_cos if self._anneal_func_type == "cos" else self._annealing_linear
        return anneal(start, end, pct)

    @staticmethod
    def _annealing_cos(start: float, end: float, pct: float) -> float:
        return end + (start - end) * _compute_cosine_factor(pct)

    @staticmethod
    def _annealing_linear(start: float, end: float, pct: float) -> float:
        return end + (start - end) * (1 - pct)

    def get_lr(self) -> list[float]:
        if self.last_epoch > self.total_steps:
            raise ValueError(
                f"stepped {self.last_epoch} times, but total_steps is {self.total_steps}"
            )
        start_step = 0
        for phase in self._schedule_phases:
            if self.last_epoch <= phase["end_step"] or phase is self._schedule_phases[-1]:
                break
            start_step = phase["end_step"]
        progress = (self.last_epoch - start_step) / (phase["end_step"] - start_step)

        def anneal_setting(group: dict[str, Any], name: str) -> float:
            start, end = group[phase[f"start_{name}"]], group[phase[f"end_{name}"]]
            return self._anneal_func(start, end, progress)

        for group in self.optimizer.param_groups if self.cycle_momentum else ():
            if self.use_beta1:
                group["betas"] = anneal_setting(group, "momentum"), *group["betas"][1:]
            else:
                group["momentum"] = anneal_setting(group, "momentum")
        return [anneal_setting(group, "lr") for group in self.optimizer.param_groups]


class SequentialLR(LRScheduler):
    """Follows each scheduler in turn, from its start, and switches at the milestones."""

    def __init__(
        self,
        optimizer: Optimizer,
        schedulers: Sequence[LRScheduler],
        milestones: Sequence[int],
        last_epoch: int = -1,
    ) -> None:
        for index, scheduler in enumerate(schedulers):
            if not hasattr(scheduler, "optimizer"):
                raise TypeError(f"schedulers[{index}] has no attribute 'optimizer'")
            if scheduler.optimizer != optimizer or isinstance(scheduler, ReduceLROnPlateau):
                raise ValueError(f"schedulers[{index}] must use this optimizer and need no metric")
        if len(milestones) != len(schedulers) - 1:
            raise ValueError(
                f"expected one more scheduler than the {len(milestones)} milestones, "
                f"but got {len(schedulers)}"
            )
        self.optimizer, self.last_epoch = optimizer, last_epoch + 1
        self._schedulers, self._milestones = list(schedulers), list(milestones)
        _set_rates(optimizer, _get_rates(optimizer, "initial_lr"))
        self.recursive_undo()
        first = schedulers[bisect.bisect_right(milestones, 0)]
        first._initial_step()
        self._last_lr = first.get_last_lr()

    def recursive_undo(self, sched: Any = None) -> None:
        """Takes back the step that each contained scheduler took in its constructor."""
        scheduler = self if sched is None else sched
        if hasattr(scheduler, "_schedulers"):
            for child in scheduler._schedulers:
                self.recursive_undo(child)
        elif hasattr(scheduler, "last_epoch"):
            scheduler.last_epoch -= 1

    def step(self) -> None:  # type: ignore[override]
        self.last_epoch += 1
        index = bisect.bisect_right(self._milestones, self.last_epoch)
        scheduler = self._schedulers[index]
        if index > 0 and self.last_epoch in self._milestones:
            scheduler._update_lr(0)
        else:
            scheduler.step()
        self._last_lr = scheduler.get_last_lr()

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"_schedulers": [s.state_dict() for s in self._schedulers]}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        for scheduler, saved in zip(self._schedulers, state_dict["_schedulers"], strict=True):
            scheduler.load_state_dict(saved)
        super().load_state_dict(state_dict | {"_schedulers": self._schedulers})


class ReduceLROnPlateau(LRScheduler):
    """Multiplies the rate by `factor` when a metric has not improved for over `patience` steps."""

    def __init__(
        self,
        optimizer: Optimizer,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: float | Sequence[float] = 0,
        eps: float = 1e-8,
    ) -> None:
        if factor >= 1:
            raise ValueError(f"factor must be below 1, but is {factor}")
        self.optimizer = _check_optimizer(optimizer)
        self.factor, self.patience, self.cooldown, self.eps = factor, patience, cooldown, eps
        self.min_lrs = _format_param("min_lr", optimizer, min_lr)
        self.default_min_lr = None if isinstance(min_lr, list | tuple) else min_lr
        self.last_epoch, self._last_lr = 0, _get_rates(optimizer)
        self._init_is_better(mode, threshold, threshold_mode)
        self._reset()

    def _init_is_better(self, mode: str, threshold: float, threshold_mode: str) -> None:
        if mode not in ("min", "max"):
            raise ValueError(f"mode must be 'min' or 'max', not {mode!r}")
        if threshold_mode not in ("rel", "abs"):
            raise ValueError(f"threshold_mode must be 'rel' or 'abs', not {threshold_mode!r}")
        self.mode, self.threshold, self.threshold_mode = mode, threshold, threshold_mode
        self.mode_worse = math.inf if mode == "min" else -math.inf

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict)
        self._init_is_better(self.mode, self.threshold, self.threshold_mode)

    def _reset(self) -> None:
        self.best = self.mode_worse
        self.cooldown_counter = self.num_bad_epochs = 0

    @property
    def in_cooldown(self) -> bool:
        return self.cooldown_counter > 0

    def _is_better(self, a: float, best: float) -> bool:
        margin = -self.threshold if self.mode == "min" else self.threshold
        limit = best * (1 + margin) if self.threshold_mode == "rel" else best + margin
        return a < limit if self.mode == "min" else a > limit

    def _reduce_lr(self, epoch: int) -> None:
        groups = self.optimizer.param_groups
        if len(self.min_lrs) != len(groups):
            if self.default_min_lr is None:
                raise RuntimeError(
                    f"min_lrs has {len(self.min_lrs)} values, for {len(groups)} parameter groups"
                )
            self.min_lrs = [self.default_min_lr] * len(groups)
        rates = _get_rates(self.optimizer)
        for index, minimum in enumerate(self.min_lrs):
            reduced = max(float(rates[index]) * self.factor, minimum)
            if rates[index] - reduced > self.eps:
                rates[index] = reduced
        _set_rates(self.optimizer, rates)

    def step(self, metrics: SupportsFloat, epoch: int | None = None) -> None:  # type: ignore[override]
        metric = float(metrics)
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        self.num_bad_epochs += 1
        if self._is_better(metric, self.best):
            self.best, self.num_bad_epochs = metric, 0
        if self.in_cooldown:
            self.cooldown_counter, self.num_bad_epochs = self.cooldown_counter - 1, 0
        if self.num_bad_epochs > self.patience:
            self._reduce_lr(self.last_epoch)
            self.cooldown_counter, self.num_bad_epochs = self.cooldown, 0
        self._last_lr = _get_rates(self.optimizer)
