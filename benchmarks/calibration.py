"""Calibrating the default method through the command, start-up included."""

from collections.abc import Iterator
from statistics import median

from benchmarks.harness import SHARED, Figure
from benchmarks.processes import EARPOINT, cost
from benchmarks.workloads import scratch, write_takes

_MOST_S = 5


def run(takes_s: float = 600, sofa_pattern: str = "*.sofa") -> Iterator[Figure]:
    with scratch() as folder:
        calibrate = [*EARPOINT, "calibrate", "-o", folder / "head.earpoint"]
        paths = sorted((SHARED / "data").rglob(sofa_pattern))
        times_s = {path.name: cost([*calibrate, path]).wall_s for path in paths}
        slowest = max(times_s, key=times_s.__getitem__)
        yield Figure(f"median of {len(paths)} SOFA files", median(times_s.values()), "s")
        yield Figure(f"the slowest, {slowest}", times_s[slowest], "s", at_most=_MOST_S)

        takes = cost([*calibrate, write_takes(folder / "takes", takes_s)])
        yield Figure(
            f"{takes_s / 60:g} minutes of takes at 48 kHz", takes.wall_s, "s", at_most=_MOST_S
        )
        yield Figure("  peak memory", takes.peak_mb, "MB")
