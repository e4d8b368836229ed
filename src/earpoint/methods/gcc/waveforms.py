"""Generalized cross-correlation waveforms: equations 3 to 6 and section 4 of the paper."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self, TypeAlias

import numpy as np

from earpoint.audio.stft import count_frames, hann
from earpoint.heads.interaural import interaural_delays_s
from earpoint.heads.responses import Responses
from earpoint.methods.supervised.segments import (
    TINY,
    MovingSum,
    floored,
    phase_transform,
    segment_spectra,
)
from earpoint.util.arrays import Complexes, Floats

Weighting: TypeAlias = Literal["plain", "equalized", "phat", "scot"]

SAMPLE_RATE_HZ = 16_000
SEGMENTS_PER_BLOCK = 256
"""This many segments' spectra stay within a processor's cache."""


def max_lag_for(head: Responses) -> int:
    """Return the paper's l at 16 kHz: just past the longest interaural delay of a head.

    Returns
    -------
    int
        In samples.

    Examples
    --------
    >>> max_lag_for(earpoint.sphere_responses(0.0875))
    12
    """
    return math.ceil(float(np.abs(interaural_delays_s(head)).max()) * SAMPLE_RATE_HZ) + 1


@dataclass(frozen=True, eq=False)
class Correlator:
    """Turns two-ear audio into waveforms of 2 * `max_lag` + 1 lags. The defaults are the paper's.

    A source on the left peaks at a negative lag, as equation 3 has it.

    Attributes
    ----------
    max_lag
        The paper's l, in samples.
    weighting
        "plain", "equalized" (by `mean_power`), "phat" or "scot".
    smoothing
        How many consecutive segments' spectra are averaged before they are weighted.
        With "phat", more than one gives the paper's smoothed PHAT.
    mean_power : (fft_size // 2 + 1,)
        The paper's e_j, which "equalized" needs. See `equalized_by`.
    level_free
        Scale plain and equalized waveforms to correlation coefficients, so that gain does not
        matter. The other weightings are free of level as they are.
    """

    max_lag: int
    weighting: Weighting = "phat"
    smoothing: int = 1
    segment_samples: int = 256
    step_samples: int = 96
    fft_size: int = 512
    mean_power: Floats | None = None
    level_free: bool = False

    def waveforms(self, audio: Floats, every: int = 1) -> Floats:
        """Return the waveforms of whole audio, (samples, 2) at 16 kHz.

        The first is of the first `smoothing` segments, and one follows each `every` more.

        Returns
        -------
        ndarray
            float32 (waveforms, 2 * `max_lag` + 1).

        Examples
        --------
        >>> audio = earpoint.read_ears("talk.wav").at_rate(16_000)
        >>> Correlator(max_lag=13).waveforms(audio).shape
        (331, 27)
        """
        blocks = list(self.blocks(audio, every))
        return np.concatenate([np.empty((0, 2 * self.max_lag + 1), np.float32), *blocks])

    def blocks(self, audio: Floats, every: int = 1) -> Iterator[Floats]:
        """Yield the rows of `waveforms`, a few at a time.

        Yields
        ------
        ndarray
            float32 (waveforms, lags).

        Examples
        --------
        >>> audio = earpoint.read_ears("talk.wav").at_rate(16_000)
        >>> sum(len(rows) for rows in Correlator(max_lag=13).blocks(audio))
        331
        """
        length, step = self.segment_samples, self.step_samples
        history = MovingSum(self.smoothing)

        def stretch(first: int, count: int) -> Floats:
            return audio[first * step : (first + count - 1) * step + length]

        if count_frames(len(audio), length, step) < self.smoothing:
            return
        yield self.correlate(stretch(0, self.smoothing), history, self.smoothing)
        size = max(SEGMENTS_PER_BLOCK // every, 1) * every
        for first in range(self.smoothing, count_frames(len(audio), length, step), size):
            yield self.correlate(stretch(first, size), history, every)

    def correlate(
        self, audio: Floats, history: MovingSum, every: int = 1, band_share: float = 1.0
    ) -> Floats:
        """Return the waveforms of a stream's next segments, which (samples, 2) audio holds.

        `history` carries the last `smoothing` spectra between calls. Only the lowest
        `band_share` of the spectrum counts.

        Returns
        -------
        ndarray
            float32 (segments // `every`, lags).

        Examples
        --------
        >>> Correlator(max_lag=5).correlate(np.zeros((352, 2)), MovingSum(1)).shape
        (2, 11)
        """
        bins = int(min(band_share, 1) * (self.fft_size // 2)) + 1
        left, right = self._spectra(audio)[..., :bins]
        cross = right.conj()
        cross *= left
        if self.weighting == "phat":
            cross = phase_transform(self._smooth(cross, history, every))
        else:
            spectra = np.stack([cross, np.abs(left) ** 2, np.abs(right) ** 2], axis=1)
            spectra = self._smooth(spectra, history, every)
            cross = self._weigh(spectra[:, 0].copy(), spectra[:, 1:].real)
        waveforms: Floats = cross.view(np.float32) @ self._inverse_transform[: 2 * bins]
        return waveforms[:, : 2 * self.max_lag + 1]

    def equalized_by(self, sounds: Iterable[Floats]) -> Self:
        """Return a copy that equalizes by the mean power in both ears of (samples, 2) sounds.

        Returns
        -------
        Correlator

        Examples
        --------
        >>> audio = earpoint.read_ears("talk.wav").at_rate(16_000)
        >>> Correlator(max_lag=13).equalized_by([audio]).mean_power.shape
        (257,)
        """
        total, count = np.zeros(self.fft_size // 2 + 1), 0
        for audio in sounds:
            spectra = self._spectra(audio)
            total += np.sum(np.abs(spectra) ** 2, axis=(0, 1))
            count += 2 * spectra.shape[1]
        return replace(self, weighting="equalized", mean_power=(total / count).astype(np.float32))

    def _spectra(self, audio: Floats) -> Complexes:
        return segment_spectra(audio, self._window, self.step_samples, self.fft_size)

    def _smooth(self, spectra: Complexes, history: MovingSum, every: int) -> Complexes:
        if self.smoothing == 1:
            return np.ascontiguousarray(spectra[every - 1 :: every])
        return np.ascontiguousarray(history.push(spectra, every) / self.smoothing)

    def _weigh(self, cross: Complexes, powers: Floats) -> Complexes:
        if self.weighting == "scot":
            cross *= 1 / floored(np.sqrt(powers).prod(axis=1))
            return cross
        if self.weighting == "equalized":
            if self.mean_power is None:
                raise ValueError("an equalized correlation needs mean_power")
            weights = 1 / floored(self.mean_power[: cross.shape[1]])
            cross *= weights
            powers = powers * weights
        if self.level_free:
            cross /= np.sqrt(powers.mean(axis=2)).prod(axis=1, keepdims=True) + TINY
        return cross

    @cached_property
    def _window(self) -> Floats:
        return hann(self.segment_samples)

    @cached_property
    def _inverse_transform(self) -> Floats:
        """The inverse FFT at the wanted lags only, for interleaved real and imaginary parts."""
        bins = np.arange(self.fft_size // 2 + 1)
        # A whole number of vector registers is faster to fill, even with some lags to spare.
        lags = np.arange(math.ceil((2 * self.max_lag + 1) / 16) * 16) - self.max_lag
        phases = 2 * np.pi * np.outer(bins, lags) / self.fft_size
        has_twin = (bins > 0) & (2 * bins < self.fft_size)
        scale = (1 + has_twin)[:, None, None] / self.fft_size
        parts = np.stack([np.cos(phases), -np.sin(phases)], axis=1) * scale
        return np.asarray(parts.reshape(-1, len(lags)), np.float32)
