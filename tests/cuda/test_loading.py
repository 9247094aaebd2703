"""Finding NVIDIA's libraries, and the cache on disk: the real NVRTC over the driver's double."""

import subprocess
import sys

import pytest

from cuda import doubles

PROGRAM = """
import sys, rushlight
rushlight.empty(8, device=sys.argv[1]).neg()
"""


def start(cache, program=PROGRAM, device="cuda:0", **settings):
    environment = doubles.environment(cache, compiles_for_card=True, **settings)
    command = [sys.executable, "-c", program, device]
    return subprocess.Popen(command, env=environment, text=True, stdout=subprocess.PIPE)


def finish(process):
    output, _ = process.communicate(timeout=100)
    assert process.returncode == 0
    return output


def entries(cache):
    """Each one's contents, and the file that holds them."""
    return {path: (path.read_bytes(), path.stat().st_ino) for path in (cache / "cuda").iterdir()}


def test_processes_share_one_entry_for_each_architecture(tmp_path):
    for process in [start(tmp_path) for _ in range(3)]:
        finish(process)
    first = entries(tmp_path)
    [(contents, _)] = first.values()
    assert b"sm_90" in contents and b"\x7fELF" in contents
    finish(start(tmp_path))
    assert entries(tmp_path) == first
    finish(start(tmp_path, device="cuda:1"))
    [added] = entries(tmp_path).keys() - first.keys()
    assert b"sm_80" in added.read_bytes()


def test_a_damaged_entry_is_rebuilt(tmp_path):
    finish(start(tmp_path))
    [(path, (whole, _))] = entries(tmp_path).items()
    flipped = whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:]
    for damaged in (b"", whole[:-1], flipped, whole.replace(b"sm_90", b"sm_91", 1)):
        path.write_bytes(damaged)
        finish(start(tmp_path))
        assert path.read_bytes() == whole


def test_the_cache_is_not_needed(tmp_path):
    (tmp_path / "file").touch()
    finish(start(tmp_path / "file"))


REFUSAL = """
import rushlight
try:
    (rushlight.ones(2, 600, device="cuda") @ rushlight.ones(600, 2, device="cuda"))
except RuntimeError as error:
    print(error)
print(rushlight.cuda.is_available(), rushlight.ones(2).sum())
"""


def test_a_driver_with_no_card(tmp_path):
    output = finish(start(tmp_path, REFUSAL, CUDA_VISIBLE_DEVICES=""))
    assert "'cuda' is not available: CUDA driver error 100: no CUDA-capable device" in output
    assert output.endswith("False tensor(2.)\n")


@pytest.mark.parametrize("major", [6, 99])
def test_architecture_that_nvrtc_lacks_is_not_available(tmp_path, major):
    output = finish(start(tmp_path, REFUSAL, RUSHLIGHT_DOUBLE_CAPABILITY_MAJOR=major))
    assert f"cannot compile for its architecture, sm_{major}0" in output
    assert output.endswith("False tensor(2.)\n")
    finish(start(tmp_path, device="cuda:1", RUSHLIGHT_DOUBLE_CAPABILITY_MAJOR=major))


def has_library(name):
    command = [sys.executable, "-c", f"import ctypes; ctypes.CDLL('{name}')"]
    return subprocess.run(command, capture_output=True).returncode == 0


def test_no_driver(tmp_path):
    if has_library("libcuda.so.1"):
        pytest.skip("this machine has one")
    output = finish(start(tmp_path, REFUSAL, RUSHLIGHT_CUDA_PATH=""))
    assert "'cuda' is not available: no NVIDIA driver is installed" in output
    assert output.endswith("False tensor(2.)\n")


def test_no_cublas(tmp_path):
    if has_library("libcublas.so.13"):
        pytest.skip("this machine has it")
    for name in ("libcuda.so.1", "libnvrtc.so.13"):
        (tmp_path / name).symlink_to(doubles.folder() / name)
    hide_packages = "import sys; sys.path = [p for p in sys.path if 'site-packages' not in p]"
    output = finish(start(tmp_path, hide_packages + REFUSAL, RUSHLIGHT_CUDA_PATH=tmp_path))
    assert "cannot load libcublas.so.13; install rushlight[cuda]" in output
    assert output.endswith("True tensor(2.)\n")
