"""Seeded scenes: real speech through measured responses. Azimuth is positive to the left."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import h5py
import numpy as np
import soundfile
from numpy.typing import NDArray
from scipy.signal import fftconvolve, resample_poly

RATE_HZ = 16_000
Array: TypeAlias = NDArray[Any]


class Clip(NamedTuple):
    """Audio of shape (samples, 2), and where its sources are."""

    audio: Array
    azimuths_deg: Sequence[float] = ()


@dataclass(frozen=True)
class Responses:
    """Taps of shape (directions, samples, 2), in rising order of azimuth."""

    azimuths_deg: Array
    taps: Array

    def scaled(self, up: int, down: int) -> "Responses":
        """Return the same head and room at `up / down` of their size."""
        return Responses(self.azimuths_deg, resample_poly(self.taps, up, down, axis=1))


def read_responses(path: Path, *, frontal: bool = True, elevation_deg: float = 0.0) -> Responses:
    """Read one elevation of a plain SimpleFreeFieldHRIR file, at multiples of 5 degrees."""
    with h5py.File(path) as sofa:
        positions, taps = sofa["SourcePosition"][:], sofa["Data.IR"][:]
        rate_hz = int(sofa["Data.SamplingRate"][0])
        delays = np.broadcast_to(sofa["Data.Delay"][:], taps.shape[:2]).round().astype(int)
    measured_deg = ((positions[:, 0] + 180) % 360 - 180).round(2)
    wanted = (abs(positions[:, 1] - elevation_deg) < 0.01) & (measured_deg % 5 == 0)
    if frontal:
        wanted &= abs(measured_deg) <= 90
    azimuths_deg, first = np.unique(measured_deg[wanted], return_index=True)
    if not len(azimuths_deg):
        return Responses(azimuths_deg, np.zeros((0, 1, 2)))
    delayed = [
        [
            np.pad(ear, (48 + delay, 48 + delays.max() - delay))
            for ear, delay in zip(taps[index], delays[index], strict=True)
        ]
        for index in np.flatnonzero(wanted)[first]
    ]
    resampled = resample_poly(delayed, RATE_HZ, rate_hz, axis=2)
    return Responses(azimuths_deg, resampled.transpose(0, 2, 1))


@cache
def read_sounds(folder: Path) -> list[Array]:
    """Return the first channel of each file, at unit level."""
    sounds = []
    for path in sorted(folder.iterdir()):
        audio, rate_hz = soundfile.read(path, always_2d=True)
        sounds.append(at_unit_level(resample_poly(audio[:, 0], RATE_HZ, rate_hz)))
    return sounds


def rms(audio: Array) -> float:
    return float(np.sqrt(np.mean(audio**2)))


def at_unit_level(audio: Array) -> Array:
    return audio / rms(audio)


def gain(level_db: float) -> float:
    return float(10 ** (level_db / 20))


def times_s(duration_s: float) -> Array:
    return np.arange(int(duration_s * RATE_HZ)) / RATE_HZ


class Stage:
    """Draws clips for one set of responses. The same name gives the same clips.

    A direction is an index into the responses. Dry sound is mono, and wet sound has two channels.
    """

    def __init__(self, data: Path, responses: Responses, name: str) -> None:
        self.azimuths_deg, self.taps = responses.azimuths_deg, responses.taps
        self.rng = np.random.default_rng(zlib.crc32(name.encode()))
        self.speech = read_sounds(data / "speech")
        self._backgrounds = [self.diffuse(self.speech), self.diffuse(read_sounds(data / "noise"))]

    def pick(self, sounds: list[Array]) -> Array:
        return sounds[self.rng.integers(len(sounds))]

    def excerpt(self, sound: Array, samples: int) -> Array:
        return sound.take(self.rng.integers(len(sound)) + np.arange(samples), mode="wrap")

    def diffuse(self, sounds: list[Array]) -> Array:
        """Return 12 s of equally loud, unrelated excerpts, at least 36, from every direction."""
        field = np.zeros((12 * RATE_HZ, 2))
        for taps in self.taps:
            for _ in range(-(-36 // len(self.taps))):
                dry = at_unit_level(self.excerpt(self.pick(sounds), len(field) + len(taps) - 1))
                field += fftconvolve(dry[:, None], taps, "valid", axes=0)
        return field

    def background(self, duration_s: float) -> Array:
        """Return babble or ambient noise at unit level, with microphone hiss 30 dB below it."""
        field, samples = self.pick(self._backgrounds), int(duration_s * RATE_HZ)
        noise = field[self.rng.integers(len(field) - samples) :][:samples]
        return at_unit_level(noise) + 0.03 * self.rng.standard_normal(noise.shape)

    def talking(self, samples: int, lead_samples: int = 0) -> Array:
        """Return dry speech whose last `samples` are at most 6 dB below the utterance's level."""
        while True:
            dry = self.excerpt(self.pick(self.speech), lead_samples + samples)
            if rms(dry[lead_samples:]) >= 0.5:
                return dry

    def talker(self, direction: int, duration_s: float) -> Array:
        """Return running speech at unit level, with the echoes of earlier words in it."""
        taps = self.taps[direction]
        dry = self.talking(int(duration_s * RATE_HZ), len(taps) - 1)
        return at_unit_level(fftconvolve(dry[:, None], taps, "valid", axes=0))

    def place(self, dry: Array, direction: int) -> Array:
        """Return a sound as heard from one direction, at unit level."""
        return at_unit_level(fftconvolve(dry[:, None], self.taps[direction], axes=0)[: len(dry)])

    def move(self, dry: Array, path_deg: Array) -> Array:
        """Fade between the measured directions, along a path with an azimuth for each sample."""
        directions = np.interp(path_deg, self.azimuths_deg, np.arange(len(self.taps)))
        wet = np.zeros((len(dry), 2))
        for direction, taps in enumerate(self.taps):
            share = np.clip(1 - abs(directions - direction), 0, 1)
            if share.any():
                wet += fftconvolve((dry * share)[:, None], taps, axes=0)[: len(dry)]
        return wet

    def mix(self, wet: Array, snr_db: float) -> Array:
        """Add the background, and set the level."""
        return self.level(wet + rms(wet) * gain(-snr_db) * self.background(len(wet) / RATE_HZ))

    def level(self, audio: Array) -> Array:
        """Set the peak anywhere from -36 to -6 dBFS."""
        return audio / float(abs(audio).max()) * gain(self.rng.uniform(-36, -6))

    def seats(self, count: int, apart_deg: float) -> Array:
        """Draw directions that lie apart from each other, and away from the ears' axis."""
        allowed = np.flatnonzero(abs(self.azimuths_deg) <= 75)
        while True:
            directions = self.rng.choice(allowed, count, replace=False)
            if np.all(np.diff(np.sort(self.azimuths_deg[directions])) >= apart_deg):
                return directions

    def each_direction(self, n_clips: int) -> Array:
        """Go through the directions in order, as often as it takes."""
        return np.arange(n_clips) % len(self.taps)

    def talker_clip(self, direction: int, duration_s: float, snr_db: float) -> Clip:
        audio = self.mix(self.talker(direction, duration_s), snr_db)
        return Clip(audio, [self.azimuths_deg[direction]])

    def one_talker(self, duration_s: float, snr_db: float, n_clips: int = 370) -> list[Clip]:
        return [self.talker_clip(each, duration_s, snr_db) for each in self.each_direction(n_clips)]

    def nobody(self, duration_s: float, n_clips: int) -> list[Clip]:
        return [Clip(self.level(self.background(duration_s))) for _ in range(n_clips)]
