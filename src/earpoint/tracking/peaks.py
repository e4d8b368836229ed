"""Finding the sources in each frame of evidence."""

from collections.abc import Mapping
from functools import reduce
from itertools import compress
from operator import and_
from typing import NamedTuple

import numpy as np

from earpoint.angles import (
    CONFIDENCE_RADIUS_DEG,
    MARGIN_SHARE,
    arc_deg,
    fold_deg,
    mirror_deg,
    wrap_deg,
)
from earpoint.methods.contract import Grid, Thresholds
from earpoint.tracking.estimates import Evidence
from earpoint.util.arrays import Flags, Floats, Integers
from earpoint.util.quantile import quantile_index

MOST_PEAKS = 6
# The blur that finds peaks keeps more than this share of any peak's mass.
_LEAST_BLURRED_SHARE = 0.35
# A peak and its twin are two sources only if they add up to clearly more than one.
_MOST_OF_ONE_SOURCE = 1.3


class Peak(NamedTuple):
    """A source in one frame. If `mirrored`, it lies at the azimuth or at its rear twin.

    `starts`, `keeps` and `heard` say which of the method's thresholds it reaches.
    """

    azimuth_deg: float
    lateral_deg: float
    mirrored: bool
    confidence: float
    margin_deg: float
    level_db: float
    starts: bool
    keeps: bool
    heard: bool


class PeakFinder:
    """Reads continuous directions off a grid, as the mean of the density around each peak.

    If `forced`, each frame has a peak however weak it is, and each peak on a circle has a side.
    """

    def __init__(self, grid: Grid, thresholds: Thresholds, *, forced: bool) -> None:
        self._thresholds, self._forced = thresholds, forced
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
        # What a grid this coarse can vouch for, however sure the method is of the cell.
        self._best_confidence = min(1.0, 2 * CONFIDENCE_RADIUS_DEG / step_deg)
        self._offsets_deg = wrap_deg(azimuths_deg - azimuths_deg[:, None])
        apart_deg = np.abs(self._offsets_deg)
        self._blur = np.maximum(1 - apart_deg / CONFIDENCE_RADIUS_DEG, 0)
        self._around = apart_deg <= 1.1 * max(CONFIDENCE_RADIUS_DEG, step_deg)
        self._twins = arc_deg(mirror_deg(azimuths_deg)[:, None], azimuths_deg).argmin(axis=1)
        cells = np.arange(len(azimuths_deg))
        beside = cells + np.array([[-1], [1]])
        self._beside = beside.clip(0, cells[-1]) if grid.mirrored else beside % len(cells)

    def find(self, evidence: Evidence) -> list[list[Peak]]:
        """Return each frame's peaks that reach any of the thresholds, best first."""
        density, measures = evidence.density.astype(float), evidence.measures
        start, keep, vague = self._thresholds.start, self._thresholds.keep, self._thresholds.vague
        found: list[list[Peak]] = [[] for _ in density]
        blurred = density @ self._blur
        least = keep.get("mass", 0) * self._best_confidence / (2 - self._mirrored)
        high_enough = blurred > _LEAST_BLURRED_SHARE * least
        if not (self._forced or np.count_nonzero(high_enough | _reach(measures, vague))):
            return found
        summits = blurred >= blurred.take(self._beside, axis=1).max(axis=1)
        salience = measures["salience"] @ self._blur if "salience" in measures else blurred
        heights = salience * (summits & (blurred > 0))
        frames = np.arange(len(density))
        for rank in range(MOST_PEAKS):
            if not np.count_nonzero(heights):
                break
            left = heights.any(axis=1)
            frames, density, heights = frames[left], density[left], heights[left]
            cells = heights.argmax(axis=1)
            azimuths_deg, masses, side_shares, mirrored, taken = self._read(density, cells)
            known = {name: values[frames, cells] for name, values in measures.items()}
            known["mass"] = masses / self._best_confidence
            starts, keeps = _reach(known, start), _reach(known, keep)
            heard = np.full(len(cells), not rank) & _reach(known, vague)
            margins_deg = known.get("margin_deg")
            if margins_deg is None:
                margins_deg = self._margins_deg(density, azimuths_deg, mirrored)
            spreads_deg = known.get("spread_deg", margins_deg)
            starts &= spreads_deg <= self._thresholds.widest_deg
            keeps &= spreads_deg <= 2 * self._thresholds.widest_deg
            confidences = known["confidence"] * side_shares if "confidence" in known else masses
            places = azimuths_deg, fold_deg(azimuths_deg), mirrored
            columns = *places, confidences, margins_deg, known["level_db"], starts, keeps, heard
            wanted = keeps | heard | (self._forced and not rank)
            rows = zip(*map(np.ndarray.tolist, (frames, *columns)), strict=True)
            for frame, *peak in compress(rows, wanted.tolist()):
                found[frame].append(Peak._make(peak))
            density[taken] = heights[taken] = 0
            heights *= high_enough[frames]
        return found

    def _read(
        self, density: Floats, cells: Integers
    ) -> tuple[Floats, Floats, Floats, Flags, Flags]:
        """Return each peak's azimuth, mass, chance of its side, if it has a mirror, and cells."""
        (azimuths_deg, masses), taken = self._measure(density, cells), self._around[cells]
        if self._mirrored:
            return azimuths_deg, masses, np.ones(len(cells)), np.ones(len(cells), bool), taken
        twins = self._twins[cells]
        twins_deg, others = self._measure(density * ~taken, twins)
        total = masses + others + 1e-300
        one_source = total < _MOST_OF_ONE_SOURCE
        doubtful = one_source & (masses < self._thresholds.side * total) & (not self._forced)
        lateral_deg = (fold_deg(azimuths_deg) * masses + fold_deg(twins_deg) * others) / total
        return (
            np.where(doubtful, lateral_deg, azimuths_deg),
            np.where(doubtful, np.minimum(total, 1), masses),
            np.where(one_source & ~doubtful, masses / total, 1),
            doubtful,
            taken | (self._around[twins] & one_source[:, None]),
        )

    def _measure(self, density: Floats, cells: Integers) -> tuple[Floats, Floats]:
        """Return the azimuth and the mass around one cell of each frame."""
        offsets_deg, shares = self._offsets_deg[cells], density * self._around[cells]
        shift_deg = np.vecdot(shares, offsets_deg) / (shares.sum(axis=1) + 1e-300)
        starts_deg = offsets_deg + self._cell_starts_deg - shift_deg[:, None]
        inside_deg = np.minimum(starts_deg + self._widths_deg, CONFIDENCE_RADIUS_DEG)
        inside_deg -= np.maximum(starts_deg, -CONFIDENCE_RADIUS_DEG)
        mass = np.vecdot(density, np.maximum(inside_deg, 0) / self._widths_deg)
        return wrap_deg(self._azimuths_deg[cells] + shift_deg), np.minimum(mass, 1)

    def _margins_deg(self, density: Floats, azimuths_deg: Floats, mirrored: Flags) -> Floats:
        """For a method that hears one source and states no margin: its posterior's reach."""
        apart_deg = arc_deg(azimuths_deg[:, None], self._azimuths_deg)
        behind_deg = arc_deg(mirror_deg(azimuths_deg)[:, None], self._azimuths_deg)
        apart_deg = np.where(mirrored[:, None], np.minimum(apart_deg, behind_deg), apart_deg)
        frames, last = quantile_index(apart_deg, density, MARGIN_SHARE)
        margins_deg: Floats = apart_deg[frames, last] + self._widths_deg[last] / 2
        return margins_deg


def _reach(known: Mapping[str, Floats], thresholds: Mapping[str, float] | None) -> Flags:
    if thresholds is None:
        return np.zeros(1, bool)
    reached: Flags = reduce(and_, [known[name] >= least for name, least in thresholds.items()])
    return reached
