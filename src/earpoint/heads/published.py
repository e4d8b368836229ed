"""Putting right what published sets of responses get wrong: failed measurements, and the sides."""

from dataclasses import replace

import numpy as np

from earpoint.angles import wrap_deg
from earpoint.errors import EarpointError, warn
from earpoint.heads.interaural import cues_of
from earpoint.heads.responses import Responses, only, thinned
from earpoint.heads.sides import Sides, cues_conflict, judge_sides
from earpoint.util.arrays import Flags, Floats

_CHECKED_HZ = np.arange(200.0, 4000.0, 100.0)
_REFUSALS = {
    Sides.ALIKE: "its two ears sound the same from every side; use responses of both ears",
    Sides.TURNED: "its azimuth 0 sounds from one side, not from ahead; correct {labels}",
    Sides.UNRELATED: "its azimuths do not follow what the two ears hear; correct {labels}",
}


def checked(name: str, responses: Responses, labels: str) -> Responses:
    """Return the responses that hold sound, with left positive. `labels` says where angles are."""
    responses = only(responses, _sounding(name, responses))
    heard = _heard(responses)
    if cues_conflict(*heard):
        raise EarpointError(
            f"{name}: its louder ear is the later one, as in responses that run backwards in "
            "time; export them again"
        )
    sides = judge_sides(*heard)
    if sides in _REFUSALS:
        raise EarpointError(f"{name}: {_REFUSALS[sides].format(labels=labels)}")
    if sides is not Sides.RIGHT_POSITIVE:
        return responses
    warn(
        f"{name}: its azimuths run the wrong way (+90° sounds from the right), "
        "so they were mirrored to make left positive"
    )
    mirrored = replace(responses, azimuths_deg=wrap_deg(-responses.azimuths_deg).round(2) + 0.0)
    return only(mirrored, np.argsort(mirrored.azimuths_deg))


def runs_backwards(responses: Responses) -> bool:
    """Say whether the louder ear is the later one, as it is when spectra are conjugated."""
    sounding = _holds_sound(responses)
    return bool(sounding.any()) and cues_conflict(*_heard(only(responses, sounding)))


def _heard(responses: Responses) -> tuple[Floats, Floats, Floats]:
    cues = cues_of(thinned(responses), _CHECKED_HZ)
    return cues.azimuths_deg, cues.delays_s, cues.level_difference_db.mean(axis=1)


def _holds_sound(responses: Responses) -> Flags:
    """Some sets fill failed measurements with zeros or NaN."""
    peaks = np.maximum(responses.taps.max(axis=1), -responses.taps.min(axis=1))
    sound: Flags = np.all((peaks > 1e-12) & (peaks < 1e12), axis=1)
    return sound


def _sounding(name: str, responses: Responses) -> Flags:
    sound = _holds_sound(responses)
    if not sound.any():
        raise EarpointError(
            f"{name}: its responses are silent or not numbers, in one ear or both; export it again"
        )
    if not sound.all():
        warn(
            f"{name}: left out {np.sum(~sound)} of {len(sound)} directions whose responses are "
            f"silent or not numbers, the first at {responses.azimuths_deg[~sound][0]:g}°"
        )
    return sound
