"""Two synthetic talkers and a chime, heard through a small head in a simulated room."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from earpoint.audio.sound import Sound
from earpoint.demo.speech import RATE_HZ, Voice, speak
from earpoint.heads.rooms import diffuse_noise
from earpoint.heads.sphere import sphere_responses
from earpoint.rendering.scene import render
from earpoint.tracking.estimates import Segment
from earpoint.util.arrays import Floats

HEAD_WIDTH_M = 0.12
T60_S = 0.3

_DURATION_S = 9.0
_SOURCE_RMS = 0.05
_NOISE_RMS = 0.002
_SAME_PLACE_DEG = 15.0

_MAN, _WOMAN = Voice(110, 1.0), Voice(200, 1.15)
# "Can you tell where I am now?" "Yes, you are over here on my left." "And what is all the music?"
_QUESTION = "k ae n y uw _ t eh l w eh r aa ih ae m n aa uw"
_ANSWER = "y eh s y uw aa r ao v er hh iy r ao n m aa ih l eh f _ t"
_REMARK = "ae n w ah _ t ih z ao l v ah m y uw z ih _ k"
_NOTES_HZ = (392.0, 329.6, 261.6, 329.6, 392.0, 523.3)
_NOTE_S = 0.25


class Event(NamedTuple):
    """One sound as it was really made."""

    name: str
    start_s: float
    end_s: float
    azimuth_deg: float


def demo_scene() -> tuple[Sound, list[Event]]:
    """Return the recording and its truth. The woman answers before the man has finished."""
    rng = np.random.default_rng(0)
    parts = [
        ("man", 0.4, 45.0, speak(_QUESTION, _MAN, rng)),
        ("woman", 1.8, -35.0, speak(_ANSWER, _WOMAN, rng)),
        ("chime", 4.6, 5.0, _chime()),
        ("man", 6.5, 45.0, speak(_REMARK, _MAN, rng)),
    ]
    head = sphere_responses(HEAD_WIDTH_M / 2, sample_rate_hz=RATE_HZ)
    audio = _NOISE_RMS * diffuse_noise(head, round(_DURATION_S * RATE_HZ), rng)
    events: list[Event] = []
    for name, start_s, azimuth_deg, samples in parts:
        dry = Sound(samples * _SOURCE_RMS / samples.std(), RATE_HZ)
        wet = render(dry, head, azimuth_deg, t60_s=T60_S, seed=len(events)).audio
        audio[round(start_s * RATE_HZ) :][: len(wet)] += wet
        events.append(Event(name, start_s, start_s + dry.duration_s, azimuth_deg))
    return Sound(audio, RATE_HZ), events


def beside_the_truth(
    turns: Sequence[Segment], events: Sequence[Event]
) -> Iterator[tuple[Segment | None, Event | None]]:
    """Pair each event with the turns at its time and place. Misses and ghosts stand alone."""
    ghosts = list(turns)
    for event in events:
        own = [
            turn
            for turn in turns
            if max(turn.start_s, event.start_s) < min(turn.end_s, event.end_s)
            and abs(turn.azimuth_deg - event.azimuth_deg) < _SAME_PLACE_DEG
        ]
        ghosts = [turn for turn in ghosts if turn not in own]
        if not own:
            yield None, event
        yield from ((turn, event) for turn in own)
    yield from ((turn, None) for turn in ghosts)


def _chime() -> Floats:
    times_s = np.arange(round(_NOTE_S * RATE_HZ)) / RATE_HZ
    overtones = np.arange(1, 13)
    notes = np.sin(2 * np.pi * np.multiply.outer(np.outer(_NOTES_HZ, times_s), overtones))
    chime: Floats = (notes @ (1 / overtones) * np.exp(-12 * times_s)).ravel()
    return chime
