"""Messages between the main process and a worker."""

import contextlib
import queue
import socket
import struct
import threading
from collections.abc import Callable

# The task's id and the payload's size in bytes.
_HEADER = struct.Struct("qq")


class Channel:
    """One end of a socket pair, with a thread for each direction.

    Python raises KeyboardInterrupt only in the main thread, so it cannot truncate a message. The
    threads also keep both processes from blocking on a full socket.
    """

    def __init__(
        self,
        connection: socket.socket,
        on_message: Callable[[int, bytes], object],
        on_disconnect: Callable[[], object],
    ) -> None:
        connection.setblocking(True)  # Overrides socket.setdefaulttimeout.
        self._connection = connection
        self._outgoing: queue.SimpleQueue[tuple[int, bytes] | None] = queue.SimpleQueue()
        self._threads = [
            threading.Thread(target=self._send_messages, daemon=True),
            threading.Thread(
                target=self._receive_messages, args=(on_message, on_disconnect), daemon=True
            ),
        ]
        for thread in self._threads:
            thread.start()

    def send(self, task_id: int, payload: bytes) -> None:
        self._outgoing.put((task_id, payload))

    def close(self) -> None:
        self._outgoing.put(None)
        # Unlike `close`, this disconnects even if a forked process has inherited the descriptor.
        with contextlib.suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)
        for thread in self._threads:
            # The garbage collector can run the pool's finalizer on any thread.
            if thread is not threading.current_thread():
                thread.join()
        self._connection.close()

    def _send_messages(self) -> None:
        with contextlib.suppress(OSError):  # The receiving thread reports the disconnection.
            for task_id, payload in iter(self._outgoing.get, None):
                header = _HEADER.pack(task_id, len(payload))
                sent = self._connection.sendmsg([header, payload], [], socket.MSG_NOSIGNAL)
                for remainder in header[sent:], memoryview(payload)[max(sent - len(header), 0) :]:
                    if remainder:
                        self._connection.sendall(remainder, socket.MSG_NOSIGNAL)

    def _receive_bytes(self, size: int) -> bytes:
        chunks = []
        while size:
            if not (chunk := self._connection.recv(size, socket.MSG_WAITALL)):
                raise EOFError
            chunks.append(chunk)
            size -= len(chunk)
        return b"".join(chunks)

    def _receive_messages(
        self, on_message: Callable[[int, bytes], object], on_disconnect: Callable[[], object]
    ) -> None:
        try:
            with contextlib.suppress(EOFError, OSError):
                while True:
                    task_id, size = _HEADER.unpack(self._receive_bytes(_HEADER.size))
                    on_message(task_id, self._receive_bytes(size))
        finally:
            on_disconnect()
