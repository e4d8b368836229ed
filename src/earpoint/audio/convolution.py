"""Convolution by NumPy's FFT, which spares every command the second that scipy.signal costs."""

from typing import Final

import numpy as np

from earpoint.util.arrays import Floats

SINGLE_PRECISION: Final = "ortho"
"""The `norm` with which NumPy keeps a float32 FFT in float32; the default is far slower."""

_SMALLEST_PIECE = 4096


def fft_size(samples: int) -> int:
    """Return the first power of two that holds this many samples."""
    return 1 << (samples - 1).bit_length()


def convolve(dry: Floats, taps: Floats) -> Floats:
    """Pass (samples,) through (taps, ears), giving float32 (samples + taps - 1, ears)."""
    length = len(dry) + len(taps) - 1
    size = min(fft_size(length), max(fft_size(4 * len(taps)), _SMALLEST_PIECE))
    step = size - len(taps) + 1
    filters = size**0.5 * np.fft.rfft(np.ascontiguousarray(taps.T), size, norm=SINGLE_PRECISION)
    wet = np.zeros((length, taps.shape[1]), np.float32)
    for start in range(0, len(dry), step):
        spectrum = np.fft.rfft(dry[start : start + step], size, norm=SINGLE_PRECISION)
        piece = np.fft.irfft(spectrum * filters, size, norm=SINGLE_PRECISION)
        wet[start : start + size] += piece.T[: length - start]
    return wet
