"""The first network: which time-frequency units to believe. It is the same for every head."""

import numpy as np

from earpoint.methods.steered.features import EgoNoise
from earpoint.methods.steered.layers import (
    Memory,
    Weights,
    dense,
    part_of,
    rectify,
    sigmoid_of_twice,
)
from earpoint.methods.steered.layout import FRAMES_PER_HOP, PATCHES, UNITS, UNITS_PER_PATCH
from earpoint.util.arrays import Floats

SETTLING_HOPS = 3.0
"""The features' running means say little at first, so the network is told how young they are."""
_HOPS_IN_CACHE = 16
_UNITS_PER_HOP = FRAMES_PER_HOP * UNITS


class Weighting:
    """Looks at each unit, at its patch of 4 frames by 4 units, and at the whole spectrum."""

    def __init__(self, weights: Weights, ego: EgoNoise | None = None) -> None:
        self._weights = w = part_of(weights, "weighting")
        # max(x + b, 0) is max(x, -b) + b. The next layers add what b becomes, which saves a pass.
        bias = w["unit_bias"]
        self._unit_floor = -bias
        tiled = np.tile(bias.reshape(PATCHES, -1), FRAMES_PER_HOP)
        self._patch_bias = w["patch_bias"] + tiled @ w["patch"]
        if ego is not None:
            self._patch_bias += w["ego_bias"][: 1 + ego.varies].sum(axis=0)
        self._patch_memory = Memory(part_of(w, "patch_memory"), PATCHES)
        self._scene_memory = Memory(part_of(w, "scene_memory"), 1)
        self._hint, self._trust = w["hint"] / 2, w["trust"].T / 2
        by_unit = (bias @ w["trust"] + w["trust_bias"]).reshape(PATCHES, UNITS_PER_PATCH, -1) / 2
        self._hint_bias = np.tile(by_unit.mT, FRAMES_PER_HOP).reshape(PATCHES, -1)
        self._hops = 0

    def __call__(self, features: Floats) -> tuple[Floats, Floats]:
        """Turn (features, frames, units) into (6, frames, units) trust and a (hops, n) scene."""
        w = self._weights
        frames = features.shape[1]
        hops = frames // FRAMES_PER_HOP

        trust, patches = self._units(features)
        patches += self._patch_bias
        rectify(patches)

        scene = self._scene(patches)
        spread = (scene @ w["spread"]).reshape(hops, PATCHES, -1)
        known = np.concatenate([patches, self._patch_memory(patches), spread], axis=2)
        mixed = dense(known, w["mix"])
        mixed += w["mix_bias"]
        hints = dense(rectify(mixed), self._hint)
        hints += self._hint_bias

        # A patch's four units move as one number of 16 bytes, which is far faster.
        fours = hints.view(np.complex128).reshape(hops, PATCHES, -1, FRAMES_PER_HOP)
        trust += fours.transpose(2, 0, 3, 1).copy().view(np.float32).reshape(trust.shape)
        return sigmoid_of_twice(trust).reshape(-1, frames, UNITS), scene

    def _units(self, features: Floats) -> tuple[Floats, Floats]:
        """Return what each unit adds to its own trust, and each patch's sum of its units."""
        w, columns = self._weights, features.reshape(len(features), -1)
        hops = features.shape[1] // FRAMES_PER_HOP
        trust = np.empty((len(self._trust), columns.shape[1]), np.float32)
        patches = np.empty((hops, PATCHES, w["patch"].shape[1]), np.float32)
        for first in range(0, hops, _HOPS_IN_CACHE):
            out = patches[first : first + _HOPS_IN_CACHE]
            some = slice(first * _UNITS_PER_HOP, (first + len(out)) * _UNITS_PER_HOP)
            units = columns[:, some].T @ w["unit"][: len(features)]
            by_frame = units.reshape(-1, *self._unit_floor.shape)
            np.maximum(by_frame, self._unit_floor, out=by_frame)
            np.matmul(self._trust, units.T, out=trust[:, some])
            tiles = units.reshape(len(out), FRAMES_PER_HOP, PATCHES, -1).swapaxes(1, 2)
            rows = len(out) * PATCHES
            np.matmul(tiles.reshape(rows, -1), w["patch"], out=out.reshape(rows, -1))
        return trust, patches

    def _scene(self, patches: Floats) -> Floats:
        w, hops = self._weights, len(patches)
        scene = dense(patches, w["squeeze"]).reshape(hops, -1) @ w["scene"]
        scene += w["scene_bias"]
        if self._hops < 20 * SETTLING_HOPS:
            settling = np.exp(-(self._hops + np.arange(hops)) / SETTLING_HOPS)
            scene += settling[:, None] * w["settling_bias"]
        self._hops += hops
        rectify(scene)
        return np.concatenate([scene, self._scene_memory(scene)], axis=1)
