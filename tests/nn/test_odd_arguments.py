"""The layers' ops, with a sample's arguments changed at random. A crash ends the test run."""

import contextlib
import random

import rushlight
from registry.cases import cases_of
from registry.oracle import REFUSALS, call, each_op
from registry.samples import REGISTRY

SECTIONS = list(dict.fromkeys(op.section for op in REGISTRY.ops))
LAYER_SECTIONS = SECTIONS[SECTIONS.index("Neural networks") : SECTIONS.index("Optimiser steps") + 1]
DTYPES = [rushlight.float32, rushlight.float64, rushlight.bfloat16, rushlight.int64, rushlight.bool]


def changed(value, choose):
    if isinstance(value, rushlight.Tensor):
        shape = changed(list(value.shape), choose) if choose.random() < 0.8 else value.shape
        dtype = value.dtype if choose.random() < 0.8 else choose.choice(DTYPES)
        made = (rushlight.rand([abs(size) % 50 for size in shape]) * 3).to(dtype)
        return made.requires_grad_(value.requires_grad and made.is_floating_point())
    if isinstance(value, list) and value:
        place = choose.randrange(len(value))
        items = choose.choice([[], [value[place]] * 2, *[[changed(value[place], choose)]] * 4])
        return value[:place] + items + value[place + 1 :]
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return choose.choice([0, 0, 1, -1, 2, 9, 2**62, -(2**63)])
    if isinstance(value, float):
        return choose.choice([0.0, -1.0, 1.0, 1e-300, float("inf"), float("nan")])
    return value


@each_op(lambda op: op.section in LAYER_SECTIONS)
def test_an_op_refuses_or_can_be_differentiated(op):
    choose, accepted = random.Random(0), 0
    cases = list(cases_of(op, ("float32",)))
    for turn in range(200):
        arguments = choose.choice(cases).arguments(rushlight, tracks=True)
        for name in choose.sample(list(arguments), min(turn % 4, len(arguments))):
            arguments[name] = changed(arguments[name], choose)
        with rushlight.set_grad_enabled(not any(a.type.mutable for a in op.arguments)):
            try:
                results = call(rushlight, op, arguments)
            except (*REFUSALS, MemoryError):
                continue
        accepted += 1
        first = results[0] if isinstance(results, tuple) else results
        if first is not None and first.grad_fn:
            with contextlib.suppress(NotImplementedError):
                first.sum().backward()
    assert accepted
