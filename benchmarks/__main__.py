"""Times Rushlight beside its peers, and prints Markdown tables."""

import argparse
import importlib.metadata
import re
from collections.abc import Callable
from pathlib import Path

from tqdm import tqdm

import rushlight
from benchmarks.c_and_go import print_c_and_go
from benchmarks.headline import print_headline
from benchmarks.javascript import print_javascript
from benchmarks.peak import measure_peak
from benchmarks.sweep import summary
from benchmarks.sweep.cases import draw_cases
from benchmarks.sweep.run import PEERS, time_cases


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parts = parser.add_argument_group("parts", "With none chosen, all run.")
    for name in ("headline", "sweep", "c-and-go", "javascript"):
        parts.add_argument(f"--{name}", action="append_const", const=name, dest="parts")
    sweep = parser.add_argument_group("the sweep")
    sweep.add_argument(
        "--filter",
        metavar="REGEX",
        type=re.compile,
        help="list each case whose 'family statement size MxN dtype layout [backward]' matches",
    )
    sweep.add_argument("--seed", type=int, default=0, help="draws the shapes, dtypes and layouts")
    sweep.add_argument(
        "--peers", nargs="*", choices=PEERS[1:], default=PEERS[1:], help="besides torch"
    )
    sweep.add_argument("--worst", type=int, default=25, metavar="N", help="list the N worst ratios")
    sweep.add_argument("--json", type=Path, metavar="FILE", help="write every timing")
    sweep.add_argument("--chart", type=Path, metavar="FILE", help="draw the ratios by family")
    return parser.parse_args()


def _describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    peers = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in PEERS)
    return (
        f"{model[1] if model else 'Unknown processor'}, {rushlight.get_num_threads()} threads, "
        f"{rushlight.instruction_set()}. Rushlight {rushlight.__version__}, {peers}."
    )


def _sweep(options: argparse.Namespace) -> None:
    cases = [
        c for c in draw_cases(options.seed) if not options.filter or options.filter.search(str(c))
    ]
    peak = measure_peak(rushlight.get_num_threads())
    progress = tqdm(time_cases(cases, options.peers), total=len(cases), leave=False, disable=None)
    found = [timing for timing in progress if timing]
    timings = [timing for timing in found if not timing.fault]
    if options.json:
        summary.write_json(options.json, found, peak)
    if options.chart:
        summary.draw_chart(options.chart, timings)
    if options.filter:
        summary.print_cases("Each case", timings, peak)
    summary.print_summary(timings, peak, options.worst)
    if faults := [f"{timing.case}: {timing.fault}" for timing in found if timing.fault]:
        raise SystemExit("\n".join(faults))


def main() -> None:
    options = _options()
    parts: dict[str, Callable[[], None]] = {
        "headline": print_headline,
        "c-and-go": print_c_and_go,
        "javascript": print_javascript,
        "sweep": lambda: _sweep(options),
    }
    print(_describe_machine())
    for name in options.parts or (["sweep"] if options.filter else parts):
        parts[name]()


if __name__ == "__main__":
    main()
