"""The guides build the examples outside the checkout, and these train as PyTorch does."""

import functools
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import torch

from languages.toolchains import MAIN, ROOT, numbers_in, run

EXAMPLES = ROOT / "examples"
PATH = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])


@functools.cache
def pytorch_s_output():
    torch.manual_seed(0)
    points = torch.randn(512, 2)
    labels = (points.prod(1) > 0).long()
    shapes = (32, 2), (1, 32), (2, 32), (1, 2)
    w1, b1, w2, b2 = parameters = [torch.randn(shape, requires_grad=True) for shape in shapes]
    optimiser, numbers = torch.optim.SGD(parameters, lr=0.2), []
    for step in range(301):
        scores = (points @ w1.T + b1).tanh() @ w2.T + b2
        loss = torch.nn.functional.cross_entropy(scores, labels)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        numbers += [step, loss.item()] * (step % 100 == 0)
    assert numbers[-1] < 0.1 * numbers[1]
    return pytest.approx(numbers, abs=2e-5)


def code_blocks(guide, language):
    text = (ROOT / "docs" / guide).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def follow(guide, phrase, folder, prefix):
    """Runs the guide's one block of commands that has the phrase."""
    [commands] = [block for block in code_blocks(guide, "sh") if phrase in block]
    run("sh", "-ec", commands, cwd=folder, PREFIX=str(prefix), PATH=PATH, CC="gcc")


def output_with_no_environment(program):
    return numbers_in(
        subprocess.run([program], env={}, check=True, capture_output=True).stdout.decode()
    )


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed in one place and then moved, which nothing in it may notice."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", MAIN.folder, "--prefix", folder / "first", PATH=PATH)
    moved = (folder / "first").rename(folder / "moved")
    assert {entry.name for entry in moved.iterdir()} == {"include", "lib", "share"}
    for path in filter(lambda path: path.is_file() and ".so" not in path.name, moved.rglob("*")):
        assert str(MAIN.folder) not in path.read_text(), path
    return moved


@pytest.mark.parametrize("phrase", ["PKG_CONFIG_PATH", "cmake -S", "-m rushlight config"])
def test_c(phrase, prefix, tmp_path):
    shutil.copytree(EXAMPLES / "c", tmp_path, dirs_exist_ok=True)
    follow("c.md", phrase, tmp_path, prefix)
    assert output_with_no_environment(tmp_path / "train") == pytorch_s_output()


def test_go(prefix, tmp_path):
    shutil.copy(EXAMPLES / "go/train.go", tmp_path)
    follow("go.md", "go mod init", tmp_path, prefix)
    assert output_with_no_environment(tmp_path / "train") == pytorch_s_output()


def test_the_go_guide_s_snippets_run(tmp_path):
    names = "x, input, weight := ones(2, 2), ones(2, 2), ones(2, 2)"
    snippets = "\n".join(
        f"func() {{\n{names}\n_, _, _ = x, input, weight\n{{\n{block}}}\n}}()"
        for block in code_blocks("go.md", "go")
    )
    (tmp_path / "main.go").write_text(f"""package main
import ("errors"; "fmt"; torch "rushlight"; "rushlight/nn"; "rushlight/optim")
func ones(sizes ...int64) *torch.Tensor {{ return torch.Ones(sizes, nil) }}
func main() {{\n{snippets}\n}}""")
    assert "tensor([" in MAIN.run_go([], tmp_path, "run", ".")


def test_an_installed_library_finds_its_lapack(prefix):
    program = "import rushlight as r; print(r.linalg.det(2 * r.eye(64)).log2().item())"
    library = str(prefix / "lib/librushlight.so")
    program += "; print(open('/proc/self/maps').read())"
    determinant, maps = run(sys.executable, "-c", program, LD_PRELOAD=library).split("\n", 1)
    assert float(determinant) == 64
    assert str(prefix / "lib/libscipy_openblas.so") in maps


def test_config_names_what_the_package_carries():
    def config(*flags):
        return MAIN.run_python("-m", "rushlight", "config", *flags).strip()

    assert config("--go-module") == str(MAIN.go_module.resolve())
    assert Path(config("--cmake-dir"), "rushlight-config.cmake").is_file()
    folder = config("--pkg-config-path")
    version = run("pkg-config", "--modversion", "rushlight", PKG_CONFIG_PATH=folder, PATH=PATH)
    assert f'version = "{version.strip()}"' in (ROOT / "pyproject.toml").read_text()
    with pytest.raises(AssertionError, match="give at least one of --cflags"):
        config()


def test_cffi():
    x = torch.tensor([-1, 0.5, 2], requires_grad=True)
    (x * x.tanh()).sum().backward()
    printed = MAIN.run_python(EXAMPLES / "cffi/gradient.py", MAIN.header, MAIN.library)
    assert numbers_in(printed) == pytest.approx(x.grad.tolist(), abs=2e-6)
