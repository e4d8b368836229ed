"""Dry sound that needs no file."""

import numpy as np

from earpoint.util.arrays import Floats

_FORMANT_RANGES_HZ = ((280, 850), (850, 2300), (2300, 3100), (3300, 4200))
_RMS = 0.05


def synthetic_speech(duration_s: float, sample_rate_hz: float, rng: np.random.Generator) -> Floats:
    """Return one voice's babble: vowels, fricatives and short pauses, with speech's spectrum.

    Returns
    -------
    ndarray
        float32 (samples,), with an RMS of 0.05.

    Examples
    --------
    >>> synthetic_speech(0.5, 16_000, np.random.default_rng(0)).shape
    (8000,)
    """
    samples = round(duration_s * sample_rate_hz)
    speech = np.zeros(samples, np.float32)
    pitch_hz = rng.uniform(90, 220)
    start = 0
    while start < samples:
        if rng.random() < 0.3:
            sound = 0.4 * _fricative(rng.uniform(0.05, 0.12), sample_rate_hz, rng)
        else:
            sound = _vowel(rng.uniform(0.1, 0.28), pitch_hz, sample_rate_hz, rng)
        envelope = np.sin(np.pi * np.linspace(0, 1, len(sound), endpoint=False) ** 0.6)
        syllable = sound * envelope * rng.uniform(0.5, 1) / sound.std()
        speech[start : start + len(syllable)] = syllable[: samples - start]
        pause_s = rng.uniform(0.1, 0.25) if rng.random() < 0.12 else 0.0
        start += len(syllable) + round(pause_s * sample_rate_hz)
    if speech.any():
        speech *= _RMS / np.sqrt(np.mean(speech**2))
    return speech


def _vowel(
    duration_s: float, pitch_hz: float, sample_rate_hz: float, rng: np.random.Generator
) -> Floats:
    samples = round(duration_s * sample_rate_hz)
    start_hz, end_hz = pitch_hz * rng.uniform(0.85, 1.2, 2)
    periods = np.floor(np.cumsum(np.linspace(start_hz, end_hz, samples)) / sample_rate_hz)
    pulses_and_breath = np.diff(periods, prepend=0) + 0.02 * rng.standard_normal(samples)
    frequencies_hz = np.fft.rfftfreq(samples, 1 / sample_rate_hz)
    tract = sum(
        0.55**number / (1 + 1j * (frequencies_hz - rng.uniform(*range_hz)) / (70 + 30 * number))
        for number, range_hz in enumerate(_FORMANT_RANGES_HZ)
    )
    lips = frequencies_hz / (frequencies_hz + 100)
    return np.fft.irfft(np.fft.rfft(pulses_and_breath) * tract * lips, samples)


def _fricative(duration_s: float, sample_rate_hz: float, rng: np.random.Generator) -> Floats:
    samples = round(duration_s * sample_rate_hz)
    frequencies_hz = np.fft.rfftfreq(samples, 1 / sample_rate_hz)
    gain = frequencies_hz / np.hypot(1500, frequencies_hz - rng.uniform(2500, 6500)) ** 2
    return np.fft.irfft(np.fft.rfft(rng.standard_normal(samples)) * gain, samples)
