"""The loops on either side of the FFT, each one pass over memory where NumPy would make five."""

import numpy as np

from earpoint.util.arrays import Floats
from earpoint.util.jit import compiled


@compiled(fastmath=True)
def fill_segments(interleaved: Floats, window: Floats, step: int, padded: Floats) -> None:
    """Fill (2, segments, size) with windowed segments, each less its mean, and then zeros."""
    length, area = len(window), window.sum()
    for segment in range(padded.shape[1]):
        both = interleaved[2 * step * segment :]
        left, right = padded[0, segment], padded[1, segment]
        # Measured from its first sample, a constant segment comes out as exact zeros.
        left_sum = right_sum = np.float32(0)
        for n in range(length):
            left[n], right[n] = both[2 * n] - both[0], both[2 * n + 1] - both[1]
            left_sum += left[n] * window[n]
            right_sum += right[n] * window[n]
        for ear, mean in ((left, left_sum / area), (right, right_sum / area)):
            for n in range(length):
                ear[n] = (ear[n] - mean) * window[n]
            ear[length:] = 0


@compiled(fastmath=True, error_model="numpy")
def whiten(cross: Floats, floor_share: float) -> None:
    """Scale (segments, 2 * bins) real and imaginary parts to unit magnitude, in place.

    Bins below `floor_share` of their segment's mean magnitude are scaled as if they were at it.
    """
    bins = cross.shape[1] // 2
    magnitudes = np.empty(bins, np.float32)
    for segment in range(len(cross)):
        row = cross[segment]
        # Squares of very quiet or very loud spectra would leave the range of float32.
        total = np.float32(1e-30)
        for n in range(2 * bins):
            total += abs(row[n])
        scale, total = np.float32(1) / total, np.float32(1e-10)
        for n in range(2 * bins):
            row[n] *= scale
        for k in range(bins):
            magnitudes[k] = np.sqrt(row[2 * k] * row[2 * k] + row[2 * k + 1] * row[2 * k + 1])
            total += magnitudes[k]
        floor = np.float32(floor_share * total / bins)
        for k in range(bins):
            gain = np.float32(1) / max(magnitudes[k], floor)
            row[2 * k] *= gain
            row[2 * k + 1] *= gain
