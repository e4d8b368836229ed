"""What the commands that read many recordings share: arguments, reading and the batch."""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from earpoint.audio.decoder import RawPcm
from earpoint.audio.files import STDIN
from earpoint.audio.inputs import Input, bytes_of, distinct_stems, expand_folders, name_of, paths_of
from earpoint.cli import options
from earpoint.cli.batch import Advance, write_in_order
from earpoint.cli.console import progress
from earpoint.errors import EarpointError
from earpoint.locating.job import Job, Pass, RecordingOptions, prepare_job
from earpoint.output.figures import IMAGE_FILE, check_figure_path
from earpoint.output.rows import RowWriter
from earpoint.tracking.estimates import Estimate
from earpoint.util.files import printable, refuse_overwrites
from earpoint.util.options import declared_options

Output = TypeVar("Output")


def add_inputs(parser: argparse.ArgumentParser, help: str) -> None:
    """Add the files, --pair and --jobs. `read_inputs` also needs `options.add_raw_pcm`."""
    parser.add_argument("files", nargs="*", metavar="FILE", help=help)
    parser.add_argument(
        "--pair",
        nargs=2,
        action="append",
        default=[],
        metavar=("LEFT", "RIGHT"),
        help="two mono files as one recording; may be repeated",
    )
    parser.add_argument(
        "--jobs", type=int, metavar="N", help="processes for a batch (default: one for each core)"
    )


def read_inputs(
    arguments: argparse.Namespace, verb: str, more: Sequence[Input] = ()
) -> tuple[list[Input], RawPcm | None]:
    """Return the inputs and the layout of stdin. `verb` is what the command does."""
    inputs = [*expand_folders(arguments.files), *map(tuple, arguments.pair), *more]
    raw = options.raw_pcm(arguments)
    if not inputs:
        raise EarpointError(f"nothing to {verb}; name a recording, a folder, or - for stdin")
    if inputs.count(STDIN) > 1:
        raise EarpointError("stdin can be read only once; give - once")
    if raw and inputs != [STDIN]:
        raise EarpointError("--raw describes stdin; give - as the only input, as in - < FILE")
    if arguments.jobs is not None and arguments.jobs < 1:
        raise EarpointError(f"--jobs must be 1 or more; got {arguments.jobs}")
    return inputs, raw


def add_recordings(parser: argparse.ArgumentParser) -> None:
    """Add the inputs, --jobs, and the options that `read_recordings` collects."""
    add_inputs(parser, "recordings, folders of them, or - for stdin")
    options.add_model(parser)
    options.add_channels(parser)
    options.add_playback(parser)
    parser.add_argument(
        "--yaw",
        metavar="CSV",
        help="where the head faces over time (time_s,yaw_deg); adds world_azimuth_deg",
    )
    parser.add_argument(
        "--yaw-positive",
        choices=("left", "right"),
        default="left",
        help="the side to which that file counts; a compass counts right (default: %(default)s)",
    )
    parser.add_argument(
        "--yaw-unit", choices=("deg", "rad"), help="needed only if its values could be either"
    )
    options.add_span(parser)
    options.add_tracking(parser)
    options.add_raw_pcm(parser)


def read_recordings(
    arguments: argparse.Namespace, verb: str
) -> tuple[list[Input], Job, RawPcm | None]:
    """Return the inputs, the job, and the layout of stdin. `verb` is what the command does."""
    inputs, raw = read_inputs(arguments, verb)
    yaw = arguments.yaw
    if yaw is not None:
        from earpoint.heads.yaw import read_yaw

        yaw = read_yaw(yaw, yaw_positive=arguments.yaw_positive, yaw_unit=arguments.yaw_unit)
    given = options.given_options(arguments, declared_options(RecordingOptions))
    return inputs, prepare_job(arguments.model, arguments.channels, yaw, given), raw


def add_plot(parser: argparse.ArgumentParser) -> None:
    """Add --plot, which `plot_paths` collects."""
    parser.add_argument(
        "--plot",
        metavar="IMAGE",
        help="save a plot; with several inputs, each one's name is added to IMAGE's",
    )


def plot_paths(arguments: argparse.Namespace, inputs: list[Input]) -> list[Path] | list[None]:
    """Return where the plot of each input goes, having checked that it may."""
    if arguments.plot is None:
        return [None] * len(inputs)
    check_figure_path(arguments.plot)
    plot = Path(arguments.plot)
    paths = [plot]
    if len(inputs) > 1:
        stems = distinct_stems(inputs)
        paths = [plot.with_name(f"{plot.stem}-{stem}{plot.suffix}") for stem in stems]
    recordings = [path for item in inputs for path in paths_of(item)]
    others = [vars(arguments).get(name) for name in ("model", "yaw")]
    refuse_overwrites(paths, [*recordings, *others], IMAGE_FILE)
    return paths


def write_batch(
    doing: str,
    write_rows: Callable[[tuple[Input, Output], RowWriter, Advance], None],
    new_writer: Callable[..., RowWriter],
    inputs: Sequence[Input],
    outputs: Sequence[Output],
    jobs: int | None,
    *,
    scrolls: bool = False,
) -> int:
    """Write the rows of each input, given with its output, and return the exit status.

    `doing` labels the progress bar. `scrolls` says that rows come while an input is being read.
    """
    sizes_bytes, piped = [bytes_of(item) for item in inputs], STDIN in inputs
    items = list(zip(inputs, outputs, strict=True))
    # Rows that scroll by show the progress themselves, and a pipe has no end to measure against.
    with_bar = not (piped or (scrolls and sys.stdout.isatty()))
    with progress(doing, sum(sizes_bytes), shown=with_bar) as advance:
        failures = write_in_order(
            write_rows, new_writer, items, sizes_bytes, 1 if piped else jobs, advance
        )
    return 1 if failures else 0


def file_width(inputs: Sequence[Input]) -> int:
    """Return the width that a table's `file` column needs."""
    return max(len(printable(name_of(item))) for item in inputs)


def read_through(
    run: Pass,
    item: Input,
    advance: Advance,
    take: Callable[[list[Estimate]], None] = lambda _: None,
) -> KeyboardInterrupt | None:
    """Run a pass to its end, and advance by the input's size in bytes, share by share.

    Ctrl-C is how stdin ends, and what was found is still due. So it is returned, to raise later.
    """
    size_bytes, reported_bytes = bytes_of(item), 0.0
    try:
        for estimates in run:
            take(estimates)
            advance(run.share_read * size_bytes - reported_bytes)
            reported_bytes = run.share_read * size_bytes
    except KeyboardInterrupt as interrupt:
        if item != STDIN:
            raise
        return interrupt
    advance(size_bytes - reported_bytes)
    return None
