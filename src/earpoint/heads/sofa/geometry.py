"""Where each measurement's sound comes from, as the listener sees it."""

from itertools import product

import numpy as np

from earpoint.angles import wrap_deg
from earpoint.heads.sofa.container import Container
from earpoint.util.arrays import Floats

_ORIGIN, _AHEAD, _UP = (0.0, 0.0, 0.0), (1.0, 0.0, 0.0), (0.0, 0.0, 1.0)
_LARGEST_ROOM_M = 60.0


def source_directions(
    sofa: Container, measurements: int, emitters: int
) -> tuple[Floats, Floats, Floats]:
    """Return azimuths and elevations in degrees, and distances: each (measurements, emitters).

    A source without a direction, such as one at the listener's own position, gives NaN.
    """
    if "SourcePosition" not in sofa:
        raise sofa.refusal("SourcePosition is missing, so the responses have no directions")
    with np.errstate(all="ignore"):
        listener = _points(sofa, "ListenerPosition", measurements, _ORIGIN)
        offsets = _emitter_offsets(sofa, measurements, emitters)
        source = _points(sofa, "SourcePosition", measurements, _ORIGIN)
        # Spherical zeros mean "ahead" only where nothing else sets the sound apart from the head.
        if not sofa.read("SourcePosition").any() and (offsets.any() or listener.any()):
            source = np.zeros_like(source)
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
    points = _cartesian(sofa, described, values, directions=variable != "ListenerPosition")
    return np.broadcast_to(points, (measurements, 3))


def _emitter_offsets(sofa: Container, measurements: int, emitters: int) -> Floats:
    """Return each emitter's place on its source: (measurements or 1, emitters, 3)."""
    variable = "EmitterPosition"
    # Some conventions declare harmonics by default, and a single one is a plain response.
    if emitters > 1 and "harmonic" in sofa.text("Type", variable).lower():
        raise sofa.refusal(
            "holds spherical harmonics, not responses for single directions",
            "export it as SimpleFreeFieldHRIR",
        )
    if emitters == 1 and variable not in sofa:
        return np.zeros((1, 1, 3))
    values = np.atleast_3d(np.atleast_2d(sofa.read(variable)))
    if emitters == 1 and not values.any():
        return np.zeros((1, 1, 3))
    if values.shape not in product((1, emitters), [3], (1, measurements)):
        raise sofa.refusal(f"{variable} is shaped {values.shape} for {emitters} emitters")
    places = values.transpose(2, 0, 1)
    offsets = _cartesian(sofa, variable, places, directions=bool(np.ptp(places, axis=1).any()))
    return np.broadcast_to(offsets, (len(offsets), emitters, 3))


def _cartesian(sofa: Container, variable: str, values: Floats, *, directions: bool) -> Floats:
    """Convert (..., 3) by the variable's type and units, either of which may be missing.

    With `directions`, a spherical distance of zero was left blank, and is taken as the farthest.
    """
    kind, units = (sofa.text(attribute, variable).lower() for attribute in ("Type", "Units"))
    declared = kind.startswith("sph") or (not kind and units.startswith(("deg", "rad")))
    if not declared and not (variable == "SourcePosition" and _looks_spherical(values)):
        return values
    azimuth, elevation, distance = np.moveaxis(values, -1, 0)
    if not units.startswith("rad"):
        azimuth, elevation = np.radians(azimuth), np.radians(elevation)
    if directions:
        distance = np.where(
            distance == 0, distance.max(initial=0, where=distance > 0) or 1, distance
        )
    flat = distance * np.cos(elevation)
    return np.stack(
        [flat * np.cos(azimuth), flat * np.sin(azimuth), distance * np.sin(elevation)], axis=-1
    )


def _looks_spherical(values: Floats) -> bool:
    """Say whether the first column spans more than any measuring room does in metres."""
    return bool(np.ptp(values[..., 0]) >= _LARGEST_ROOM_M and np.all(abs(values[..., 1]) <= 90))
