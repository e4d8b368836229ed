"""Measurements on a few hundredths of a second of both ears."""

from functools import cache
from typing import NamedTuple

import numpy as np

from earpoint.arrays import Floats

_FRAME_S = 0.032
_LOW_BAND_HZ = (60.0, 1100.0)
"""Here a head casts little shadow, and the phase between its ears is nearly a pure delay."""
_LONGEST_DELAY_S = 0.0012
"""Between the ears of a 25 cm head, at low frequencies."""
_WEAKEST_BIN = 10**-2.5
"""Bins this far below the strongest may hold only its leakage, whose phase misleads."""
_TINY = 1e-30


class Snapshot(NamedTuple):
    """What the fault detectors judge. Powers are mean squares about the mean, left ear first.

    Attributes
    ----------
    inner_powers
        Without the window's edges, where a sound may have reached only one ear yet.
    low_powers
        In the low band.
    gain, residual_power
        The weaker channel as a multiple of the stronger, and what that leaves unexplained.
    breadth
        How many frequency bins are strong. A pure tone fills about four.
    same_peak
        Both ears are loudest at the same frequency.
    upright_bins, inverted_bins
        For each frame, how many bins with fresh sound fit one delay between the ears, as wired
        and with one ear inverted.
    """

    powers: list[float]
    inner_powers: list[float]
    low_powers: list[float]
    gain: float
    residual_power: float
    breadth: int
    same_peak: bool
    upright_bins: list[float]
    inverted_bins: list[float]


class Camera:
    """Takes snapshots of windows that end with a hop and hold at least two frames."""

    def __init__(self, sample_rate_hz: float, hop_samples: int) -> None:
        step = 32 * round(_FRAME_S * sample_rate_hz / 64)
        frames = 1 + max(1, round(hop_samples / step))
        self.step_samples = step
        self.window_samples = (frames + 1) * step
        self._edge_samples = round(2 * _LONGEST_DELAY_S * sample_rate_hz)
        self._frame_indices = step * np.arange(frames)[:, None] + np.arange(2 * step)
        self._averager = np.full(self.window_samples, 1 / self.window_samples)
        self._taper, self._low_band, self._steering = _tables(sample_rate_hz, 2 * step)

    def snapshot(self, window: Floats) -> Snapshot:
        """Measure (samples, 2). A window cut short by the stream's start counts as silent there."""
        samples = len(window)
        # Double precision: a copy is told from a symmetric head a hundred decibels down.
        padded = np.zeros((2, self.window_samples))
        ears = padded[:, -samples:]
        ears[:] = window.T
        ears -= (padded @ self._averager * (self.window_samples / samples))[:, None]
        left, right = (np.vecdot(ears, ears) / samples).tolist()
        product = float(ears[0] @ ears[1]) / samples
        inner = ears[:, self._edge_samples : -self._edge_samples]
        gain = product / (max(left, right) + _TINY)

        spectra = np.fft.rfft(padded.take(self._frame_indices, axis=1) * self._taper)
        bin_powers = np.abs(spectra) ** 2
        ear_spectra = bin_powers.sum(axis=1)
        both_ears = bin_powers[0] + bin_powers[1]
        floor = _WEAKEST_BIN * float(both_ears.max()) + _TINY
        left_peak, right_peak = ear_spectra.argmax(axis=1).tolist()

        # Only rising bins count: they hold direct sound, and a held note cannot vote again.
        low = both_ears[:, self._low_band]
        freshness = np.maximum(low[1:] - 2 * low[:-1], 0.0) / (low[1:] + floor)
        cross = spectra[0, 1:, self._low_band] * spectra[1, 1:, self._low_band].conj()
        cross *= freshness / (np.abs(cross) + _TINY)
        fits = (cross.view(np.float64) @ self._steering).tolist()
        return Snapshot(
            powers=[left, right],
            inner_powers=(np.vecdot(inner, inner) / samples).tolist(),
            low_powers=(ear_spectra[:, self._low_band].sum(axis=1) / len(both_ears)).tolist(),
            gain=gain,
            residual_power=max(min(left, right) - gain * product, 0.0),
            breadth=int(np.count_nonzero(both_ears[-1] > floor)),
            same_peak=abs(left_peak - right_peak) <= 1,
            upright_bins=[max(fit) for fit in fits],
            inverted_bins=[-min(fit) for fit in fits],
        )


@cache
def _tables(sample_rate_hz: float, frame_samples: int) -> tuple[Floats, slice, Floats]:
    """Return a taper scaled so that bins sum to power, the low band, and its delay templates."""
    taper = np.hanning(frame_samples)
    taper *= np.sqrt(2 / (frame_samples * (taper @ taper)))
    frequencies_hz = np.fft.rfftfreq(frame_samples, 1 / sample_rate_hz)
    low_band = slice(*np.searchsorted(frequencies_hz, _LOW_BAND_HZ).tolist())
    delays_s = np.linspace(-_LONGEST_DELAY_S, _LONGEST_DELAY_S, 17)
    steering = np.exp(2j * np.pi * np.outer(delays_s, frequencies_hz[low_band]))
    return taper, low_band, steering.view(np.float64).T.copy()
