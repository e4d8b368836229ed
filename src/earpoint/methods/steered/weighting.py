"""The first network: which time-frequency units to believe. It is the same for every head."""

import numpy as np

from earpoint.methods.steered.layers import (
    Memory,
    Weights,
    dense,
    part_of,
    rectify,
    sigmoid_of_twice,
)
from earpoint.methods.steered.layout import FRAMES_PER_ROW, PATCHES, UNITS
from earpoint.util.arrays import Floats


class Weighting:
    """Looks at each unit, at its patch of 4 frames by 4 units, and at the whole spectrum."""

    def __init__(self, weights: Weights, *, generic: bool) -> None:
        self._weights = part_of(weights, "weighting")
        self._patch_bias = self._weights["patch_bias"] + generic * self._weights["generic_bias"]
        self._patch_memory = Memory(part_of(self._weights, "patch_memory"), PATCHES)
        self._scene_memory = Memory(part_of(self._weights, "scene_memory"), 1)

    def __call__(self, features: Floats) -> tuple[Floats, Floats]:
        """Turn (features, frames, units) into (6, frames, units) trust and a (rows, n) scene."""
        w = self._weights
        count, frames, _ = features.shape
        rows = frames // FRAMES_PER_ROW

        units = (features.reshape(count, -1).T @ w["unit"][:count]).reshape(frames, UNITS, -1)
        units += w["unit_bias"]
        rectify(units)

        tiles = units.reshape(rows, FRAMES_PER_ROW, PATCHES, -1).swapaxes(1, 2)
        patches = dense(tiles.reshape(rows, PATCHES, -1), w["patch"])
        patches += self._patch_bias
        rectify(patches)

        scene = dense(patches, w["squeeze"]).reshape(rows, -1) @ w["scene"]
        scene += w["scene_bias"]
        rectify(scene)
        scene = np.concatenate([scene, self._scene_memory(scene)], axis=1)

        spread = (scene @ w["spread"]).reshape(rows, PATCHES, -1)
        known = np.concatenate([patches, self._patch_memory(patches), spread], axis=2)
        mixed = dense(known, w["mix"])
        mixed += w["mix_bias"]
        hints = dense(rectify(mixed), w["hint"]).reshape(rows, PATCHES, FRAMES_PER_ROW, -1)

        refined = dense(units, w["refine"])
        refined += dense(hints.swapaxes(1, 2).reshape(frames, UNITS, -1), w["refine_hint"])
        refined += w["refine_bias"]
        rectify(refined)
        trust = (w["trust"].T / 2) @ refined.reshape(frames * UNITS, -1).T
        trust += w["trust_bias"][:, None] / 2
        return sigmoid_of_twice(trust).reshape(-1, frames, UNITS), scene
