"""The inner loops of the cues: a gammatone filterbank, its cross-correlation, and the peaks."""

import math
from typing import Any

import numpy as np

from earpoint.util.arrays import Floats
from earpoint.util.jit import compiled
from earpoint.util.lanes import LANES

ORDER = 4
STEP_SAMPLES = 4
"""Products of complex band signals vary slowly, so they are taken only this often."""
STEPS_PER_PASS = 6
SILENT_POWER = 1e-24

BANK = np.dtype(
    [
        ("pole", np.float32, (2, LANES)),  # real or imaginary part, lane
        ("gain", np.float32, (LANES,)),
        ("memory", np.float32, (2, ORDER, 2, LANES)),  # ear, stage, part, lane
    ]
)
SAMPLE = np.dtype([("ears", np.float32, (2, 2, LANES))])  # ear, part, lane
LAG = np.dtype([("sums", np.float32, (4, LANES))])
"""The real and imaginary part of the cross-correlation, and each ear's energy."""

_LEFT, _RIGHT = 0, 1
_REAL, _IMAGINARY, _LEFT_ENERGY, _RIGHT_ENERGY = range(4)
# Memory this small is zeroed this often, so that silence never decays into slow denormal numbers.
_FLUSH_EVERY_SAMPLES = 32
_FILTER_FLOOR = 1e-15

# The peaks of a tone are all as high, and this much gives the tie to the one nearest zero.
_PENALTY_PER_LAG = 2e-5

_kernel = compiled(nogil=True, fastmath={"contract"}, error_model="numpy", _nrt=False)


@_kernel
def filter_bands(audio: Floats, bank: Any, signals: Any) -> None:
    """Fill a `SAMPLE` for each of (samples, 2), from complex one-pole filters in series."""
    for sample in range(len(audio)):
        for ear in range(2):
            value, memory = audio[sample, ear], bank.memory
            for lane in range(LANES):
                real, imaginary = value * bank.gain[lane], np.float32(0)
                cosine, sine = bank.pole[_REAL, lane], bank.pole[_IMAGINARY, lane]
                for stage in range(ORDER):
                    x, y = memory[ear, stage, _REAL, lane], memory[ear, stage, _IMAGINARY, lane]
                    real = real + cosine * x - sine * y
                    imaginary = imaginary + cosine * y + sine * x
                    memory[ear, stage, _REAL, lane] = real
                    memory[ear, stage, _IMAGINARY, lane] = imaginary
                signals[sample].ears[ear, _REAL, lane] = real
                signals[sample].ears[ear, _IMAGINARY, lane] = imaginary
        if sample % _FLUSH_EVERY_SAMPLES == 0:
            values = bank.memory.flat
            for index in range(bank.memory.size):
                values[index] = values[index] if abs(values[index]) > _FILTER_FLOOR else 0


@_kernel
def correlate(signals: Any, window: Floats, hop_samples: int, frames: Any) -> None:
    """Add to (frames, lags) of `LAG`. The lags are 4 * reach + 1, and a window starts at `reach`.

    At lag k the left ear is taken k / 2 samples early and the right one as much late. The window
    thus lies between the two, and swapping the ears mirrors every cue. It has a weight for each
    step, and a multiple of `STEPS_PER_PASS` of them.
    """
    for frame in range(len(frames)):
        for first in range(0, len(window), STEPS_PER_PASS):
            start, weights = frame * hop_samples + first * STEP_SAMPLES, window[first:]
            for lag in range(frames.shape[1]):
                lefts = signals[start + (frames.shape[1] - 1 - lag) // 2 :]
                rights = signals[start + lag // 2 :]
                sums = frames[frame, lag].sums
                for lane in range(LANES):
                    real = imaginary = left_energy = right_energy = np.float32(0)
                    for step in range(STEPS_PER_PASS):
                        left = lefts[step * STEP_SAMPLES].ears
                        right = rights[step * STEP_SAMPLES].ears
                        a, b = left[_LEFT, _REAL, lane], left[_LEFT, _IMAGINARY, lane]
                        c, d = right[_RIGHT, _REAL, lane], right[_RIGHT, _IMAGINARY, lane]
                        weight = weights[step]
                        real += weight * (a * c + b * d)
                        imaginary += weight * (b * c - a * d)
                        left_energy += weight * (a * a + b * b)
                        right_energy += weight * (c * c + d * d)
                    sums[_REAL, lane] += real
                    sums[_IMAGINARY, lane] += imaginary
                    sums[_LEFT_ENERGY, lane] += left_energy
                    sums[_RIGHT_ENERGY, lane] += right_energy


@_kernel
def find_peaks(sums: Floats, longest_lag: float, lags: Floats, coherences: Floats) -> None:
    """Fill (frames, bands) from (frames, lags, 4, bands); what is not defined stays as it is.

    A peak is taken to lie where the complex correlation's phase falls through zero. The phase is
    nearly straight between lags, so it places the peak far more finely than the heights would.
    """
    middle = sums.shape[1] // 2
    for frame in range(len(sums)):
        for band in range(lags.shape[1]):
            rows = sums[frame, :, :, band]
            if min(rows[middle, _LEFT_ENERGY], rows[middle, _RIGHT_ENERGY]) < SILENT_POWER:
                continue
            highest = best = before = 0.0
            for index in range(len(rows)):
                real, imaginary = float(rows[index, _REAL]), float(rows[index, _IMAGINARY])
                energies = float(rows[index, _LEFT_ENERGY]) * float(rows[index, _RIGHT_ENERGY])
                square = (real * real + imaginary * imaginary) / (energies + SILENT_POWER**3)
                if abs(index - middle) <= longest_lag:
                    highest = max(highest, square)
                if (
                    index
                    and imaginary <= 0 < rows[index - 1, _IMAGINARY]
                    and (max(square, before) > best * best)
                ):
                    rise = math.atan2(rows[index - 1, _IMAGINARY], rows[index - 1, _REAL])
                    share = rise / (rise + math.atan2(abs(imaginary), real))
                    lag = index - 1 + share - middle
                    height = math.sqrt(before + share * (square - before))
                    height -= _PENALTY_PER_LAG * abs(lag)
                    if height > best and abs(lag) <= longest_lag:
                        best, lags[frame, band] = height, lag
                before = square
            coherences[frame, band] = min(math.sqrt(highest), 1)
