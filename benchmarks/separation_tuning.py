"""How the separation engine's constants were chosen: each one varied on validation scenes.

Run `python -m benchmarks.separation_tuning [NAME...]`. The scenes are training voices and heads in
simulated rooms. Each line gives the SDR in dB for every kind of scene, and last how far a talker
who has stopped falls silent. A constant is a compromise between the kinds, and with the time taken.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from types import ModuleType
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from scipy.signal import butter, sosfilt

import earpoint
from benchmarks.harness import DATA, require_data
from benchmarks.scorecard.speakers import sdr_db
from benchmarks.scorecard.stage import RATE_HZ, Array, Responses, Stage, read_responses, rms
from earpoint.heads.rooms import reverberation
from earpoint.separation import dereverberation, mixture, paths, separator, wiener

_HEADS = ("tub-kemar", "cipic-021", "hutubs-10", "cipic-050", "hutubs-24", "mit-kemar")
_SAMPLES = 8 * RATE_HZ
_TRIED: dict[ModuleType, dict[str, tuple[object, ...]]] = {
    dereverberation: {
        "TAPS": ((10,), (10, 10), (4, 14)),
        "DELAY_FRAMES": (1, 3),
        "POWER_FLOOR": (0.03, 0.3),
        "CHANCE_FRAMES": (0, 4),
    },
    mixture: {
        "PASSES": (6, 12),
        "LOCAL_PASSES": (0, 6),
        "LOCAL_BINS": (16, 64),
        "DIFFUSE_SHARE": (0.03, 0.2),
        "SOURCE_PRIOR_FRAMES": (0.5, 15),
        "BACKGROUND_PRIOR_FRAMES": (30, 1000),
        "SHARING_DEG": (3, 12),
    },
    wiener: {"NOISE_FACTOR": (0, 30), "BACKGROUND_SHARE": (0.15, 1)},
    paths: {"STAY_DEG": (5, 15)},
    separator: {"UNHEARD_ODDS": (0.1, 1), "UNHEARD_S": ((0.1, 0.5), (1, 3))},
}


class Scene(NamedTuple):
    """A mixture, with the dry sound and the azimuth of the source that is wanted."""

    kind: str
    audio: Array
    dry: Array
    azimuth_deg: float


def _stage(name: str, rng: np.random.Generator) -> tuple[Stage, Stage]:
    """Return a head in a room of its own, whose echoes differ from seat to seat, and in none."""
    head = read_responses(DATA / f"train/heads/{name}.sofa", frontal=False)
    around = earpoint.Responses(head.azimuths_deg, head.taps.astype(np.float32), RATE_HZ)
    t60_s, echo_gain = rng.uniform(0.3, 0.85), 10 ** (rng.uniform(-9, -2) / 20)
    front, room = abs(head.azimuths_deg) <= 90, []
    for direct in head.taps[front]:
        taps = reverberation(around, t60_s, rng)
        taps *= echo_gain * np.linalg.norm(direct) / np.linalg.norm(taps)
        taps[: len(direct)] += direct
        room.append(taps)
    stages = [
        Stage(DATA / "train", Responses(head.azimuths_deg[front], each), name)
        for each in (np.array(room), head.taps[front])
    ]
    return stages[0], stages[1]


def _scenes(room: Stage, no_room: Stage) -> Iterator[Scene]:
    def voice() -> Array:
        # Some recordings hold a DC offset, which no extraction should be asked to keep.
        dry: Array = sosfilt(
            butter(2, 50, "high", fs=RATE_HZ, output="sos"), room.talking(_SAMPLES)
        )
        return dry

    def mixed(kind: str, sounds: list[Array], snr_db: float = 20, gain: float = 1) -> Scene:
        stage = no_room if kind == "dry" else room
        seats = stage.seats(len(sounds), 30)
        first, *others = map(stage.place, sounds, seats)
        audio = stage.mix(sum(others, gain * first), snr_db)
        return Scene(kind, audio, sounds[0], float(stage.azimuths_deg[seats[0]]))

    times_s = np.arange(_SAMPLES) / RATE_HZ
    yield mixed("two", [voice(), voice()])
    yield mixed("three", [voice(), voice(), voice()])
    yield mixed("noise", [voice()], snr_db=0)
    yield mixed("weak", [voice(), voice()], snr_db=25, gain=0.3)
    yield mixed("steady", [room.rng.standard_normal(_SAMPLES), voice()])
    yield mixed("dry", [voice()[: 3 * RATE_HZ], voice()[: 3 * RATE_HZ]], snr_db=40)
    yield mixed("turns", [voice() * (times_s < 3), voice() * (times_s > 2.5)])
    dry, seat = voice(), int(abs(room.azimuths_deg - 55).argmin())
    walker = room.move(dry, np.linspace(-70, 20, _SAMPLES))
    yield Scene("walk", room.mix(walker / rms(walker) + room.place(voice(), seat), 20), dry, -25)


def _scores(scenes: list[Scene]) -> str:
    scores, quiet_db, start_s = defaultdict(list), [], time.process_time()
    for kind, audio, dry, azimuth_deg in scenes:
        heard = earpoint.extract(audio, RATE_HZ, azimuth_deg=azimuth_deg)[0].audio.astype(float)
        # A walker's path to the ear changes, so each half second gets a short filter of its own.
        pieces, taps = (16, 256) if kind == "walk" else (1, 512)
        for piece, dry_piece in zip(np.split(heard, pieces), np.split(dry, pieces), strict=True):
            if rms(dry_piece) > 0.3 * rms(dry):
                scores[kind].append(sdr_db(piece, dry_piece, taps))
        if kind == "turns":
            quiet_db.append(20 * np.log10(rms(heard[4 * RATE_HZ :]) / rms(heard) + 1e-4))
    means = "  ".join(f"{kind} {np.mean(values):5.2f}" for kind, values in scores.items())
    return f"{means}  quiet {np.mean(quiet_db):.0f}  ({time.process_time() - start_s:.1f} s)"


def main(names: list[str]) -> None:
    require_data()
    rng = np.random.default_rng(0)
    scenes = [scene for name in _HEADS for scene in _scenes(*_stage(name, rng))]
    print(f"{'as shipped':44}{_scores(scenes)}", flush=True)
    for module, constants in _TRIED.items():
        for name, values in constants.items():
            for value in values if name in names or not names else ():
                with patch.object(module, name, value):
                    label = f"{module.__name__.rpartition('.')[2]}.{name} = {value}"
                    print(f"{label:44}{_scores(scenes)}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
