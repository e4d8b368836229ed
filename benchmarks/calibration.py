"""Calibrating the default method, and evaluate, render and demo, small and large."""

from collections.abc import Iterator
from functools import partial

import soundfile

import earpoint
from benchmarks.harness import DATA, Figure, scratch
from benchmarks.processes import EARPOINT, both_ways, cost
from benchmarks.workloads import HEAD, ROOM, speech, write_takes

_LONGEST_CALIBRATION_S = 5.0


def run(large_s: float = 600) -> Iterator[Figure]:
    yield from _calibration(large_s)
    yield from _rendering(large_s)


def _calibration(large_s: float) -> Iterator[Figure]:
    with scratch() as folder:
        model = folder / "model.earpoint"
        paths = sorted(DATA.rglob("*.sofa"))
        slowest_s = max(cost([*EARPOINT, "calibrate", path, "-o", model]).time_s for path in paths)
        name = f"calibrate from the slowest of {len(paths)} SOFA files: command"
        yield Figure(name, slowest_s, "s", at_most=_LONGEST_CALIBRATION_S)
        yield from both_ways(
            "calibrate from the microphones' spacing",
            ["calibrate", "--mics", "6cm", "-o", model],
            lambda: earpoint.calibrate(mics="6cm"),
        )
        for total_s in (30, large_s):
            takes = write_takes(folder / f"{total_s}", total_s)
            yield from both_ways(
                f"calibrate from {total_s:g} s of takes at 48 kHz",
                ["calibrate", takes, "-o", model],
                partial(earpoint.calibrate, takes),
                at_most_s=_LONGEST_CALIBRATION_S,
            )
            yield from both_ways(
                f"evaluate {total_s:g} s of takes at 48 kHz",
                ["evaluate", takes, "--model", model],
                partial(earpoint.evaluate, takes, model),
            )


def _rendering(large_s: float) -> Iterator[Figure]:
    with scratch() as folder:
        dry, scene = folder / "dry.wav", folder / "scene.wav"
        for duration_s in (5, large_s):
            soundfile.write(dry, speech(duration_s, 48_000).audio, 48_000)
            for kind, head in (("a head", HEAD), ("a measured room", ROOM)):
                yield from both_ways(
                    f"render {duration_s:g} s at 48 kHz, moving, through {kind}",
                    ["render", dry, "--head", head, "--azimuth", "-60:60", "-o", scene],
                    partial(earpoint.render_file, dry, scene, earpoint.read_sofa(head), (-60, 60)),
                )
        yield Figure("demo: command", cost([*EARPOINT, "demo", "-o", folder / "a.png"]).time_s, "s")
