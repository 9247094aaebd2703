"""The fused kernels, at sizes that fill their tiles, leave ragged ends and use several threads."""

import os
import random
import subprocess
import sys

import pytest
import torch

import rushlight
from mirror import to_torch
from robustness.child import needs_plain_memory

SETS = ["baseline", "avx2", "avx512"]
EXPRESSIONS = [
    "F.conv2d(t(6, 19, 21, 17), t(75, 19, 3, 3), t(75), padding=1)",
    "F.conv2d(t(1, 100, 30, 33), t(20, 100, 3, 3), stride=(1, 2))",
    "F.conv2d(t(64, 5, 4, 4), t(40, 5, 3, 3), padding=1)",
    "F.conv2d(t(5, 70, 13, 12), t(70, 1, 3, 5), t(70), 2, 2, groups=70)",
    "F.conv2d(t(3, 9, 11, 24).permute(0, 3, 1, 2), t(36, 8, 1, 1), groups=3)",
    "F.conv_transpose2d(t(3, 70, 9, 8), t(70, 1, 4, 4), t(70), 2, 1, groups=70)",
    "F.conv_transpose2d(t(3, 20, 19, 18), t(20, 33, 4, 3), t(33), (2, 3), 1, (1, 2))",
    "F.conv3d(t(2, 6, 7, 9, 10), t(18, 6, 2, 3, 3), t(18), (2, 1, 1), 1, (1, 2, 1))",
    "F.max_pool2d(t(5, 21, 30, 33), 3, 2, 1)",
    "F.max_pool2d(t(5, 21, 30, 33), 2)",
    "F.max_pool2d(t(5, 21, 14, 14), 2)",
    "F.max_pool2d(t(3, 2, 5, 70).round(), 2)",
    "F.avg_pool2d(t(5, 21, 30, 33), 3, 2, 1, True, False)",
    "F.adaptive_avg_pool2d(t(5, 21, 30, 300), (7, 11))",
    "F.interpolate(t(3, 5, 30, 33), (47, 61), mode='bicubic')",
    "F.interpolate(t(3, 5, 60, 73), (17, 21), mode='bilinear', antialias=True)",
    "F.interpolate(t(3, 5, 30, 33), scale_factor=2)",
    "F.layer_norm(t(7, 90, 131) + offset, [131], t(131), t(131))",
    "F.rms_norm(t(9, 5000), [5000], t(5000))",
    "F.group_norm(t(5, 12, 50, 51) + offset, 3, t(12), t(12))",
    "F.batch_norm(t(9, 13, 50, 51) + offset, None, None, t(13), t(13), True)",
    "F.batch_norm(t(300, 170) + offset, None, None, t(170), t(170), True)",
    "F.batch_norm(t(30, 50, 7), t(50).detach(), t(50).detach().abs() + 1, t(50), t(50))",
    "attend(t(2, 3, 150, 20), t(2, 3, 150, 20), t(2, 3, 150, 35), is_causal=True)",
    "attend(t(2, 3, 150, 20), t(2, 3, 70, 20), t(2, 3, 70, 20), is_causal=True)",
    "attend(t(2, 99, 4, 64).transpose(1, 2), t(2, 2, 300, 64), t(2, 2, 300, 64), enable_gqa=True)",
    "attend(t(2, 3, 60, 16), t(2, 3, 77, 16), t(2, 3, 77, 16), t(2, 1, 60, 77), 0.3)",
    "attend(t(2, 3, 60, 16), t(2, 3, 77, 16), t(2, 3, 77, 16), t(60, 1) > 0)",
    "attend(t(2, 12, 1, 64), t(2, 12, 201, 64), t(2, 12, 201, 64), t(1, 201) > 0)",
    "F.cross_entropy(t(70, 3001) * 9, index(3001, 70), ignore_index=5)",
    "F.cross_entropy(t(9, 37, 50), index(37, 9, 50), t(37).detach().abs(), reduction='none')",
    "F.dropout(t(301, 523), 0.3)",
    "F.embedding(index(50, 40, 30), t(50, 70), 3)",
    *(
        f"recur('{name}', t(9, 37, 20), {state}, [t({n}, 20), t({n}, 70) / 9, t({n}), t({n})])"
        for name, state, n in [
            ("lstm", "[t(1, 37, 70), t(1, 37, 70)]", 280),
            ("gru", "t(1, 37, 70)", 210),
            ("rnn_tanh", "t(1, 37, 70)", 70),
        ]
    ),
]


def outcome(library, expression, dtype):
    """The result and the gradients. Every library and dtype starts from the same numbers."""
    leaves = []

    def t(*shape):
        leaves.append((library.rand(shape) * 2 - 1).to(dtype).requires_grad_())
        return leaves[-1]

    def recur(name, *arguments):
        return library.cat(getattr(library, name)(*arguments, True, 1, 0.0, True, False, False))

    functional = library.nn.functional
    names = {
        "F": functional,
        "t": t,
        "recur": recur,
        "attend": functional.scaled_dot_product_attention,
    }
    names["index"] = lambda limit, *shape: library.randint(limit, shape)
    # Normalising removes an offset, so the reference is exact without one.
    names["offset"] = 30 if library is rushlight else 0
    library.manual_seed(0)
    result = eval(expression, names)
    result.backward(t(*result.shape).detach())
    return [to_torch(result), *(to_torch(leaf.grad) for leaf in leaves if leaf.grad is not None)]


def assert_near_the_truth(expression, dtype):
    expected = outcome(torch, expression, torch.float64)
    actual = outcome(rushlight, expression, getattr(rushlight, dtype))
    for ours, theirs in zip(actual, expected, strict=True):
        allowed = 100 * torch.finfo(ours.dtype).eps * max(float(theirs.abs().max()), 1)
        torch.testing.assert_close(
            ours.double(), theirs, rtol=0, atol=allowed, msg=lambda m: f"{expression}: {m}"
        )


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_results_and_gradients(expression, dtype):
    assert_near_the_truth(expression, dtype)


def test_convolutions_of_random_geometry():
    choose = random.Random(0)
    for _ in range(300):
        rank, groups = choose.randint(1, 3), choose.choice([1, 1, 2, 5])
        inputs, outputs = (choose.choice([1, 1, 2, 7]) for _ in range(2))
        kernel, stride, dilation = ([choose.randint(1, 3) for _ in range(rank)] for _ in range(3))
        padding = [choose.randint(0, 3) for _ in range(rank)]
        sizes = [choose.randint(7, 9) for _ in kernel]
        input = f"t({choose.randint(1, 4)}, {inputs * groups}, *{sizes})"
        rest = f"t({outputs * groups}), {stride}, {padding}, dilation={dilation}, groups={groups}"
        extra = [choose.randrange(step) for step in stride]
        plain = f"F.conv{rank}d({input}, t({outputs * groups}, {inputs}, *{kernel}), {rest})"
        weight = f"t({inputs * groups}, {outputs}, *{kernel})"
        transposed = f"F.conv_transpose{rank}d({input}, {weight}, {rest}, output_padding={extra})"
        assert_near_the_truth(choose.choice([plain, transposed]), "float64")


def test_the_number_of_threads_changes_nothing():
    before = rushlight.get_num_threads()
    try:
        for expression in EXPRESSIONS:
            runs = []
            for threads in (1, 3):
                rushlight.set_num_threads(threads)
                runs.append(outcome(rushlight, expression, rushlight.float32))
            assert all(map(torch.equal, *runs)), expression
    finally:
        rushlight.set_num_threads(before)


@pytest.mark.parametrize("name", SETS[: SETS.index(rushlight.instruction_set())])
def test_the_other_instruction_sets(name):
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        __file__,
        "-k",
        "results_and_gradients or random",
    ]
    run = subprocess.run(
        command, env=os.environ | {"RUSHLIGHT_ISA": name}, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout[-3000:]


@needs_plain_memory
def test_attention_needs_no_memory_for_all_its_scores():
    program = (
        "import rushlight as torch\n"
        "x = torch.randn(1, 1, 12000, 8, requires_grad=True)\n"
        "torch.nn.functional.scaled_dot_product_attention(x, x, x).sum().backward()\n"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    peak = int(
        subprocess.run([sys.executable, "-c", program], check=True, capture_output=True).stdout
    )
    assert peak * 1024 < 12000**2 * 4 / 8
