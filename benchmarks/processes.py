"""Timing whole processes, start-up included, as a user meets them."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import Figure

EARPOINT = (sys.executable, "-m", "earpoint")

# A child's peak memory starts at its parent's, so a bare interpreter stands in between.
_LAUNCHER = """
import resource, subprocess, sys, time
start_s = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start_s, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024
_QUICK_S = 5


class Cost(NamedTuple):
    """Time on the clock, and the peak memory of the largest process."""

    wall_s: float
    peak_mb: float


def cost(command: Sequence[object], stdin: Path | None = None) -> Cost:
    """Run a command once, discarding its rows."""
    with Path(stdin or os.devnull).open("rb") as source:
        launcher = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
        done = subprocess.run(launcher, stdin=source, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    wall_s, maxrss = map(float, done.stdout.split())
    return Cost(wall_s, maxrss * _MAXRSS_BYTES / 1e6)


def best_costs(*commands: Sequence[object], rounds: int) -> list[Cost]:
    """Run commands in turns, so that they share any drift, and keep each one's fastest run."""
    runs = [[cost(command) for command in commands] for _ in range(rounds)]
    return [min(costs) for costs in zip(*runs, strict=True)]


def both_ways(
    name: str,
    words: Sequence[object],
    call: Callable[[], object],
    *,
    stdin: Path | None = None,
    at_most_s: float | None = None,
) -> Iterator[Figure]:
    """Time one job as an `earpoint` command, and as a Python call with the default threads.

    A job that is quick is run again, so that neither figure includes a cold cache.
    """

    def command_s() -> float:
        return cost([*EARPOINT, *words], stdin).wall_s

    def python_s() -> float:
        start_s = time.perf_counter()
        call()
        return time.perf_counter() - start_s

    for way, time_s in (("command", command_s), ("Python", python_s)):
        first_s = time_s()
        best_s = min(first_s, time_s()) if first_s < _QUICK_S else first_s
        yield Figure(f"{name}: {way}", best_s, "s", at_most=at_most_s)
