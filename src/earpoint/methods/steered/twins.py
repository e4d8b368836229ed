"""Front or back, with a table that goes all round: a closer look at each source and its twin.

The decoder sees matches by band, in which a fit to half a decibel is lost. So each source's cues
are averaged unit by unit, and a network reads what is left once either twin's are taken away. A
talker above the plane, or another head, leaves much with both, and then keeps the mirror.
"""

from typing import NamedTuple

import numpy as np

from earpoint.angles import mirror_deg
from earpoint.methods.steered.layers import Weights, dense, part_of, rectify
from earpoint.methods.steered.layout import BANDS, CIRCLE, FRONT, PATCHES, UNITS
from earpoint.methods.steered.steering import CUES, LEVEL_PITCHES, WIDE_GAP_DEG
from earpoint.util.arrays import Floats, Integers

UNIT_TRAITS, PEAK_TRAITS = 13, 12
RANGES = 3  # of frequency, within which the network pools what it finds
MISFIT_FLOOR = 0.03
LOG_ODDS_SCALE = 4.0
# For each hop. The fast mean shows when one talker has taken over from another at the twin.
_DECAYS = np.array([0.95, 0.7], np.float32)
# A place is a lateral angle. Its cells are those of the circle in front and behind.
_PLACES = np.arange(len(FRONT.azimuths_deg), dtype=np.float32)
_CELLS = np.searchsorted(CIRCLE.azimuths_deg, [FRONT.azimuths_deg, mirror_deg(FRONT.azimuths_deg)])
_APART = np.abs(_PLACES[:, None] - _PLACES)
_BLUR, _WINDOW = (1 - _APART / 2).clip(0, 1), (_APART <= 2).astype(np.float32)
_AHEAD = len(_PLACES) // 2
_OFF_AXIS = np.abs(FRONT.azimuths_deg) <= 80
_ON_ONE_SIDE = np.where(np.abs(FRONT.azimuths_deg) < 90, 1, 0.5).astype(np.float32)
_ONE_SOURCE = 0.3, 1.3  # the mass of both twins together
_REACH = 3
_PITCH = np.linspace(-1, 1, UNITS, dtype=np.float32)
_TINY = 1e-12


class Peaks(NamedTuple):
    hops: Integers
    places: Integers


def find_peaks(density: Floats) -> Peaks:
    """Find the sources in (hops, directions), whichever side they are on."""
    both = _by_side(density).sum(axis=1)
    heights, masses = both @ _BLUR, both @ _WINDOW
    summits = (heights >= np.roll(heights, 1, 1)) & (heights > np.roll(heights, -1, 1))
    least, most = _ONE_SOURCE
    return Peaks(*np.nonzero(summits & _OFF_AXIS & (least < masses) & (masses < most)))


class Residuals:
    """Averages the cues that were heard from each lateral angle, and compares them with a table.

    The table is as `steering.unit_cues` gives it.
    """

    def __init__(self, phase_rad: Floats, level: Floats, gaps_deg: Floats, recorded: bool) -> None:
        angles = np.stack([phase_rad, LEVEL_PITCHES[-1] * level], axis=1, dtype=np.float32)
        self._angles = angles[_CELLS]
        gaps = 2 * gaps_deg / WIDE_GAP_DEG
        traits = np.abs(FRONT.azimuths_deg) / 45, gaps[_CELLS].mean(axis=0), gaps.mean(), recorded
        self._traits = np.array(np.broadcast_arrays(*traits))
        self._sums = np.zeros((len(_DECAYS), len(_PLACES), 3 * 2 * UNITS), np.float32)

    def __call__(
        self, peaks: Peaks, cues: Floats, density: Floats, share: Floats
    ) -> tuple[Floats, Floats]:
        """Return (peaks, sides, units, traits) and (peaks, sides, traits), from `gather`'s cues."""
        own = (_by_side(density * share).sum(axis=1) @ (2 * _BLUR).clip(0, 1)).clip(0, 1)
        real, imaginary, length = self._summed(peaks, cues, own).transpose(2, 0, 1, 3, 4)
        means = (real + 1j * imaginary) / (length + 0.3)  # peaks, decays, cues, units

        sides = _by_side(density[peaks.hops]) * _WINDOW[peaks.places, None]
        masses = sides.sum(axis=2) + _TINY
        centres = (sides @ _PLACES + _TINY * peaks.places[:, None]) / masses
        below = np.minimum(centres.astype(int), len(_PLACES) - 2)
        lower, upper = (self._angles[[0, 1], below + step] for step in (0, 1))
        slopes = _wrapped(upper - lower)
        expected = lower + (centres - below).astype(np.float32)[..., None, None] * slopes
        left = _wrapped(np.angle(means)[:, :, None] - expected[:, None])  # ..., sides, cues, units
        # A change of gain moves the level alike in all units, and says nothing about the side.
        coherence, level_left = np.abs(means), left[:, 0, :, 1]
        weights = coherence[:, 0, 1:]
        gains = np.arctan2(*(np.vecdot(part(level_left), weights) for part in (np.sin, np.cos)))
        left[..., 1, :] = _wrapped(left[..., 1, :] - gains[:, None, :, None])

        # What is odd in a mirror is given as for a source on the left.
        sign = np.where(peaks.places < _AHEAD, -1, 1).astype(np.float32)[:, None]
        residuals = (coherence[:, :, None] * _soft(left)).swapaxes(0, 1)
        odd = *residuals, _soft(_wrapped(expected - expected[:, ::-1]))
        even = _soft(slopes.mean(axis=1)), coherence[:, 0], np.log1p(length[:, 0]) / 2
        by_unit = np.concatenate(
            [
                *(sign[..., None, None] * each for each in odd),
                *(each[:, None].repeat(2, axis=1) for each in even),
                np.broadcast_to(_PITCH, (len(sign), 2, 1, UNITS)),
            ],
            axis=2,
        )
        mass = masses.sum(axis=1, keepdims=True)
        traits = np.broadcast_arrays(
            np.log(masses / masses[:, ::-1]).clip(-12, 12) / LOG_ODDS_SCALE,
            mass,
            density[peaks.hops].sum(axis=1, keepdims=True) - mass,
            own[peaks][:, None],
            np.log1p(length[:, :1].mean(axis=(2, 3))),
            sign * _soft(gains),
            sign * _soft(gains[:, ::-1]),
            sign * (centres - centres[:, ::-1]),
            *self._traits[:, peaks.places, None],
        )
        return by_unit.mT, np.stack(traits, axis=2, dtype=np.float32)

    def _summed(self, peaks: Peaks, cues: Floats, own: Floats) -> Floats:
        """Return (peaks, decays, parts, cues, units) fading sums: both parts, and the length."""
        hops = len(cues)
        points = cues.reshape(hops, CUES, BANDS, 2, -1)[:, :: CUES - 1].transpose(3, 0, 1, 2, 4)
        parts = np.stack([*points, np.hypot(*points)], axis=1).reshape(hops, -1)
        fading = _DECAYS[:, None] ** np.arange(hops + 1, dtype=np.float32)
        ages = peaks.hops[:, None] - np.arange(hops)
        weights = fading[:, ages] * (ages >= 0) * own.T[peaks.places]
        sums = weights @ parts + fading[:, peaks.hops + 1, None] * self._sums[:, peaks.places]
        self._sums *= fading[:, -1:, None]
        self._sums += (fading[:, None, -2::-1] * own.T) @ parts + _TINY  # never denormal
        summed: Floats = sums.swapaxes(0, 1).reshape(-1, len(_DECAYS), 3, 2, UNITS)
        return summed


class Twins:
    """Shares each source anew between front and back."""

    def __init__(self, weights: Weights, residuals: Residuals) -> None:
        self._weights, self._residuals = part_of(weights, "twins"), residuals

    def __call__(self, cues: Floats, density: Floats, share: Floats) -> Floats:
        """Return the (hops, directions) factors for the density. Each source keeps its mass."""
        peaks = find_peaks(density)
        front_odds = np.exp(self.log_odds(*self._residuals(peaks, cues, density, share)))
        nearest = np.full((len(density), len(_PLACES)), _REACH, np.float32)
        np.minimum.at(nearest, peaks.hops, _APART[peaks.places])
        mine = _APART[peaks.places] <= nearest[peaks.hops]
        masses = np.vecdot(_by_side(density[peaks.hops]), mine[:, None]) + _TINY
        wanted = np.column_stack([front_odds, np.ones_like(front_odds)]) / (1 + front_odds[:, None])
        scales = wanted * masses.sum(axis=1, keepdims=True) / masses
        factors, (peak, place) = np.ones_like(density), np.nonzero(mine & (_ON_ONE_SIDE == 1))
        factors[peaks.hops[peak], _CELLS[:, place]] = scales[peak].T
        return factors

    def log_odds(self, by_unit: Floats, traits: Floats) -> Floats:
        """Return how much likelier the front is, as a correction of the decoder's view.

        Both sides are scored by the same few weights. A larger network learns its examples by
        heart, since each teaches it only one bit.
        """
        w = self._weights
        units = rectify(dense(by_unit, w["unit"]) + w["unit_bias"])
        patches = units.reshape(len(units), 2, RANGES, PATCHES // RANGES, len(w["patch"]))
        ranges = rectify(dense(patches, w["patch"]) + w["patch_bias"]).mean(axis=3)
        # What counts is how many times better one side fits, so the misfits go in as logarithms.
        own = np.log(ranges + MISFIT_FLOOR).reshape(len(units), 2, w["patch_bias"].size)
        twin = own[:, ::-1]
        whole = np.concatenate([own - twin, (own + twin) / 4, traits], axis=2)
        front, back = (rectify(whole @ w["whole"] + w["whole_bias"]) @ w["score"][:, 0]).T
        log_odds: Floats = (LOG_ODDS_SCALE * traits[:, 0, 0] + front - back).clip(-15, 15)
        return log_odds


def _by_side(values: Floats) -> Floats:
    """Turn (n, directions) into (n, 2, places). The sides share a direction on the ears' axis."""
    by_side: Floats = values[:, _CELLS] * _ON_ONE_SIDE
    return by_side


def _wrapped(angles: Floats) -> Floats:
    wrapped: Floats = angles - 2 * np.pi * np.rint(angles / (2 * np.pi))
    return wrapped


def _soft(angles: Floats) -> Floats:
    """Magnify small angles, and bound large ones."""
    soft: Floats = 2 * angles / (np.abs(angles) + 0.5)
    return soft
