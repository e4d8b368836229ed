"""Finding the sources in each frame of evidence."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from earpoint.angles import CONFIDENCE_RADIUS_DEG, arc_deg, fold_deg, mirror_deg, wrap_deg
from earpoint.methods.contract import Grid
from earpoint.tracking.estimates import Evidence
from earpoint.util.arrays import Flags, Floats, Integers

MOST_PEAKS = 6
# The blur that finds peaks keeps more than this share of any peak's confidence.
_LEAST_BLURRED_SHARE = 0.35
# A peak and its twin are one source of unknown side if neither prevails and they add up to one.
_TWIN_SHARE_OF_DOUBT = 0.25
_MOST_OF_ONE_SOURCE = 1.3


class Peak(NamedTuple):
    """A source in one frame. If `mirrored`, it lies at the azimuth or at its rear twin.

    `measures` holds what the method knows about its direction, and its confidence.
    """

    azimuth_deg: float
    variance_deg2: float
    mirrored: bool
    measures: dict[str, float]

    @property
    def confidence(self) -> float:
        return self.measures["confidence"]

    def reaches(self, thresholds: Mapping[str, float]) -> bool:
        return all(self.measures[name] >= least for name, least in thresholds.items())


class PeakFinder:
    """Reads continuous directions off a grid, as the mean of the density around each peak."""

    def __init__(self, grid: Grid) -> None:
        self._mirrored = grid.mirrored
        self._azimuths_deg = azimuths_deg = np.asarray(grid.azimuths_deg, float)
        gaps_deg = np.diff(azimuths_deg)
        closing_deg = azimuths_deg[0] + 360 - azimuths_deg[-1]
        first_deg, last_deg = (gaps_deg[0], gaps_deg[-1]) if grid.mirrored else (closing_deg,) * 2
        limit_deg = 90 if grid.mirrored else np.inf
        starts_deg = np.maximum(azimuths_deg - np.append(first_deg, gaps_deg) / 2, -limit_deg)
        ends_deg = np.minimum(azimuths_deg + np.append(gaps_deg, last_deg) / 2, limit_deg)
        self._cell_starts_deg, self._widths_deg = starts_deg - azimuths_deg, ends_deg - starts_deg

        step_deg = float(np.sort(gaps_deg)[len(gaps_deg) // 2])
        self.best_confidence = min(1.0, 2 * CONFIDENCE_RADIUS_DEG / step_deg)
        """What a grid this coarse can vouch for, however sure the method is of the cell."""
        self._offsets_deg = wrap_deg(azimuths_deg - azimuths_deg[:, None])
        apart_deg = np.abs(self._offsets_deg)
        self._blur = np.maximum(1 - apart_deg / CONFIDENCE_RADIUS_DEG, 0)
        self._around = apart_deg <= 1.1 * max(CONFIDENCE_RADIUS_DEG, step_deg)
        self._twins = arc_deg(mirror_deg(azimuths_deg)[:, None], azimuths_deg).argmin(axis=1)
        cells = np.arange(len(azimuths_deg))
        beside = cells + np.array([[-1], [1]])
        self._beside = beside.clip(0, cells[-1]) if grid.mirrored else beside % len(cells)

    def find(
        self, evidence: Evidence, thresholds: Mapping[str, float], *, forced: bool
    ) -> list[list[Peak]]:
        """Return each frame's peaks that reach the thresholds, best first.

        A forced frame has one however weak it is.
        """
        density, measures = evidence.density.astype(float), evidence.measures
        found: list[list[Peak]] = [[] for _ in density]
        blurred = density @ self._blur
        heights = blurred * (blurred >= np.maximum(*(blurred[:, side] for side in self._beside)))
        frames = np.arange(len(density))
        for rank in range(MOST_PEAKS):
            least = {} if forced and rank == 0 else thresholds
            for name in least.keys() & measures.keys():
                heights *= measures[name][frames] >= least[name]
            lowest = _LEAST_BLURRED_SHARE * least.get("confidence", 0) / (2 - self._mirrored)
            keep = heights.max(axis=1) > lowest
            frames, density, heights = frames[keep], density[keep], heights[keep]
            if not len(frames):
                break
            cells = heights.argmax(axis=1)
            peaks, mirrored = self._measure(density, cells), np.full(len(cells), self._mirrored)
            taken = self._around[cells]
            if not self._mirrored:
                twins = self._twins[cells]
                mirrored = _merge_twins(peaks, self._measure(density * ~taken, twins))
                taken = taken | (self._around[twins] & mirrored[:, None])
            azimuths_deg, confidences, variances_deg2 = peaks.tolist()
            known = {name: values[frames, cells].tolist() for name, values in measures.items()}
            known["confidence"] = confidences
            for n, (frame, doubt) in enumerate(
                zip(frames.tolist(), mirrored.tolist(), strict=True)
            ):
                own = {name: values[n] for name, values in known.items()}
                if (peak := Peak(azimuths_deg[n], variances_deg2[n], doubt, own)).reaches(least):
                    found[frame].append(peak)
            density[taken] = heights[taken] = 0
        return found

    def _measure(self, density: Floats, cells: Integers) -> Floats:
        """Return the azimuth, confidence and variance around one cell of each frame."""
        offsets_deg, shares = self._offsets_deg[cells], density * self._around[cells]
        shares /= shares.sum(axis=1, keepdims=True) + 1e-300
        shift_deg = np.vecdot(shares, offsets_deg)
        variance_deg2 = np.vecdot(shares, offsets_deg**2) - shift_deg**2
        azimuths_deg = wrap_deg(self._azimuths_deg[cells] + shift_deg)

        starts_deg = offsets_deg + self._cell_starts_deg - shift_deg[:, None]
        inside_deg = np.minimum(starts_deg + self._widths_deg, CONFIDENCE_RADIUS_DEG)
        inside_deg -= np.maximum(starts_deg, -CONFIDENCE_RADIUS_DEG)
        confidence = np.vecdot(density, np.maximum(inside_deg, 0) / self._widths_deg)
        return np.array([azimuths_deg, np.minimum(confidence, 1), variance_deg2])


def _merge_twins(peaks: Floats, twins: Floats) -> Flags:
    """Where front and back are in doubt, make one frontal peak of both, in place, and say where."""
    total = peaks[1] + twins[1]
    doubtful: Flags = (twins[1] > _TWIN_SHARE_OF_DOUBT * total) & (total < _MOST_OF_ONE_SOURCE)
    lateral_deg = (fold_deg(peaks[0]) * peaks[1] + fold_deg(twins[0]) * twins[1]) / (total + 1e-300)
    peaks[:2, doubtful] = lateral_deg[doubtful], np.minimum(total[doubtful], 1)
    return doubtful
