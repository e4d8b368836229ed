"""The shipped weights, and the few kinds of layer that the networks are made of."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TypeAlias

import numpy as np

from earpoint.arrays import Floats

Weights: TypeAlias = Mapping[str, Floats]

WEIGHTS_PATH = Path(__file__).with_name("data") / "weights.npz"


@cache
def shipped_weights() -> Weights:
    with np.load(WEIGHTS_PATH) as archive:
        return {name: archive[name].astype(np.float32) for name in archive.files}


def dense(values: Floats, matrix: Floats) -> Floats:
    """Multiply the last axis by a matrix, in one product however many axes come before it."""
    product: Floats = values.reshape(-1, values.shape[-1]) @ matrix
    return product.reshape(*values.shape[:-1], -1)


def rectify(values: Floats) -> Floats:
    """Zero the negative values in place. NumPy clips four times as fast as it takes a maximum."""
    return values.clip(0, np.inf, out=values)


def sigmoid(values: Floats) -> Floats:
    """Apply the logistic function in place."""
    values *= 0.5
    np.tanh(values, out=values)
    values *= 0.5
    values += 0.5
    return values


class Memory:
    """A gated running mean over rows.

    The gate looks only at the input, so every matrix product covers all rows at once and the loop
    over time is two operations long.
    """

    def __init__(self, weights: Weights, name: str) -> None:
        self._gate, self._bias, self._value = (
            weights[f"{name}.{part}"] for part in ("gate", "gate_bias", "value")
        )
        self._state: Floats = np.zeros(1, np.float32)

    def __call__(self, inputs: Floats, retained: Floats | None = None) -> Floats:
        """`retained` is the share of the past that survives into each row, gates aside."""
        gates = dense(inputs, self._gate)
        gates += self._bias
        sigmoid(gates)
        states = dense(inputs, self._value)
        states *= gates
        keeps, state = np.subtract(1, gates, out=gates), self._state
        if retained is not None:
            keeps *= retained[:, None, None]
        for keep, fresh in zip(keeps, states, strict=True):
            keep *= state
            fresh += keep
            state = fresh
        self._state = state.copy()
        return states
