"""Choices that PyTorch makes where mathematics leaves one open."""

import pytest

from python.comparing import assert_agrees, programs


@programs(
    """
    F.relu
    F.leaky_relu
    F.relu6
    lambda x: F.max_pool2d(x, 2)
    lambda x: F.avg_pool2d(x, 2)
    lambda x: F.adaptive_avg_pool2d(x, 3)
    lambda x: F.pad(x, (1, 1, 1, 1), "reflect")
    lambda x: F.nll_loss(x.view(2, -1), torch.tensor([1, 0]))
    """
)
def test_gradient_penalty_of_piecewise_linear_op_has_zero_gradient(program):
    assert_agrees(f"""
        F, x = torch.nn.functional, torch.linspace(-2, 2, 32).view(2, 1, 4, 4).requires_grad_()
        [slope] = torch.autograd.grad(({program.strip()})(x).sum(), x, create_graph=True)
        slope.square().sum().backward()
        slope, x.grad
    """)


@pytest.mark.parametrize("scales", [(1.1, 2.1), (0.55, 1.05), (0.3, 0.7)])
@pytest.mark.parametrize("shape", [(1, 2, 8, 9), (1, 1, 101, 8), (1, 1, 102, 8), (1, 4, 200, 8)])
@pytest.mark.parametrize("mode", ["nearest", "nearest-exact", "inter-area"])
def test_interpolate_with_fractional_scale_matches_torch(mode, shape, scales):
    assert_agrees(f"""
        x = torch.arange(1., math.prod({shape}) + 1).view({shape})
        inputs = x, x.contiguous(memory_format=torch.channels_last)
        [torch.nn.functional.interpolate(x, scale_factor={scales}, mode={mode!r}) for x in inputs]
    """)


def test_gradient_of_loss_with_large_logit_does_not_cancel():
    assert_agrees("""
        x = torch.tensor([30., -30.], requires_grad=True)
        torch.nn.functional.binary_cross_entropy_with_logits(x, torch.tensor([1., 0.])).backward()
        x.grad * 1e13
    """)
