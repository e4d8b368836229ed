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


def _factored(part: _Part, pieces: int) -> tuple[Floats, Floats]:
    """Return two float32 matrices whose product holds the weights of each piece in turn.

    Within a piece, smooth weights are mixtures of a few shapes, so only those need summing.
    Squares keep their own weights, because rounding must not make their sums negative.
    """
    weights = np.concatenate(np.split(part.pooling, pieces, axis=1))
    mixing, basis = np.eye(len(weights)), weights
    if not part.squared:
        left, sizes, right = np.linalg.svd(weights, full_matrices=False)
        kept = sizes > np.finfo(np.float32).eps * sizes[0]
        mixing, basis = (left * sizes)[:, kept], right[kept]
    return mixing.astype(np.float32), basis.astype(np.float32)


class Feature:
    """Reduces a pattern's samples to a few rows, from the whole pattern or from equal `pieces`.

    Attributes
    ----------
    part_of_row : (rows,)
        Rows of one part measure the same thing at different moments.
    """

    def __init__(self, name: str, pieces: int = 1) -> None:
        self._parts, self._pieces = [part() for part in _PARTS[name]], pieces
        rows = [len(part.pooling) for part in self._parts]
        self.part_of_row: Integers = np.repeat(np.arange(len(rows)), rows)
        self._squared = np.repeat([part.squared for part in self._parts], rows)
        self._poolings = [_factored(part, pieces) for part in self._parts]

    def extract(self, outputs: Floats) -> Floats:
        """Turn (PATTERN_SAMPLES, ...) into float32 (rows, ...), where there is one piece."""
        rows: Floats = self.finish(self.pool(outputs))[0]
        return rows

    def pool(self, outputs: Floats) -> Floats:
        """Turn a piece, (samples, ...), into (pieces, rows, ...): its sums in each place."""
        columns = outputs.reshape(len(outputs), -1).astype(np.float32, copy=False)
        sums = [
            mixing @ (basis @ (np.square(columns) if part.squared else columns))
            for (mixing, basis), part in zip(self._poolings, self._parts, strict=True)
        ]
        return np.hstack([each.reshape(self._pieces, -1, *outputs.shape[1:]) for each in sums])

    def finish(self, sums: Floats) -> Floats:
        """Turn (patterns, rows, ...), each the total of its pieces, into features in place."""
        sums[:, self._squared] = np.sqrt(sums[:, self._squared])
        return sums

    def row_shares(self, slices: int) -> Floats:
        """Return each row's dependence on equal slices of a pattern's time: (rows, slices)."""
        pooling = np.concatenate([part.pooling for part in self._parts])
        shares: Floats = np.maximum(pooling.reshape(len(pooling), slices, -1).sum(axis=2), 0) ** 2
        shares /= shares.sum(axis=1, keepdims=True)
        return shares
