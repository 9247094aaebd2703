"""A save never loses the existing file, in the runtime's implementation or in WebAssembly's."""

import os
import resource
import signal
import stat
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

import rushlight
from languages.toolchains import HERE, MAIN, run

NOBODY = 65534
# Each saves `ones(count)`. Root ignores permissions, so it can be asked to become another user.
PYTHON_PROGRAM = f"""
import os, sys
from rushlight import ones, save
if sys.argv[3] and os.getuid() == 0:
    os.setgid({NOBODY})
    os.setuid({NOBODY})
save(ones(int(sys.argv[2])), sys.argv[1])
"""
NODE_PROGRAM = f"""
const {{ torch }} = require({str(MAIN.folder / "js")!r});
if (process.argv[3] && process.getuid() === 0) {{
  process.setgid({NOBODY});
  process.setuid({NOBODY});
}}
torch.save(torch.ones([Number(process.argv[2])]), process.argv[1]);
"""


@dataclass
class Saver:
    command: list
    interposer: Path
    directory: Path

    def run(self, path, count, *, unprivileged=False, faults="", max_file_size=None, **options):
        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_size, max_file_size))

        environment = {"LD_PRELOAD": str(self.interposer), "SAVE_FAULTS": faults}
        return subprocess.run(
            [*self.command, path, str(count), "unprivileged" * unprivileged],
            cwd=self.directory,
            env=os.environ | environment | {"RUSHLIGHT_BACKEND": "wasm"},
            preexec_fn=limit_file_size if max_file_size else None,
            capture_output=True,
            **options,
        )

    def save(self, path, count, **options):
        child = self.run(path, count, **options)
        assert child.returncode == 0, child.stderr.decode()
        return child

    def list_names(self):
        return sorted(entry.name for entry in self.directory.iterdir())


@pytest.fixture(scope="module")
def interposer(tmp_path_factory):
    library = tmp_path_factory.mktemp("interposer") / "interposer.so"
    run("cc", "-shared", "-fPIC", HERE / "save_interposer.c", "-o", library)
    return library


@pytest.fixture(params=["native", "wasm"])
def saver(request, interposer, tmp_path):
    is_native = request.param == "native"
    command = [sys.executable, "-c", PYTHON_PROGRAM] if is_native else ["node", "-e", NODE_PROGRAM]
    yield Saver(command, interposer, tmp_path)
    tmp_path.chmod(0o700)


@pytest.fixture
def target(tmp_path):
    """A checkpoint of 1000 elements that any user can write."""
    path = tmp_path / "a.pt"
    rushlight.save(rushlight.ones(1000), path)
    path.chmod(0o666)
    return path


def count_elements(source):
    return rushlight.load(source).numel()


@pytest.mark.parametrize("faults", ["", "no_proc"])
def test_save_syncs_then_renames(saver, target, faults):
    with target.open("rb") as original:
        calls = saver.save("a.pt", 2, faults=faults).stderr.decode().split()
        assert (count_elements(original), count_elements(target)) == (1000, 2)
    assert calls[-3:] == ["sync_file", "rename", "sync_directory"]
    assert saver.list_names() == ["a.pt"]


def test_empty_file_is_written_in_place(saver):
    with tempfile.NamedTemporaryFile(dir=saver.directory) as file:
        saver.save(file.name, 2)
        assert count_elements(file) == 2


@pytest.mark.parametrize("template", ["/dev/fd/{}", "/proc/self/fd/{}"])
@pytest.mark.parametrize("is_unlinked", [False, True])
def test_descriptor_path_writes_open_file(saver, target, template, is_unlinked):
    with target.open("r+b") as file:
        if is_unlinked:
            target.unlink()
        saver.save(template.format(file.fileno()), 2, pass_fds=[file.fileno()])
        assert count_elements(file) == 2
    assert saver.list_names() == ([] if is_unlinked else ["a.pt"])


def test_save_to_standard_output_pipe(saver, target):
    target.write_bytes(saver.save("/dev/stdout", 2).stdout)
    assert count_elements(target) == 2


@pytest.mark.parametrize(("mode", "count"), [(0o555, 2), (0o555, 5000), (0o1777, 2)])
def test_writable_file_in_read_only_or_sticky_directory(saver, target, mode, count):
    saver.directory.chmod(mode)
    saver.save("a.pt", count, unprivileged=True)
    assert (count_elements(target), saver.list_names()) == (count, ["a.pt"])


def test_mount_point_is_written_in_place(saver, target):
    saver.save("a.pt", 2, faults="mount_point")
    assert (count_elements(target), saver.list_names()) == (2, ["a.pt"])


def test_read_only_file_is_not_replaced(saver, target):
    saver.directory.chmod(0o777)
    target.chmod(0o444)
    assert b"ermission denied" in saver.run("a.pt", 2, unprivileged=True).stderr
    assert count_elements(target) == 1000


@pytest.mark.parametrize("kind", ["replaced", "in_place", "empty"])
@pytest.mark.parametrize("failure", [{"max_file_size": 10_000}, {"faults": "full_disk no_proc"}])
def test_failed_write_leaves_file_unchanged(saver, target, kind, failure):
    if kind == "empty":
        target.write_bytes(b"")
    original = target.read_bytes()
    saver.directory.chmod(0o555 if kind == "in_place" else 0o777)
    message = saver.run("a.pt", 5000, unprivileged=True, **failure).stderr.lower()
    assert b"file too large" in message or b"no space left" in message
    assert (target.read_bytes(), saver.list_names()) == (original, ["a.pt"])


def test_killed_saves_do_not_accumulate_temporary_files(saver, target):
    for name in ("a.pt", "b.pt", "c.pt"):
        assert saver.run(name, 2, faults="kill").returncode == -signal.SIGKILL
        assert (count_elements(target), len(saver.list_names())) == (1000, 2)
    saver.save("a.pt", 2)
    assert saver.list_names() == ["a.pt"]


def test_temporary_files_of_live_saves_are_preserved(saver):
    local_prefix = f".rushlight-{os.uname().nodename}-{Path('/proc/self/ns/pid').stat().st_ino}"
    preserved = [f"{local_prefix}-{os.getpid()}-0.tmp", ".rushlight-remote-1-2-0.tmp", "other.tmp"]
    for name in [*preserved, ".rushlight-remote-1-3-0.tmp"]:
        (saver.directory / name).touch()
    for name in ("other.tmp", ".rushlight-remote-1-3-0.tmp"):
        os.utime(saver.directory / name, (0, 0))
    saver.save("a.pt", 2)
    assert saver.list_names() == sorted([*preserved, "a.pt"])


def test_symlinks_and_permissions_are_preserved(saver):
    (saver.directory / "real/inner").mkdir(parents=True)
    (saver.directory / "alias").symlink_to("real/inner")
    link, target = saver.directory / "alias/link.pt", saver.directory / "real" / ("a" * 255)
    link.symlink_to(f"../{target.name}")
    saver.save("alias/link.pt", 1)
    owner = NOBODY if os.getuid() == 0 else os.getuid()
    os.chown(target, owner, -1)
    target.chmod(0o660)
    saver.save("alias/link.pt", 2)
    assert link.is_symlink()
    status = target.stat()
    assert (count_elements(target), stat.S_IMODE(status.st_mode), status.st_uid) == (
        2,
        0o660,
        owner,
    )
