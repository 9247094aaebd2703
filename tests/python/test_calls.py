"""How arguments reach ops: overloads, keywords, operators and subscripts."""

import inspect
import pydoc

import pytest

import rushlight
from python.comparing import assert_agrees, assert_fails_alike, programs

SETUP = "x = torch.arange(1., 7.).reshape(2, 3); n = torch.tensor([3, -1, 2])"


@programs(
    """
    torch.add(x, n), torch.add(x, 1, alpha=2), torch.add(input=x, other=n), x.add(other=1), torch.add(1, 2)
    torch.add(x, np.float32(1)), torch.mul(n, np.int64(2)), torch.mul(n, np.float64(.5))
    x.sum(), x.sum(0), x.sum((0, 1)), x.sum([-1], True), x.sum(dim=None), x.sum(dtype=torch.double)
    x.sum(axis=1, keepdims=True), torch.sum(x, dim=np.int64(0)), x.sum(torch.tensor(1)), x.mean(None)
    x.view(3, 2), x.view((3, 2)), x.view(-1), x.view(x.shape), x.view(size=[6]), x.reshape(shape=(6,))
    x.permute(1, 0), x.permute(dims=(1, 0)), x.expand(2, -1, -1), x.flip(0, 1), x.view(n[0], n[2])
    torch.cat([x, x]), torch.cat((x, x), dim=1), torch.cat(tensors=[n]), torch.stack([n, n], axis=1)
    torch.pow(2, n.abs()), torch.pow(x, 2), torch.pow(x, n), x.pow(exponent=.5), x.pow(torch.tensor(2))
    torch.max(x), tuple(torch.max(x, 1, keepdim=True)), torch.max(x, n), x.min(other=n)
    torch.where(x > 2, x, 0), torch.where(x > 2, 1., 0.), torch.where(x > 2), x.where(x > 2, -x)
    x.nonzero(), x.nonzero(as_tuple=True), torch.nonzero(n[0], as_tuple=True), torch.nonzero(n, as_tuple=False)
    out = torch.empty(0); torch.add(x, 1, out=out) is out, out, torch.neg(x, out=None)
    out = torch.empty(0), torch.empty(0).long(); torch.max(x, 0, out=out).values is out[0], out
    x.T, torch.tensor([1j]).imag, torch.Tensor.add(x, 1), x.softmax(dim=1), x.var(0), x.var(correction=0)
    x.fill_(torch.tensor(2)), x.copy_(n), x.zero_(), torch.relu_(n)
    """,
    SETUP,
)
def test_call_shapes(program):
    assert_agrees(program)


@programs(
    """
    torch.add(x)
    torch.add(x, "a")
    torch.add(x, [1, 2, 3])
    torch.add(x, x, alpha=x)
    torch.add(x, x, beta=1)
    torch.add(x, x, other=x)
    torch.add(x, x, out="a")
    torch.add(x, torch.ones(2))
    torch.exp(1.)
    torch.exp(np.ones(2))
    torch.exp(None)
    x.exp(1)
    x.sum(1.5)
    x.sum(2)
    x.sum(0, keepdim=1)
    x.view(4)
    x.view(2, 3.)
    x.t(0)
    torch.cat(x)
    torch.cat([x, 1])
    torch.cat([x, None])
    torch.cat(v for v in [x])
    x + 2**70
    x + None
    x + "a"
    x < None
    x @ 2
    x @ x
    n += 1.5
    -(x > 0)
    pow(x, 2, 3)
    """,
    SETUP,
)
def test_bad_calls(program):
    assert_fails_alike(program)


@pytest.mark.parametrize(
    "name",
    ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lt", "le", "eq", "ne", "gt", "ge"],
)
@pytest.mark.parametrize("other", ["n.abs()", "2", "2.5", "np.float32(2)", "torch.tensor(2)"])
def test_binary_operators(name, other):
    start = f"{SETUP}; y = {other}; "
    assert_agrees(start + f"operator.{name}(x, y), operator.{name}(y, x), x.__{name}__(y)")
    if hasattr(int, f"__r{name}__"):
        assert_agrees(start + f"x.__r{name}__(y), n.abs().__r{name}__(y)")
        assert_agrees(start + f"operator.i{name}(x, y) is x, x")


@programs(
    """
    -x, abs(n), x @ n.float(), x.__rmatmul__(x.t()), x.__rdiv__(2), x.__div__(2), sum(x)
    y = x; x @= torch.ones(3, 3); x is y, x
    x + np.ones(3), np.ones(3) * x.numpy(), np.float64(2) * x, x * np.array(2.)
    """,
    SETUP,
)
def test_other_operators(program):
    assert_agrees(program)


@programs(
    """
    x[0], x[-1, -1], x[:, 1:], x[..., ::2], x[None, :, None], x[()], x[...], x[5:], x[:, -2**70:2**70]
    x[[1, 0]], x[[0, 1], [2, 0]], x[:, [0]], x[[]], x[[[0], [1]], [0, 2]], x[range(2)], x[:, (0, 2)]
    x[x > 2], x[[True, False]], x[:, n > 0], x[True], x[False], x[torch.tensor(True)]
    x[np.int64(1)], x[np.array([1, 1])], x[np.array([True, False])], x[:, np.array([[0]], "i4")]
    x[n[1]], x[:, :n[2]], x[:, np.int8(1):], x[n[1].int(), n[1:]], x[torch.tensor([0, 1], dtype=torch.uint8)]
    x[0] = 9; x[1, 1:] = torch.tensor([7, 8]); x
    x[x > 4] = 0; x[[0], [1]] = -1.5; x[..., 0] += 1; x
    x[:, [0, 2]] = torch.tensor([10., 20.]); x[None] = x * 2; x[True] = x + 1; x[False] = 0; x
    n[0] = 2.7; n[1] = True; n[2] = np.int8(4); n
    x[0] = torch.ones(1, 1, 3); x[1][1] = 0; x
    """,
    SETUP,
)
def test_subscripts(program):
    assert_agrees(program)


@programs(
    """
    x[2]
    x[0, 0, 0]
    x[::-1]
    x[::0]
    x[1.5]
    x[:1.5]
    x[object()]
    x[x]
    x[[2]]
    x[[0, 1], [0, 1, 2]]
    x[n > 0]
    x[0] = [1, 2, 3]
    x[0] = None
    x[0] = torch.ones(2)
    del x[0]
    """,
    SETUP,
)
def test_bad_subscripts(program):
    assert_fails_alike(program)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: x.exp(1), ["exp", "at most"]),
        (lambda x: rushlight.transpose(x, 0), ["transpose", "dim1"]),
        (lambda x: rushlight.transpose(x, 0, "1"), ["transpose", "dim1", "int", "str"]),
        (lambda x: rushlight.cat([x, 1]), ["cat", "tensors", "Tensor and int"]),
        (lambda x: x.sum(dims=0), ["sum", "dims"]),
        (lambda x: x + rushlight.ones(4), ["add", "[2, 3]", "[4]"]),
        (lambda x: x @ x, ["matmul", "[2, 3]"]),
        (lambda x: x.view(4), ["view", "[4]"]),
    ],
)
def test_messages_name_the_op_the_argument_and_the_shapes(call, words):
    with pytest.raises((TypeError, RuntimeError)) as caught:
        call(rushlight.ones(2, 3))
    assert [word for word in words if word not in str(caught.value)] == []


def test_everything_public_has_a_docstring():
    undocumented = [
        name
        for owner in (rushlight, rushlight.Tensor)
        for name, member in inspect.getmembers(owner, callable)
        if not name.startswith("_") and not inspect.getdoc(member)
    ]
    assert undocumented == []
    assert "alpha" in rushlight.add.__doc__
    assert "sigmoid(input: Tensor" in pydoc.render_doc(rushlight.sigmoid)
