"""Whose each point of the spectrogram is: a complex angular central Gaussian mixture (Ito et al.).

There is one class for each source and a last one for the background. A source has a covariance
for each of its stays, which starts from the head's and is fitted to the room.
"""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from earpoint.angles import arc_deg
from earpoint.separation.paths import Stay
from earpoint.separation.spatial import (
    UNRELATED,
    Head,
    inverse_form,
    posterior,
    with_unit_determinant,
)
from earpoint.util.arrays import Floats

PASSES = 8
# In the last passes, neighbouring bins alone say who sounds; before, the whole frame does.
LOCAL_PASSES = 4
LOCAL_BINS = 32
DIFFUSE_SHARE = 0.08
# How many frames the head's covariances are worth against the sound's.
SOURCE_PRIOR_FRAMES = 2.0
BACKGROUND_PRIOR_FRAMES = 100.0
# Stays this near each other learn from each other's sound.
SHARING_DEG = 6.0
_LEAST_WEIGHT = 1e-4
_LOADING = 1e-3


class Mixture:
    """The model of one window of audio.

    Parameters
    ----------
    products : (4, frames, bins)
    stays
        For each source, stays that cover all frames.
    odds : (classes, frames)
        What is known beforehand of who sounds when, from 0 to 1.

    Attributes
    ----------
    variances : (classes, frames, bins)
        Each class's share of each point, as a factor of its covariance.
    """

    def __init__(
        self, products: Floats, head: Head, stays: Sequence[Sequence[Stay]], odds: Floats
    ) -> None:
        self._parts = [(owner, stay) for owner, own in enumerate(stays) for stay in own]
        self._parts.append((len(stays), Stay(slice(None), 0.0)))
        owners = np.array([owner for owner, _ in self._parts])
        azimuths_deg = np.array([stay.azimuth_deg for _, stay in self._parts])
        apart = arc_deg(azimuths_deg[:, None], azimuths_deg) / SHARING_DEG
        sharing = (np.exp(-np.square(apart)) * (owners[:, None] == owners)).astype(np.float32)
        prior = SOURCE_PRIOR_FRAMES * head.toward(azimuths_deg, DIFFUSE_SHARE)
        prior[:, -1] = BACKGROUND_PRIOR_FRAMES * head.diffuse

        # The floor makes digital silence a diffuse sound, and not a division by zero.
        products = products + np.float32(1e-12) * head.diffuse[:, None]
        self._covariances = _regular(prior)
        weights = odds = odds[:, :, None].astype(np.float32)
        for remaining in range(PASSES, -1, -1):
            distances = self._distances(products, len(odds))
            shares = posterior(distances, weights)
            if remaining:
                weights = _weights(shares, odds, local=remaining <= LOCAL_PASSES)
                self._refit(products, np.divide(shares, distances, out=shares), sharing, prior)
        self.variances: Floats = shares * distances / 2

    def parts(self) -> Iterator[tuple[int, Stay, Floats]]:
        """Yield each stay with its class and its (4, bins) covariance, of unit determinant."""
        for index, (owner, stay) in enumerate(self._parts):
            yield owner, stay, self._covariances[:, index]

    def _distances(self, products: Floats, classes: int) -> Floats:
        distances = np.empty((classes, *products.shape[1:]), np.float32)
        for owner, (frames, _), covariance in self.parts():
            form = inverse_form(covariance)
            np.einsum("cf,ctf->tf", form, products[:, frames], out=distances[owner, frames])
        return distances

    def _refit(self, products: Floats, counts: Floats, sharing: Floats, prior: Floats) -> None:
        """Take one fixed-point step, scaled so that each frame counts for about its share."""
        sums = [
            np.einsum("tf,ctf->cf", counts[owner, frames], products[:, frames])
            for owner, (frames, _) in self._parts
        ]
        scale = 2 / (self._covariances[0] + self._covariances[1])
        self._covariances = _regular(sharing @ (scale * np.stack(sums, axis=1)) + prior)


def _regular(covariances: Floats) -> Floats:
    """Keep (4, stays, bins) invertible in single precision, even for identical channels."""
    power = covariances[0] + covariances[1]
    return with_unit_determinant(covariances / power + _LOADING * UNRELATED[:, None])


def _weights(shares: Floats, odds: Floats, *, local: bool) -> Floats:
    """Return the odds times each class's mean share in each frame, or else around each point."""
    if not local:
        weights: Floats = odds * (shares.mean(axis=2, keepdims=True) + _LEAST_WEIGHT)
        return weights
    bands = _bands(shares.shape[2], LOCAL_BINS)
    means = smooth_over_frames(shares @ (bands / bands.sum(axis=1, keepdims=True)).T)
    return (odds * (means + _LEAST_WEIGHT)) @ bands


@cache
def _bands(bins: int, spacing: int) -> Floats:
    """Return (bands, bins) triangles that add up to 1."""
    centres = np.linspace(0, bins - 1, bins // spacing + 1)
    bands: Floats = np.maximum(1 - np.abs(np.arange(bins) - centres[:, None]) / centres[1], 0)
    return bands.astype(np.float32)


def smooth_over_frames(values: Floats) -> Floats:
    """Average (classes, frames, bins) with the frame before and the frame after."""
    smooth = values.copy()
    smooth[:, 1:] += values[:, :-1]
    smooth[:, :-1] += values[:, 1:]
    smooth *= 1 / 3
    return smooth
