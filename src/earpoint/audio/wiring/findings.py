"""What a wiring check can find, each with its cure."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """One fault in the microphones or their wiring. `str()` gives it as one line.

    Attributes
    ----------
    check
        Which check found it: dead, duplicated, panned, antiphase, polarity, delay, drift, codec,
        clipping, gain or swapped.
    """

    check: str
    problem: str
    cure: str

    def __str__(self) -> str:
        return f"{self.problem}; {self.cure}"


EARS = ("left", "right")

_STIMULUS = "for a stimulus, force an angle with `min_confidence=0`, or use earpoint cues"
_ONE_CLOCK = "record both channels with one interface, and turn off any processing of either"

DEAD = tuple(
    Finding(
        "dead",
        f"the {ear} channel is dead",
        "check its cable, power and gain",
    )
    for ear in EARS
)
DUPLICATED = Finding(
    "duplicated",
    "both channels carry the identical signal: a diotic stimulus, duplicated mono, "
    "or stereo that a codec has collapsed at a low bit rate",
    f"record one microphone on each channel, at 32 kbit/s or more; {_STIMULUS}",
)
PANNED = Finding(
    "panned",
    "the channels differ only in level: a coincident pair, panned mono, or a stimulus",
    f"for a coincident pair give `mics='xy'` or `mics='ms'`; {_STIMULUS}",
)
ANTIPHASE = Finding(
    "antiphase",
    "one channel is the negative of the other: an antiphase stimulus, or one balanced "
    "microphone on a stereo input",
    f"record one microphone on each channel; {_STIMULUS}",
)
INVERTED = Finding(
    "polarity",
    "one channel's polarity is inverted",
    "swap that microphone's two signal wires, or invert the channel (sox: remix 1 2v-1)",
)
COLLAPSED = Finding(
    "codec",
    "the treble has lost its direction, as when a codec merges the channels at a low bit rate",
    "use the original recording, or a higher bit rate",
)
SWAPPED = Finding(
    "swapped",
    "the channels are swapped: sound from the left seems to come from the right",
    "swap the cables, or give `channels` with the two numbers reversed",
)
NOT_LEFT = Finding(
    "swapped",
    "the sound from the left seems to come from ahead, so the sides are untested",
    "make it level with the head's left ear",
)


def out_of_step(lead_s: float) -> Finding:
    """Return the finding for a left channel that leads by more than sound could."""
    return Finding(
        "delay",
        f"the channels are out of step: the {EARS[lead_s < 0]} one is {1000 * abs(lead_s):.1f} ms "
        "early, longer than sound takes between the microphones",
        f"{_ONE_CLOCK}; or calibrate microphones that lie so far apart; {_STIMULUS}",
    )


def drifting(rate: float) -> Finding:
    """Return the finding for a lead that grows by `rate` seconds a second."""
    return Finding(
        "drift",
        f"the channels are drifting out of step by {60_000 * abs(rate):.1f} ms a minute, as two "
        "clocks do, so the angles before this are wrong too",
        _ONE_CLOCK,
    )


def time_offset(lead_s: float, error_deg: float) -> Finding:
    """Return the finding for a left channel that leads when the sound is straight ahead."""
    return Finding(
        "delay",
        f"time offset: sound from ahead arrives {1000 * abs(lead_s):.2f} ms earlier on the "
        f"{EARS[lead_s < 0]} channel{_shift(error_deg)}",
        _ONE_CLOCK,
    )


def gain_offset(level_db: float, error_deg: float) -> Finding:
    """Return the finding for a left channel that is louder when the sound is straight ahead."""
    return Finding(
        "gain",
        f"gain offset: sound from ahead is {abs(level_db):.1f} dB louder on the "
        f"{EARS[level_db < 0]} channel{_shift(error_deg)}",
        "match the gains, or calibrate this device",
    )


def or_mid_side(finding: Finding) -> Finding:
    """Add the other cause of a right channel that seems faint, late or inverted."""
    problem = f"{finding.problem}, unless the pair is mid/side"
    return Finding(finding.check, problem, f"give `mics='ms'` if it is; if not, {finding.cure}")


def _shift(error_deg: float) -> str:
    return f", which shifts angles by {abs(error_deg):.0f}°" if 0 < abs(error_deg) < 90 else ""
