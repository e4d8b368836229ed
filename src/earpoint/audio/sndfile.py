"""Decoding through libsndfile, with the lengths that it gets wrong put right."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from typing import BinaryIO

import numpy as np
import soundfile

from earpoint.audio.decoder import SAMPLES_PER_BLOCK, SUBTYPES, RawPcm, scaled, warn_cut_short
from earpoint.audio.wav import Header, held_bytes, read_header
from earpoint.errors import EarpointError, warn
from earpoint.util.arrays import Floats
from earpoint.util.files import can_seek

_ENCODINGS = {subtype: encoding for encoding, subtype in SUBTYPES.items()}
_UNKNOWN_FRAMES = 2**62
_ESTIMATED_MP3_SHARE = 0.99  # Without an index, an MP3's length is a guess from its size.
_LONGEST_TAG_BYTES = 4096
_SAMPLES_PER_PIPED_BLOCK = 2**18  # A read waits until its block is full.


class _Sequential(soundfile.SoundFile):  # type: ignore[misc]
    """soundfile seeks after each read of a seekable file, which fails in an unfinished FLAC."""

    def seekable(self) -> bool:
        return False


class SndfileDecoder:
    """WAV, RF64, W64, AIFF, CAF, FLAC, Ogg, Opus and MP3. `resources` closes what it opens."""

    def __init__(self, file: BinaryIO, name: str, resources: ExitStack) -> None:
        self._file, self._name = file, name
        header, held = None, 0
        if can_seek(file):
            header = read_header(file.read(4), file.read, name)
            held = held_bytes(file, header) if header else 0
            file.seek(0)
        try:
            # libsndfile closes a descriptor that it cannot read, so it gets one of its own.
            self._sound = resources.enter_context(_Sequential(os.dup(file.fileno())))
        except soundfile.LibsndfileError as error:
            raise EarpointError(
                f"{name}: is not audio that Earpoint reads ({error.error_string.rstrip('.')}); "
                "convert it to WAV or FLAC"
            ) from None
        self.sample_rate_hz: float = self._sound.samplerate
        self.n_channels: int = self._sound.channels
        known = can_seek(file) and self._sound.frames < _UNKNOWN_FRAMES
        self.frames: int | None = self._sound.frames if known else None
        self._cut_short = bool(header and header.audio_bytes > held and not header.is_placeholder)
        self._layout = header.padded_24_bit if header else None  # Set where we decode it ourselves.
        if header and header.audio_bytes < held:
            self._recover(header, held)
        if header and self._layout:
            self.frames = held // self._layout.frame_bytes
            file.seek(header.offset)

    def blocks(self) -> Iterator[Floats]:
        """Yield all that can be read, as float32 (samples, n_channels)."""
        frames_read = 0
        for block in self._raw_blocks(self._layout) if self._layout else self._decoded_blocks():
            frames_read += len(block)
            yield block
        if frames_read:
            self._warn_of_loss(frames_read)

    def _raw_blocks(self, layout: RawPcm) -> Iterator[Floats]:
        step, frames = SAMPLES_PER_BLOCK // self.n_channels, self.frames or 0
        for start in range(0, frames, step):
            content = self._file.read(min(step, frames - start) * layout.frame_bytes)
            yield layout.decode(content, self._name)

    def _decoded_blocks(self) -> Iterator[Floats]:
        short = self._sound.subtype == "PCM_16"
        samples = SAMPLES_PER_BLOCK if can_seek(self._file) else _SAMPLES_PER_PIPED_BLOCK
        shape = (samples // self.n_channels, self.n_channels)
        frames_read, failed = 0, False
        while not failed:
            block = np.empty(shape, np.int16 if short else np.float32)
            try:
                count = len(self._sound.read(out=block))
            except soundfile.LibsndfileError:
                count, failed = self._frames_before_failure() - frames_read, True
            if count <= 0:
                break
            frames_read += count
            yield scaled(block[:count]) if short else block[:count]
        self._cut_short |= failed

    def _recover(self, header: Header, held: int) -> None:
        """Prepare to read the samples that lie past the length in the header."""
        encoding = _ENCODINGS.get(self._sound.subtype)
        if encoding and not (self._layout or header.container.big_endian):
            self._layout = RawPcm(self.sample_rate_hz, self.n_channels, encoding)
        outcome = (
            "all that it holds was read"
            if self._layout
            else "convert it to be sure that all is read"
        )
        if not (self._layout and header.is_placeholder):
            self._warn(
                f"its header declares {header.audio_bytes} bytes of audio but it holds {held}, "
                f"as when a recorder dies; {outcome}"
            )

    def _frames_before_failure(self) -> int:
        try:
            return int(self._sound.tell())
        except soundfile.LibsndfileError:
            return 0

    def _warn_of_loss(self, frames_read: int) -> None:
        read_s, sound = frames_read / self.sample_rate_hz, self._sound
        expected = (self.frames or 0) * (_ESTIMATED_MP3_SHARE if sound.format == "MP3" else 1)
        unfinished_ogg = sound.format == "OGG" and "lacks an end-of-stream" in sound.extra_info
        if self._cut_short or frames_read < expected or unfinished_ogg:
            warn_cut_short(self._name, read_s)
        elif sound.format in ("MP3", "OGG") and self._unread_bytes() > _LONGEST_TAG_BYTES:
            self._warn(
                f"goes on past the {read_s:.2f} s that could be read, as joined files and MP3s "
                "without an index do; convert it to WAV or FLAC to read it all"
            )

    def _unread_bytes(self) -> int:
        if not can_seek(self._file):
            return 0
        return os.fstat(self._file.fileno()).st_size - self._file.tell()

    def _warn(self, text: str) -> None:
        warn(f"{self._name}: {text}")
