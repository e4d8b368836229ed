"""Reads a WAV, RF64 or W64 header from a stream that cannot seek.

libsndfile believes the placeholder lengths that streaming recorders write, and so stops after
2 GiB; it also garbles piped 24-bit RF64.
"""

import struct
from collections.abc import Callable
from typing import NamedTuple

from earpoint.audio.chunks import read_header
from earpoint.audio.pcm import RawPcm
from earpoint.errors import EarpointError

SIGNATURES = (b"RIFF", b"RF64", b"BW64", b"riff")

_ENCODINGS = {
    (1, 1): "u8",
    (1, 2): "s16le",
    (1, 3): "s24le",
    (1, 4): "s32le",
    (3, 4): "f32le",
    (3, 8): "f64le",
}
_EXTENSIBLE = 0xFFFE
_FORMAT = struct.Struct("<HHI4xH")


class WavHeader(NamedTuple):
    """`data_bytes` is None where unknown. `more_follows` says that metadata trails the audio."""

    layout: RawPcm
    data_bytes: int | None
    more_follows: bool


def read_wav_header(signature: bytes, read: Callable[[int], bytes], name: str) -> WavHeader:
    """Read from just after the four-byte signature up to the first sample."""
    header = read_header(signature, read)
    if header is None or len(header.format_chunk) < _FORMAT.size:
        raise EarpointError(
            f"{name}: the WAV header is damaged or cut short; check the program that writes it"
        )
    layout = _layout(header.format_chunk, name)
    if header.is_placeholder or not header.audio_bytes:
        return WavHeader(layout, None, more_follows=False)
    trailing_bytes = header.file_bytes - header.offset - header.audio_bytes
    more_follows = trailing_bytes >= header.container.chunk_header.size
    return WavHeader(layout, header.audio_bytes, more_follows)


def _layout(format_chunk: bytes, name: str) -> RawPcm:
    tag, channels, rate_hz, frame_bytes = _FORMAT.unpack_from(format_chunk)
    if tag == _EXTENSIBLE:
        tag = int.from_bytes(format_chunk[24:26], "little")
    encoding = _ENCODINGS.get((tag, frame_bytes // channels)) if channels else None
    if encoding is None:
        raise EarpointError(
            f"{name}: this WAV is compressed or damaged, and cannot be read from a pipe; "
            "give the file's name, or send plain PCM (ffmpeg -i FILE -f wav -)"
        )
    return RawPcm(rate_hz, channels, encoding)
