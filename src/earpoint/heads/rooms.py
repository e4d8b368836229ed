"""A simulated room: diffuse noise, and a few early reflections followed by a diffuse tail."""

import numpy as np

from earpoint.audio.convolution import convolve, fft_size
from earpoint.errors import EarpointError
from earpoint.heads.responses import Responses
from earpoint.util.arrays import Complexes, Floats

_FILTER_S = 0.016
_PINK_FROM_HZ = 150.0
_MOST_DIRECTIONS = 72

MAX_T60_S = 20.0

_REFLECTIONS = 8
_REFLECTION_DELAYS_S = (0.004, 0.035)
_EARLY_SHARE = 0.35
_TREBLE_FROM_HZ = 2500.0
_TREBLE_T60_SHARE = 0.6
# Sabine's formula gives reverberation as strong as the direct sound at this T60 for a talker
# 1.5 m away in a room of 150 cubic metres.
_BALANCED_T60_S = 0.65


class DiffuseField:
    """An endless diffuse noise at both ears, at the rate of `responses`, with unit power.

    Unrelated noises from all directions leave only a 2 x 2 covariance at each frequency, so two
    noises mixed by its square root stand in for all of them. The sources are pink or white.
    """

    def __init__(self, responses: Responses, rng: np.random.Generator, *, pink: bool) -> None:
        size = fft_size(round(_FILTER_S * responses.sample_rate_hz))
        powers, axes = np.linalg.eigh(_covariance(responses, size))
        if pink:
            frequencies_hz = np.fft.rfftfreq(size, 1 / responses.sample_rate_hz)
            powers = powers / np.maximum(frequencies_hz, _PINK_FROM_HZ)[:, None]
        root = (axes * np.sqrt(np.maximum(powers, 0))[:, None]) @ axes.conj().mT
        filters = np.fft.fftshift(np.fft.irfft(root, axis=0), axes=0)
        self._filters = (filters / np.sqrt(np.sum(filters**2) / 2)).astype(np.float32)
        self._rng = rng
        self._past = rng.standard_normal((size - 1, 2), np.float32)

    def draw(self, samples: int) -> Floats:
        """Return the next stretch, float32 (samples, 2)."""
        white = np.concatenate([self._past, self._rng.standard_normal((samples, 2), np.float32)])
        self._past = white[samples:]
        first, second = (convolve(white[:, n], self._filters[:, :, n]) for n in range(2))
        return (first + second)[len(self._past) : len(white)]


def diffuse_noise(responses: Responses, samples: int, rng: np.random.Generator) -> Floats:
    """Return pink noise from all directions: (samples, 2), RMS near 1, at the responses' rate."""
    return DiffuseField(responses, rng, pink=True).draw(samples)


def _covariance(responses: Responses, size: int) -> Complexes:
    """Return the ears' covariance summed over directions: (size / 2 + 1, 2, 2)."""
    full_size = fft_size(max(2 * responses.taps.shape[1], size))
    covariance = np.zeros((full_size // 2 + 1, 2, 2), complex)
    for taps in responses.taps[:: -(-len(responses.taps) // _MOST_DIRECTIONS)]:
        spectrum = np.fft.rfft(taps, full_size, axis=0)
        covariance += spectrum[:, :, None] * spectrum[:, None].conj()
    lags = np.fft.fftfreq(size, 1 / size).astype(int)
    # A triangular window on the lags smooths the spectra and keeps them positive.
    window = 1 - np.abs(lags) / (size / 2)
    smooth: Complexes = np.fft.rfft(
        np.fft.irfft(covariance, axis=0)[lags] * window[:, None, None], axis=0
    )
    return smooth


def reverberation(responses: Responses, t60_s: float, rng: np.random.Generator) -> Floats:
    """Return what a room adds to the direct sound: (samples, 2), at the responses' rate.

    It lines up with `responses.taps` in time and level, so that adding the two gives a head in a
    room. It is the same for every direction of the source. `t60_s` is the time in which it
    falls by 60 dB; treble dies sooner.
    """
    if not 0 < t60_s <= MAX_T60_S:
        raise EarpointError(f"`t60_s` must lie above 0, up to {MAX_T60_S:g} s; got {t60_s:g}")
    rate_hz, head_samples = responses.sample_rate_hz, responses.taps.shape[1]
    samples = round(max(t60_s, 2 * _REFLECTION_DELAYS_S[1]) * rate_hz)

    early = np.zeros((samples + head_samples, 2))
    for delay_s in rng.uniform(*_REFLECTION_DELAYS_S, _REFLECTIONS):
        start = round(delay_s * rate_hz)
        early[start : start + head_samples] += rng.choice(responses.taps) / delay_s**0.5

    late = np.zeros_like(early)
    arrival = arrival_sample(responses.taps)
    late[arrival : arrival + samples] = _tail(responses, samples, t60_s, rng)

    energy = np.sum(responses.taps**2) / len(responses.taps) * t60_s / _BALANCED_T60_S
    early *= np.sqrt(_EARLY_SHARE * energy / np.sum(early**2))
    late *= np.sqrt((1 - _EARLY_SHARE) * energy / np.sum(late**2))
    return (early + late).astype(np.float32)


def arrival_sample(taps: Floats) -> int:
    """Return when the direct sound peaks in (directions, samples, 2) taps."""
    return int(np.abs(taps).max(axis=(0, 2)).argmax())


def _tail(responses: Responses, samples: int, t60_s: float, rng: np.random.Generator) -> Floats:
    noise = DiffuseField(responses, rng, pink=False).draw(samples)
    frequencies_hz = np.fft.rfftfreq(samples, 1 / responses.sample_rate_hz)[:, None]
    low_pass = 1 / (1 + (frequencies_hz / _TREBLE_FROM_HZ) ** 4)
    bass = np.fft.irfft(np.fft.rfft(noise, axis=0) * low_pass, samples, axis=0)
    since_s = np.arange(samples)[:, None] / responses.sample_rate_hz - _REFLECTION_DELAYS_S[0]
    swell = np.clip(since_s / _REFLECTION_DELAYS_S[0], 0, 1)
    decay = 1e-3 ** (np.maximum(since_s, 0) / max(t60_s, _REFLECTION_DELAYS_S[0]))
    tail: Floats = swell * (bass * decay + (noise - bass) * decay ** (1 / _TREBLE_T60_SHARE))
    return tail
