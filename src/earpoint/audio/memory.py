"""An array as the two ears, read in blocks like a file."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from earpoint.arrays import Floats
from earpoint.audio.channels import pick_ears
from earpoint.audio.decoder import SAMPLES_PER_BLOCK
from earpoint.audio.hops import as_ears
from earpoint.audio.limits import check_sample_rate
from earpoint.errors import EarpointError


class ArrayAudio:
    """An `AudioInput` of an array shaped (samples, channels), which is never copied whole."""

    name = "the audio"

    def __init__(
        self, audio: ArrayLike, sample_rate_hz: float, channels: tuple[int, int] | None
    ) -> None:
        self._audio = np.asarray(audio)
        shape = self._audio.shape
        if not self._audio.size:
            raise EarpointError(f"{self.name}: is empty; give at least one sample")
        if len(shape) not in (1, 2) or shape[0] < shape[-1] != 2:
            raise EarpointError(
                f"{self.name}: is shaped {shape}; give (samples, channels), transposing if need be"
            )
        check_sample_rate(sample_rate_hz, self.name)
        self._ears = pick_ears(self._audio[0].size, channels, self.name)
        self.sample_rate_hz = sample_rate_hz
        self.frames = len(self._audio)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    def blocks(self) -> Iterator[Floats]:
        """Yield float32 (samples, 2), left ear first."""
        step = SAMPLES_PER_BLOCK // 2
        for start in range(0, self.frames, step):
            block = self._audio[start : start + step]
            yield as_ears(block[:, :2] if self._ears == (0, 1) else block[:, self._ears])
