"""`earpoint listen`: directions from a device or a pipe, as they happen."""

import argparse
import math
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

import numpy as np

from earpoint.audio.files import STDIN, AudioInput, open_audio
from earpoint.audio.live import LiveInput
from earpoint.audio.microphone import Microphone, input_devices
from earpoint.audio.recorder import Recorder, check_recording_path
from earpoint.cli import options
from earpoint.cli.console import say, show_warning
from earpoint.cli.device import add_device, open_microphone
from earpoint.errors import EarpointError
from earpoint.locating.job import Job, Pass, prepare_job
from earpoint.output.rows import RowWriter
from earpoint.tracking.estimates import Estimate, column_names

Sink = Callable[[list[Estimate]], None]

_DEVICE_COLUMNS = ("number", "name", "host_api", "channels", "rate_hz", "default")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input", nargs="?", metavar="-", help="read a WAV or raw stream on stdin, not a device"
    )
    parser.add_argument("--list-devices", action="store_true", help="list the capture devices")
    add_device(parser)
    options.add_channels(parser)
    options.add_model(parser)
    options.add_format(parser)
    parser.add_argument("--duration", type=float, metavar="SECONDS", help="stop after this long")
    parser.add_argument("--record", metavar="FILE", help="keep both ears in a new .wav or .flac")
    parser.add_argument("--osc", metavar="HOST:PORT", help="also send ADM-OSC azimuths over UDP")
    options.add_tracking(parser)
    options.add_raw_pcm(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.list_devices:
        _list_devices(arguments.format)
        return 0
    _check(arguments)
    job = prepare_job(
        arguments.model, arguments.channels, None, options.tracking_options(arguments)
    )
    # Ctrl-C and SIGTERM are how listening ends, not failures.
    with suppress(KeyboardInterrupt), _interrupted_by_sigterm(), ExitStack() as resources:
        sinks: list[Sink] = []
        if arguments.osc is not None:
            from earpoint.output.osc import OscSender

            sinks.append(resources.enter_context(OscSender(arguments.osc)).send)
        source = _open_source(arguments, resources)
        _warm_up(job, source.sample_rate_hz)
        recorder = None
        if arguments.record is not None:
            recorder = resources.enter_context(Recorder(arguments.record, source.sample_rate_hz))
        live = LiveInput(source, duration_s=arguments.duration, recorder=recorder)
        sinks.append(_open_view(live, arguments.format, resources))
        locating = Pass(job, resources.enter_context(live))

        def skip(lost_s: float) -> None:
            locating.stream.skip(lost_s)
            show_warning(
                f"{live.name}: dropped {lost_s:.2f} s of audio after a stall or a slow reader"
            )

        live.on_loss = skip
        for estimates in filter(None, locating):
            for sink in sinks:
                sink(estimates)
    return 0


def _check(arguments: argparse.Namespace) -> None:
    if arguments.input not in (None, STDIN):
        raise EarpointError(
            f"{arguments.input}: listen takes only -; use locate for a file, --device for a device"
        )
    if arguments.input is None and options.raw_pcm(arguments):
        raise EarpointError("--raw describes stdin; add - to read it")
    if arguments.input == STDIN and (arguments.device, arguments.rate) != (None, None):
        raise EarpointError("--device and --rate do not apply to stdin; for raw samples, use --raw")
    if arguments.duration is not None and not 0 < arguments.duration < math.inf:
        raise EarpointError(f"--duration must be above 0 seconds; got {arguments.duration:g}")
    if arguments.record is not None:
        check_recording_path(arguments.record)


def _list_devices(format: str | None) -> None:
    devices = input_devices()
    with RowWriter(_DEVICE_COLUMNS, format) as writer:
        writer.write((*device[:-1], "yes" if device.is_default else "no") for device in devices)
    if not devices:
        show_warning("no device can capture audio; plug one in, or pipe audio into listen -")


def _open_source(arguments: argparse.Namespace, resources: ExitStack) -> Microphone | AudioInput:
    if arguments.input == STDIN:
        raw = options.raw_pcm(arguments)
        return resources.enter_context(open_audio(STDIN, arguments.channels, raw))
    microphone = resources.enter_context(open_microphone(arguments))
    say(f"Listening to {microphone.name} at {microphone.sample_rate_hz} Hz")
    return microphone


def _warm_up(job: Job, sample_rate_hz: float) -> None:
    """Let the method import and compile what it needs before any audio has to wait for that."""
    noise = np.random.default_rng(0).normal(0, 0.01, (round(sample_rate_hz / 4), 2))
    job.model.stream(sample_rate_hz).push(noise)


def _open_view(live: LiveInput, format: str | None, resources: ExitStack) -> Sink:
    if format is None and sys.stdout.isatty():
        from earpoint.output.dial import Dial

        dial = resources.enter_context(Dial(live.name))
        live.on_block = dial.hear
        return dial.show

    columns = ["file", *column_names(Estimate, with_yaw=False)]
    # Scripts count columns, so those that estimates gain go after this one.
    columns.insert(columns.index("confidence") + 1, "unix_time_s")
    writer = resources.enter_context(RowWriter(columns, format))

    def write(estimates: list[Estimate]) -> None:
        origin_s = live.origin_unix_s
        try:
            writer.write_named(
                {"file": live.name, "unix_time_s": origin_s + e.time_s, **e._asdict()}
                for e in estimates
            )
        except KeyboardInterrupt:
            # The reader has stopped reading: give up its rows, or the exit would wait for it.
            raise BrokenPipeError from None

    return write


@contextmanager
def _interrupted_by_sigterm() -> Iterator[None]:
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
