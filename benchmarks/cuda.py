"""Times Rushlight beside PyTorch on a card, once their results agree."""

import argparse
import io
import re
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils.dlpack import from_dlpack

import rushlight
from benchmarks.report import duration, print_table, ratio

SAMPLE_SECONDS, SAMPLES = 0.02, 5

Work = Callable[[], Any]


@dataclass(frozen=True)
class Case:
    group: str
    statement: str
    shapes: tuple[tuple[int, ...], ...]  # Of x, y and z.
    dtype: str = "float32"
    passes: int = 0  # How many times it reads or writes as many bytes as x has.

    def __str__(self) -> str:
        return f"{self.statement} {'x'.join(map(str, self.shapes[0]))} {self.dtype}"


def _cases(side: int) -> Iterator[Case]:
    large, heads = (side, side), (4, 16, side // 4, 64)
    for statement in ("x + y", "x.relu()", "x.sum()", "x.softmax(1)", "x @ y", "x.t() * y"):
        yield Case("Small ops", statement, ((32, 32),) * 2)
    for dtype in ("float32", "bfloat16"):
        for statement, passes in (
            *(("x + y", 3), ("x + y[0]", 2), ("F.gelu(x)", 2), ("x.t().contiguous()", 2)),
            *(("x.sum()", 1), ("x.sum(0)", 1), ("x.sum(1)", 1), ("x.max(1).values", 1)),
            *(("x.softmax(1)", 2), ("x.view(-1, 64).softmax(1)", 2), ("x.cumsum(1)", 2)),
            ("F.layer_norm(x, x.shape[1:], y[0], y[1])", 2),
        ):
            yield Case("Large pointwise ops and reductions", statement, (large,) * 2, dtype, passes)
        for statement in ("x @ y", "F.linear(x, y, y[0])"):
            yield Case("Large matmul", statement, (large,) * 2, dtype)
        attention = "F.scaled_dot_product_attention(x, y, z, is_causal=True)"
        convolution = ((max(side // 256, 1), 64, 28, 28), (64, 64, 3, 3))
        for statement, shapes in ((attention, (heads,) * 3), ("F.conv2d(x, y)", convolution)):
            yield Case("Layers", statement, shapes, dtype)
            yield Case("Layers", f"grad({statement}.sum(), tracked)[1]", shapes, dtype)
    yield Case("Layers", "x.sort(1).values", ((side // 8, side),))


def _both(tensor: torch.Tensor, device: str) -> tuple[Any, torch.Tensor]:
    return rushlight.from_dlpack(tensor).cuda(), tensor.to(device)


def _statements(case: Case, device: str) -> list[Work]:
    generator, dtype = torch.Generator().manual_seed(0), getattr(torch, case.dtype)
    pairs = [_both(torch.randn(s, generator=generator).to(dtype), device) for s in case.shapes]
    works = []
    for library, operands in zip((rushlight, torch), zip(*pairs, strict=True), strict=True):
        tracked = [each.requires_grad_("tracked" in case.statement) for each in operands]
        names = {"F": library.nn.functional, "grad": library.autograd.grad, "tracked": tracked}
        names |= dict(zip("xyz", tracked, strict=False))
        works.append(eval(f"lambda: {case.statement}", names))
    return works


def _training_step(library: Any, device: str) -> Work:
    library.manual_seed(0)
    nn = library.nn
    model = nn.Sequential(nn.Linear(64, 128), nn.ReLU(), nn.Linear(128, 10)).to(device)
    inputs, targets = library.randn(32, 64).to(device), library.randint(10, (32,)).to(device)
    optimizer = library.optim.Adam(model.parameters())

    def step() -> Any:
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(inputs), targets)
        loss.backward()
        optimizer.step()
        return loss

    return step


class _Chain(torch.nn.Module):
    def forward(self, x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        return ((x * y + 1).relu() * 0.5 - x).tanh()


def _chain(side: int, device: str) -> list[Work]:
    x, y = (_both(torch.randn(side, side), device) for _ in range(2))
    file = io.BytesIO()
    torch.export.save(torch.export.export(_Chain(), (x[1].cpu(), y[1].cpu())), file)
    ours, theirs = rushlight.jit.load(io.BytesIO(file.getvalue())).to("cuda"), _Chain()
    return [lambda: ours(x[0], y[0]), lambda: theirs(x[1], y[1])]


def _seconds(work: Work) -> float:
    def timed(count: int) -> float:
        # The libraries share the card's context, so this waits for both.
        rushlight.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(count):
            work()
        rushlight.cuda.synchronize()
        return (time.perf_counter() - start) / count

    timed(1)
    count = int(SAMPLE_SECONDS / timed(3)) + 1
    return statistics.median(timed(count) for _ in range(SAMPLES))


def _row(name: str, works: list[Work], moved_bytes: int = 0) -> list[str]:
    actual = from_dlpack(works[0]().detach().cpu()).double()
    expected = works[1]().detach().cpu().double()
    # This catches wrong results. The tests hold each op to its rounding.
    error = float((actual - expected).norm() / expected.norm())
    if not error < 0.05:
        raise SystemExit(f"{name}: the results differ by {error:.1%}")
    ours, theirs = map(_seconds, works)
    rate = f"{moved_bytes / ours / 1e12:.2f} TB/s" if moved_bytes else ""
    return [name, duration(ours), duration(theirs), ratio(theirs / ours), rate]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cuda", description=__doc__)
    parser.add_argument("--side", type=int, default=8192, help="of the large matrices")
    parser.add_argument("--filter", metavar="REGEX", type=re.compile, default="")
    parser.add_argument("--torch-device", default="cuda", help="where PyTorch runs")
    options = parser.parse_args()
    side, device = options.side, options.torch_device
    heading = ["Work", "Rushlight", "PyTorch", "Ratio", "Rushlight's traffic"]
    print(f"{rushlight.cuda.get_device_name()}, PyTorch {torch.__version__} on {device}")

    copy = Case("", "x.clone()", ((side, side),), passes=2)
    whole = [
        _row(str(copy), _statements(copy, device), 8 * side**2),
        _row(
            "A small training step",
            [_training_step(rushlight, "cuda"), _training_step(torch, device)],
        ),
        _row("A chain of six ops in a loaded model", _chain(side, device), 12 * side**2),
    ]
    print_table("Copying, training and fusion", heading, whole)
    cases = [case for case in _cases(side) if options.filter.search(f"{case.group} {case}")]
    for group in dict.fromkeys(case.group for case in cases):
        rows = []
        for case in (case for case in cases if case.group == group):
            size = torch.Size(case.shapes[0]).numel() * getattr(torch, case.dtype).itemsize
            rows.append(_row(str(case), _statements(case, device), case.passes * size))
        print_table(group, heading, rows)


if __name__ == "__main__":
    main()
