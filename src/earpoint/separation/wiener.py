"""The multichannel Wiener filter: a beamformer and a gain, both new at every point."""

import numpy as np

from earpoint.separation.mixture import Mixture, smooth_over_frames
from earpoint.separation.spatial import determinant
from earpoint.util.arrays import Complexes, Floats

# Noise that happens to match a source's direction would pass for that source. So the background
# is given a floor, from its usual level in each bin.
NOISE_FACTOR = 14.0
# Where two sources overlap, they look diffuse, so only a share of that counts as background.
BACKGROUND_SHARE = 0.4
_NOISE_STRIDE = 4  # nearer frames overlap, and add little


class WienerFilter:
    """Splits (2, frames, bins) spectra among a mixture's classes."""

    def __init__(self, spectra: Complexes, mixture: Mixture) -> None:
        self._mixture = mixture
        self._variances = smooth_over_frames(mixture.variances)
        self._variances[-1] *= BACKGROUND_SHARE
        self._variances[-1] += NOISE_FACTOR * np.median(mixture.variances[-1, ::_NOISE_STRIDE], 0)

        total = np.zeros((4, *spectra.shape[1:]), np.float32)
        for owner, (frames, _), covariance in mixture.parts():
            total[:, frames] += covariance[:, None] * self._variances[owner, frames]
        self._whitened = _solve(total, spectra)

    def source(self, wanted: int, ears: list[int]) -> Complexes:
        """Return one class's (frames, bins), as heard at the given ear in each of its stays."""
        heard = np.empty_like(self._whitened[0])
        own = (part for part in self._mixture.parts() if part[0] == wanted)
        for (_, (frames, _), covariance), ear in zip(own, ears, strict=True):
            cross = covariance[2] + (-1j if ear else 1j) * covariance[3]
            near, far = self._whitened[ear][frames], self._whitened[1 - ear][frames]
            heard[frames] = covariance[ear] * near + cross * far
        heard *= self._variances[wanted]
        return heard


def _solve(covariance: Floats, spectra: Complexes) -> tuple[Complexes, Complexes]:
    """Return R⁻¹ x at every point."""
    left, right, real, imaginary = covariance
    cross = np.empty_like(spectra[0])
    cross.real, cross.imag = real, imaginary
    scale = 1 / determinant(covariance)
    return (
        (right * spectra[0] - cross * spectra[1]) * scale,
        (left * spectra[1] - cross.conj() * spectra[0]) * scale,
    )
