"""C, Go and Node reach a card, here the double."""

from pathlib import Path

import pytest

from cuda import doubles
from languages.toolchains import MAIN

PROGRAMS = Path(__file__).with_name("programs")


@pytest.fixture(autouse=True)
def _on_the_doubles(monkeypatch, tmp_path):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    for name, value in doubles.environment(tmp_path / "cache").items():
        monkeypatch.setenv(name, value)


def test_c(tmp_path):
    assert MAIN.run_c(PROGRAMS / "streams.c", tmp_path) == "1 4 9\n"


def test_go(tmp_path):
    results, refusal = MAIN.run_go([PROGRAMS / "gradient.go"], tmp_path, "run", ".").splitlines()
    assert results == "true cuda:0 [2 6] true"
    assert "tensor on the CPU" in refusal


def test_node(tmp_path):
    MAIN.run_node(PROGRAMS / "devices.js", tmp_path)
