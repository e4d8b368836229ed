"""Matching the trusted cues against a head's table, band by band."""

import numpy as np

from earpoint.methods.steered.features import Observation, ego_phase
from earpoint.methods.steered.layout import (
    BANDS,
    BINS_PER_UNIT,
    FRAMES_PER_ROW,
    UNITS,
    neighbours,
    pool_bins,
)
from earpoint.methods.steered.table import Table
from earpoint.util.arrays import Floats

# Each cue is a point on a circle, so that a match is a dot product: the phase, twice the phase
# (a sharper peak), and the level difference wound at a coarse and at a fine pitch.
CUES = 4
LEVEL_PITCHES = (0.5, 1.25)  # radians for each unit of log power ratio: a turn in 55 and 22 dB
MATCH_SCALE = 0.25
NEPERS_PER_DB = np.log(10) / 10


def unit_cues(table: Table) -> tuple[Floats, Floats]:
    """Return a table's phase in radians and its log power ratio, each (directions, units)."""
    phase_rad = np.angle(pool_bins(np.exp(1j * table.phase_rad)))
    return phase_rad, pool_bins(table.level_difference_db) / BINS_PER_UNIT * NEPERS_PER_DB


class Steering:
    """A head's templates, and what the second network is told about each direction."""

    def __init__(self, table: Table, ego_covariance: Floats | None) -> None:
        phase_rad, level = unit_cues(table)
        angles = np.stack([phase_rad, 2 * phase_rad, *(pitch * level for pitch in LEVEL_PITCHES)])
        points = np.stack([np.cos(angles), np.sin(angles)], axis=1)
        centred = points.copy()
        centred[2:] -= centred[2:].mean(axis=2, keepdims=True)
        by_band = centred.reshape(CUES, 2, -1, BANDS, UNITS // BANDS).transpose(0, 3, 1, 4, 2)
        templates = MATCH_SCALE * by_band.reshape(CUES * BANDS, -1, len(phase_rad))
        self._templates = templates.astype(np.float32)
        self.table = table
        self.ego_covariance = ego_covariance
        self.direction_traits = self._describe_directions(points[[0, 2]])

    def _describe_directions(self, points: Floats) -> Floats:
        """Say where each direction lies, how distinct it is, and whether the device is there."""
        table = self.table
        others = neighbours(table.grid, 1)[:, 1:]
        apart = ((points[:, :, others] - points[:, :, :, None]) ** 2).mean(axis=(1, 4))
        beside, behind = apart[..., :2].mean(axis=2), apart[..., 2]
        azimuths_rad = np.radians(table.grid.azimuths_deg)
        noise = self.ego_covariance
        phase = np.zeros((2, UNITS)) if noise is None else ego_phase(noise)
        local = [
            *np.sqrt(beside),
            *np.sqrt(behind),
            np.abs(np.sin(azimuths_rad)) ** 3,
            np.abs(np.abs(table.grid.azimuths_deg) - 90) < 1,
            np.einsum("cdu,cu->d", points[0], phase) / UNITS,
        ]
        overall = [
            np.sqrt(beside[0].mean()),
            table.grid.mirrored,
            table.kind == "generic",
            table.kind == "recorded",
            min(table.spacing_deg, 45) / 30,
            noise is not None,
        ]
        return np.column_stack(np.broadcast_arrays(*local, *overall)).astype(np.float32)

    def match(self, observation: Observation, trust: Floats) -> tuple[Floats, Floats]:
        """Return each row's (rows, directions, cues x bands) matches and the trust behind them."""
        phase = observation.phase
        rows = phase.shape[1] // FRAMES_PER_ROW
        points = np.empty((CUES, 3, *phase.shape[1:]), np.float32)
        # Smoothing lifts a steady source out of noise; subtracting the background removes its pull.
        shares = 2 * trust[CUES:] - 1
        np.add(phase, shares[0] * observation.recent_phase, out=points[0, :2])
        points[0, :2] += shares[1] * observation.background_phase
        np.subtract(np.square(phase[0]), np.square(phase[1]), out=points[1, 0])
        np.multiply(2 * phase[0], phase[1], out=points[1, 1])
        for point, pitch in zip(points[2:], LEVEL_PITCHES, strict=True):
            angle = pitch * observation.level_difference
            np.cos(angle, out=point[0])
            np.sin(angle, out=point[1])
        points[:, :2] *= trust[:CUES, None]
        points[:, 2] = trust[:CUES]

        sums = np.ones(FRAMES_PER_ROW, np.float32) @ points.reshape(-1, FRAMES_PER_ROW, UNITS)
        sums = sums.reshape(CUES, 3, rows, BANDS, -1)
        by_band = sums[:, :2].transpose(0, 3, 2, 1, 4).reshape(CUES * BANDS, rows, -1)
        matches = (by_band @ self._templates).transpose(1, 2, 0)
        totals = sums[:, 2] @ np.full(UNITS // BANDS, MATCH_SCALE, np.float32)
        return matches, totals.swapaxes(0, 1).reshape(rows, -1)
