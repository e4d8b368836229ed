"""The checks that need a sound from straight ahead, and one from the left."""

from typing import NamedTuple

import numpy as np

from earpoint.audio.sound import Sound
from earpoint.audio.stft import stft_blocks
from earpoint.audio.wiring.correlation import Expectation
from earpoint.audio.wiring.findings import (
    NOT_LEFT,
    SWAPPED,
    Finding,
    gain_offset,
    time_offset,
)
from earpoint.audio.wiring.inspection import inspect_wiring
from earpoint.util.arrays import Floats

SIDE_DELAY_S = 6e-5
"""Even on a 3 cm pair, a sound at the side reaches the near ear at least this much sooner."""
ONE_SIGNAL = ("dead", "duplicated", "antiphase")
"""The checks whose findings leave nothing to compare."""

_RATE_HZ = 16_000
_FRAME_SAMPLES = 2048  # finds an offset of up to about 30 ms
_DELAY_BAND_HZ = (150, 4000)
_LEVEL_BAND_HZ = (150, 1500)  # where a few degrees off centre change the level least
_UPSAMPLING = 16
_LARGEST_GAIN_OFFSET_DB = 3.0
_LARGEST_ERROR_DEG = 10.0  # Someone who is asked to stand straight ahead does so more nearly.
_HUMAN_SIDE_DELAY_S = 0.00075


class Lead(NamedTuple):
    """How much earlier and louder the left channel is."""

    delay_s: float
    level_db: float


def measure_lead(sound: Sound) -> Lead:
    """Measure one source at rest. Either channel's polarity may be inverted."""
    audio = sound.at_rate(_RATE_HZ)
    audio = np.pad(audio - audio.mean(axis=0), ((_FRAME_SAMPLES // 2,) * 2, (0, 0)))
    frequencies_hz = np.fft.rfftfreq(_FRAME_SAMPLES, 1 / _RATE_HZ)
    cross = np.zeros(len(frequencies_hz), complex)
    powers = np.full((2, len(frequencies_hz)), 1e-30)
    for spectra in stft_blocks(audio, np.hanning(_FRAME_SAMPLES), _FRAME_SAMPLES // 2):
        cross += np.sum(spectra[1] * spectra[0].conj(), axis=0)
        powers += np.sum(np.abs(spectra) ** 2, axis=1)
    coherence = cross / np.sqrt(powers[0] * powers[1])
    coherence[(frequencies_hz < _DELAY_BAND_HZ[0]) | (frequencies_hz > _DELAY_BAND_HZ[1])] = 0
    lags = _UPSAMPLING * _FRAME_SAMPLES
    lag = int(np.fft.fftshift(np.abs(np.fft.irfft(coherence, lags))).argmax()) - lags // 2
    left, right = powers[:, slice(*np.searchsorted(frequencies_hz, _LEVEL_BAND_HZ))].sum(axis=1)
    return Lead(lag / (_UPSAMPLING * _RATE_HZ), float(10 * np.log10(left / right)))


def inspect_prompted(
    front: Sound | None, left: Sound | None, expectation: Expectation | None = None
) -> list[Finding]:
    """Run every check that these two sounds allow. Either may be missing."""
    usual = _usual_lead(expectation)
    ahead = usual if front is None else measure_lead(front)
    aside = None if left is None else measure_lead(left)
    offsets = _offsets(ahead, aside, expectation)
    late = any(finding.check == "delay" for finding in offsets)
    found: dict[str, Finding] = {}
    for sound in filter(None, (front, left)):
        # The offset is named once, exactly, and hides no other fault.
        aligned = _advance_right(sound, ahead.delay_s - usual.delay_s) if late else sound
        for finding in inspect_wiring([aligned.audio], sound.sample_rate_hz, expectation):
            found.setdefault(finding.problem.partition(",")[0].partition(" (")[0], finding)
    findings = list(found.values())
    if any(finding.check in ONE_SIGNAL for finding in findings):
        return findings
    return findings + offsets + ([] if aside is None else _sides(ahead, aside))


def _usual_lead(expectation: Expectation | None) -> Lead:
    """Return what the model expects of sound from straight ahead."""
    if expectation is None or expectation.azimuths_deg is None:
        return Lead(0.0, 0.0)
    ahead = np.abs(expectation.azimuths_deg).argmin()
    return Lead(float(expectation.leads_s[ahead]), float(expectation.low_levels_db[ahead]))


def _offsets(ahead: Lead, aside: Lead | None, expectation: Expectation | None) -> list[Finding]:
    """Judge sound from ahead by the angle that its delay, or a coincident pair's level, implies."""
    usual, gain_error_deg = _usual_lead(expectation), 0.0
    side_s = 0.0 if aside is None else abs(aside.delay_s - ahead.delay_s)
    side_s = side_s if side_s > SIDE_DELAY_S else _HUMAN_SIDE_DELAY_S
    error_deg = float(np.degrees(np.arcsin(np.clip(ahead.delay_s / side_s, -1, 1))))
    if expectation is not None and (azimuths_deg := expectation.azimuths_deg) is not None:
        if expectation.coincident:
            gain_error_deg = _implied_deg(ahead.level_db, expectation.low_levels_db, azimuths_deg)
        else:
            error_deg = _implied_deg(ahead.delay_s, expectation.leads_s, azimuths_deg)
    findings, gain_db = [], ahead.level_db - usual.level_db
    if abs(gain_db) > _LARGEST_GAIN_OFFSET_DB or abs(gain_error_deg) > _LARGEST_ERROR_DEG:
        findings.append(gain_offset(gain_db, gain_error_deg))
    if abs(error_deg) > _LARGEST_ERROR_DEG:
        findings.append(time_offset(ahead.delay_s - usual.delay_s, error_deg))
    return findings


def _implied_deg(cue: float, cues: Floats, azimuths_deg: Floats) -> float:
    frontal = np.abs(azimuths_deg) <= 90
    rising = np.maximum.accumulate(cues[frontal])
    return float(np.interp(cue, rising, azimuths_deg[frontal], left=-90, right=90))


def _sides(ahead: Lead, aside: Lead) -> list[Finding]:
    """The left channel must gain in time or, on a coincident pair, in level."""
    gained = (aside.delay_s - ahead.delay_s) / SIDE_DELAY_S
    if abs(gained) < 1:
        gained = (aside.level_db - ahead.level_db) / _LARGEST_GAIN_OFFSET_DB
    return [] if gained >= 1 else [SWAPPED if gained <= -1 else NOT_LEFT]


def _advance_right(sound: Sound, delay_s: float) -> Sound:
    audio = sound.audio.copy()
    audio[:, 1] = np.roll(audio[:, 1], -round(delay_s * sound.sample_rate_hz))
    return Sound(audio, sound.sample_rate_hz)
