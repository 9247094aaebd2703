"""The command line."""

import argparse
import sys
from pathlib import Path

from codegen import ROOT
from codegen.errors import RegistryError
from codegen.generate import (
    TARGETS,
    in_output,
    in_source_tree,
    leftovers,
    render_files,
    stale,
    write,
)
from codegen.registry.load import load_registry


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m codegen",
        description="Generate kernels, the C ABI and every binding from ops.yaml. "
        "Only files whose content changes are written.",
    )
    parser.add_argument(
        "--ops",
        metavar="EXTRA.yaml",
        type=Path,
        action="append",
        default=[],
        help="your own ops, which extend or override those of ops.yaml; may be repeated",
    )
    parser.add_argument(
        "--target",
        choices=TARGETS,
        action="append",
        help="generate only this; may be repeated (default: all)",
    )
    parser.add_argument(
        "--output",
        metavar="DIRECTORY",
        type=Path,
        help="write here and nowhere else (default: build/generated, and without --ops also the "
        "generated files that the source tree keeps)",
    )
    parser.add_argument(
        "--check",
        action="store_true",
        help="write nothing; fail if the registry is bad or a kept file (or with --output, a file "
        "there) is stale",
    )
    parser.add_argument(
        "--list-inputs",
        metavar="FILE",
        type=Path,
        help="write the path of each registry file that was read to FILE, for a build system",
    )
    return parser


def main() -> int:
    options = _build_parser().parse_args()
    try:
        registry = load_registry([ROOT / "ops.yaml", *options.ops])
        files = render_files(registry, options.target or TARGETS)
        expected = {} if options.output or options.ops else in_source_tree(files)
        output_files = in_output(files, options.output or ROOT / "build/generated")
        if options.output or not options.check:
            expected |= output_files
        outdated = stale(expected)
        if options.check:
            for path in outdated:
                print(f"{path}: stale; run python -m codegen", file=sys.stderr)
            return 1 if outdated else 0
        for path in outdated:
            write(path, expected[path])
        for path in leftovers(output_files):
            path.unlink()
        if options.list_inputs:
            lines = (bytes(path.resolve()) + b"\n" for path in registry.roots)
            write(options.list_inputs, b"".join(lines))
    except (RegistryError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    print(f"{len(registry.ops)} overloads; wrote {len(outdated)} of {len(expected)} files")
    return 0


if __name__ == "__main__":
    sys.exit(main())
