"""`earpoint calibrate`: learn a head from a SOFA file, labelled recordings or live sound."""

import argparse
import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from earpoint.audio.files import read_ears
from earpoint.audio.sound import Sound
from earpoint.calibration.calibrate import calibrate_with_report, find_input, learner
from earpoint.calibration.inputs import list_speech
from earpoint.calibration.live import (
    FIRST_ROUND_DEG,
    GOOD_ENOUGH_DEG,
    SECOND_ROUND_DEG,
    TakeFolder,
    record_takes,
)
from earpoint.calibration.report import CalibrationReport
from earpoint.cli.console import progress, say
from earpoint.cli.device import add_device, open_prompted
from earpoint.cli.options import (
    add_channels,
    add_mics,
    add_option,
    add_span,
    given_options,
    span_options,
)
from earpoint.errors import EarpointError
from earpoint.heads.sides import spans_sides
from earpoint.methods.contract import Method
from earpoint.methods.registry import DEFAULT_METHOD, METHOD_NAMES, options_class
from earpoint.models.archive import MODEL_FILE
from earpoint.models.model import load
from earpoint.takes.labels import POSITIVE_SIGNS, left_positive_deg
from earpoint.takes.recordings import Recordings
from earpoint.util.files import PathLike, refuse_overwrite
from earpoint.util.options import Option, declared_options

_MOST_ANGLES = 360
_TAKE_RANGE_S = (0.5, 60.0)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        nargs="?",
        help="a SOFA file, a CSV of file,azimuth_deg, or a folder of audio files named by angle",
    )
    parser.add_argument("-o", "--output", required=True, metavar="PATH", help="the model to write")
    parser.add_argument("--method", choices=METHOD_NAMES, help=f"default: {DEFAULT_METHOD}")
    add_mics(parser)
    add_channels(parser)
    add_positive(parser)
    add_span(parser)
    parser.add_argument(
        "--ego-noise",
        metavar="FILE",
        help="a recording of the device alone, whose own noise is then not reported",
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
    _add_live_arguments(live)
    _add_method_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.live:
        return _run_live(arguments)
    if arguments.source is None and arguments.mics == "auto" and arguments.ego_noise is None:
        raise EarpointError(
            "name a SOFA file, a CSV of labels or a folder of takes, or use --mics or --live"
        )
    _calibrate_and_save(
        arguments.source, arguments, ego_noise=arguments.ego_noise, channels=arguments.channels
    )
    return 0


def add_positive(parser: argparse.ArgumentParser) -> None:
    """Add --positive: the side to which labels count."""
    parser.add_argument(
        "--positive",
        choices=POSITIVE_SIGNS,
        default="left",
        help="the side on which the labels are positive (default: %(default)s)",
    )


def _add_method_options(parser: argparse.ArgumentParser) -> None:
    """Add each option once, in a group named after the methods that have it."""
    group = cache(parser.add_argument_group)
    for name, by_method in _method_options().items():
        defaults = None
        if len({option.default for option in by_method.values()}) > 1:
            defaults = ", ".join(f"{o.default} for {method}" for method, o in by_method.items())
        title = f"options of --method {', '.join(by_method)}"
        add_option(group(title), name, next(iter(by_method.values())), defaults)


def _method_options() -> dict[str, dict[str, Option]]:
    """Return each option as the methods that have it declare it."""
    options: dict[str, dict[str, Option]] = {}
    for method in METHOD_NAMES:
        for name, option in declared_options(options_class(method)).items():
            options.setdefault(name, {})[method] = option
    return options


def _chosen_method(arguments: argparse.Namespace) -> type[Method]:
    """Return the method that will be calibrated, refusing options that do not suit it."""
    old = None if arguments.update is None else load(arguments.update)
    return learner(arguments.method, old, given_options(arguments, _method_options()))[0]


def _calibrate_and_save(
    source: PathLike | None,
    arguments: argparse.Namespace,
    *,
    ego_noise: PathLike | None,
    channels: tuple[int, int] | None,
) -> CalibrationReport:
    """Calibrate with the user's method and options, save the model and print the report."""
    found = None if source is None else find_input(source, arguments.positive, ego_noise)
    speech = None if arguments.speech is None else list_speech(arguments.speech)
    inputs = [ego_noise, arguments.update, *(s for s in speech or () if not isinstance(s, Sound))]
    inputs += found.paths if isinstance(found, Recordings) else [source]
    refuse_overwrite(arguments.output, inputs, MODEL_FILE)

    with progress("calibrating", 1.0) as advance:
        model, report = calibrate_with_report(
            found,
            mics=arguments.mics,
            method=arguments.method,
            ego_noise=ego_noise,
            speech=speech,
            update=arguments.update,
            channels=channels,
            seed=arguments.seed,
            on_progress=advance,
            **span_options(arguments),
            **given_options(arguments, _method_options()),
        )
    model.save(arguments.output)
    say(f"Saved a {model.method.name} model; use it with --model {arguments.output}")
    for line in report.lines():
        say(line)
    return report


def _add_live_arguments(parser: argparse._ActionsContainer) -> None:
    add_device(parser)
    parser.add_argument(
        "--angles",
        type=_angles_deg,
        metavar="DEG",
        help="a list such as 60,0,-60, or FIRST:LAST:STEP (default: four, and more if needed)",
    )
    parser.add_argument(
        "--take-seconds",
        type=float,
        default=3.0,
        metavar="S",
        help="how much sound to collect at each angle (default: %(default)g)",
    )


def _run_live(arguments: argparse.Namespace) -> int:
    if span_options(arguments):
        raise EarpointError("--start and --end are for recordings; with --live, leave them out")
    output = Path(arguments.output)
    if arguments.channels is None and arguments.update is not None:
        arguments.channels = load(arguments.update).channels
    if arguments.angles is None and _chosen_method(arguments).name != DEFAULT_METHOD:
        # Only the default method fits a geometry to few takes.
        arguments.angles = _angles_deg("90:-90:15")
    path = Path(arguments.source or output.parent / f"{output.stem}-takes")
    folder = TakeFolder(path, arguments.channels)
    _check_live(arguments, folder)
    if folder.azimuths_deg:
        say(f"Resuming from {path}, which holds {len(folder.azimuths_deg)} takes.")
    held_out = _run_round(arguments, folder, arguments.angles or FIRST_ROUND_DEG).held_out
    good = held_out is not None and held_out.folded.score.l1_deg <= GOOD_ENOUGH_DEG
    if not (arguments.angles or good or set(SECOND_ROUND_DEG) <= set(folder.azimuths_deg.values())):
        say("These directions do not tell enough about the others, so a few more follow.")
        _run_round(arguments, folder, SECOND_ROUND_DEG)
    return 0


def _run_round(
    arguments: argparse.Namespace, folder: TakeFolder, azimuths_deg: Sequence[float]
) -> CalibrationReport:
    """Record the azimuths that the folder lacks, and calibrate from all that it holds."""
    uses_ego_noise = _chosen_method(arguments).uses_ego_noise
    if due_deg := [a for a in azimuths_deg if a not in folder.azimuths_deg.values()]:
        with open_prompted(arguments) as microphone:
            say(f"Recording from {microphone.name} into {folder.path}; if stopped, it resumes.")
            record_takes(microphone, folder, due_deg, arguments.take_seconds, say)
    folder.save_labels()

    # A noise gate, or a virtual device, gives digital silence: there is no noise to learn.
    has_noise = folder.noise_path.is_file() and np.ptp(read_ears(folder.noise_path).audio, 0).all()
    ego_noise = folder.noise_path if uses_ego_noise and has_noise else None
    return _calibrate_and_save(
        folder.labels_path, arguments, ego_noise=ego_noise, channels=folder.channels
    )


def _check_live(arguments: argparse.Namespace, folder: TakeFolder) -> None:
    """Refuse what would fail only after minutes of recording."""
    refuse_overwrite(
        arguments.output, [arguments.update, folder.labels_path, folder.noise_path], MODEL_FILE
    )
    if (
        arguments.positive != "left"
        or arguments.speech
        or arguments.ego_noise
        or arguments.mics != "auto"
    ):
        raise EarpointError(
            "--live records all that it needs; "
            "leave out --mics, --positive, --speech and --ego-noise"
        )
    if not _TAKE_RANGE_S[0] <= arguments.take_seconds <= _TAKE_RANGE_S[1]:
        raise EarpointError("--take-seconds must lie from {:g} to {:g}".format(*_TAKE_RANGE_S))
    all_deg = np.unique([*(arguments.angles or FIRST_ROUND_DEG), *folder.azimuths_deg.values()])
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
