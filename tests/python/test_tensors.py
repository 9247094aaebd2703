"""Making tensors, and what they say of themselves."""

import pytest

import rushlight
from python.comparing import assert_agrees, assert_fails_alike, programs

SETUP = "x = torch.arange(6.).reshape(2, 3); n = torch.tensor([3, -1, 2])"
DTYPES = [
    "bool",
    "uint8",
    "int8",
    "int16",
    "int32",
    "int64",
    "float16",
    "bfloat16",
    "float32",
    "float64",
    "complex64",
    "complex128",
]


@programs("""
    [torch.tensor(v) for v in (True, 1, 1.5, 1j, [], [[]], [[], []], (1, 2.), [True, 2], [1, 1j])]
    torch.tensor([(1, 2), [3, 4]]), torch.tensor(range(3)), torch.tensor([range(2), range(2)])
    torch.tensor([2**63 - 1, -2**63]), torch.tensor([2**70], dtype=torch.float64)
    torch.tensor([1.7, -1.7], dtype=torch.int32), torch.tensor([0, 2, .5], dtype=torch.bool)
    torch.tensor([1e40, float("nan")]), torch.tensor([70000.], dtype=torch.half)
    torch.tensor([torch.tensor(1), torch.tensor(2.5, dtype=torch.float64)])
    torch.tensor([np.float64(1), 2]), torch.tensor(np.int8(3)), torch.tensor([np.bool_(True)])
    torch.tensor(np.arange(6).reshape(2, 3).T), torch.tensor(np.ones(2, "f2"), dtype=torch.int8)
    torch.tensor([np.ones(2), np.zeros(2)]), torch.tensor(np.array(2.5)), torch.tensor(np.ones((0, 2)))
    torch.tensor([1., 2], requires_grad=True, device="cpu", pin_memory=False)
    torch.tensor(torch.ones(2, requires_grad=True)), torch.tensor(data=[1], dtype=float)
    x = torch.ones(2); torch.as_tensor(x) is x, torch.as_tensor(x, dtype=torch.int64), torch.asarray([1])
    torch.Tensor(), torch.Tensor([1, 2]), torch.Tensor(2, 3).shape, torch.Tensor(torch.Size([2])).shape
    torch.LongTensor([1, 2]), torch.FloatTensor([[1]]), torch.BoolTensor([0, 1]), torch.ByteTensor(2).shape
    x = torch.ones(1); isinstance(x, torch.FloatTensor), isinstance(x, torch.LongTensor), x.type()
    x = torch.ones(1); x.type(torch.int8), x.type(torch.LongTensor), x.type("torch.DoubleTensor")
    x = torch.ones(1, dtype=torch.int16); x.new_tensor([1.5]), x.new([2]), x.new_zeros(2, 1), x.new_full((1,), 3)
    torch.zeros(2, 3), torch.zeros((2, 3)), torch.zeros([2]), torch.zeros(size=(1,)), torch.zeros(())
    torch.ones(np.int64(2), torch.tensor(1)), torch.ones(torch.Size([2])), torch.ones((np.int32(1),))
    torch.ones(2, dtype=torch.int8, layout=torch.strided, device=torch.device("cpu"), pin_memory=False)
    torch.ones(2, dtype=None, device=None, out=None, requires_grad=True), torch.ones(1, dtype=bool)
    out = torch.zeros(0); torch.ones(2, 2, out=out) is out, out
    torch.full((2,), 1), torch.full((2,), 1.), torch.full((1,), True), torch.full((1,), torch.tensor(2))
    torch.empty(1, 2, 3, 4, memory_format=torch.channels_last).stride()
    torch.arange(3), torch.arange(1, 3), torch.arange(0, 1, .5), torch.arange(end=2), torch.arange(torch.tensor(2))
    torch.frombuffer(bytearray(range(8)), dtype=torch.int16, count=2, offset=2)
""")
def test_creation(program):
    assert_agrees(program)


@programs("""
    torch.tensor([[1], [2, 3]])
    torch.tensor([[1], 2])
    torch.tensor([1, [2]])
    torch.tensor("abc")
    torch.tensor(None)
    torch.tensor([1, None])
    torch.tensor({1: 2})
    torch.tensor([2**63])
    torch.tensor([300], dtype=torch.int8)
    torch.tensor([1j], dtype=torch.float32)
    torch.tensor([1], requires_grad=True)
    torch.tensor([1], dtype="float32")
    torch.tensor([torch.ones(2), torch.ones(2)])
    torch.tensor(np.array(["a"]))
    torch.tensor(np.array([None]))
    a = []; a.append(a); torch.tensor(a)
    torch.zeros(-1)
    torch.zeros(2.5)
    torch.zeros()
    torch.zeros(2, size=(2,))
    torch.zeros(2, colour=1)
    torch.zeros(2, device="abacus")
    torch.zeros(2**40, 2**40)
    torch.zeros(2, requires_grad=1)
""")
def test_bad_creation(program):
    assert_fails_alike(program)


@programs(
    """
    x.shape, x.size(), x.size(-1), x.size(dim=0), x.t().stride(), x.stride(0), x[1].storage_offset()
    x.ndim, x.dim(), x.numel(), x.nelement(), x.element_size(), x.itemsize, x.nbytes, torch.numel(x)
    x.dtype, x.device, x.layout, x.is_cuda, x.is_cpu, x.is_sparse, x.get_device(), x.is_leaf
    x.is_contiguous(), x.t().is_contiguous(), x.is_contiguous(memory_format=torch.channels_last)
    x[None, None].contiguous(memory_format=torch.channels_last).is_contiguous(memory_format=torch.channels_last)
    x.is_floating_point(), torch.is_complex(x), n.is_signed(), torch.is_tensor(x), torch.is_tensor(1)
    x[1].data_ptr() - x.data_ptr(), x[1].untyped_storage().nbytes(), x[1]._base.shape
    x.shape[0], x.shape[1:], x.shape + (4,), (4,) + x.shape, x.shape * 2, x.shape.numel(), x.shape[::-1]
    x.shape == (2, 3), hash(x.shape) == hash((2, 3)), repr(x.shape), list(x.shape), x.shape.index(3)
    torch.Size(), torch.Size([np.int64(1), torch.tensor(2)]) == (1, 2), torch.Size(range(2)).numel(), str(torch.Size())
    len(x), list(x), [int(v) for v in n], list(reversed(n)), 3 in x, 7 in x, x[0] in x
    a, b = x; a.zero_(); x
    x[0, 1].item(), n[0].item(), (n > 0)[0].item(), torch.tensor([[1j]]).item(), x.tolist(), n[0].tolist()
    int(x[1, 1]), float(n[1]), bool(x[0, 0]), complex(n[0]), [5, 6, 7][n[2]], range(n[0]), math.sqrt(n[0])
    x.max(1).values, x.max(1).indices, tuple(x.min(0)), repr(x.max(1)), len(x.max(0))
    type(x.max(0)) is torch.return_types.max, isinstance(x.max(0), tuple)
    {x: 1}[x], x in {x}, x == None, x != None, x == "a"
    x.to(torch.int8), x.to("cpu") is x, x.to(n), x.to("cpu", torch.half), x.to(dtype=int), x.to() is x
    x.to(copy=True) is x, x.to(device="cpu", non_blocking=True) is x, x.to(torch.float32) is x, x.cpu() is x
    x.to("cpu", non_blocking=True) is x, x.to(torch.double, copy=True), x.type_as(n), x.to(x.device, n.dtype)
    x.float() is x, x.contiguous() is x, x.add_(1) is x, x.requires_grad_() is x
    [getattr(x, f)() for f in "bool byte char short int long half bfloat16 float double cfloat cdouble".split()]
    x.long(memory_format=torch.preserve_format), torch.Tensor.double(n)
    torch.device("cuda:1"), torch.device("cuda", 0).index, str(torch.device("cpu")), torch.device("cpu").index
    torch.device("cpu") == x.device, torch.device("cuda") == torch.device("cuda:0"), torch.device(x.device)
    torch.float is torch.float32, torch.long, torch.pi, torch.e, torch.inf, torch.nan, torch.newaxis
    torch.promote_types(torch.int8, torch.uint8), torch.can_cast(torch.float32, torch.int64)
    torch.result_type(n, 1.5), torch.result_type(x, torch.tensor(1j)), torch.result_type(1, True)
    """,
    SETUP,
)
def test_members(program):
    assert_agrees(program)


@programs(
    """
    x.size(2)
    x.size("a")
    x.stride(-3)
    len(x[0, 0])
    iter(x[0, 0])
    bool(x)
    bool(x[:0])
    float(x)
    int(torch.tensor(float("nan")))
    int(torch.tensor(float("inf")))
    x.item()
    [1, 2][x[0, 0]]
    "a" in x
    x.shape = (6,)
    x.requires_grad = 1
    x.no_such_member
    torch.no_such_function
    torch.Size([1.5])
    torch.device("gpu")
    torch.device("cpu", -1)
    torch.dtype()
    torch.finfo(torch.int8)
    torch.iinfo(torch.float32)
    torch.iinfo(torch.bool)
    torch.set_default_dtype(torch.int64)
    """,
    SETUP,
)
def test_bad_use_of_members(program):
    assert_fails_alike(program)


@pytest.mark.parametrize("name", DTYPES)
def test_dtype_facts(name):
    assert_agrees(
        f"d = torch.{name}; d, d.itemsize, d.is_floating_point, d.is_complex, d.is_signed"
    )
    assert_agrees(f"x = torch.tensor([[0, 1], [2, 100]], dtype=torch.{name}); x, x.type(), repr(x)")
    if "int" in name:
        assert_agrees(f"i = torch.iinfo(torch.{name}); i.bits, i.min, i.max, i.dtype, repr(i)")
    elif name != "bool":
        fields = "f.bits, f.min, f.max, f.eps, f.tiny, f.smallest_normal, f.resolution, f.dtype"
        assert_agrees(f"f = torch.finfo(torch.{name}); repr(({fields})), repr(f)")


@programs(
    """
    x.resize_(2, 2), x.resize_(5).shape, x.resize_(1, 1, 2, 2, memory_format=torch.channels_last).stride()
    y = torch.empty(0).set_(x); y += 1; x, y.set_()
    x.apply_(lambda v: v * v), x.is_pinned()
    torch.broadcast_shapes((2, 1), 3, ()), torch.broadcast_shapes()
    torch.atleast_2d(x[0], x[0, 0]), torch.atleast_3d([x]), torch.atleast_1d(x)
    torch.autograd.functional.jacobian(lambda a, b: (a * b, a.sum()), (x, x[0]))
    torch.autograd.functional.hessian(lambda a: (a**3).sum() * a[0], x[1])
    torch.autograd.functional.vjp(torch.exp, x, x), torch.autograd.functional.jvp(lambda a: a @ a.T, x, x + 1)
    x.requires_grad_(); torch.autograd.functional.jacobian(torch.sin, x, create_graph=True).sum().backward(); x.grad
    torch.testing.assert_close({"a": [x, 1.0]}, {"a": [x + 1e-6, 1.0]}), torch.testing.assert_close(x, x.double() + 1, rtol=0, atol=1, check_dtype=False)
    torch.backends.mps.is_available(), torch.are_deterministic_algorithms_enabled()
    """,
    setup="x = torch.arange(6.).view(2, 3)",
)
def test_conveniences(program):
    assert_agrees(program)


@programs(
    """
    x.requires_grad_().resize_(2)
    x.set_(x.long())
    torch.broadcast_shapes((2,), (3,))
    torch.testing.assert_close(x, x + 1e-3)
    torch.testing.assert_close(x, x.double())
    torch.testing.assert_close(x, x[:1])
    torch.testing.assert_close([x], [x, x])
    torch.testing.assert_close(x / 0, x / 0)
    torch.testing.assert_close(x, x, rtol=1)
    """,
    setup="x = torch.arange(6.).view(2, 3)",
)
def test_conveniences_refuse(program):
    assert_fails_alike(program)


def test_default_dtype():
    assert_agrees("""
        torch.set_default_dtype(torch.float64)
        try:
            result = torch.tensor([1., 1j]), torch.tensor(1) / 2, torch.Tensor([1]), torch.finfo().bits
        finally:
            torch.set_default_dtype(torch.float32)
        result, torch.get_default_dtype()
    """)


@programs("""
    torch.manual_seed(3); torch.rand(2), torch.randn(2), torch.randperm(5), torch.initial_seed()
    g = torch.Generator().manual_seed(-1); torch.randint(9, (3,), generator=g), g.initial_seed(), g.device
    torch.manual_seed(1); s = torch.get_rng_state(); torch.rand(3); torch.set_rng_state(s); torch.rand(2)
    g = torch.Generator(); torch.rand(1, generator=g); torch.rand(2, generator=copy.deepcopy(g))
    torch.seed() == torch.initial_seed(), torch.manual_seed(2**64 - 1) is torch.default_generator
""")
def test_generators(program):
    assert_agrees(program)


def test_a_device_that_is_missing_is_named():
    if not rushlight.cuda.is_available():
        with pytest.raises(RuntimeError, match="cuda"):
            rushlight.ones(1).cuda()
    with pytest.raises(RuntimeError, match="cuda:99"):
        rushlight.tensor([1], device="cuda:99")
