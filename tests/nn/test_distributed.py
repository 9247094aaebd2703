"""Two ranks on this machine."""

import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path

import pytest

LAUNCH = [Path(sysconfig.get_path("scripts")) / "mpiexec", "-launcher", "fork", "-n", "2"]
LOOPBACK = ["-hosts", "127.0.0.1", "-localhost", "127.0.0.1"]
PRELUDE = """
import copy, os, sys, time
from datetime import timedelta
import rushlight as torch
import rushlight.distributed as dist
dist.init_process_group("mpi", timeout=timedelta(seconds=int(sys.argv[1])))
rank = dist.get_rank()
"""


def launch(program, timeout_seconds=600):
    command = [
        *LAUNCH,
        *LOOPBACK,
        sys.executable,
        "-c",
        PRELUDE + textwrap.dedent(program),
        str(timeout_seconds),
    ]
    run = subprocess.run(command, capture_output=True, text=True, timeout=60)
    return run.returncode, run.stdout + run.stderr


def assert_succeeds(program):
    status, output = launch(textwrap.dedent(program) + "print('finished')")
    assert (status, output.count("finished")) == (0, 2), output


def test_collectives():
    assert_succeeds("""
        assert dist.get_world_size() == 2
        for dtype in (torch.int8, torch.bfloat16, torch.float32, torch.float64):
            for op, expected in {"SUM": 5, "PRODUCT": 6, "MIN": 2, "MAX": 3}.items():
                whole = torch.full((3, 4), rank + 2, dtype=dtype)
                dist.all_reduce(whole[:, ::2], dist.ReduceOp[op])
                assert whole.tolist() == [[expected, rank + 2] * 2] * 3
        flags = torch.tensor([rank == 0, rank == 1])
        parts = [torch.empty_like(flags) for _ in range(2)]
        dist.all_gather(parts, flags)
        dist.broadcast(flags, 1)
        assert [part.tolist() for part in (*parts, flags)] == [[1, 0], [0, 1], [0, 1]]
        dist.barrier()
        dist.destroy_process_group()
        assert not dist.is_initialized()
    """)


def test_tensors_over_message_limit_are_sent_in_chunks():
    assert_succeeds("""
        assert dist._MAX_MESSAGE_BYTES < 2**31
        dist._MAX_MESSAGE_BYTES = 40
        describe_buffer = dist._describe_buffer
        def describe_limited_buffer(*arguments):
            description = describe_buffer(*arguments)
            assert len(description[0]) <= 40
            return description
        dist._describe_buffer = describe_limited_buffer

        for dtype in (torch.int8, torch.float16, torch.complex128):
            for shape in [(), (0, 2), (7, 9)]:
                values = torch.arange(torch.Size(shape).numel()).to(dtype).view(shape)
                total, received = values + rank, values + rank
                outputs = [torch.empty_like(values) for _ in range(2)]
                dist.all_gather(outputs, values + rank)
                dist.all_reduce(total)
                dist.broadcast(received, 1)
                expected = [values, values + 1, 2 * values + 1, values + 1]
                assert all(map(torch.equal, [*outputs, total, received], expected))

        torch.manual_seed(rank)
        model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(9, 7))
        torch.manual_seed(0)
        assert model.module.weight.equal(torch.nn.Linear(9, 7).weight)
        model(torch.arange(9.0) + 2 * rank).sum().backward()
        assert model.module.weight.grad.equal(torch.arange(1.0, 10).expand(7, 9))
    """)


def test_two_ranks_match_one_process_on_the_joined_batch():
    assert_succeeds("""
        nn, data = torch.nn, torch.utils.data
        torch.manual_seed(0)
        examples = data.TensorDataset(torch.randn(32, 1, 6).double(), torch.randint(3, (32,)))
        def make():
            layers = nn.Conv1d(1, 4, 3), nn.Tanh(), nn.Flatten(), nn.Linear(16, 3)
            return nn.Sequential(*layers).double()
        alone = make()
        start = copy.deepcopy(alone.state_dict())
        shared = nn.parallel.DistributedDataParallel(make() if rank else copy.deepcopy(alone))

        def backward(model, batch):
            nn.functional.cross_entropy(model(batch[0]), batch[1]).backward()

        sampler = data.DistributedSampler(examples, shuffle=False)
        halves = iter(data.DataLoader(examples, 4, sampler=sampler))
        wholes = iter(data.DataLoader(examples, 8))
        optimizer = torch.optim.SGD([*alone.parameters(), *shared.parameters()], 0.1, 0.9)
        for accumulates in (False, True, False):
            optimizer.zero_grad()
            if accumulates:
                backward(alone, next(wholes))
                with shared.no_sync():
                    backward(shared, next(halves))
            backward(alone, next(wholes))
            backward(shared, next(halves))
            optimizer.step()
        for name, value in alone.state_dict().items():
            assert not torch.allclose(value, start[name])
            assert torch.allclose(shared.state_dict()["module." + name], value, 1e-12, 1e-12)
    """)


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        ("1 / 0", "Rank 1 failed"),
        ("sys.exit(0)", "rank 1 has left the job"),
        ("os.kill(os.getpid(), 9)", "BAD TERMINATION"),
        ("dist.all_reduce(torch.ones(9))", "do not all agree"),
        ("dist.barrier()", "do not all agree"),
        ("time.sleep(600)", "did not arrive"),
    ],
)
def test_a_rank_that_fails_ends_the_job(failure, message):
    program = f"if rank == 1: {failure}\ndist.all_reduce(torch.ones(2))"
    status, output = launch(program, 1 if "sleep" in failure else 600)
    assert status != 0
    assert message in output
