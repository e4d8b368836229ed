"""Decoding the sound of phones and cameras through PyAV, the `mp4` extra."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from earpoint.audio.decoder import SAMPLES_PER_BLOCK, warn_cut_short
from earpoint.errors import EarpointError
from earpoint.util.arrays import Floats

if TYPE_CHECKING:
    import av

MP4_SUFFIXES = (".m4a", ".mp4", ".mov", ".3gp")

_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide")
_LENGTH_TOLERANCE_S = 0.2  # Encoders pad the sound, and containers round its length.


def is_mp4(file: BinaryIO) -> bool:
    """Say whether a file is of the MP4 family, whatever it is called."""
    if not file.seekable():
        return False
    first_box = file.read(8)[4:]
    file.seek(0)
    return first_box in _FIRST_BOXES


class Mp4Decoder:
    """The first sound track of an M4A, MP4 or MOV file. `resources` closes what it opens."""

    def __init__(self, file: BinaryIO, name: str, resources: ExitStack) -> None:
        try:
            import av
        except ImportError:
            raise EarpointError(
                f"{name}: reading M4A and MP4 takes PyAV, which is Earpoint's mp4 extra; "
                "run pip install av"
            ) from None
        self._name = name
        try:
            opened = av.open(file, "r", format="mp4", metadata_errors="replace")
        except (av.FFmpegError, OSError):
            raise EarpointError(
                f"{name}: has no readable index, so it was cut short or never finished; "
                "copy it again from the device"
            ) from None
        self._container = resources.enter_context(opened)
        tracks = [track for track in self._container.streams.audio if track.codec_context]
        if not tracks:
            raise EarpointError(f"{name}: has no sound track; export it again with its audio")
        self._track = track = tracks[0]
        self.sample_rate_hz: float = track.sample_rate
        self.n_channels: int = track.channels
        self.frames: int | None = None
        if track.duration and track.time_base:
            self.frames = round(track.duration * track.time_base * track.sample_rate)

    def blocks(self) -> Iterator[Floats]:
        """Yield all that can be read, as float32 (samples, n_channels)."""
        import av

        converter = av.AudioResampler(
            "flt",
            self._track.layout,
            self._track.sample_rate,
            frame_size=SAMPLES_PER_BLOCK // self.n_channels,
        )
        frames_read, failed = 0, False
        try:
            for frame in self._container.decode(self._track):
                frames_read += frame.samples
                yield from map(self._samples, converter.resample(frame))
        except (av.FFmpegError, ValueError):
            failed = True
        yield from map(self._samples, converter.resample(None))
        missing_s = ((self.frames or 0) - frames_read) / self.sample_rate_hz
        if frames_read and (failed or missing_s > _LENGTH_TOLERANCE_S):
            warn_cut_short(self._name, frames_read / self.sample_rate_hz)

    def _samples(self, frame: "av.AudioFrame") -> Floats:
        return np.asarray(frame.to_ndarray(), np.float32).reshape(-1, self.n_channels)
