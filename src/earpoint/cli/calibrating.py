"""What calibrating from files, calibrating live and evaluating share on the command line."""

import argparse
from functools import cache

from earpoint.audio.sound import Sound
from earpoint.calibration.calibrate import calibrate_with_report, find_input, learner
from earpoint.calibration.inputs import list_speech
from earpoint.cli.console import progress, say
from earpoint.cli.options import add_option, given_options
from earpoint.methods.contract import Method
from earpoint.methods.registry import METHOD_NAMES, options_class
from earpoint.models.model import load
from earpoint.takes.labels import POSITIVE_SIGNS
from earpoint.takes.recordings import Recordings
from earpoint.util.files import PathLike, refuse_overwrite
from earpoint.util.options import Option, declared_options


def add_positive(parser: argparse.ArgumentParser) -> None:
    """Add --positive: the side to which labels count."""
    parser.add_argument(
        "--positive",
        choices=POSITIVE_SIGNS,
        default="left",
        help="the side on which the labels are positive (default: %(default)s)",
    )


def add_method_options(parser: argparse.ArgumentParser) -> None:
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


def chosen_method(arguments: argparse.Namespace) -> type[Method]:
    """Return the method that will be calibrated, refusing options that do not suit it."""
    old = None if arguments.update is None else load(arguments.update)
    return learner(arguments.method, old, given_options(arguments, _method_options()))[0]


def calibrate_and_save(
    source: PathLike,
    arguments: argparse.Namespace,
    *,
    ego_noise: PathLike | None,
    channels: tuple[int, int] | None,
) -> None:
    """Calibrate with the user's method and options, save the model and print the report."""
    found = find_input(source, arguments.positive, ego_noise)
    speech = None if arguments.speech is None else list_speech(arguments.speech)
    inputs = [ego_noise, arguments.update, *(s for s in speech or () if not isinstance(s, Sound))]
    inputs += found.paths if isinstance(found, Recordings) else [source]
    refuse_overwrite(arguments.output, inputs)

    with progress("calibrating", 1.0) as advance:
        model, report = calibrate_with_report(
            found,
            method=arguments.method,
            ego_noise=ego_noise,
            speech=speech,
            update=arguments.update,
            channels=channels,
            seed=arguments.seed,
            on_progress=advance,
            **given_options(arguments, _method_options()),
        )
    model.save(arguments.output)
    usage = f"--model {arguments.output}"
    if channels is not None and isinstance(found, Recordings):
        usage += f" --channels {channels[0]},{channels[1]}"
    say(f"Saved a {model.method.name} model; use it with {usage}")
    for line in report.lines():
        say(line)
