"""Whether labels agree with what the takes sound like."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earpoint.angles import mirror_deg
from earpoint.errors import EarpointError
from earpoint.heads.sides import Sides, is_coincident, judge_sides, spans_sides
from earpoint.takes.bearing import Bearing
from earpoint.util.arrays import Flags, Floats

_FEWEST_DIRECTIONS = 4
_MOST_SUSPECTS = 1 / 3
# On any device a cue is a smooth curve round the circle. These are the usual sizes of its parts,
# against that of the sine: an offset, the cosine that a turned mount adds, and the harmonics
# that a head or an off-centre mount adds.
_OFFSET, _COSINE = 0.3, 0.35
_HARMONICS = np.array([0.12, 0.06, 0.025, 0.02, 0.01, 0.01])
# A talker stands a little off the mark, and sound from the side reaches the far ear by many paths.
_SCATTER, _SCATTER_AT_THE_SIDE = 0.04, 0.08
_TOLERANCE_IN_SCATTERS = 3.3
_LEAST_ASIDE, _CLEARLY_ASIDE = 0.2, 0.5
_CLEARLY_OPPOSED = 0.25
_CLEAR_DELAY_S = 7.5e-5

_CURES = {
    Sides.RIGHT_POSITIVE: "its labels run against the sound: positive angles are heard on the "
    "right; if they count clockwise add `positive='right'`, and if the cables are swapped give "
    "`channels=({}, {})`",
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


def find_suspects(bearings: Sequence[Bearing]) -> list[Suspect]:
    """Return the takes that lie off the smooth curve which the others' delays or levels follow."""
    azimuths_deg, delays_s, levels_db = _columns(bearings)
    cue = levels_db if is_coincident(azimuths_deg, delays_s, levels_db) else delays_s
    kept = _on_the_curve(azimuths_deg, cue, _TOLERANCE_IN_SCATTERS)
    if np.mean(~kept) > _MOST_SUSPECTS:
        # So many can also mean that every angle was only guessed by eye.
        kept = _on_the_curve(azimuths_deg, cue, 2 * _TOLERANCE_IN_SCATTERS)
    if kept.all():
        return []
    parts, suspects = _fit(azimuths_deg[kept], cue[kept])[0], []
    for n in np.flatnonzero(~kept).tolist():
        half_deg = np.arange(-90.0, 91.0)
        half_deg = mirror_deg(half_deg) if abs(azimuths_deg[n]) > 90 else half_deg
        heard_deg = half_deg[np.abs(_curve_parts(half_deg) @ parts - cue[n]).argmin()]
        suspects.append(Suspect(n, bearings[n].name, bearings[n].azimuth_deg, float(heard_deg)))
    return suspects


def check_labels(
    name: str,
    trusted: Sequence[Bearing],
    suspect_share: float,
    channels: tuple[int, int] | None,
    *,
    whole_head: bool,
) -> None:
    """Refuse labels that are wrong as a set, given the takes that agree and the share that do not.

    With `whole_head`, the takes must also span enough directions to learn a head from.
    """
    sides = _sides(trusted)
    if suspect_share > _MOST_SUSPECTS and sides is not Sides.TURNED:
        sides = Sides.UNRELATED
    if sides is not Sides.LEFT_POSITIVE and (whole_head or sides is not Sides.TOO_FEW):
        raise _refusal(name, sides, channels)


def check_sign(
    name: str, labels_deg: Floats, heard_deg: Floats, channels: tuple[int, int] | None
) -> None:
    """Refuse labels that lie on the other side from where their sound is heard."""
    labelled, heard = np.sin(np.radians([labels_deg, heard_deg]))
    aside = np.mean(labelled**2)
    if aside > _LEAST_ASIDE**2 and np.mean(labelled * heard) < -_CLEARLY_OPPOSED * aside:
        raise _refusal(name, Sides.RIGHT_POSITIVE, channels)


def _refusal(name: str, sides: Sides, channels: tuple[int, int] | None) -> EarpointError:
    left, right = channels or (1, 2)
    return EarpointError(f"{name}: {_CURES[sides].format(right, left)}")


def _columns(bearings: Sequence[Bearing]) -> Floats:
    return np.array([(b.azimuth_deg, b.delay_s, b.level_db) for b in bearings]).T


def _sides(bearings: Sequence[Bearing]) -> Sides:
    azimuths_deg, delays_s, levels_db = _columns(bearings)
    sides = judge_sides(azimuths_deg, delays_s, levels_db)
    sine = np.sin(np.radians(azimuths_deg)).mean()
    # Takes from a single direction can still be on the wrong side altogether.
    opposed = abs(sine) > _CLEARLY_ASIDE and np.sign(sine) * np.median(delays_s) < -_CLEAR_DELAY_S
    return Sides.RIGHT_POSITIVE if sides is Sides.TOO_FEW and opposed else sides


def _on_the_curve(azimuths_deg: Floats, cue: Floats, tolerance: float) -> Flags:
    """Leave out the most surprising take, one after another, until none surprises."""
    kept = np.ones(len(cue), bool)
    while (
        kept.mean() >= 0.5
        and len(np.unique(azimuths_deg[kept].round(1))) >= _FEWEST_DIRECTIONS - (not kept.all())
        and spans_sides(azimuths_deg[kept])
        and np.ptp(cue[kept])
    ):
        surprises = _fit(azimuths_deg[kept], cue[kept])[1]
        if surprises.max() < tolerance:
            break
        kept[np.flatnonzero(kept)[surprises.argmax()]] = False
    return kept


def _fit(azimuths_deg: Floats, cue: Floats) -> tuple[Floats, Floats]:
    """Return the size of each part of the likeliest curve, and how much each take surprises.

    A surprise is a take's distance from the curve that the others give, in standard deviations,
    so a take with few neighbours is allowed more.
    """
    sines = np.sin(np.radians(azimuths_deg))
    size = cue.std() / sines.std()
    scatter = np.hypot(_SCATTER, _SCATTER_AT_THE_SIDE * sines**8)
    design, scaled = _curve_parts(azimuths_deg) / scatter[:, None], cue / size / scatter
    inverse = np.linalg.solve(design.T @ design + np.eye(design.shape[1]), design.T)
    parts, leverages = inverse @ scaled, np.einsum("np,pn->n", design, inverse)
    return size * parts, np.abs(scaled - design @ parts) / np.sqrt(1 - leverages)


def _curve_parts(azimuths_deg: Floats) -> Floats:
    turns_rad = np.outer(np.radians(azimuths_deg), np.arange(1, len(_HARMONICS) + 2))
    sines, cosines = (
        np.sin(turns_rad) * [1, *_HARMONICS],
        np.cos(turns_rad) * [_COSINE, *_HARMONICS],
    )
    return np.column_stack([np.full(len(azimuths_deg), _OFFSET), sines, cosines])
