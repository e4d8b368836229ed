"""Views of a whole input that stay the same size however long it is."""

import math
from collections.abc import Iterable

import numpy as np

from earpoint.tracking.estimates import Estimate, Evidence
from earpoint.util.arrays import Floats

MOST_EVIDENCE_FRAMES = 4096
_MOST_TIME_CELLS = 4096
_CELL_DEG = 5.0


class EvidencePool:
    """Collects evidence, averaging ever longer runs of frames to stay within `most_frames`."""

    def __init__(self, azimuths_deg: Floats, most_frames: int = MOST_EVIDENCE_FRAMES) -> None:
        self._azimuths_deg = azimuths_deg
        # Each run's frames are summed: their count, their times, their density.
        self._sums = np.zeros((most_frames + most_frames % 2, 2 + len(azimuths_deg)))
        self._frames_per_run = 1
        self._frames = 0

    def add(self, evidence: Evidence) -> None:
        """Take the next frames."""
        count = len(evidence.times_s)
        while self._frames + count > len(self._sums) * self._frames_per_run:
            half = len(self._sums) // 2
            self._sums[:half] = self._sums[::2] + self._sums[1::2]
            self._sums[half:] = 0
            self._frames_per_run *= 2
        runs, starts = np.unique(
            (self._frames + np.arange(count)) // self._frames_per_run, return_index=True
        )
        frames = np.column_stack([np.ones(count), evidence.times_s, evidence.density])
        self._sums[runs] += np.add.reduceat(frames, starts) if len(runs) < count else frames
        self._frames += count

    def evidence(self) -> Evidence:
        """Return all that was added, as the mean of each run of frames."""
        sums = self._sums[: -(-self._frames // self._frames_per_run)]
        means = sums[:, 1:] / sums[:, :1]
        return Evidence(means[:, 0].copy(), self._azimuths_deg, means[:, 1:].astype(np.float32))


class EstimatePool:
    """Keeps the surest estimate in each cell of time and azimuth: all that a plot can show."""

    def __init__(self, hop_s: float) -> None:
        self._cell_s = hop_s / 2
        self._first_s = math.inf
        self._cells: dict[tuple[float, float], Estimate] = {}

    def add(self, estimates: Iterable[Estimate]) -> None:
        """Take the next estimates. Those of no source are left out."""
        for estimate in estimates:
            if estimate.azimuth_deg is None:
                continue
            self._first_s = min(self._first_s, estimate.time_s)
            while estimate.time_s - self._first_s > _MOST_TIME_CELLS * self._cell_s:
                self._widen_cells()
            cell = estimate.time_s // self._cell_s, estimate.azimuth_deg // _CELL_DEG
            kept = self._cells.setdefault(cell, estimate)
            if (estimate.confidence or 0) > (kept.confidence or 0):
                self._cells[cell] = estimate

    def estimates(self) -> list[Estimate]:
        """Return the estimates that were kept."""
        return list(self._cells.values())

    def _widen_cells(self) -> None:
        kept, self._cells = self.estimates(), {}
        self._cell_s *= 2
        self.add(kept)
