"""Dereverberation by weighted prediction error (Nakatani et al., 2010)."""

import numpy as np

from earpoint.util.arrays import Complexes, Floats

TAPS = (4, 10)
"""How many frames each pass predicts from. The first only tells the second where the echo is."""
DELAY_FRAMES = 2
# Quiet frames hold more noise than echo, so they count for no more than this share of the mean.
POWER_FLOOR = 0.1
# Each tap predicts this many frames' worth of any sound by chance. A filter that does little
# better is shrunk, which leaves short and dry recordings as they are.
CHANCE_FRAMES = 2.0
_LOADING = 1e-4
_BINS_AT_ONCE = 16  # keeps the delayed copies within the processor's cache


def dereverberate(spectra: Complexes) -> Complexes:
    """Subtract from (2, frames, bins) what earlier frames predict, in each bin by itself."""
    by_bin = np.pad(spectra.transpose(2, 0, 1), ((0, 0), (0, 0), (max(TAPS) + DELAY_FRAMES - 1, 0)))
    dry = [
        _dereverberate_bins(by_bin[first : first + _BINS_AT_ONCE], spectra.shape[1])
        for first in range(0, len(by_bin), _BINS_AT_ONCE)
    ]
    return np.ascontiguousarray(np.concatenate(dry).transpose(1, 2, 0))


def _dereverberate_bins(padded: Complexes, frames: int) -> Complexes:
    # Rows go in pairs of ears: the present, and then ever earlier frames.
    lags = [0, *range(DELAY_FRAMES, DELAY_FRAMES + max(TAPS))]
    delayed = np.empty((len(padded), len(lags), 2, frames), padded.dtype)
    for row, lag in enumerate(lags):
        delayed[:, row] = padded[..., padded.shape[2] - lag - frames :][..., :frames]
    rows = delayed.reshape(len(padded), -1, frames)
    dry = wet = rows[:, :2]
    for taps in TAPS:
        used = rows[:, : 2 + 2 * taps]
        weighted = used.conj()
        weighted *= _weights(dry)[:, None]
        dry = wet - _filters(weighted @ used.mT, frames).mT @ used[:, 2:]
    return dry


def _filters(correlation: Complexes, frames: int) -> Complexes:
    """Return the (bins, earlier rows, 2) that predict the first two rows from the others."""
    among_past, cross = correlation[:, 2:, 2:], correlation[:, 2:, :2]
    powers, count = np.diagonal(correlation, axis1=1, axis2=2).real, cross.shape[1]
    loading = _LOADING * powers[:, 2:].mean(axis=1) + 1e-10
    filters = np.linalg.solve(
        among_past + loading[:, None, None] * np.eye(count, dtype="f4"), cross
    )
    predicted = np.vecdot(filters, cross).real.sum(axis=1)
    by_chance = CHANCE_FRAMES * count / frames * powers[:, :2].sum(axis=1)
    trust = 1 - np.square(by_chance / np.maximum(predicted, by_chance + 1e-20))
    trusted: Complexes = trust[:, None, None] * filters
    return trusted


def _weights(dry: Complexes) -> Complexes:
    """Return one over the power around each of (bins, frames)."""
    own: Floats = (np.square(dry.real) + np.square(dry.imag)).sum(axis=1)
    power = 2 * own
    power[:, 1:] += own[:, :-1]
    power[:, :-1] += own[:, 1:]
    power += POWER_FLOOR * power.mean(axis=1, keepdims=True) + 1e-20
    return (1 / power).astype(np.complex64)
