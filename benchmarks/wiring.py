"""The wiring checks on measured heads and rooms: false alarms, and faults that are named."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

import earpoint
from benchmarks.harness import DATA, Figure
from earpoint.audio.wiring.inspection import inspect_wiring
from earpoint.util.arrays import Floats

RATE_HZ = 16_000
SAMPLES = 2 * RATE_HZ


def run(rounds: int = 60) -> Iterator[Figure]:
    rng = np.random.default_rng(0)
    flagged = defaultdict(list)
    for source, ears in _scenes(rounds, rng):
        flagged[f"{source}: healthy, with a false alarm"].append(bool(_checks(ears)))
        faults = {
            "dead, with hiss at -80 dBFS": (
                ears * [1, 0] + rng.normal(0, 1e-4, ears.shape),
                "dead",
            ),
            "duplicated": (ears[:, [0, 0]], "duplicated"),
            "duplicated 6 dB down, in 16 bits": (ears[:, [0, 0]] * [1, 0.5], "duplicated"),
            "inverted": (ears * [1, -1], "polarity"),
        }
        for name, (spoiled, check) in faults.items():
            flagged[f"{source}: {name}, named"].append(_checks(spoiled) == [check])
    for name, outcomes in flagged.items():
        yield Figure(f"{name} ({len(outcomes)} clips)", 100 * float(np.mean(outcomes)), "%")


def _scenes(rounds: int, rng: np.random.Generator) -> Iterator[tuple[str, Floats]]:
    """Yield 2 s of speech, and one clap, from any direction, in quiet or in diffuse noise."""
    voices = [earpoint.read_mono(path) for path in sorted(DATA.glob("test/speech/*"))]
    since_clap_s = np.arange(SAMPLES) / RATE_HZ - 1
    envelope = np.exp(-np.abs(since_clap_s) / 0.008) * (since_clap_s > 0)
    for path in sorted(DATA.glob("test/*/*.sofa")):
        head = earpoint.read_sofa(path)
        for _ in range(rounds):
            voice = voices[rng.integers(len(voices))].at_rate(RATE_HZ)
            start = rng.integers(len(voice) - SAMPLES)
            speech_snr_db = rng.choice([40, 20, 5, -5])
            for source, dry, snr_db in (
                ("speech", voice[start : start + SAMPLES], speech_snr_db),
                ("one clap", rng.normal(0, 1, SAMPLES) * envelope, 20),
            ):
                azimuth_deg, seed = rng.choice(head.azimuths_deg), int(rng.integers(2**31))
                dry_sound = earpoint.Sound(dry, RATE_HZ)
                ears = earpoint.render(dry_sound, head, azimuth_deg, snr_db=snr_db, seed=seed).audio
                yield source, 0.5 * ears / np.abs(ears).max()


def _checks(ears: Floats) -> list[str]:
    in_16_bits = (np.round(ears * 2**15) / 2**15).astype(np.float32)
    return [finding.check for finding in inspect_wiring([in_16_bits], RATE_HZ)]
