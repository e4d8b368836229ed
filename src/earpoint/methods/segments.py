"""Short segments of a stream and their spectra, whatever its split into blocks."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from earpoint.arrays import Floats

TINY = float(np.finfo(np.float32).tiny)

# Bins 60 dB below a segment's mean hold the window's leakage, which whitening must not lift.
_WHITENING_FLOOR = 1e-6


def hann(length: int) -> Floats:
    """Return the periodic Hann window, as float32."""
    return np.hanning(length + 1)[:-1].astype(np.float32)


def cut_segments(ears: Floats, length: int, step: int) -> Floats:
    """View (2, samples) as (2, segments, length), one segment every `step` samples."""
    if ears.shape[1] < length:
        return np.empty((2, 0, length), ears.dtype)
    return sliding_window_view(ears, length, axis=1)[:, ::step]


def segment_spectra(segments: Floats, window: Floats, fft_size: int) -> NDArray[np.complex64]:
    """Return the spectra of windowed, zero-padded segments, each without its DC offset."""
    import scipy.fft

    length = len(window)
    padded = np.zeros((*segments.shape[:-1], fft_size), np.float32)
    offsets = np.einsum("...n,n->...", segments, window / window.sum())
    padded[..., :length] = (segments - offsets[..., None]) * window
    spectra: NDArray[np.complex64] = scipy.fft.rfft(padded)
    return spectra


def floored(power: Floats) -> Floats:
    """Make (..., bins) safe to divide by, so that whitening leaves empty bins empty."""
    return np.maximum(power, _WHITENING_FLOOR * power.mean(axis=-1, keepdims=True) + TINY)


class Segmenter:
    """Cuts a stream into overlapping segments, one ending at every `step` samples."""

    def __init__(self, length: int, step: int) -> None:
        self._length, self._step = length, step
        self._past: Floats | None = None

    def push(self, audio: Floats) -> Floats:
        """Turn whole steps of (samples, 2) into (2, steps, length)."""
        overlap = self._length - self._step
        if self._past is None:
            # Holding the first sample keeps a DC offset from starting as a click in both ears.
            self._past = np.repeat(audio[:1].T, overlap, axis=1)
        ears = np.empty((2, overlap + len(audio)), np.float32)
        ears[:, :overlap], ears[:, overlap:] = self._past, audio.T
        self._past = ears[:, len(audio) :].copy()
        return cut_segments(ears, self._length, self._step)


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
