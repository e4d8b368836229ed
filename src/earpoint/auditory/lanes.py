"""How the kernel's coefficients and memory lie in storage, in banks of `LANES` bands."""

import enum

import numpy as np

from earpoint.util.lanes import LANES

TILE_SAMPLES = 7
"""Each stage takes this many samples at a time, so that its memory stays in registers."""

DELAY_SLOTS = 64
"""Enough for a tile and the olives' delays at the highest sample rate."""


class Stages(enum.IntFlag):
    """The stages that one run of the kernel chains."""

    COCHLEA = 1
    HAIR_CELLS = 2
    LSO = 4
    MSO = 8
    OLIVES = LSO | MSO


_TILE = (TILE_SAMPLES, 2, LANES)  # sample, ear or olive, lane
_SECTION = (3, LANES)  # b1 / b0, a1, a2

BANK = np.dtype(
    [
        ("signal", float, _TILE),
        ("path", float, _TILE),
        ("delayed", float, _TILE),
        ("lateralization", float, _TILE),
        ("total", float, (2, LANES)),
        ("linear_gammatone", float, _SECTION),
        ("linear_lowpass", float, _SECTION),
        ("linear_gain", float, (LANES,)),
        ("nonlinear_gammatone", float, _SECTION),
        ("nonlinear_gammatone_gain", float, (LANES,)),
        ("stick_gain", float, (LANES,)),
        ("stick_compressed_gain", float, (LANES,)),
        ("nonlinear_lowpass", float, _SECTION),
        ("nonlinear_gain", float, (LANES,)),
        ("hair_lowpass", float, _SECTION),
        ("hair_gain", float, (LANES,)),
        ("mso_lowpass_pole", float, _SECTION),
        ("mso_lowpass_pair", float, _SECTION),
        ("mso_gain", float, (LANES,)),
        ("lso_input_decay", float, (LANES,)),
        ("lso_decay", float, (LANES,)),
        ("mso_decay", float, (LANES,)),
        ("filter_memory", float, (23, 2, 2, LANES)),  # section, ear, delay element, lane
        ("average_memory", float, (2, 2, 2, LANES)),  # olive, ear, values or weights, lane
        ("history", float, (2, DELAY_SLOTS, 2, LANES)),  # olive, slot, ear, lane
    ],
    align=True,
)
