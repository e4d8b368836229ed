"""Audio in a pipe, handed on as it arrives, for as long as it lasts."""

import os
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from contextvars import copy_context
from functools import partial
from typing import BinaryIO

from earpoint.audio.decoder import Decoder, RawPcm, warn_cut_short
from earpoint.audio.sndfile import SndfileDecoder
from earpoint.audio.wav import SIGNATURES, WavHeader, read_wav_header
from earpoint.errors import EarpointError, warn
from earpoint.util.arrays import Floats

_STREAMED_BY_LIBSNDFILE = (b"OggS", b"FORM")
_READ_BYTES = 1 << 20
_ARECORD_LIMIT_BYTES = 1 << 31


def open_pipe(pipe: BinaryIO, name: str, raw: RawPcm | None, resources: ExitStack) -> Decoder:
    """Open an unbuffered stream of WAV, RF64, W64, AIFF or Ogg, or with `raw`, bare samples."""

    def read(count: int) -> bytes:
        gathered = bytearray()
        while len(gathered) < count and (arrived := pipe.read(count - len(gathered))):
            gathered += arrived
        return bytes(gathered)

    signature = read(4)
    if not signature:
        raise EarpointError(f"{name}: is empty: no audio arrived; check the program that sends it")
    if signature in SIGNATURES:
        if raw:
            raise EarpointError(f"{name}: starts with a WAV header, so leave out `raw`")
        return _PcmDecoder(pipe, name, read_wav_header(signature, read, name))
    if raw:
        return _PcmDecoder(pipe, name, WavHeader(raw, None, more_follows=False), signature)
    if signature in _STREAMED_BY_LIBSNDFILE:
        return _RelayedDecoder(signature, pipe, name, resources)
    raise EarpointError(
        f"{name}: is not a WAV or Ogg stream, and FLAC, MP3 and MP4 cannot be read from a pipe; "
        "give the file's name, convert it (ffmpeg -i FILE -f wav -), "
        "or describe raw samples with the command's `raw`"
    )


class _PcmDecoder:
    frames: int | None = None

    def __init__(
        self, pipe: BinaryIO, name: str, header: WavHeader, already_read: bytes = b""
    ) -> None:
        self._name = name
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
                yield layout.decode(held[:whole_bytes], self._name)
                held = held[whole_bytes:]
        if declared_bytes and 0 < total_bytes < declared_bytes:
            warn_cut_short(self._name, total_bytes / layout.frame_bytes / layout.sample_rate_hz)
        elif not declared_bytes and 0 <= _ARECORD_LIMIT_BYTES - total_bytes < layout.frame_bytes:
            warn(
                f"{self._name}: the stream ended at 2 GiB, where arecord ends a WAV; "
                "to go on for longer, send raw samples (arecord -t raw) and give `raw`"
            )


class _RelayedDecoder:
    """libsndfile on a new pipe, which has the bytes already read put back in front.

    It reads on a thread of its own, as it would not let Ctrl-C end the wait for a stalled pipe.
    """

    frames: int | None = None

    def __init__(self, start: bytes, rest: BinaryIO, name: str, resources: ExitStack) -> None:
        from concurrent.futures import ThreadPoolExecutor

        reader, writer = os.pipe()
        # These close in reverse: the end of the new pipe frees the thread, then libsndfile may go.
        opened = resources.enter_context(ExitStack())
        joined = opened.enter_context(os.fdopen(reader, "rb", buffering=0))
        self._thread = resources.enter_context(ThreadPoolExecutor(1))
        inlet = resources.enter_context(os.fdopen(writer, "wb", buffering=0))

        def relay() -> None:
            # Any end may be closed first, and how that shows depends on the system.
            with suppress(OSError, ValueError), inlet:
                inlet.write(start)
                shutil.copyfileobj(rest, inlet)

        threading.Thread(target=relay, daemon=True).start()
        self._decoder = self._thread.submit(SndfileDecoder, joined, name, opened).result()
        self.sample_rate_hz = self._decoder.sample_rate_hz
        self.n_channels = self._decoder.n_channels

    def blocks(self) -> Iterator[Floats]:
        blocks = self._decoder.blocks()
        advance = partial(copy_context().run, next, blocks, None)  # The context holds warnings.
        while (block := self._thread.submit(advance).result()) is not None:
            yield block
