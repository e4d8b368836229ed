"""The canceller's option, sizes and tuning."""

from dataclasses import dataclass
from typing import Annotated, TypedDict

from earpoint.audio.limits import MAX_CHANNELS
from earpoint.util.options import Option

BLOCK_S = 0.016
BINS = 257
"""Of a transform of two blocks, so up to 8 kHz. Above that, echo is only turned down."""
DELAYS = 22
"""Blocks: 300 ms, and the way through the air."""
PARTITIONS = 36
"""Blocks: the longest delay, and a quarter of a second of the room."""
TINY = 1e-20


class PlaybackOptions(TypedDict, total=False):
    """It is a keyword of the calls that open an input, and a flag."""

    playback: Annotated[
        int | None,
        Option(
            "the channel that holds what the device's loudspeaker plays, to remove from the ears",
            bounds=(1, MAX_CHANNELS),
            flag=("--playback", "CHANNEL"),
        ),
    ]


@dataclass(frozen=True)
class Tuning:
    """What `python -m training.playback` chooses. Times are in blocks, and ratios are of powers."""

    least_peak: float = 33.0
    """How far a correlation's peak must stand above chance to be an echo."""
    first_reflections: float = 0.18
    """The share of the direct sound that the filter expects in the block after it."""
    path_drift: float = 1.2e-4
    """How much of the path may change in one block."""
    bend_prior: float = 8500.0
    """The information that slows the learning of distortion."""
    caution: float = 3.0
    """How much more echo is left than the filter's variances say."""
    leak: float = 0.02
    """The share of the echo that no filter removes."""
    usual_mismatch: float = 0.15
    """The correlation between error and echo that is put down to chance."""
    mismatch_leak: float = 6.0
    """The share of the echo that is left for each unit of correlation beyond that."""
    most_mismatch: float = 0.18
    """Beyond this much, nothing is let through."""
    margin: float = 6.0
    """How far above the echo that is left a bin must be to count as other sound."""
    least_share: float = 0.06
    """The share of the bins that must count, or nothing is let through."""
    hold: float = 12.0
    """How long sound is let through after that."""
    settling: float = 10.0
    """How long nothing is let through after a new echo is found."""
    least_gain: float = 0.03
    """The deepest cut in a bin. Holes would scatter the cues of the bins beside them."""


def block_samples(sample_rate_hz: float) -> int:
    """Return the length of the canceller's blocks, which is quick to transform."""
    return 32 * round(BLOCK_S * sample_rate_hz / 32)
