"""The default method, with default settings, where it is most likely to mislead."""

import warnings
from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator
from scipy.signal import butter, sosfilt

import earpoint
from benchmarks.harness import DATA, Figure
from benchmarks.scorecard.answers import SURE, WRONG_DEG
from benchmarks.workloads import speech
from earpoint.angles import CONFIDENCE_RADIUS_DEG, arc_deg, wrap_deg
from earpoint.util.arrays import Floats

RATE_HZ = 16_000
_TELEPHONE = butter(8, [300, 3400], "bandpass", fs=RATE_HZ, output="sos")
_INVERTED = np.array([1, -1], np.float32)


def run(trials: int = 200) -> Iterator[Figure]:
    test = DATA / "test"
    heads = [earpoint.read_sofa(path) for path in sorted(test.glob("heads/*.sofa"))]
    anechoic, room = (
        earpoint.read_sofa(test / f"rooms/surrey-{n}.sofa") for n in ("anechoic", "a")
    )
    model, rng = earpoint.calibrate(anechoic), np.random.default_rng(0)

    settled = [_turn_settles(heads[n % len(heads)], rng) for n in range(trials)]
    yield Figure("a 30° turn settles front and back", 100 * np.mean(settled), "%", at_least=95)

    def heard(
        dry: Floats, truth_deg: float, head: earpoint.Responses = room, **more: float
    ) -> Floats:
        sound, seed = earpoint.Sound(dry, RATE_HZ), int(rng.integers(10**6))
        return earpoint.render(sound, head, truth_deg, snr_db=20, seed=seed, **more).audio[
            : len(dry)
        ]

    cases: dict[str, Callable[[float], Floats]] = {
        "speech in a hall, T60 3 s": lambda a: heard(_voice(2, rng), a, anechoic, t60_s=3),
        "telephone-band speech": lambda a: sosfilt(_TELEPHONE, heard(_voice(2, rng), a), axis=0),
        "a steady pure tone": lambda a: heard(_tone(rng), a)[RATE_HZ // 2 :],
        "inverted, speech": lambda a: heard(_voice(2, rng), a) * _INVERTED,
        "inverted, telephone-band speech": lambda a: (
            sosfilt(_TELEPHONE, heard(_voice(2, rng), a), axis=0) * _INVERTED
        ),
        "inverted, one clap": lambda a: heard(_clap(rng), a) * _INVERTED,
    }
    for name, make in cases.items():
        outcomes = [_outcome(make(a), a, model) for a in rng.choice(room.azimuths_deg, trials)]
        for outcome in ("right", "sure and wrong"):
            yield Figure(f"{name}: {outcome}", 100 * outcomes.count(outcome) / trials, "% of clips")


def _outcome(audio: Floats, truth_deg: float, model: earpoint.Model) -> str:
    with warnings.catch_warnings(action="ignore", category=earpoint.EarpointWarning):
        result = earpoint.locate(audio, RATE_HZ, model=model)
    if result.azimuth_deg is None or result.findings:
        return "no answer, or a message"
    miss_deg = arc_deg(truth_deg, result.azimuth_deg)
    if miss_deg <= CONFIDENCE_RADIUS_DEG:
        return "right"
    sure = (result.confidence or 0) >= SURE and miss_deg > WRONG_DEG
    return "sure and wrong" if sure else "near, or said to be vague"


def _turn_settles(head: earpoint.Responses, rng: Generator) -> bool:
    """With no set-up, for a talker who stays over 20 degrees from the ears' axis."""
    turn_deg = rng.choice([-30, 30])
    world_deg = rng.uniform(-55, 55) + turn_deg / 2 + rng.choice([0, 180])
    turn_s = [1.5, 1.5 + rng.uniform(0.3, 1)]

    def yaw_deg(times_s: Floats) -> Floats:
        return np.asarray(np.interp(times_s, turn_s, [0, turn_deg]))

    dry = earpoint.Sound(_voice(4.5, rng), RATE_HZ)
    ears = earpoint.render(dry, head, lambda t: world_deg - yaw_deg(t), t60_s=0.3, snr_db=15)
    rows = [row for row in earpoint.locate(ears, yaw=yaw_deg, sources=1).frames if row.source]
    if not rows or rows[-1].azimuth_deg is None or rows[-1].mirror_deg is not None:
        return False
    return bool((abs(rows[-1].azimuth_deg) > 90) == (abs(wrap_deg(world_deg - turn_deg)) > 90))


def _voice(duration_s: float, rng: Generator) -> Floats:
    return speech(duration_s + 0.5, RATE_HZ, int(rng.integers(1000))).audio[RATE_HZ // 2 :]


def _tone(rng: Generator) -> Floats:
    pitch_hz = np.exp(rng.uniform(np.log(200), np.log(6000)))
    return np.asarray(np.sin(2 * np.pi * pitch_hz / RATE_HZ * np.arange(2 * RATE_HZ)))


def _clap(rng: Generator) -> Floats:
    return np.pad(rng.standard_normal(800) * np.exp(-np.arange(800) / 80), RATE_HZ // 2)
