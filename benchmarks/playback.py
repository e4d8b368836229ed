"""A talker who interrupts a loudspeaker that is 10 dB louder, in measured rooms."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

import earpoint
from benchmarks.harness import DATA, Figure, best_times_s
from earpoint.angles import CONFIDENCE_RADIUS_DEG
from earpoint.audio.convolution import convolve
from earpoint.util.arrays import Floats

RATE_HZ = 16_000
SAMPLES = 6 * RATE_HZ
_TALK_SAMPLES = 3 * RATE_HZ
_LONGEST_DELAY_SAMPLES = round(0.3 * RATE_HZ)
_LEAST_APART_DEG = 25


class Trial(NamedTuple):
    """`audio` is (samples, 3): the ears, then the playback. `talker` is the ears' share of them."""

    audio: Floats
    talker: Floats
    talker_deg: float
    loudspeaker_deg: float


def _delayed(played: Floats, rng: Generator) -> Floats:
    return np.pad(played, (int(rng.integers(_LONGEST_DELAY_SAMPLES + 1)), 0))[:SAMPLES]


def _halves(first: Floats, second: Floats) -> Floats:
    return np.concatenate([first[: SAMPLES // 2], second[SAMPLES // 2 :]])


def _drifting(played: Floats, rng: Generator) -> Floats:
    return _delayed(earpoint.Sound(played, RATE_HZ).at_rate(RATE_HZ * (1 + 50e-6)), rng)


LOUDSPEAKERS: dict[str, Callable[[Floats, Generator], Floats]] = {
    "a steady loudspeaker": _delayed,
    "its clock 50 ppm off": _drifting,
    "its peaks flattened at 4 times the RMS": lambda x, rng: _delayed(4 * np.tanh(x / 4), rng),
    "its volume doubled halfway": lambda x, rng: _delayed(_halves(x, 2 * x), rng),
    "its delay changed halfway": lambda x, rng: _halves(_delayed(x, rng), _delayed(x, rng)),
}
"""What becomes of the playback, which has an RMS of 1, before it reaches the air."""


def run(count: int = 100) -> Iterator[Figure]:
    rooms = [earpoint.read_sofa(DATA / f"test/rooms/surrey-{name}.sofa") for name in "ac"]
    voices, rng = sorted((DATA / "test/speech").iterdir()), np.random.default_rng(0)
    for number, name in enumerate(LOUDSPEAKERS):
        trials = [draw_trial(rooms[n % 2], voices, name, rng) for n in range(count)]
        passed = [passes(_locate(trial, playback=3), trial) for trial in trials]
        target = None if number else 90
        yield Figure(f"only the talker is found, {name}", 100 * np.mean(passed), "%", target)
        if not number:
            passed = [passes(_locate(trial, playback=None), trial) for trial in trials]
            yield Figure("  without the playback", 100 * np.mean(passed), "%")
    (time_s,) = best_times_s(lambda: _locate(trials[0], playback=3))
    yield Figure("locate with the playback", SAMPLES / RATE_HZ / time_s, "× real time")


def draw_trial(
    room: earpoint.Responses, voices: list[Path], loudspeaker: str, rng: Generator
) -> Trial:
    """The loudspeaker speaks for 6 s, and the talker for 3 s that start at any time."""
    azimuths_deg = room.azimuths_deg
    talker = rng.choice(np.flatnonzero(np.abs(azimuths_deg) <= 70))
    apart = np.abs(azimuths_deg - azimuths_deg[talker]) >= _LEAST_APART_DEG
    speaker = rng.choice(np.flatnonzero(apart & (np.abs(azimuths_deg) <= 90)))

    played = _speech(voices, SAMPLES, rng)
    echo = convolve(LOUDSPEAKERS[loudspeaker](played, rng), room.taps[speaker])[:SAMPLES]
    talk = convolve(_speech(voices, _TALK_SAMPLES, rng), room.taps[talker])
    talk *= 10 ** (-10 / 20) / talk[:_TALK_SAMPLES].std()
    start = int(rng.integers(SAMPLES - _TALK_SAMPLES))
    talk = np.pad(talk, ((start, SAMPLES), (0, 0)))[:SAMPLES]
    hiss = rng.standard_normal((SAMPLES, 2)) * 10 ** (-rng.uniform(35, 55) / 20)
    ears = echo / echo.std() + talk + hiss
    audio = 0.03 * np.column_stack([ears, played * rng.uniform(0.2, 1.5)]).astype(np.float32)
    return Trial(audio, 0.03 * talk, azimuths_deg[talker], azimuths_deg[speaker])


def passes(result: earpoint.Result, trial: Trial) -> bool:
    """Say whether the strongest source is the talker, and not one row is the loudspeaker."""
    rows_deg = [row.azimuth_deg for row in result.frames if row.azimuth_deg is not None]
    return bool(
        result.azimuth_deg is not None
        and abs(result.azimuth_deg - trial.talker_deg) <= CONFIDENCE_RADIUS_DEG
        and (np.abs(np.array(rows_deg) - trial.loudspeaker_deg) > CONFIDENCE_RADIUS_DEG).all()
    )


def _locate(trial: Trial, playback: int | None) -> earpoint.Result:
    return earpoint.locate(trial.audio, RATE_HZ, channels=(1, 2), playback=playback)


def _speech(voices: list[Path], samples: int, rng: Generator) -> Floats:
    clips = [earpoint.read_mono(voices[n]).at_rate(RATE_HZ) for n in rng.choice(len(voices), 3)]
    speech = np.resize(np.concatenate([clip / clip.std() for clip in clips]), samples)
    speech /= speech.std()
    return speech
