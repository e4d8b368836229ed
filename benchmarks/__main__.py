"""Run the benchmarks, print each figure beside its target, and exit 1 if any falls short."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.harness import report, require_data


def topics() -> list[str]:
    """Return the modules here that have a `run`, without importing the ones not asked for."""
    paths = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    return [path.stem for path in paths if "\ndef run(" in path.read_text(encoding="utf-8")]


def main() -> int:
    known = topics()
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", help=f"default: all of {', '.join(known)}")
    chosen = parser.parse_args().topics or known
    if unknown := set(chosen) - set(known):
        parser.error(f"no topic is called {', '.join(unknown)}; choose from {', '.join(known)}")
    require_data()
    return report(chosen, lambda topic: import_module(f"benchmarks.{topic}").run())


if __name__ == "__main__":
    sys.exit(main())
