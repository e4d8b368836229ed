"""The error of models calibrated from few takes, beside the held-out error that they report.

The scenes are training speech through simulated pairs and training heads, in simulated rooms. Takes
and tests differ in room, voice and direction.
"""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

import earpoint
from benchmarks.harness import DATA, Figure
from earpoint.heads.interaural import responses_of
from earpoint.heads.microphones import ORTF_M, Microphones

_TAKES_DEG = {
    "2 takes, at ±45°": (-45, 45),
    "3 takes, at 0° and ±90°": (-90, 0, 90),
    "4 takes, at ±30° and ±60°": (-60, -30, 30, 60),
    "13 takes, every 15°": tuple(range(-90, 91, 15)),
}
_TESTS_DEG = (-80, -70, -50, -40, -20, -10, 5, 20, 35, 50, 65, 80)
_AROUND_DEG = np.arange(-175.0, 181, 5)

Labelled = list[tuple[earpoint.Sound, float]]


def run() -> Iterator[Figure]:
    voices = [earpoint.read_mono(path) for path in sorted(DATA.glob("train/speech/*"))[:25]]
    errors_deg: defaultdict[str, list[float]] = defaultdict(list)
    for head in _heads():
        takes = _heard(voices[:13], head, _TAKES_DEG["13 takes, every 15°"], 3.0, 0.4, 25)
        tests = _heard(voices[13:], head, _TESTS_DEG, 1.5, 0.3, 15)
        for name, azimuths_deg in _TAKES_DEG.items():
            with warnings.catch_warnings(action="ignore"):
                model, report = earpoint.calibrate_with_report(
                    [take for take in takes if take[1] in azimuths_deg]
                )
            decisions = earpoint.evaluate(tests, {"": model}).decisions[""]
            for azimuth_deg, score in decisions.per_angle.items():
                where = "within 50°" if abs(azimuth_deg) <= 50 else "from 65° to 80°"
                errors_deg[f"{name}: {where}"].append(score.l1_deg)
            if report.held_out is not None:
                errors_deg[f"{name}: reported"].append(report.held_out.score.l1_deg)
    for name, errors in errors_deg.items():
        yield Figure(name, float(np.mean(errors)), "degrees")


def _heads() -> Iterator[earpoint.Responses]:
    pairs = [Microphones("pair", spacing_m) for spacing_m in (0.06, 0.14, 0.6)]
    for microphones in (*pairs, Microphones("ortf", ORTF_M)):
        yield responses_of(microphones.cues(np.linspace(0, 8000, 257)).at(_AROUND_DEG))
    yield earpoint.sphere_responses(0.06)
    for name in ("tub-kemar", "hutubs-05", "cipic-010"):
        yield earpoint.read_sofa(DATA / f"train/heads/{name}.sofa")


def _heard(
    voices: list[earpoint.Sound],
    head: earpoint.Responses,
    azimuths_deg: tuple[int, ...],
    duration_s: float,
    t60_s: float,
    snr_db: float,
) -> Labelled:
    labelled: Labelled = []
    for seed, (voice, azimuth_deg) in enumerate(zip(voices, azimuths_deg, strict=True)):
        dry = replace(voice, audio=voice.audio[: round(duration_s * voice.sample_rate_hz)])
        wet = earpoint.render(dry, head, azimuth_deg, t60_s=t60_s, snr_db=snr_db, seed=seed)
        labelled.append((wet, azimuth_deg))
    return labelled
