"""The wiring checks: false alarms, and faults that are named.

Their thresholds were chosen on the validation scenes here, which use only `train/`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator

import earpoint
from benchmarks.harness import DATA, Figure
from benchmarks.workloads import validation_files
from earpoint.audio.wiring.inspection import inspect_wiring
from earpoint.heads.directions import responses_at_rate
from earpoint.heads.interaural import responses_of
from earpoint.heads.microphones import ORTF_M, Microphones
from earpoint.util.arrays import Floats

RATE_HZ = 16_000
SAMPLES = 3 * RATE_HZ

_FAULTS: dict[str, Callable[[Floats, Generator], Floats]] = {
    "dead": lambda ears, rng: ears * [1, 0] + rng.normal(0, 1e-4, ears.shape),
    "duplicated": lambda ears, _: ears[:, [0, 0]],
    "panned": lambda ears, _: ears[:, [0, 0]] * [1, 0.5],
    "polarity": lambda ears, _: ears * [1, -1],
    "delay": lambda ears, rng: np.column_stack(
        [np.roll(ears[:, 0], rng.choice([-1, 1]) * rng.integers(64, 400)), ears[:, 1]]
    ),
}


def run(clips: int = 420) -> Iterator[Figure]:
    rng = np.random.default_rng(0)
    for name, scenes in (("simulated", _validation_scenes), ("measured", _measured_scenes)):
        shares = defaultdict(list)
        for ears in scenes(clips, rng):
            shares["healthy, with a false alarm"].append(bool(_checks(ears)))
            for check, spoil in _FAULTS.items():
                found = _checks(spoil(ears, rng))
                shares[f"{check}, named"].append(found == [check])
                if check == "delay":
                    shares["delay, blamed on polarity"].append("polarity" in found)
        for label, outcomes in shares.items():
            yield Figure(f"{name}: {label}", 100 * float(np.mean(outcomes)), "% of clips")


def _validation_scenes(clips: int, rng: Generator) -> Iterator[Floats]:
    """Yield speech or another sound on any microphones, in a room, with a hard wall in a third."""
    heads = [earpoint.read_sofa(path) for path in validation_files("heads")]
    paths = [path for kind in ("speech", "voices", "sounds") for path in validation_files(kind)]
    sounds = [earpoint.read_mono(path).at_rate(RATE_HZ) for path in paths]
    for clip in range(clips):
        pair = Microphones("pair", rng.uniform(0.03, 0.6))
        if known := (None, None, pair, Microphones("ortf", ORTF_M), Microphones("xy", 0))[clip % 5]:
            device = responses_of(known.cues(np.linspace(0, RATE_HZ / 2, 257)))
        else:
            head, scale = heads[rng.integers(len(heads))], rng.uniform(0.28, 1.45)
            rate_hz = round(head.sample_rate_hz / scale, -2)
            scaled = earpoint.Responses(head.azimuths_deg, head.taps, rate_hz)
            device = responses_at_rate(scaled, RATE_HZ)
        dry, azimuth_deg = _excerpt(sounds, rng), 10.0 * rng.integers(-8, 9)
        t60_s, snr_db = (None, 0.2, 0.4, 0.7, 1.2)[rng.integers(5)], rng.choice([40, 25, 10, 0])
        ears = earpoint.render(
            dry, device, azimuth_deg, t60_s=t60_s, snr_db=snr_db, seed=clip
        ).audio
        if clip % 3 == 0:
            echo = np.pad(earpoint.render(dry, device, -azimuth_deg).audio, ((560, 0), (0, 0)))
            ears = ears[:SAMPLES] + rng.uniform(0.5, 0.8) * echo[rng.integers(520) :][:SAMPLES]
        ears = ears[:SAMPLES] * [1, 10 ** (rng.choice([0, 6, 20]) * rng.uniform(-1, 1) / 20)]
        yield 0.5 * ears / np.abs(ears).max()


def _measured_scenes(clips: int, rng: Generator) -> Iterator[Floats]:
    """Yield speech through each head, room and pair that is kept for measuring, in noise."""
    paths = sorted(DATA.glob("test/speech/*"))
    voices = [earpoint.read_mono(path).at_rate(RATE_HZ) for path in paths]
    paths = sorted(DATA.glob("test/*/*.sofa"))
    devices = [responses_at_rate(earpoint.read_sofa(path), RATE_HZ) for path in paths]
    for clip in range(clips):
        device, snr_db = devices[clip % len(devices)], rng.choice([40, 25, 10, 0])
        dry, azimuth_deg = _excerpt(voices, rng), rng.choice(device.azimuths_deg)
        ears = earpoint.render(dry, device, azimuth_deg, snr_db=snr_db, seed=clip).audio[:SAMPLES]
        yield 0.5 * ears / np.abs(ears).max()


def _excerpt(sounds: list[Floats], rng: Generator) -> earpoint.Sound:
    sound = sounds[rng.integers(len(sounds))]
    samples = rng.integers(len(sound)) + np.arange(SAMPLES)
    return earpoint.Sound(sound.take(samples, mode="wrap"), RATE_HZ)


def _checks(ears: Floats) -> list[str]:
    in_16_bits = (np.round(ears * 2**15) / 2**15).astype(np.float32)
    return [finding.check for finding in inspect_wiring([in_16_bits], RATE_HZ)]
