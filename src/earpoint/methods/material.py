"""What a method is calibrated from."""

from dataclasses import dataclass

from earpoint.arrays import Floats
from earpoint.audio.sound import Sound
from earpoint.heads.responses import Responses


@dataclass(frozen=True)
class Take:
    """A two-ear recording of one source at a known azimuth.

    `active_spans_s`, shaped (spans, 2), holds the start and end of each stretch in which the
    source sounds. The rest is pauses and noise, which no method may learn as the source.
    """

    name: str
    azimuth_deg: float
    sound: Sound
    active_spans_s: Floats


@dataclass(frozen=True)
class Material:
    """A head's responses or labelled takes, one of the two, with optional extras.

    Attributes
    ----------
    speech
        Dry sounds, for methods that render their training sound through `responses`.
    ego_noise
        The device's own steady noise, at both ears.
    """

    responses: Responses | None = None
    takes: tuple[Take, ...] = ()
    speech: tuple[Sound, ...] = ()
    ego_noise: Sound | None = None
    seed: int = 0
