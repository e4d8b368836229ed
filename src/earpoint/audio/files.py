"""Audio files: two ears in blocks, or a whole sound at once."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, BinaryIO, Protocol, Self, Unpack

import numpy as np

from earpoint.audio.decoder import Decoder, RawPcm
from earpoint.audio.limits import (
    MAX_DURATION_IN_MEMORY_S,
    MAX_SAMPLES_IN_MEMORY,
    Channels,
    check_channel_count,
    check_sample_rate,
    check_samples,
    pick_channels,
)
from earpoint.audio.mp4 import MP4_SUFFIXES, Mp4Decoder, is_mp4
from earpoint.audio.pipes import open_pipe
from earpoint.audio.sndfile import SndfileDecoder
from earpoint.audio.sound import Sound
from earpoint.audio.span import Span, SpanOptions
from earpoint.errors import EarpointError, warn
from earpoint.util.arrays import Floats
from earpoint.util.files import Closing, PathLike, can_seek, open_to_read, unreadable
from earpoint.util.options import shows_options

AUDIO_SUFFIXES = (
    *(".wav", ".wave", ".bwf", ".rf64", ".w64", ".aif", ".aiff", ".aifc", ".caf"),
    *(".flac", ".ogg", ".oga", ".opus", ".mp3", *MP4_SUFFIXES),
)
STDIN = "-"


class AudioInput(Protocol):
    """Two ears, read once from start to end inside a `with` block."""

    @property
    def name(self) -> str: ...

    @property
    def sample_rate_hz(self) -> float: ...

    @property
    def frames(self) -> int | None:
        """The expected length in samples of one ear, where it is known."""

    def blocks(self) -> Iterator[Floats]:
        """Yield float32 (samples, 2), left ear first; any playback is a third column."""

    def __enter__(self) -> Self: ...

    def __exit__(self, *exception: object) -> None: ...


class AudioFile(Closing):
    """An open file or pipe with all of its channels, checked against the limits.

    "-" is standard input. `raw` describes samples that come with no header.
    """

    def __init__(self, source: PathLike | IO[bytes], raw: RawPcm | None = None) -> None:
        self.name = os.fspath(source) if isinstance(source, str | os.PathLike) else STDIN
        with ExitStack() as resources:
            file = resources.enter_context(_open_unbuffered(source))
            self._decoder: Decoder
            if raw or not can_seek(file):
                self._decoder = open_pipe(file, self.name, raw, resources)
            elif os.fstat(file.fileno()).st_size:
                decoder_type = Mp4Decoder if is_mp4(file) else SndfileDecoder
                self._decoder = decoder_type(file, self.name, resources)
            else:
                raise EarpointError(f"{self.name}: is empty; record or copy it again")
            self.sample_rate_hz = self._decoder.sample_rate_hz
            self.n_channels = self._decoder.n_channels
            self.frames = self._decoder.frames
            check_sample_rate(self.sample_rate_hz, self.name)
            check_channel_count(self.n_channels, self.name)
            self._resources = resources.pop_all()

    def read_channels(self, indices: list[int]) -> Iterator[Floats]:
        """Yield float32 (samples, len(indices)) of the channels with these indices, from 0."""
        frames_read = 0
        try:
            for decoded in self._decoder.blocks():
                block = decoded if indices == list(range(self.n_channels)) else decoded[:, indices]
                check_samples(block, self.name, frames_read, self.sample_rate_hz)
                frames_read += len(block)
                yield block
        except OSError as error:
            raise unreadable(self.name, error) from None
        if not frames_read:
            raise EarpointError(f"{self.name}: is empty after its header; record or copy it again")

    def mono_blocks(self) -> Iterator[Floats]:
        """Yield float32 (samples,). Several channels are mixed, with a warning."""
        if self.n_channels > 1:
            warn(f"{self.name}: its {self.n_channels} channels were mixed down to one")
        return (block.mean(axis=1) for block in self.read_channels(list(range(self.n_channels))))


def _open_unbuffered(source: PathLike | IO[bytes]) -> BinaryIO:
    """Open a file so that a read returns whatever has arrived."""
    if isinstance(source, str | os.PathLike) and source != STDIN:
        return open_to_read(source)
    given = sys.stdin if isinstance(source, str) else source
    if given is None or given.isatty():
        raise EarpointError(f"{STDIN}: standard input is not a pipe; send audio into it")
    return os.fdopen(given.fileno(), "rb", buffering=0, closefd=False)


class _EarsOfFile(AudioFile):
    def __init__(
        self, source: PathLike | IO[bytes], channels: Channels, raw: RawPcm | None
    ) -> None:
        super().__init__(source, raw)
        with ExitStack() as on_failure:
            on_failure.push(self)
            self._ears = pick_channels(self.n_channels, channels, self.name)
            on_failure.pop_all()

    def blocks(self) -> Iterator[Floats]:
        return self.read_channels(self._ears)


def open_audio(
    source: PathLike | IO[bytes], channels: Channels = None, raw: RawPcm | None = None
) -> AudioInput:
    """Open the two ears of a file, of a pipe, or of stdin for "-". `raw` describes bare samples.

    `channels` gives the left and right ear, numbered from 1. A file that is cut short, or whose
    header was never finished, yields what it holds, with an `EarpointWarning`.
    """
    return _EarsOfFile(source, channels, raw)


@shows_options(SpanOptions)
def read_ears(
    path: PathLike, channels: tuple[int, int] | None = None, **options: Unpack[SpanOptions]
) -> Sound:
    """Read the two ears of a file into memory.

    Parameters
    ----------
    channels
        The left and right ear, numbered from 1.
    **options

    Returns
    -------
    Sound
        float32 (samples, 2), left ear first.

    Examples
    --------
    >>> earpoint.read_ears("talk.wav").audio.shape
    (32000, 2)
    """
    span = Span.from_options(options)
    with open_audio(path, channels) as audio:
        rate_hz = audio.sample_rate_hz
        expected = span.samples(audio.frames, rate_hz) if audio.frames else None
        blocks = span.cut(audio.blocks(), rate_hz, audio.name)
        return Sound(_gather(blocks, audio, 2, expected), rate_hz)


def read_mono(path: PathLike) -> Sound:
    """Read a dry sound whole. Several channels are mixed, with a warning.

    Returns
    -------
    Sound
        float32 (samples,).

    Examples
    --------
    >>> earpoint.read_mono("speech.wav").duration_s
    2.0
    """
    with AudioFile(path) as file:
        return Sound(_gather(file.mono_blocks(), file, 1, file.frames), file.sample_rate_hz)


def audio_files_in(folder: PathLike) -> list[Path]:
    """List the audio files in a folder and below it, sorted, without hidden ones.

    Raises `EarpointError` if there are none.
    """
    # To pathlib an empty name, as from an unset shell variable, is the current folder.
    if folder == "" or not Path(folder).is_dir():
        raise EarpointError(f"{folder}: is not a folder; check the path")
    found = sorted(
        path
        for path in Path(folder).rglob("*")
        if path.suffix.lower() in AUDIO_SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not path.is_dir()
    )
    if not found:
        raise EarpointError(
            f"{folder}: holds no audio files; name a folder with WAV, FLAC, Ogg, MP3 or M4A files"
        )
    return found


def _gather(
    blocks: Iterator[Floats], audio: AudioInput | AudioFile, n_channels: int, expected: int | None
) -> Floats:
    most = min(MAX_SAMPLES_IN_MEMORY // n_channels, MAX_DURATION_IN_MEMORY_S * audio.sample_rate_hz)
    kept = bytearray()  # It grows in place, where joining the blocks would need room for all twice.
    for block in blocks:
        kept += block.tobytes()
        if max(len(kept) // (n_channels * block.itemsize), expected or 0) > most:
            raise EarpointError(
                f"{audio.name}: is too long to read whole (at its rate the limit is "
                f"{most / audio.sample_rate_hz / 60:.1f} minutes); use a part of it"
            )
    return np.frombuffer(kept, np.float32).reshape(-1, *block.shape[1:])
