"""The arguments of the commands that follow sources through recordings."""

import argparse

from earpoint.audio.decoder import RawPcm
from earpoint.audio.files import STDIN
from earpoint.audio.inputs import Input, expand_folders
from earpoint.cli import options
from earpoint.errors import EarpointError
from earpoint.heads.yaw import read_yaw
from earpoint.locating.job import Job, prepare_job


def add_recordings(parser: argparse.ArgumentParser) -> None:
    """Add the inputs, --jobs, and the options that `read_recordings` collects."""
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
    options.add_model(parser)
    options.add_channels(parser)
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
    parser.add_argument(
        "--jobs", type=int, metavar="N", help="processes for a batch (default: one for each core)"
    )
    options.add_span(parser)
    options.add_tracking(parser)
    options.add_raw_pcm(parser)


def read_recordings(
    arguments: argparse.Namespace, verb: str
) -> tuple[list[Input], Job, RawPcm | None]:
    """Return the inputs, the job, and the layout of stdin. `verb` is what the command does."""
    inputs = [*expand_folders(arguments.files), *map(tuple, arguments.pair)]
    raw = options.raw_pcm(arguments)
    if not inputs:
        raise EarpointError(f"nothing to {verb}; name a recording, a folder, or - for stdin")
    if inputs.count(STDIN) > 1:
        raise EarpointError("stdin can be read only once; give - once")
    if raw and inputs != [STDIN]:
        raise EarpointError("--raw describes stdin; give - as the only input, as in - < FILE")
    if arguments.jobs is not None and arguments.jobs < 1:
        raise EarpointError(f"--jobs must be 1 or more; got {arguments.jobs}")
    yaw = arguments.yaw
    if yaw is not None:
        yaw = read_yaw(yaw, yaw_positive=arguments.yaw_positive, yaw_unit=arguments.yaw_unit)
    given = options.tracking_options(arguments) | options.span_options(arguments)
    return inputs, prepare_job(arguments.model, arguments.channels, yaw, given), raw
