"""The cross-correlation of the channels, set against what the microphones could have heard."""

from functools import cache
from typing import NamedTuple

import numpy as np

from earpoint.util.arrays import Complexes, Floats

_WINDOW_S = 0.128  # finds a channel that is up to about 40 ms late
_BINS = 513  # up to 4 kHz
_LAGS = 2 * (_BINS - 1)
_LAG_S = _WINDOW_S / _LAGS
_USED = slice(10, 510)
_USED_HZ = np.arange(_BINS)[_USED] / _WINDOW_S
_LOW_BINS = int(np.searchsorted(_USED_HZ, 1100))
_BASS_BINS = int(np.searchsorted(_USED_HZ, 310))
_BAND = np.ones(4, np.complex64)  # Over four bins, no possible delay turns the phase by much.
_BANDS_HZ = _USED_HZ.reshape(-1, len(_BAND)).mean(axis=1)
# Low frequencies count for more: there a head is nearly a pure delay, and casts little shadow.
_WEIGHTS = np.float32(np.sqrt(np.minimum(400 / _USED_HZ, 1)) * np.minimum(2 - _USED_HZ / 2000, 1))
_WHITENING = 0.8
_BASS_RATIO = 2.0
_WEAKEST_BIN = 1e-4
"""Bins this far below the strongest may hold only its leakage, whose phase misleads."""
_WIDEST_PAIR_S = 0.00175  # 60 cm
_WIDEST_HEAD_S = 0.0012  # 25 cm, at low frequencies
_TINY = 1e-30


class Expectation:
    """The differences between the channels that healthy microphones can give.

    Parameters
    ----------
    phase_rad, level_db : (directions, frequencies)
        Of the left channel against the right.
    azimuths_deg : (directions,)
        None where the microphones are not known, and the rows are all that any could give.

    Attributes
    ----------
    leads_s, low_levels_db : (directions,)
        How much earlier the left channel is, and how much louder below 1.1 kHz.
    """

    def __init__(
        self,
        phase_rad: Floats,
        level_db: Floats,
        frequencies_hz: Floats,
        azimuths_deg: Floats | None,
    ) -> None:
        nearest = np.abs(frequencies_hz - _BANDS_HZ[:, None]).argmin(axis=1)
        phasors = np.exp(1j * phase_rad[:, nearest]).astype(np.complex64, order="C")
        spectra = np.zeros((len(phasors), _BINS), np.complex64)
        spectra[:, _USED] = phasors.repeat(len(_BAND), axis=1) * _WEIGHTS
        self.azimuths_deg = azimuths_deg
        self.templates: Floats = phasors.view(np.float32)
        self.leads_s: Floats = np.array([_lead_s(row) for row in np.abs(np.fft.irfft(spectra))])
        self.low_levels_db: Floats = level_db[:, nearest[: _LOW_BINS // len(_BAND)]].mean(axis=1)
        # The margin is for echoes, which blur the peak, and for a head's longer delay in the bass.
        self.longest_lead_s = 1.1 * float(np.abs(self.leads_s).max()) + 0.00035
        self.coincident = bool(np.ptp(self.leads_s) < _LAG_S / 4)


@cache
def any_microphones() -> Expectation:
    """Return what bare pairs and heads of every size can give."""
    leads_s = np.linspace(-_WIDEST_PAIR_S, _WIDEST_PAIR_S, 71)
    cycles = np.outer(leads_s, _BANDS_HZ)
    # Round a head, the delay shrinks by a third at frequencies where it exceeds half a cycle.
    shrunk = cycles * (1 - cycles**4 / (cycles**4 + 0.5**4) / 3)
    cycles = np.concatenate([cycles, shrunk[np.abs(leads_s) <= _WIDEST_HEAD_S]])
    return Expectation(2 * np.pi * cycles, 0 * cycles, _BANDS_HZ, None)


class Reading(NamedTuple):
    """What the latest window holds, and how well the recent ones fit each account of the wiring.

    Attributes
    ----------
    powers, low_powers
        Mean squares, left first: up to 4 kHz, and up to 1.1 kHz, where a head casts little shadow.
    same_peak
        Both channels are loudest at the same frequency.
    upright, inverted, shifted
        The best fit of some direction as wired, of one with a channel inverted, and of any delay
        too long for the microphones. Each is in standard deviations of the correlation.
    lead_s
        How far the left channel leads, at the correlation's highest peak of either sign.
    bass_shifted
        The bass lines up far better at that lead than at none. In a room it is coherent wherever
        it comes from, so it follows an offset between the channels, but not one echo.
    """

    powers: list[float]
    low_powers: list[float]
    same_peak: bool
    upright: float
    inverted: float
    shifted: float
    lead_s: float
    bass_shifted: bool


class Correlator:
    """A running, partly whitened cross-spectrum of the windows that it is given."""

    def __init__(self, sample_rate_hz: float, expectation: Expectation) -> None:
        # A size that transforms quickly, and keeps the bins within 2% of their frequencies.
        self.window_samples = 32 * round(_WINDOW_S * sample_rate_hz / 32)
        self._templates = expectation.templates
        self._reach = round(expectation.longest_lead_s / _LAG_S)
        self._possible = np.arange(-self._reach, self._reach + 1)
        self._cross: Complexes = np.zeros(_BINS, np.complex64)
        self._crowding = 0.0

    def read(self, window: Floats, kept: float) -> Reading:
        """Add float32 (samples, 2), a window at most, to the share `kept` of what came before."""
        ears = window.T.copy()
        ears -= ears.sum(axis=1, keepdims=True) / len(window)
        ears *= _taper(len(window))
        spectra = np.fft.rfft(ears, self.window_samples, norm="ortho")[:, _USED]
        sizes = np.abs(spectra)
        size = sizes[0] * sizes[1]
        size += _WEAKEST_BIN * size.max() + _TINY
        cross = self._cross[_USED]
        cross *= kept
        cross += spectra[0] * spectra[1].conj() * (_WEIGHTS * size**-_WHITENING)

        variance = float(np.vdot(cross, cross).real) / 2
        # A stream's first window is short, which crowds its chance peaks into fewer lags.
        crowded = variance * (self.window_samples / len(window) - 1)
        self._crowding = max(crowded, kept**2 * self._crowding)
        deviation = (variance + self._crowding) ** 0.5 + _TINY
        fits = self._templates @ (cross.reshape(-1, len(_BAND)) @ _BAND).view(np.float32)
        correlation = np.fft.irfft(self._cross, norm="ortho")
        heights, reach, scale = np.abs(correlation), self._reach, _LAGS**0.5 / 2
        # A plain delay also counts as upright, so that a small offset is not blamed on polarity.
        plain = scale * float(correlation[self._possible].max())
        low, (left_peak, right_peak) = sizes[:, :_LOW_BINS], sizes.argmax(axis=1).tolist()
        lead_s, bass = _lead_s(heights), cross[:_BASS_BINS]
        bass_shifted = abs(lead_s) > reach * _LAG_S and bool(
            abs(bass @ np.exp(-2j * np.pi * lead_s * _USED_HZ[:_BASS_BINS]))
            > _BASS_RATIO * abs(bass.real.sum())
        )
        return Reading(
            powers=np.vecdot(sizes, sizes).tolist(),
            low_powers=np.vecdot(low, low).tolist(),
            same_peak=abs(left_peak - right_peak) <= 2,
            upright=max(float(fits.max()), plain) / deviation,
            inverted=-float(fits.min()) / deviation,
            shifted=scale * float(heights[reach + 1 : -reach].max()) / deviation,
            lead_s=lead_s,
            bass_shifted=bass_shifted,
        )


def _lead_s(heights: Floats) -> float:
    """Return the left channel's lead at a correlation's highest peak, refined by a parabola."""
    lag = (int(heights.argmax()) + _LAGS // 2) % _LAGS - _LAGS // 2
    before, peak, after = heights.item(lag - 1), heights.item(lag), heights.item(lag + 1)
    return -_LAG_S * (lag + (after - before) / (2 * (2 * peak - before - after) + _TINY))


@cache
def _taper(samples: int) -> Floats:
    """Return a Tukey window, whose flat top lets new sound count soon. Bins then sum to power."""
    taper = np.sin(np.pi / 2 * np.minimum(2 - np.abs(np.linspace(-2, 2, samples)), 1)) ** 2
    scaled: Floats = (taper * np.sqrt(2 / (taper @ taper))).astype(np.float32)
    return scaled
