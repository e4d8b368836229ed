"""The paper's multiclass Fisher discriminant: a normal distribution for each class."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from earpoint.util.arrays import Floats, Integers

# No variance falls below this share of the mean variance of all the data.
_VARIANCE_FLOOR = 1e-5


@dataclass(frozen=True, eq=False)
class FisherDiscriminant:
    """A mean and a full covariance for each class, with equal priors.

    Attributes
    ----------
    means : (classes, lags)
    whiteners : (classes, lags, lags)
        For each class, a matrix W such that W @ W.T is the inverse of its covariance.
    """

    means: Floats
    whiteners: Floats

    @classmethod
    def fit(cls, waveforms: Floats, labels: Integers, classes: int) -> Self:
        """Estimate the distributions of (waveforms, lags), labelled from 0 to `classes` - 1.

        Every class needs an example. A singular covariance, from too few examples or from ones
        without noise, has its empty directions given a small variance.

        Returns
        -------
        FisherDiscriminant

        Examples
        --------
        >>> waveforms = np.array([[0.0, 1.0], [0.0, 3.0], [5.0, 0.0]])
        >>> FisherDiscriminant.fit(waveforms, np.array([0, 0, 1]), classes=2).means.tolist()
        [[0.0, 2.0], [5.0, 0.0]]
        """
        floor = _VARIANCE_FLOOR * (float(waveforms.var(axis=0, dtype=float).mean()) or 1.0)
        means, whiteners = [], []
        for label in range(classes):
            members = waveforms[labels == label].astype(float)
            means.append(members.mean(axis=0))
            centred = members - means[-1]
            variances, axes = np.linalg.eigh(centred.T @ centred / max(len(members) - 1, 1))
            whiteners.append(axes / np.sqrt(np.maximum(variances, floor)))
        return cls(np.array(means), np.array(whiteners))

    def scores(self, waveforms: Floats) -> Floats:
        """Return the log-likelihood of each class for (waveforms, lags).

        Returns
        -------
        ndarray
            (waveforms, classes).

        Examples
        --------
        >>> fisher = FisherDiscriminant.fit(np.eye(3), np.arange(3), classes=3)
        >>> fisher.scores(np.array([[0.1, 0.2, 0.9]])).argmax(axis=1)
        array([2])
        """
        projection, log_scales = self._projection
        # With the waveforms along the last axis, the sum of squares runs in vector lanes.
        extended = np.ones((len(projection), len(waveforms)), np.float32)
        extended[:-1] = waveforms.T
        white = (projection.T @ extended).reshape(*self.means.shape, len(waveforms))
        scores: Floats = log_scales - np.einsum("kdn,kdn->kn", white, white).T
        return scores

    @cached_property
    def _projection(self) -> tuple[Floats, Floats]:
        """One matrix that centres and whitens for every class at once, and each class's scale."""
        lags = self.means.shape[1]
        shifts = -self.means[:, None] @ self.whiteners
        projection = np.hstack(list(np.concatenate([self.whiteners, shifts], axis=1))) / np.sqrt(2)
        log_scales = np.linalg.slogdet(self.whiteners)[1] - lags / 2 * np.log(2 * np.pi)
        return projection.astype(np.float32), log_scales.astype(np.float32)
