"""How much audio a WAV, RF64, W64 or AIFF file holds, whatever its header claims.

libsndfile believes a length that is too small and says nothing of one that is too large. Both are
what a recorder leaves behind when it dies.
"""

import os
import struct
from dataclasses import dataclass
from typing import BinaryIO

UNKNOWN_LENGTHS = (0xFFFFFFFF, 0x7FFFF000, 0x80000000, 2**63)
"""What programs put in a header when they write to a pipe and cannot come back to it."""

_MOST_CHUNKS = 1000
_ROUNDING_OF_UNKNOWN_BYTES = 1024  # sox rounds its placeholder down to whole frames.
_LONGEST_PADDING_BYTES = 4096


@dataclass(frozen=True)
class _Layout:
    first_chunk: int
    chunk_header: struct.Struct
    alignment: int
    audio_id: bytes = b"data"
    audio_preamble: int = 0
    sizes_include_header: bool = False


_RIFF = _Layout(12, struct.Struct("<4sI"), 2)
_LAYOUTS = {
    b"RIFF": _RIFF,
    b"RF64": _RIFF,
    b"riff": _Layout(40, struct.Struct("<4s12xQ"), 8, sizes_include_header=True),
    b"FORM": _Layout(12, struct.Struct(">4sI"), 2, audio_id=b"SSND", audio_preamble=8),
}


@dataclass(frozen=True)
class Payload:
    """Where the samples start, and how many bytes of them are declared (if known) and held."""

    offset: int
    declared_bytes: int | None
    held_bytes: int
    big_endian: bool


def find_payload(file: BinaryIO) -> Payload | None:
    """Measure the samples in a seekable file; None if it is of another format or has none."""
    file_bytes = file.seek(0, os.SEEK_END)
    layout = _LAYOUTS.get(_read_at(file, 0, 4))
    if layout is None:
        return None
    position, long_size = layout.first_chunk, None
    for _ in range(_MOST_CHUNKS):
        chunk = _chunk_at(file, position, layout)
        if chunk is None:
            return None
        chunk_id, start, size = chunk
        if chunk_id == b"ds64":
            long_size = int.from_bytes(_read_at(file, start + 8, 8), "little")
        if chunk_id == layout.audio_id:
            return _measure(file, layout, start, size if long_size is None else long_size)
        position = min(start + size + -size % layout.alignment, file_bytes)
    return None


def _measure(file: BinaryIO, layout: _Layout, start: int, size: int) -> Payload:
    present = file.seek(0, os.SEEK_END) - start
    complete = size <= present and _only_metadata_from(file, start + size, layout)
    unknown = any(0 <= mark - size < _ROUNDING_OF_UNKNOWN_BYTES for mark in UNKNOWN_LENGTHS)
    preamble = layout.audio_preamble
    return Payload(
        offset=start + preamble,
        declared_bytes=None if unknown and not complete else max(size - preamble, 0),
        held_bytes=max((size if complete else present) - preamble, 0),
        big_endian=layout.chunk_header.format.startswith(">"),
    )


def _only_metadata_from(file: BinaryIO, position: int, layout: _Layout) -> bool:
    """Say whether what follows the declared audio is tags or padding, rather than more audio."""
    file_bytes = file.seek(0, os.SEEK_END)
    if file_bytes - position <= _LONGEST_PADDING_BYTES:
        return True
    # Not every writer pads a chunk of odd length.
    for start in (position, position + -position % layout.alignment):
        chunk = _chunk_at(file, start, layout)
        if chunk is None:
            continue
        chunk_id, body, size = chunk
        named = all(0x20 <= byte < 0x7F for byte in chunk_id)
        if chunk_id.startswith(b"ID3") or (named and body + size <= file_bytes):
            return True
    return False


def _chunk_at(file: BinaryIO, position: int, layout: _Layout) -> tuple[bytes, int, int] | None:
    """Return a chunk's name, and the start and size of its body."""
    header = _read_at(file, position, layout.chunk_header.size)
    if len(header) < layout.chunk_header.size:
        return None
    chunk_id, size = layout.chunk_header.unpack(header)
    if layout.sizes_include_header:
        size = max(size - len(header), 0)
    return chunk_id, position + len(header), size


def _read_at(file: BinaryIO, position: int, count: int) -> bytes:
    file.seek(position)
    return file.read(count)
