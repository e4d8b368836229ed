"""`earpoint listen`: directions from a device or a pipe, as they happen."""

import argparse
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from earpoint.audio.files import STDIN
from earpoint.audio.microphone import input_devices
from earpoint.cli import options
from earpoint.cli.console import say, show_warning
from earpoint.cli.device import add_device
from earpoint.errors import EarpointError
from earpoint.locating.listen import Listener, ListenOptions, listen
from earpoint.output.rows import RowWriter
from earpoint.tracking.estimates import Estimate, Segment, column_names
from earpoint.util.options import declared_options
from earpoint.util.process import one_blas_thread

Sink = Callable[[list[Estimate]], None]

_DEVICE_COLUMNS = ("number", "name", "host_api", "channels", "rate_hz", "default")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input", nargs="?", metavar="-", help="read a WAV or raw stream on stdin, not a device"
    )
    parser.add_argument("--list-devices", action="store_true", help="list the capture devices")
    add_device(parser)
    options.add_channels(parser)
    options.add_playback(parser)
    options.add_model(parser)
    options.add_format(parser)
    options.add_option(parser, "duration_s", declared_options(ListenOptions)["duration_s"])
    parser.add_argument("--record", metavar="FILE", help="keep the audio in a new .wav or .flac")
    parser.add_argument(
        "--utterances",
        metavar="FOLDER",
        help="write each finished turn there, extracted, and print a row for each turn",
    )
    parser.add_argument("--osc", metavar="HOST:PORT", help="also send ADM-OSC azimuths over UDP")
    options.add_tracking(parser)
    options.add_raw_pcm(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.list_devices:
        _list_devices(arguments.format)
        return 0
    if arguments.input not in (None, STDIN):
        raise EarpointError(
            f"{arguments.input}: listen takes only -; use locate for a file, --device for a device"
        )
    if arguments.input == STDIN and arguments.device is not None:
        raise EarpointError("--device does not apply to stdin; leave out one or the other")
    # Ctrl-C and SIGTERM are how listening ends, not failures.
    with suppress(KeyboardInterrupt), ExitStack() as resources:
        sinks: list[Sink] = []
        if arguments.osc is not None:
            from earpoint.output.osc import OscSender

            sinks.append(resources.enter_context(OscSender(arguments.osc)).send)
        listener = resources.enter_context(_listen(arguments))
        if arguments.input != STDIN:
            say(f"Listening to {listener.name} at {listener.sample_rate_hz} Hz")
        if arguments.utterances is None:
            sinks.append(_open_view(listener, arguments.format, resources))
        else:
            _print_utterances(listener, arguments.format)
        resources.enter_context(one_blas_thread)  # once, and not for every hop
        for estimates in listener.moments():
            if isinstance(estimates, list):
                for sink in sinks:
                    sink(estimates)
    return 0


def _listen(arguments: argparse.Namespace) -> Listener:
    return listen(
        arguments.input or arguments.device,
        model=arguments.model,
        channels=arguments.channels,
        raw=options.raw_pcm(arguments),
        record=arguments.record,
        utterances=arguments.utterances,
        **options.given_options(arguments, declared_options(ListenOptions)),
    )


def _list_devices(format: str | None) -> None:
    devices = input_devices()
    with RowWriter(_DEVICE_COLUMNS, format) as writer:
        writer.write((*device[:-1], "yes" if device.is_default else "no") for device in devices)
    if not devices:
        show_warning("no device can capture audio; plug one in, or pipe audio into listen -")


def _print_utterances(listener: Listener, format: str | None) -> None:
    columns = ["file", "output", "unix_time_s", *column_names(Segment, with_yaw=False)]
    writer = RowWriter(columns, format)

    def write(path: Path, turn: Segment) -> None:
        row = {"output": str(path), "unix_time_s": listener.origin_unix_s + turn.start_s}
        writer.write_named([{"file": listener.name, **row, **turn._asdict()}])

    listener.on_utterance = write


def _open_view(listener: Listener, format: str | None, resources: ExitStack) -> Sink:
    if format is None and sys.stdout.isatty():
        from earpoint.output.dial import Dial

        dial = resources.enter_context(Dial(listener.name))
        listener.on_block = dial.hear
        return dial.show

    columns = ["file", *column_names(Estimate, with_yaw=False)]
    # Scripts count columns, so those that estimates gain go after this one.
    columns.insert(columns.index("confidence") + 1, "unix_time_s")
    writer = resources.enter_context(RowWriter(columns, format))

    def write(estimates: list[Estimate]) -> None:
        try:
            writer.write_named({"file": listener.name, **e._asdict()} for e in estimates)
        except KeyboardInterrupt:
            # The reader has stopped reading: give up its rows, or the exit would wait for it.
            raise BrokenPipeError from None

    return write
