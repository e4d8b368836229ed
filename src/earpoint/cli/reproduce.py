"""`earpoint reproduce`: run a paper's experiment, print its tables and save its figures."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from earpoint.cli.console import progress, say
from earpoint.cli.options import add_format
from earpoint.errors import EarpointError
from earpoint.output.figures import save_figure
from earpoint.output.rows import RowWriter, settle_format
from earpoint.util.options import check_seed

if TYPE_CHECKING:
    from earpoint.papers.report import Report

# For each paper: the options that it needs, and those that it may be given.
_OPTIONS = {
    "ben-reuven-singer": (("responses", "speech"), ("moved_to", "extras", "segments")),
    "koshkina-bouse": (("head",), ("test_patterns",)),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paper", choices=_OPTIONS)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path(),
        metavar="FOLDER",
        help="where to save the figures (default: the current folder)",
    )
    parser.add_argument("--seed", type=int, default=0, help="of the random draws (default: 0)")
    add_format(parser)

    group = parser.add_argument_group("ben-reuven-singer")
    group.add_argument("--responses", metavar="ROOM.sofa", help="a head in a room (needed)")
    group.add_argument("--speech", metavar="FOLDER", help="two speakers or more, dry (needed)")
    group.add_argument(
        "--moved-to",
        metavar="ROOM.sofa",
        help="also move the head to this room, and let the perceptron adapt beside a frozen Fisher",
    )
    group.add_argument(
        "--extras",
        action="store_true",
        default=None,
        help="also try Widrow-Hoff, other kernels and weightings, and the budget perceptron",
    )
    group.add_argument(
        "--segments", type=int, metavar="N", help="for each class, in each half (default: 2000)"
    )

    group = parser.add_argument_group("koshkina-bouse")
    group.add_argument("--head", metavar="HEAD.sofa", help="anechoic responses (needed)")
    group.add_argument(
        "--test-patterns", type=int, metavar="N", help="for each azimuth (default: 100)"
    )


def run(arguments: argparse.Namespace) -> int:
    _check_options(arguments)
    if arguments.output.exists() and not arguments.output.is_dir():
        raise EarpointError(f"{arguments.output}: is not a folder; name one for the figures")
    with progress(arguments.paper, 1.0) as advance:
        done = 0.0

        def on_progress(share: float) -> None:
            nonlocal done
            advance(share - done)
            done = share

        report = _reproduce(arguments, on_progress)
    _print(report, arguments.format)
    arguments.output.mkdir(parents=True, exist_ok=True)
    for name, figure in report.figures.items():
        path = arguments.output / f"{arguments.paper}-{name}.png"
        save_figure(figure, path)
        say(f"Saved {path}")
    return 0


def _check_options(arguments: argparse.Namespace) -> None:
    check_seed(arguments.seed)
    for paper, (needed, optional) in _OPTIONS.items():
        for name in (*needed, *optional):
            flag, given = "--" + name.replace("_", "-"), getattr(arguments, name) is not None
            if given and paper != arguments.paper:
                raise EarpointError(f"{flag} belongs to {paper}; see earpoint reproduce --help")
    for name in _OPTIONS[arguments.paper][0]:
        if getattr(arguments, name) is None:
            raise EarpointError(f"{arguments.paper} needs --{name}; see earpoint reproduce --help")


def _reproduce(arguments: argparse.Namespace, on_progress: Callable[[float], None]) -> "Report":
    from earpoint.heads.sofa import read_sofa

    given = {name: getattr(arguments, name) for name in _OPTIONS[arguments.paper][1]}
    options = {name: value for name, value in given.items() if value is not None}
    options |= {"seed": arguments.seed, "on_progress": on_progress}
    if arguments.paper == "koshkina-bouse":
        import earpoint.papers.koshkina_bouse as koshkina_bouse

        return koshkina_bouse.reproduce(read_sofa(arguments.head), **options)

    from earpoint.papers.ben_reuven_singer import read_speakers, reproduce

    if "moved_to" in options:
        options["moved_to"] = read_sofa(arguments.moved_to)
    return reproduce(read_sofa(arguments.responses), read_speakers(arguments.speech), **options)


def _print(report: "Report", format: str | None) -> None:
    format = settle_format(format)
    left_out = report.error_columns if format == "csv" else ()
    kept = [index for index, column in enumerate(report.columns) if column not in left_out]
    with RowWriter([report.columns[index] for index in kept], format) as writer:
        writer.write([row[index] for index in kept] for row in report.rows)
    for note in report.notes:
        say(note)
    if left_out:
        say("The standard errors are in the table and jsonl formats.")
