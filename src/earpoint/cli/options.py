"""The options that several commands share."""

import argparse
import re
from collections.abc import Iterable
from typing import Any

from earpoint.audio.decoder import ENCODINGS, RawPcm
from earpoint.audio.playback.settings import PlaybackOptions
from earpoint.audio.span import SpanOptions
from earpoint.errors import EarpointError
from earpoint.output.rows import FORMATS
from earpoint.tracking.options import TrackingOptions
from earpoint.util.options import Option, declared_options

_METAVARS = {int: "N", float: "X", str: "NAME"}


def add_format(parser: argparse.ArgumentParser, formats: Iterable[str] = FORMATS) -> None:
    """Add --format. It is None by default, which `RowWriter` settles."""
    parser.add_argument(
        "--format", choices=formats, help="default: a table on a terminal, CSV otherwise"
    )


def add_channels(parser: argparse.ArgumentParser) -> None:
    """Add --channels: None, or two channel numbers from 1."""
    parser.add_argument(
        "--channels",
        type=_channel_pair,
        metavar="L,R",
        help="the channels of the left and right ear, numbered from 1",
    )


def add_playback(parser: argparse.ArgumentParser) -> None:
    """Add --playback: None, or a channel number from 1, to be passed on as `playback`."""
    add_option(parser, "playback", declared_options(PlaybackOptions)["playback"])


def add_mics(parser: argparse.ArgumentParser) -> None:
    """Add --mics, to a command that takes none of the other tracking options."""
    add_option(parser, "mics", declared_options(TrackingOptions)["mics"])
    parser.set_defaults(mics="auto")


def add_model(parser: argparse.ArgumentParser) -> None:
    """Add --model: a path, or None for no set-up."""
    parser.add_argument(
        "--model", metavar="PATH", help="a model made by calibrate (default: none is needed)"
    )


def add_option(
    parser: argparse._ActionsContainer, name: str, option: Option, default: str | None = None
) -> argparse.Action:
    """Add the flag of a declared option. `default` is what its help gives as that."""
    metavar = "|".join(option.choices) or _METAVARS.get(option.value_type)
    flag, metavar = option.flag or (f"--{name.replace('_', '-')}", metavar)
    if default is None and option.default is not None and option.default is not False:
        default = str(option.default).removesuffix(".0")
    text = option.help + (f" (default: {default})" if default else "")
    parsing: dict[str, Any] = (
        {"action": argparse.BooleanOptionalAction}
        if option.value_type is bool
        else {"type": option.value_type, "metavar": metavar}
    )
    return parser.add_argument(flag, dest=name, help=text.replace("%", "%%"), **parsing)


def given_options(arguments: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Return those of the options that were typed, as keyword arguments."""
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def add_tracking(parser: argparse.ArgumentParser) -> None:
    """Add a flag for each of the `TrackingOptions`."""
    group = parser.add_argument_group("tracking")
    for name, option in declared_options(TrackingOptions).items():
        add_option(group, name, option)


def add_span(parser: argparse.ArgumentParser) -> None:
    """Add --start and --end, as `start_s` and `end_s`."""
    group = parser.add_argument_group("a part of the recording, in seconds or as 1:02:30.5")
    for name, option in declared_options(SpanOptions).items():
        add_option(group, name, option).type = _seconds


def span_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return --start and --end as keyword arguments."""
    return given_options(arguments, declared_options(SpanOptions))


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


def _seconds(text: str) -> float:
    if not re.fullmatch(r"(\d+:){0,2}(\d+\.?\d*|\.\d+)", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a time, such as 90.5 or 1:30.5")
    return sum(60.0**place * float(part) for place, part in enumerate(reversed(text.split(":"))))


def _channel_pair(text: str) -> tuple[int, int]:
    try:
        left, right = map(int, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not two channel numbers, such as 1,2"
        ) from None
    return left, right
