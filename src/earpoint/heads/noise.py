"""Noise that arrives from every direction at once."""

import numpy as np

from earpoint.arrays import Complexes, Floats
from earpoint.heads.convolution import convolve, fft_size
from earpoint.heads.responses import Responses

_FILTER_S = 0.016
_PINK_FROM_HZ = 150.0
_MOST_DIRECTIONS = 72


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
