"""`earpoint ros`: `listen` as a ROS 2 node."""

import argparse
import sys
from contextlib import suppress

from earpoint.errors import EarpointError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--ros-args",
        nargs=argparse.REMAINDER,
        default=[],
        help="ROS's own arguments, as in: -p device:=USB -p frame_id:=head -p yaw_joint:=neck. "
        "The other parameters are the keywords of earpoint.listen",
    )
    # ROS allows more groups of arguments after a "--".
    parser.add_argument("further", nargs="*", help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> int:
    if arguments.further and arguments.further[0] != "--ros-args":
        raise EarpointError(f"{arguments.further[0]}: give options as --ros-args -p NAME:=VALUE")
    try:
        from earpoint.ros.node import run_node
    except ImportError as error:
        raise EarpointError(
            f"ROS 2 is not available here ({str(error).splitlines()[0]}); run "
            "source /opt/ros/jazzy/setup.bash, with your distribution's name, and install Earpoint "
            f"for the Python that it uses (this is Python {sys.version.split()[0]})"
        ) from None
    with suppress(KeyboardInterrupt):
        run_node(["earpoint", "--ros-args", *arguments.ros_args, "--", *arguments.further])
    return 0
