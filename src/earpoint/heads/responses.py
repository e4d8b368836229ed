"""A head's impulse responses around one ring of directions."""

from dataclasses import dataclass, replace

import numpy as np

from earpoint.util.arrays import Flags, Floats, Integers

_FINEST_STEP_DEG = 0.5


@dataclass(frozen=True)
class Responses:
    """Two-ear impulse responses, anechoic or measured in a room.

    Attributes
    ----------
    azimuths_deg : (directions,)
        Distinct and ascending, in (-180, 180], positive left.
    taps : (directions, samples, 2)
        Left ear first, with the whole interaural delay inside.
    sample_rate_hz
        The rate of the taps.
    elevation_deg
        How far above the horizontal plane the sources lie.
    """

    azimuths_deg: Floats
    taps: Floats
    sample_rate_hz: float
    elevation_deg: float = 0.0


def only(responses: Responses, chosen: Flags | Integers) -> Responses:
    """Return some of the directions. Where that is all of them, nothing is copied."""
    if chosen.dtype == bool and chosen.all():
        return responses
    return replace(
        responses, azimuths_deg=responses.azimuths_deg[chosen], taps=responses.taps[chosen]
    )


def thinned(responses: Responses) -> Responses:
    """Keep one direction in each half degree: more would cost memory and teach nothing."""
    cells = np.round(responses.azimuths_deg / _FINEST_STEP_DEG)
    by_offset = np.argsort(np.abs(responses.azimuths_deg - cells * _FINEST_STEP_DEG), kind="stable")
    kept = np.zeros(len(cells), bool)
    kept[by_offset[np.unique(cells[by_offset], return_index=True)[1]]] = True
    return only(responses, kept)
