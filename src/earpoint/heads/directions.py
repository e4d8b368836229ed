"""Which response renders which azimuth."""

import numpy as np

from earpoint.angles import LARGEST_BRIDGE_DEG, arc_deg, covers_circle, wrap_deg
from earpoint.audio.sound import Sound
from earpoint.errors import EarpointError
from earpoint.heads.interaural import interpolate_responses
from earpoint.heads.responses import Responses
from earpoint.util.arrays import Floats, Integers

_SAME_DEG = 0.005
_MOVING_STEP_DEG = 0.5
_EDGE_DEG = 2.5
_DIRECT_S = 0.015
_ROOM_ENERGY_SHARE = 0.01
_RINGING_SAMPLES = 32


def responses_along(responses: Responses, path_deg: Floats) -> tuple[Responses, Integers]:
    """Return the responses that a path of azimuths needs, and which of them serves each step.

    An anechoic head is interpolated. A room's echoes cannot be, so there the nearest measured
    direction serves.
    """
    _check_covered(responses.azimuths_deg, path_deg)
    nearest = _nearest(responses.azimuths_deg, path_deg)
    measured = arc_deg(responses.azimuths_deg[nearest], path_deg).max() <= _SAME_DEG
    if measured or is_room(responses):
        used, steps = np.unique(nearest, return_inverse=True)
        rate_hz = responses.sample_rate_hz
        return Responses(responses.azimuths_deg[used], responses.taps[used], rate_hz), steps
    if np.ptp(path_deg) > 0:
        path_deg = np.round(path_deg / _MOVING_STEP_DEG) * _MOVING_STEP_DEG
    wanted_deg, steps = np.unique(wrap_deg(path_deg), return_inverse=True)
    return interpolate_responses(responses, wanted_deg), steps


def is_room(responses: Responses) -> bool:
    """Say whether echoes follow the direct sound."""
    energy = np.einsum("dse,dse->ds", responses.taps, responses.taps)
    ends = energy.argmax(axis=1) + round(_DIRECT_S * responses.sample_rate_hz)
    late = np.arange(energy.shape[1]) > ends[:, None]
    return bool(energy.sum(where=late) > _ROOM_ENERGY_SHARE * energy.sum())


def responses_at_rate(responses: Responses, sample_rate_hz: float) -> Responses:
    """Return the same filters, with the same gain, for audio at another rate."""
    if sample_rate_hz == responses.sample_rate_hz:
        return responses
    stretch = responses.sample_rate_hz / sample_rate_hz
    # The resampler rings on both sides of a response that starts or ends abruptly.
    margin = round(_RINGING_SAMPLES * max(stretch, 1))
    taps = [
        Sound(np.pad(pair, ((margin, margin), (0, 0))), responses.sample_rate_hz).at_rate(
            sample_rate_hz
        )
        for pair in responses.taps
    ]
    return Responses(responses.azimuths_deg, np.array(taps) * stretch, sample_rate_hz)


def _neighbours(azimuths_deg: Floats, path_deg: Floats) -> tuple[Integers, Integers]:
    above = np.searchsorted(azimuths_deg, wrap_deg(path_deg))
    return (above - 1) % len(azimuths_deg), above % len(azimuths_deg)


def _nearest(azimuths_deg: Floats, path_deg: Floats) -> Integers:
    below, above = _neighbours(azimuths_deg, path_deg)
    closer_below = arc_deg(azimuths_deg[below], path_deg) < arc_deg(azimuths_deg[above], path_deg)
    return np.where(closer_below, below, above)


def _check_covered(azimuths_deg: Floats, path_deg: Floats) -> None:
    if not np.isfinite(path_deg).all():
        raise EarpointError("the azimuth must be a number of degrees")
    if covers_circle(azimuths_deg):
        return
    below_deg, above_deg = (azimuths_deg[side] for side in _neighbours(azimuths_deg, path_deg))
    in_a_gap = 360 - (below_deg - above_deg) % 360 > LARGEST_BRIDGE_DEG
    away_deg = np.minimum(arc_deg(below_deg, path_deg), arc_deg(above_deg, path_deg))
    if (outside := in_a_gap & (away_deg > _EDGE_DEG)).any():
        step = np.argmax(away_deg * outside)
        raise EarpointError(
            f"nothing was measured near {wrap_deg(path_deg[step]):g}°, only at "
            f"{below_deg[step]:g}° and {above_deg[step]:g}° on either side; "
            "choose a measured direction or another head"
        )
