"""Sizes and layouts that take each path of the kernels, against PyTorch in double precision."""

import math

import pytest
import torch

import rushlight
from cuda.both import IS_EMULATED, counted, only_emulated, to_card, to_pytorch
from mirror import leaves

HALVES = [torch.float16, torch.bfloat16]


def values(*shape, dtype=torch.float32):
    """Multiples of a quarter, whose sums and products are exact for a long way."""
    generator = torch.Generator().manual_seed(math.prod(shape))
    whole = torch.randint(-8, 9, (*shape, 2), generator=generator)
    if dtype.is_complex:
        return torch.view_as_complex(whole / 4).to(dtype)
    return (whole[..., 0] / (4 if dtype.is_floating_point else 1)).to(dtype).contiguous()


def check(program, *tensors, grads=False, roundings=0):
    """`roundings` counts steps in half precision, each off by up to a unit of the peak."""

    def outcome(library, arguments):
        names = {"torch": library, "F": library.nn.functional} | dict(zip("xyzw", arguments))  # noqa: B905
        results = leaves(eval(program, names))
        if not grads:
            return results
        pattern = (library.arange(results[0].numel()) % 5 - 2).view(results[0].shape)
        tracked = [each for each in arguments if each.requires_grad]
        return [*results, *library.autograd.grad(results[0], tracked, pattern.to(results[0]))]

    def wide(tensor):
        is_inexact = tensor.is_floating_point() or tensor.is_complex()
        wider = tensor.to(torch.promote_types(tensor.dtype, torch.float64) if is_inexact else None)
        return wider.detach().requires_grad_(grads and is_inexact)

    given = [tensor.requires_grad_(grads and tensor.is_floating_point()) for tensor in tensors]
    ours = outcome(rushlight, to_card(given, tracks=True))
    for actual, exact in zip(
        map(to_pytorch, ours), outcome(torch, [*map(wide, given)]), strict=True
    ):
        expected, bounds = exact.detach().to(actual.dtype), {}
        if roundings:
            unit = torch.finfo(actual.dtype).eps * exact.abs().max().item()
            bounds = {"rtol": 0, "atol": roundings * unit}
        torch.testing.assert_close(actual, expected, equal_nan=True, **bounds)


@pytest.mark.parametrize("dtype", [*HALVES, torch.float32, torch.float64, torch.int8], ids=str)
@pytest.mark.parametrize(
    "program",
    [
        "x * y",
        "x.flatten()[1:] + y.flatten()[:-1]",
        "x[:, 8:48] - y[0, :40]",
        "x[:, 2:44] + y[:, :1]",
        "x.t() > y[:, 0]",
        "torch.where(x > 0, y, 3)",
        "x[::2, ::3].add_(y[::2, :22])",
        "x.t().contiguous(), x.long(), x.to(torch.complex64)",
        "torch.cat([x[:, :5], y, x[:, 3:]], 1)",
    ],
)
def test_pointwise(program, dtype):
    check(program, values(70, 64, dtype=dtype), values(64, 70, dtype=dtype).view(70, 64))


def test_more_axes_than_a_kernel_has():
    x, order = values(*[2] * 18, 3)[0, 0], (*range(16, -1, -2), *range(1, 16, 2))
    check(f"x.permute({order}).contiguous(), x.sum({order[:9]}), x.permute({order}).cumsum(3)", x)
    turned = values(*[2] * 11).permute(*range(10, -1, -1))
    check("x.gather(4, (x > 0).long().contiguous())", turned)


SHAPES = [(1, 40000), (3, 9001), (9001, 3), (700, 45), (45, 704), (5, 4096), (2, 4104), (3000, 1)]


@pytest.mark.parametrize("dim", [0, 1])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_lines(shape, dim):
    x = values(*shape)
    check(f"x.sum({dim}), x.max({dim}), x.cumsum({dim}), x.softmax({dim}), x.t().sum({dim})", x)
    check(f"x.sum({dim}), x.argmin({dim}), x.softmax({dim})", x.bfloat16())


def test_lines_of_several_dimensions():
    x = values(6, 50, 7, 24)
    check("x.sum((0, 2, 3)), x.amax((1, 3)), x[:, 1:, :, 4:].mean((0, 1)), x.var(1), x.any()", x)
    x[2, 30, 1, 5::7] = math.nan
    check("x.flatten(1).max(1), x.flatten().argmin(), x.logcumsumexp(1)", x)


@pytest.mark.parametrize("shape", [(1, 9000), (3, 2049), (300, 17), (5, 1), (2, 2048)], ids=str)
def test_sorting(shape):
    x = values(*shape) * 100 + values(*reversed(shape)).t()
    x[0, ::97], x[-1, ::89], x[0, ::83] = math.nan, -math.inf, -0.0
    check("x.sort(stable=True), x.sort(dim=0, descending=True, stable=True)", x)
    check("x.topk(1).values, x.median(1).values, x.nanmedian(1).values", x)
    y = values(*shape, dtype=torch.int64)
    check("torch.unique(x, return_inverse=True, return_counts=True), torch.isin(x, x[0, :3])", y)
    check("torch.unique(x[:, :2], dim=0, return_inverse=True), x.nonzero(), x[x > 2]", y)


@pytest.mark.parametrize(
    "dtype", [*HALVES, torch.float32, torch.int8, torch.int64, torch.complex128], ids=str
)
def test_indexing(dtype):
    x, rows = values(40, 24, dtype=dtype), values(60, dtype=torch.int64).abs()
    check("x[y], x[:, y], x[y, y - 3], x[1:, 1:][y], x.index_add(0, y[:40], x)", x, rows)
    check("x.index_put((y[:9], y[9:18]), x[0, :9], accumulate=True)", x, rows)


# Too deep for the kernel of small products.
DEPTH = 520


@pytest.mark.parametrize(
    "dtype", [*HALVES, torch.float32, torch.float64, torch.complex64, torch.int32], ids=str
)
@pytest.mark.parametrize(
    "program",
    [
        "x[0] @ y[0]",
        "x @ y",
        "y.mT @ x.mT",
        "x.conj() @ y, x @ x.mH, y.mH @ y",
        "x[:, ::2] @ y[:, :, ::2], x[:1].expand(3, -1, -1) @ y",
        "x[0, 0] @ y[0], x[0] @ y[0, :, 0], x[0, 0] @ y[0, :, 0], x[:, :1] @ y[..., 1:2]",
        "torch.addmm(y[0, 0], x[0], y[1], beta=2, alpha=3)",
        "torch.baddbmm(x[..., :6], x, y), x[0, :, :6].t().contiguous().t().addmm_(x[1], y[1])",
        "x[..., :100] @ y[:, :100], y[0, :40] @ x[0, :, :6].t()",
    ],
)
def test_products(program, dtype):
    check(program, values(3, 5, DEPTH, dtype=dtype), values(3, DEPTH, 6, dtype=dtype))


@only_emulated
def test_only_large_products_go_to_cublas():
    small, deep = rushlight.ones(8, 8, device="cuda"), rushlight.ones(8, DEPTH, device="cuda")
    before = counted("products")
    small @ small
    assert counted("products") == before
    deep @ deep.T
    assert counted("products") == before + 1


@pytest.mark.parametrize("dtype", [*HALVES, torch.float32], ids=str)
@pytest.mark.parametrize(
    ("program", "image", "weight"),
    [
        ("F.conv2d(x, y, z[:6], 2, 1)", (3, 5, 9, 8), (6, 5, 3, 3)),
        ("F.conv2d(x, y, None, 1, (2, 0), (2, 1), 2)", (2, 10, 7, 6), (8, 5, 3, 2)),
        ("F.conv2d(x, y, z[:6], 1, 1, 1, 6)", (3, 6, 19, 18), (6, 1, 3, 3)),
        ("F.conv2d(x, y)", (2, 70, 4, 4), (3, 70, 3, 3)),
        ("F.conv1d(x, y, z[:7], 3)", (2, 4, 30), (7, 4, 5)),
        ("F.conv3d(x, y, None, (1, 2, 1), 1)", (2, 5, 4, 5, 3), (4, 5, 2, 3, 2)),
        ("F.conv_transpose2d(x, y, z[:8], 2, 1, 1, 2)", (2, 10, 4, 5), (10, 4, 3, 3)),
    ],
)
def test_convolution(program, image, weight, dtype):
    operands = [values(*image, dtype=dtype), values(*weight, dtype=dtype)]
    check(program, *operands, *[values(8, dtype=dtype)] * ("z" in program), grads=True)


@pytest.mark.parametrize("dtype", [*HALVES, torch.float32], ids=str)
@pytest.mark.parametrize(
    ("options", "queries", "keys", "features"),
    [
        ("", (2, 1, 70), (2, 1, 133), 32),
        ("is_causal=True", (1, 1, 150), (1, 1, 150), 64),
        ("is_causal=True, enable_gqa=True", (1, 4, 65), (1, 2, 40), 32),
        ("is_causal=True", (1, 1, 20), (1, 1, 90), 128),
        ("is_causal=True, enable_gqa=True", (1, 2, 270), (1, 1, 270), 4),
        ("y[0, 0, :, 0] > -1, scale=0.1", (2, 3, 19), (2, 3, 30), 32),
        ("y[0, 0, :, 0] > -1", (2, 3, 9), (2, 3, 30), 8),
    ],
)
def test_attention(options, queries, keys, features, dtype):
    x, y = values(*queries, features, dtype=dtype), values(*keys, features, dtype=dtype)
    z = y.flip(2, 3).transpose(1, 2).contiguous().transpose(1, 2)
    program = f"F.scaled_dot_product_attention(x, y, z, {options})"
    check(program.replace("y[0, 0, :, 0]", "y[0, 0, None, :, 0]"), x / 2, y / 2, z, grads=True,
          roundings=2 * (dtype in HALVES))  # fmt: skip


def test_attention_drops_the_same_weights_with_and_without_tensor_cores():
    def outcome(dtype):
        inputs = to_card(
            [values(1, 2, n, 32, dtype=dtype).requires_grad_() for n in (20, 70)], True
        )
        rushlight.manual_seed(0)
        result = rushlight.nn.functional.scaled_dot_product_attention(*inputs, inputs[1], None, 0.3)
        return map(to_pytorch, [result, *rushlight.autograd.grad(result.sum(), inputs)])

    for half, single in zip(outcome(torch.float16), outcome(torch.float32), strict=True):
        unit = torch.finfo(half.dtype).eps * single.abs().max().item()
        torch.testing.assert_close(half.float(), single, rtol=0, atol=2 * unit)


@pytest.mark.parametrize(
    ("program", "shape", "channels"),
    [
        ("F.layer_norm(x, [768], y, z)", (9, 768), 768),
        ("F.layer_norm(x, [5001], y, z)", (2, 5001), 5001),
        ("F.rms_norm(x, [12], y) + z", (600, 12), 12),
        ("F.batch_norm(x, None, None, y, z, True)", (9, 3, 40, 32), 3),
        ("F.batch_norm(x, None, None, y, z, True)", (700, 40), 40),
        ("F.batch_norm(x, z.detach(), y.detach().abs() + 1, y, z)", (5, 6, 7), 6),
        ("F.group_norm(x, 2, y, z)", (3, 8, 300), 8),
        (
            "F.cross_entropy(x + z, (y[:3] * 4 + 8).long(), y.detach().abs()) + y[0]",
            (3, 9000),
            9000,
        ),
        ("F.max_pool2d(x, 3, 2, 1) * y[0] + F.avg_pool2d(x, 3, 2, 1) * z[0]", (2, 3, 30, 31), 1),
    ],
)
def test_layers(program, shape, channels):
    x, y = values(*shape, dtype=torch.float64), values(channels, dtype=torch.float64)
    check(program, x, y, y.flip(0), grads=True)
    check(program, x.detach().float(), y.detach().float(), y.detach().flip(0).float())


@pytest.mark.parametrize("dtype", HALVES, ids=str)
def test_rows_are_normalised_in_half_precision(dtype):
    x, y = values(9, 768, dtype=dtype), values(768, dtype=dtype)
    check("F.rms_norm(x, [768], y)", x, y, grads=True)
    check("F.layer_norm(x, [768], y, y)", x, y)


@pytest.mark.skipif(IS_EMULATED, reason="the double has too little memory")
def test_more_elements_than_32_bits_count():
    x = rushlight.ones(3, 2**30 + 1, dtype=rushlight.uint8, device="cuda")
    x[2, -1] = 7
    assert x.sum().item() == x.numel() + 6
    assert (x.t() + x[:, -1]).amax(0).tolist() == [2, 2, 14]
    assert x[rushlight.tensor([2, 0])][:, -1].tolist() == [7, 1]
