"""Audio on standard input, handed on as it arrives, for as long as it lasts."""

import os
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import IO, BinaryIO

from earpoint.audio.decoder import Decoder, RawPcm, warn_cut_short
from earpoint.audio.limits import Channels, check_sample_rate, pick_channels
from earpoint.audio.sndfile import SndfileDecoder
from earpoint.audio.wav import SIGNATURES, WavHeader, read_wav_header
from earpoint.errors import EarpointError, warn
from earpoint.util.arrays import Floats
from earpoint.util.files import Closing

_NAME = "-"
_READ_BYTES = 1 << 20
_ARECORD_LIMIT_BYTES = 1 << 31


class PipedEars(Closing):
    """The two ears of standard input or `file`: WAV, RF64, W64 or Ogg, or with `raw`, bare samples.

    A redirected file may also be of any other format that libsndfile reads.
    """

    name = _NAME

    def __init__(
        self, channels: Channels, raw: RawPcm | None, file: IO[bytes] | None = None
    ) -> None:
        given = file or sys.stdin
        if given is None or given.isatty():
            raise EarpointError(f"{_NAME}: standard input is not a pipe; send audio into it")
        with ExitStack() as resources:
            # Unbuffered, so that a read returns whatever has arrived.
            pipe = os.fdopen(given.fileno(), "rb", buffering=0, closefd=False)
            self._decoder = _open_decoder(pipe, raw, resources)
            self.sample_rate_hz = self._decoder.sample_rate_hz
            self.frames = self._decoder.frames
            check_sample_rate(self.sample_rate_hz, _NAME)
            self._ears = pick_channels(self._decoder.n_channels, channels, _NAME)
            self._resources = resources.pop_all()

    def blocks(self) -> Iterator[Floats]:
        """Yield float32 (samples, 2), left ear first."""
        in_order = self._ears == list(range(self._decoder.n_channels))
        block = None
        for block in self._decoder.blocks():
            yield block if in_order else block[:, self._ears]
        if block is None:
            raise _empty_error()


class _PcmDecoder:
    frames: int | None = None

    def __init__(self, pipe: BinaryIO, header: WavHeader, already_read: bytes = b"") -> None:
        self._pipe, self._header, self._already_read = pipe, header, already_read
        self.sample_rate_hz = header.layout.sample_rate_hz
        self.n_channels = header.layout.channels

    def blocks(self) -> Iterator[Floats]:
        layout, declared_bytes, more_follows = self._header
        held, total_bytes = self._already_read, len(self._already_read)
        # A declared length ends the audio only where metadata follows. Otherwise it may be that
        # of the first block, written by a program that could not seek back to correct it.
        limit_bytes = declared_bytes if declared_bytes and more_follows else sys.maxsize
        while arrived := self._pipe.read(min(_READ_BYTES, limit_bytes - total_bytes)):
            total_bytes += len(arrived)
            held += arrived
            if whole_bytes := len(held) - len(held) % layout.frame_bytes:
                yield layout.decode(held[:whole_bytes])
                held = held[whole_bytes:]
        if declared_bytes and 0 < total_bytes < declared_bytes:
            warn_cut_short(_NAME, total_bytes / layout.frame_bytes / layout.sample_rate_hz)
        elif not declared_bytes and 0 <= _ARECORD_LIMIT_BYTES - total_bytes < layout.frame_bytes:
            warn(
                f"{_NAME}: the stream ended at 2 GiB, where arecord ends a WAV; "
                "to go on for longer, send raw samples (arecord -t raw) and give `raw`"
            )


def _open_decoder(pipe: BinaryIO, raw: RawPcm | None, resources: ExitStack) -> Decoder:
    def read(count: int) -> bytes:
        gathered = bytearray()
        while len(gathered) < count and (arrived := pipe.read(count - len(gathered))):
            gathered += arrived
        return bytes(gathered)

    signature = read(4)
    if not signature:
        raise _empty_error()
    if signature in SIGNATURES:
        if raw:
            raise EarpointError(f"{_NAME}: starts with a WAV header, so leave out `raw`")
        return _PcmDecoder(pipe, read_wav_header(signature, read, _NAME))
    if raw:
        return _PcmDecoder(pipe, WavHeader(raw, None, more_follows=False), signature)
    if pipe.seekable():
        return SndfileDecoder(pipe, _NAME, resources)
    if signature == b"OggS":
        return SndfileDecoder(resources.enter_context(_rejoin(signature, pipe)), _NAME, resources)
    raise EarpointError(
        f"{_NAME}: is not a WAV or Ogg stream, and FLAC, MP3 and MP4 cannot be read from a pipe; "
        "give the file's name, convert it (ffmpeg -i FILE -f wav -), "
        "or describe raw samples with the command's `raw`"
    )


def _rejoin(start: bytes, rest: BinaryIO) -> BinaryIO:
    """Return a new pipe with the bytes already read put back in front."""
    reader, writer = os.pipe()

    def relay() -> None:
        with suppress(BrokenPipeError), os.fdopen(writer, "wb") as joined:
            joined.write(start)
            shutil.copyfileobj(rest, joined)

    threading.Thread(target=relay, daemon=True).start()
    return os.fdopen(reader, "rb", buffering=0)


def _empty_error() -> EarpointError:
    return EarpointError(f"{_NAME}: is empty: no audio arrived; check the program that sends it")
