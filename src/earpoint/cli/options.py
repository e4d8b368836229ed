"""The options that several commands share, and the methods' own."""

import argparse
from dataclasses import Field, fields
from typing import Any, get_args, get_type_hints

from earpoint.audio.decoder import ENCODINGS, RawPcm
from earpoint.errors import EarpointError
from earpoint.methods.auditory.options import AuditoryOptions, OlivesOptions
from earpoint.methods.gcc.options import GccOptions, PeakOptions, PerceptronOptions
from earpoint.output.rows import FORMATS
from earpoint.tracking.options import TrackingOptions, TrackingSettings

# Asking the methods themselves would import SciPy and numba, a second lost on every calibration.
OPTIONS_TYPES: dict[str, type[Any]] = {
    "peak": PeakOptions,
    "fisher": GccOptions,
    "perceptron": PerceptronOptions,
    "lso": AuditoryOptions,
    "mso": AuditoryOptions,
    "olives": OlivesOptions,
}

_PREFIX = "method_option_"
_METAVARS = {int: "N", float: "X", str: "NAME"}


def add_format(parser: argparse.ArgumentParser) -> None:
    """Add --format. It is None by default, which `RowWriter` settles."""
    parser.add_argument(
        "--format", choices=FORMATS, help="default: a table on a terminal, CSV otherwise"
    )


def add_channels(parser: argparse.ArgumentParser) -> None:
    """Add --channels: None, or two channel numbers from 1."""
    parser.add_argument(
        "--channels",
        type=_channel_pair,
        metavar="L,R",
        help="the channels of the left and right ear, numbered from 1",
    )


def add_model(parser: argparse.ArgumentParser) -> None:
    """Add --model: a path, or None for the built-in head."""
    parser.add_argument(
        "--model", metavar="PATH", help="a model made by calibrate (default: the built-in head)"
    )


def add_tracking(parser: argparse.ArgumentParser) -> None:
    """Add the options that `tracking_options` collects."""
    defaults = TrackingSettings()
    group = parser.add_argument_group("tracking")
    group.add_argument(
        "--sources",
        type=int,
        metavar="N",
        help="report at most N at a time (default: as many as are heard)",
    )
    group.add_argument(
        "--min-confidence",
        type=float,
        metavar="P",
        help="hide weaker answers; 0 forces the best guess on anything but digital silence",
    )
    group.add_argument(
        "--memory",
        type=float,
        default=defaults.memory_s,
        metavar="SECONDS",
        help="how long a silent source keeps its track number (default: %(default)g)",
    )
    group.add_argument(
        "--jump",
        type=float,
        default=defaults.jump_deg,
        metavar="DEG",
        help="an answer this far from every track starts a new one (default: %(default)g)",
    )
    group.add_argument(
        "--offset",
        type=float,
        default=defaults.offset_deg,
        metavar="DEG",
        help="where the head faces on its mount, positive left; added to every azimuth",
    )


def tracking_options(arguments: argparse.Namespace) -> TrackingOptions:
    """Return the tracking options as keyword arguments for `Model.stream`."""
    return TrackingOptions(
        sources=arguments.sources,
        min_confidence=arguments.min_confidence,
        memory_s=arguments.memory,
        jump_deg=arguments.jump,
        offset_deg=arguments.offset,
    )


def add_raw_pcm(parser: argparse.ArgumentParser) -> None:
    """Add the options that `raw_pcm` collects."""
    group = parser.add_argument_group("samples on stdin with no header")
    group.add_argument("--raw", type=int, metavar="HZ", help="their sample rate")
    group.add_argument("--raw-channels", type=int, metavar="N", help=f"default: {RawPcm.channels}")
    group.add_argument("--raw-encoding", choices=ENCODINGS, help=f"default: {RawPcm.encoding}")


def raw_pcm(arguments: argparse.Namespace) -> RawPcm | None:
    """Return the layout of headerless samples on stdin, or None if it has a header."""
    options = {"channels": arguments.raw_channels, "encoding": arguments.raw_encoding}
    given = {name: value for name, value in options.items() if value is not None}
    if arguments.raw is not None:
        return RawPcm(arguments.raw, **given)
    if given:
        raise EarpointError("raw samples need their rate too; add --raw HZ")
    return None


def _channel_pair(text: str) -> tuple[int, int]:
    try:
        left, right = map(int, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not two channel numbers, such as 1,2"
        ) from None
    return left, right


def add_method_options(parser: argparse.ArgumentParser) -> None:
    """Add each option once, in a group named after the methods that have it."""
    owners: dict[str, dict[str, Field[Any]]] = {}
    types: dict[str, Any] = {}
    for method, options_type in OPTIONS_TYPES.items():
        types |= get_type_hints(options_type)
        for option in fields(options_type):
            owners.setdefault(option.name, {})[method] = option

    titles = {name: f"options of --method {', '.join(owners[name])}" for name in owners}
    groups = {title: parser.add_argument_group(title) for title in dict.fromkeys(titles.values())}
    for name, by_method in owners.items():
        value_type = next(iter(get_args(types[name])), types[name])
        # The method checks the value, as its choices may differ from another method's.
        parsing: dict[str, Any] = (
            {"action": argparse.BooleanOptionalAction}
            if value_type is bool
            else {"type": value_type, "metavar": _metavar(value_type, by_method)}
        )
        groups[titles[name]].add_argument(
            f"--{name.replace('_', '-')}",
            dest=_PREFIX + name,
            help=_help(by_method).replace("%", "%%"),
            **parsing,
        )


def given_method_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the options that were typed, by their names in Python."""
    return {
        name.removeprefix(_PREFIX): value
        for name, value in vars(arguments).items()
        if name.startswith(_PREFIX) and value is not None
    }


def _metavar(value_type: type, by_method: dict[str, Field[Any]]) -> str:
    choices = [str(c) for option in by_method.values() for c in option.metadata.get("choices", ())]
    return "|".join(dict.fromkeys(choices)) or _METAVARS[value_type]


def _help(by_method: dict[str, Field[Any]]) -> str:
    first = next(iter(by_method.values()))
    defaults = {method: option.default for method, option in by_method.items()}
    if len(set(defaults.values())) > 1:
        default = ", ".join(f"{value} for {method}" for method, value in defaults.items())
    else:
        default = "" if first.default is None or first.default is False else str(first.default)
    return f"{first.metadata['help']}{f' (default: {default})' if default else ''}"
