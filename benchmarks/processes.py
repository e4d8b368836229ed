"""Timing whole processes, start-up included, as a user meets them."""

import math
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import Figure
from benchmarks.workloads import PEER

EARPOINT = (sys.executable, "-m", "earpoint")

# A child's peak memory starts at its parent's, so a bare interpreter stands in between.
_LAUNCHER = """
import resource, subprocess, sys, time
start_s = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start_s, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""
_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024
_QUICK_S = 3


class Cost(NamedTuple):
    """The time taken, and the peak memory of the largest process.

    The time is that on the clock, or the processor's if less, so that other programs count little.
    """

    time_s: float
    peak_mb: float


def cost(command: Sequence[object], stdin: Path | None = None) -> Cost:
    """Run a command once, discarding its rows."""
    with Path(stdin or os.devnull).open("rb") as source:
        launcher = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
        done = subprocess.run(launcher, stdin=source, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    wall_s, processor_s, maxrss = map(float, done.stdout.split())
    return Cost(min(wall_s, processor_s), maxrss * _MAXRSS_BYTES / 1e6)


def best_costs(*commands: Sequence[object], rounds: int) -> list[Cost]:
    """Run commands in turns, so that they share any drift, and keep each one's fastest run."""
    runs = [[cost(command) for command in commands] for _ in range(rounds)]
    return [min(costs) for costs in zip(*runs, strict=True)]


def beside_the_peer(path: Path, name: str, rounds: int) -> tuple[Cost, list[Figure]]:
    """Time `earpoint locate` and the peer's script on one file."""
    locate, script = [*EARPOINT, "locate", path], [sys.executable, PEER, path]
    ours, peer = best_costs(locate, script, rounds=rounds)
    return ours, [
        Figure(f"earpoint locate, {name}", ours.time_s, "s"),
        Figure("  speed over pyroomacoustics", peer.time_s / ours.time_s, "×", at_least=3),
    ]


def both_ways(
    name: str,
    words: Sequence[object],
    call: Callable[[], object],
    *,
    stdin: Path | None = None,
    at_most_s: float | None = None,
    clear_up: Callable[[], object] = lambda: None,
) -> Iterator[Figure]:
    """Time one job as an `earpoint` command, and as a Python call with the default threads.

    A job that is quick is run again, so that neither figure includes a cold cache. `clear_up` is
    called after each run.
    """

    def command_s() -> float:
        return cost([*EARPOINT, *words], stdin).time_s

    def python_s() -> float:
        wall_s, processor_s = time.perf_counter(), time.process_time()
        call()
        return min(time.perf_counter() - wall_s, time.process_time() - processor_s)

    for way, time_s in (("command", command_s), ("Python", python_s)):
        best_s = math.inf
        for _ in range(2):
            best_s = min(best_s, time_s())
            clear_up()
            if best_s > _QUICK_S:
                break
        yield Figure(f"{name}: {way}", best_s, "s", at_most=at_most_s)
