"""`earpoint render`: place a mono sound at a direction, through a head or a room."""

import argparse

from earpoint.cli.console import progress, say
from earpoint.cli.options import add_channels, add_span, span_options
from earpoint.heads.sphere import sphere_responses
from earpoint.heads.yaw import read_source_path
from earpoint.rendering.files import render_file
from earpoint.rendering.scene import HISS_DB
from earpoint.takes.labels import truth_path
from earpoint.takes.response_files import read_head
from earpoint.util.files import refuse_overwrite

_SPHERE_RATE_HZ = 48_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sound", help="a dry sound; several channels are mixed to one")
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="PATH",
        help="the two-ear file to write; the truth goes beside it, as NAME.truth.csv",
    )
    parser.add_argument(
        "--head",
        metavar="PATH",
        help="a SOFA file or a folder of impulse responses (default: a rigid sphere)",
    )
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument(
        "--azimuth",
        type=_azimuth,
        metavar="DEG[:DEG]",
        help="positive left; START:END sweeps from one to the other",
    )
    where.add_argument("--path", metavar="CSV", help="a moving source, as time_s,azimuth_deg")
    parser.add_argument(
        "--elevation",
        dest="elevation_deg",
        type=float,
        default=0.0,
        metavar="DEG",
        help="above the horizontal plane; the head's nearest measured one is used (default: 0)",
    )
    parser.add_argument(
        "--t60",
        dest="t60_s",
        type=float,
        metavar="SECONDS",
        help="add a room with this reverberation time",
    )
    parser.add_argument(
        "--snr",
        dest="snr_db",
        type=float,
        metavar="DB",
        help="add diffuse noise this far below the sound",
    )
    parser.add_argument(
        "--hiss",
        dest="hiss_db",
        type=float,
        default=HISS_DB,
        metavar="DB",
        help="how far each microphone's hiss lies below the sound (default: %(default)g)",
    )
    parser.add_argument(
        "--no-hiss", dest="hiss_db", action="store_const", const=None, help="add no hiss"
    )
    parser.add_argument("--seed", type=int, default=0, help="for the room and the noise")
    add_channels(parser)
    add_span(parser)


def run(arguments: argparse.Namespace) -> int:
    for output in (arguments.output, truth_path(arguments.output)):
        refuse_overwrite(output, [arguments.head, arguments.path])
    if arguments.head is None:
        head = sphere_responses(
            sample_rate_hz=_SPHERE_RATE_HZ, elevation_deg=arguments.elevation_deg
        )
    else:
        head = read_head(arguments.head, arguments.channels, arguments.elevation_deg)
    azimuth_deg = arguments.azimuth or read_source_path(arguments.path)
    with progress("rendering", 1.0) as advance:
        truth = render_file(
            arguments.sound,
            arguments.output,
            head,
            azimuth_deg,
            on_progress=advance,
            t60_s=arguments.t60_s,
            snr_db=arguments.snr_db,
            hiss_db=arguments.hiss_db,
            seed=arguments.seed,
            **span_options(arguments),
        )
    say(f"Saved {arguments.output}, and its truth as {truth}")
    return 0


def _azimuth(text: str) -> tuple[float, float]:
    start, colon, end = text.partition(":")
    try:
        return float(start), float(end if colon else start)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not degrees, such as 30 or -60:60") from None
