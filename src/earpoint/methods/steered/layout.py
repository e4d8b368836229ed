"""How the method divides time, frequency and azimuth. The shipped weights depend on all of it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from earpoint.angles import fold_deg, mirror_deg, wrap_deg
from earpoint.methods.contract import Framing, Grid
from earpoint.util.arrays import Floats, Integers

SAMPLE_RATE_HZ = 16_000
FRAME_SAMPLES = 512
FRAME_STEP_SAMPLES = 256
FREQUENCIES_HZ = np.fft.rfftfreq(FRAME_SAMPLES, 1 / SAMPLE_RATE_HZ)
FADE_IN_SAMPLES = 32

# A hop's evidence sums four frames of the spectrum, and describes the moment at which it starts.
FRAMES_PER_HOP = 4
HOP_SAMPLES = FRAMES_PER_HOP * FRAME_STEP_SAMPLES
FRAMING = Framing(
    SAMPLE_RATE_HZ, HOP_SAMPLES, lag_s=HOP_SAMPLES / SAMPLE_RATE_HZ, hops_per_call=128
)

# Bins are pooled into units: singly up to 1.3 kHz, where harmonics matter, then in runs that each
# double the width.
# Bins 0 and 1 are left out, because they alone hold a DC offset.
UNIT_RUNS = ((2, 42, 1), (42, 98, 2), (98, 178, 4), (178, 242, 8))  # first bin, end bin, width
UNITS = sum((end - first) // width for first, end, width in UNIT_RUNS)
UNITS_PER_PATCH = 4
PATCHES = UNITS // UNITS_PER_PATCH
BANDS = 12

STEP_DEG = 5.0
FRONT = Grid(np.arange(-90.0, 91.0, STEP_DEG), mirrored=True)
CIRCLE = Grid(np.arange(-175.0, 181.0, STEP_DEG), mirrored=False)


def pool_bins(bins: NDArray[Any]) -> NDArray[Any]:
    """Sum (..., bins) into (..., units)."""
    runs, rest = [], bins[..., UNIT_RUNS[0][0] : UNIT_RUNS[-1][1]]
    for first, end, width in UNIT_RUNS:
        units = (end - first) // width
        runs.append(rest[..., :units])
        rest = rest[..., units::2] + rest[..., units + 1 :: 2]
    return np.concatenate(runs, axis=-1)


BINS_PER_UNIT: Floats = pool_bins(np.ones(len(FREQUENCIES_HZ), np.float32))
UNIT_FREQUENCIES_HZ: Floats = pool_bins(FREQUENCIES_HZ) / BINS_PER_UNIT


def neighbours(grid: Grid, reach: int) -> Integers:
    """Return, for each direction: itself, those `reach` steps towards each ear, and its twin."""
    azimuths_deg = grid.azimuths_deg
    leftwards_deg = np.where(np.abs(azimuths_deg) > 90, -reach * STEP_DEG, reach * STEP_DEG)
    around_deg = wrap_deg(azimuths_deg[:, None] + np.outer(leftwards_deg, [0, 1, -1]))
    around_deg = np.column_stack([around_deg, mirror_deg(azimuths_deg)])
    if grid.mirrored:
        around_deg = fold_deg(around_deg)
    index: Integers = np.searchsorted(azimuths_deg, around_deg)
    return index
