"""The second network: from matches over azimuth to the chance of a source in each direction."""

import numpy as np

from earpoint.methods.contract import Grid
from earpoint.methods.steered.layers import Memory, Weights, dense, for_grid, part_of, rectify
from earpoint.methods.steered.layout import neighbours
from earpoint.util.arrays import Floats, Integers

REACHES = (2, 1)


class Decoding:
    """Adds evidence up over time, and lets directions compete with their neighbours and twins.

    The same weights serve every direction, so the network knows no particular head.
    """

    def __init__(self, weights: Weights, grid: Grid) -> None:
        self._weights = w = part_of(for_grid(weights, grid), "decoding")
        self._blocks = [
            _Block(part_of(w, f"blocks.{n}"), grid, reach) for n, reach in enumerate(REACHES)
        ]
        self._around = neighbours(grid, REACHES[-1])[:, :3]

    def __call__(
        self, matches: Floats, context: Floats, traits: Floats, retained: Floats | None
    ) -> tuple[Floats, Floats]:
        """Return (5, hops, directions) answers, and all that is known at each hop's best one.

        The answers are the density's logit; for a source in that direction, the logarithms of its
        margin in degrees and of its share of the hop's power; the logit of its being the main
        sound of the last half second; and the logit of an answer there being right. `context` is
        what all directions of a hop share, and `retained` is as in `Memory`.
        """
        w = self._weights
        hidden = dense(matches, w["matches"])
        hidden += traits @ w["traits"] + w["bias"]
        _add_everywhere(hidden, context @ w["context"])
        for block in self._blocks:
            hidden += block(hidden, retained)
        highest = _highest(hidden)
        mixed = dense(_gathered(hidden, self._around), w["final"])
        _add_everywhere(mixed, highest @ w["final_best"] + w["final_bias"])
        answers = w["answer"].T @ rectify(mixed).reshape(-1, mixed.shape[2]).T
        answers = (answers + w["answer_bias"][:, None]).reshape(-1, *mixed.shape[:2])
        best = np.arange(len(mixed)), answers[0].argmax(axis=1)
        known = hidden[best], mixed[best], matches[best], highest, context
        return answers, np.concatenate(known, axis=1)


class _Block:
    """Remembers, then compares each direction and those around it with the best of all."""

    def __init__(self, weights: Weights, grid: Grid, reach: int) -> None:
        self._weights = weights
        self._memory = Memory(part_of(weights, "memory"), len(grid.azimuths_deg))
        self._around = neighbours(grid, reach)
        parts = np.split(weights["nearby"], self._around.shape[1])
        # Subtracting the best from every neighbour is linear, so the weights can do it.
        self._best = weights["best"] - sum(parts)
        if grid.mirrored:  # each direction is its own twin
            self._around, parts = self._around[:, :3], [parts[0] + parts[3], *parts[1:3]]
        self._nearby = np.concatenate(parts)

    def __call__(self, hidden: Floats, retained: Floats | None) -> Floats:
        held = self._memory(hidden, retained)
        mixed = dense(_gathered(held, self._around), self._nearby)
        mixed += dense(hidden, self._weights["own"])
        _add_everywhere(mixed, _highest(held) @ self._best + self._weights["bias"])
        return dense(rectify(mixed), self._weights["back"])


def _gathered(values: Floats, around: Integers) -> Floats:
    return values.take(around, axis=1).reshape(*values.shape[:2], -1)


def _add_everywhere(values: Floats, by_hop: Floats) -> None:
    """Add to every direction. Repeating is faster than broadcasting such short vectors."""
    values += by_hop.repeat(values.shape[1], axis=0).reshape(values.shape)


def _highest(values: Floats) -> Floats:
    """Take the maximum over directions. With them outermost, NumPy's inner loop is long."""
    highest: Floats = values.swapaxes(0, 1).copy().max(axis=0)
    return highest
