"""Short segments of a stream and their spectra, whatever its split into blocks."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from earpoint.audio.stft import count_frames
from earpoint.util.arrays import Complexes, Floats

TINY = float(np.finfo(np.float32).tiny)

# Bins 60 dB below a segment's mean hold the window's leakage, which whitening must not lift.
_WHITENING_FLOOR = 1e-6


def segment_spectra(audio: Floats, window: Floats, step: int, fft_size: int) -> Complexes:
    """Return complex64 (2, segments, bins) for (samples, 2), one segment every `step` samples.

    Each segment loses its DC offset, and is windowed and padded with zeros. One compiled pass
    does all three, which is why this is not `stft`.
    """
    import scipy.fft

    from earpoint.methods.supervised.segment_kernels import fill_segments

    # The kernel checks no bounds.
    if audio.shape[1:] != (2,) or fft_size < len(window) or step < 1:
        raise ValueError("segments need (samples, 2) audio, a step, and an FFT that holds them")
    padded = np.empty((2, count_frames(len(audio), len(window), step), fft_size), np.float32)
    fill_segments(np.asarray(audio, np.float32).ravel(), window, step, padded)
    spectra: Complexes = scipy.fft.rfft(padded)
    return spectra


def phase_transform(cross: Complexes) -> Complexes:
    """Scale contiguous complex64 (segments, bins) to a magnitude of 1, in place."""
    from earpoint.methods.supervised.segment_kernels import whiten

    whiten(cross.view(np.float32), _WHITENING_FLOOR)
    return cross


def floored(power: Floats) -> Floats:
    """Make (..., bins) safe to divide by, so that whitening leaves empty bins empty."""
    floor = _WHITENING_FLOOR * power.mean(axis=-1, keepdims=True) + TINY
    divisor: Floats = np.maximum(power, floor)
    return divisor


class MovingSum:
    """Sums the latest `length` rows of a stream, which is zero before its start."""

    def __init__(self, length: int) -> None:
        self._length = length
        self._past: NDArray[Any] | None = None

    def push(self, rows: NDArray[Any], every: int = 1) -> NDArray[Any]:
        """Return the sum that ends at each `every`-th of the new rows."""
        if self._past is None:
            self._past = np.zeros((self._length - 1, *rows.shape[1:]), rows.dtype)
        joined = np.concatenate([self._past, rows])
        self._past = joined[len(rows) :].copy()
        # A running total would carry the rounding of a loud past into a quiet present.
        windows = sliding_window_view(joined, self._length, axis=0)[every - 1 :: every]
        sums: NDArray[Any] = windows.sum(axis=-1)
        return sums
