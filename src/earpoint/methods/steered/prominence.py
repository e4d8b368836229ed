"""Whether anything is there, wherever it may be.

One voice of a crowd can be placed with confidence and still be no source that a user cares for.
A beep in a hall may be impossible to place, and yet it is one.
"""

import numpy as np

from earpoint.methods.steered.layers import Memory, Weights, part_of, rectify, sigmoid_of_twice
from earpoint.util.arrays import Floats


class Prominence:
    def __init__(self, weights: Weights) -> None:
        self._weights = part_of(weights, "prominence")
        self._memory = Memory(part_of(self._weights, "memory"), 1)

    def __call__(self, at_best: Floats) -> Floats:
        """Turn what the other networks know at each hop's best direction into a probability."""
        w = self._weights
        seen = rectify(at_best @ w["seen"] + w["seen_bias"])
        both = np.concatenate([seen, self._memory(seen)], axis=1)
        logits = rectify(both @ w["mix"] + w["mix_bias"]) @ w["logit"][:, 0] + w["logit_bias"]
        return sigmoid_of_twice(logits / 2)
