"""A line on loopback that a test can slow down, or let fall silent."""

import socket
import threading
import time
from contextlib import ExitStack, suppress

_PIECE = 2**14


class Relay(ExitStack):
    def __init__(self, target):
        super().__init__()
        self.bytes_a_second, self.sent = None, 0
        self._target, self._forgotten = target, []
        self._ends = []
        self._listener = self.enter_context(socket.create_server(("127.0.0.1", 0)))
        self._listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _PIECE)
        self.port = self._listener.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        threading.Thread(target=self._accept, daemon=True).start()

    def forget_connections(self):
        """As a firewall does: nothing more passes on them, and neither end is told."""
        self._forgotten = list(self._ends)

    def cut_connections(self):
        for end in self._ends:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with suppress(OSError):
            while True:
                near = self.enter_context(self._listener.accept()[0])
                far = self.enter_context(socket.create_connection(self._target))
                self._ends += [near, far]
                for way in ((near, far, True), (far, near, False)):
                    threading.Thread(target=self._pass, args=way, daemon=True).start()

    def _pass(self, source, sink, is_upward):
        with suppress(OSError):
            while data := source.recv(_PIECE):
                if source not in self._forgotten:
                    sink.sendall(data)
                    self.sent += is_upward * len(data)
                if is_upward and self.bytes_a_second:
                    time.sleep(len(data) / self.bytes_a_second)
            if source not in self._forgotten:
                sink.shutdown(socket.SHUT_WR)
