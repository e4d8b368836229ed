"""Matching the trusted cues against a head's table, band by band."""

import numpy as np

from earpoint.methods.steered.features import EgoNoise, Observation, ego_phase
from earpoint.methods.steered.layers import Weights, for_grid, part_of, rectify
from earpoint.methods.steered.layout import (
    BANDS,
    BINS_PER_UNIT,
    FRAMES_PER_HOP,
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
NEPERS_PER_DB = float(np.log(10) / 10)
MOST_EMPHASIS = 2.0  # as a natural logarithm
DISTINCTNESS_FLOOR = 1e-3
WIDE_GAP_DEG = 20.0
DOUBT_SCALE = 6.0
STEEPEST = 4.0
_SUM_OF_FRAMES = np.ones(FRAMES_PER_HOP, np.float32)
_SUM_OF_BAND = np.full(UNITS // BANDS, MATCH_SCALE, np.float32)


def unit_cues(phase_rad: Floats, level_difference_db: Floats) -> tuple[Floats, Floats]:
    """Pool (directions, bins) into units: the phase in radians and the log power ratio."""
    pooled_rad = np.arctan2(pool_bins(np.sin(phase_rad)), pool_bins(np.cos(phase_rad)))
    return pooled_rad, pool_bins(level_difference_db) / BINS_PER_UNIT * NEPERS_PER_DB


class Steering:
    """A head's templates, and what the second network is told about each direction."""

    def __init__(self, weights: Weights, table: Table, ego: EgoNoise | None) -> None:
        self.table, self._ego = table, ego
        self.cues = unit_cues(table.repaired_phase_rad(), table.level_difference_db)
        phase_rad, level = self.cues
        angles = np.stack([phase_rad, 2 * phase_rad, *(pitch * level for pitch in LEVEL_PITCHES)])
        points = np.stack([np.cos(angles), np.sin(angles)], axis=1, dtype=np.float32)
        coarse, others = points[::2], neighbours(table.grid, 1)[:, 1:]
        # How far each direction's cues lie from its neighbours' and from its twin's.
        apart = ((coarse[:, :, others] - coarse[:, :, :, None]) ** 2).mean(axis=1)
        self._traits = self._describe_directions(points[0], apart.mean(axis=3))

        mean = points.mean(axis=2, keepdims=True)
        points[2:] -= mean[2:]
        points = np.concatenate([points, mean], axis=2)
        by_band = points.reshape(CUES, 2, -1, BANDS, UNITS // BANDS).transpose(0, 3, 1, 4, 2)
        emphasis = part_of(for_grid(weights, table.grid), "emphasis")
        gains = MATCH_SCALE * self._emphasis(emphasis, apart[:, :, :2])
        self._templates = by_band.reshape(CUES * BANDS, -1, points.shape[2]) * gains[:, None, None]

    def _emphasis(self, w: Weights, apart: Floats) -> Floats:
        """Say how much each cue counts in each band. Phase says nothing on a coincident pair."""
        by_band = apart.mean(axis=(1, 2)).reshape(2 * BANDS, -1).mean(axis=1)
        kind = self.table.kind == "generic", self.table.kind == "recorded"
        bands = np.append(np.log(by_band + DISTINCTNESS_FLOOR) / 3 + 1, kind)
        hidden = rectify(bands @ w["seen"] + w["seen_bias"])
        gains: Floats = np.exp(MOST_EMPHASIS * np.tanh(hidden @ w["gains"])).astype(np.float32)
        return gains

    def _describe_directions(self, phase: Floats, apart: Floats) -> Floats:
        """Say where each direction lies, how distinct it is, and whether the device is there."""
        table, ego = self.table, self._ego
        beside, behind = apart[..., :2].mean(axis=2), apart[..., 2]
        azimuths_deg, gaps = table.grid.azimuths_deg, table.gaps_deg / WIDE_GAP_DEG
        local = [
            *np.sqrt(beside),
            *np.sqrt(behind),
            np.abs(np.sin(np.radians(azimuths_deg))) ** 3,
            np.abs(np.abs(azimuths_deg) - 90) < 1,
            0 if ego is None else np.einsum("cdu,cu->d", phase, ego_phase(ego)) / UNITS,
            gaps,
            np.abs(np.tan(np.radians(azimuths_deg))).clip(max=STEEPEST),
        ]
        overall = [
            *np.sqrt(beside.mean(axis=1)),
            table.grid.mirrored,
            table.kind == "generic",
            table.kind == "recorded",
            gaps.mean(),
            ego is not None,
            ego is not None and ego.varies,
        ]
        return np.column_stack(np.broadcast_arrays(*local, *overall, 1, 1)).astype(np.float32)

    def traits(self, doubt: float = 0.0, gross: float = 0.0) -> Floats:
        """Return (directions, traits), given the doubts of a `Belief` about the microphones.

        A wrong size moves an angle by its tangent, so that trait is scaled by the doubt too.
        """
        traits = self._traits.copy()
        traits[:, [8, -2, -1]] *= DOUBT_SCALE * doubt / 2, DOUBT_SCALE * doubt, gross**0.5
        return traits

    def match(self, cues: Floats) -> tuple[Floats, Floats]:
        """Turn what `gather` gives into (hops, directions, cues x bands) matches, and their mean.

        The levels' matches are given less that mean. With it, a sound that fits no direction well,
        such as one from above, can be told from one that fits.
        """
        matches = (cues.swapaxes(0, 1) @ self._templates).transpose(1, 2, 0)
        return matches[:, :-1], matches[:, -1]


def gather(observation: Observation, trust: Floats) -> tuple[Floats, Floats]:
    """Sum each hop's trusted cues as (hops, cues x bands, points), and the trust behind them."""
    phase = observation.phase
    hops = phase.shape[1] // FRAMES_PER_HOP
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

    sums = _SUM_OF_FRAMES @ points.reshape(-1, FRAMES_PER_HOP, UNITS)
    sums = sums.reshape(CUES, 3, hops, BANDS, -1)
    by_band = sums[:, :2].transpose(0, 3, 2, 1, 4).reshape(CUES * BANDS, hops, -1)
    totals = sums[:, 2] @ _SUM_OF_BAND
    return by_band.swapaxes(0, 1), totals.swapaxes(0, 1).reshape(hops, -1)
