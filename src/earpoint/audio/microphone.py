"""Capture devices, through PortAudio."""

import queue
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple, Self

from earpoint.audio.clock import Arrival
from earpoint.audio.limits import Channels, WithPlayback, check_sample_rate, pick_channels
from earpoint.errors import EarpointError
from earpoint.util.arrays import Floats

BLOCK_S = 0.02
"""Waking up costs more than the work on a block, so shorter ones would only add load."""

_BUFFER_S = 0.05
_POLL_S = 0.25
_LONGEST_STALL_S = 20.0
_MOST_QUEUED_BLOCKS = 1500


class Device(NamedTuple):
    """A capture device. `channels` is None for a sound server, which gives any number."""

    number: int
    name: str
    host_api: str
    channels: int | None
    sample_rate_hz: int
    is_default: bool


def input_devices() -> list[Device]:
    """List the devices that can capture."""
    sounddevice = _portaudio()
    devices = []
    for info in sounddevice.query_devices():
        if not info["max_input_channels"]:
            continue
        host_api = sounddevice.query_hostapis(info["hostapi"])["name"]
        # ALSA's plug-ins and PulseAudio's default source claim dozens of channels, and invent them.
        is_plugin = host_api in ("ALSA", "PulseAudio") and "(hw:" not in info["name"]
        channels = info["max_input_channels"]
        devices.append(
            Device(
                info["index"],
                info["name"],
                host_api,
                None if is_plugin and channels >= 32 else channels,
                round(info["default_samplerate"]),
                info["index"] == sounddevice.default.device[0],
            )
        )
    return devices


def choose_device(devices: list[Device], wanted: str | None) -> Device:
    """Pick a device by its number, its name or a part of that; None picks the default."""
    if not devices:
        raise EarpointError("no device can capture audio; plug one in, or pipe audio into -")
    default = next((device for device in devices if device.is_default), devices[0])
    if wanted is None:
        return default
    folded = wanted.strip().casefold()
    if folded.isdecimal():
        found = [device for device in devices if device.number == int(folded)]
    else:
        exact = [device for device in devices if device.name.casefold() == folded]
        found = exact or [device for device in devices if folded in device.name.casefold()]
    # Windows lists each device once for each of its host APIs.
    usual = [device for device in found if device.host_api == default.host_api] or found
    if len(usual) == 1:
        return usual[0]
    choices = ", ".join(f"{d.number} ({d.name}, {d.host_api})" for d in found or devices)
    cause = "fits several devices" if found else "is no capture device"
    raise EarpointError(f"{wanted}: {cause}; give `device` one of {choices}")


class Microphone:
    """The two ears of a device. It captures from the first call of `arrivals` until it is closed.

    Parameters
    ----------
    channels
        The left and right ear, numbered from 1, and any playback; or a range of channels to survey.
    sample_rate_hz
        By default the device's own.
    """

    def __init__(
        self, device: Device, channels: Channels | range, sample_rate_hz: int | None = None
    ) -> None:
        self.name = device.name
        self.sample_rate_hz = device.sample_rate_hz if sample_rate_hz is None else sample_rate_hz
        check_sample_rate(self.sample_rate_hz, self.name)
        least = len(channels) if isinstance(channels, range) else _least_channels(channels)
        n_channels = device.channels or least
        if n_channels == 1:
            raise EarpointError(
                f"{self.name}: is mono, and a direction takes two channels; "
                "choose another with `device`"
            )
        if isinstance(channels, range):
            self._ears = [number - 1 for number in channels]
        else:
            self._ears = pick_channels(n_channels, channels, self.name)
        self._queue: queue.SimpleQueue[Arrival] = queue.SimpleQueue()
        self._error_type = _portaudio().PortAudioError
        try:
            self._stream = _portaudio().InputStream(
                device=device.number,
                channels=n_channels,
                samplerate=self.sample_rate_hz,
                blocksize=round(BLOCK_S * self.sample_rate_hz),
                latency=_BUFFER_S,
                dtype="float32",
                callback=self._receive,
            )
        except self._error_type as error:
            raise EarpointError(
                f"{self.name}: cannot be opened ({error.args[0]}); "
                "close any program that is using it, or choose another with `device`"
            ) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stream.close(ignore_errors=True)

    def arrivals(self) -> Iterator[Arrival]:
        """Yield blocks for ever; raise `EarpointError` if the device disappears."""
        with suppress(self._error_type):
            self._stream.start()
            # Polls are counted, not seconds, which also pass while this process is suspended.
            empty_polls = 0
            while empty_polls * _POLL_S < _LONGEST_STALL_S:
                try:
                    yield self._queue.get(timeout=_POLL_S)
                    empty_polls = 0
                except queue.Empty:
                    if not self._stream.active:
                        break
                    empty_polls += 1
        raise EarpointError(
            f"{self.name}: the device has disappeared or stopped sending audio; "
            "check its cable and the sound server, then start again"
        )

    def _receive(self, block: Floats, _frames: int, _times: object, status: Any) -> None:
        # If the queue is full, the clock will find the gap.
        if self._queue.qsize() < _MOST_QUEUED_BLOCKS:
            ears = block.take(self._ears, axis=1)
            self._queue.put(Arrival(ears, time.monotonic(), status.input_overflow))


def _least_channels(channels: Channels | range) -> int:
    if isinstance(channels, WithPlayback):
        return max(3, channels.playback, _least_channels(channels.ears))
    return max(2, *(channels or (1, 2)))


def _portaudio() -> Any:
    try:
        import sounddevice
    except OSError:
        raise EarpointError(
            "capturing audio needs the PortAudio library; install the package libportaudio2 "
            "(Debian, Ubuntu) or portaudio (Fedora, Arch, Homebrew), or pipe audio into -"
        ) from None
    return sounddevice
