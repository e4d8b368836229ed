"""Run the benchmarks, print each figure beside its target, and exit 1 if any falls short."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Figure


def topics() -> list[str]:
    """Return the modules here that have a `run`, without importing the ones not asked for."""
    paths = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    return [path.stem for path in paths if "\ndef run(" in path.read_text(encoding="utf-8")]


def describe(figure: Figure) -> str:
    bounds = {"at least": figure.at_least, "at most": figure.at_most}
    target = ", ".join(f"{words} {bound:g}" for words, bound in bounds.items() if bound is not None)
    verdict = "SHORT" if figure.short else "met" if target else ""
    return f"  {figure.name:68} {figure.value:9.4g} {figure.unit:14} {target:16} {verdict}".rstrip()


def main() -> int:
    known = topics()
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", help=f"default: all of {', '.join(known)}")
    chosen = parser.parse_args().topics or known
    if unknown := set(chosen) - set(known):
        parser.error(f"no topic is called {', '.join(unknown)}; choose from {', '.join(known)}")
    n_short = 0
    for topic in chosen:
        print(topic, flush=True)
        for figure in import_module(f"benchmarks.{topic}").run():
            print(describe(figure), flush=True)
            n_short += figure.short
    print(f"{n_short} short of their targets" if n_short else "every target is met")
    return 1 if n_short else 0


if __name__ == "__main__":
    sys.exit(main())
