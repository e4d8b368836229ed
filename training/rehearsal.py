"""Validation clips, from heads and voices that training never meets, in rooms of another kind.

Training's rooms have three orders of echoes and a tail of noise. These are mirror images all the
way, from pyroomacoustics, so their late sound is as uneven as a real box makes it.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyroomacoustics
from numpy.random import Generator
from scipy.fft import irfft, next_fast_len, rfft

import earpoint
from benchmarks.scorecard.stage import RATE_HZ, Responses, Stage, read_responses
from earpoint.angles import wrap_deg
from earpoint.heads.interaural import cues_of, responses_of
from earpoint.heads.microphones import Microphones
from earpoint.heads.sphere import SPEED_OF_SOUND_M_S
from earpoint.util.arrays import Floats
from training.split import files_in

CIRCLE_DEG = np.arange(-175.0, 181.0, 5.0)
_HERTZ = np.linspace(0, RATE_HZ / 2, 257)
_MOST_BOUNCES = 18
_ROOM_SAMPLES = RATE_HZ // 2


def heads(data: Path) -> list[Path]:
    """Return the validation heads that were measured all round and above."""
    return [path for path in files_in(data / "heads", validation=True) if "hutubs" in path.name]


def head_responses(path: Path, scale: float = 1.0, elevation_deg: float = 0) -> earpoint.Responses:
    measured = read_responses(path, frontal=False, elevation_deg=elevation_deg)
    scaled = earpoint.Responses(measured.azimuths_deg, measured.taps, RATE_HZ / scale)
    return responses_of(cues_of(scaled, _HERTZ).at(CIRCLE_DEG))


def pair_responses(microphones: Microphones) -> earpoint.Responses:
    cues = microphones.cues(_HERTZ)
    both_sides = cues.at(CIRCLE_DEG)
    front = np.searchsorted(cues.azimuths_deg, 90 - np.abs(wrap_deg(CIRCLE_DEG - 90)))
    both_sides.delays_s[:] = cues.delays_s[front]
    return responses_of(both_sides)


def in_room(device: earpoint.Responses, azimuths_deg: Floats, rng: Generator) -> Responses:
    """Put a device in a random box, with a source at each azimuth."""
    size_m = rng.uniform([4.5, 4.5, 2.5], [9, 8, 3.6])
    absorption, _ = pyroomacoustics.inverse_sabine(rng.uniform(0.25, 0.65), size_m)
    room = pyroomacoustics.ShoeBox(
        size_m, RATE_HZ, materials=pyroomacoustics.Material(absorption), max_order=_MOST_BOUNCES
    )
    centre_m = np.append(size_m[:2] / 2 + rng.uniform(-0.4, 0.4, 2), rng.uniform(1.1, 1.7))
    room.add_microphone(centre_m)
    # A source that faces the device sends less to the walls than one that radiates evenly.
    distance_m, facing = rng.uniform(0.9, 1.6), rng.uniform(0.3, 1)
    for angle in np.radians(azimuths_deg):
        room.add_source(centre_m + distance_m * np.array([np.cos(angle), np.sin(angle), 0]))
    room.image_source_model()

    size = next_fast_len(_ROOM_SAMPLES + device.taps.shape[1])
    spectra, taps = rfft(device.taps, size, axis=1), []
    for source in room.sources:
        ahead_m, left_m, _ = paths_m = source.images - centre_m[:, None]
        lengths_m = np.linalg.norm(paths_m, axis=0)
        lateral_deg = np.degrees(np.arcsin((left_m / lengths_m).clip(-1, 1)))
        bearings_deg = np.where(ahead_m < 0, 180 - lateral_deg, lateral_deg)
        rows = np.round((bearings_deg - CIRCLE_DEG[0]) / 5).astype(int) % len(CIRCLE_DEG)
        delays = ((lengths_m - lengths_m.min()) / SPEED_OF_SOUND_M_S * RATE_HZ).astype(int)
        # Echoes that all had one sign would add up to a swell of bass.
        signs = np.where(delays > RATE_HZ // 50, rng.choice([-1, 1], len(delays)), 1)
        signs = signs * np.where(delays > 0, facing, 1)
        gains = signs * source.damping[0] / lengths_m * (delays < _ROOM_SAMPLES)
        arrivals = np.zeros((len(CIRCLE_DEG), size), np.float32)
        np.add.at(arrivals, (rows, delays % _ROOM_SAMPLES), gains)
        taps.append(irfft(np.einsum("df,dfe->fe", rfft(arrivals), spectra), size, axis=0))
    return Responses(azimuths_deg, np.array(taps))


class Stages:
    """Makes the scorecard's kind of stage from the validation voices and noises."""

    def __init__(self, data: Path) -> None:
        self._folder = TemporaryDirectory(prefix="earpoint-")
        for kind in ("speech", "noise"):
            (folder := Path(self._folder.name, kind)).mkdir()
            for path in files_in(data / kind, validation=True):
                (folder / path.name).symlink_to(path.resolve())

    def __call__(self, responses: Responses, name: str) -> Stage:
        return Stage(Path(self._folder.name), responses, name)
