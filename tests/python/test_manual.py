"""The Python examples in the manual run, and print what their comments say."""

import re

import pytest

from codegen import ROOT


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "page", ["README.md", "docs/python.md", "docs/nn.md", "docs/models.md", "docs/cuda.md"]
)
def test_examples(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    # The one that needs mpiexec has tests of its own.
    programs = [block for block in blocks if "init_process_group" not in block]
    assert programs
    for program in programs:
        exec(program, {})
        promised = re.findall(r"print\(.*  # (.*)", program)
        printed = capsys.readouterr().out.splitlines()
        assert printed[: len(promised)] == promised
