"""The header and the library describe the same interface."""

import re

import pytest

from languages.toolchains import MAIN, STRICT_C, run


@pytest.mark.parametrize("language", [["-x", "c"], ["-x", "c++", "-std=c++17"]], ids=["c", "c++"])
def test_header_compiles_alone(language):
    flags = STRICT_C if language[1] == "c" else STRICT_C[1:]
    run("cc", *flags, *language, "-fsyntax-only", MAIN.header)


def test_library_exports_the_header_and_nothing_else():
    declared = set(re.findall(r"^RUSH_API [^(]*\b(rush_\w+)\(", MAIN.header.read_text(), re.M))
    symbols = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", MAIN.library)
    assert {"rush_version", "rush_add_tensor_out"} < declared
    assert {symbol.partition("@")[0] for symbol in symbols.split()} == declared
