"""What every decoder of audio gives, and the decoding of uncompressed samples."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import soundfile
from numpy.typing import NDArray

from earpoint.errors import EarpointError, warn
from earpoint.util.arrays import Floats, Integers

SAMPLES_PER_BLOCK = 2**20
"""Over all channels: enough to hide the cost of a call, and small enough for the cache."""

SUBTYPES = {
    "u8": "PCM_U8",
    "s16le": "PCM_16",
    "s24le": "PCM_24",
    "s32le": "PCM_32",
    "f32le": "FLOAT",
    "f64le": "DOUBLE",
}
"""Each encoding as ffmpeg names it, with its bits, and as libsndfile does."""
PADDED_24_BIT = "s24in32le"
"""24 bits in the low bytes of 32: ALSA's S24_LE."""
ENCODINGS = (*SUBTYPES, PADDED_24_BIT)

_NUMPY_TYPES = {"s16le": "<i2", "s32le": "<i4", PADDED_24_BIT: "<i4", "f32le": "<f4"}


class Decoder(Protocol):
    """An open file. `frames` is the length that it claims, if it claims one."""

    sample_rate_hz: float
    n_channels: int
    frames: int | None

    def blocks(self) -> Iterator[Floats]:
        """Yield all that can be read, as float32 (samples, n_channels)."""


def warn_cut_short(name: str, read_s: float) -> None:
    """Tell the user that a file ended before it should have."""
    warn(f"{name}: is cut short or damaged after {read_s:.2f} s; only that much was read")


@dataclass(frozen=True)
class RawPcm:
    """The layout of interleaved samples that come with no header."""

    sample_rate_hz: float
    channels: int = 2
    encoding: str = "s16le"

    def __post_init__(self) -> None:
        if self.encoding not in ENCODINGS:
            raise EarpointError(
                f"no raw encoding is called {self.encoding!r}; choose from {', '.join(ENCODINGS)}"
            )
        if self.channels < 1:
            raise EarpointError(f"raw audio needs 1 channel or more; got {self.channels}")

    @cached_property
    def frame_bytes(self) -> int:
        return self.channels * int(self.encoding.strip("usfle")[-2:]) // 8

    def decode(self, frames: bytes, name: str) -> Floats:
        """Turn whole frames into float32 (samples, channels), with full scale at 1."""
        # On the small blocks of a live pipe, soundfile's set-up would cost more than the decoding.
        if self.encoding in _NUMPY_TYPES:
            words = np.frombuffer(frames, _NUMPY_TYPES[self.encoding]).reshape(-1, self.channels)
            return scaled(
                _without_padding(words, name) if self.encoding == PADDED_24_BIT else words
            )
        samples: Floats = soundfile.read(
            io.BytesIO(frames),
            dtype="float32",
            always_2d=True,
            samplerate=round(self.sample_rate_hz),
            channels=self.channels,
            format="RAW",
            subtype=SUBTYPES[self.encoding],
            endian="LITTLE",
        )[0]
        return samples


def scaled(samples: NDArray[Any]) -> Floats:
    """Return floats or signed integers as float32, several times as fast as libsndfile."""
    if samples.dtype.kind == "f":
        return samples.astype(np.float32)
    floats: Floats = np.multiply(samples, 2.0 ** (1 - 8 * samples.itemsize), dtype=np.float32)
    return floats


def _without_padding(words: Integers, name: str) -> Integers:
    # The top byte is zero or repeats the sign, as the sound card pleases.
    if words.min() < -(2**23) or words.max() >= 2**24:
        raise EarpointError(
            f"{name}: its samples are declared as 24 bits but fill 32; export it again as plain "
            "PCM, or with arecord use -f S32_LE"
        )
    return words << 8
