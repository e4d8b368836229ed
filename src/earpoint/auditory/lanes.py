"""How the kernel's coefficients and memory lie in storage.

A bank is one record that holds a fixed number of bands for both ears. Its shapes are known at
compile time, so the compiler can prove that rows never overlap, and runs bands as vector lanes.
"""

import enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earpoint.util.arrays import Floats

LANES = 32
DELAY_SLOTS = 64
"""Enough for the olives' delays at the highest sample rate."""


class Stages(enum.IntFlag):
    """The stages that one run of the kernel chains."""

    COCHLEA = 1
    HAIR_CELLS = 2
    OLIVES = 4


_CACHE_LINE_BYTES = 64
_BIQUAD = (5, LANES)  # b0, b1, b2, a1, a2

BANK = np.dtype(
    [
        ("signal", float, (2, LANES)),  # ear, lane
        ("lateralization", float, (2, LANES)),  # olive, lane
        ("linear_gain", float, (LANES,)),
        ("linear_gammatone", float, _BIQUAD),
        ("linear_lowpass", float, _BIQUAD),
        ("stick_gain", float, (LANES,)),
        ("stick_compressed_gain", float, (LANES,)),
        ("nonlinear_gammatone", float, _BIQUAD),
        ("nonlinear_lowpass", float, _BIQUAD),
        ("hair_lowpass", float, _BIQUAD),
        ("mso_lowpass_pole", float, _BIQUAD),
        ("mso_lowpass_pair", float, _BIQUAD),
        ("lso_input_decay", float, (LANES,)),
        ("lso_decay", float, (LANES,)),
        ("mso_decay", float, (LANES,)),
        ("filter_memory", float, (23, 2, 2, LANES)),  # section, ear, delay element, lane
        ("average_memory", float, (2, 2, 2, LANES)),  # olive, ear, values or weights, lane
        ("lso_history", float, (DELAY_SLOTS, 2, LANES)),
        ("mso_history", float, (DELAY_SLOTS, 2, LANES)),
    ],
    align=True,
)


def new_banks(bands: int, coefficients: dict[str, Floats]) -> NDArray[Any]:
    """Return banks at rest. Each coefficient's last axis is the band, or has length 1."""
    count = -(-bands // LANES)
    storage = np.zeros(count * BANK.itemsize + _CACHE_LINE_BYTES, np.uint8)
    # A vector that straddles two cache lines costs two loads.
    start = -storage.ctypes.data % _CACHE_LINE_BYTES
    banks = storage[start : start + count * BANK.itemsize].view(BANK)
    band_of_lane = np.arange(count * LANES).reshape(count, LANES)
    for name, values in coefficients.items():
        banks[name] = np.moveaxis(np.take(values, band_of_lane, axis=-1, mode="clip"), -2, 0)
    return banks
