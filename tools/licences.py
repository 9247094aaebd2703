"""Writes a package's LICENSE: Rushlight's own, and then those of what the package bundles.

The texts come from the dependencies that the build used, so they follow their versions.
"""

import argparse
import re
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path

OWN = (Path(__file__).parents[1] / "LICENSE").read_text("utf-8")

Notice = tuple[str, str]


def _texts(package: str, pattern: str) -> list[str]:
    return [file.read_text() for file in distribution(package).files or () if file.match(pattern)]


def _json() -> Notice:
    """The package's own licence file is its packager's. The authors are named in the headers."""
    headers = "".join(_texts("nlohmann-json", "*.hpp"))
    holders = sorted(set(re.findall(r"SPDX-FileCopyrightText: (.*)", headers)))
    copyrights = "".join(f"Copyright (c) {holder}\n" for holder in holders)
    return "JSON for Modern C++", f"MIT License\n\n{copyrights}\n{OWN[OWN.index('Permission') :]}"


def _openblas() -> Notice:
    [text] = _texts("scipy-openblas32", "LICENSE.txt")
    return "OpenBLAS, with LAPACK and GCC's Fortran runtime, in libscipy_openblas.so", text


def _wasm(toolchain: Path, zlib_source: Path) -> Iterator[Notice]:
    [eigen] = toolchain.glob("conda-meta/eigen-*.json")
    yield (
        f"Eigen {eigen.name.split('-')[1]}, in the WebAssembly code",
        "Eigen is used unchanged, under the Mozilla Public License 2.0, which is at\n"
        "https://mozilla.org/MPL/2.0/. Its source is at https://gitlab.com/libeigen/eigen.\n",
    )
    header = (zlib_source / "zlib.h").read_text("utf-8")
    yield "zlib, in the WebAssembly code", header[: header.index("*/")].removeprefix("/* ")
    [emscripten] = toolchain.glob("lib/emscripten-*")
    for name, file in {
        "Emscripten": "LICENSE",
        "musl": "system/lib/libc/musl/COPYRIGHT",
        "LLVM's C++ runtime": "system/lib/libcxx/LICENSE.TXT",
    }.items():
        yield f"{name}, in the WebAssembly code", (emscripten / file).read_text("utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--openblas", action="store_true", help="it has the native library")
    parser.add_argument("--wasm", type=Path, metavar="TOOLCHAIN", help="it has WebAssembly code")
    parser.add_argument("--zlib", type=Path, metavar="SOURCE", help="required with --wasm")
    options = parser.parse_args()
    notices = [_json()]
    notices += [_openblas()] if options.openblas else []
    notices += _wasm(options.wasm, options.zlib) if options.wasm else []
    bundled = "".join(f"\n\n{'=' * 80}\nBundled: {name}\n\n{text}" for name, text in notices)
    options.output.write_text(OWN + bundled, "utf-8")


if __name__ == "__main__":
    main()
