"""Errors, memory, streams, transfers and sharing."""

import ctypes
import gc
import io
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

import rushlight
from cuda.both import IS_EMULATED, counted, only_emulated
from rushlight import cuda
from rushlight.nn import functional

needs_two = pytest.mark.skipif(cuda.device_count() < 2, reason="it needs two cards")


def numbers(*shape, device="cuda"):
    return rushlight.arange(float(torch.Size(shape).numel()), device=device).view(shape)


@pytest.fixture(autouse=True)
def _card_still_works():
    gc.collect()
    yield
    assert (numbers(3) + 1).tolist() == [1, 2, 3]


def test_properties():
    assert cuda.is_available() and cuda.current_device() == 0
    assert numbers(1).device == rushlight.device("cuda:0") and numbers(1).is_cuda
    free, total = cuda.mem_get_info()
    assert 0 < free <= total == cuda.get_device_properties().total_memory
    assert cuda.get_device_name() and cuda.get_device_capability() >= (7, 5)
    with pytest.raises(RuntimeError, match="'cuda:99' is not available: this machine has"):
        numbers(1, device="cuda:99")
    assert repr(numbers(2).half()) == "tensor([0., 1.], device='cuda:0', dtype=torch.float16)"


@pytest.mark.parametrize(
    "program",
    [
        *("a + b", "a @ b", "torch.addmm(a, b, b)", "torch.cat([a, b])", "torch.isin(a, b)"),
        *("torch.add(a, a, out=b)", "torch.sum(a, 0, out=b[0])", "torch.where(a > 0, a, b)"),
        *("a.gather(0, b.long())", "a.index_add(0, a[0].long(), b)", "torch.searchsorted(a, b)"),
        *("torch.linalg.solve(a, b)", "F.conv1d(a[None], b[..., None])", "setattr(a, 'grad', b)"),
        *("F.layer_norm(a, [2], b[0])", "F.batch_norm(a, b[0], b[1])"),
        *("F.cross_entropy(a, b[0].long())", "F.embedding(a.long() % 2, b)"),
        *("F.scaled_dot_product_attention(a, a, b)", "torch._C.ops.sgd_step(a, b, None, True, 1)"),
    ],
)
@pytest.mark.parametrize("devices", [("cuda", "cpu"), ("cpu", "cuda")], ids="-".join)
def test_mixed_devices_are_an_error(program, devices):
    a, b = (numbers(2, 2, device=device) for device in devices)
    with pytest.raises(
        RuntimeError, match=r"same device, but found (cuda:0 and cpu|cpu and cuda:0)"
    ):
        eval(program, {"torch": rushlight, "F": functional, "a": a, "b": b})


def test_single_numbers_and_indices_may_stay_on_the_cpu():
    x, scale = numbers(3).requires_grad_(), rushlight.tensor(2.0, requires_grad=True)
    picked = (scale * x)[rushlight.tensor([2, 1])]
    picked.cpu().sum().backward()
    assert (picked.tolist(), x.grad.tolist(), scale.grad.item()) == ([4, 2], [0, 2, 2], 3)
    assert x.grad.is_cuda and scale.grad.is_cpu
    assert (scale * x[1]).is_cuda
    y = numbers(4)
    y[y > 2], y[[0]], y[x[1].long()], y[True, 2] = 9, scale.detach(), 7, 5
    assert y.tolist() == [2, 7, 5, 9]


@pytest.mark.parametrize(
    ("program", "error", "message"),
    [
        ("x[i]", IndexError, "index 7 is out of bounds for dimension 0 with size 3"),
        ("x[i - 1, i]", IndexError, "out of bounds"),
        ("x.index_put_((i,), x[0, 0].clone())", IndexError, "index 7"),
        ("x.scatter_add_(1, i[None], x.clone())", RuntimeError, "index 7"),
        ("F.embedding(i, x)", IndexError, "index 7"),
        ("F.cross_entropy(x[:2], i)", IndexError, "target 7 is out of bounds"),
        ("i.floor_divide_(i - 1)", RuntimeError, "ZeroDivisionError"),
        ("x.numpy()", TypeError, "call cpu"),
    ],
)
def test_bad_elements_are_an_error_that_changes_nothing(program, error, message):
    x, i = numbers(3, 3), rushlight.tensor([1, 7], device="cuda")
    with pytest.raises(error, match=message):
        eval(program, {"F": functional, "x": x, "i": i})
    assert (x.flatten().tolist(), i.tolist()) == (list(range(9)), [1, 7])


def test_running_out_of_memory():
    before, total = cuda.memory_allocated(), cuda.mem_get_info()[1]
    for count in (total, 2**60):
        with pytest.raises(cuda.OutOfMemoryError, match="cuda:0 is out of memory"):
            rushlight.empty(count, device="cuda")
    assert cuda.memory_allocated() == before


@only_emulated
def test_cached_memory_is_given_up_when_it_is_needed():
    total = cuda.mem_get_info()[1]
    for share in (0.5, 0.6, 0.7):
        rushlight.empty(int(share * total), dtype=rushlight.uint8, device="cuda")


def test_memory_is_counted_and_reused():
    cuda.empty_cache()
    cuda.reset_peak_memory_stats()
    allocated, reserved = cuda.memory_allocated(), cuda.memory_reserved()
    x = rushlight.empty(3 << 20, device="cuda")
    assert cuda.memory_allocated() == allocated + (12 << 20) <= cuda.memory_reserved()
    assert rushlight.memory_stats()["live_bytes"] >= 12 << 20
    address = x.data_ptr()
    del x
    parts = [rushlight.empty(1 << 20, device="cuda") for _ in range(3)]
    assert [part.data_ptr() - address for part in parts] == [0, 4 << 20, 8 << 20]
    del parts[1], parts
    assert rushlight.empty(3 << 20, device="cuda").data_ptr() == address
    assert cuda.max_memory_allocated() == allocated + (12 << 20)
    cuda.empty_cache()
    assert (cuda.memory_allocated(), cuda.memory_reserved()) == (allocated, reserved)


def test_live_blocks_never_overlap():
    sizes, live = torch.Generator().manual_seed(0), []
    for _ in range(600):
        size, place = (torch.rand(2, generator=sizes) * torch.tensor([22, 40])).tolist()
        live.append(rushlight.empty(int(2**size), dtype=rushlight.uint8, device="cuda"))
        del live[int(place) : int(place) + 1]
        spans = sorted((tensor.data_ptr(), tensor.numel()) for tensor in live)
        assert all(start + n <= after for (start, n), (after, _) in zip(spans, spans[1:]))  # noqa: B905, RUF007


def test_growing_keeps_the_elements():
    assert numbers(3).clone().resize_(400)[:3].tolist() == [0, 1, 2]


@only_emulated
def test_ordinary_work_neither_waits_nor_asks_the_driver_for_memory():
    x = numbers(4, 4).requires_grad_()
    for _ in range(2):
        before = [counted(name) for name in ("waits", "allocations", "transfers", "compilations")]
        (functional.layer_norm(x @ x, [4]).softmax(1) * 2).sort().values.detach() + 1
        functional.gelu(x @ x + 1).mean().backward()
    assert [
        counted(name) for name in ("waits", "allocations", "transfers", "compilations")
    ] == before


@pytest.mark.parametrize(
    "dtype", [rushlight.float32, rushlight.float64, rushlight.complex64], ids=str
)
@pytest.mark.parametrize(
    "devices", [("cuda", "cpu"), ("cpu", "cuda"), ("cuda", "cuda:1")], ids="-".join
)
@pytest.mark.parametrize("source", ["x", "x.t()", "x[0]", "x[:, 1:2]", "x[1, 1]", "x.conj()"])
def test_copies_between_devices(source, devices, dtype):
    if "cuda:1" in devices and cuda.device_count() < 2:
        pytest.skip("it needs two cards")

    def copied(first, second):
        x = numbers(3, 3, device=first) * (1 + 2j if dtype.is_complex else 1)
        blank = rushlight.zeros(3, 6, dtype=dtype, device=second)
        targets = [blank.clone()[:, ::2], blank[:, :3].clone(), blank[:, :3].clone().t().conj()]
        return [target.copy_(eval(source, {"x": x})).tolist() for target in targets]

    assert copied(*devices) == copied("cpu", "cpu")


def test_pinned_memory():
    x = numbers(500, device="cpu").pin_memory()
    assert x.is_pinned() and x[3:].is_pinned() and x.pin_memory() is x and not x.clone().is_pinned()
    there = x.to("cuda", non_blocking=True)
    # The block that the copy reads must not be handed out again yet.
    del x
    rushlight.zeros(500, pin_memory=True)
    back = rushlight.zeros(500, pin_memory=True).copy_(there, non_blocking=True)
    assert not IS_EMULATED or back.sum() == 0, "the copy was not left to the card"
    cuda.synchronize()
    assert back.tolist() == list(range(500))
    with pytest.raises(RuntimeError, match="only a tensor on the CPU can be pinned"):
        there.pin_memory()


@pytest.mark.parametrize("pin_memory", [False, True])
@pytest.mark.parametrize("element_count", [2, 1000, 100_000])
def test_blocking_upload_has_read_its_source_on_return(element_count, pin_memory):
    sources = [rushlight.full([element_count], value, pin_memory=pin_memory) for value in range(4)]
    uploads = [source.cuda() for source in sources]
    for source in sources:
        source.fill_(-1)
    assert [upload.cpu().unique().tolist() for upload in uploads] == [[0], [1], [2], [3]]


@pytest.mark.parametrize("has_context", [False, True])
def test_callers_context_is_restored(has_context):
    driver, context, current = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
    if has_context:
        assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), cuda.device_count() - 1) == 0

    def get_context_after(statement):
        assert driver.cuCtxSetCurrent(context) == 0
        exec(statement, globals() | {"x": numbers(2, 600)})
        assert driver.cuCtxGetCurrent(ctypes.byref(current)) == 0
        return current.value

    statements = [
        *("(x @ x.T).cpu().cuda().tolist()", "x.cpu().pin_memory(); cuda.empty_cache()"),
        *("cuda.synchronize()", "cuda.mem_get_info()", "cuda.Event().record()"),
    ]
    with ThreadPoolExecutor(1) as thread:
        assert set(thread.map(get_context_after, statements)) == {context.value}


def test_streams_wait_for_each_other():
    side = cuda.Stream()
    x = numbers(4) + 1
    side.wait_stream(cuda.current_stream())
    with cuda.stream(side):
        assert cuda.current_stream() == side != cuda.default_stream()
        y = x * 2
    assert not IS_EMULATED or not side.query()
    cuda.current_stream().wait_stream(side)
    assert (y + 1).sum().item() == 24
    side.synchronize()
    assert side.query() and cuda.current_stream() == cuda.default_stream()


def test_reading_elements_waits_for_the_stream_that_made_them():
    with cuda.stream(cuda.Stream()):
        x = numbers(3) * 2
    assert (x.tolist(), repr(x)) == ([0, 2, 4], "tensor([0., 2., 4.], device='cuda:0')")


def test_a_hook_on_another_stream_leaves_the_backward_pass_on_its_own():
    side, other = cuda.Stream(), cuda.Stream()

    def hook(grad):
        with cuda.stream(other):
            numbers(2)

    with cuda.stream(side):
        x = numbers(3).requires_grad_()
        y = x * x
        y.register_hook(hook)
        y.sum().backward()
        assert x.grad.sum().item() == 6


@pytest.mark.parametrize("is_forward_on_side_stream", [True, False])
def test_backward_on_another_stream_than_forward_is_ordered(is_forward_on_side_stream):
    streams = cuda.Stream(), cuda.default_stream()
    forward_stream, backward_stream = streams if is_forward_on_side_stream else reversed(streams)
    with cuda.stream(forward_stream):
        x = (numbers(1000) + 0).requires_grad_()
        loss = ((x + 1) * (x + 2)).sum()
    with cuda.stream(backward_stream):
        loss.backward()
        total = x.grad.sum()
    with cuda.stream(forward_stream):
        reused = [rushlight.zeros(1000, device="cuda") for _ in range(4)]
    cuda.synchronize()
    assert (reused[-1].sum().item(), total.item()) == (0, 1002000)


def test_memory_that_another_stream_uses_is_not_reused_early():
    side, x = cuda.Stream(), numbers(1000) * 1
    side.wait_stream(cuda.current_stream())
    with cuda.stream(side):
        total = x.sum()
    x.record_stream(side)
    del x
    assert [rushlight.zeros(1000, device="cuda") for _ in range(2)][1].sum().item() == 0
    assert total.tolist() == 499500


def test_events():
    start, end, plain = cuda.Event(enable_timing=True), cuda.Event(enable_timing=True), cuda.Event()
    assert plain.query()
    start.record()
    numbers(1000).exp()
    end.record()
    plain.record()
    plain.synchronize()
    assert end.query() and start.elapsed_time(end) > 0
    with pytest.raises(ValueError, match="timing"):
        start.elapsed_time(plain)


def test_any_thread_may_call():
    def work(scale):
        with cuda.stream(cuda.Stream() if scale % 2 else None):
            x = numbers(3, 600) * 0 + scale
            return (x @ x.T).sum().item()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(12))) == [5400 * scale**2 for scale in range(12)]


@needs_two
def test_a_second_card():
    with cuda.device(1):
        x = numbers(2, 600) * 0 + 1
        assert cuda.current_device() == x.get_device() == 1
    assert cuda.current_device() == 0
    assert (x @ x.T).to("cuda:0").add_(numbers(2)).tolist() == [[600, 601]] * 2
    with pytest.raises(RuntimeError, match="cuda:1 and cuda:0"):
        x + numbers(600)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_process_is_told_why_it_has_no_card():
    x = numbers(2)
    if (child := os.fork()) == 0:
        try:
            x + 1
        except RuntimeError as error:
            os._exit("after a fork" not in str(error))
        os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


def test_checkpoints_move_between_devices(tmp_path):
    x = numbers(2, 3)
    rushlight.save({"x": x, "view": x.t()}, file := io.BytesIO())
    for place, expected in ((None, "cuda:0"), ("cpu", "cpu")):
        loaded = rushlight.load(io.BytesIO(file.getvalue()), map_location=place)
        assert str(loaded["x"].device) == expected and loaded["view"].tolist() == x.t().tolist()
        assert loaded["x"].data_ptr() == loaded["view"].data_ptr()
    assert torch.load(io.BytesIO(file.getvalue()), map_location="cpu")["x"].tolist() == x.tolist()
    torch.save(torch.ones(2), tmp_path / "cpu.pt")
    assert rushlight.load(tmp_path / "cpu.pt", map_location="cuda").is_cuda


def test_dlpack_shares_memory_and_orders_streams():
    side = cuda.Stream()
    with cuda.stream(side):
        x = numbers(2, 3).t() * 2
        capsule = x.__dlpack__(stream=1)
    shared = rushlight.from_dlpack(capsule)
    assert x.__dlpack_device__() == (2, 0) and shared.sum().item() == 30
    assert (shared.data_ptr(), shared.stride(), shared.device) == (
        x.data_ptr(),
        x.stride(),
        x.device,
    )
    assert rushlight.from_dlpack(x).data_ptr() == x.data_ptr()
    with pytest.raises(BufferError, match="does not name a CUDA stream"):
        x.__dlpack__(stream=0)


@pytest.mark.skipif(IS_EMULATED, reason="PyTorch needs a real card")
def test_dlpack_with_pytorch():
    with torch.cuda.stream(torch.cuda.Stream()):
        theirs = torch.arange(6.0, device="cuda") * 2
        ours = rushlight.from_dlpack(theirs)
    assert ours.data_ptr() == theirs.data_ptr()
    assert torch.from_dlpack(ours + 1).tolist() == [1, 3, 5, 7, 9, 11]
