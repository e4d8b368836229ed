"""Classification by where the waveform peaks: equation 7, with a histogram for each class."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from earpoint.util.arrays import Floats, Integers

_POINTS_PER_LAG = 16
_ROWS_PER_BLOCK = 512
# One peak in a bin that a class never reached must not veto it in a sum over many segments.
_PRIOR_COUNT = 0.5


def peak_lags(waveforms: Floats) -> Floats:
    """Return the lag in samples at which a cubic spline through each waveform is highest.

    Parameters
    ----------
    waveforms : (waveforms, 2 * max_lag + 1)

    Returns
    -------
    ndarray
        (waveforms,). A source on the left gives a negative lag.

    Examples
    --------
    >>> peak_lags(np.array([[0.0, 0.5, 1.0, 0.5, 0.0], [0.0, 1.0, 1.0, 0.0, -2.0]]))
    array([ 0. , -0.5])
    """
    lags, spline = _spline(waveforms.shape[1] // 2)
    blocks = np.array_split(waveforms, len(waveforms) // _ROWS_PER_BLOCK + 1)
    return np.concatenate([lags[(block @ spline).argmax(axis=1)] for block in blocks])


@cache
def _spline(max_lag: int) -> tuple[Floats, Floats]:
    """A spline is linear in its knots' values, so interpolation is one matrix."""
    from scipy.interpolate import CubicSpline

    knots = np.arange(-max_lag, max_lag + 1)
    lags = np.linspace(-max_lag, max_lag, 2 * max_lag * _POINTS_PER_LAG + 1)
    return lags, CubicSpline(knots, np.eye(len(knots)))(lags).T.astype(np.float32)


def _peak_bins(waveforms: Floats, bins: int) -> Integers:
    """Bins are 2l / (bins - 1) wide, as in the paper, and centred so that left mirrors right."""
    max_lag = waveforms.shape[1] // 2
    positions: Floats = (peak_lags(waveforms) / max_lag + 1) * (bins - 1) / 2
    return positions.round().astype(np.intp)


@dataclass(frozen=True, eq=False)
class PeakHistograms:
    """The log-probability of each peak location in each class: (bins, classes)."""

    log_probabilities: Floats

    @classmethod
    def fit(cls, waveforms: Floats, labels: Integers, classes: int, bins: int = 41) -> Self:
        """Count the peaks of (waveforms, lags), whose labels run from 0 to `classes` - 1.

        Returns
        -------
        PeakHistograms

        Examples
        --------
        >>> PeakHistograms.fit(np.eye(3), np.arange(3), classes=3).log_probabilities.shape
        (41, 3)
        """
        counts = np.full((bins, classes), _PRIOR_COUNT)
        np.add.at(counts, (_peak_bins(waveforms, bins), labels), 1)
        return cls(np.log(counts / counts.sum(axis=0)).astype(np.float32))

    def scores(self, waveforms: Floats) -> Floats:
        """Return the log-likelihood of each class for (waveforms, lags).

        Returns
        -------
        ndarray
            (waveforms, classes).

        Examples
        --------
        >>> histograms = PeakHistograms.fit(np.eye(3), np.arange(3), classes=3)
        >>> histograms.scores(np.array([[0.1, 0.2, 0.9]])).argmax(axis=1)
        array([2])
        """
        return self.log_probabilities[_peak_bins(waveforms, len(self.log_probabilities))]
