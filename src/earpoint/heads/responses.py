"""A head's impulse responses in the horizontal plane."""

from dataclasses import dataclass

from earpoint.util.arrays import Floats


@dataclass(frozen=True)
class Responses:
    """Two-ear impulse responses, anechoic or measured in a room.

    Attributes
    ----------
    azimuths_deg : (directions,)
        Distinct and ascending, in (-180, 180], positive left.
    taps : (directions, samples, 2)
        Left ear first, with the whole interaural delay inside.
    sample_rate_hz
        The rate of the taps.
    """

    azimuths_deg: Floats
    taps: Floats
    sample_rate_hz: float
