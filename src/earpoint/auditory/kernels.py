"""The model's inner loops. Each stage advances one bank of `lanes.BANK` by one tile of samples.

Everything that `run_stages` inlines stays in this file, because numba's cache watches no other.
"""

import math
from typing import Any, cast

import numba
import numpy as np

from earpoint.auditory.lanes import TILE_SAMPLES, Stages
from earpoint.util.arrays import Floats
from earpoint.util.jit import Function, compiled
from earpoint.util.lanes import LANES

_OPTIONS: dict[str, Any] = {
    "fastmath": {"contract", "nnan", "nsz"},
    "error_model": "numpy",
    "_nrt": False,
}
_COCHLEA, _HAIR_CELLS, _RUN_LSO, _RUN_MSO = (int(stage) for stage in Stages)
_LEFT, _RIGHT = 0, 1
_LSO, _MSO = 0, 1
# Where each cascade's sections start in `filter_memory`.
_LINEAR, _LINEAR_LOW, _BEFORE_STICK, _AFTER_STICK, _STICK_LOW = 0, 2, 6, 9, 12
_HAIR, _MSO_POLE, _MSO_PAIR, _LSO_INPUT = 15, 20, 21, 22

_VECTOR = 8
FIR_STRIDE = 13 * _VECTOR
"""A FIR's length is a multiple of this. The ear's 513 and 1,025 taps need little padding to it."""
FIR_TILE_SAMPLES = 1152

_EPSILON = 2.0**-126
_LSO_COMPRESSION = 0.24
_LSO_GAIN = 100.0

# Memory this small is zeroed this often, so that silence never decays into slow denormal numbers.
# The averages hold sixth powers of the filters' values.
_FLUSH_EVERY_TILES = 32
_FILTER_FLOOR = 1e-30
_AVERAGE_FLOOR = 1e-250
_TINY = 1e-300
# Adding this rounds to a whole number, and leaves that in the lowest bits as a biased exponent.
_ROUNDER = 1.5 * 2**52 + 1023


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
    rounded = x * (1 / math.log(2)) + _ROUNDER
    r = x - (rounded - _ROUNDER) * math.log(2)
    tail = 1 / 24 + r * (1 / 120 + r * (1 / 720 + r * (1 / 5040)))
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * tail)))
    return series * np.int64(np.float64(rounded).view(np.int64) << 52).view(np.float64)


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
def _gammatone(tile: Any, taps: Any, memory: Any, ear: int, lane: int) -> None:
    """Filter a tile in place, in direct form II. Like the next two, it leaves out its gain."""
    zero, a1, a2 = taps[0, lane], taps[1, lane], taps[2, lane]
    last, before = memory[ear, 0, lane], memory[ear, 1, lane]
    for sample in range(TILE_SAMPLES):
        now = tile[sample, ear, lane] - a2 * before - a1 * last
        tile[sample, ear, lane] = now + zero * last
        last, before = now, last
    memory[ear, 0, lane], memory[ear, 1, lane] = last, before


@_inlined
def _two_poles(tile: Any, taps: Any, memory: Any, ear: int, lane: int) -> None:
    """A second-order Butterworth low-pass, whose numerator is always 1, 2, 1."""
    a1, a2 = taps[1, lane], taps[2, lane]
    last, before = memory[ear, 0, lane], memory[ear, 1, lane]
    for sample in range(TILE_SAMPLES):
        now = tile[sample, ear, lane] - a2 * before - a1 * last
        tile[sample, ear, lane] = (now + last) + (last + before)
        last, before = now, last
    memory[ear, 0, lane], memory[ear, 1, lane] = last, before


@_inlined
def _one_pole(tile: Any, taps: Any, memory: Any, ear: int, lane: int) -> None:
    """A first-order Butterworth low-pass, whose numerator is always 1, 1."""
    a1, last = taps[1, lane], memory[ear, 0, lane]
    for sample in range(TILE_SAMPLES):
        now = tile[sample, ear, lane] - a1 * last
        tile[sample, ear, lane] = now + last
        last = now
    memory[ear, 0, lane] = last


@_inlined
def _cochlea(bank: Any, ear: int) -> None:
    """The linear path runs in `signal` and the other in `path`. Each loop fits the registers."""
    signal, path, memory = bank.signal, bank.path, bank.filter_memory
    for lane in range(LANES):
        for sample in range(TILE_SAMPLES):
            path[sample, ear, lane] = signal[sample, ear, lane]
        for section in range(_BEFORE_STICK, _AFTER_STICK):
            _gammatone(path, bank.nonlinear_gammatone, memory[section], ear, lane)
    for lane in range(LANES):
        for sample in range(TILE_SAMPLES):
            x = bank.nonlinear_gammatone_gain[lane] * path[sample, ear, lane]
            compressed = bank.stick_compressed_gain[lane] * math.sqrt(math.sqrt(abs(x)))
            size = min(bank.stick_gain[lane] * abs(x), compressed)
            path[sample, ear, lane] = math.copysign(size, x)
        # The square roots have a unit to themselves, so these cost no time beside them.
        for section in range(_LINEAR, _LINEAR_LOW):
            _gammatone(signal, bank.linear_gammatone, memory[section], ear, lane)
        for section in range(_LINEAR_LOW, _BEFORE_STICK):
            _two_poles(signal, bank.linear_lowpass, memory[section], ear, lane)
    for lane in range(LANES):
        for section in range(_AFTER_STICK, _STICK_LOW):
            _gammatone(path, bank.nonlinear_gammatone, memory[section], ear, lane)
        for section in range(_STICK_LOW, _HAIR):
            _two_poles(path, bank.nonlinear_lowpass, memory[section], ear, lane)
        for sample in range(TILE_SAMPLES):
            linear = bank.linear_gain[lane] * signal[sample, ear, lane]
            signal[sample, ear, lane] = linear + bank.nonlinear_gain[lane] * path[sample, ear, lane]


@_inlined
def _hair_cells(bank: Any, ear: int) -> None:
    signal = bank.signal
    for lane in range(LANES):
        for sample in range(TILE_SAMPLES):
            signal[sample, ear, lane] = max(signal[sample, ear, lane], 0.0)
        for section in range(_HAIR, _MSO_POLE):
            _one_pole(signal, bank.hair_lowpass, bank.filter_memory[section], ear, lane)
        for sample in range(TILE_SAMPLES):
            signal[sample, ear, lane] *= bank.hair_gain[lane]


@_inlined
def _delay(bank: Any, olive: int, clock: int, delay: int) -> None:
    """Fill `delayed` from `path`, through a ring that is no longer than the delay."""
    path, delayed, ring = bank.path.flat, bank.delayed.flat, bank.history[olive].flat
    row = 2 * LANES
    done, slot = 0, clock % delay * row
    while done < bank.path.size:
        run = min(bank.path.size - done, delay * row - slot)
        for index in range(run):
            delayed[done + index] = ring[slot + index]
            ring[slot + index] = path[done + index]
        done, slot = done + run, 0


@_inlined
def _lso_inputs(bank: Any) -> None:
    """Put c into `path`."""
    p, c = bank.signal.flat, bank.path.flat
    for index in range(bank.signal.size):
        c[index] = _log(max(p[index], _FILTER_FLOOR))
    for index in range(bank.signal.size):
        c[index] = _exp(_LSO_COMPRESSION * c[index]) * (p[index] > _FILTER_FLOOR)
    for ear in range(2):
        for lane in range(LANES):
            smoothed = bank.filter_memory[_LSO_INPUT, ear, 0, lane]
            for sample in range(TILE_SAMPLES):
                compressed = bank.path[sample, ear, lane]
                smoothed = compressed + bank.lso_input_decay[lane] * (smoothed - compressed)
                bank.path[sample, ear, lane] = smoothed
            bank.filter_memory[_LSO_INPUT, ear, 0, lane] = smoothed


@_inlined
def _weighted_average(x: Any, weight: Any, decay: Any, sums: Any, lane: int) -> tuple[Any, Any]:
    """Advance W{x; weight}, and return it as a fraction so that both sides share one division."""
    share = (1 - decay) * weight * weight
    sums[0, lane] = decay * sums[0, lane] + share * x
    sums[1, lane] = decay * sums[1, lane] + share
    return sums[0, lane], sums[1, lane] + _EPSILON


@_inlined
def _lso(bank: Any) -> None:
    c, sums = bank.path, bank.average_memory
    # Each side's excitation takes the place of the other side's delayed input.
    for sample in range(TILE_SAMPLES):
        for lane in range(LANES):
            for ear in range(2):
                lead = _LSO_GAIN * (c[sample, ear, lane] - bank.delayed[sample, 1 - ear, lane])
                falling = _exp(-2 * min(max(lead, 0.0), 30.0))
                bank.delayed[sample, 1 - ear, lane] = (1 - falling) / (1 + falling)
    for lane in range(LANES):
        e, decay = bank.delayed, bank.lso_decay[lane]
        for sample in range(TILE_SAMPLES):
            left, left_weight = _weighted_average(
                e[sample, _RIGHT, lane], c[sample, _LEFT, lane], decay, sums[_LSO, _LEFT], lane
            )
            right, right_weight = _weighted_average(
                e[sample, _LEFT, lane], c[sample, _RIGHT, lane], decay, sums[_LSO, _RIGHT], lane
            )
            difference = right * left_weight - left * right_weight
            bank.lateralization[sample, _LSO, lane] = difference / (left_weight * right_weight)


@_inlined
def _mso_input(bank: Any, ear: int) -> None:
    """Put u into `path`."""
    path, memory = bank.path, bank.filter_memory
    for lane in range(LANES):
        for sample in range(TILE_SAMPLES):
            path[sample, ear, lane] = bank.signal[sample, ear, lane] * bank.mso_gain[lane]
        _one_pole(path, bank.mso_lowpass_pole, memory[_MSO_POLE], ear, lane)
        _two_poles(path, bank.mso_lowpass_pair, memory[_MSO_PAIR], ear, lane)


@_inlined
def _mso(bank: Any) -> None:
    sums = bank.average_memory
    for sample in range(TILE_SAMPLES):
        now, then = bank.path[sample], bank.delayed[sample]
        for lane in range(LANES):
            q_left = then[_LEFT, lane] * (then[_RIGHT, lane] - now[_RIGHT, lane])
            q_right = then[_RIGHT, lane] * (then[_LEFT, lane] - now[_LEFT, lane])
            both = 1.0 if min(q_left, q_right) > 0 else 0.0
            q_left, q_right, decay = q_left * both, q_right * both, bank.mso_decay[lane]
            left, left_weight = _weighted_average(q_left, q_left, decay, sums[_MSO, _LEFT], lane)
            right, right_weight = _weighted_average(
                q_right, q_right, decay, sums[_MSO, _RIGHT], lane
            )
            left, right = left * right_weight, right * left_weight
            bank.lateralization[sample, _MSO, lane] = (left - right) / max(left, right, _TINY)


@_inlined
def _flush(memory: Any, floor: float) -> None:
    """Zero small pairs. A filter that lost only one of its two values would ring on."""
    for section in range(len(memory)):
        for ear in range(2):
            pair = memory[section, ear]
            for lane in range(LANES):
                kept = 1.0 if max(abs(pair[0, lane]), abs(pair[1, lane])) > floor else 0.0
                pair[0, lane] *= kept
                pair[1, lane] *= kept


@_inlined
def _load(source: Any, bank: Any, start: int, first_band: int) -> None:
    for sample in range(TILE_SAMPLES):
        for ear in range(2):
            if source.shape[2] == 1:
                shared = source[start + sample, ear, 0]
                for lane in range(LANES):
                    bank.signal[sample, ear, lane] = shared
            else:
                for lane in range(min(LANES, source.shape[2] - first_band)):
                    bank.signal[sample, ear, lane] = source[start + sample, ear, first_band + lane]


@_inlined
def _store(rows: Any, target: Any, sample: int, first_band: int) -> None:
    for row in range(target.shape[1]):
        line = target[sample, row, first_band:]
        for lane in range(min(LANES, len(line))):
            line[lane] = rows[row, lane]


@_inlined
def _add_up(bank: Any) -> None:
    for ear in range(2):
        for lane in range(LANES):
            for sample in range(TILE_SAMPLES):
                bank.total[ear, lane] += bank.signal[sample, ear, lane]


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
    """Chain the chosen stages, tile by tile, so that nothing between them leaves the cache.

    `clock` counts the samples before this call, and `delays` are the LSO's and MSO's in samples.
    `source` is whole tiles of (samples, 2, bands), or (samples, 2, 1) to feed all bands alike.
    The last one-ear stage fills `signals`; if that is shorter, each row sums a run of whole tiles.
    The olives that run fill `lateralization`, (samples, olives, bands).
    """
    samples_per_row = len(source) // len(signals) if len(signals) else 0
    first_olive = _LSO if stages & _RUN_LSO else _MSO
    for index in range(len(banks)):
        bank, first_band = banks[index], index * LANES
        for start in range(0, len(source), TILE_SAMPLES):
            _load(source, bank, start, first_band)
            for ear in range(2):
                if stages & _COCHLEA:
                    _cochlea(bank, ear)
                if stages & _HAIR_CELLS:
                    _hair_cells(bank, ear)
            if stages & _RUN_LSO:
                _lso_inputs(bank)
                _delay(bank, _LSO, clock + start, delays[_LSO])
                _lso(bank)
            if stages & _RUN_MSO:
                _mso_input(bank, _LEFT)
                _mso_input(bank, _RIGHT)
                _delay(bank, _MSO, clock + start, delays[_MSO])
                _mso(bank)
            for sample in range(TILE_SAMPLES):
                if samples_per_row == 1:
                    _store(bank.signal[sample], signals, start + sample, first_band)
                olives = bank.lateralization[sample, first_olive:]
                _store(olives, lateralization, start + sample, first_band)
            if samples_per_row > 1:
                _add_up(bank)
                if (start + TILE_SAMPLES) % samples_per_row == 0:
                    _store(bank.total, signals, start // samples_per_row, first_band)
                    bank.total[:] = 0
            if (clock + start) % (_FLUSH_EVERY_TILES * TILE_SAMPLES) == 0:
                _flush(bank.filter_memory, _FILTER_FLOOR)
                _flush(bank.average_memory, _AVERAGE_FLOOR)


@_kernel
def filter_fir(reversed_taps: Floats, padded: Floats, work: Floats, output: Floats) -> None:
    """Fill `output` with a FIR's response; `padded` starts with len(taps) - 1 earlier samples.

    Unlike an FFT, this leaves silence exactly silent, and rounds alike however input is split.
    Taps that lie a whole vector apart go together, from a shifted copy, so that no load straddles
    two cache lines. `work` is aligned, and holds 2 * `FIR_TILE_SAMPLES` + len(taps) values.
    """
    sums, shifted = work[:FIR_TILE_SAMPLES], work[FIR_TILE_SAMPLES:]
    for start in range(0, len(output), FIR_TILE_SAMPLES):
        tile = output[start : start + FIR_TILE_SAMPLES]
        sums[:] = 0
        for shift in range(_VECTOR):
            source = padded[start + shift :]
            for sample in range(len(tile) + len(reversed_taps) - _VECTOR):
                shifted[sample] = source[sample]
            for first in range(0, len(reversed_taps), FIR_STRIDE):
                taps, window = reversed_taps[first + shift :], shifted[first:]
                for sample in range(len(tile)):
                    total = sums[sample]
                    for tap in range(FIR_STRIDE // _VECTOR):
                        total += taps[tap * _VECTOR] * window[sample + tap * _VECTOR]
                    sums[sample] = total
        for sample in range(len(tile)):
            tile[sample] = sums[sample]
