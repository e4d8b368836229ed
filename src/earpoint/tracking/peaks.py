"""Finding the sources in each frame of evidence."""

from typing import NamedTuple

import numpy as np

from earpoint.angles import CONFIDENCE_RADIUS_DEG, wrap_deg
from earpoint.arrays import Floats, Integers
from earpoint.methods.contract import Grid

MOST_PEAKS = 6


class Peak(NamedTuple):
    azimuth_deg: float
    confidence: float
    variance_deg2: float


class PeakFinder:
    """Reads continuous directions off a grid, as the mean of the density around each peak."""

    def __init__(self, grid: Grid) -> None:
        self._azimuths_deg = azimuths_deg = np.asarray(grid.azimuths_deg, float)
        gaps_deg = np.diff(azimuths_deg)
        closing_deg = azimuths_deg[0] + 360 - azimuths_deg[-1]
        first_deg, last_deg = (gaps_deg[0], gaps_deg[-1]) if grid.mirrored else (closing_deg,) * 2
        limit_deg = 90 if grid.mirrored else np.inf
        self._starts_deg = np.maximum(azimuths_deg - np.r_[first_deg, gaps_deg] / 2, -limit_deg)
        ends_deg = np.minimum(azimuths_deg + np.r_[gaps_deg, last_deg] / 2, limit_deg)
        self._widths_deg = ends_deg - self._starts_deg

        step_deg = float(np.median(gaps_deg))
        self.best_confidence = min(1.0, 2 * CONFIDENCE_RADIUS_DEG / step_deg)
        """What a grid this coarse can vouch for, however sure the method is of the cell."""
        self._offsets_deg = wrap_deg(azimuths_deg - azimuths_deg[:, None])
        apart_deg = np.abs(self._offsets_deg)
        self._blur = np.maximum(1 - apart_deg / CONFIDENCE_RADIUS_DEG, 0)
        self._around = apart_deg <= 1.1 * max(CONFIDENCE_RADIUS_DEG, step_deg)
        cells = np.arange(len(azimuths_deg))
        beside = cells + np.array([[-1], [1]])
        self._beside = beside.clip(0, cells[-1]) if grid.mirrored else beside % len(cells)

    def find(self, density: Floats, least_confidence: float, *, forced: bool) -> list[list[Peak]]:
        """Return each frame's peaks, best first. A forced frame has one however weak it is."""
        found: list[list[Peak]] = [[] for _ in density]
        density = density.astype(float)
        blurred = density @ self._blur
        summits = (blurred >= blurred[:, self._beside[0]]) & (
            blurred >= blurred[:, self._beside[1]]
        )
        heights = blurred * summits
        frames = np.arange(len(density))
        for rank in range(MOST_PEAKS):
            least = 0.0 if forced and rank == 0 else least_confidence
            # The blur keeps more than this share of any peak's confidence.
            keep = heights.max(axis=1) > 0.35 * least
            frames, density, heights = frames[keep], density[keep], heights[keep]
            if not len(frames):
                break
            cells = heights.argmax(axis=1)
            for frame, *peak in zip(frames.tolist(), *self._measure(density, cells), strict=True):
                if peak[1] >= least:
                    found[frame].append(Peak(*peak))
            elsewhere = ~self._around[cells]
            density *= elsewhere
            heights *= elsewhere
        return found

    def _measure(self, density: Floats, cells: Integers) -> list[list[float]]:
        offsets_deg, shares = self._offsets_deg[cells], density * self._around[cells]
        shares /= shares.sum(axis=1, keepdims=True) + 1e-300
        shift_deg = np.vecdot(shares, offsets_deg)
        variance_deg2 = np.vecdot(shares, offsets_deg**2) - shift_deg**2
        azimuths_deg = wrap_deg(self._azimuths_deg[cells] + shift_deg)

        starts_deg = offsets_deg + (self._starts_deg - self._azimuths_deg) - shift_deg[:, None]
        inside_deg = np.minimum(starts_deg + self._widths_deg, CONFIDENCE_RADIUS_DEG)
        inside_deg -= np.maximum(starts_deg, -CONFIDENCE_RADIUS_DEG)
        confidence = np.vecdot(density, np.maximum(inside_deg, 0) / self._widths_deg)
        return [azimuths_deg.tolist(), np.minimum(confidence, 1).tolist(), variance_deg2.tolist()]
