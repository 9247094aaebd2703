"""Python's interface to autograd: passes, modes, hooks, custom functions and gradcheck."""

import gc
import weakref

import pytest

import rushlight
from python.comparing import assert_agrees, assert_fails_alike, programs, scripts

SETUP = """
    x = torch.tensor([1., 2., 3.], requires_grad=True)
    w = torch.tensor([4., 5., 6.], requires_grad=True)
    grad, Function = torch.autograd.grad, torch.autograd.Function
"""


def function(forward, backward="return g", parameters="ctx, a", grads="g"):
    """The source of a Function named F."""
    return f"""{SETUP}
    class F(Function):
        @staticmethod
        def forward({parameters}): {forward}
        @staticmethod
        def backward(ctx, {grads}): {backward}
    """


CUBE = function(
    "ctx.save_for_backward(a); return a ** 3", "return 3 * g * ctx.saved_tensors[0] ** 2"
)


@programs(
    """
    (x * w).sum().backward(); (x * x).sum().backward(); x.grad, w.grad
    y = (x * x).sum(); y.backward(retain_graph=True); y.backward(); x.grad
    (x * w).backward(torch.tensor([1., 0., 2.])); x.grad
    (x * w).sum().backward(inputs=[w]); x.grad, w.grad
    y = x * 2; (y * y).sum().backward(inputs=y); y.grad, x.grad
    torch.autograd.backward([x.sum(), x * w], [None, torch.ones(3)]); x.grad
    (x ** 3).sum().backward(create_graph=True); g = x.grad; x.grad = None; g.sum().backward(); g, x.grad
    grad((x * w).sum(), [x, w]), x.grad, grad(x * w, x, torch.ones(3)), grad(outputs=x.sum(), inputs=x)
    (g,) = grad((x ** 4).sum(), x, create_graph=True); (h,) = grad(g.sum(), x, create_graph=True); grad(h.sum(), x)
    grad(x.sum(), [x, w], allow_unused=True), grad(x.sum(), w, materialize_grads=True)
    grad((x * w).sum(), {"x": x, "w": w}), grad(x.sum(), (v for v in [x]))
    grad(x * x, x, torch.tensor([[1., 0, 0], [0, 1, 1]]), is_grads_batched=True)
    grad(x.sum(), x, None, None, False, True, True)
    y = x * 2; y.retain_grad(); (y * y).sum().backward(); y.grad, y.retains_grad, y.is_leaf
    x.grad = torch.ones(3); x.sum().backward(); a = x.grad; del x.grad; a, x.grad
    x.sum().backward(); x.grad.zero_(); x.data.add_(1); x.data = x.data * 2; x, x.grad, x._version
    x.sum().backward(); x.grad *= 2; x.grad.data -= 1; x.grad
    y = x * 2; y.detach_(); y, y.grad_fn, x.detach(), x.requires_grad_(False)
    y = x * w; type(y.grad_fn).__name__, [(f.name()[-14:], i) for f, i in y.grad_fn.next_functions]
    torch.autograd.Variable(x.data, requires_grad=True), isinstance(x, torch.autograd.Variable)
    """,
    SETUP,
)
def test_passes(program):
    assert_agrees(program)


@programs(
    """
    (x * 2).backward()
    (x * 2).backward(torch.ones(2))
    (x * 2).backward([1, 1, 1])
    torch.ones(1).backward()
    y = (x * x).sum(); y.backward(); y.backward()
    y = x.exp(); y.add_(1); y.sum().backward()
    x.add_(1)
    x[0] = 1
    x.sum().backward(inputs=[])
    grad(x.sum(), w)
    grad(x.sum(), torch.ones(1))
    (x * 2).requires_grad = False
    (x * 2).requires_grad_(False)
    x.grad = torch.ones(2)
    x.grad = 1
    x.data = 1
    torch.exp(x, out=torch.empty(3))
    torch.ones(1).retain_grad()
    torch.ones(1).register_hook(print)
    x.register_hook(lambda g: 1); x.sum().backward()
    x.register_hook(lambda g: g[:1]); x.sum().backward()
    x.register_hook(lambda g: 1 / 0); x.sum().backward()
    torch.set_grad_enabled(1)
    y = torch.inference_mode()(torch.ones)(3); (x * y).sum()
    y = torch.inference_mode()(torch.ones)(3); y.add_(1)
    """,
    SETUP,
)
def test_misuse(program):
    assert_fails_alike(program)


@scripts(
    nesting=SETUP
    + """
    with torch.no_grad():
        a = x * 2
        with torch.enable_grad():
            b = x * 2
        x -= 1
    with torch.set_grad_enabled(False):
        c = torch.is_grad_enabled()
    a, b, c, x, torch.is_grad_enabled()
    """,
    as_a_call=SETUP
    + """
    torch.set_grad_enabled(False)
    a = x * 2
    torch.set_grad_enabled(True)
    a, x * 2
    """,
    decorators=SETUP
    + """
    modes = (torch.no_grad, torch.no_grad(), torch.enable_grad(), torch.set_grad_enabled(False),
             torch.inference_mode, torch.inference_mode(), torch.inference_mode(False))
    def double(v):
        "Doubles."
        return v * 2
    torch.set_grad_enabled(True)
    [(mode(double)(x), mode(double).__doc__) for mode in modes], torch.is_grad_enabled()
    """,
    generators="""
    @torch.no_grad()
    def steps():
        got = yield torch.is_grad_enabled()
        try:
            yield got, torch.is_grad_enabled()
        finally:
            closing.append(torch.is_grad_enabled())
    closing, run = [], steps()
    seen = next(run), torch.is_grad_enabled(), run.send(5)
    run.close()
    seen, closing
    """,
    restored_after_an_exception="""
    try:
        with torch.inference_mode():
            1 / 0
    except ZeroDivisionError:
        pass
    torch.is_grad_enabled(), torch.is_inference_mode_enabled()
    """,
    each_thread_has_its_own="""
    seen = []
    with torch.no_grad():
        thread = threading.Thread(target=lambda: seen.append(torch.is_grad_enabled()))
        thread.start()
        thread.join()
    seen
    """,
    inference_tensors=SETUP
    + """
    with torch.inference_mode():
        y = x * 2
        y += 1
        made = torch.tensor([1.])
    y, y.is_inference(), made.is_inference(), (y + 1).is_inference(), x.is_inference(), x + y
    """,
)
def test_modes(program):
    assert_agrees(program)


@programs(
    """
    x.register_hook(lambda g: g * 2); x.register_hook(lambda g: g + 1); x.sum().backward(); x.grad
    seen = []; y = x * w; y.register_hook(seen.append); (y * 2).sum().backward(); seen
    h = x.register_hook(lambda g: g * 2); x.sum().backward(); h.remove(); h.remove(); x.sum().backward(); x.grad
    y = x * 1; h = y.register_hook(lambda g: g * 2); z = y.sum(); del y; h.remove(); z.backward(); x.grad
    y = x * 1; y.register_hook(lambda g: g * 2); z = y.sum(); del y; z.backward(); x.grad
    h = x.register_hook(lambda g: h.remove() or g * 5); x.sum().backward(); x.sum().backward(); x.grad
    x.register_hook(lambda g: g * 3); grad(x.sum(), x)
    seen = []; x.register_hook(lambda g: seen.append(torch.is_grad_enabled())); x.sum().backward(); x.sum().backward(create_graph=True); seen
    y = x * 1; y.retain_grad(); y.register_hook(lambda g: g * 2); y.sum().backward(); y.grad
    z = w.sum(); x.register_hook(lambda g: z.backward()); x.sum().backward(); w.grad
    """,
    SETUP,
)
def test_hooks(program):
    assert_agrees(program)


@scripts(
    plain=CUBE + "y = F.apply(x); y.sum().backward(); y, x.grad, type(y.grad_fn).__name__, repr(y)",
    twice=CUBE + "(g,) = grad(F.apply(x).sum(), x, create_graph=True); grad(g.sum(), x)",
    nothing_to_record=CUBE + "F.apply(x.detach()), torch.no_grad()(F.apply)(x)",
    other_arguments=function(
        "ctx.k = k; seen.append(ctx.needs_input_grad); return a * b * k",
        "return g * ctx.k, None, None",
        "ctx, a, k, b",
    )
    + "seen = []; F.apply(x, 2, w.detach()).sum().backward(); x.grad, seen",
    several_outputs=function(
        "return a * 2, a * 3, 'text'", "seen.extend([h, s]); return g", grads="g, h, s"
    )
    + "seen = []; y = F.apply(x); y[0].sum().backward(); y, seen",
    unmaterialised=function(
        "ctx.set_materialize_grads(False); return a * 2, a * 3",
        "seen.append(h); return g",
        grads="g, h",
    )
    + "seen = []; F.apply(x)[0].sum().backward(); seen",
    non_differentiable=function(
        "b = a * 3; ctx.mark_non_differentiable(b); return a * 2, b, a.long()", grads="g, h, i"
    )
    + "F.apply(x)",
    returns_its_input=function("return a", "return -g")
    + "y = F.apply(x); y.sum().backward(); y is x, x.is_leaf, x.grad",
    returns_a_view=function("return a.view_as(a) if hasattr(a, 'view_as') else a[:]", "return -g")
    + "F.apply(x).sum().backward(); x.grad",
    dirty=function("ctx.mark_dirty(a); return a.mul_(2)", "return g * 2")
    + "y = x * 1; z = F.apply(y); y.sum().backward(); z is y, x.grad",
    saves_its_output=function(
        "r = a.exp(); ctx.save_for_backward(r, None); return r", "return g * ctx.saved_tensors[0]"
    )
    + "(g,) = grad(F.apply(x).sum(), x, create_graph=True); g, grad(g.sum(), x)",
    broadcast_gradient=function("return a.expand(2, 3) * 1")
    + "F.apply(x).sum().backward(); x.grad",
    setup_context=SETUP
    + """
    class F(Function):
        @staticmethod
        def forward(a, k=2): return a * k
        @staticmethod
        def setup_context(ctx, inputs, output): ctx.k = inputs[1]
        @staticmethod
        def backward(ctx, g): return g * ctx.k, None
    (F.apply(x) + F.apply(x, k=5)).sum().backward(); x.grad
    """,
    recomputes_inside_backward=SETUP
    + """
    class F(Function):
        @staticmethod
        def forward(ctx, a):
            ctx.save_for_backward(a)
            return a * w
        @staticmethod
        def backward(ctx, g):
            a = ctx.saved_tensors[0].detach().requires_grad_()
            with torch.enable_grad():
                (a * w).backward(g)
            return a.grad
    F.apply(x).sum().backward(); x.grad, w.grad
    """,
)
def test_functions(program):
    assert_agrees(program)


@scripts(
    too_many_gradients=function("return a * 2", "return g, g") + "F.apply(x).sum().backward()",
    wrong_shape=function("return a * 2", "return g[:2]") + "F.apply(x).sum().backward()",
    not_a_tensor=function("return a * 2", "return 1") + "F.apply(x).sum().backward()",
    raises=function("return a * 2", "raise KeyError('a')") + "F.apply(x).sum().backward()",
    saves_a_number=function("ctx.save_for_backward(1); return a * 2") + "F.apply(x)",
    saved_was_changed=CUBE + "y = x * 1; z = F.apply(y); y += 1; z.sum().backward()",
    second_pass=CUBE + "y = F.apply(x).sum(); y.backward(); y.backward()",
    dirty_leaf=function("ctx.mark_dirty(a); return a.mul_(2)") + "F.apply(x)",
    called_directly=CUBE + "F()(x)",
    once_differentiable=CUBE
    + """F.backward = staticmethod(torch.autograd.function.once_differentiable(F.backward))
    (g,) = grad((F.apply(x) ** 2).sum(), x, create_graph=True); g.sum().backward()
    """,
)
def test_bad_functions(program):
    assert_fails_alike(program)


CHECKS = "check, check2 = torch.autograd.gradcheck, torch.autograd.gradgradcheck; d = x.detach().double().requires_grad_(); "


@scripts(
    right=CUBE + CHECKS + "check(F.apply, d), check2(F.apply, (d,))",
    wrong=function("return a * 2") + CHECKS + "check(F.apply, d, raise_exception=False)",
    not_a_number=function("return a * 1", "return g * torch.nan")
    + CHECKS
    + "check(F.apply, d, raise_exception=False)",
    wrong_second_order=function("ctx.a = a.detach(); return a * a", "return 2 * g * ctx.a")
    + CHECKS
    + "check(F.apply, d), check2(F.apply, d, raise_exception=False)",
    several=SETUP
    + "    "
    + CHECKS
    + "check(lambda a, k, b: (a * k * b, a.max(0)[1]), (d, 2, d.detach() + 1))",
    complex_numbers=f"{SETUP}    "
    + CHECKS
    + "check(lambda z: (z * z.conj() * z, z.abs()), (d * (1 + 2j)).detach().requires_grad_())",
    fast_mode=function("return a * 2")
    + CHECKS
    + "[check(f, d, fast_mode=True, raise_exception=False) for f in (torch.exp, F.apply)]",
    cannot_do_without_a_gradient=function(
        "ctx.set_materialize_grads(False); return a * 1", "return d * 1 if g is None else g"
    )
    + CHECKS
    + "[check(F.apply, d, check_undefined_grad=c, raise_exception=False) for c in (True, False)]",
)
def test_gradcheck(program):
    assert_agrees(program)


def test_gradcheck_raises_with_both_jacobians():
    x = rushlight.ones(1, dtype=rushlight.float64, requires_grad=True)
    with pytest.raises(rushlight.autograd.GradcheckError, match=r"(?s)numerical.*2\..*analytical"):
        rushlight.autograd.gradcheck(lambda a: a * a.detach(), x)


def test_an_exception_crosses_backward_unchanged():
    error = KeyboardInterrupt()

    def hook(grad):
        raise error

    x = rushlight.ones(1, requires_grad=True)
    x.register_hook(hook)
    with pytest.raises(KeyboardInterrupt) as caught:
        x.sum().backward()
    assert caught.value is error
    assert caught.traceback[-1].name == "hook"
    assert rushlight.is_grad_enabled()


def test_a_graph_frees_its_hooks_and_contexts():
    references = []

    class Keeping(rushlight.autograd.Function):
        @staticmethod
        def forward(ctx, a):
            references.append(weakref.ref(ctx))
            result = a * 2
            ctx.save_for_backward(result)
            return result

    def hook(grad):
        return grad

    y = Keeping.apply(rushlight.ones(1, requires_grad=True))
    y.register_hook(hook)
    references += [weakref.ref(hook), weakref.ref(y)]
    gc.disable()
    try:
        del hook, y
        assert [reference() for reference in references] == [None] * 3
    finally:
        gc.enable()
