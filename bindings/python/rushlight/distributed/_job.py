"""The ranks of one MPI job, and what keeps a failed one from hanging the rest."""

import array
import atexit
import sys
import time
from typing import Any

try:
    from mpi4py import MPI as MPI
except ImportError as error:
    raise ImportError(
        "rushlight.distributed needs: pip install 'rushlight[distributed]'"
    ) from error

_SPINNING_SECONDS = 0.005


class Job:
    """Each rank that leaves says how many collectives it took part in. One that is waiting in a
    later collective then knows that it would wait for ever."""

    def __init__(self, timeout: float) -> None:
        self.world = MPI.COMM_WORLD.Dup()
        self.rank, self.size, self.timeout = self.world.Get_rank(), self.world.Get_size(), timeout
        self._started = 0
        self._others = [rank for rank in range(self.size) if rank != self.rank]
        self._counts = {rank: array.array("q", [0]) for rank in self._others}
        self._farewells = {
            rank: self.world.Irecv(self._counts[rank], rank) for rank in self._others
        }
        self._report_error, sys.excepthook = sys.excepthook, self._abort
        atexit.register(self.leave)

    def _abort(self, *error: Any) -> None:
        self._report_error(*error)
        print(f"Rank {self.rank} failed, which ends the job.", file=sys.stderr, flush=True)
        time.sleep(0.2)  # An abort can overtake the message on its way to the launcher.
        MPI.COMM_WORLD.Abort(1)

    def wait(self, name: str, request: MPI.Request) -> None:
        self._started += 1
        start = time.monotonic()
        while not request.Test():
            waited = time.monotonic() - start
            if waited < _SPINNING_SECONDS:
                continue
            for rank, farewell in self._farewells.items():
                if farewell.Test() and self._counts[rank][0] < self._started:
                    raise RuntimeError(f"{name}: rank {rank} has left the job")
            if waited > self.timeout:
                raise RuntimeError(f"{name}: the other ranks did not arrive in {self.timeout} s")
            time.sleep(1e-5 if waited < 1 else 1e-3)

    def leave(self) -> None:
        atexit.unregister(self.leave)
        count = array.array("q", [self._started])
        sent = [self.world.Isend(count, rank) for rank in self._others]
        while not MPI.Request.Testall([*sent, *self._farewells.values()]):
            time.sleep(1e-3)
        if sys.excepthook == self._abort:
            sys.excepthook = self._report_error
        self.world.Free()
