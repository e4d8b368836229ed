"""The paper's classifier: the k nearest training patterns, by Euclidean distance (eq. 2)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from earpoint.util.arrays import Floats, Integers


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
