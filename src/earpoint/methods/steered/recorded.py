"""A head's cues from recordings made in an ordinary room."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earpoint.angles import arc_to_nearest_deg, fold_deg
from earpoint.heads.cues import Cues, best_delays_s, lead
from earpoint.methods.steered.features import ABSOLUTE_FLOOR, EgoNoise, Observer
from earpoint.methods.steered.layers import Weights
from earpoint.methods.steered.layout import (
    FRAME_STEP_SAMPLES,
    FREQUENCIES_HZ,
    FRONT,
    SAMPLE_RATE_HZ,
    UNIT_FREQUENCIES_HZ,
    UNITS,
    pool_bins,
)
from earpoint.methods.steered.spectra import covariances_of
from earpoint.methods.steered.table import INTERPOLATED_DEG
from earpoint.methods.steered.weighting import Weighting
from earpoint.takes.take import Take
from earpoint.util.arrays import Floats

# A take is long, so it can afford to keep only its most direct moments.
_TRUST_POWER = 2
# Echoes are alike in microphones that lie within 10 cm, and noise leaves the treble incoherent.
_WELL_APART_S = 3e-4
_CLEAR_COHERENCE = 0.2
_TREBLE = (FREQUENCIES_HZ >= 1500) & (FREQUENCIES_HZ < 7000)
# An onset is where a bin has just risen, and is well above its usual power. The other moments keep
# a little weight, and decide for a steady source.
_RISE_POWER, _STEADY_WEIGHT = 8, 0.005
_USUAL_OVER_MEDIAN, _LOUD_POWER, _USUAL_WEIGHT = 2.0, 4, 0.03
# Ripple finer than this comes from the room's echoes, not from the head.
_SMOOTHING_HZ = 110.0
# Where a take holds no coherent sound, its phase falls back on a plain delay.
_PLAIN_DELAY_WEIGHT = 0.1
# How long chance would make the sum of a few moments' phases, once smoothed, against their norm.
_CHANCE = 0.35
_UNIT_OF_BIN = np.interp(FREQUENCIES_HZ, UNIT_FREQUENCIES_HZ, np.arange(UNITS)).round().astype(int)


def cues_of_takes(takes: Sequence[Take], weights: Weights, ego: EgoNoise | None) -> Cues:
    """Average each azimuth's cues over the moments that the network takes for direct sound.

    The average of all those moments is the steadiest, but echoes and noise pull it towards the
    middle. That does no harm where every direction has a clear take of its own and the microphones
    lie well apart. Otherwise the onsets are averaged, which are fewer but truer.
    """
    azimuths_deg, direction = np.unique([take.azimuth_deg for take in takes], return_inverse=True)
    sums = np.zeros((2, 5, len(azimuths_deg), len(FREQUENCIES_HZ)))
    for index, take in zip(direction, takes, strict=True):
        sums[:, :, index] += _trusted_sums(take, weights, ego)
    cues = _average(azimuths_deg, sums[0], onsets=False)
    coherence = np.abs(cues.remainder - _PLAIN_DELAY_WEIGHT)[:, _TREBLE].mean(axis=1)
    if (
        arc_to_nearest_deg(FRONT.azimuths_deg, fold_deg(azimuths_deg)).max() <= INTERPOLATED_DEG
        and np.ptp(cues.delays_s) / 2 >= _WELL_APART_S
        and np.median(coherence) >= _CLEAR_COHERENCE
    ):
        return cues
    return _average(azimuths_deg, sums[1], onsets=True)


def _average(azimuths_deg: Floats, sums: Floats, *, onsets: bool) -> Cues:
    """With `onsets`, a bin that holds few of them counts for less, and falls back on the delay."""
    real, imaginary, level_db, trust, squared_trust = sums
    trust = _smoothed(trust)
    trust += 0.01 * trust.mean(axis=1, keepdims=True) + ABSOLUTE_FLOOR
    half_db = _smoothed(level_db) / trust / 2
    levels_db = np.stack([half_db, -half_db], axis=2)
    cross = np.asarray(real + 1j * imaginary, complex)
    delays_s = best_delays_s(cross if onsets else cross / trust, FREQUENCIES_HZ)
    chance = onsets * _CHANCE * np.sqrt(_smoothed(squared_trust))
    remainder = (_smoothed(cross * lead(-delays_s, FREQUENCIES_HZ)) + chance) / trust
    return Cues(azimuths_deg, FREQUENCIES_HZ, delays_s, remainder + _PLAIN_DELAY_WEIGHT, levels_db)


def _trusted_sums(take: Take, weights: Weights, ego: EgoNoise | None) -> Floats:
    """Return (all moments and onsets, 5, bins) sums.

    They hold the phase's two parts and the level difference, weighted; the weights; their squares.
    """
    observer, weighting = Observer(ego), Weighting(weights, ego)
    sums, frames = np.zeros((2, 5, len(FREQUENCIES_HZ))), 0
    powers = np.full((2, len(FREQUENCIES_HZ)), np.inf, np.float32)
    for covariances in covariances_of(take.sound):
        powers = np.concatenate([powers[-2:], covariances[0] + covariances[1] + ABSOLUTE_FLOOR])
        trust = weighting(observer.observe(pool_bins(covariances)).features)[0][0]
        times_s = (frames + np.arange(len(trust))) * FRAME_STEP_SAMPLES / SAMPLE_RATE_HZ
        frames += len(trust)
        active = np.searchsorted(take.active_spans_s.ravel(), times_s, side="right") % 2 == 1
        trust = trust[active][:, _UNIT_OF_BIN] ** _TRUST_POWER
        left, right = np.sqrt(covariances[:2, active] + ABSOLUTE_FLOOR)
        cues = (*(covariances[2:, active] / (left * right)), 20 * np.log10(left / right), 1)
        for total, weight in zip(sums, (trust, trust * _onsets(powers)[active]), strict=True):
            total += [(cue * weight).sum(axis=0) for cue in (*cues, weight)]
    return sums


def _onsets(powers: Floats) -> Floats:
    """Weigh each bin of (frames, bins) powers, of which the first two frames are the past."""
    now, before = powers[2:], np.maximum(powers[:-2], powers[1:-1])
    risen = 1 - np.minimum(before / now, 1)
    loud = 1 - np.minimum(_USUAL_OVER_MEDIAN * np.median(now, axis=0) / now, 1)
    weights: Floats = (risen**_RISE_POWER + _STEADY_WEIGHT) * (loud**_LOUD_POWER + _USUAL_WEIGHT)
    return weights


def _smoothed(values: NDArray[Any]) -> NDArray[Any]:
    kernel = np.exp(-0.5 * (np.subtract.outer(FREQUENCIES_HZ, FREQUENCIES_HZ) / _SMOOTHING_HZ) ** 2)
    smoothed: NDArray[Any] = values @ (kernel / kernel.sum(axis=0))
    return smoothed
