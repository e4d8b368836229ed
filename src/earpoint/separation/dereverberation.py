"""Dereverberation by weighted prediction error (Nakatani et al., 2010)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earpoint.util.arrays import Complexes, Floats

TAPS = 10
DELAY_FRAMES = 2
PASSES = 2
# Quiet frames hold more noise than echo, so they count for no more than this share of the mean.
POWER_FLOOR = 0.1
_LOADING = 1e-4
_BINS_AT_ONCE = 8  # keeps the delayed copies within the processor's cache


def dereverberate(spectra: Complexes) -> Complexes:
    """Subtract from (2, frames, bins) what earlier frames predict, in each bin by itself."""
    by_bin = np.pad(spectra.transpose(2, 0, 1), ((0, 0), (0, 0), (TAPS + DELAY_FRAMES - 1, 0)))
    dry = [
        _dereverberate_bins(by_bin[first : first + _BINS_AT_ONCE], spectra.shape[1])
        for first in range(0, len(by_bin), _BINS_AT_ONCE)
    ]
    return np.ascontiguousarray(np.concatenate(dry).transpose(1, 2, 0))


def _dereverberate_bins(padded: Complexes, frames: int) -> Complexes:
    dry = wet = padded[..., -frames:]
    past = sliding_window_view(padded, frames, axis=2)[:, :, :TAPS].reshape(len(wet), -1, frames)
    for _ in range(PASSES):
        weighted = past.conj()
        weighted *= _weights(dry)[:, None]
        correlation = weighted @ past.mT
        power = np.trace(correlation, axis1=1, axis2=2).real / (2 * TAPS)
        correlation += (_LOADING * power + 1e-10)[:, None, None] * np.eye(
            2 * TAPS, dtype=np.float32
        )
        dry = wet - np.linalg.solve(correlation, weighted @ wet.mT).mT @ past
    return dry


def _weights(dry: Complexes) -> Complexes:
    """Return one over the power around each of (bins, frames)."""
    own: Floats = (np.square(dry.real) + np.square(dry.imag)).sum(axis=1)
    power = 2 * own
    power[:, 1:] += own[:, :-1]
    power[:, :-1] += own[:, 1:]
    power += POWER_FLOOR * power.mean(axis=1, keepdims=True) + 1e-20
    return (1 / power).astype(np.complex64)
