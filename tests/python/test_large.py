"""Operands too large for the caches, which are cut into many tiles and shared among threads."""

import pytest
import torch

import rushlight
from mirror import Copier, to_torch

STATEMENTS = """
    a + b; a[:, ::2] * 2; a.T + b.T; a.T.contiguous(); a.flip(1); a - a[0]; a / a[:, :1]; a.clone()
    a.double(); a.half() + 1; lib.full_like(a, 3); lib.arange(a.numel()); lib.cat([a, b[:, 3:]], 1)
    a.view(-1)[3:].neg(); b.view(-1)[5:].copy_(a.view(-1)[:-5]); lib.neg(a.T, out=b.view(a.T.shape))
    a.softmax(1); a.round().cumsum(1); a.half().log_softmax(1)[0, 0]; a[:, lib.arange(2901).flip(0)]
    b.copy_(a[0]); b.fill_(2); a.mul_(b); (a > -9).all(); (a > 0).all(); (a > 9).any(); a.argmin()
    (a == a[-1, -1]).any(); (a != a[-1, -1]).all(); a.round().argmax(1); a.round().unique_consecutive()
    lib.nn.functional.pad(a[None], (3, 0, 0, 2), 'reflect'); a.sign().T.prod()
    a.round().view(-1).dot(b.round().view(-1)); a.round().masked_fill(a > 1, lib.nan).nansum(1)
"""


@pytest.mark.parametrize("line", STATEMENTS.strip().splitlines())
def test_agrees_with_pytorch(line):
    torch.manual_seed(0)
    theirs = {"a": torch.randn(2203, 2901), "b": torch.randn(2203, 2901)}
    ours = Copier(rushlight)(theirs)
    for statement in line.split(";"):
        expected = eval(statement, {"lib": torch}, theirs)
        actual = to_torch(eval(statement, {"lib": rushlight}, ours))
        torch.testing.assert_close(actual, expected, msg=statement)
