"""The loops of the normalizer and of naive Bayes, for which NumPy would need many passes."""

import math

from earpoint.util.arrays import Floats, Integers
from earpoint.util.jit import compiled

_SILENT_POWER = 1e-20
_SILENT_STATE = 1e-100


@compiled(nogil=True, error_model="numpy")
def normalize(audio: Floats, bandpass: Floats, decay: float, state: Floats, rms: Floats) -> None:
    """Band-pass (samples, 2) in place, and divide it by its running RMS, which fills `rms`.

    `bandpass` is a numerator and a denominator. A row of `state` holds an ear's filter memory and
    a zero. The last holds the running power, and the weight of what has been heard, so that the
    start is not too loud.
    """
    b, a = bandpass[0], bandpass[1]
    power, weight = state[2, 0], state[2, 1]
    for sample in range(len(audio)):
        for ear in range(2):
            x = audio[sample, ear]
            y = audio[sample, ear] = b[0] * x + state[ear, 0]
            for tap in range(1, len(b)):
                state[ear, tap - 1] = state[ear, tap] + b[tap] * x - a[tap] * y
            # Left alone, silence would take the filter into slow denormal numbers.
            if abs(y) < _SILENT_STATE and abs(state[ear, 0]) < _SILENT_STATE and x == 0:
                state[ear] = 0
        left, right = audio[sample, 0], audio[sample, 1]
        power = decay * power + ((left * left + right * right) / 2 + _SILENT_POWER)
        weight = decay * weight + 1
        level = rms[sample] = math.sqrt(power / weight)
        audio[sample, 0], audio[sample, 1] = left / level, right / level
    state[2, 0], state[2, 1] = power, weight


@compiled(nogil=True)
def find_cells(values: Floats, part_of_row: Integers, edges: Floats, cells: Integers) -> None:
    """Give each of (patterns, rows, histograms) its place among all the histograms' bins.

    `edges` is (parts, histograms, bins - 1). Counting them is quicker than a binary search.
    """
    _, histograms, inner = edges.shape
    for pattern in range(len(values)):
        for row, part in enumerate(part_of_row):
            for histogram in range(histograms):
                value, own = values[pattern, row, histogram], edges[part, histogram]
                below = 0
                for edge in range(inner):
                    below += own[edge] < value
                cells[pattern, row, histogram] = (part * histograms + histogram) * (
                    inner + 1
                ) + below
