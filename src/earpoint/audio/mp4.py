"""Decoding the sound of phones and cameras through PyAV, the `mp4` extra."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, BinaryIO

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
    """Say whether a file on a disk is of the MP4 family, whatever it is called."""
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
        # Before PyAV 19, which has no such option, a title that is not UTF-8 is an error.
        older = int(av.__version__.partition(".")[0]) < 19
        lenient: dict[str, Any] = {"metadata_errors": "replace"} if older else {}
        try:
            opened = av.open(file, "r", format="mp4", **lenient)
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
        self.sample_rate_hz: float = track.codec_context.sample_rate
        self.n_channels: int = track.codec_context.channels
        # Times count from the start of the film, as in a player, though its sound may begin later.
        start_s = (track.start_time or 0) * (track.time_base or 0)
        late_s = start_s - (self._container.start_time or 0) / av.time_base
        self._late_frames = max(round(late_s * self.sample_rate_hz), 0)
        self.frames: int | None = None
        if track.duration and track.time_base:
            duration_s = track.duration * track.time_base
            self.frames = self._late_frames + round(duration_s * self.sample_rate_hz)

    def blocks(self) -> Iterator[Floats]:
        """Yield all that can be read, as float32 (samples, n_channels)."""
        import av

        step = SAMPLES_PER_BLOCK // self.n_channels
        for start in range(0, self._late_frames, step):
            yield np.zeros((min(step, self._late_frames - start), self.n_channels), np.float32)
        codec = self._track.codec_context
        converter = av.AudioResampler("flt", codec.layout, codec.sample_rate, frame_size=step)
        frames_read, failed = self._late_frames, False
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
