"""Front and back from a head that turns, while the talker stands or walks.

The side-finder's constants were chosen on these scenes, which use only `train/`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import cycle, islice, product

import numpy as np
from numpy.random import Generator

import earpoint
from benchmarks.harness import Figure
from benchmarks.workloads import validation_files
from earpoint.angles import arc_deg, fold_deg, mirror_deg, wrap_deg
from earpoint.heads.directions import responses_at_rate
from earpoint.util.arrays import Floats

RATE_HZ = 16_000
DURATION_S = 8
STEP_S = 0.02
TIMES_S = np.arange(0, DURATION_S + STEP_S, STEP_S)

_TALKERS = ("stands", "walks", "sets off and stops")
_HEADS = ("turns once", "scans", "turns steadily", "follows")
_OFF_AXIS_DEG = 70


def run(clips: int = 330) -> Iterator[Figure]:
    rng = np.random.default_rng(0)
    heads = [responses_at_rate(earpoint.read_sofa(p), RATE_HZ) for p in validation_files("heads")]
    voices = [earpoint.read_mono(path).at_rate(RATE_HZ) for path in validation_files("speech")]
    kinds = [kind for kind in product(_TALKERS, _HEADS) if kind != ("stands", "follows")]
    wrong: dict[str, list[bool]] = defaultdict(list)
    settled = defaultdict(list)
    for clip, (talker, head) in enumerate(islice(cycle(kinds), clips)):
        world_deg = _walk_deg(talker, rng)
        yaws_deg = _yaws_deg(head, world_deg, rng)
        path_deg = world_deg - yaws_deg
        behind = head != "follows" and rng.random() < 0.5
        path_deg += rng.uniform(-60, 60) + 180 * behind - path_deg[len(path_deg) // 2]
        path_at, yaw_at = _over_time(path_deg), _over_time(yaws_deg)
        dry = earpoint.Sound(np.resize(voices[clip % len(voices)], DURATION_S * RATE_HZ), RATE_HZ)
        t60_s, snr_db = rng.uniform(0.15, 0.7), rng.uniform(8, 25)
        responses = heads[rng.integers(len(heads))]
        ears = earpoint.render(dry, responses, path_at, t60_s=t60_s, snr_db=snr_db, seed=clip)

        sided, truth_deg = False, 90.0
        for row in earpoint.locate(ears, yaw=yaw_at).frames:
            if row.azimuth_deg is not None:
                sided, truth_deg = (
                    row.mirror_deg is None,
                    wrap_deg(float(np.interp(row.time_s, TIMES_S, path_deg))),
                )
                misses_deg = arc_deg(row.azimuth_deg, np.array([truth_deg, mirror_deg(truth_deg)]))
                wrong[talker].append(sided and misses_deg[1] < misses_deg[0])
        if talker == "stands" and abs(fold_deg(truth_deg)) < _OFF_AXIS_DEG:
            settled[f"{'behind' if abs(truth_deg) > 90 else 'in front'}, head {head}"].append(sided)

    for talker, rows in wrong.items():
        share = 100 * float(np.mean(rows))
        yield Figure(f"on the wrong side: the talker {talker}", share, "% of rows", at_most=2)
    for name, ends in sorted(settled.items()):
        yield Figure(
            f"settled: standing {name} ({len(ends)})", 100 * float(np.mean(ends)), "% of clips"
        )


def _over_time(values_deg: Floats) -> Callable[[Floats], Floats]:
    return lambda times_s: np.asarray(np.interp(times_s, TIMES_S, values_deg))


def _ramp(start_s: float, duration_s: float) -> Floats:
    ramp: Floats = np.clip(TIMES_S - start_s, 0, duration_s)
    return ramp


def _walk_deg(talker: str, rng: Generator) -> Floats:
    speed_deg_s = float(rng.choice([-1, 1]) * rng.uniform(5, 45) * (talker != "stands"))
    if talker == "walks":
        return speed_deg_s * _ramp(0, DURATION_S)
    return speed_deg_s * _ramp(rng.uniform(0, 4), rng.uniform(1.5, 5))


def _yaws_deg(head: str, world_deg: Floats, rng: Generator) -> Floats:
    sign, duration_s = float(rng.choice([-1, 1])), rng.uniform(0.3, 1.5)
    if head == "turns steadily":
        return sign * rng.uniform(4, 25) * _ramp(0, DURATION_S)
    if head == "turns once":
        return sign * rng.uniform(25, 70) / duration_s * _ramp(rng.uniform(1, 4), duration_s)
    if head == "scans":
        swing: Floats = np.sin(2 * np.pi * (TIMES_S / rng.uniform(3, 8) + rng.random()))
        return rng.uniform(10, 40) * swing
    # It makes part of the talker's movement, 0.2 s late and smoothly.
    smoothing = np.exp(-TIMES_S / duration_s) * (TIMES_S >= 0.2)
    return rng.uniform(0.3, 1) * np.convolve(world_deg, smoothing / smoothing.sum())[: len(TIMES_S)]
