"""The checks that need a sound from straight ahead, and one from the left."""

from typing import NamedTuple

import numpy as np

from earpoint.audio.sound import Sound
from earpoint.audio.stft import stft_blocks
from earpoint.audio.wiring.findings import EARS, Finding
from earpoint.audio.wiring.inspection import inspect_wiring

SIDE_DELAY_S = 8e-5
"""Even on a 5 cm head, a sound at the side reaches the near ear at least this much sooner."""

_RATE_HZ = 16_000
_FRAME_SAMPLES = 2048  # finds an offset of up to about 30 ms
_DELAY_BAND_HZ = (150, 4000)
_LEVEL_BAND_HZ = (150, 1500)  # where a few degrees off centre change the level least
_UPSAMPLING = 8
_LARGEST_GAIN_OFFSET_DB = 3.0
_LARGEST_TIME_OFFSET_S = 1.5e-4  # about 15 degrees, which nobody mistakes for ahead

SWAPPED = Finding(
    "swapped",
    "the channels are swapped: sound from the left arrives first on the right channel",
    "swap the cables, or reverse the channel numbers, as in `channels=(2, 1)`",
)
_NOT_LEFT = Finding(
    "swapped",
    "the sound from the left seems to come from ahead, so the sides are untested",
    "make it level with the head's left ear",
)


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


def inspect_prompted(front: Sound | None, left: Sound | None) -> list[Finding]:
    """Run every check that these two sounds allow. Either may be missing."""
    ahead = Lead(0.0, 0.0) if front is None else measure_lead(front)
    late = abs(ahead.delay_s) > _LARGEST_TIME_OFFSET_S
    found: dict[str, Finding] = {}
    for sound in filter(None, (front, left)):
        # An offset in time can pass for inverted polarity, so it is taken out first.
        aligned = _advance_right(sound, ahead.delay_s) if late else sound
        for finding in inspect_wiring([aligned.audio], sound.sample_rate_hz):
            found.setdefault(finding.problem.partition(" (")[0], finding)
    findings = list(found.values())
    if any(finding.check == "dead" for finding in findings):
        return findings

    if abs(ahead.level_db) > _LARGEST_GAIN_OFFSET_DB:
        problem = (
            f"gain offset: sound from ahead is {abs(ahead.level_db):.1f} dB louder "
            f"on the {EARS[ahead.level_db < 0]} channel"
        )
        findings.append(Finding("gain", problem, "match the gains, or calibrate this device"))
    if late:
        problem = (
            f"time offset: sound from ahead arrives {1000 * abs(ahead.delay_s):.2f} ms earlier "
            f"on the {EARS[ahead.delay_s < 0]} channel"
        )
        cure = "record both ears with one interface, and turn off any processing on either channel"
        findings.append(Finding("delay", problem, cure))
    if left is not None and not any(finding.check == "duplicated" for finding in findings):
        turned_s = measure_lead(left).delay_s - ahead.delay_s
        if turned_s < SIDE_DELAY_S:
            findings.append(SWAPPED if turned_s < -SIDE_DELAY_S else _NOT_LEFT)
    return findings


def _advance_right(sound: Sound, delay_s: float) -> Sound:
    audio = sound.audio.copy()
    audio[:, 1] = np.roll(audio[:, 1], -round(delay_s * sound.sample_rate_hz))
    return Sound(audio, sound.sample_rate_hz)
