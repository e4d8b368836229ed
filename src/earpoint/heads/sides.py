"""Hearing which way a set of azimuths runs, whatever its labels or metadata say."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from earpoint.arrays import Complexes, Floats
from earpoint.heads.convolution import fft_size
from earpoint.heads.responses import Responses

BAND_HZ = (200.0, 4000.0)
"""Where delays are measured: every supported rate has it, and speech is strong there."""

_LAGS_S = np.arange(-2e-3, 2e-3, 5e-6)
_DIRECT_S = (-0.001, 0.004)
_SMALLEST_DELAY_SPREAD_S = 2e-5
_SMALLEST_LEVEL_SPREAD_DB = 1.0
_SMALLEST_SINE_SPREAD = 0.15
_CLEAR_CORRELATION = 0.6


@dataclass(frozen=True)
class Cues:
    """How much earlier and louder the left ear is than the right: each (directions,)."""

    delays_s: Floats
    levels_db: Floats


class Sides(Enum):
    """What the sound says about a set of azimuths."""

    LEFT_POSITIVE = auto()
    RIGHT_POSITIVE = auto()
    TURNED = auto()
    """Azimuth 0 lies to one side."""
    ALIKE = auto()
    """The ears do not differ from one direction to the next."""
    UNRELATED = auto()
    """The ears differ, but not in step with the azimuths."""
    TOO_FEW = auto()


def judge_sides(azimuths_deg: Floats, cues: Cues) -> Sides:
    """Compare azimuths with the cues, which grow with the sine of the azimuth on any head.

    Correlation ignores a fixed offset between the microphones, in time or in gain. Levels decide
    only where there are no delays, as in minimum-phase responses.
    """
    sines, cosines = np.sin(np.radians(azimuths_deg)), np.cos(np.radians(azimuths_deg))
    if np.ptp(sines) < _SMALLEST_SINE_SPREAD:
        return Sides.TOO_FEW
    verdict = Sides.ALIKE
    for cue, smallest_spread in (
        (cues.delays_s, _SMALLEST_DELAY_SPREAD_S),
        (cues.levels_db, _SMALLEST_LEVEL_SPREAD_DB),
    ):
        if np.ptp(cue) < smallest_spread:
            continue
        sideways = np.corrcoef(sines, cue)[0, 1]
        if abs(sideways) >= _CLEAR_CORRELATION:
            return Sides.LEFT_POSITIVE if sideways > 0 else Sides.RIGHT_POSITIVE
        if np.ptp(cosines) > _SMALLEST_SINE_SPREAD and abs(np.corrcoef(cosines, cue)[0, 1]) > 0.9:
            return Sides.TURNED
        verdict = Sides.UNRELATED
    return verdict


def response_cues(responses: Responses) -> Cues:
    """Return the cues in the first milliseconds of each response, before any echo."""
    rate_hz, magnitudes = responses.sample_rate_hz, np.abs(responses.taps).max(axis=2)
    onsets = np.argmax(magnitudes >= 0.3 * magnitudes.max(axis=1, keepdims=True), axis=1)
    before, after = (round(seconds * rate_hz) for seconds in _DIRECT_S)
    positions = np.maximum(onsets + before, 0)[:, None] + np.arange(after - before)
    inside = positions < magnitudes.shape[1]
    direct = np.take_along_axis(responses.taps, (positions * inside)[..., None], axis=1)

    size = fft_size(2 * (after - before))
    frequencies_hz = np.fft.rfftfreq(size, 1 / rate_hz)
    band = (frequencies_hz >= BAND_HZ[0]) & (frequencies_hz <= BAND_HZ[1])
    spectra = np.fft.rfft(direct.astype(float) * inside[..., None], size, axis=1)[:, band]
    cross = unit_phase(spectra[..., 0] * spectra[..., 1].conj())
    powers = np.sum(np.abs(spectra) ** 2, axis=1) + 1e-40
    levels_db = 10 * np.log10(powers[:, 0] / powers[:, 1])
    return Cues(best_delays_s(cross, frequencies_hz[band]), levels_db)


def unit_phase(cross: Complexes) -> Complexes:
    """Return cross-spectra without their magnitude, so that every frequency has one vote."""
    phases: Complexes = cross / np.maximum(np.abs(cross), 1e-30)
    return phases


def best_delays_s(cross: Complexes, frequencies_hz: Floats) -> Floats:
    """Return by how much the left ear leads in each of (n, frequencies) cross-spectra."""
    correlations = cross @ np.exp(-2j * np.pi * np.outer(frequencies_hz, _LAGS_S))
    delays_s: Floats = _LAGS_S[correlations.real.argmax(axis=1)]
    return delays_s
