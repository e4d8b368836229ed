"""Short commands, where start-up is nearly all of the time."""

import sys
from collections.abc import Iterator

from benchmarks.harness import Figure, scratch
from benchmarks.processes import EARPOINT, best_costs
from benchmarks.workloads import PEER, write_recording


def run(rounds: int = 7) -> Iterator[Figure]:
    ours, numpy = best_costs(
        [*EARPOINT, "--help"], [sys.executable, "-c", "import numpy"], rounds=rounds
    )
    yield Figure("earpoint --help", ours.wall_s, "s")
    yield Figure("  over the time of importing NumPy", ours.wall_s / numpy.wall_s, "×", at_most=1.5)

    with scratch() as folder:
        path = write_recording(folder / "short.wav", 5, 48_000)
        ours, peer = best_costs(
            [*EARPOINT, "locate", path], [sys.executable, PEER, path], rounds=rounds
        )
    yield Figure("earpoint locate, 5 s at 48 kHz", ours.wall_s, "s")
    yield Figure("  over the time of pyroomacoustics", ours.wall_s / peer.wall_s, "×", at_most=0.5)
