"""What a wiring check can find, each with its cure."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """One fault in the microphones or their wiring. `str()` gives it as one line.

    Attributes
    ----------
    check
        Which check found it: dead, duplicated, polarity, clipping, gain, delay or swapped.
    """

    check: str
    problem: str
    cure: str

    def __str__(self) -> str:
        return f"{self.problem}; {self.cure}"


EARS = ("left", "right")

DEAD = tuple(
    Finding(
        "dead",
        f"the {ear} channel is dead",
        "check its cable, power and gain, or pick the ears with `channels`",
    )
    for ear in EARS
)
DUPLICATED = Finding(
    "duplicated",
    "both channels carry the identical signal (duplicated mono)",
    "record in stereo, one microphone on each channel, or pick the ears with `channels`",
)
INVERTED = Finding(
    "polarity",
    "one channel's polarity is inverted",
    "swap that microphone's two signal wires, or invert the channel (sox: remix 1 2v-1)",
)
