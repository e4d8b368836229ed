"""Choosing one measurement for each azimuth of the horizontal plane."""

import numpy as np

from earpoint.angles import arc_deg
from earpoint.arrays import Flags, Floats, Integers

NEAR_PLANE_DEG = 15.0

_BAND_WIDTHS_DEG = (0.5, 2.5, 5.0, 10.0, NEAR_PLANE_DEG)
_REACH_DEG = 15.0
_SAME_DISTANCE_RATIO = 1.1
_NEAR_FIELD_M = 0.8
_ROUNDING_DEG = 0.01


def horizontal_plane(azimuths_deg: Floats, elevations_deg: Floats, distances: Floats) -> Integers:
    """Return the indices of one measurement for each azimuth, by ascending azimuth.

    Off the plane, an azimuth overstates how far to the side a source is: CIPIC's only 90 degrees
    lie 10 above it, and sound like 80. So the band of elevations is the narrowest that leaves no
    side out. Of several distances the farthest is kept, as it is the most like real sources.
    """
    heights_deg = np.abs(elevations_deg)
    near = heights_deg <= NEAR_PLANE_DEG + _ROUNDING_DEG
    if not near.any():
        return np.empty(0, int)
    for width_deg in _BAND_WIDTHS_DEG:
        band = near & (heights_deg <= heights_deg[near].min() + width_deg)
        if _within_reach(azimuths_deg[near], azimuths_deg[band], _REACH_DEG).all():
            break

    chosen = np.zeros_like(band)
    while band.any():
        shell = band & (distances >= distances[band].max() / _SAME_DISTANCE_RATIO)
        chosen |= shell
        band &= ~shell
        # Nearer sources serve where there is no farther one; very near ones only in wide gaps.
        reach_deg = np.where(distances[band] < _NEAR_FIELD_M, _REACH_DEG, 1.0)
        band[band] = ~_within_reach(azimuths_deg[band], azimuths_deg[shell], reach_deg)

    candidates = np.flatnonzero(chosen)
    ranks = np.lexsort((-distances[candidates].round(2), heights_deg[candidates].round(2)))
    best_first = candidates[ranks]
    return best_first[np.unique(azimuths_deg[best_first], return_index=True)[1]]


def _within_reach(wanted_deg: Floats, offered_deg: Floats, reach_deg: Floats | float) -> Flags:
    offered_deg = np.unique(offered_deg)
    above = np.searchsorted(offered_deg, wanted_deg)
    neighbours_deg = offered_deg.take([above - 1, above], mode="wrap")
    within: Flags = arc_deg(neighbours_deg, wanted_deg).min(axis=0) <= reach_deg
    return within
