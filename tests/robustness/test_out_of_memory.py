"""Running out of memory is an error, after which the program carries on."""

import pytest

from languages.toolchains import ROOT, run
from robustness.child import needs_plain_memory, output_of

pytestmark = needs_plain_memory


@pytest.mark.parametrize(
    "work",
    [
        "torch.ones(2**40)",
        "[torch.ones(2**20) for _ in range(10**6)]",
        "[torch.ones(2) for _ in range(10**8)]",
        "[x := x.sin() for _ in range(10**8)]",
        "torch.ones(1).expand(2**33).sort()",
        "torch.ones(1).expand(2**33).tolist()",
        "torch.ones(1).expand(2**30).unbind()",
        "torch.ones(1).expand(2**16, 2**16) @ torch.ones(1).expand(2**16, 2**16)",
        "torch.linalg.inv(torch.rand(300, 300))",
        "torch.load(io.BytesIO(many_values))",
    ],
)
def test_under_a_limit(work):
    program = f"""
        x, file = torch.ones(2, requires_grad=True), io.BytesIO()
        torch.save([[]] , file, _use_new_zipfile_serialization=False)
        many_values = file.getvalue().replace(b"](]", b"](" + b"]" * 10**6)
        limit_memory(50)
        try:
            {work}
        except (MemoryError, torch.OutOfMemoryError):
            x = None
            print(torch.ones(1000).sum().item())
    """
    assert output_of(program) == "1000.0"


@pytest.fixture(scope="module")
def failing_malloc(tmp_path_factory):
    library = tmp_path_factory.mktemp("malloc") / "failing.so"
    run("cc", "-shared", "-fPIC", ROOT / "tests/robustness/failing_malloc.c", "-o", library)
    return str(library)


@pytest.mark.parametrize(
    "work",
    [
        "torch.autograd.grad(net(x).log_softmax(1)[:, 0].sum(), [*net.parameters()])",
        "torch.autograd.grad(x.clone()[0].mul_(x[1]).sum(), x, create_graph=True)",
        "[torch.einsum('abcd,abed->ce', x, x).sort().values.unique(), repr(x)]",
        "torch.linalg.svdvals(torch.cat(x.detach().split(1), 2)[0, 0])",
        "torch.load(saved(torch.save, net.state_dict()))",
        "torch.safetensors.load(torch.safetensors.save({'x': x.detach()}, {'a': 'b'}))",
        "torch.jit.load(saved(torch.jit.save, torch.jit.trace(net[:2], x)))(x)",
        "torch.no_grad()(model)(x)",
    ],
)
def test_whichever_allocation_is_the_first_to_fail(failing_malloc, work):
    program = f"""
        import ctypes
        from rushlight import nn

        def saved(save, value):
            save(value, file := io.BytesIO())
            return io.BytesIO(file.getvalue())

        x = torch.rand(2, 2, 4, 4, requires_grad=True)
        net = nn.Sequential(nn.Conv2d(2, 2, 3), nn.ReLU(), nn.Flatten(), nn.Linear(8, 2))
        model = torch.jit.trace(net, x)
        left = ctypes.c_long.in_dll(ctypes.CDLL(None), "allocations_left")
        work = compile({work!r}, "", "eval")
        expected = repr(eval(work))
        for allowed in (count + count**3 // 3000 for count in range(10**4)):
            try:
                left.value = allowed
                result = eval(work)
                break
            except (MemoryError, torch.OutOfMemoryError):
                pass
            finally:
                left.value = -1
        print(allowed > 5, repr(result) == expected)
    """
    assert output_of(program, LD_PRELOAD=failing_malloc) == "True True"
