"""Score the earpoint command on seeded scenes, and exit 1 if a figure misses its target."""

import argparse
import csv
import shlex
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from benchmarks.harness import DATA, Figure, report, require_data, scratch
from benchmarks.processes import EARPOINT
from benchmarks.scorecard import known_heads, speakers, unknown_conditions
from benchmarks.scorecard.answers import Scores
from benchmarks.scorecard.bench import Bench, CommandError

SUITES: dict[str, Callable[[Bench], Scores]] = {
    suite.__name__: suite
    for suite in (*known_heads.SUITES, *unknown_conditions.SUITES, *speakers.SUITES)
}


def read_targets(suite: str) -> dict[str, float]:
    """Return the largest value that each of a suite's figures may take."""
    with Path(__file__).with_name("targets.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return {row["figure"]: float(row["target"]) for row in rows if row["suite"] == suite}


def measure(suite: str, bench: Bench) -> list[Figure]:
    """Average each figure over rooms, heads or devices. One that was not measured is NaN."""
    values = defaultdict(list)
    try:
        for name, value in SUITES[suite](bench):
            values[name].append(value)
    except CommandError as error:
        print(error, file=sys.stderr)
        values.clear()
    return [
        Figure(name, fmean(values[name] or [float("nan")]), "", at_most=target)
        for name, target in read_targets(suite).items()
    ]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scorecard", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"default: {' '.join(SUITES)}")
    parser.add_argument(
        "--command",
        type=shlex.split,
        default=EARPOINT,
        help="how to start earpoint, to score another installation",
    )
    given = parser.parse_args()
    if unknown := set(given.suites) - set(SUITES):
        parser.error(f"no suite is called {', '.join(unknown)}; choose from {', '.join(SUITES)}")
    require_data()
    with scratch() as folder:
        bench = Bench(given.command, DATA / "test", folder)
        return report(given.suites or SUITES, lambda suite: measure(suite, bench))


if __name__ == "__main__":
    sys.exit(main())
