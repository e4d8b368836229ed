"""Whether anything is there, wherever it may be.

One voice of a crowd can be placed with confidence and still be no source that a user cares for.
A beep in a hall may be impossible to place, and yet it is one.
"""

import numpy as np

from earpoint.methods.contract import Grid
from earpoint.methods.steered.features import Observation
from earpoint.methods.steered.layers import (
    Memory,
    Weights,
    for_grid,
    part_of,
    rectify,
    sigmoid_of_twice,
)
from earpoint.methods.steered.layout import FRAMES_PER_HOP, UNITS
from earpoint.util.arrays import Flags, Floats

_TONE_SHARE = 0.88
_NEW_SOUND_RISE = 1.6
_ROUNDING = 1e-5
# For a tone in each unit, the units that its line covers.
_LINES = (np.tri(UNITS, k=2) - np.tri(UNITS, k=-3)).astype(np.float32)
_ONSET_HOPS = 6


class Prominence:
    def __init__(self, weights: Weights, grid: Grid) -> None:
        self._weights = part_of(for_grid(weights, grid), "prominence")
        self._memory = Memory(part_of(self._weights, "memory"), 1)

    def __call__(self, at_best: Floats) -> Floats:
        """Turn what the other networks know at each hop's best direction into a probability."""
        w = self._weights
        seen = rectify(at_best @ w["seen"] + w["seen_bias"])
        both = np.concatenate([seen, self._memory(seen)], axis=1)
        logits = rectify(both @ w["mix"] + w["mix_bias"]) @ w["logit"][:, 0] + w["logit_bias"]
        return sigmoid_of_twice(logits / 2)


class SteadyTone:
    """Finds hops that hold one lasting frequency, with nothing new beside it and no onset near.

    A room's echoes can give such a tone the cues of any direction, and nothing betrays that. Its
    onset arrives before them, so a beep can be placed.
    """

    def __init__(self) -> None:
        self._hops_since_other = _ONSET_HOPS

    def __call__(self, observation: Observation) -> Flags:
        usual = observation.background_power[FRAMES_PER_HOP - 1 :: FRAMES_PER_HOP]
        line, total = _LINES[usual.argmax(axis=1)], usual.sum(axis=1)
        rest_usual = total - np.vecdot(usual, line)
        lone: Flags = rest_usual < (1 - _TONE_SHARE) * total
        if not np.count_nonzero(lone):
            self._hops_since_other = 0
            return lone
        # The lesser of two frames that do not overlap, as a tone that is cut off clicks in one.
        now, hops = observation.power[1::2].reshape(len(line), -1, UNITS), np.arange(len(line))
        rest_now = np.vecdot(now, 1 - line[:, None]).min(axis=1)
        lone &= rest_now < _NEW_SOUND_RISE * rest_usual + _ROUNDING * total
        ages = hops - np.maximum.accumulate(np.where(lone, -1 - self._hops_since_other, hops))
        self._hops_since_other = int(ages[-1])
        steady: Flags = ages > _ONSET_HOPS
        return steady
