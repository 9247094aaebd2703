"""Python's collector frees cycles that pass through the autograd graph, and only dead ones."""

import gc
import weakref

import pytest

import rushlight


class Owner:
    def double(self, grad):
        return grad * self.factor

    factor = 2


class Scale(rushlight.autograd.Function):
    @staticmethod
    def forward(ctx, x, owner):
        ctx.owner, ctx.output = owner, x * 2
        return ctx.output

    @staticmethod
    def backward(ctx, grad):
        return ctx.owner.double(grad), None


class StatelessScale(Scale):
    @staticmethod
    def forward(ctx, x, owner):
        ctx.owner = owner
        return x * 2


def run_program(program):
    """Returns a weak reference to `owner`, and the program's `kept`."""
    names = globals() | {"owner": Owner(), "x": rushlight.ones(3, requires_grad=True)}
    exec(program, globals(), names)
    return weakref.ref(names["owner"]), names.get("kept")


@pytest.mark.parametrize(
    "program",
    [
        "owner.x = x; x.register_hook(owner.double)",
        "owner.x = rushlight.nn.Parameter(x); owner.x.register_hook(owner.double)",
        "owner.x = x; x.register_hook(owner.double); (x * x).sum().backward()",
        "owner.y = x.exp(); owner.y.retain_grad(); owner.y.register_hook(owner.double)",
        "y = x.exp(); y.register_hook(owner.double); owner.z = (y * y + y.sin()).view(3, 1)",
        "y = x.exp(); y.register_hook(owner.double); y[1:].mul_(y[0].clone()); owner.y = y",
        "x.register_hook(x.mul); x.register_hook(owner.double)",
        "Scale.apply(x, owner)",
        "Scale.apply(x, owner).sum().backward()",
        "owner.loss = StatelessScale.apply(x, owner).exp().sum()",
        "owner.x = x; x.register_hook(owner.double); x.grad = x.detach() * 0; x.grad.tag = owner",
    ],
)
def test_unreachable_cycle_is_collected(program):
    owner, _ = run_program(program)
    gc.collect()
    assert owner() is None


@pytest.mark.parametrize(
    "program",
    [
        "owner.x = x; x.register_hook(owner.double); kept = x.sum()",
        "owner.y = x + 1; owner.y.register_hook(owner.double); kept = owner.y.sum()",
        "y = x + 1; y.register_hook(owner.double); owner.z, kept = y * y, y.sum()",
        "y = x + 1; y.register_hook(owner.double); owner.z = y * y; kept = y[:]",
        "kept = Scale.apply(x, owner).sum()",
    ],
)
def test_cycle_that_another_graph_uses_is_kept(program):
    owner, (output, leaf) = run_program(program + "; kept = kept, x")
    gc.collect()
    assert owner() is not None
    output.sum().backward()
    assert leaf.grad.tolist() == [2, 2, 2]


def test_long_graph_is_traversed_without_recursion():
    program = "x.register_hook(owner.double)\nfor _ in range(200_000): x = x + 1\nowner.x = x"
    owner, _ = run_program(program)
    gc.collect()
    assert owner() is None
