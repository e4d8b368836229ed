"""What every decoder of audio files gives."""

from collections.abc import Iterator
from typing import Protocol

from earpoint.arrays import Floats
from earpoint.cautions import caution

SAMPLES_PER_BLOCK = 2**18
"""Over all channels: enough to hide the cost of a call, and small enough for the cache."""


class Decoder(Protocol):
    """An open file. `frames` is the length that it claims, if it claims one."""

    sample_rate_hz: float
    n_channels: int
    frames: int | None

    def blocks(self) -> Iterator[Floats]:
        """Yield all that can be read, as float32 (samples, n_channels)."""


def warn_cut_short(name: str, read_s: float) -> None:
    """Tell the user that a file ended before it should have."""
    caution(f"{name}: is cut short or damaged after {read_s:.2f} s; only that much was read")
