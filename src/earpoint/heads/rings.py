"""Which of a head's measurements make up the ring of azimuths at one elevation."""

import numpy as np

from earpoint.angles import arc_to_nearest_deg
from earpoint.errors import EarpointError, warn
from earpoint.util.arrays import Floats, Integers

SAME_ELEVATION_DEG = 2.5

_FARTHEST_DEG = 15.0
_BAND_WIDTHS_DEG = (0.5, 2.5, 5.0, 10.0, _FARTHEST_DEG)
_REACH_DEG = 15.0
_SAME_DISTANCE_RATIO = 1.1
_NEAR_FIELD_M = 0.8
_ROUNDING_DEG = 0.01


def check_elevation(elevation_deg: float) -> None:
    if not abs(elevation_deg) <= 90:
        raise EarpointError(f"`elevation_deg` must lie from -90 to 90; got {elevation_deg:g}")


def choose_ring(
    name: str, azimuths_deg: Floats, elevations_deg: Floats, distances: Floats, wanted_deg: float
) -> tuple[Integers, float]:
    """Return the indices of one measurement for each azimuth, ascending, and their elevation.

    Measurements that have no direction hold NaN.
    """
    check_elevation(wanted_deg)
    known_deg = elevations_deg[np.isfinite(elevations_deg)]
    if not len(known_deg):
        raise EarpointError(
            f"{name}: holds no directions: its sources have no position apart from the "
            "listener's; export it again"
        )
    heights_deg = np.abs(elevations_deg - wanted_deg)
    if np.nanmin(heights_deg) > _FARTHEST_DEG + _ROUNDING_DEG:
        raise EarpointError(
            f"{name}: holds {len(known_deg):,} directions at elevations from "
            f"{known_deg.min():z.0f}° to {known_deg.max():z.0f}°, none within {_FARTHEST_DEG:g}° "
            f"of {wanted_deg:g}°; use responses that were measured there"
        )
    chosen = _ring(azimuths_deg, heights_deg, distances)
    found_deg = round(float(np.median(elevations_deg[chosen])), 2) + 0.0
    if wanted_deg and abs(found_deg - wanted_deg) > SAME_ELEVATION_DEG:
        warn(f"{name}: read at {found_deg:g}°, the measured elevation nearest to {wanted_deg:g}°")
    return chosen, found_deg


def _ring(azimuths_deg: Floats, heights_deg: Floats, distances: Floats) -> Integers:
    """Choose from the narrowest band of heights that leaves no side out.

    Off the ring, an azimuth misstates how far to the side a source is: CIPIC's only 90 degrees
    lie 10 above the plane, and sound like 80. Of several distances the farthest is kept, as it is
    the most like real sources.
    """
    near = heights_deg <= _FARTHEST_DEG + _ROUNDING_DEG
    for width_deg in _BAND_WIDTHS_DEG:
        band = near & (heights_deg <= heights_deg[near].min() + width_deg)
        if arc_to_nearest_deg(azimuths_deg[near], azimuths_deg[band]).max() <= _REACH_DEG:
            break

    chosen = np.zeros_like(band)
    while band.any():
        shell = band & (distances >= distances[band].max() / _SAME_DISTANCE_RATIO)
        chosen |= shell
        band &= ~shell
        # Nearer sources serve where there is no farther one; very near ones only in wide gaps.
        reach_deg = np.where(distances[band] < _NEAR_FIELD_M, _REACH_DEG, 1.0)
        band[band] = arc_to_nearest_deg(azimuths_deg[band], azimuths_deg[shell]) > reach_deg

    candidates = np.flatnonzero(chosen)
    ranks = np.lexsort((-distances[candidates].round(2), heights_deg[candidates].round(2)))
    best_first = candidates[ranks]
    return best_first[np.unique(azimuths_deg[best_first], return_index=True)[1]]
