"""Spatial covariances of two channels, and their algebra in closed form.

A covariance is four real numbers along the first axis: the left power, the right power, and the
real and imaginary parts of left times conjugate right.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from earpoint.angles import arc_deg, fold_deg
from earpoint.methods.steered.layout import FREQUENCIES_HZ
from earpoint.methods.steered.table import Table
from earpoint.util.arrays import Complexes, Floats

UNRELATED: Floats = np.array([[0.5], [0.5], [0], [0]], np.float32)
"""The covariance of each microphone's own hiss, at unit power."""

_HISS_SHARE = 0.01


def outer_products(spectra: Complexes) -> Floats:
    """Return the covariance of each point of (2, ...) spectra."""
    products = np.empty((4, *spectra.shape[1:]), np.float32)
    np.add(np.square(spectra.real), np.square(spectra.imag), out=products[:2])
    cross = spectra[0] * spectra[1].conj()
    products[2], products[3] = cross.real, cross.imag
    return products


def determinant(covariance: Floats) -> Floats:
    left, right, real, imaginary = covariance
    result: Floats = left * right - real * real - imaginary * imaginary
    return result


def with_unit_determinant(covariance: Floats) -> Floats:
    """Scale a covariance so that it holds a direction and a width, and no level."""
    return covariance / np.sqrt(determinant(covariance))


def inverse_form(covariance: Floats) -> Floats:
    """Return the weights that turn the outer product of x into x* B⁻¹ x, where det B is 1."""
    left, right, real, imaginary = covariance
    return np.stack([right, left, -2 * real, -2 * imaginary])


def posterior(distances: Floats, weights: Floats) -> Floats:
    """Return each class's share, along the first axis, in a complex angular Gaussian mixture.

    `distances` holds x* B⁻¹ x for each class, and must lie above zero.
    """
    shares = np.square(distances)
    np.divide(weights, shares, out=shares)
    shares *= 1 / shares.sum(axis=0)
    return shares


@dataclass(frozen=True)
class Head:
    """The covariances, at unit power, that two microphones give to sound from each direction.

    Attributes
    ----------
    azimuths_deg : (directions,)
        If none lies behind, each also stands for its rear twin.
    direct : (4, directions, bins)
    diffuse : (4, bins)
        For echo and background, which come from all sides.
    """

    azimuths_deg: Floats
    direct: Floats
    diffuse: Floats

    @classmethod
    def from_table(cls, table: Table, frequencies_hz: Floats) -> Self:
        """Interpolate a table onto other frequencies."""
        azimuths_deg = table.grid.azimuths_deg
        phase_rad, level_difference_db = (
            np.array([np.interp(frequencies_hz, FREQUENCIES_HZ, row) for row in cue])
            for cue in (np.unwrap(table.phase_rad), table.level_difference_db)
        )
        right = 1 / (1 + 10 ** (level_difference_db / 10))
        cross = np.sqrt(right * (1 - right))
        direct = np.stack([1 - right, right, cross * np.cos(phase_rad), cross * np.sin(phase_rad)])
        # Each direction stands for a ring round the ears' axis, which is smaller near the ears.
        rings = np.abs(np.cos(np.radians(azimuths_deg))) + 0.02
        diffuse = np.average(direct, axis=1, weights=rings)
        diffuse += _HISS_SHARE * (UNRELATED - diffuse)
        return cls(azimuths_deg, direct.astype(np.float32), diffuse.astype(np.float32))

    def as_heard_deg(self, azimuths_deg: Floats) -> Floats:
        """Fold azimuths to the front if this head cannot tell front from back."""
        return azimuths_deg if np.abs(self.azimuths_deg).max() > 90 else fold_deg(azimuths_deg)

    def toward(self, azimuths_deg: Floats, diffuse_share: float) -> Floats:
        """Return (4, azimuths, bins): the direct sound, widened by a share of the diffuse field."""
        nearest = arc_deg(self.as_heard_deg(azimuths_deg)[:, None], self.azimuths_deg).argmin(1)
        return (1 - diffuse_share) * self.direct[:, nearest] + diffuse_share * self.diffuse[:, None]
