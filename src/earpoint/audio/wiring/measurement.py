"""Measurements on a few hundredths of a second of both ears."""

from typing import NamedTuple

import numpy as np

from earpoint.audio.stft import stft
from earpoint.util.arrays import Complexes, Floats

_FRAME_S = 0.032
_LOW_BAND_HZ = (60.0, 1100.0)
"""Here a head casts little shadow, and the phase between its ears is nearly a pure delay."""
_BASS_HZ = (85.0, 230.0)
"""Here the ears of any head are in phase, wherever sound comes from, even from all round."""
_LONGEST_DELAY_S = 0.0012
"""Between the ears of a 25 cm head, at low frequencies."""
_WEAKEST_BIN = 2e-3
"""Bins this far below the strongest may hold only its leakage, whose phase misleads."""
_TINY = 1e-30


class Measurement(NamedTuple):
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
    upright_bins
        For each frame, how many more bins of fresh sound fit one delay between the ears as they
        are wired than with one ear inverted. It is near zero in noise and in pauses.
    stray_bins
        For each frame, how many fresh bins fit neither way.
    bass_bins, bass_in_phase
        How many bass bins hold fresh sound, and the sum of their cosines between the ears.
    """

    powers: list[float]
    inner_powers: list[float]
    low_powers: list[float]
    gain: float
    residual_power: float
    breadth: int
    same_peak: bool
    upright_bins: list[float]
    stray_bins: list[float]
    bass_bins: float
    bass_in_phase: float


class WindowMeter:
    """Measures windows that end with a hop and hold at least three frames."""

    def __init__(self, sample_rate_hz: float, hop_samples: int) -> None:
        step = 32 * round(_FRAME_S * sample_rate_hz / 64)
        frames = 2 + max(1, round(hop_samples / step))
        self.step_samples = step
        self.window_samples = (frames + 1) * step
        self._edge_samples = round(2 * _LONGEST_DELAY_S * sample_rate_hz)
        self._averager = np.full(self.window_samples, 1 / self.window_samples)
        self._taper = np.hanning(2 * step)
        self._taper /= np.sqrt(self._taper @ self._taper / 2)  # so that bins sum to power
        frequencies_hz = np.fft.rfftfreq(2 * step, 1 / sample_rate_hz)
        self._low_band = slice(*np.searchsorted(frequencies_hz, _LOW_BAND_HZ).tolist())
        low_hz = frequencies_hz[self._low_band]
        self._bass = slice(*np.searchsorted(low_hz, _BASS_HZ).tolist())
        self._trust = np.interp(low_hz, [250, 1100], [1.6, 0.6])
        self._steering = (self._trust * _delay_templates(low_hz)).view(np.float64).T.copy()

    def measure(self, window: Floats) -> Measurement:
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

        spectra = stft(padded.T, self._taper, self.step_samples)
        bin_powers = np.abs(spectra) ** 2
        ear_spectra = bin_powers.sum(axis=1)
        both_ears = bin_powers[0] + bin_powers[1]
        floor = _WEAKEST_BIN * float(both_ears.max()) + _TINY
        left_peak, right_peak = ear_spectra.argmax(axis=1).tolist()

        # Only rising bins count: they hold direct sound, and a held note cannot vote again.
        low = both_ears[:, self._low_band]
        freshness = np.maximum(low[1:-1] - 1.5 * low[:-2], 0.0) / (low[1:-1] + floor)
        phases = spectra[0, 1:, self._low_band] * spectra[1, 1:, self._low_band].conj()
        phases /= np.abs(phases) + _TINY
        upright_bins, stray_bins = self._fit_delay(phases, freshness, both_ears.sum(axis=1))
        fresh_bass = freshness[:, self._bass]
        return Measurement(
            powers=[left, right],
            inner_powers=(np.vecdot(inner, inner) / samples).tolist(),
            low_powers=(ear_spectra[:, self._low_band].sum(axis=1) / len(both_ears)).tolist(),
            gain=gain,
            residual_power=max(min(left, right) - gain * product, 0.0),
            breadth=int(np.count_nonzero(both_ears[-2] > floor)),
            same_peak=abs(left_peak - right_peak) <= 1,
            upright_bins=upright_bins.tolist(),
            stray_bins=stray_bins.tolist(),
            bass_bins=float(fresh_bass.sum()),
            bass_in_phase=float(np.vdot(fresh_bass, phases[:-1, self._bass].real)),
        )

    def _fit_delay(
        self, phases: Complexes, freshness: Floats, powers: Floats
    ) -> tuple[Floats, Floats]:
        # A source keeps its phase into the next frame. Wind and hiss do so only by chance.
        steadiness = np.maximum((phases[:-1] * phases[1:].conj()).real, 0.0)
        fits = (phases[:-1] * (freshness * steadiness)).view(np.float64) @ self._steering
        upright, inverted = fits.max(axis=1), -fits.min(axis=1)
        fresh, fitting = freshness @ self._trust + _TINY, np.maximum(upright, inverted)
        # An edit that cuts into a sound splatters like an inverted click. Unlike a click, it
        # leaves its frame weaker than the one before or after.
        fullness = powers[1:-1] / (np.maximum(powers[:-2], powers[2:]) + _TINY)
        weights = (fitting / fresh * np.minimum(fullness, 1.0)) ** 2
        return (upright - inverted) * weights, fresh - fitting


def _delay_templates(frequencies_hz: Floats) -> Complexes:
    """Return the interaural phases that a head can produce, as (templates, frequencies)."""
    cycles = np.outer(np.linspace(-_LONGEST_DELAY_S, _LONGEST_DELAY_S, 25), frequencies_hz)
    # Round a real head, the delay shrinks by up to a third towards the top of the band.
    shrunk = cycles * (1 - 0.33 / (1 + (650 / frequencies_hz) ** 4))
    templates: Complexes = np.exp(2j * np.pi * np.concatenate([cycles, shrunk]))
    return templates
