"""The device's own noise: whatever has a fixed place on its body, such as a fan or a servo."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from earpoint.audio.sound import Sound
from earpoint.methods.steered.features import EgoNoise
from earpoint.methods.steered.layout import FRAMES_PER_HOP, FREQUENCIES_HZ, pool_bins
from earpoint.methods.steered.spectra import covariances_of
from earpoint.util.arrays import Floats

# A fan's level stays within a few decibels. A servo's or a loudspeaker's swings by tens.
_STEADY_RANGE_DB = 9.0
_RANGE_PERCENTILES = (10, 95)


@dataclass(frozen=True)
class BodyNoise:
    """The mean (4, bins) covariance of a recording of the device alone.

    Noise that `varies` is known by its place alone, so nothing at that very place is reported.
    Steady noise is known by its spectrum too.
    """

    covariance: Floats
    varies: bool

    def __post_init__(self) -> None:
        values = self.covariance
        if values.shape == (4, len(FREQUENCIES_HZ)) and (np.abs(values) < 1e6).all():
            left, right, real, imaginary = pool_bins(values)
            coherent = real**2 + imaginary**2 <= 1.001 * left * right + 1e-12
            if ((left >= 0) & (right >= 0) & coherent).all() and left.sum() + right.sum() > 1e-9:
                return
        raise ValueError("the device's noise is no covariance")

    @classmethod
    def measure(cls, sound: Sound) -> Self:
        total, powers = np.zeros((4, len(FREQUENCIES_HZ))), []
        for block in covariances_of(sound):
            total += block.sum(axis=1, dtype=float)
            powers.append(
                pool_bins(block[0] + block[1])
                .reshape(block.shape[1] // FRAMES_PER_HOP, -1)
                .sum(axis=1)
            )
        total /= pool_bins(total[:2]).mean()
        total[:, :2] = 0  # a DC offset
        quiet, loud = np.percentile(np.concatenate(powers), _RANGE_PERCENTILES)
        return cls(total.astype(np.float32), bool(loud > quiet * 10 ** (_STEADY_RANGE_DB / 10)))

    def pooled(self) -> EgoNoise:
        return EgoNoise(pool_bins(self.covariance), self.varies)
