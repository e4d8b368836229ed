"""The paper's k nearest neighbours (eq. 2), and a stronger naive Bayes over histograms.

A distance lets a few bands that echo or noise has spoiled decide. A likelihood with a floor lets
each band add only so much, and learns how far rooms pull the olives towards the middle.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import ndimage, sparse

from earpoint.methods.auditory.kernels import find_cells
from earpoint.util.arrays import Floats, Integers

BINS = 48
_BIN_SMOOTHING = 0.7
_FLOOR = 0.1 / BINS
_TINY = 1e-30


@dataclass(frozen=True)
class NearestNeighbours:
    """Training `patterns`, (patterns, ...), with the index of each one's class in `labels`."""

    patterns: Floats
    labels: Integers
    classes: int
    neighbours: int = 20

    def shares(self, values: Floats, weights: Floats | float = 1.0) -> Floats:
        """Return the share of each pattern's neighbours in each class: (patterns, classes).

        `weights` scale the squared differences; a weight of 0 leaves a value out.
        """
        shares: Floats = self._votes(values, weights).mean(axis=1)
        return shares

    def scores(self, values: Floats, weights: Floats | float = 1.0) -> Floats:
        """Return `shares`, with less than a vote added so that ties go to the nearest neighbour."""
        votes = self._votes(values, weights)
        ranks = np.arange(1, votes.shape[1] + 1)[:, None]
        scores: Floats = (votes.sum(axis=1) + 0.1 * (votes / ranks).max(axis=1)) / len(ranks)
        return scores

    @cached_property
    def _terms(self) -> Floats:
        stored = self.patterns.reshape(len(self.patterns), -1).astype(float)
        return np.hstack([stored**2, -2 * stored])

    def _votes(self, values: Floats, weights: Floats | float) -> Floats:
        """Return each neighbour's class as a one-hot row, nearest first: (patterns, k, classes)."""
        each = np.broadcast_to(weights, values.shape).reshape(len(values), -1).astype(float)
        # The square of the tested pattern is the same for every neighbour, so it is left out.
        distances = np.hstack([each, each * values.reshape(each.shape)]) @ self._terms.T
        nearest = np.argsort(distances, axis=1)[:, : self.neighbours]
        return np.eye(self.classes)[self.labels[nearest]]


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
        flat = np.ascontiguousarray(values, np.float32).reshape(*values.shape[:2], -1)
        # The kernel checks no bounds, but this fails unless the patterns fit the histograms.
        edges = self.edges.astype(float).reshape(len(self.edges), flat.shape[2], BINS - 1)
        cells = np.empty((len(flat), len(self.part_of_row), flat.shape[2]), np.int32)
        find_cells(flat.reshape(cells.shape), self.part_of_row, edges, cells)
        each = np.broadcast_to(weights, values.shape).reshape(len(values), -1).astype(np.float32)
        each /= each.sum(axis=1, keepdims=True) + _TINY
        starts = np.arange(len(values) + 1) * each.shape[1]
        return sparse.csr_array((each.ravel(), cells.ravel(), starts), (len(values), self._cells))
