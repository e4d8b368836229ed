"""A small formant synthesizer. A voice detector takes its sentences for speech, but not babble."""

from typing import NamedTuple

import numpy as np

from earpoint.util.arrays import Complexes, Floats

RATE_HZ = 16_000

_HOP = 80
_FFT_SIZE = 1024
_FREQUENCIES_HZ = np.fft.rfftfreq(_FFT_SIZE, 1 / RATE_HZ)
_UPPER_FORMANTS_HZ = (3400.0, 4300.0, 5400.0, 6500.0)
_BANDWIDTHS_HZ = (80.0, 100.0, 150.0, 250.0, 300.0, 400.0, 600.0)
_BREATH = 0.02


class Voice(NamedTuple):
    """A talker's pitch, and how much higher their formants lie than a man's."""

    pitch_hz: float
    formant_scale: float


class _Phone(NamedTuple):
    duration_s: float
    f1_hz: float
    f2_hz: float
    f3_hz: float
    voicing: float = 1.0
    hiss: float = 0.0
    hiss_hz: float = 5000.0


# ARPAbet names. A diphthong is spelled as its two ends, and "_" is the closure before a stop.
_PHONES = {
    "aa": _Phone(0.15, 720, 1150, 2500),
    "ae": _Phone(0.15, 660, 1700, 2400),
    "ah": _Phone(0.08, 600, 1250, 2500),
    "ao": _Phone(0.12, 540, 880, 2450),
    "eh": _Phone(0.12, 530, 1820, 2500),
    "er": _Phone(0.12, 470, 1300, 1650),
    "ih": _Phone(0.08, 400, 1950, 2550),
    "iy": _Phone(0.13, 290, 2250, 2950),
    "uw": _Phone(0.12, 320, 950, 2250),
    "l": _Phone(0.07, 330, 1050, 2800, 0.6),
    "r": _Phone(0.07, 330, 1060, 1400, 0.6),
    "w": _Phone(0.08, 290, 620, 2150, 0.5),
    "y": _Phone(0.07, 260, 2100, 3000, 0.6),
    "m": _Phone(0.08, 250, 1000, 2150, 0.35),
    "n": _Phone(0.07, 250, 1500, 2550, 0.35),
    "v": _Phone(0.06, 230, 1100, 2100, 0.2, 0.05),
    "z": _Phone(0.07, 240, 1450, 2550, 0.2, 0.15),
    "f": _Phone(0.09, 340, 1100, 2100, 0.0, 0.08),
    "s": _Phone(0.10, 320, 1450, 2550, 0.0, 0.25, 5800),
    "hh": _Phone(0.06, 400, 1900, 2600, 0.0, 0.1, 2000),
    "k": _Phone(0.04, 300, 1900, 2600, 0.0, 0.25, 2200),
    "t": _Phone(0.04, 350, 1650, 2600, 0.0, 0.25, 4200),
    "_": _Phone(0.05, 250, 1600, 2500, 0.0),
}


def speak(phones: str, voice: Voice, rng: np.random.Generator) -> Floats:
    """Return a sentence, given as phones between spaces: (samples,) at `RATE_HZ`."""
    spoken = np.array([_PHONES[name] for name in ["_", *phones.split(), "_"]])
    frames = np.repeat(spoken, np.round(spoken[:, 0] * RATE_HZ / _HOP).astype(int), axis=0)
    formants_hz = voice.formant_scale * _smooth(frames[:, 1:4], 19)
    voicing, hiss, hiss_hz = _smooth(frames[:, 4:], 7).T[..., None]

    times_s = np.arange((len(frames) + 1) * _HOP) / RATE_HZ
    # The pitch falls through a sentence, and swings with its syllables.
    melody = 1.15 - 0.3 * times_s / times_s[-1] + 0.1 * np.sin(2 * np.pi * 1.7 * times_s)
    noise = rng.standard_normal(len(times_s))
    glottis = _pulses(voice.pitch_hz * melody) + _BREATH * noise
    teeth = 1 / (1 + ((_FREQUENCIES_HZ - hiss_hz) / (0.2 * hiss_hz)) ** 2)
    spectra = voicing * _vocal_tract(formants_hz, voice) * _spectra(glottis)
    spectra += hiss * teeth * _spectra(noise)

    speech = np.zeros(len(times_s) + _FFT_SIZE)
    for frame, piece in enumerate(np.fft.irfft(spectra)):
        speech[frame * _HOP :][:_FFT_SIZE] += piece
    return speech[: len(times_s)]


def _smooth(columns: Floats, frames: int) -> Floats:
    """Glide from each target to the next, as a tongue must."""
    window = np.hanning(frames) / np.hanning(frames).sum()
    padded = np.pad(columns, ((frames // 2, frames // 2), (0, 0)), "edge")
    smooth: Floats = np.lib.stride_tricks.sliding_window_view(padded, frames, axis=0) @ window
    return smooth


def _pulses(pitch_hz: Floats) -> Floats:
    """Sum the harmonics below Nyquist, each weaker than the last."""
    phase = 2 * np.pi * np.cumsum(pitch_hz) / RATE_HZ
    harmonics = np.arange(1, RATE_HZ / 2 / pitch_hz.max())
    pulses: Floats = np.sin(np.outer(phase, harmonics)) @ (0.3 / harmonics)
    return pulses


def _spectra(signal: Floats) -> Complexes:
    frames = np.lib.stride_tricks.sliding_window_view(signal, 2 * _HOP)[::_HOP]
    return np.fft.rfft(frames * np.hanning(2 * _HOP + 1)[:-1], _FFT_SIZE)


def _vocal_tract(formants_hz: Floats, voice: Voice) -> Complexes:
    """Return a cascade of two-pole resonators: (frames, frequencies)."""
    delay = np.exp(-2j * np.pi * _FREQUENCIES_HZ / RATE_HZ)
    upper_hz = voice.formant_scale * np.array(_UPPER_FORMANTS_HZ)[:, None]
    response = np.ones((len(formants_hz), len(delay)), complex)
    for centre_hz, width_hz in zip([*formants_hz.T, *upper_hz], _BANDWIDTHS_HZ, strict=True):
        pole = np.exp(np.pi * (2j * centre_hz[:, None] - width_hz) / RATE_HZ)
        response *= abs(1 - pole) ** 2 / ((1 - pole * delay) * (1 - pole.conj() * delay))
    return response
