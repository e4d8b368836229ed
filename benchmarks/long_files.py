"""An hour and ten hours at 48 kHz through the command. It needs 7 GB of temporary disk."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Figure, scratch
from benchmarks.processes import EARPOINT, beside_the_peer, cost
from benchmarks.workloads import write_recording

_MOST_MB = 300
_SAME_MEMORY = 1.1


def run(hour_s: float = 3600) -> Iterator[Figure]:
    with scratch() as folder:
        path = write_recording(folder / "long.wav", hour_s, 48_000)
        locate = [*EARPOINT, "locate", path]
        ours, figures = beside_the_peer(path, "one hour", rounds=2)
        yield from figures
        yield Figure("  peak memory", ours.peak_mb, "MB", at_most=_MOST_MB)
        plotted_mb = _plotted_mb(path)
        yield Figure("  peak memory with --plot", plotted_mb, "MB", at_most=_MOST_MB)
        batch = cost([*locate, path, path, path, "--jobs", 2])
        yield Figure("four such files on two cores", batch.time_s, "s")
        yield Figure("  peak memory of a process", batch.peak_mb, "MB", at_most=_MOST_MB)

        write_recording(path, 10 * hour_s, 48_000)
        longer = cost(locate)
        yield Figure("earpoint locate, ten hours", longer.time_s, "s")
        for name, ten_mb, one_mb in (
            ("peak memory", longer.peak_mb, ours.peak_mb),
            ("peak memory with --plot", _plotted_mb(path), plotted_mb),
        ):
            yield Figure(f"  {name}", ten_mb, "MB", at_most=_MOST_MB)
            yield Figure("    over that at one hour", ten_mb / one_mb, "×", at_most=_SAME_MEMORY)


def _plotted_mb(path: Path) -> float:
    return cost([*EARPOINT, "locate", path, "--plot", path.with_suffix(".png")]).peak_mb
