"""Azimuth arithmetic. Degrees lie in (-180, 180]; 0 is ahead and positive is left."""

from typing import TypeVar

import numpy as np

from earpoint.util.arrays import Floats

Degrees = TypeVar("Degrees", float, Floats)

CONFIDENCE_RADIUS_DEG = 10.0
"""A confidence is the probability that a source lies this close to the answer."""

MARGIN_SHARE = 0.9
"""This often, the source lies within an answer's margin."""

LARGEST_BRIDGE_DEG = 62.0
"""The widest gap between measured directions that interpolation may span."""


def wrap_deg(azimuth_deg: Degrees) -> Degrees:
    """Return the same direction in (-180, 180].

    Returns
    -------
    float or ndarray
        Shaped as `azimuth_deg`.

    Examples
    --------
    >>> wrap_deg(270.0)
    -90.0
    """
    return 180.0 - (180.0 - azimuth_deg) % 360.0


def mirror_deg(azimuth_deg: Degrees) -> Degrees:
    """Return the twin across the axis through the ears, which has the same delay.

    Returns
    -------
    float or ndarray
        Shaped as `azimuth_deg`, in (-180, 180].

    Examples
    --------
    >>> mirror_deg(30.0), mirror_deg(-30.0)
    (150.0, -150.0)
    """
    return 180.0 - azimuth_deg % 360.0


def fold_deg(azimuth_deg: Degrees) -> Degrees:
    """Mirror rear directions to the front, so that the result lies within +-90 degrees.

    Returns
    -------
    float or ndarray
        Shaped as `azimuth_deg`.

    Examples
    --------
    >>> fold_deg(np.array([30.0, 150.0, -120.0]))
    array([ 30.,  30., -60.])
    """
    return 90.0 - abs((azimuth_deg + 90.0) % 360.0 - 180.0)


def arc_deg(reference_deg: Floats | float, estimate_deg: Floats | float) -> Floats:
    """Return the shorter arc between azimuths, in [0, 180] degrees.

    Returns
    -------
    ndarray
        Shaped as the two arguments broadcast.

    Examples
    --------
    >>> float(arc_deg(175, -175))
    10.0
    """
    arc: Floats = np.abs(wrap_deg(np.asarray(estimate_deg, float) - reference_deg))
    return arc


def arc_to_nearest_deg(azimuths_deg: Floats, others_deg: Floats) -> Floats:
    """Return each azimuth's arc to the nearest of the others.

    Returns
    -------
    ndarray
        (azimuths,), in [0, 180] degrees.

    Examples
    --------
    >>> arc_to_nearest_deg(np.array([10, 170]), np.array([0, -175]))
    array([10., 15.])
    """
    others_deg = np.sort(wrap_deg(others_deg), axis=None)
    above = np.searchsorted(others_deg, wrap_deg(azimuths_deg))
    arcs: Floats = arc_deg(others_deg.take([above - 1, above], mode="wrap"), azimuths_deg).min(0)
    return arcs


def covers_circle(azimuths_deg: Floats) -> bool:
    """Say whether directions surround the head closely enough to tell front from back.

    Returns
    -------
    bool
        True if no gap between neighbours is wider than `LARGEST_BRIDGE_DEG`.

    Examples
    --------
    >>> covers_circle(np.arange(0, 360, 45)), covers_circle(np.arange(-90, 91, 5))
    (True, False)
    """
    around_deg = np.sort(azimuths_deg % 360.0, axis=None)
    gaps_deg = np.diff(around_deg, append=around_deg[0] + 360.0)
    return bool(gaps_deg.max() <= LARGEST_BRIDGE_DEG)
