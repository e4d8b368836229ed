"""The shipped weights, and the few kinds of layer that the networks are made of."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TypeAlias

import numpy as np

from earpoint.methods.contract import Grid
from earpoint.util.arrays import Floats

Weights: TypeAlias = Mapping[str, Floats]

WEIGHTS_PATH = Path(__file__).with_name("data") / "weights.npz"
_NARROW = 64


@cache
def shipped_weights() -> Weights:
    with np.load(WEIGHTS_PATH) as archive:
        return {name: archive[name].astype(np.float32) for name in archive.files}


def dense(values: Floats, matrix: Floats) -> Floats:
    """Multiply the last axis by a matrix, in one product however many axes come before it."""
    product: Floats = values.reshape(-1, values.shape[-1]) @ matrix
    return product.reshape(*values.shape[:-1], matrix.shape[1])


def rectify(values: Floats) -> Floats:
    """Zero the negative values in place. NumPy clips four times as fast as it takes a maximum."""
    return values.clip(0, np.inf, out=values)


def sigmoid_of_twice(halves: Floats) -> Floats:
    """Apply the logistic function in place, to values that the weights before have halved."""
    np.tanh(halves, out=halves)
    halves *= 0.5
    halves += 0.5
    return halves


def part_of(weights: Weights, name: str) -> Weights:
    """Return one part's weights, by their names within it."""
    prefix = f"{name}."
    return {
        key.removeprefix(prefix): each for key, each in weights.items() if key.startswith(prefix)
    }


def for_grid(weights: Weights, grid: Grid) -> Weights:
    """Return the weights that meet a table. Frontal ones have their own, as they need no sides."""
    return part_of(weights, "front" if grid.mirrored else "circle")


class Memory:
    """A gated running mean over hops, at each of a number of places.

    The gate looks only at the input, so every matrix product covers all hops at once and the loop
    over time is two operations long.
    """

    def __init__(self, weights: Weights, places: int) -> None:
        self._gate, self._value = weights["gate"] / 2, weights["value"]
        # NumPy adds one long vector much faster than it broadcasts a short one.
        self._bias = np.tile(weights["gate_bias"] / 2, places)
        self._state: Floats = np.zeros_like(self._bias)

    def __call__(self, inputs: Floats, retained: Floats | None = None) -> Floats:
        """`retained` is the share of the past that survives into each hop, gates aside."""
        gates = dense(inputs, self._gate).reshape(len(inputs), -1)
        gates += self._bias
        sigmoid_of_twice(gates)
        states = dense(inputs, self._value)
        hops = states.reshape(gates.shape)
        hops *= gates
        keeps = np.subtract(1, gates, out=gates)
        if retained is not None:
            keeps *= retained[:, None]
        hops[0] += keeps[0] * self._state
        if len(hops) > 1:
            (_carry_by_doubling if hops.shape[1] <= _NARROW else _carry_hop_by_hop)(keeps, hops)
        self._state = hops[-1].copy()
        return states


def _carry_hop_by_hop(keeps: Floats, hops: Floats) -> None:
    """Add to each hop, in place, its share of the one before."""
    state = hops[0]
    for keep, fresh in zip(keeps[1:], hops[1:], strict=True):
        keep *= state
        fresh += keep
        state = fresh


def _carry_by_doubling(keeps: Floats, hops: Floats) -> None:
    """Do the same with more arithmetic and fewer calls, which wins where the state is narrow."""
    reach = 1
    while reach < len(hops):
        hops[reach:] += keeps[reach:] * hops[:-reach]
        keeps[reach:] = keeps[reach:] * keeps[:-reach]
        reach *= 2
