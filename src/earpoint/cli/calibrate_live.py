"""`earpoint calibrate --live`: record the takes with guidance, then calibrate on them."""

import argparse
import math
from pathlib import Path

import numpy as np

from earpoint.audio.files import read_ears
from earpoint.calibration.live import record_takes
from earpoint.calibration.live_folder import TakeFolder
from earpoint.cli.calibrating import calibrate_and_save, chosen_method
from earpoint.cli.console import say
from earpoint.cli.device import add_device, open_prompted
from earpoint.errors import EarpointError
from earpoint.heads.sides import spans_sides
from earpoint.takes.labels import left_positive_deg
from earpoint.util.files import refuse_overwrite

_MOST_ANGLES = 360
_TAKE_RANGE_S = (0.5, 60.0)


def add_arguments(parser: argparse._ActionsContainer) -> None:
    add_device(parser)
    parser.add_argument(
        "--angles",
        type=_angles_deg,
        default="90:-90:15",
        metavar="DEG",
        help="a list such as 60,0,-60, or FIRST:LAST:STEP (default: %(default)s)",
    )
    parser.add_argument(
        "--take-seconds",
        type=float,
        default=3.0,
        metavar="S",
        help="how much sound to collect at each angle (default: %(default)g)",
    )


def run(arguments: argparse.Namespace) -> int:
    output = Path(arguments.output)
    folder = TakeFolder(Path(arguments.source or output.parent / f"{output.stem}-takes"))
    uses_ego_noise = chosen_method(arguments).uses_ego_noise
    _check(arguments, folder)
    done_deg = set(folder.azimuths_deg.values())
    due_deg = [azimuth_deg for azimuth_deg in arguments.angles if azimuth_deg not in done_deg]
    if done_deg:
        say(f"Resuming from {folder.path}: {len(done_deg)} angles done, {len(due_deg)} to go.")
    if due_deg:
        with open_prompted(arguments) as microphone:
            say(f"Recording from {microphone.name} into {folder.path}; if stopped, it resumes.")
            record_takes(microphone, folder, due_deg, arguments.take_seconds, say)
    folder.save_labels()

    # A noise gate, or a virtual device, gives digital silence: there is no noise to learn.
    has_noise = folder.noise_path.is_file() and np.ptp(read_ears(folder.noise_path).audio, 0).all()
    ego_noise = folder.noise_path if uses_ego_noise and has_noise else None
    calibrate_and_save(folder.labels_path, arguments, ego_noise=ego_noise, channels=None)
    if arguments.channels is not None:
        say("With this device, keep giving --channels {},{}".format(*arguments.channels))
    return 0


def _check(arguments: argparse.Namespace, folder: TakeFolder) -> None:
    """Refuse what would fail only after minutes of recording."""
    refuse_overwrite(arguments.output, [arguments.update, folder.labels_path, folder.noise_path])
    if arguments.positive != "left" or arguments.speech or arguments.ego_noise:
        raise EarpointError(
            "--live records all that it needs; leave out --positive, --speech and --ego-noise"
        )
    if not _TAKE_RANGE_S[0] <= arguments.take_seconds <= _TAKE_RANGE_S[1]:
        raise EarpointError("--take-seconds must lie from {:g} to {:g}".format(*_TAKE_RANGE_S))
    all_deg = np.unique([*arguments.angles, *folder.azimuths_deg.values()])
    if arguments.update is None and not spans_sides(all_deg):
        raise EarpointError("a head is learned from left to right; give --angles on both sides")


def _angles_deg(text: str) -> list[float]:
    try:
        if ":" in text:
            first, last, step = map(float, text.split(":"))
            count = min(math.floor(abs((last - first) / step) + 1e-9), _MOST_ANGLES) + 1
            angles = [first + n * math.copysign(step, last - first) for n in range(count)]
        else:
            angles = [float(word) for word in text.split(",")]
    except (ValueError, ArithmeticError):
        angles = []
    if not (0 < len(angles) <= _MOST_ANGLES and all(abs(angle) <= 360 for angle in angles)):
        raise argparse.ArgumentTypeError(
            f"{text!r} is not up to {_MOST_ANGLES} angles, such as 60,0,-60 or 90:-90:15"
        )
    return list(dict.fromkeys(map(left_positive_deg, angles)))
