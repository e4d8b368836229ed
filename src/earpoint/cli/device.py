"""What the commands that capture audio share."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager

from earpoint.audio.live import LiveInput
from earpoint.audio.microphone import Microphone, choose_device, input_devices
from earpoint.calibration.prompted import PromptedInput
from earpoint.cli.console import say


def add_device(parser: argparse._ActionsContainer) -> None:
    """Add the options that `open_microphone` reads, apart from --channels."""
    parser.add_argument(
        "--device",
        metavar="NAME",
        help="a name, part of one, or a number from listen --list-devices (default: the system's)",
    )
    parser.add_argument(
        "--rate", type=int, metavar="HZ", help="the device's sample rate (default: its own)"
    )


def open_microphone(arguments: argparse.Namespace) -> Microphone:
    device = choose_device(input_devices(), arguments.device)
    return Microphone(device, arguments.channels, arguments.rate)


@contextmanager
def open_prompted(arguments: argparse.Namespace) -> Iterator[PromptedInput]:
    """Open the device for prompted sounds."""
    with open_microphone(arguments) as microphone, LiveInput(microphone) as live:
        yield PromptedInput(live, say)
