"""Convolution by NumPy's FFT, which spares every command the second that scipy.signal costs."""

import numpy as np

from earpoint.arrays import Floats

_SMALLEST_PIECE = 4096


def fft_size(samples: int) -> int:
    """Return the first power of two that holds this many samples."""
    return 1 << (samples - 1).bit_length()


def convolve(dry: Floats, taps: Floats) -> Floats:
    """Pass (samples,) through (taps, ears), giving float32 (samples + taps - 1, ears)."""
    length = len(dry) + len(taps) - 1
    size = min(fft_size(length), max(fft_size(4 * len(taps)), _SMALLEST_PIECE))
    step = size - len(taps) + 1
    filters = np.fft.rfft(taps.T, size)
    wet = np.zeros((length, taps.shape[1]), np.float32)
    for start in range(0, len(dry), step):
        piece = np.fft.irfft(np.fft.rfft(dry[start : start + step], size) * filters, size)
        wet[start : start + size] += piece.T[: length - start]
    return wet
