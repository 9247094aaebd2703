"""Printing, copying, pickling, weak references and subclasses."""

import gc
import pickle
import weakref

import pytest

import rushlight
from python.comparing import assert_agrees, assert_fails_alike, programs, scripts

SETUP = "x = torch.arange(6.).reshape(2, 3); w = torch.ones(2, requires_grad=True)"


class Tagged(rushlight.Tensor):
    pass


@programs(
    """
    repr(x), str(x / 7), repr(x.long()), repr(x[0, 0]), repr(x[:0]), repr(x > 1), repr(x * 1j)
    repr(w), repr(w * 2), repr(w.sum()), repr(w[0]), repr(w.double()), repr(w + w)
    repr(torch.arange(2000.).view(40, 50)), repr(x * 1e9), repr(x / 1e6), repr(x / 0), repr([x, x])
    f"{x[1, 1]}", f"{x[1, 1]:.2f}", f"{x.long()[1, 1]:03d}", f"{x}", f"{w.sum():5.1f}", "%.1f" % x[0, 1]
    repr(torch.nn.Parameter(x))
    torch.set_printoptions(precision=2, linewidth=20); s = repr(x / 7); torch.set_printoptions(profile="default"); s
    torch.set_printoptions(sci_mode=True); s = repr(x / 7); torch.set_printoptions(profile="default"); s
    """,
    SETUP,
)
def test_printing(program):
    assert_agrees(program)


@programs(
    """
    y = copy.deepcopy(x); y += 1; x, y
    y = copy.copy(x); y += 1; x, y is x
    a, b = copy.deepcopy([x, x[1]]); a.zero_(); b, b.storage_offset(), x
    a, b = copy.deepcopy([x, x]); a is b, copy.deepcopy(x.t()).stride(), copy.deepcopy(x[:0])
    w.sum().backward(); w.note = [1]; y = copy.deepcopy(w); y, y.grad, y.note, y.note is w.note
    copy.deepcopy((x * 1j).conj()), copy.deepcopy(x[0].expand(2, 3)).stride()
    [pickle.loads(pickle.dumps(t, p)) for t in (x, x.t(), x[:0], x[1, 1], w, x > 1, x.bfloat16()) for p in (2, 5)]
    x.note = "a"; pickle.loads(pickle.dumps(x)).note, pickle.loads(pickle.dumps(x.t())).stride()
    y = pickle.loads(pickle.dumps(x)); torch.ones(100, out=y).shape
    pickle.loads(pickle.dumps([x.shape, x.dtype, x.device, x.layout, torch.nn.Parameter(x), x.max(0)]))
    copy.deepcopy([x.shape, x.dtype, x.device, x.max(0)]), copy.deepcopy(torch.add) is torch.add
    pickle.loads(pickle.dumps(torch.add)) is torch.add
    r = weakref.ref(x); alive = r() is x; del x; alive, r()
    x.label = 1; vars(x), hasattr(x + 1, "label"), hasattr(torch.ones(2, 3), "label")
    w.sum().backward(); w.grad.note = 1; w.grad is w.grad, w.grad.note
    y = w * 2; y.grad_fn is y.grad_fn, x[0]._base is x[1]._base
    """,
    SETUP,
)
def test_copies_and_identity(program):
    assert_agrees(program)


@programs(
    """
    copy.deepcopy(w * 2)
    f"{x:.2f}"
    """,
    SETUP,
)
def test_refusals(program):
    assert_fails_alike(program)


@scripts(
    results_keep_the_class="""
        class Mine(torch.Tensor):
            def twice(self):
                return self * 2
        x = Mine([1., 2.])
        x.twice(), 1 + x, torch.ones(2) - x, x[0], x.sum(), torch.cat([x, x]), list(x), x.double()
    """,
    members_keep_the_class="""
        class Mine(torch.Tensor): pass
        x = torch.ones(2, 2).as_subclass(Mine)
        x.T, x.detach(), x.data, x.max(0).values, x.add_(1) is x, repr(x), x.shape
    """,
    gradients_pass_through="""
        class Mine(torch.Tensor): pass
        w = torch.ones(2, requires_grad=True)
        (w.as_subclass(Mine) * 3).sum().backward()
        w.grad
    """,
    constructor_with_arguments="""
        class Unit(torch.Tensor):
            def __new__(cls, data, unit):
                return torch.Tensor._make_subclass(cls, torch.tensor(data))
            def __init__(self, data, unit):
                self.unit = unit
        x = Unit([1.], "m")
        x, x.unit
    """,
    torch_function="""
        seen = []
        class Logged(torch.Tensor):
            @classmethod
            def __torch_function__(cls, func, types, args=(), kwargs=None):
                seen.append((func is torch.exp, len(args), kwargs or {}))
                return super().__torch_function__(func, types, args, kwargs)
        x = torch.zeros(2).as_subclass(Logged)
        torch.exp(x), x.sum(dim=0)
        list(seen)
    """,
    overridden_operator="""
        class Odd(torch.Tensor):
            def __add__(self, other): return "added"
            def __rmul__(self, other): return "multiplied"
        x = Odd([1.])
        x + 1, 2 * x, torch.ones(1) * x, x - 1
    """,
    finaliser_runs_once="""
        calls = []
        class Noisy(torch.Tensor):
            def __del__(self): calls.append(1)
        x = Noisy([1.])
        del x
        calls
    """,
    class_and_attributes_outlive_the_reference="""
        w = torch.nn.Parameter(torch.ones(2))
        w.note = "kept"
        view = w[0]
        del w
        gc.collect()
        view._base, view._base.note
    """,
)
def test_subclasses(program):
    assert_agrees(program)


def test_a_subclass_is_pickled_with_its_attributes():
    original = Tagged([1.0, 2.0])
    original.tag = "a"
    loaded = pickle.loads(pickle.dumps(original))
    assert (type(loaded), loaded.tag, loaded.tolist()) == (Tagged, "a", [1.0, 2.0])


@pytest.mark.parametrize("make", [rushlight.Tensor, Tagged])
def test_a_cycle_through_attributes_is_collected(make):
    tensor = make([1.0])
    tensor.itself = tensor
    reference = weakref.ref(tensor)
    del tensor
    gc.collect()
    assert reference() is None


@programs(
    """
    x.sum(0), x.sum(), x.mean(1), x.max(), x.t(), x**2, x**x, x.clamp(0, 1), x.norm()
    torch.stack([x, x]), x.masked_fill(x > 1, 0), x.softmax(1), x @ x.T, x.squeeze(0), x[0], x[:1]
    """,
    setup="x = torch.arange(6.).view(2, 3).requires_grad_()",
)
def test_histories_print_with_pytorchs_names(program):
    *setup, results = program.splitlines()
    assert_agrees("\n".join([*setup, f"[y.grad_fn.name() for y in ({results})]"]))
