"""Many short files on one core and on two."""

import time
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from pathlib import Path

import earpoint
from benchmarks.harness import Figure, scratch
from benchmarks.processes import EARPOINT, best_costs
from benchmarks.workloads import write_recording

_FILE_S = 2.0
_TIMING_NOISE = 1.1


def run(n_files: int = 1000) -> Iterator[Figure]:
    with scratch() as folder:
        paths = [
            write_recording(folder / f"{number:04}.wav", _FILE_S, 16_000, number * _FILE_S)
            for number in range(n_files)
        ]
        locate = [*EARPOINT, "locate", folder, "--jobs"]
        one, two = best_costs([*locate, 1], [*locate, 2], rounds=3)
        yield Figure(
            f"earpoint locate, {n_files} files of {_FILE_S:g} s, one core", one.time_s, "s"
        )
        yield Figure("  speed-up on two cores", one.time_s / two.time_s, "×", at_least=1.6)

        locate = [*EARPOINT, "locate", *paths[:4]]
        one, default = best_costs([*locate, "--jobs", 1], locate, rounds=7)
        ratio = default.time_s / one.time_s
        yield Figure("4 files: time by default over --jobs 1", ratio, "×", at_most=_TIMING_NOISE)

        one_s = _python_s(folder, None)
        with ProcessPoolExecutor(2) as executor:
            two_s = _python_s(folder, executor)
        yield Figure(f"earpoint.locate_many, the {n_files} files, in process", one_s, "s")
        yield Figure("  speed-up on a pool of two processes", one_s / two_s, "×")


def _python_s(folder: Path, executor: Executor | None) -> float:
    start_s = time.perf_counter()
    for result in earpoint.locate_many(folder, executor=executor):
        if isinstance(result, earpoint.EarpointError):
            raise result
    return time.perf_counter() - start_s
