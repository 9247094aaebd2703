"""The loader's worker processes: start methods, failures, interrupts and shutdown."""

import gc
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import textwrap
import threading
import time
from pathlib import Path

import pytest

import rushlight
from nn.test_data import FunctionDataset, collect_outcomes, create_loader, create_stream
from rushlight.utils import data
from rushlight.utils.data import pool

FORK = multiprocessing.get_context("fork")
PROGRAM_PRELUDE = """
import functools, os, signal, threading, time
import rushlight as torch
DataLoader = functools.partial(torch.utils.data.DataLoader, multiprocessing_context="fork")
"""


def run_program(source):
    """Returns once the program and its workers have all closed their standard output."""
    command = [sys.executable, "-c", PROGRAM_PRELUDE + textwrap.dedent(source)]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=120, start_new_session=True
    )


def assert_program_prints(source, expected):
    result = run_program(source)
    assert (result.returncode, result.stdout, result.stderr) == (0, expected, "")


@pytest.mark.parametrize("context", [None, "fork", "forkserver", "spawn"])
def test_start_method_delivers_large_batches(context):
    dataset = data.TensorDataset(rushlight.rand(200_000, 8))
    loader = data.DataLoader(dataset, 75_000, num_workers=2, multiprocessing_context=context)
    assert rushlight.cat([batch for (batch,) in loader]).equal(dataset.tensors[0])


def test_unpicklable_dataset_error_names_start_method():
    loader = data.DataLoader(
        FunctionDataset(lambda i: i), num_workers=1, multiprocessing_context="spawn"
    )
    with pytest.raises((pickle.PicklingError, AttributeError), match="context='fork'"):
        iter(loader)


class TwoArgumentError(Exception):
    def __init__(self, first, second):
        super().__init__(first)


def raise_error(error):
    raise error


@pytest.mark.parametrize(
    ("get_example", "error_type", "message"),
    [
        (lambda i: 1 / (i - 3), ZeroDivisionError, "worker 1"),
        (lambda i: raise_error(KeyError(threading.Lock())), KeyError, "worker 0"),
        (lambda i: raise_error(TwoArgumentError(1, 2)), RuntimeError, "TwoArgumentError"),
        (lambda i: threading.Lock(), TypeError, "cannot pickle"),
        (lambda i: os._exit(9), RuntimeError, "worker 0 .* exited unexpectedly with exit code 9"),
        (lambda i: os.kill(os.getpid(), signal.SIGKILL), RuntimeError, "exit code -9"),
    ],
)
def test_worker_failure_is_raised(get_example, error_type, message):
    with pytest.raises(error_type, match=message):
        list(create_loader(rushlight, FunctionDataset(get_example), None, num_workers=2))


def test_worker_exit_is_detected_while_its_child_lives():
    release = FORK.Event()

    def exit_leaving_child(_):
        if os.fork() == 0:
            release.wait(120)
        os._exit(3)

    with pytest.raises(RuntimeError, match="exit code 3"):
        list(create_loader(rushlight, FunctionDataset(exit_leaving_child), num_workers=1))
    release.set()


def test_each_batch_of_exited_worker_raises_and_next_epoch_restarts_it(tmp_path):
    def exit_once(index):
        if index == 0 and not (tmp_path / "exited").exists():
            (tmp_path / "exited").touch()
            os._exit(1)
        return index

    dataset = FunctionDataset(exit_once, 12)
    loader = create_loader(rushlight, dataset, None, num_workers=2, persistent_workers=True)
    error = "RuntimeError"
    assert collect_outcomes(iter(loader)) == [error, 1, error, 3, error, *range(5, 12)]
    assert list(loader) == list(range(12))


def test_initialization_failure_is_raised_and_epoch_ends():
    def create_iterator(dataset, **options):
        return iter(create_loader(rushlight, dataset, None, num_workers=2, **options))

    error, options = "ZeroDivisionError", {"worker_init_fn": lambda worker_id: 1 / worker_id}
    stream = create_stream(rushlight, lambda: iter(range(2)))
    assert collect_outcomes(create_iterator(range(4), **options)) == [error, 1, error, 3]
    assert collect_outcomes(create_iterator(stream, **options)) == [error, 0, 1]
    assert collect_outcomes(create_iterator(create_stream(rushlight, lambda: 1 / 0))) == [error] * 2


def test_sampler_error_loses_no_batch():
    sampler = (index if index < 6 else 1 / 0 for index in range(7))
    loader = create_loader(rushlight, range(7), None, sampler=sampler, num_workers=1)
    assert collect_outcomes(iter(loader)) == [0, 1, 2, 3, "ZeroDivisionError", 4, 5]


def create_blocked_dataset(release):
    return FunctionDataset(lambda index: index if index or release.wait(120) else None)


def test_epoch_continues_after_timeout():
    release = FORK.Event()
    dataset = create_blocked_dataset(release)
    batches = iter(create_loader(rushlight, dataset, None, num_workers=2, timeout=0.05))
    with pytest.raises(RuntimeError, match=r"timed out after 0\.05 seconds"):
        next(batches)
    release.set()
    received = []
    while len(received) < 7:
        try:
            received.append(next(batches))
        except RuntimeError as error:
            assert "timed out" in str(error)
    assert (received, list(batches)) == (list(range(7)), [])


def test_in_order_false_returns_ready_batches_first():
    release = FORK.Event()
    dataset = create_blocked_dataset(release)
    batches = iter(create_loader(rushlight, dataset, None, num_workers=2, in_order=False))
    assert [next(batches), next(batches)] == [1, 3]
    release.set()
    assert sorted(batches) == [0, 2, 4, 5, 6]


def test_persistent_workers_survive_ctrl_c():
    assert_program_prints(
        """
        class Rows:
            def __len__(self):
                return 12
            def __getitem__(self, index):
                return torch.full((200_000,), index)

        is_armed = False
        def interrupt(*_):
            global is_armed
            if is_armed:
                is_armed = False
                raise KeyboardInterrupt

        signal.signal(signal.SIGINT, interrupt)
        loader = DataLoader(Rows(), None, num_workers=2, persistent_workers=True)
        list(loader)
        for attempt in range(10):
            timer = threading.Timer(attempt / 1000, os.killpg, (0, signal.SIGINT))
            try:
                is_armed = True
                timer.start()
                while True:
                    for _ in loader:
                        pass
            except KeyboardInterrupt:
                pass
            assert [int(row[-1]) for row in loader] == list(range(12))
        print("finished")
        """,
        "finished\n",
    )


@pytest.mark.parametrize("is_persistent", [False, True])
def test_workers_that_ignore_sigterm_exit_and_flush_output(is_persistent):
    assert_program_prints(
        f"""
        def initialize(_):
            signal.signal(signal.SIGTERM, lambda *_: print("preempted"))
            print("initialized")

        options = {{"worker_init_fn": initialize, "persistent_workers": {is_persistent}}}
        loader = DataLoader(range(4), num_workers=1, **options)
        assert len(list(loader)) == 4
        """,
        "initialized\n",
    )


def test_workers_exit_when_main_process_is_killed():
    result = run_program("""
        batches = iter(DataLoader(range(9), num_workers=2, collate_fn=lambda _: time.sleep(600)))
        os.kill(os.getpid(), signal.SIGKILL)
    """)
    assert result.returncode == -signal.SIGKILL


def test_unresponsive_worker_is_killed_at_shutdown(monkeypatch):
    monkeypatch.setattr(pool, "_SHUTDOWN_TIMEOUT_SECONDS", 0.1)
    is_blocked = FORK.Event()

    def block_after_first(index):
        if index:
            is_blocked.set()
            time.sleep(600)
        return os.getpid()

    batches = iter(
        create_loader(rushlight, FunctionDataset(block_after_first), None, num_workers=1)
    )
    pid = next(batches)
    (process,) = (child for child in multiprocessing.active_children() if child.pid == pid)
    assert is_blocked.wait(120)
    del batches
    assert process.exitcode == -signal.SIGKILL


@pytest.mark.parametrize("ending", ["exhausted", "abandoned", "error"])
def test_epoch_end_releases_processes_threads_and_descriptors(ending):
    def count_resources():
        descriptors = list(Path("/proc/self/fd").iterdir())
        return len(multiprocessing.active_children()), threading.active_count(), len(descriptors)

    gc.collect()
    before = count_resources()
    dataset = FunctionDataset(lambda index: 1 / (index - 1) if ending == "error" else index, 100)
    batches = iter(create_loader(rushlight, dataset, num_workers=2))
    next(batches)
    if ending == "exhausted":
        assert len(list(batches)) == 99
    elif ending == "error":
        assert collect_outcomes(next(batches) for _ in range(1)) == ["ZeroDivisionError"]
    del batches
    assert count_resources() == before
