"""Receiving OSC on a loopback socket."""

import socket
import struct
from contextlib import contextmanager, suppress


class OscReceiver:
    def __init__(self, receiver):
        self._socket = receiver
        self.address = "{}:{}".format(*receiver.getsockname())

    def messages(self):
        """Return each waiting (address, value), decoded by hand as one OSC float."""
        found = []
        with suppress(TimeoutError):
            while packet := self._socket.recv(1024):
                assert packet[-8:-4] == b",f\0\0"
                found.append(
                    (packet[:-8].rstrip(b"\0").decode(), *struct.unpack(">f", packet[-4:]))
                )
        return found


@contextmanager
def osc_receiver():
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(0.1)
        yield OscReceiver(receiver)
