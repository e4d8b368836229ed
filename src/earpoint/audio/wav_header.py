"""Reads a WAV, RF64 or W64 header from a stream that cannot seek.

libsndfile believes the placeholder lengths that streaming recorders write, and so stops after
2 GiB; it also garbles piped 24-bit RF64.
"""

import struct
from collections.abc import Callable
from typing import NamedTuple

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
_PLACEHOLDER_BYTES = 0x7FF00000
"""sox, arecord and ffmpeg all write a length above this when they cannot know the real one."""
_LARGEST_CHUNK_BYTES = 1 << 26


class WavHeader(NamedTuple):
    """`data_bytes` is None where unknown. `more_follows` says that metadata trails the audio."""

    layout: RawPcm
    data_bytes: int | None
    more_follows: bool


def read_wav_header(signature: bytes, read: Callable[[int], bytes], name: str) -> WavHeader:
    """Read from just after the four-byte signature up to the first sample."""
    try:
        return _read_chunks(signature == b"riff", read, name)
    except struct.error:
        raise EarpointError(
            f"{name}: the WAV header is damaged or cut short; check the program that writes it"
        ) from None


def _read_chunks(is_w64: bool, read: Callable[[int], bytes], name: str) -> WavHeader:
    # W64 pads each name to 16 bytes, and counts a chunk's own header in its length.
    opening = struct.Struct("<12xQ4s12x" if is_w64 else "<I4s")
    chunk = struct.Struct("<4s12xQ" if is_w64 else "<4sI")
    alignment, counted_bytes = (8, chunk.size) if is_w64 else (2, 0)
    riff_bytes, form = opening.unpack(read(opening.size))
    if form.upper() != b"WAVE":
        raise struct.error
    position = 4 + opening.size
    layout = long_data_bytes = None
    while True:
        kind, size = chunk.unpack(read(chunk.size))
        size -= counted_bytes
        position += chunk.size
        if kind == b"data" and layout:
            break
        if kind == b"data" or not 0 <= size <= _LARGEST_CHUNK_BYTES:
            raise struct.error
        body = read(size + -size % alignment)
        position += len(body)
        if kind == b"fmt ":
            layout = _layout(body, name)
        elif kind == b"ds64":
            riff_bytes, long_data_bytes = struct.unpack_from("<QQ", body)
    if long_data_bytes:
        size = long_data_bytes
    elif not 0 < size < _PLACEHOLDER_BYTES:
        return WavHeader(layout, None, more_follows=False)
    total_bytes = riff_bytes if is_w64 else riff_bytes + 8
    return WavHeader(layout, size, more_follows=total_bytes >= position + size + chunk.size)


def _layout(fmt: bytes, name: str) -> RawPcm:
    tag, channels, rate_hz, _, frame_bytes = struct.unpack_from("<HHIIH", fmt)
    if tag == _EXTENSIBLE:
        (tag,) = struct.unpack_from("<H", fmt, 24)
    if not channels or frame_bytes % channels:
        raise struct.error
    encoding = _ENCODINGS.get((tag, frame_bytes // channels))
    if encoding is None:
        raise EarpointError(
            f"{name}: a compressed WAV cannot be read from a pipe; "
            "give the file's name, or send plain PCM (ffmpeg -i FILE -f wav -)"
        )
    return RawPcm(rate_hz, channels, encoding)
