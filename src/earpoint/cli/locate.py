"""`earpoint locate`: azimuth over time, or one row for each source, from files or stdin."""

import argparse
import sys
from pathlib import Path

from earpoint.audio.files import STDIN
from earpoint.cli import options
from earpoint.cli.console import progress
from earpoint.cli.locate_rows import Layout, Request, Work
from earpoint.cli.locate_workers import locate_in_order
from earpoint.errors import EarpointError
from earpoint.files import refuse_overwrites
from earpoint.locating.inputs import Input, bytes_of, expand_folders, name_of, paths_of
from earpoint.locating.job import prepare_job
from earpoint.output.figures import check_figure_path
from earpoint.output.rows import settle_format
from earpoint.output.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="recordings, folders of them, or - for stdin"
    )
    parser.add_argument(
        "--pair",
        nargs=2,
        action="append",
        default=[],
        metavar=("LEFT", "RIGHT"),
        help="two mono files as one recording; may be repeated",
    )
    parser.add_argument(
        "--summary", action="store_true", help="one row for each source, strongest first"
    )
    options.add_model(parser)
    options.add_channels(parser)
    options.add_format(parser)
    parser.add_argument(
        "--plot",
        metavar="IMAGE",
        help="save a plot; with several inputs, each one's name is added to IMAGE's",
    )
    parser.add_argument(
        "--yaw",
        metavar="CSV",
        help="where the head faces over time (time_s,yaw_deg); adds world_azimuth_deg",
    )
    parser.add_argument(
        "--jobs", type=int, metavar="N", help="processes for a batch (default: one for each core)"
    )
    options.add_tracking(parser)
    options.add_raw_pcm(parser)


def run(arguments: argparse.Namespace) -> int:
    inputs = [*expand_folders(arguments.files), *map(tuple, arguments.pair)]
    raw = options.raw_pcm(arguments)
    if not inputs:
        raise EarpointError("nothing to locate; name a recording, a folder, or - for stdin")
    if inputs.count(STDIN) > 1:
        raise EarpointError("stdin can be read only once; give - once")
    if raw and inputs != [STDIN]:
        raise EarpointError("--raw describes stdin; give - as the only input, as in - < FILE")
    if arguments.jobs is not None and arguments.jobs < 1:
        raise EarpointError(f"jobs must be 1 or more; got {arguments.jobs}")

    job = prepare_job(
        arguments.model, arguments.channels, arguments.yaw, options.tracking_options(arguments)
    )
    layout = Layout(
        summary=arguments.summary,
        with_world=arguments.yaw is not None,
        format=settle_format(arguments.format),
        name_width=max(len(printable(name_of(item))) for item in inputs),
    )
    plots = _plot_paths(arguments, inputs)
    batch = [Work(item, bytes_of(item), plot) for item, plot in zip(inputs, plots, strict=True)]
    # Rows that scroll by show the progress themselves, and a pipe has no end to measure against.
    with_bar = (arguments.summary or not sys.stdout.isatty()) and STDIN not in inputs
    with progress("locating", sum(work.size_bytes for work in batch), shown=with_bar) as advance:
        failures = locate_in_order(Request(job, layout, raw), batch, arguments.jobs, advance)
    return 1 if failures else 0


def _plot_paths(arguments: argparse.Namespace, inputs: list[Input]) -> list[Path] | list[None]:
    if arguments.plot is None:
        return [None] * len(inputs)
    check_figure_path(arguments.plot)
    plot = Path(arguments.plot)
    paths = [plot]
    if len(inputs) > 1:
        stems = [Path(paths_of(item)[0]).stem for item in inputs]
        if len({stem.casefold() for stem in stems}) < len(stems):
            stems = [f"{number}-{stem}" for number, stem in enumerate(stems, 1)]
        paths = [plot.with_name(f"{plot.stem}-{stem}{plot.suffix}") for stem in stems]
    recordings = [path for item in inputs for path in paths_of(item)]
    refuse_overwrites(paths, [*recordings, arguments.model, arguments.yaw])
    return paths
