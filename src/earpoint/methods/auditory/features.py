"""Features of a 200 ms pattern of the olives' output (section 3 of the paper)."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import signal

from earpoint.util.arrays import Floats, Integers

PATTERN_SAMPLES = 8820
_RMS_SEGMENT_SAMPLES = 512
_DECIMATION_FACTOR = 500
_MEAN_FROM_SAMPLE = 1024


class _Part(NamedTuple):
    """Every feature is weighted sums over time, of the output or of its square."""

    pooling: Floats
    """(rows, PATTERN_SAMPLES)"""
    squared: bool = False


@cache
def _decimation() -> _Part:
    """A Chebyshev low-pass run forwards and backwards, worked out only at the samples kept."""
    lowpass = signal.cheby1(8, 0.05, 0.8 / _DECIMATION_FACTOR, output="sos")
    centre = 4 * PATTERN_SAMPLES
    response = signal.sosfiltfilt(lowpass, signal.unit_impulse(2 * centre, centre))
    samples = np.arange(PATTERN_SAMPLES)
    return _Part(response[centre + samples - samples[::_DECIMATION_FACTOR, None]])


@cache
def _rms() -> _Part:
    segments = np.arange(PATTERN_SAMPLES) // _RMS_SEGMENT_SAMPLES
    whole = np.arange(PATTERN_SAMPLES // _RMS_SEGMENT_SAMPLES)
    return _Part((segments == whole[:, None]) / _RMS_SEGMENT_SAMPLES, squared=True)


@cache
def _mean() -> _Part:
    settled = np.arange(PATTERN_SAMPLES)[None] >= _MEAN_FROM_SAMPLE
    return _Part(settled / settled.sum())


_PARTS = {"decimation": [_decimation], "rms": [_rms], "both": [_decimation, _rms], "mean": [_mean]}


class Feature:
    """Reduces a pattern's samples to a few rows.

    Attributes
    ----------
    part_of_row : (rows,)
        Rows of one part measure the same thing at different moments.
    """

    def __init__(self, name: str) -> None:
        parts = [part() for part in _PARTS[name]]
        self._parts = [part._replace(pooling=part.pooling.astype(np.float32)) for part in parts]
        self.part_of_row: Integers = np.repeat(
            np.arange(len(parts)), [len(part.pooling) for part in parts]
        )

    def extract(self, outputs: Floats) -> Floats:
        """Turn (PATTERN_SAMPLES, ...) into float32 (rows, ...)."""
        columns = outputs.reshape(PATTERN_SAMPLES, -1).astype(np.float32, copy=False)
        rows = [
            np.sqrt(pooling @ np.square(columns)) if squared else pooling @ columns
            for pooling, squared in self._parts
        ]
        return np.concatenate(rows).reshape(-1, *outputs.shape[1:])

    def row_shares(self, slices: int) -> Floats:
        """Return each row's dependence on equal slices of a pattern's time: (rows, slices)."""
        pooling = np.concatenate([part.pooling for part in self._parts])
        shares: Floats = np.maximum(pooling.reshape(len(pooling), slices, -1).sum(axis=2), 0) ** 2
        shares /= shares.sum(axis=1, keepdims=True)
        return shares
