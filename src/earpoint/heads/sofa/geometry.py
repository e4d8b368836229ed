"""Where each measurement's sound comes from, and which ones make up the horizontal plane."""

import numpy as np

from earpoint.angles import arc_deg, wrap_deg
from earpoint.heads.sofa.container import Container
from earpoint.util.arrays import Flags, Floats, Integers

_ORIGIN, _AHEAD, _UP = (0.0, 0.0, 0.0), (1.0, 0.0, 0.0), (0.0, 0.0, 1.0)
_LARGEST_ROOM_M = 60.0

NEAR_PLANE_DEG = 15.0

_BAND_WIDTHS_DEG = (0.5, 2.5, 5.0, 10.0, NEAR_PLANE_DEG)
_REACH_DEG = 15.0
_SAME_DISTANCE_RATIO = 1.1
_NEAR_FIELD_M = 0.8
_ROUNDING_DEG = 0.01


def source_directions(
    sofa: Container, measurements: int, emitters: int
) -> tuple[Floats, Floats, Floats]:
    """Return azimuths and elevations in degrees, and distances: each (measurements, emitters).

    A source without a direction, such as one at the listener's own position, gives NaN.
    """
    if "SourcePosition" not in sofa:
        raise sofa.refusal("SourcePosition is missing, so the responses have no directions")
    with np.errstate(all="ignore"):
        source = _points(sofa, "SourcePosition", measurements, _ORIGIN)
        listener = _points(sofa, "ListenerPosition", measurements, _ORIGIN)
        offsets = _emitter_offsets(sofa, measurements, emitters)
        emitted = (source - listener)[:, None] + offsets @ _axes(sofa, "Source", measurements)
        seen = emitted @ _axes(sofa, "Listener", measurements).mT
        ahead, left, up = np.moveaxis(seen, -1, 0)
        distances = np.linalg.norm(seen, axis=-1)
        distances[~np.isfinite(distances) | (distances < 1e-6)] = np.nan
        elevations_deg = np.degrees(np.arcsin(np.clip(up / distances, -1, 1)))
        # Adding zero turns -0 into 0.
        azimuths_deg = wrap_deg(np.degrees(np.arctan2(left, ahead)).round(2)).round(2) + 0.0
    return azimuths_deg, elevations_deg, distances


def _axes(sofa: Container, owner: str, measurements: int) -> Floats:
    """Return the rows ahead, left and up of a listener or source: (measurements, 3, 3)."""
    ahead = _unit(_points(sofa, f"{owner}View", measurements, _AHEAD), _AHEAD)
    up = _points(sofa, f"{owner}Up", measurements, _UP, typed_by=f"{owner}View")
    # A spherical view beside an up vector left at its cartesian default is common, and makes
    # nonsense of the up vector.
    if f"{owner}Up" in sofa and np.all(sofa.read(f"{owner}Up").reshape(-1, 3) == _UP):
        up = np.array(_UP)
    left = _unit(np.cross(up, ahead), _unit(np.cross(_UP, ahead), (0.0, 1.0, 0.0)))
    return np.stack([ahead, left, np.cross(ahead, left)], axis=1)


def _unit(vectors: Floats, default: Floats | tuple[float, ...]) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.where(lengths < 1e-9, default, vectors / lengths)


def _points(
    sofa: Container,
    variable: str,
    measurements: int,
    default: tuple[float, ...],
    typed_by: str | None = None,
) -> Floats:
    """Return a position or a vector for each measurement, cartesian: (measurements, 3)."""
    if variable not in sofa:
        return np.broadcast_to(default, (measurements, 3))
    values = np.atleast_2d(sofa.read(variable))
    if values.shape not in ((1, 3), (measurements, 3)):
        raise sofa.refusal(f"{variable} is shaped {values.shape} for {measurements} measurements")
    described = variable if typed_by is None or sofa.text("Type", variable) else typed_by
    return np.broadcast_to(_cartesian(sofa, described, values, 1.0), (measurements, 3))


def _emitter_offsets(sofa: Container, measurements: int, emitters: int) -> Floats:
    """Return each emitter's place on its source: (measurements or 1, emitters, 3)."""
    variable = "EmitterPosition"
    if "harmonic" in sofa.text("Type", variable).lower():
        raise sofa.refusal(
            "holds spherical harmonics, not responses for single directions",
            "export it as SimpleFreeFieldHRIR",
        )
    if emitters == 1 and variable not in sofa:
        return np.zeros((1, 1, 3))
    values = np.atleast_3d(sofa.read(variable))
    if values.shape not in ((emitters, 3, 1), (emitters, 3, measurements)):
        if emitters == 1 and not values.any():
            return np.zeros((1, 1, 3))
        raise sofa.refusal(f"{variable} is shaped {values.shape} for {emitters} emitters")
    return _cartesian(sofa, variable, values.transpose(2, 0, 1), 0.0)


def _cartesian(sofa: Container, variable: str, values: Floats, blank_distance: float) -> Floats:
    """Convert (..., 3) by the variable's type and units, either of which may be missing."""
    kind, units = (sofa.text(attribute, variable).lower() for attribute in ("Type", "Units"))
    declared = kind.startswith("sph") or (not kind and units.startswith(("deg", "rad")))
    if not declared and not (variable == "SourcePosition" and _looks_spherical(values)):
        return values
    azimuth, elevation, distance = np.moveaxis(values, -1, 0)
    if not units.startswith("rad"):
        azimuth, elevation = np.radians(azimuth), np.radians(elevation)
    # Some files give directions only, with a distance of zero.
    if variable != "ListenerPosition" and not np.any(distance > 0):
        distance = np.full_like(distance, blank_distance)
    flat = distance * np.cos(elevation)
    return np.stack(
        [flat * np.cos(azimuth), flat * np.sin(azimuth), distance * np.sin(elevation)], axis=-1
    )


def _looks_spherical(values: Floats) -> bool:
    """Say whether the first column spans more than any measuring room does in metres."""
    return bool(np.ptp(values[..., 0]) >= _LARGEST_ROOM_M and np.all(abs(values[..., 1]) <= 90))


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
