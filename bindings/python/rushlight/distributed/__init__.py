"""Collectives among the processes that `mpiexec` starts."""

from __future__ import annotations

import array
import enum
import importlib.util
import os
import zlib
from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from rushlight import _C, _types
from rushlight._C import Tensor, ops

if TYPE_CHECKING:
    from rushlight.distributed._job import Job

__all__ = [
    "ReduceOp",
    "all_gather",
    "all_reduce",
    "barrier",
    "broadcast",
    "destroy_process_group",
    "get_backend",
    "get_rank",
    "get_world_size",
    "init_process_group",
    "is_available",
    "is_initialized",
]

_current: Job | None = None
# Before MPI 4, counts and displacements are 32-bit integers, so a large tensor is sent in chunks.
_MAX_MESSAGE_BYTES = 2**28
# Each dtype is reduced as the one here, which MPI knows by this name.
_REDUCED_AS = {
    _types.float16: (_types.float32, "FLOAT"),
    _types.bfloat16: (_types.float32, "FLOAT"),
    _types.float32: (_types.float32, "FLOAT"),
    _types.float64: (_types.float64, "DOUBLE"),
    _types.complex64: (_types.complex64, "C_FLOAT_COMPLEX"),
    _types.complex128: (_types.complex128, "C_DOUBLE_COMPLEX"),
}


class ReduceOp(enum.Enum):
    """How `all_reduce` combines the ranks' elements."""

    SUM = "SUM"
    PRODUCT = "PROD"
    MIN = "MIN"
    MAX = "MAX"
    AVG = "AVG"


def is_available() -> bool:
    return importlib.util.find_spec("mpi4py") is not None


def is_initialized() -> bool:
    return _current is not None


def init_process_group(
    backend: str | None = None,
    *,
    timeout: timedelta | None = None,
    world_size: int = -1,
    rank: int = -1,
) -> None:
    """Joins the job. The backend "gloo" runs on MPI too. `world_size` and `rank` are only checked.

    Ranks on one machine share its cores evenly, unless RUSHLIGHT_NUM_THREADS or
    OMP_NUM_THREADS is set.
    """
    global _current
    if _current is not None:
        raise ValueError("init_process_group: the process group exists already")
    if backend not in (None, "mpi", "gloo"):
        raise ValueError(f"init_process_group: the backend must be 'mpi', not {backend!r}")
    from rushlight.distributed._job import MPI, Job

    _current = job = Job((timeout or timedelta(minutes=30)).total_seconds())
    if world_size not in (-1, job.size) or rank not in (-1, job.rank):
        raise ValueError(f"init_process_group: mpiexec made this rank {job.rank} of {job.size}")
    machine = job.world.Split_type(MPI.COMM_TYPE_SHARED)
    if not (os.environ.get("RUSHLIGHT_NUM_THREADS") or os.environ.get("OMP_NUM_THREADS")):
        share = (os.cpu_count() or 1) // machine.Get_size()
        _C.set_num_threads(max(1, min(share, _C.get_num_threads())))
    machine.Free()


def _get_job() -> Job:
    if _current is None:
        raise ValueError("there is no process group; call init_process_group first")
    return _current


def destroy_process_group() -> None:
    """Leaves the job, once every rank does."""
    global _current
    _get_job().leave()
    _current = None


def get_backend() -> str:
    _get_job()
    return "mpi"


def get_rank() -> int:
    return _get_job().rank


def get_world_size() -> int:
    return _get_job().size


def barrier() -> None:
    """Waits until every rank has called it."""
    _check_ranks_agree("barrier", "barrier")


def _stage_tensor(tensor: Tensor, dtype: _types.dtype) -> Tensor:
    """The tensor itself if MPI can use its memory, and otherwise a copy."""
    return tensor.detach().resolve_conj().resolve_neg().to("cpu", dtype).contiguous()


def _split_chunks(tensor: Tensor, copy_count: int = 1) -> Sequence[Tensor]:
    """Flat views of a contiguous tensor, each of which fits `copy_count` times in one message."""
    chunk_numel = _MAX_MESSAGE_BYTES // (tensor.element_size() * copy_count)
    return tensor.view(-1).split(max(chunk_numel, 1))


def _describe_buffer(tensor: Tensor, datatype: str = "BYTE") -> list[Any]:
    from rushlight.distributed._job import MPI

    size = tensor.numel() * tensor.element_size()
    return [MPI.buffer.fromaddress(tensor.data_ptr(), size), getattr(MPI, datatype)]


def _check_collective(name: str, tensor: Tensor, detail: object = None) -> Job:
    return _check_ranks_agree(name, f"{name} of {tensor.numel()} x {tensor.dtype} ({detail})")


def _check_ranks_agree(name: str, call: str) -> Job:
    """MPI does not notice ranks that disagree about a call, and may then corrupt memory."""
    job = _get_job()
    own = array.array("I", [zlib.crc32(call.encode())])
    everyone = own * job.size
    job.wait(name, job.world.Iallgather(own, everyone))
    if everyone != own * job.size:
        raise RuntimeError(f"rank {job.rank} calls {call}, but the ranks do not all agree")
    return job


def all_reduce(tensor: Tensor, op: ReduceOp = ReduceOp.SUM) -> None:
    """Replaces each rank's tensor with their combination."""
    from rushlight.distributed._job import MPI

    dtype, datatype = _REDUCED_AS.get(tensor.dtype, (_types.int64, "INT64_T"))
    if (op is ReduceOp.AVG and dtype == _types.int64) or (
        op.value in ("MIN", "MAX") and dtype.is_complex
    ):
        raise ValueError(f"all_reduce: {op.name} has no meaning for {tensor.dtype}")
    job, staged = _check_collective("all_reduce", tensor, op.name), _stage_tensor(tensor, dtype)
    combine = MPI.SUM if op is ReduceOp.AVG else getattr(MPI, op.value)
    for chunk in _split_chunks(staged):
        buffer = _describe_buffer(chunk, datatype)
        job.wait("all_reduce", job.world.Iallreduce(MPI.IN_PLACE, buffer, combine))
    tensor.detach().copy_(staged.div_(job.size) if op is ReduceOp.AVG else staged)


def broadcast(tensor: Tensor, src: int) -> None:
    """Replaces each rank's tensor with that of rank `src`."""
    if not 0 <= src < get_world_size():
        raise ValueError(f"broadcast: there is no rank {src}")
    job, staged = _check_collective("broadcast", tensor, src), _stage_tensor(tensor, tensor.dtype)
    for chunk in _split_chunks(staged):
        job.wait("broadcast", job.world.Ibcast(_describe_buffer(chunk), src))
    tensor.detach().copy_(staged)


def all_gather(tensor_list: Sequence[Tensor], tensor: Tensor) -> None:
    """Copies each rank's `tensor` to that rank's index in `tensor_list`."""
    kinds = [(item.shape, item.dtype) for item in tensor_list]
    if kinds != [(tensor.shape, tensor.dtype)] * get_world_size():
        raise ValueError(
            f"all_gather: tensor_list must hold {get_world_size()} tensors of shape"
            f" {list(tensor.shape)} and dtype {tensor.dtype}"
        )
    job, staged = _check_collective("all_gather", tensor), _stage_tensor(tensor, tensor.dtype)
    gathered_chunks = []
    for chunk in _split_chunks(staged, job.size):
        gathered = chunk.new_empty((job.size, len(chunk)))
        request = job.world.Iallgather(_describe_buffer(chunk), _describe_buffer(gathered))
        job.wait("all_gather", request)
        gathered_chunks.append(gathered)
    for rank, output in enumerate(tensor_list):
        rows = [gathered[rank] for gathered in gathered_chunks]
        output.detach().copy_((rows[0] if len(rows) == 1 else ops.cat(rows)).view(tensor.shape))
