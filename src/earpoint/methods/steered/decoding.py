"""The second network: from matches over azimuth to the chance of a source in each direction."""

import numpy as np

from earpoint.arrays import Floats
from earpoint.methods.contract import Grid
from earpoint.methods.steered.layers import Memory, Weights, dense, rectify
from earpoint.methods.steered.layout import neighbours

REACHES = (2, 1)
_LOWEST_LOGIT = -30.0


class Decoding:
    """Adds evidence up over time, and lets directions compete with their neighbours and twins.

    The same weights serve every direction, so the network knows no particular head.
    """

    def __init__(self, weights: Weights, grid: Grid, direction_traits: Floats) -> None:
        prefix = "decoding."
        self._weights = {name.removeprefix(prefix): value for name, value in weights.items()}
        self._bias = direction_traits @ self._weights["traits"] + self._weights["bias"]
        self._memories = [Memory(self._weights, f"blocks.{n}.memory") for n in range(len(REACHES))]
        self._neighbours = [neighbours(grid, reach) for reach in REACHES]

    def __call__(
        self, matches: Floats, totals: Floats, scene: Floats, retained: Floats | None
    ) -> Floats:
        """Return the (rows, directions) density. `retained` is as in `Memory`."""
        w = self._weights
        rows, directions, _ = matches.shape
        hidden = dense(matches, w["matches"])
        hidden += self._bias
        hidden += (np.concatenate([totals, scene], axis=1) @ w["context"])[:, None]
        for n, (memory, around) in enumerate(zip(self._memories, self._neighbours, strict=True)):
            held = memory(hidden, retained)
            best = _highest(held)
            held -= best
            nearby = held.take(around, axis=1).reshape(rows, directions, -1)
            mixed = dense(nearby, w[f"blocks.{n}.nearby"])
            mixed += dense(hidden, w[f"blocks.{n}.own"])
            mixed += dense(best, w[f"blocks.{n}.best"]) + w[f"blocks.{n}.bias"]
            hidden += dense(rectify(mixed), w[f"blocks.{n}.back"])
        mixed = dense(hidden.take(around[:, :3], axis=1).reshape(rows, directions, -1), w["final"])
        mixed += dense(_highest(hidden), w["final_best"]) + w["final_bias"]
        logits = dense(rectify(mixed), w["logit"])[..., 0] + w["logit_bias"]
        density: Floats = 1 / (1 + np.exp(-np.maximum(logits, _LOWEST_LOGIT)))
        return density


def _highest(values: Floats) -> Floats:
    """Take the maximum over directions. With them outermost, NumPy's inner loop is long."""
    highest: Floats = values.swapaxes(0, 1).copy().max(axis=0)
    return highest[:, None]
