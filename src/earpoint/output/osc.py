"""Azimuths as ADM-OSC messages. ADM shares Earpoint's convention: 0 ahead, positive left."""

import socket
from collections.abc import Iterable
from itertools import groupby
from typing import Self

from pythonosc.osc_message_builder import build_msg

from earpoint.errors import EarpointError, warn
from earpoint.tracking.estimates import Estimate


class OscSender:
    """Sends `/adm/obj/N/azim DEGREES` over UDP to HOST:PORT.

    Track numbers grow without end, and a renderer has few objects. So a track keeps its object
    until another needs one while it is silent, and one talker at a time is always object 1.
    """

    def __init__(self, destination: str) -> None:
        host, _, port = destination.rpartition(":")
        if not (host and port.isdecimal() and 0 < int(port) < 65536):
            raise EarpointError(f"{destination}: is not HOST:PORT; write it like 127.0.0.1:4001")
        try:
            found = socket.getaddrinfo(host.strip("[]"), int(port), type=socket.SOCK_DGRAM)
        except (socket.gaierror, UnicodeError):
            raise EarpointError(f"{destination}: no such host; check its name") from None
        # Most OSC programs listen on IPv4 alone, and localhost often resolves to IPv6 first.
        found.sort(key=lambda entry: entry[0] != socket.AF_INET)
        family, kind, _, _, address = found[0]
        self._address = address
        self._socket = socket.socket(family, kind)
        self._socket.setblocking(False)
        self._destination = destination
        self._tracks: list[int | None] = []
        self._warned = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._socket.close()

    def send(self, estimates: Iterable[Estimate]) -> None:
        """Send one message for each estimate that has an azimuth."""
        for _, frame in groupby(estimates, key=lambda estimate: estimate.time_s):
            heard = {e.source: e.azimuth_deg for e in frame if e.azimuth_deg is not None}
            for track, azimuth_deg in heard.items():
                if track not in self._tracks:
                    free = (n for n, owner in enumerate(self._tracks) if owner not in heard)
                    index = next(free, len(self._tracks))
                    self._tracks[index : index + 1] = [track]
                self._send(f"/adm/obj/{self._tracks.index(track) + 1}/azim", float(azimuth_deg))

    def _send(self, address: str, value: float) -> None:
        try:
            self._socket.sendto(build_msg(address, value).dgram, self._address)
        except OSError as error:
            # A network that drops out must not end the listening.
            if not self._warned:
                warn(f"{self._destination}: OSC cannot be sent ({error.strerror}); still trying")
            self._warned = True
