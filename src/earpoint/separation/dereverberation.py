"""Dereverberation by weighted prediction error (Nakatani et al., 2010)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earpoint.util.arrays import Complexes, Floats

TAPS = 10
DELAY_FRAMES = 2
PASSES = 2
# Quiet frames hold more noise than echo, so they count for no more than this share of the mean.
POWER_FLOOR = 0.1
# Each tap predicts this many frames' worth of any sound by chance. A filter that does little
# better is shrunk, which leaves short and dry recordings as they are.
CHANCE_FRAMES = 2.0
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
    identity = np.eye(2 * TAPS, dtype=np.float32)
    for _ in range(PASSES):
        weights = _weights(dry)[:, None]
        weighted = past.conj()
        weighted *= weights
        correlation, cross = weighted @ past.mT, weighted @ wet.mT
        loading = _LOADING * np.trace(correlation, axis1=1, axis2=2).real / (2 * TAPS) + 1e-10
        filters = np.linalg.solve(correlation + loading[:, None, None] * identity, cross)

        predicted = np.vecdot(filters, cross).real.sum(axis=1)
        by_chance = CHANCE_FRAMES * 2 * TAPS / frames * np.vecdot(wet, wet * weights).real.sum(1)
        trust = 1 - np.square(by_chance / np.maximum(predicted, by_chance + 1e-20))
        dry = wet - (trust[:, None, None] * filters).mT @ past
    return dry


def _weights(dry: Complexes) -> Complexes:
    """Return one over the power around each of (bins, frames)."""
    own: Floats = (np.square(dry.real) + np.square(dry.imag)).sum(axis=1)
    power = 2 * own
    power[:, 1:] += own[:, :-1]
    power[:, :-1] += own[:, 1:]
    power += POWER_FLOOR * power.mean(axis=1, keepdims=True) + 1e-20
    return (1 / power).astype(np.complex64)
