"""What the network sees of each time-frequency unit, and the cues that it weighs."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from earpoint.methods.steered.layout import UNITS
from earpoint.util.arrays import Floats

FEATURES = 16
EGO_FEATURES = 3
FAST_DECAY = 0.7  # for each frame: about 45 ms
SLOW_DECAY = 0.98  # about 0.8 s
LOG_SCALE = 0.3
LOG_LIMIT = 3.0
# Rounding errors in an empty band are alike in both ears. A floor keeps them from looking coherent.
RELATIVE_FLOOR = 1e-8
ABSOLUTE_FLOOR = 1e-18
IN_PHASE_FLOOR = 1e-3
EGO_LOADING = 0.01
EGO_FLOOR = 1e-6
EGO_RANK = UNITS // 4
_MEAN_OF_UNITS = np.full((UNITS, 1), 1 / UNITS, np.float32)
_FRAMES_PER_PRODUCT = 16
_FADED_OUT = 1e-30  # Smaller numbers become denormal, and slow.


@dataclass(frozen=True, eq=False)
class EgoNoise:
    """The device's own sound: its mean (4, units) covariance, and whether it comes and goes."""

    covariance: Floats
    varies: bool = False


@dataclass(frozen=True)
class Observation:
    """Frames of units. Phases are (2, frames, units): real and imaginary, at most 1 long.

    `level_difference` is the natural logarithm of left power over right power.
    """

    features: Floats
    phase: Floats
    recent_phase: Floats
    background_phase: Floats
    level_difference: Floats
    power: Floats
    background_power: Floats


@cache
def _fading_sums(decay: float, length: int, gain: float) -> Floats:
    """Return the matrix that adds to each value the earlier ones, faded by their age."""
    shares = np.tril(decay ** np.abs(np.subtract.outer(np.arange(length), np.arange(length))))
    return (gain * shares * (shares > _FADED_OUT)).astype(np.float32)


class _RunningMean:
    """An exponential mean along frames, by matrix products, and unbiased from the start."""

    def __init__(self, decay: float, values: int) -> None:
        self._decay = decay
        self._frames = 0
        self._latest: Floats = np.zeros((values, 1, UNITS), np.float32)

    def __call__(self, values: Floats) -> Floats:
        means, frames = np.empty_like(values), values.shape[1]
        whole = frames - frames % _FRAMES_PER_PRODUCT
        for start, end in ((0, whole), (whole, frames)):
            if length := min(end - start, _FRAMES_PER_PRODUCT):
                shape = len(values), -1, length, UNITS
                self._smooth(*(each[:, start:end].reshape(shape) for each in (values, means)))
        if self._decay**self._frames > 1e-7:
            filled = 1 - self._decay ** (self._frames + np.arange(1.0, frames + 1))
            means /= filled.astype(np.float32)[:, None]
        self._frames += frames
        return means

    def _smooth(self, runs: Floats, out: Floats) -> None:
        """Smooth (values, runs, frames, units): first from run to run, and then within them all."""
        decay, (_, count, length, _) = self._decay, runs.shape
        within, firsts = _fading_sums(decay, length, 1 - decay), runs[:, :, 0].copy()
        before = self._latest
        if count > 1:
            before = np.concatenate([before, within[-1] @ runs[:, :-1]], axis=1)
            before = _fading_sums(decay**length, count, 1.0) @ before
        # The past rides in on each run's first frame, which saves a pass over the others.
        runs[:, :, 0] += decay / (1 - decay) * before
        np.matmul(within, runs, out=out)
        runs[:, :, 0], self._latest = firsts, out[:, -1:, -1].copy()


class Observer:
    """Computes the features of one stream. None of them depends on the gain."""

    def __init__(self, ego: EgoNoise | None = None) -> None:
        self._ego = None if ego is None else _loaded(ego.covariance)
        self._fast, self._slow = _RunningMean(FAST_DECAY, 4), _RunningMean(SLOW_DECAY, 5)
        self._previous: Floats | None = None

    def observe(self, covariances: Floats) -> Observation:
        """Describe pooled covariances, (4, frames, units), which are floored in place."""
        frames = covariances.shape[1]
        covariances[:2] += _floor(covariances[:2])
        instant = np.empty((5, frames, UNITS), np.float32)
        log_power, phase, level, power = instant[0], instant[1:3], instant[3], instant[4]
        np.add(covariances[0], covariances[1], out=power)
        np.log(power, out=log_power)
        phase[:], level[:] = _phase_and_level(covariances)

        recent = self._fast(covariances)
        recent_phase, recent_level = _phase_and_level(recent)
        background = self._slow(instant)
        background_phase = background[1:3]
        first = instant[:3, :1] if self._previous is None else self._previous
        previous = np.concatenate([first, instant[:3, :-1]], axis=1)
        self._previous = instant[:3, -1:]
        beside = np.zeros(phase.shape, np.float32)
        beside[..., 1:] = phase[..., :-1]
        beside[..., :-1] += phase[..., 1:]

        count = FEATURES + EGO_FEATURES * (self._ego is not None)
        features = np.empty((count, frames, UNITS), np.float32)
        overall = np.log(background[4] @ _MEAN_OF_UNITS)
        references = (background[0], np.log(background[4]), np.log(recent[0] + recent[1]))
        for row, reference in enumerate((*references, previous[0], overall)):
            np.subtract(log_power, reference, out=features[row])
        np.subtract(level, recent_level, out=features[5])
        np.subtract(level, background[3], out=features[6])
        features[7] = level
        np.abs(features[5:8], out=features[5:8])
        # Exactly in phase is the mark of a codec or of electrical hum, and never of a room.
        np.log(1 + IN_PHASE_FLOOR - phase[0], out=features[8])
        _compress(features[:9])
        for row, other in enumerate((recent_phase, background_phase, previous[1:], beside), 9):
            _agreement(phase, other, features[row])
        for row, each in enumerate((phase, recent_phase, background_phase), 13):
            _agreement(each, each, features[row])
        if self._ego is not None:
            _compare_with_ego(covariances, phase, level, self._ego, features[FEATURES:])
        return Observation(
            features, phase, recent_phase, background_phase, level, power, background[4]
        )


def ego_phase(ego: EgoNoise) -> Floats:
    """Return the (2, units) phase of the device's own noise, shortened where it is diffuse."""
    return _phase_and_level(_loaded(ego.covariance))[0]


def _floor(powers: Floats) -> Floats:
    left, right = powers @ _MEAN_OF_UNITS
    floor: Floats = RELATIVE_FLOOR * (left + right) + ABSOLUTE_FLOOR
    return floor


def _phase_and_level(covariances: Floats) -> tuple[Floats, Floats]:
    ratio = covariances[0] / covariances[1]
    return covariances[2:] / (np.sqrt(ratio) * covariances[1]), np.log(ratio)


def _compress(logarithms: Floats) -> None:
    logarithms *= LOG_SCALE
    logarithms.clip(-LOG_LIMIT, LOG_LIMIT, out=logarithms)


def _agreement(one: Floats, other: Floats, out: Floats) -> None:
    products = one * other
    np.add(products[0], products[1], out=out)


def _loaded(covariance: Floats) -> Floats:
    """Scale to unit mean power, and add a little to the diagonal so that it can be inverted."""
    loaded: Floats = (covariance / covariance[:2].mean()).astype(np.float32)
    loaded[:2] += EGO_LOADING * loaded[:2].mean(axis=0) + EGO_FLOOR
    return loaded


def _compare_with_ego(
    covariances: Floats, phase: Floats, level: Floats, ego: Floats, out: Floats
) -> None:
    """Say how far each unit stands out from the device's noise, and how like it its cues are."""
    left, right, real, imaginary = ego
    inverse = np.stack([right, left, -2 * real, -2 * imaginary])
    inverse /= left * right - real**2 - imaginary**2
    whitened = np.log(np.einsum("ctu,cu->tu", covariances, inverse))
    # The noise's level today is unknown. The quieter units of each frame show it.
    out[0] = whitened - np.partition(whitened, EGO_RANK)[:, EGO_RANK, None]
    usual_phase, usual_level = _phase_and_level(ego)
    np.abs(level - usual_level, out=out[1])
    _compress(out[:2])
    _agreement(phase, usual_phase[:, None], out[2])
