"""What every decoder of audio gives, and the decoding of uncompressed samples."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from earpoint.errors import EarpointError, warn
from earpoint.util.arrays import Floats

SAMPLES_PER_BLOCK = 2**18
"""Over all channels: enough to hide the cost of a call, and small enough for the cache."""

SAMPLE_BYTES = {"u8": 1, "s16le": 2, "s24le": 3, "s32le": 4, "f32le": 4, "f64le": 8}
ENCODINGS = tuple(SAMPLE_BYTES)
"""Named as ffmpeg names them."""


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

    @property
    def frame_bytes(self) -> int:
        return self.channels * SAMPLE_BYTES[self.encoding]

    def decode(self, frames: bytes) -> Floats:
        """Turn whole frames into float32 (samples, channels), with full scale at 1."""
        size = SAMPLE_BYTES[self.encoding]
        if self.encoding == "u8":
            samples = (np.frombuffer(frames, np.uint8) - np.float32(128)) / np.float32(128)
        elif self.encoding == "s24le":
            # Read each sample with the byte before it, then shift that byte out.
            words = np.ndarray(len(frames) // 3, "<i4", b"\0" + frames, strides=3)
            samples = np.multiply(words >> 8, 2.0**-23, dtype=np.float32)
        elif self.encoding.startswith("s"):
            words = np.frombuffer(frames, f"<i{size}")
            samples = np.multiply(words, 2.0 ** (1 - 8 * size), dtype=np.float32)
        else:
            samples = np.frombuffer(frames, f"<f{size}").astype(np.float32)
        return samples.reshape(-1, self.channels)
