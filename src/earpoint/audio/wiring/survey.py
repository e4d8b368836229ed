"""Which of an input's many channels are live, and which of those are distinct."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from earpoint.audio.wiring.detectors import (
    BEYOND_ANY_GAIN,
    BEYOND_ANY_REAL_HEAD,
    FAINTEST_POWER,
    power_ratio,
)
from earpoint.util.arrays import Floats

_FRAME_S = 0.1
_STEADY_SWING, _LIVELY_SWING = power_ratio(4), power_ratio(12)


class Survey(NamedTuple):
    """Channel numbers, from 1. `str()` gives them as one line.

    Attributes
    ----------
    live
        Those that hear sound, and are no copy of a lower one.
    others
        The rest, by what each is instead.
    """

    live: list[int]
    others: dict[str, list[int]]

    def __str__(self) -> str:
        kinds = {"live and distinct": self.live, **self.others}
        return "; ".join(f"{kind}: {_listed(numbers)}" for kind, numbers in kinds.items())


def survey_channels(blocks: Iterable[Floats], n_channels: int, sample_rate_hz: float) -> Survey:
    """Sort the channels of (samples, channels) blocks, in memory that does not grow with time."""
    frame_samples = round(_FRAME_S * sample_rate_hz)
    covariance, held = np.zeros((n_channels, n_channels)), np.zeros((0, n_channels))
    quietest, loudest = np.full(n_channels, np.inf), np.zeros(n_channels)
    for block in blocks:
        held = np.concatenate([held, block])
        while len(held) >= frame_samples:
            frame, held = held[:frame_samples] - held[:frame_samples].mean(0), held[frame_samples:]
            products = frame.T @ frame / frame_samples
            covariance += products
            powers = products.diagonal()
            loudest = np.maximum(loudest, powers)
            # A recorder may start or end on digital silence, which is no pause in the sound.
            if powers.max() > FAINTEST_POWER:
                quietest = np.minimum(quietest, powers)

    powers = covariance.diagonal()
    silent = (loudest < FAINTEST_POWER) | (BEYOND_ANY_GAIN * powers < powers.max())
    sound_came_and_went = (loudest > _LIVELY_SWING * quietest)[~silent].any()
    survey = Survey([], defaultdict(list))
    for index, number in enumerate(range(1, n_channels + 1)):
        unexplained = powers * powers[index] - covariance[index] ** 2
        copies = BEYOND_ANY_REAL_HEAD * unexplained < powers * powers[index]
        if silent[index]:
            survey.others["silent"].append(number)
        elif sound_came_and_went and loudest[index] < _STEADY_SWING * quietest[index]:
            survey.others["only steady noise"].append(number)
        elif originals := [other for other in survey.live if copies[other - 1]]:
            survey.others[f"the same as {originals[0]}"].append(number)
        else:
            survey.live.append(number)
    return survey


def _listed(numbers: Sequence[int]) -> str:
    return ", ".join(map(str, numbers)) or "none"
