"""A change of sample rate that looks only a few milliseconds ahead.

soxr works in long transforms, and holds back up to 116 ms of a stream. This is the same kind of
low-pass filter, applied directly as matrix products.
"""

import math
from fractions import Fraction
from functools import lru_cache

import numpy as np

from earpoint.util.arrays import Floats

# A Kaiser-windowed sinc, flat to 89% of the lower Nyquist frequency and 70 dB down from 103%.
_CUTOFF = 0.96
_REACH = 32
"""Samples at the lower rate, to each side."""
_KAISER_BETA = 7.0
_OUTPUTS_PER_PRODUCT = 16
_MOST_PHASES = 50_000


def step_between(rate_in_hz: float, rate_out_hz: float) -> Fraction:
    """Return the ratio of two rates: exact for any in common use, and within 10 ppm otherwise."""
    step = float(rate_in_hz / rate_out_hz)
    return Fraction(step).limit_denominator(round(_MOST_PHASES / max(step, 1)))


class Resampler:
    """A polyphase filter over a stream of two channels, with no shift in time.

    `step` is from `step_between`. The stream is taken to have held its first value before it began.
    """

    def __init__(self, step: Fraction) -> None:
        self._step = step
        self.reach = math.ceil(_REACH * max(step, Fraction(1)))
        """How many input samples an output needs beyond its own time."""
        self._kernels, self._period, self._stride = _kernels(step, self.reach)
        self._waiting: list[Floats] = []
        self._done = 0

    def add(self, audio: Floats) -> None:
        """Take (samples, 2), which must stay unchanged until the next `take`."""
        if not self._waiting:
            self._waiting.append(audio[:1].repeat(self.reach, axis=0))
        self._waiting.append(audio)

    def take(self, count: int) -> Floats:
        """Return the next outputs, (count, 2). Their input must have been added."""
        groups, window, _ = self._kernels.shape
        period_in = self._period * self._step.numerator // self._step.denominator
        periods = math.ceil((self._done + count) / self._period)
        held = sum(map(len, self._waiting))
        needed = (periods - 1) * period_in + (groups - 1) * self._stride + window
        ears = np.empty((2, max(held, needed)), np.float32)
        np.concatenate([part.T for part in self._waiting], axis=1, out=ears[:, :held])
        ears[:, held:] = 0
        ear_bytes, sample_bytes = ears.strides
        strides = (ear_bytes, self._stride * sample_bytes, period_in * sample_bytes, sample_bytes)
        windows = np.ndarray((2, groups, periods, window), np.float32, ears, strides=strides)
        products = np.empty((2, periods, groups, _OUTPUTS_PER_PRODUCT), np.float32)
        np.matmul(windows, self._kernels, out=products.swapaxes(1, 2))
        outputs = products.reshape(2, periods, -1)[..., : self._period].reshape(2, -1)
        audio = np.empty((count, 2), np.float32)
        audio[:, 0], audio[:, 1] = outputs[:, self._done : self._done + count]

        finished, self._done = divmod(self._done + count, self._period)
        self._waiting = [ears[:, finished * period_in : held].copy().T]
        return audio


@lru_cache(maxsize=4)
def _kernels(step: Fraction, reach: int) -> tuple[Floats, int, int]:
    """Return (groups, window, outputs) taps, a period's outputs, and the inputs between groups.

    The taps repeat after a period. One is long enough that a group's windows in successive periods
    do not overlap, so that BLAS reads them where they lie.
    """
    stride = math.floor(_OUTPUTS_PER_PRODUCT * step)
    least_period = (2 * reach + 2 * stride) / step + 2 * _OUTPUTS_PER_PRODUCT
    unit = step.denominator if step.denominator > _OUTPUTS_PER_PRODUCT else _OUTPUTS_PER_PRODUCT
    unit = math.lcm(unit, step.denominator)
    period = unit * math.ceil(least_period / unit)
    groups = np.arange(math.ceil(period / _OUTPUTS_PER_PRODUCT))[:, None]
    outputs = groups * _OUTPUTS_PER_PRODUCT + np.arange(_OUTPUTS_PER_PRODUCT)
    centres = outputs * step.numerator - groups * stride * step.denominator
    window = centres.max() // step.denominator + 2 * reach + 1

    # The filter is tabulated at every phase that occurs, with a zero at each end.
    half = reach * step.denominator
    times = np.arange(-half, half + 1) / max(step.numerator, step.denominator)
    taps = np.pad(np.sinc(_CUTOFF * times) * np.kaiser(len(times), _KAISER_BETA), 1)
    places = np.arange(window)[:, None] * step.denominator - centres[:, None] + 1
    kernels = taps.take(places, mode="clip")
    # Every phase passes a DC offset alike, so that digital silence stays constant.
    kernels /= kernels.sum(axis=1, keepdims=True)
    return kernels.astype(np.float32), period, stride
