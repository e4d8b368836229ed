"""`earpoint info`: describe a model."""

import argparse

from earpoint.models.model import load
from earpoint.util.files import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", nargs="?", metavar="MODEL", help="a model file (default: the one with no set-up)"
    )


def run(arguments: argparse.Namespace) -> int:
    facts = load(arguments.model).describe()
    width = max(map(len, facts))
    for label, fact in facts.items():
        print(printable(f"{label:{width}}  {fact}"))
    return 0
