"""The headers of WAV, RF64, W64 and AIFF, and how much audio follows whatever they claim.

libsndfile believes a length that is too small and says nothing of one that is too large. Both are
what a recorder leaves behind when it dies. On a pipe it believes the placeholder lengths that
streaming recorders write, and so stops after 2 GiB; it also garbles piped 24-bit RF64.
"""

import os
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

from earpoint.audio.decoder import PADDED_24_BIT, RawPcm
from earpoint.errors import EarpointError

# What ffmpeg, sox and arecord write when they cannot know the length. sox rounds to whole frames.
_PLACEHOLDER_BYTES = (0xFFFFFFFF, 0x7FFFF000, 0x80000000, 2**63)
_PLACEHOLDER_ROUNDING_BYTES = 2048
_LONGEST_HEADER_BYTES = 2**26
_MOST_CHUNKS = 1000
_LONGEST_PADDING_BYTES = 4096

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
_FORMAT = struct.Struct("<HHI4xHH")
_PIPED_W64_SIZE = 23  # What libsndfile, and so sox, declares where it cannot seek.


@dataclass(frozen=True)
class Container:
    """How one family of files lays out its chunks."""

    opening: struct.Struct
    chunk_header: struct.Struct
    alignment: int
    audio_id: bytes = b"data"
    audio_preamble_bytes: int = 0
    sizes_include_header: bool = False

    @property
    def big_endian(self) -> bool:
        return self.chunk_header.format.startswith(">")

    def unpack_chunk(self, header: bytes) -> tuple[bytes, int]:
        """Return a chunk's name and the size of its body."""
        chunk_id, size = self.chunk_header.unpack(header)
        return chunk_id, max(size - len(header) * self.sizes_include_header, 0)


_RIFF = Container(struct.Struct("<I4x"), struct.Struct("<4sI"), 2)
_CONTAINERS = {
    b"RIFF": _RIFF,
    b"RF64": _RIFF,
    b"BW64": _RIFF,
    b"riff": Container(
        struct.Struct("<12xQ16x"), struct.Struct("<4s12xQ"), 8, sizes_include_header=True
    ),
    b"FORM": Container(struct.Struct(">I4x"), struct.Struct(">4sI"), 2, b"SSND", 8),
}


@dataclass(frozen=True)
class Header:
    """What a file says before its first sample, which lies at `offset`.

    `audio_bytes` and `file_bytes` are as declared, true or not.
    """

    container: Container
    format_chunk: bytes
    offset: int
    audio_bytes: int
    file_bytes: int

    @property
    def padded_24_bit(self) -> RawPcm | None:
        """The layout of `arecord -f S24_LE`, which gives a sample 24 bits here and 32 there."""
        if len(self.format_chunk) < _FORMAT.size:
            return None
        tag, channels, rate_hz, frame_bytes, bits = _FORMAT.unpack_from(self.format_chunk)
        if tag == 1 and channels and {bits, 8 * frame_bytes / channels} == {24, 32}:
            return RawPcm(rate_hz, channels, PADDED_24_BIT)
        return None

    @property
    def is_placeholder(self) -> bool:
        """Whether `audio_bytes` only says that the writer could not know the length."""
        gaps = (placeholder - self.audio_bytes for placeholder in _PLACEHOLDER_BYTES)
        return any(0 <= gap < _PLACEHOLDER_ROUNDING_BYTES for gap in gaps)


def read_header(signature: bytes, read: Callable[[int], bytes], name: str) -> Header | None:
    """Read from after the four-byte signature up to the first sample, without seeking.

    Returns None for another format, or for a header that is damaged or cut short.
    """
    if signature not in _CONTAINERS:
        return None
    try:
        return _read_chunks(_CONTAINERS[signature], read, name)
    except struct.error:
        return None


def held_bytes(file: BinaryIO, header: Header) -> int:
    """Return how many bytes of samples a seekable file really holds."""
    file_bytes = file.seek(0, os.SEEK_END)
    end = header.offset + header.audio_bytes
    if end <= file_bytes and _only_metadata_between(file, end, file_bytes, header.container):
        return header.audio_bytes
    return max(file_bytes - header.offset, 0)


def _read_chunks(container: Container, read: Callable[[int], bytes], name: str) -> Header | None:
    (outer_bytes,) = container.opening.unpack(read(container.opening.size))
    position = 4 + container.opening.size
    format_chunk, long_audio_bytes = b"", None
    for _ in range(_MOST_CHUNKS):
        chunk_header = read(container.chunk_header.size)
        chunk_id, size = container.unpack_chunk(chunk_header)
        position += container.chunk_header.size
        if chunk_id == container.audio_id:
            if chunk_header[16:17] == bytes([_PIPED_W64_SIZE]) and not size:
                raise EarpointError(
                    f"{name}: is W64 that sox wrote to a pipe, with copies of its header among "
                    "the samples; have it write WAV (sox FILE -t wav -)"
                )
            preamble = len(read(container.audio_preamble_bytes))
            size = max(size - preamble, 0) if long_audio_bytes is None else long_audio_bytes
            file_bytes = outer_bytes + (0 if container.sizes_include_header else 8)
            return Header(container, format_chunk, position + preamble, size, file_bytes)
        if position + size > _LONGEST_HEADER_BYTES:
            break
        body = read(size + -size % container.alignment)
        position += len(body)
        if chunk_id == b"fmt ":
            format_chunk = body
        elif chunk_id == b"ds64":
            outer_bytes, long_audio_bytes = struct.unpack_from("<QQ", body)
    return None


def _only_metadata_between(file: BinaryIO, start: int, end: int, container: Container) -> bool:
    """Say whether what follows the declared audio is tags or padding, rather than more audio."""
    if end - start <= _LONGEST_PADDING_BYTES:
        return True
    # Not every writer pads a chunk of odd length.
    for position in (start, start + -start % container.alignment):
        file.seek(position)
        chunk_id, size = container.unpack_chunk(file.read(container.chunk_header.size))
        named = all(0x20 <= byte < 0x7F for byte in chunk_id)
        if chunk_id.startswith(b"ID3") or (named and position + size <= end):
            return True
    return False


class WavHeader(NamedTuple):
    """`data_bytes` is None where unknown. `more_follows` says that metadata trails the audio."""

    layout: RawPcm
    data_bytes: int | None
    more_follows: bool


def read_wav_header(signature: bytes, read: Callable[[int], bytes], name: str) -> WavHeader:
    """Read from just after the four-byte signature up to the first sample."""
    header = read_header(signature, read, name)
    if header is None or len(header.format_chunk) < _FORMAT.size:
        raise EarpointError(
            f"{name}: the WAV header is damaged or cut short; check the program that writes it"
        )
    layout = header.padded_24_bit or _layout(header.format_chunk, name)
    if header.is_placeholder or not header.audio_bytes:
        return WavHeader(layout, None, more_follows=False)
    trailing_bytes = header.file_bytes - header.offset - header.audio_bytes
    more_follows = trailing_bytes >= header.container.chunk_header.size
    return WavHeader(layout, header.audio_bytes, more_follows)


def _layout(format_chunk: bytes, name: str) -> RawPcm:
    tag, channels, rate_hz, frame_bytes, _ = _FORMAT.unpack_from(format_chunk)
    if tag == _EXTENSIBLE:
        tag = int.from_bytes(format_chunk[24:26], "little")
    encoding = _ENCODINGS.get((tag, frame_bytes // channels)) if channels else None
    if encoding is None:
        raise EarpointError(
            f"{name}: this WAV is compressed or damaged, and cannot be read from a pipe; "
            "give the file's name, or send plain PCM (ffmpeg -i FILE -f wav -)"
        )
    return RawPcm(rate_hz, channels, encoding)
