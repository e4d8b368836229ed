"""Whether labels agree with what the takes sound like."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earpoint.angles import arc_deg, fold_deg, mirror_deg
from earpoint.errors import EarpointError
from earpoint.heads.cues import path_round_sphere
from earpoint.heads.sides import Sides, judge_sides
from earpoint.takes.bearing import Bearing
from earpoint.util.arrays import Floats

_FEWEST_DIRECTIONS = 4
_NEIGHBOURS = 4
_MOST_FOR_A_LINE = 500
# In radii of the head, ahead and at the side: about 9 and 23 degrees.
_TOLERANCES = (0.3, 0.4)
_EAR_DEG = (70.0, 125.0)
_SCATTERS = 4.0
_LARGEST_SCATTER = 0.3
_CLEARLY_ASIDE = 0.5
_CLEAR_DELAY_S = 6e-5

_CURES = {
    Sides.RIGHT_POSITIVE: "its labels run against the sound: positive angles are heard on the "
    "right; if they count clockwise add `positive='right'`, and if the cables are swapped add "
    "`channels=(2, 1)`",
    Sides.TURNED: "its 0° is heard from one side, not from ahead; "
    "label straight ahead as 0 and the left ear's side as 90",
    Sides.ALIKE: "all takes sound from the same place; "
    "check `channels`, and that the source or the head was moved",
    Sides.UNRELATED: "its labels do not follow the directions that are heard; "
    "check that each file has its own angle, in degrees, negative to the right",
    Sides.TOO_FEW: "its angles span too little to learn a head from; "
    "give takes from left to right, labelled in degrees",
}


@dataclass(frozen=True)
class Suspect:
    """A take that disagrees with its neighbours. `index` is its place among the bearings."""

    index: int
    name: str
    azimuth_deg: float
    heard_deg: float

    def __str__(self) -> str:
        return (
            f"{self.name}: is labelled {self.azimuth_deg:g}° but disagrees with its neighbours, "
            f"which put it near {self.heard_deg:z.0f}°; left out, so relabel it or record it again"
        )


def check_labels(name: str, bearings: Sequence[Bearing], *, whole_head: bool) -> list[Suspect]:
    """Return the takes that disagree with their neighbours; refuse labels that are wrong as a set.

    With `whole_head`, the takes must also span enough directions to learn a head from.
    """
    suspects, scatter = _find_suspects(bearings)
    doubted = {suspect.index for suspect in suspects}
    sides = _sides([bearing for index, bearing in enumerate(bearings) if index not in doubted])
    if scatter > _LARGEST_SCATTER and sides in (Sides.LEFT_POSITIVE, Sides.RIGHT_POSITIVE):
        sides = Sides.UNRELATED
    if len(suspects) > len(bearings) / 3:
        sides = Sides.UNRELATED
    if sides is not Sides.LEFT_POSITIVE and (whole_head or sides is not Sides.TOO_FEW):
        raise EarpointError(f"{name}: {_CURES[sides]}")
    return suspects


def check_sign(name: str, bearings: Sequence[Bearing]) -> None:
    """Refuse labels that run against the acoustics."""
    if bearings and _sides(bearings) is Sides.RIGHT_POSITIVE:
        raise EarpointError(f"{name}: {_CURES[Sides.RIGHT_POSITIVE]}")


def _columns(bearings: Sequence[Bearing]) -> Floats:
    return np.array([(b.azimuth_deg, b.delay_s, b.level_db) for b in bearings]).T


def _sides(bearings: Sequence[Bearing]) -> Sides:
    azimuths_deg, delays_s, levels_db = _columns(bearings)
    sides = judge_sides(azimuths_deg, delays_s, levels_db)
    sine = np.sin(np.radians(azimuths_deg)).mean()
    # Takes from a single direction can still be on the wrong side altogether.
    opposed = abs(sine) > _CLEARLY_ASIDE and np.sign(sine) * np.median(delays_s) < -_CLEAR_DELAY_S
    return Sides.RIGHT_POSITIVE if sides is Sides.TOO_FEW and opposed else sides


def _find_suspects(bearings: Sequence[Bearing]) -> tuple[list[Suspect], float]:
    """Return the takes whose delay is out of line, and the scatter that is usual among all."""
    azimuths_deg, delays_s, _ = _columns(bearings)
    lateral_deg = fold_deg(azimuths_deg)
    if len(np.unique(lateral_deg.round(1))) < _FEWEST_DIRECTIONS:
        return [], 0.0
    law, errors = min(
        (
            (law, _errors(azimuths_deg, law(lateral_deg), delays_s))
            for law in (path_round_sphere, _through)
        ),
        key=lambda fit: np.minimum(np.abs(fit[1]), _TOLERANCES[0]).sum(),
    )
    scatter = 1.48 * float(np.median(np.abs(errors)))
    tolerances = np.interp(np.abs(lateral_deg), (0, 90), _TOLERANCES)
    odd = np.abs(errors) > np.maximum(tolerances, _SCATTERS * scatter)
    # Sound from close to one ear reaches the other by several paths, and can seem to come late.
    facing_an_ear = (np.abs(azimuths_deg) >= _EAR_DEG[0]) & (np.abs(azimuths_deg) <= _EAR_DEG[1])
    odd &= ~(facing_an_ear & (errors * lateral_deg > 0))

    front_deg = np.arange(-90.0, 91.0)
    heard_deg = np.interp(law(lateral_deg) + errors, law(front_deg), front_deg)
    heard_deg = np.where(np.abs(azimuths_deg) > 90, mirror_deg(heard_deg), heard_deg)
    suspects = [
        Suspect(n, bearings[n].name, bearings[n].azimuth_deg, float(heard_deg[n]))
        for n in np.flatnonzero(odd).tolist()
    ]
    return suspects, scatter


def _through(lateral_deg: Floats) -> Floats:
    """The path difference in radii where nothing stands between the microphones."""
    path: Floats = 2 * np.sin(np.radians(lateral_deg))
    return path


def _errors(azimuths_deg: Floats, paths: Floats, delays_s: Floats) -> Floats:
    """Return how far each delay lies from what the neighbours predict, in radii.

    A robust line through a law's path differences carries the head's size. What departs from it
    varies slowly with direction, so the neighbours' departures predict a take's own.
    """
    every = -(-len(paths) // _MOST_FOR_A_LINE)
    slope_s = _repeated_median_slope(paths[::every], delays_s[::every])
    errors = np.zeros_like(paths)
    if slope_s == 0:
        return errors
    departures = delays_s / slope_s - paths
    for azimuth_deg in np.unique(azimuths_deg):
        away_deg = arc_deg(azimuths_deg, azimuth_deg).round(3)
        # Takes under the same label may share its mistake, so they are no witnesses.
        near = (away_deg > 0) & (away_deg <= np.unique(away_deg)[:_NEIGHBOURS][-1])
        # The whole set's median is one more, for takes whose few neighbours are wrong.
        expected = np.median([*departures[near], np.median(departures)])
        errors[away_deg == 0] = departures[away_deg == 0] - expected
    return errors


def _repeated_median_slope(x: Floats, y: Floats) -> float:
    """Return Siegel's slope, which up to half of the points cannot mislead."""
    runs, rises = x[:, None] - x, y[:, None] - y
    apart = np.abs(runs) > 1e-4
    slopes = [np.median(rises[n, row] / runs[n, row]) for n, row in enumerate(apart) if row.any()]
    return float(np.median(slopes)) if slopes else 0.0
