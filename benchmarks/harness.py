"""What every benchmark shares: a result row and fair timing."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from threadpoolctl import threadpool_limits

SHARED = Path(__file__).resolve().parents[2] / "shared"


@dataclass(frozen=True)
class Figure:
    """One measured value, with the bound that it should keep, if it has one."""

    name: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None

    @property
    def short(self) -> bool:
        too_low = self.at_least is not None and not self.value >= self.at_least
        too_high = self.at_most is not None and not self.value <= self.at_most
        return too_low or too_high


def best_times_s(*jobs: Callable[[], object], rounds: int = 3) -> list[float]:
    """Time jobs on one core, in turns so that they share any drift, after a round to warm up."""
    best_s = [float("inf")] * len(jobs)
    for job in jobs:
        job()
    with threadpool_limits(1):
        for _ in range(rounds):
            for index, job in enumerate(jobs):
                start_s = time.process_time()
                job()
                best_s[index] = min(best_s[index], time.process_time() - start_s)
    return best_s
