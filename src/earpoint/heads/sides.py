"""Hearing which way a set of azimuths runs, whatever its labels or metadata say."""

from enum import Enum, auto

import numpy as np

from earpoint.angles import fold_deg
from earpoint.util.arrays import Floats

_SMALLEST_DELAY_SPREAD_S = 2e-5
_SMALLEST_LEVEL_SPREAD_DB = 1.0
_SMALLEST_SPAN_DEG = 20.0
_SMALLEST_SINE_SPREAD = 0.15
# Crossed capsules lie up to 2.5 cm apart, and often each on the other's side.
_COINCIDENT_DELAY_S = 7.5e-5
_CLEAR_LEVEL_DB = 1.5
_CLEAR_CORRELATION = 0.6
_TURNED_CORRELATION = 0.9


class Sides(Enum):
    """What the sound says about a set of azimuths."""

    LEFT_POSITIVE = auto()
    RIGHT_POSITIVE = auto()
    TURNED = auto()
    """Azimuth 0 lies to one side."""
    ALIKE = auto()
    """The ears do not differ from one direction to the next."""
    UNRELATED = auto()
    """The ears differ, but not in step with the azimuths."""
    TOO_FEW = auto()


def spans_sides(azimuths_deg: Floats) -> bool:
    """Say whether directions differ enough from left to right for the ears to notice."""
    lateral_deg = fold_deg(azimuths_deg)
    # Towards the ears a degree changes the sound ever less, as it does the sine.
    sine_spread = np.ptp(np.sin(np.radians(lateral_deg)))
    return bool(np.ptp(lateral_deg) >= _SMALLEST_SPAN_DEG and sine_spread >= _SMALLEST_SINE_SPREAD)


def is_coincident(azimuths_deg: Floats, delays_s: Floats, levels_db: Floats) -> bool:
    """Say whether direction shows in the level and hardly in the delay, as on an XY pair."""
    span = np.ptp(np.sin(np.radians(azimuths_deg)))
    return bool(
        np.ptp(delays_s) < _COINCIDENT_DELAY_S * span and np.ptp(levels_db) > _CLEAR_LEVEL_DB * span
    )


def cues_conflict(azimuths_deg: Floats, delays_s: Floats, levels_db: Floats) -> bool:
    """Say whether the ear that is clearly the louder is also clearly the later."""
    span = np.ptp(np.sin(np.radians(azimuths_deg)))
    return bool(
        spans_sides(azimuths_deg)
        and np.ptp(delays_s) > _COINCIDENT_DELAY_S * span
        and np.ptp(levels_db) > _CLEAR_LEVEL_DB * span
        and np.corrcoef(delays_s, levels_db)[0, 1] < -_CLEAR_CORRELATION
    )


def judge_sides(azimuths_deg: Floats, delays_s: Floats, levels_db: Floats) -> Sides:
    """Compare azimuths with how much earlier and louder the left ear is: each (directions,).

    On any head both grow with the sine of the azimuth. Correlation ignores a fixed offset between
    the microphones. Levels decide for coincident microphones, and where delays do not.
    """
    sines, cosines = np.sin(np.radians(azimuths_deg)), np.cos(np.radians(azimuths_deg))
    if not spans_sides(azimuths_deg):
        return Sides.TOO_FEW
    verdict = Sides.ALIKE
    cues = [(delays_s, _SMALLEST_DELAY_SPREAD_S), (levels_db, _SMALLEST_LEVEL_SPREAD_DB)]
    for cue, smallest_spread in cues[is_coincident(azimuths_deg, delays_s, levels_db) :]:
        if np.ptp(cue) < smallest_spread:
            continue
        sideways = np.corrcoef(sines, cue)[0, 1]
        if abs(sideways) >= _CLEAR_CORRELATION:
            return Sides.LEFT_POSITIVE if sideways > 0 else Sides.RIGHT_POSITIVE
        if (
            np.ptp(cosines) > _SMALLEST_SINE_SPREAD
            and abs(np.corrcoef(cosines, cue)[0, 1]) > _TURNED_CORRELATION
        ):
            return Sides.TURNED
        verdict = Sides.UNRELATED
    return verdict
