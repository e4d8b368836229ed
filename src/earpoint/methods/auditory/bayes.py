"""A stronger classifier: naive Bayes over histograms, one for each band and direction.

A distance lets a few bands that echo or noise has spoiled decide. A likelihood with a floor lets
each band add only so much, and learns how far rooms pull the olives towards the middle.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import ndimage, sparse

from earpoint.util.arrays import Floats, Integers

BINS = 48
_BIN_SMOOTHING = 0.7
_FLOOR = 0.1 / BINS
_TINY = 1e-30


class Condition(NamedTuple):
    """Labelled patterns that were heard alike, such as in quiet, or in rooms.

    Directions within about `smoothing_deg` of each other pool their counts.
    """

    values: Floats
    weights: Floats | float
    labels: Integers
    smoothing_deg: float


@dataclass(frozen=True)
class NaiveBayes:
    """Takes patterns shaped (patterns, rows, olives, bands).

    Attributes
    ----------
    part_of_row : (rows,)
        The rows of one part are draws from one distribution.
    edges : (parts, olives, bands, bins - 1)
    log_likelihoods : (parts * olives * bands * bins, conditions, classes)
    """

    part_of_row: Integers
    edges: Floats
    log_likelihoods: Floats

    @classmethod
    def fit(
        cls, conditions: Sequence[Condition], part_of_row: Integers, azimuths_deg: Floats
    ) -> Self:
        """Count each condition's values, in bins that the first condition fills equally."""
        parts = [conditions[0].values[:, part_of_row == part] for part in np.unique(part_of_row)]
        shares = np.arange(1, BINS) / BINS
        edges = np.stack([np.moveaxis(np.quantile(part, shares, (0, 1)), 0, -1) for part in parts])
        blank = cls(part_of_row, edges, np.empty(0))
        tables = [blank._learn(condition, azimuths_deg) for condition in conditions]
        return cls(part_of_row, edges, np.stack(tables, axis=1, dtype=np.float32))

    def scores(self, values: Floats, weights: Floats | float = 1.0) -> Floats:
        """Return (patterns, classes): the mean log-likelihood, in the condition that fits best."""
        sums = self._counts(values, weights) @ self.log_likelihoods.reshape(self._cells, -1)
        scores: Floats = sums.reshape(len(values), *self.log_likelihoods.shape[1:]).max(axis=1)
        return scores

    @property
    def _cells(self) -> int:
        return self.edges[..., 0].size * BINS

    def _learn(self, condition: Condition, azimuths_deg: Floats) -> Floats:
        apart_deg = azimuths_deg[condition.labels, None] - azimuths_deg
        membership = np.exp(-0.5 * (apart_deg / condition.smoothing_deg) ** 2)
        counts = self._counts(condition.values, condition.weights).T @ membership
        counts = counts.reshape(-1, BINS, len(azimuths_deg))
        counts = ndimage.gaussian_filter1d(counts, _BIN_SMOOTHING, axis=1)
        likelihoods = counts / (counts.sum(axis=1, keepdims=True) + _TINY)
        table: Floats = np.log(likelihoods + _FLOOR).reshape(self._cells, -1)
        return table

    def _counts(self, values: Floats, weights: Floats | float) -> sparse.csr_array:
        """Return (patterns, cells): the share of each pattern's weight that falls in each bin."""
        cells = np.empty(values.shape, np.int32)
        for histogram, (part, olive, band) in enumerate(np.ndindex(self.edges.shape[:-1])):
            where = slice(None), self.part_of_row == part, olive, band
            cells[where] = histogram * BINS + self.edges[part, olive, band].searchsorted(
                values[where]
            )
        each = np.broadcast_to(weights, values.shape).reshape(len(values), -1).astype(np.float32)
        each /= each.sum(axis=1, keepdims=True) + _TINY
        starts = np.arange(len(values) + 1) * each.shape[1]
        return sparse.csr_array((each.ravel(), cells.ravel(), starts), (len(values), self._cells))
