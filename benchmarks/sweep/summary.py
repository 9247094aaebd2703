"""The sweep's tables, chart and JSON."""

import json
import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from matplotlib import pyplot

from benchmarks.peak import Peak
from benchmarks.report import duration, mean_ratio, print_table, ratio
from benchmarks.sweep.cases import DTYPES, LAYOUTS, SIZES, Case
from benchmarks.sweep.run import PEERS, Timing

_NAMES = ("Rushlight", "PyTorch", "NumPy", "JAX")
_STREAMING = ("pointwise", "comparison", "reduction", "copy")
# Their work grows faster than their operands.
_SUPERLINEAR = ("matmul", "sorting", "layers", "linalg")


def share_of_limit(timing: Timing, peak: Peak) -> float | None:
    """Of the FMA peak for matrix products, and of the bandwidth for the other large cases."""
    case, seconds = timing.case, timing.seconds["rushlight"]
    if case.size != "memory" or case.work.family in ("view", "surroundings"):
        return None
    if case.work.family not in _SUPERLINEAR:
        return timing.bytes_moved / seconds / peak.read_bytes_per_second
    if "square" not in case.work.names or case.work.family != "matmul" or case.backward:
        return None
    m, n = case.shape
    return 2 * m * n * n / seconds / peak.flops * (2 if case.dtype.endswith("64") else 1)


def print_cases(title: str, timings: Iterable[Timing], peak: Peak) -> None:
    def row(timing: Timing) -> list[str]:
        case, share = timing.case, share_of_limit(timing, peak)
        form = f"{case.shape[0]}x{case.shape[1]} {case.dtype} {case.layout}"
        times = (duration(timing.seconds.get(name)) for name in ("rushlight", *PEERS))
        work = f"`{case.work.statement}`" + ", backward" * case.backward
        return [work, form, *times, ratio(timing.ratio()), f"{share:.0%}" if share else ""]

    print_table(title, ("Work", "Operands", *_NAMES, "Ratio", "Of the limit"), map(row, timings))


def _groups(timings: Iterable[Timing], key: Callable[[Case], str]) -> dict[str, list[Timing]]:
    groups = defaultdict(list)
    for timing in timings:
        groups[key(timing.case)].append(timing)
    return groups


def _print_means(timings: Sequence[Timing]) -> None:
    def row(name: str, own: Sequence[Timing]) -> list[str]:
        by_size = (mean_ratio(t.ratio() for t in own if t.case.size == size) for size in SIZES)
        by_peer = (mean_ratio(t.ratio([peer]) for t in own) for peer in PEERS)
        return [name, str(len(own)), *by_size, mean_ratio(t.ratio() for t in own), *by_peer]

    families = dict(sorted(_groups(timings, lambda case: case.work.family).items()))
    forms = _groups(timings, lambda case: case.dtype) | _groups(timings, lambda case: case.layout)
    forms |= _groups(timings, lambda case: "backward" if case.backward else "forward")
    chosen = {n: forms[n] for n in (*DTYPES, *LAYOUTS, "forward", "backward") if n in forms}
    heading = ("Cases", "Count", *SIZES, "All", *(f"vs {name}" for name in _NAMES[1:]))
    rows = (row(*pair) for pair in (families | chosen | {"all": list(timings)}).items())
    print_table("Geometric means, against the fastest peer of each case", heading, rows)


def _growth(timings: Sequence[Timing]) -> list[tuple[float, Timing]]:
    """How much longer an element takes at the largest size than in the cache."""

    def each(timing: Timing) -> float:
        return timing.seconds["rushlight"] / math.prod(timing.case.shape)

    cached = {replace(t.case, size="", shape=(0, 0)): t for t in timings if t.case.size == "cache"}
    return [
        (each(timing) / each(smaller), timing)
        for timing in timings
        if timing.case.size == "memory" and timing.case.work.family not in _SUPERLINEAR
        if (smaller := cached.get(replace(timing.case, size="", shape=(0, 0))))
    ]


def print_summary(timings: Sequence[Timing], peak: Peak, worst: int) -> None:
    _print_means(timings)
    ratios = [timing.ratio() or 0 for timing in timings]
    rows = [
        [
            "Cases under 0.9x of their fastest peer",
            f"{sum(r < 0.9 for r in ratios)} of {len(ratios)}",
        ],
        ["Multiply-add peak, float32", f"{peak.flops / 1e9:.0f} GFLOP/s"],
        ["Reading main memory", f"{peak.read_bytes_per_second / 1e9:.0f} GB/s"],
    ]
    for family, own in _groups(timings, lambda case: case.work.family).items():
        shares = [share_of_limit(t, peak) for t in own if not t.case.backward]
        if family in (*_STREAMING, "matmul") and any(shares):
            median = statistics.median(filter(None, shares))
            rows.append([f"Median share of the limit, large {family}", f"{median:.0%}"])
    if growth := sorted(_growth(timings), key=lambda pair: pair[0]):
        factor, timing = growth[-1]
        rows.append(
            ["Time per element, memory over cache: median", ratio(growth[len(growth) // 2][0])]
        )
        rows.append([f"The same at worst, `{timing.case.work.statement}`", ratio(factor)])
    print_table("Limits", ("Measure", "Figure"), rows)
    print_cases("The worst ratios", sorted(timings, key=lambda t: t.ratio() or 0)[:worst], peak)


def write_json(path: Path, timings: Iterable[Timing], peak: Peak) -> None:
    report = {"peak": asdict(peak), "cases": [*map(asdict, timings)]}
    path.write_text(json.dumps(report, indent=1), "utf-8")


def draw_chart(path: Path, timings: Sequence[Timing]) -> None:
    families = _groups(timings, lambda case: case.work.family)
    ratios = {name: [t.ratio() or 0 for t in own] for name, own in families.items()}
    names = sorted(ratios, key=lambda name: statistics.median(ratios[name]))
    figure, axes = pyplot.subplots(figsize=(8, 5.5), layout="constrained")
    dots = {"marker": ".", "markersize": 2, "markeredgecolor": "grey"}
    columns = [ratios[name] for name in names]
    axes.boxplot(
        columns, orientation="horizontal", tick_labels=names, whis=(5, 95), flierprops=dots
    )
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_xlabel("Speed against the fastest peer. Whiskers span 90% of the cases")
    figure.savefig(path, dpi=90)
