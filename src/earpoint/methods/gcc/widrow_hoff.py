"""Widrow-Hoff regression, the baseline that the paper tried and rejected."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from earpoint.util.arrays import Floats


@dataclass(frozen=True, eq=False)
class WidrowHoff:
    """One hyperplane from the waveform to the azimuth: `weights` is (lags,)."""

    weights: Floats
    bias_deg: float

    @classmethod
    def fit(cls, waveforms: Floats, azimuths_deg: Floats, rate: float = 0.02) -> Self:
        """Make one pass of least-mean-squares updates over (waveforms, lags), in the given order.

        `rate` is relative to the waveforms' mean energy, so that their scale does not matter.

        Returns
        -------
        WidrowHoff

        Examples
        --------
        >>> waveforms, azimuths_deg = np.tile([[1.0], [-1.0]], (400, 1)), np.tile([30, -30], 400)
        >>> WidrowHoff.fit(waveforms, azimuths_deg).weights.round()
        array([30.])
        """
        scale = float(np.sqrt(np.mean(waveforms**2) * waveforms.shape[1])) or 1.0
        inputs = np.column_stack([waveforms / scale, np.ones(len(waveforms))])
        weights = np.zeros(inputs.shape[1])
        for row, azimuth_deg in zip(inputs, azimuths_deg, strict=True):
            weights += rate * (azimuth_deg - weights @ row) * row
        return cls(weights[:-1] / scale, float(weights[-1]))

    def predict_deg(self, waveforms: Floats) -> Floats:
        """Return an azimuth for each of (waveforms, lags).

        Returns
        -------
        ndarray
            (waveforms,), in degrees.

        Examples
        --------
        >>> WidrowHoff(np.array([30.0, -30.0]), bias_deg=5).predict_deg(np.eye(2))
        array([ 35., -25.])
        """
        return waveforms @ self.weights + self.bias_deg
