"""Calls functions in another process, which may run another version of Python."""

import subprocess
import sys
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe
from typing import Any


class WorkerProcess:
    def __init__(self, python: str) -> None:
        self._connection, remote = Pipe()
        with remote:
            command = [python, "-m", "benchmarks.process", str(remote.fileno())]
            self._process = subprocess.Popen(command, pass_fds=[remote.fileno()])

    def call[Result](self, function: Callable[..., Result], *arguments: Any) -> Result:
        """If `function` raises, the worker prints the traceback and this raises EOFError."""
        self._connection.send((function, arguments))
        result: Result = self._connection.recv()
        return result


def serve_calls(connection: "Connection[Any, Any]") -> None:
    while True:
        try:
            function, arguments = connection.recv()
        except EOFError:
            return
        connection.send(function(*arguments))


if __name__ == "__main__":
    serve_calls(Connection(int(sys.argv[1])))
