"""The ops that only exported graphs call."""

import pytest
import torch
from torch.nn import functional

from export.exporting import Function, assert_runs_alike, loaded

CALLS = """
    F.grid_sample(x, grid, align_corners=True); F.grid_sample(x, grid, 'nearest', 'zeros', False)
    F.grid_sample(x, grid, 'bilinear', 'border', False); F.grid_sample(x, grid, 'bilinear', 'reflection', False)
    F.grid_sample(x, grid, 'bilinear', 'reflection', True); torch.cdist(x, x + 1, 1); torch.cdist(x[0], x[1])
    torch.cdist(x.view(-1, 6), x.view(-1, 6) + 3); F.unfold(x, (2, 3), 2, 1, 2)
    F.fold(F.unfold(x, 3, 1, 1, 2), (8, 6), 3, 1, 1, 2); F.avg_pool3d(x, 2); F.adaptive_avg_pool3d(x, 3)
    F.selu(x); F.celu(x, 0.5); F.threshold(x, 0.2, 7); F.channel_shuffle(x, 2); F.prelu(x, row[:4])
    F.pixel_shuffle(x, 2); F.pixel_unshuffle(x, 2); torch.histc(x.detach(), 7, -1, 1)
    x.diagonal_scatter(x.diagonal(1, 2, 3) * 2, 1, 2, 3); F.instance_norm(x); F.group_norm(x, 2, row[:4])
    torch.native_layer_norm(x, [6], row, row, 1e-5); F.pad(x, (1, 2, 0, 1), 'reflect')
    F.pad(x[0], (1, 2), 'replicate'); F.interpolate(x, scale_factor=1.7); F.interpolate(x, (5, 9), mode='bicubic')
    F.interpolate(x, scale_factor=(0.6, 1.5), mode='bilinear', antialias=True); F.interpolate(x[0], 9, mode='linear')
    F.interpolate(x, (3, 4), mode='nearest-exact'); F.interpolate(x[None], (2, 5, 5), mode='trilinear')
    torch._weight_norm(x, x[:, :1, :1, :1]); torch._safe_softmax(x.masked_fill(x > -1, -torch.inf), 3)
    torch._grouped_mm(x.view(-1, 8), x.view(2, 24, 8)[:, :8].contiguous(), torch.tensor([8, 48]).int())
    x.scatter_reduce(3, places, x.flip(0), 'amax'); x.scatter_reduce(2, places, x * 2, 'amin', include_self=False)
    x.scatter_reduce(3, places, x.flip(0), 'mean'); x.scatter_reduce(2, places, x * 2, 'mean', include_self=False)
"""


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("line", CALLS.strip().splitlines())
def test_agrees_with_pytorch(line):
    def forward(self, x):
        names = {"F": functional, "torch": torch, "x": x, **dict(self.named_buffers())}
        return [eval(call, names) for call in line.split(";")]

    members = {"grid": torch.randn(2, 5, 3, 2) * 2, "row": torch.randn(6)}
    module = Function(forward, places=torch.randint(4, (2, 4, 8, 6)), **members)
    x = torch.randn(2, 4, 8, 6)
    if "_grouped_mm" in line:
        x = x.bfloat16()
    program = torch.export.export(module, (x,))
    for form in (program, program.run_decompositions()):
        assert_runs_alike(loaded(form), module, x)
