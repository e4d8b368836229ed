"""The model's inner loops. Each stage advances one bank of `lanes.BANK` by one sample.

Everything that `run_stages` inlines stays in this file, because numba's cache watches no other.
"""

import math
from typing import Any, cast

import numba
import numpy as np

from earpoint.auditory.lanes import DELAY_SLOTS, LANES, Stages
from earpoint.util.arrays import Floats
from earpoint.util.jit import Function, compiled

_OPTIONS: dict[str, Any] = {
    "fastmath": {"contract", "nnan", "nsz"},
    "error_model": "numpy",
    "_nrt": False,
}
_COCHLEA, _HAIR_CELLS, _OLIVES = (int(stage) for stage in Stages)
_LEFT, _RIGHT = 0, 1
_LSO, _MSO = 0, 1
# Where each cascade's sections start in `filter_memory`.
_LINEAR, _LINEAR_LOW, _BEFORE_STICK, _AFTER_STICK, _STICK_LOW = 0, 2, 6, 9, 12
_HAIR, _MSO_POLE, _MSO_PAIR, _LSO_INPUT = 15, 20, 21, 22

FIR_STRIDE = 8
"""How many taps each pass over the output applies."""

_EPSILON = 2.0**-126
_LSO_COMPRESSION = 0.24
_LSO_GAIN = 100.0

# Memory this small is zeroed this often, so that silence never decays into slow denormal numbers.
# The averages hold sixth powers of the filters' values.
_FLUSH_EVERY_SAMPLES = 64
_FILTER_FLOOR = 1e-30
_AVERAGE_FLOOR = 1e-250


_kernel = compiled(nogil=True, **_OPTIONS)


def _inlined(function: Function) -> Function:
    options: dict[str, Any] = {
        "forceinline": True,
        "no_cpython_wrapper": True,
        "no_cfunc_wrapper": True,
    }
    return cast(Function, numba.njit(**options, **_OPTIONS)(function))


@_inlined
def _exp(x: float) -> Any:
    """Return e^x for |x| < 700, to 1e-8. A call to the C library would stop vectorization."""
    octaves = np.floor(x * (1 / math.log(2)) + 0.5)
    r = x - octaves * math.log(2)
    tail = 1 / 24 + r * (1 / 120 + r * (1 / 720 + r * (1 / 5040)))
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * tail)))
    return series * np.int64((np.int32(octaves) + 1023) << 52).view(np.float64)


@_inlined
def _log(x: float) -> Any:
    """Return ln x for x > 0, to 1e-9, from the exponent's bits and a series in the rest."""
    bits = np.float64(x).view(np.int64)
    octaves = (bits - 0x3FE6A09E667F3BCD) >> 52  # These are the bits of sqrt(1/2).
    rest = np.int64(bits - (octaves << 52)).view(np.float64)
    s = (rest - 1) / (rest + 1)
    z = s * s
    series = s * (2 + z * (2 / 3 + z * (2 / 5 + z * (2 / 7 + z * (2 / 9)))))
    return series + np.int32(octaves) * math.log(2)


@_inlined
def _cascade(x: Any, biquad: Any, bank: Any, first: int, count: int, ear: int, lane: int) -> Any:
    """Pass one sample through `count` copies of a biquad, in transposed direct form II."""
    b0, b1, b2 = biquad[0, lane], biquad[1, lane], biquad[2, lane]
    a1, a2 = biquad[3, lane], biquad[4, lane]
    memory = bank.filter_memory
    for section in range(first, first + count):
        y = b0 * x + memory[section, ear, 0, lane]
        memory[section, ear, 0, lane] = b1 * x + memory[section, ear, 1, lane] - a1 * y
        memory[section, ear, 1, lane] = b2 * x - a2 * y
        x = y
    return x


@_inlined
def _weighted_average(x: Any, weight: Any, decay: Any, sums: Any, lane: int) -> Any:
    """Advance W{x; weight}, an exponential average in which samples count by weight squared."""
    share = (1 - decay) * weight * weight
    sums[0, lane] = decay * sums[0, lane] + share * x
    sums[1, lane] = decay * sums[1, lane] + share
    return sums[0, lane] / (sums[1, lane] + _EPSILON)


@_inlined
def _cochlea(bank: Any, ear: int) -> None:
    for lane in range(LANES):
        stapes = bank.signal[ear, lane]
        linear = bank.linear_gain[lane] * stapes
        linear = _cascade(linear, bank.linear_gammatone, bank, _LINEAR, 2, ear, lane)
        linear = _cascade(linear, bank.linear_lowpass, bank, _LINEAR_LOW, 4, ear, lane)
        x = _cascade(stapes, bank.nonlinear_gammatone, bank, _BEFORE_STICK, 3, ear, lane)
        compressed = bank.stick_compressed_gain[lane] * math.sqrt(math.sqrt(abs(x)))
        x = math.copysign(min(bank.stick_gain[lane] * abs(x), compressed), x)
        x = _cascade(x, bank.nonlinear_gammatone, bank, _AFTER_STICK, 3, ear, lane)
        x = _cascade(x, bank.nonlinear_lowpass, bank, _STICK_LOW, 3, ear, lane)
        bank.signal[ear, lane] = linear + x


@_inlined
def _hair_cells(bank: Any, ear: int) -> None:
    for lane in range(LANES):
        rectified = max(bank.signal[ear, lane], 0.0)
        bank.signal[ear, lane] = _cascade(rectified, bank.hair_lowpass, bank, _HAIR, 5, ear, lane)


@_inlined
def _olive_inputs(bank: Any, ear: int, now: int) -> None:
    """Put this sample's c (LSO) and u (MSO) into their delay lines."""
    for lane in range(LANES):
        p = bank.signal[ear, lane]
        compressed = _exp(_LSO_COMPRESSION * _log(max(p, _FILTER_FLOOR))) * (p > _FILTER_FLOOR)
        c = bank.filter_memory[_LSO_INPUT, ear, 0, lane]
        c = compressed + bank.lso_input_decay[lane] * (c - compressed)
        bank.filter_memory[_LSO_INPUT, ear, 0, lane] = c
        bank.lso_history[now, ear, lane] = c
        u = _cascade(p, bank.mso_lowpass_pole, bank, _MSO_POLE, 1, ear, lane)
        u = _cascade(u, bank.mso_lowpass_pair, bank, _MSO_PAIR, 1, ear, lane)
        bank.mso_history[now, ear, lane] = u


@_inlined
def _lso_side(bank: Any, own: Any, other_delayed: Any, ear: int, lane: int) -> Any:
    falling = _exp(-2 * min(max(_LSO_GAIN * (own - other_delayed), 0.0), 30.0))
    tanh = (1 - falling) / (1 + falling)
    return _weighted_average(tanh, own, bank.lso_decay[lane], bank.average_memory[_LSO, ear], lane)


@_inlined
def _lso(bank: Any, now: int, then: int) -> None:
    c = bank.lso_history
    for lane in range(LANES):
        left = _lso_side(bank, c[now, _LEFT, lane], c[then, _RIGHT, lane], _LEFT, lane)
        right = _lso_side(bank, c[now, _RIGHT, lane], c[then, _LEFT, lane], _RIGHT, lane)
        bank.lateralization[_LSO, lane] = right - left


@_inlined
def _mso(bank: Any, now: int, then: int) -> None:
    u, sums = bank.mso_history, bank.average_memory
    for lane in range(LANES):
        q_left = u[then, _LEFT, lane] * (u[then, _RIGHT, lane] - u[now, _RIGHT, lane])
        q_right = u[then, _RIGHT, lane] * (u[then, _LEFT, lane] - u[now, _LEFT, lane])
        both = 1.0 if min(q_left, q_right) > 0 else 0.0
        q_left, q_right, decay = q_left * both, q_right * both, bank.mso_decay[lane]
        left = _weighted_average(q_left, q_left, decay, sums[_MSO, _LEFT], lane)
        right = _weighted_average(q_right, q_right, decay, sums[_MSO, _RIGHT], lane)
        bank.lateralization[_MSO, lane] = (left - right) / max(left, right, _AVERAGE_FLOOR)


@_inlined
def _flush(memory: Any, floor: float) -> None:
    values = memory.flat
    for index in range(memory.size):
        values[index] = values[index] if abs(values[index]) > floor else 0.0


@_inlined
def _store(rows: Any, target: Any, sample: int, first_band: int) -> None:
    bands = min(LANES, target.shape[2] - first_band)
    for row in range(2):
        line = target[sample, row, first_band:]
        for lane in range(LANES):
            if lane < bands:  # A fixed count with a mask runs faster than a variable count.
                line[lane] = rows[row, lane]


@_kernel
def run_stages(
    banks: Any,
    stages: int,
    clock: int,
    delays: tuple[int, int],
    source: Floats,
    signals: Floats,
    lateralization: Floats,
) -> None:
    """Chain the chosen stages, sample by sample, so that nothing between them leaves the cache.

    `clock` counts the samples before this call, and `delays` are the LSO's and MSO's in samples.
    `source` is (samples, 2, bands), or (samples, 2, 1) to feed all bands alike. The last
    one-ear stage fills `signals` unless that is empty; the olives fill `lateralization`.
    """
    for index in range(len(banks)):
        bank, first_band = banks[index], index * LANES
        for sample in range(len(source)):
            time = clock + sample
            now = time % DELAY_SLOTS
            for ear in range(2):
                if source.shape[2] == 1:
                    shared = source[sample, ear, 0]
                    for lane in range(LANES):
                        bank.signal[ear, lane] = shared
                else:
                    for lane in range(min(LANES, source.shape[2] - first_band)):
                        bank.signal[ear, lane] = source[sample, ear, first_band + lane]
                if stages & _COCHLEA:
                    _cochlea(bank, ear)
                if stages & _HAIR_CELLS:
                    _hair_cells(bank, ear)
                if stages & _OLIVES:
                    _olive_inputs(bank, ear, now)
            if len(signals):
                _store(bank.signal, signals, sample, first_band)
            if stages & _OLIVES:
                _lso(bank, now, (time - delays[_LSO]) % DELAY_SLOTS)
                _mso(bank, now, (time - delays[_MSO]) % DELAY_SLOTS)
                _store(bank.lateralization, lateralization, sample, first_band)
            if time % _FLUSH_EVERY_SAMPLES == 0:
                _flush(bank.filter_memory, _FILTER_FLOOR)
                _flush(bank.average_memory, _AVERAGE_FLOOR)


@_kernel
def add_fir(reversed_taps: Floats, padded: Floats, output: Floats) -> None:
    """Add a FIR's response to `output`; `padded` starts with len(taps) - 1 earlier samples.

    Unlike an FFT, this leaves silence exactly silent, and rounds alike however input is split.
    The number of taps is a multiple of `FIR_STRIDE`.
    """
    for start in range(0, len(output), 1024):
        tile = output[start : start + 1024]
        for first in range(0, len(reversed_taps), FIR_STRIDE):
            taps, window = reversed_taps[first:], padded[start + first :]
            for sample in range(len(tile)):
                total = tile[sample]
                for tap in range(FIR_STRIDE):
                    total += taps[tap] * window[sample + tap]
                tile[sample] = total
