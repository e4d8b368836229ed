"""Muting holds the last sample: digital silence that, unlike zeros, starts with no click."""

import math

import numpy as np

from earpoint.util.arrays import Floats

_FADE_IN_S = 0.005


class Muter:
    """Silences stretches of a stream, whose samples are counted from its start."""

    def __init__(self, sample_rate_hz: float) -> None:
        self.until_sample = -math.inf
        """All that has not passed yet is muted, up to here."""
        self._fade_samples = _FADE_IN_S * sample_rate_hz
        self._passed = 0
        self._last: Floats = np.zeros(2, np.float32)

    def apply(self, audio: Floats) -> Floats:
        first, self._passed = self._passed, self._passed + len(audio)
        if first < self.until_sample + self._fade_samples:
            since = np.arange(first, self._passed)[:, None] - self.until_sample
            gains = (since / self._fade_samples).clip(0, 1).astype(np.float32)
            return self._last + gains * (audio - self._last)
        if len(audio):
            self._last = audio[-1].copy()
        return audio
