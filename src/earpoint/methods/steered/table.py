"""The head as a table: interaural phase and level for each direction and frequency."""

from dataclasses import dataclass
from typing import Literal, Self, get_args

import numpy as np

from earpoint.angles import covers_circle, fold_deg, mirror_deg
from earpoint.heads.cues import Cues
from earpoint.methods.contract import Grid
from earpoint.methods.steered.layout import CIRCLE, FREQUENCIES_HZ, FRONT
from earpoint.util.arrays import Floats

Kind = Literal["measured", "recorded", "generic"]

# Twins that differ by less than this, as on a sphere or a bar, cannot be told apart in a room.
_LEAST_FRONT_BACK_DIFFERENCE_DB = 1.5
_BORROWING_GAP_DEG = 25.0


@dataclass(frozen=True)
class Table:
    """Left ear against right ear, as (directions, bins) arrays.

    `kind` and `spacing_deg`, the typical gap between calibrated directions, tell the network how
    closely it can expect sound to match.
    """

    grid: Grid
    phase_rad: Floats
    level_difference_db: Floats
    kind: Kind
    spacing_deg: float

    def __post_init__(self) -> None:
        for values in (self.phase_rad, self.level_difference_db):
            if values.shape != (len(self.grid.azimuths_deg), len(FREQUENCIES_HZ)):
                raise ValueError(f"the head's table has the shape {values.shape}")
            if values.dtype.kind != "f" or not (np.abs(values) < 1000).all():
                raise ValueError("the head's table holds impossible values")
        if self.kind not in get_args(Kind) or not self.spacing_deg > 0:
            raise ValueError("the head's table is of an unknown kind")

    @classmethod
    def from_cues(cls, cues: Cues, kind: Kind) -> Self:
        """Interpolate onto the full circle where front differs from back, else onto the front."""
        spacing_deg = float(np.median(np.diff(np.sort(cues.azimuths_deg))))
        cues = _with_both_sides(cues)
        grid = CIRCLE if _tells_front_from_back(cues) else FRONT
        dense = cues.at(grid.azimuths_deg)
        phase_rad = np.angle(dense.phase).astype(np.float32)
        return cls(grid, phase_rad, dense.level_difference_db.astype(np.float32), kind, spacing_deg)


def _tells_front_from_back(cues: Cues) -> bool:
    if not covers_circle(cues.azimuths_deg):
        return False
    front_deg = FRONT.azimuths_deg
    gap_db = (
        cues.at(front_deg).level_difference_db - cues.at(mirror_deg(front_deg)).level_difference_db
    )
    return bool(np.sqrt(np.mean(gap_db**2)) >= _LEAST_FRONT_BACK_DIFFERENCE_DB)


def _with_both_sides(cues: Cues) -> Cues:
    """Where one side of the head was left out, borrow from the other with the ears swapped."""
    lateral_deg = fold_deg(cues.azimuths_deg)
    borrowed = np.abs(lateral_deg[:, None] + lateral_deg).min(axis=1) > _BORROWING_GAP_DEG
    return Cues(
        np.concatenate([cues.azimuths_deg, -cues.azimuths_deg[borrowed]]),
        cues.frequencies_hz,
        np.concatenate([cues.delays_s, -cues.delays_s[borrowed]]),
        np.concatenate([cues.remainder, cues.remainder[borrowed].conj()]),
        np.concatenate([cues.levels_db, cues.levels_db[borrowed, :, ::-1]]),
    )
