"""Forks, signals, exits, other libraries and failing disks."""

import errno
import itertools
import signal

import pytest

import rushlight
from robustness.child import finish, output_of, start


def test_a_forked_child_works_whatever_other_threads_were_doing():
    program = """
        torch.set_num_threads(3)
        weight = torch.rand(300, 300, requires_grad=True)
        def work():
            total = (weight @ weight).tanh().sum() + weight.inverse().sum()
            return torch.autograd.grad(total, weight)[0].sum().item()
        def keep_working():
            while True:
                work()
        expected = work()
        threading.Thread(target=keep_working, daemon=True).start()
        for _ in range(30):
            if (child := os.fork()) == 0:
                signal.alarm(60)
                os._exit(work() != expected)
            assert os.waitpid(child, 0)[1] == 0
    """
    output_of(program, PYTHONWARNINGS="ignore")


@pytest.mark.parametrize(
    "shared",
    [
        "torch.rand(10**6)",
        "model(weight.detach())",
        "torch.autograd.grad((weight * 2).sum(), weight)",
    ],
)
def test_a_fork_leaves_no_lock_held(shared):
    program = f"""
        weight = torch.rand(1000, 1000, requires_grad=True)
        model = torch.jit.trace(torch.nn.Tanh(), weight.detach())
        def keep_working():
            while True:
                {shared}
        threading.Thread(target=keep_working, daemon=True).start()
        for _ in range(15):
            time.sleep(0.002)
            if (child := os.fork()) == 0:
                signal.alarm(20)
                {shared}
                os._exit(0)
            assert os.waitpid(child, 0)[1] == 0
    """
    output_of(program, PYTHONWARNINGS="ignore")


@pytest.mark.parametrize("step", ["x[0] + 1", "x @ x", "(x * x).sum().backward()"])
def test_ctrl_c_ends_a_long_loop(step):
    program = f"""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        x = torch.ones(500, 500, requires_grad=True)
        try:
            for count in range(10**12):
                {step}
                if count == 3:
                    print("looping", flush=True)
        except KeyboardInterrupt:
            print(x.sum().item())
    """
    child = start(program)
    assert child.stdout.readline() == "looping\n"
    child.send_signal(signal.SIGINT)
    assert finish(child) == "250000.0"


@pytest.mark.parametrize(
    "ending", ["pass", "sys.exit()", "import ctypes; ctypes.CDLL(None).exit(0)"]
)
def test_exit_with_live_tensors_and_busy_threads(ending):
    program = f"""
        import atexit, numpy
        class Twice(torch.autograd.Function):
            forward = backward = staticmethod(lambda context, x: x * 2)
        x = torch.ones(300, 300, requires_grad=True)
        model = torch.jit.trace(torch.nn.Linear(300, 2), x)
        x.register_hook(lambda grad: grad + 1)
        x.cycle = [x, Twice.apply(x), torch.from_numpy(numpy.ones(3)), torch.ones(3).numpy()]
        def keep_working():
            while True:
                (Twice.apply(x) @ x).sum().backward()
                model(x.detach())
        for _ in range(2):
            threading.Thread(target=keep_working, daemon=True).start()
        atexit.register(lambda: x.sum())
        time.sleep(0.1)
        {ending}
    """
    output_of(program)


@pytest.mark.parametrize(
    "order", ["rushlight, torch, scipy.linalg", "scipy.linalg, torch, rushlight"]
)
def test_beside_other_libraries(order):
    uses = {
        "rushlight": "rushlight.linalg.det(2 * rushlight.eye(64) @ rushlight.eye(64)).item()",
        "torch": "torch.linalg.det(2 * torch.eye(64) @ torch.eye(64)).item()",
        "scipy.linalg": "scipy.linalg.det(2 * numpy.eye(64) @ numpy.eye(64))",
    }
    steps = [
        f"import {name}{', numpy' * ('scipy' in name)}; assert abs({uses[name]} / 2**64 - 1) < 1e-5"
        for name in order.split(", ")
    ]
    output_of("\n".join(itertools.chain(steps, steps)), prelude="")


def test_a_full_disk_is_an_error():
    with pytest.raises(OSError, match="/dev/full") as refusal:
        rushlight.save(rushlight.ones(10), "/dev/full")
    assert refusal.value.errno == errno.ENOSPC


@pytest.mark.parametrize("save", ["torch.save", "torch.safetensors.save_file"])
def test_a_kill_during_a_save_leaves_a_whole_file(tmp_path, save):
    program = f"""
        for count in range(10**6):
            {save}({{"x": torch.full([5_000_000], count)}}, sys.argv[1])
            if count == 0:
                threading.Timer(0.005, os.kill, (os.getpid(), signal.SIGKILL)).start()
    """
    finish(start(program, tmp_path / "saved"), -signal.SIGKILL)
    values = rushlight.load(tmp_path / "saved")["x"]
    assert (len(values), values.min()) == (5_000_000, values.max())
