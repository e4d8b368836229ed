"""Validation scenes for the voice thresholds: training heads and sounds in simulated rooms."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from scipy.ndimage import binary_closing
from scipy.signal import oaconvolve

import earpoint
from earpoint.heads.directions import responses_at_rate
from earpoint.heads.rooms import diffuse_noise, reverberation
from earpoint.util.arrays import Flags, Floats

RATE_HZ = 16_000
STEPS_PER_S = 100
VOICES = ("speech", "speech", "voices", "children")

_STEP_SAMPLES = RATE_HZ // STEPS_PER_S
_CHILD_SPEEDS = (1.25, 1.55)


class Scene(NamedTuple):
    """Two-ear audio, where each talker sits, and when they talk, as (talkers, steps) flags."""

    audio: Floats
    azimuths_deg: Floats
    talking: Flags
    voice: str
    has_other_sound: bool


@cache
def _sounds(folder: Path) -> list[Floats]:
    sounds = []
    for path in sorted(folder.iterdir()):
        audio, rate_hz = soundfile.read(path, 2_000_000, dtype="float32", always_2d=True)
        sounds.append(_unit(soxr.resample(audio[:, 0], rate_hz, RATE_HZ)))
    return sounds


def _unit(audio: Floats) -> Floats:
    unit: Floats = audio / (audio.std() + 1e-12)
    return unit


class Room:
    """One head of the training data, in one simulated room."""

    def __init__(self, train: Path, seed: tuple[int, ...]) -> None:
        self._train, self._rng = train, np.random.default_rng(seed)
        heads = sorted((train / "heads").iterdir())
        head = earpoint.read_sofa(heads[self._rng.integers(len(heads))])
        self._head = responses_at_rate(head, RATE_HZ)
        self._t60_s, self._echo_db = self._rng.uniform(0.25, 0.8), self._rng.uniform(-8, -2)

    def clip(self, voice: str, talkers: int, others: int, duration_s: float = 4.0) -> Scene:
        """Sources that all sound throughout, within 10 dB of each other."""
        samples = round(duration_s * RATE_HZ)
        seats = self._seats(talkers + others)
        voices = [self._cut(self._voice(voice), samples) for _ in range(talkers)]
        dry = [*voices, *(self._other_sound(samples) for _ in range(others))]
        wet = np.zeros((samples, 2), np.float32)
        for sound, seat in zip(dry, seats, strict=True):
            wet += _unit(self._place(sound, seat)) * self._gain(-5, 0)
        return self._scene(wet, seats[:talkers], np.reshape(voices, (-1, samples)), voice, others)

    def remark(self, voice: str) -> Scene:
        """A word or two out of silence, as in a command to a robot."""
        seats, length = self._seats(1), round(self._rng.uniform(0.4, 0.7) * RATE_HZ)
        dry = np.zeros((1, 2 * RATE_HZ), np.float32)
        dry[0, RATE_HZ // 2 :][:length] = self._cut(self._voice(voice), length)
        return self._scene(self._place(dry[0], seats[0]), seats, dry, voice, 0)

    def meeting(self, voice: str, people: int, duration_s: float = 100.0) -> Scene:
        """Seated people, some more talkative than others, who interrupt, and a noisy corner."""
        rng, samples = self._rng, round(duration_s * RATE_HZ)
        *seats, corner = self._seats(people + 1)
        voices = [self._voice(voice) for _ in seats]
        dry, start, last = np.zeros((people, samples), np.float32), RATE_HZ // 2, -1
        while start < samples - 8 * RATE_HZ:
            shares = 0.45 ** np.arange(people) * (np.arange(people) != last)
            last = rng.choice(people, p=shares / shares.sum())
            length = round(np.exp(rng.uniform(np.log(0.8), np.log(8))) * RATE_HZ)
            dry[last, start : start + length] = self._cut(voices[last], length)
            start += max(length + round(rng.normal(0.2, 0.7) * RATE_HZ), length // 2)
        wet = np.zeros((samples, 2), np.float32)
        for sound, seat in zip(dry, seats, strict=True):
            wet += self._place(sound, seat) * self._gain(-8, 0)
        # People make other sounds too.
        for place in [corner] * 7 + seats[:2]:
            length, start = int(rng.integers(1, 4)) * RATE_HZ, int(rng.integers(samples))
            sound = _unit(self._place(self._other_sound(length), place))[: samples - start]
            wet[start : start + len(sound)] += sound * self._gain(-10, 0)
        return self._scene(wet, seats, dry, voice, 1)

    def _scene(self, wet: Floats, seats: list[int], dry: Floats, voice: str, others: int) -> Scene:
        audio = _unit(wet) + self._background(len(wet)) * self._gain(-30, -12)
        audio *= self._gain(-40, -3) / np.abs(audio).max()
        steps = dry.shape[1] // _STEP_SAMPLES
        power = np.square(dry).reshape(len(dry), steps // 4, 4 * _STEP_SAMPLES).mean(axis=2)
        # Talk is whatever lies within 20 dB of the voice's mean, and the short pauses between.
        loud = np.pad(power.repeat(4, axis=1) > 0.01, ((0, 0), (STEPS_PER_S, STEPS_PER_S)))
        talking = binary_closing(loud, np.ones((1, STEPS_PER_S // 2))) if len(dry) else loud
        talking = talking[:, STEPS_PER_S:-STEPS_PER_S]
        azimuths_deg = self._head.azimuths_deg[seats]
        return Scene(audio.astype(np.float32), azimuths_deg, talking, voice, bool(others))

    def _seats(self, count: int) -> list[int]:
        azimuths_deg = self._head.azimuths_deg
        while True:
            seats = self._rng.choice(np.flatnonzero(np.abs(azimuths_deg) <= 80), count)
            if (np.diff(np.sort(azimuths_deg[seats])) >= 25).all():
                return list(seats)

    def _place(self, dry: Floats, seat: int) -> Floats:
        # A seat's echoes are always the same, and unlike any other seat's.
        rng = np.random.default_rng((seat, round(1e6 * self._t60_s)))
        taps = reverberation(self._head, self._t60_s, rng) * 10 ** (self._echo_db / 20)
        taps[: self._head.taps.shape[1]] += self._head.taps[seat]
        wet: Floats = oaconvolve(dry[:, None], taps / np.linalg.norm(taps), axes=0)[: len(dry)]
        return wet

    def _background(self, samples: int) -> Floats:
        """Pink noise, or babble or ambient sound from all sides."""
        kind, period = self._rng.choice(["pink", "speech", "noise"]), min(samples, 9 * RATE_HZ)
        if kind == "pink":
            return _unit(diffuse_noise(self._head, samples, self._rng))
        field = np.zeros((period, 2), np.float32)
        for taps in self._rng.choice(self._head.taps, 32):
            dry = self._cut(self._pick(kind), period + len(taps) - 1)
            field += oaconvolve(_unit(dry)[:, None], taps, "valid", axes=0)
        return _unit(np.resize(field, (samples, 2)))

    def _voice(self, voice: str) -> Floats:
        if voice != "children":
            return self._pick(voice)
        # Played faster, an adult has a child's pitch and formants.
        speed = self._rng.uniform(*_CHILD_SPEEDS)
        raised: Floats = soxr.resample(self._pick("speech"), RATE_HZ * speed, RATE_HZ)
        return raised

    def _other_sound(self, samples: int) -> Floats:
        sound = self._pick(self._rng.choice(["sounds", "animals", "noise"], p=[0.85, 0.1, 0.05]))
        return np.resize(np.pad(sound, (0, int(self._rng.integers(RATE_HZ // 2)))), samples)

    def _pick(self, folder: str) -> Floats:
        sounds = _sounds(self._train / folder)
        return sounds[self._rng.integers(len(sounds))]

    def _cut(self, sound: Floats, samples: int) -> Floats:
        """Return an excerpt that is not mostly pause."""
        excerpts = (
            sound.take(start + np.arange(samples), mode="wrap")
            for start in self._rng.integers(len(sound), size=4)
        )
        loudest: Floats = max(excerpts, key=np.std)
        return loudest

    def _gain(self, lowest_db: float, highest_db: float) -> float:
        return float(10 ** (self._rng.uniform(lowest_db, highest_db) / 20))


def clips(train: Path, rooms: int, seed: int = 0) -> list[Scene]:
    """In each room: a talker, another sound, two talkers, and three talkers each beside a sound."""
    casts = [(1, 0), (0, 1), (2, 0), (1, 1), (1, 1), (1, 1)]
    return [
        room.clip(VOICES[number % len(VOICES)], *cast)
        for number, room in enumerate(Room(train, (seed, 0, each)) for each in range(rooms))
        for cast in casts
    ]


def remarks(train: Path, rooms: int, seed: int = 0) -> list[Scene]:
    """Two short remarks in each room."""
    return [
        room.remark(VOICES[number % len(VOICES)])
        for number, room in enumerate(Room(train, (seed, 2, each)) for each in range(rooms))
        for _ in range(2)
    ]


def meetings(train: Path, rooms: int, seed: int = 0) -> list[Scene]:
    """One meeting of two to four people in each room."""
    return [
        Room(train, (seed, 1, number)).meeting(VOICES[number % len(VOICES)], 2 + number % 3)
        for number in range(rooms)
    ]
