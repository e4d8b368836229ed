"""Every method, calibrating and locating, through the command and Python, small and large."""

from collections.abc import Iterator
from functools import partial

import earpoint
from benchmarks.harness import Figure, scratch
from benchmarks.processes import both_ways
from benchmarks.workloads import HEAD, write_recording, write_takes
from earpoint.methods.registry import METHOD_NAMES


def run(large_s: float = 300, methods: tuple[str, ...] = METHOD_NAMES) -> Iterator[Figure]:
    with scratch() as folder:
        takes = write_takes(folder / "takes", large_s)
        recordings = {s: write_recording(folder / f"{s}.wav", s, 48_000) for s in (5, large_s)}
        model = folder / "model.earpoint"
        for method in methods:
            for kind, source in (("a SOFA file", HEAD), (f"{large_s:g} s of takes", takes)):
                yield from both_ways(
                    f"{method}, calibrate from {kind}",
                    ["calibrate", source, "--method", method, "-o", model],
                    partial(earpoint.calibrate, source, method=method),
                )
            for duration_s, path in recordings.items():
                yield from both_ways(
                    f"{method}, locate {duration_s:g} s at 48 kHz",
                    ["locate", path, "--model", model],
                    partial(earpoint.locate, path, model=model),
                )
