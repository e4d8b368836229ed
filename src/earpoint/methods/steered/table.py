"""The head as a table: interaural phase and level for each direction and frequency."""

from dataclasses import dataclass
from typing import Literal, Self, get_args

import numpy as np

from earpoint.angles import arc_to_nearest_deg, covers_circle, fold_deg, mirror_deg, wrap_deg
from earpoint.heads.cues import Cues
from earpoint.heads.fitting import with_directions
from earpoint.methods.contract import Grid
from earpoint.methods.steered.layout import CIRCLE, FREQUENCIES_HZ, FRONT
from earpoint.util.arrays import Floats

Kind = Literal["measured", "recorded", "generic"]

# Twins that differ by less than this, as on a sphere or a bar, cannot be told apart in a room.
_LEAST_FRONT_BACK_DIFFERENCE_DB = 1.5
# Nearer to a measured direction than this, plain interpolation does as well as a fitted geometry.
INTERPOLATED_DEG = 10.0
_UNMEASURED_SIDE_DEG = 25.0
BASS_HZ = 440.0  # two cycles in the 4.5 ms that are kept of a response


@dataclass(frozen=True)
class Table:
    """Left ear against right ear, as (directions, bins) arrays.

    `kind` and `spacing_deg`, the typical gap between calibrated directions, tell the network how
    closely it can expect sound to match. `measured_deg` holds the azimuths that were really
    measured, ascending, where they are known.
    """

    grid: Grid
    phase_rad: Floats
    level_difference_db: Floats
    kind: Kind
    spacing_deg: float
    measured_deg: Floats | None = None

    def __post_init__(self) -> None:
        for values in (self.phase_rad, self.level_difference_db):
            if values.shape != (len(self.grid.azimuths_deg), len(FREQUENCIES_HZ)):
                raise ValueError(f"the head's table has the shape {values.shape}")
            if values.dtype.kind != "f" or not (np.abs(values) < 1000).all():
                raise ValueError("the head's table holds impossible values")
        if self.kind not in get_args(Kind) or not self.spacing_deg > 0:
            raise ValueError("the head's table is of an unknown kind")
        measured_deg = self.measured_deg
        if measured_deg is not None and not (
            measured_deg.ndim == 1 and len(measured_deg) and (np.abs(measured_deg) <= 180).all()
        ):
            raise ValueError("the head's measured directions are no azimuths")

    @property
    def gaps_deg(self) -> Floats:
        """How far each direction of the grid lies from the nearest one that was measured."""
        if self.measured_deg is None:
            return np.full(len(self.grid.azimuths_deg), self.spacing_deg / 4)
        return _gaps_deg(self.grid, self.measured_deg)

    def repaired_phase_rad(self) -> Floats:
        """Return the phase, with the bass of measured responses put right.

        Their first few milliseconds are too short to hold it, and measuring loudspeakers are weak
        there. Yet it carries most of a voice's power, and at any head it is a plain delay.
        """
        if self.kind != "measured":
            return self.phase_rad
        hertz, bass = FREQUENCIES_HZ, FREQUENCIES_HZ < BASS_HZ
        above = ~bass & (hertz < 2 * BASS_HZ)
        phase = np.exp(1j * self.phase_rad[:, above])
        # The slope tells how many whole turns the phase has made, and the lowest bins the rest.
        rad_per_hz = np.angle(np.vecdot(phase[:, :-1], phase[:, 1:]))[:, None] / hertz[1]
        lowest = slice(phase.shape[1] // 2)
        rest = (phase * np.exp(-1j * rad_per_hz * hertz[above]))[:, lowest].sum(1, keepdims=True)
        rad_per_hz += np.angle(rest) / hertz[above][lowest].mean()
        return np.where(bass, rad_per_hz * hertz, self.phase_rad).astype(np.float32)

    @classmethod
    def from_cues(cls, cues: Cues, kind: Kind) -> Self:
        """Interpolate onto the full circle where front differs from back, else onto the front."""
        measured_deg = np.sort(wrap_deg(cues.azimuths_deg))
        spacing_deg = float(np.median(np.diff(measured_deg)))
        grid = CIRCLE if _surrounds_the_head(measured_deg) else FRONT
        unmeasured = _gaps_deg(grid, measured_deg) > INTERPOLATED_DEG
        cues = with_directions(cues, grid.azimuths_deg[unmeasured])
        if not grid.mirrored and not _tells_front_from_back(cues):
            grid = FRONT
        # Training interpolates its tables linearly, so those are the errors that the networks know.
        dense = cues.at(grid.azimuths_deg, linear=True)
        phase_rad = np.angle(dense.phase).astype(np.float32)
        level_db = dense.level_difference_db.astype(np.float32)
        return cls(grid, phase_rad, level_db, kind, spacing_deg, measured_deg)


def _gaps_deg(grid: Grid, measured_deg: Floats) -> Floats:
    seen_deg = fold_deg(measured_deg) if grid.mirrored else measured_deg
    return arc_to_nearest_deg(grid.azimuths_deg, seen_deg)


def _surrounds_the_head(measured_deg: Floats) -> bool:
    """Where one side of the head was left out, the other side speaks for it."""
    lateral_deg = fold_deg(measured_deg)
    alone = arc_to_nearest_deg(-lateral_deg, lateral_deg) > _UNMEASURED_SIDE_DEG
    return covers_circle(np.concatenate([measured_deg, -measured_deg[alone]]))


def _tells_front_from_back(cues: Cues) -> bool:
    front_deg = FRONT.azimuths_deg
    gap_db = (
        cues.at(front_deg).level_difference_db - cues.at(mirror_deg(front_deg)).level_difference_db
    )
    return bool(np.sqrt(np.mean(gap_db**2)) >= _LEAST_FRONT_BACK_DIFFERENCE_DB)
