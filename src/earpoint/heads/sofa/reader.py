"""From a SOFA file to a head's responses in the horizontal plane."""

import numpy as np

from earpoint.angles import wrap_deg
from earpoint.audio.limits import pick_ears
from earpoint.errors import warn
from earpoint.heads.interaural import cues_of
from earpoint.heads.responses import Responses
from earpoint.heads.sides import Sides, judge_sides
from earpoint.heads.sofa.container import Container, open_container
from earpoint.heads.sofa.geometry import NEAR_PLANE_DEG, horizontal_plane, source_directions
from earpoint.heads.sofa.taps import Selection, Storage, read_storage, read_taps
from earpoint.util.arrays import Floats
from earpoint.util.files import PathLike

_CHECKED_HZ = np.arange(200.0, 4000.0, 100.0)
_FIX_GEOMETRY = "correct its SourcePosition or ListenerView"
_REFUSALS = {
    Sides.ALIKE: ("its two ears sound the same from every side", "use a two-ear file"),
    Sides.TURNED: ("its azimuth 0 sounds from one side, not from ahead", _FIX_GEOMETRY),
    Sides.UNRELATED: ("its azimuths do not follow what the two ears hear", _FIX_GEOMETRY),
}


def read_sofa(path: PathLike, channels: tuple[int, int] | None = None) -> Responses:
    """Read the horizontal plane of a SOFA file of head or binaural room responses.

    The first receiver is the left ear, whatever `ReceiverPosition` says. If the responses show
    that the azimuths run clockwise, they are turned around, with a warning.

    Parameters
    ----------
    channels
        The receivers that are the left and the right ear, from 1, where there are more than two.

    Returns
    -------
    Responses

    Examples
    --------
    >>> earpoint.read_sofa("head.sofa").azimuths_deg[:3]
    array([-90., -85., -80.])
    """
    with open_container(path) as sofa:
        storage = read_storage(sofa)
        ears = _ears(sofa, storage, channels)
        azimuths_deg, elevations_deg, distances = (
            values.ravel()
            for values in source_directions(sofa, storage.measurements, storage.emitters)
        )
        chosen = horizontal_plane(azimuths_deg, elevations_deg, distances)
        if not len(chosen):
            raise sofa.refusal(
                _held_directions(elevations_deg),
                f"use a file with sources within {NEAR_PLANE_DEG:g}° of the horizontal plane",
            )
        taps, rate_hz = read_taps(sofa, storage, Selection(*divmod(chosen, storage.emitters), ears))
    return _left_positive(sofa, _sounding(sofa, Responses(azimuths_deg[chosen], taps, rate_hz)))


def _ears(sofa: Container, storage: Storage, channels: tuple[int, int] | None) -> tuple[int, int]:
    if storage.receivers != 2 and (channels is None or storage.receivers == 1):
        raise sofa.refusal(
            f"holds {sofa.text('SOFAConventions') or 'SOFA'} responses for {storage.receivers} "
            f"receiver{'s' * (storage.receivers > 1)}, not for two ears",
            "use a two-ear file"
            + ", or name the ears with `channels=(L, R)`" * (storage.receivers > 2),
        )
    return pick_ears(storage.receivers, channels, sofa.name)


def _held_directions(elevations_deg: Floats) -> str:
    known_deg = elevations_deg[np.isfinite(elevations_deg)]
    if not len(known_deg):
        return "holds no directions: its sources have no position apart from the listener's"
    return (
        f"holds {len(known_deg):,} directions at elevations from {known_deg.min():.0f}° to "
        f"{known_deg.max():.0f}°, none near the horizontal plane"
    )


def _sounding(sofa: Container, responses: Responses) -> Responses:
    """Leave out the failed measurements that some files fill with zeros or NaN."""
    peaks = np.maximum(responses.taps.max(axis=1), -responses.taps.min(axis=1))
    sound = np.all((peaks > 1e-12) & (peaks < 1e12), axis=1)
    if not sound.any():
        raise sofa.refusal("its responses are silent or not numbers, in one ear or both")
    if sound.all():
        return responses
    warn(
        f"{sofa.name}: left out {np.sum(~sound)} of {len(sound)} directions whose responses are "
        f"silent or not numbers, the first at {responses.azimuths_deg[~sound][0]:g}°"
    )
    return Responses(responses.azimuths_deg[sound], responses.taps[sound], responses.sample_rate_hz)


def _left_positive(sofa: Container, responses: Responses) -> Responses:
    cues = cues_of(responses, _CHECKED_HZ)
    sides = judge_sides(
        responses.azimuths_deg, cues.delays_s, cues.level_difference_db.mean(axis=1)
    )
    if sides in _REFUSALS:
        raise sofa.refusal(*_REFUSALS[sides])
    if sides is not Sides.RIGHT_POSITIVE:
        return responses
    warn(
        f"{sofa.name}: its azimuths run the wrong way (+90° sounds from the right), "
        "so they were mirrored to make left positive"
    )
    azimuths_deg = wrap_deg(-responses.azimuths_deg).round(2) + 0.0
    order = np.argsort(azimuths_deg)
    return Responses(azimuths_deg[order], responses.taps[order], responses.sample_rate_hz)
