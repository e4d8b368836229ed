"""What the commands that capture audio share."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager

from earpoint.audio.live import LiveInput
from earpoint.audio.microphone import Microphone, choose_device, input_devices
from earpoint.calibration.prompted import PromptedInput
from earpoint.cli.console import say
from earpoint.cli.options import add_option
from earpoint.locating.listen import ListenOptions
from earpoint.util.options import declared_options


def add_device(parser: argparse._ActionsContainer) -> None:
    """Add the options that `open_prompted` reads, apart from --channels."""
    parser.add_argument(
        "--device",
        metavar="NAME",
        help="a name, part of one, or a number from listen --list-devices (default: the system's)",
    )
    add_option(parser, "sample_rate_hz", declared_options(ListenOptions)["sample_rate_hz"])


@contextmanager
def open_prompted(arguments: argparse.Namespace) -> Iterator[PromptedInput]:
    """Open the device for prompted sounds."""
    device = choose_device(input_devices(), arguments.device)
    with (
        Microphone(device, arguments.channels, arguments.sample_rate_hz) as microphone,
        LiveInput(microphone) as live,
    ):
        yield PromptedInput(live, say)
