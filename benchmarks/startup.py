"""Short commands, where start-up is nearly all of the time."""

import sys
from collections.abc import Iterator

from benchmarks.harness import Figure, scratch
from benchmarks.processes import EARPOINT, beside_the_peer, best_costs
from benchmarks.workloads import write_recording


def run(rounds: int = 7) -> Iterator[Figure]:
    ours, numpy = best_costs(
        [*EARPOINT, "--help"], [sys.executable, "-c", "import numpy"], rounds=rounds
    )
    yield Figure("earpoint --help", ours.time_s, "s")
    yield Figure("  over the time of importing NumPy", ours.time_s / numpy.time_s, "×", at_most=1.5)

    with scratch() as folder:
        path = write_recording(folder / "short.wav", 5, 48_000)
        yield from beside_the_peer(path, "5 s at 48 kHz", rounds)[1]
