"""`earpoint calibrate`: learn a head from a SOFA file, labelled recordings or live sound."""

import argparse

from earpoint.cli import calibrate_live
from earpoint.cli.calibrating import add_method_options, add_positive, calibrate_and_save
from earpoint.cli.options import add_channels
from earpoint.errors import EarpointError
from earpoint.methods.registry import DEFAULT_METHOD, METHOD_NAMES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        nargs="?",
        help="a SOFA file, a CSV of file,azimuth_deg, or a folder whose names carry the angles",
    )
    parser.add_argument("-o", "--output", required=True, metavar="PATH", help="the model to write")
    parser.add_argument("--method", choices=METHOD_NAMES, help=f"default: {DEFAULT_METHOD}")
    add_channels(parser)
    add_positive(parser)
    parser.add_argument(
        "--ego-noise",
        metavar="FILE",
        help="a recording of the device's own steady noise, which is then not reported",
    )
    parser.add_argument(
        "--speech",
        metavar="PATH",
        help="a dry file or folder to play through a SOFA head, for methods that train on sound",
    )
    parser.add_argument(
        "--update", metavar="MODEL", help="go on learning from this model, which is left as it is"
    )
    parser.add_argument("--seed", type=int, default=0, help="for methods that draw random numbers")
    live = parser.add_argument_group("live calibration")
    live.add_argument("--live", action="store_true", help="record the takes now, with guidance")
    calibrate_live.add_arguments(live)
    add_method_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.live:
        return calibrate_live.run(arguments)
    if arguments.source is None:
        raise EarpointError("name a SOFA file, a CSV of labels or a folder of takes, or use --live")
    calibrate_and_save(
        arguments.source, arguments, ego_noise=arguments.ego_noise, channels=arguments.channels
    )
    return 0
