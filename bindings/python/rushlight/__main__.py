"""The command line: `python -m rushlight COMMAND`."""

from __future__ import annotations

import argparse
import shlex
from pathlib import Path

from rushlight import _C

_PACKAGE = Path(__file__).parent


def _add_config(parser: argparse.ArgumentParser) -> None:
    include, lib, share = ((_PACKAGE / name).resolve() for name in ("include", "lib", "share"))
    link = [f"-L{lib}", f"-Wl,-rpath,{lib}", "-lrushlight"]
    answers = {
        "--cflags": (shlex.quote(f"-I{include}"), "the compiler's flags"),
        "--libs": (shlex.join(link), "the linker's flags, with an rpath"),
        "--pkg-config-path": (lib / "pkgconfig", "the folder to add to PKG_CONFIG_PATH"),
        "--cmake-dir": (lib / "cmake/rushlight", "the folder to give CMake as rushlight_DIR"),
        "--go-module": (share / "rushlight/go", "the folder of the Go module"),
    }
    for flag, (answer, meaning) in answers.items():
        parser.add_argument(flag, dest="answers", action="append_const", const=answer, help=meaning)

    def run(options: argparse.Namespace) -> None:
        if not options.answers:
            parser.error(f"give at least one of {', '.join(answers)}")
        print(*options.answers)

    parser.set_defaults(run=run)


def _add_inspect(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="a .pt2 file")

    def run(options: argparse.Namespace) -> None:
        try:
            print(_C._inspect_model(bytes(options.file)), end="")
        except (OSError, RuntimeError) as error:
            parser.exit(1, f"{error}\n")

    parser.set_defaults(run=run)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m rushlight")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    _add_config(commands.add_parser("config", help="print what a C or Go program needs to build"))
    _add_inspect(commands.add_parser("inspect", help="describe an exported model"))
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
