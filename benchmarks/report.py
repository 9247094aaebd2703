"""Markdown tables. A ratio is the peer's figure over Rushlight's, so above 1 Rushlight wins."""

import statistics
from collections.abc import Iterable, Sequence


def print_table(title: str, heading: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [heading, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    print(f"\n### {title}\n")
    for line in lines:
        cells = (cell.ljust(width) for cell, width in zip(line, widths, strict=True))
        print(f"| {' | '.join(cells)} |")


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    units = ((1.0, "s"), (1e-3, "ms"), (1e-6, "µs"))
    scale, unit = next((pair for pair in units if seconds >= 0.9995 * pair[0]), (1e-9, "ns"))
    return f"{seconds / scale:.3g} {unit}"


def ratio(value: float | None) -> str:
    return "" if value is None else f"{value:.{2 if value < 10 else 1}f}x"


def mean_ratio(ratios: Iterable[float | None]) -> str:
    known = [value for value in ratios if value]
    return ratio(statistics.geometric_mean(known)) if known else ""
