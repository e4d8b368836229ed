"""What every benchmark shares: the data folder, a row of results, and fair timing."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from threadpoolctl import threadpool_limits

DATA = Path(os.environ.get("EARPOINT_DATA") or "data").resolve()


def require_data() -> None:
    if not (DATA / "test").is_dir():
        sys.exit(f"{DATA} does not hold the measured data. Set EARPOINT_DATA; see docs/data.md.")


@contextmanager
def scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="earpoint-benchmark-") as folder:
        yield Path(folder)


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

    def __str__(self) -> str:
        bounds = {"at least": self.at_least, "at most": self.at_most}
        target = ", ".join(f"{words} {at:g}" for words, at in bounds.items() if at is not None)
        verdict = "SHORT" if self.short else "met" if target else ""
        return f"{self.name:68} {self.value:9.4g} {self.unit:14} {target:16} {verdict}".rstrip()


def report(topics: Iterable[str], measure: Callable[[str], Iterable[Figure]]) -> int:
    """Print each topic's figures as they come, and return the exit status: 1 if any is short."""
    n_short = 0
    for topic in topics:
        print(topic, flush=True)
        for figure in measure(topic):
            print(f"  {figure}", flush=True)
            n_short += figure.short
    print(f"{n_short} short of their targets" if n_short else "every target is met")
    return 1 if n_short else 0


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
