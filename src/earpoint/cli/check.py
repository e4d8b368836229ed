"""`earpoint check`: are the two channels really a left and a right ear?"""

import argparse
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from earpoint.audio.files import STDIN, AudioFile, AudioInput, read_ears
from earpoint.audio.inputs import Input, expand_folders, open_input
from earpoint.audio.live import LiveInput
from earpoint.audio.microphone import BLOCK_S, Device, Microphone, choose_device, input_devices
from earpoint.audio.sound import Sound
from earpoint.audio.span import Span
from earpoint.audio.wiring.findings import Finding
from earpoint.audio.wiring.inspection import inspect_wiring
from earpoint.audio.wiring.prompted import ONE_SIGNAL, inspect_prompted
from earpoint.audio.wiring.survey import Survey, survey_channels
from earpoint.calibration.prompted import PromptedInput
from earpoint.cli import options
from earpoint.cli.console import complain, for_the_shell, say
from earpoint.cli.device import add_device
from earpoint.errors import EarpointError, held_warnings
from earpoint.models.model import Model, load
from earpoint.takes.activity import active_spans_s
from earpoint.util.arrays import Floats

_Channels: TypeAlias = tuple[int, int] | None

_BACKGROUND_S = 1.0
_SOUND_S = 1.5
_SURVEY_S = 5.0
_WIRING = "both channels are alive, distinct, in phase and in step"
_NO_SOUND = Finding(
    "sound",
    "holds no sound to judge the wiring by, only silence or noise",
    "record someone speaking, and check that the input is not muted",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="recordings, or - for stdin; with none, a device is checked with prompted sounds",
    )
    parser.add_argument(
        "--front",
        metavar="FILE",
        help="a recording of sound from straight ahead: also finds a gain or time offset",
    )
    parser.add_argument(
        "--left",
        metavar="FILE",
        help="a recording of sound from the left: also finds swapped channels",
    )
    options.add_model(parser)
    options.add_mics(parser)
    add_device(parser)
    options.add_channels(parser)
    options.add_span(parser)


def run(arguments: argparse.Namespace) -> int:
    model = load(arguments.model).with_mics(arguments.mics)
    channels = arguments.channels or model.channels
    prompted = arguments.front is not None or arguments.left is not None
    span = Span.from_options(options.span_options(arguments))
    if not (arguments.files or prompted):
        if span != Span():
            raise EarpointError("--start and --end are for recordings; name one, or leave them out")
        device = choose_device(input_devices(), arguments.device)
        return int(not _check_device(device, arguments.sample_rate_hz, channels, model))
    if (arguments.device, arguments.sample_rate_hz) != (None, None):
        raise EarpointError("check takes recordings or a device; leave out one or the other")
    passed = []
    for item in expand_folders(arguments.files):
        try:
            passed.append(_check_file(item, span, channels, model))
        except EarpointError as error:
            complain(str(error))
            passed.append(False)
    if prompted:
        passed.append(_check_prompted(arguments.front, arguments.left, span, channels, model))
    return int(not all(passed))


def _check_file(item: Input, span: Span, channels: _Channels, model: Model) -> bool:
    if (survey := _survey_file(item, span)) and not (
        channels := _pair(str(item), survey, channels)
    ):
        return len(survey.live) > 2
    has_sound = False

    def watched(audio: AudioInput) -> Iterator[Floats]:
        nonlocal has_sound
        stream = model.stream(audio.sample_rate_hz)
        for block in span.cut(audio.blocks(), audio.sample_rate_hz, audio.name):
            has_sound = has_sound or len(active_spans_s(Sound(block, audio.sample_rate_hz))) > 0
            yield stream.ears(block)

    with open_input(item, channels) as audio:
        findings = inspect_wiring(watched(audio), audio.sample_rate_hz, model.method.expectation)
    return _report(audio.name, findings or [_NO_SOUND] * (not has_sound), _WIRING)


def _check_prompted(
    front: str | None,
    left: str | None,
    span: Span,
    channels: _Channels,
    model: Model,
) -> bool:
    paths = [path for path in (front, left) if path is not None]
    if (survey := _survey_file(paths[0], span)) and not (
        channels := _pair(paths[0], survey, channels)
    ):
        return False
    sounds = [
        None if path is None else _read_prompted(path, span, channels) for path in (front, left)
    ]
    return _report_prompted(" and ".join(paths), sounds[0], sounds[1], model)


def _check_device(device: Device, rate_hz: int | None, channels: _Channels, model: Model) -> bool:
    if channels is None and (n_channels := device.channels or 2) > 2:
        with Microphone(device, range(1, n_channels + 1), rate_hz) as microphone:
            say(f"Listening to all {n_channels} channels. Speak for {_SURVEY_S:g} seconds.")
            arrivals = islice(microphone.arrivals(), round(_SURVEY_S / BLOCK_S))
            blocks = (arrival.audio for arrival in arrivals)
            survey = survey_channels(blocks, n_channels, microphone.sample_rate_hz)
        if not (channels := _pair(device.name, survey, None)):
            return len(survey.live) > 2
    with Microphone(device, channels, rate_hz) as microphone, LiveInput(microphone) as live:
        prompted = PromptedInput(live, say)
        say(f"Checking {prompted.name}. Stay quiet for a moment.")
        prompted.background(_BACKGROUND_S)
        say("[1/2] Speak from straight in front of the head, about a metre away.")
        front = prompted.sound(_SOUND_S)
        say("Got it; stop now.")
        left = None
        if not any(f.check in ONE_SIGNAL for f in _inspect(front, None, model)):
            prompted.pause()
            say("[2/2] Speak from the head's own left, level with its left ear.")
            left = prompted.sound(_SOUND_S)
            say("Got it; stop now.")
    return _report_prompted(prompted.name, front, left, model)


def _survey_file(item: Input, span: Span) -> Survey | None:
    """Survey a file of more than two channels. A pipe cannot be read again afterwards."""
    if isinstance(item, tuple) or item == STDIN or not Path(item).is_file():
        return None
    with held_warnings(), AudioFile(item) as file:  # The check that follows warns again.
        if file.n_channels <= 2:
            return None
        blocks = file.read_channels(list(range(file.n_channels)))
        blocks = span.cut(blocks, file.sample_rate_hz, file.name)
        return survey_channels(blocks, file.n_channels, file.sample_rate_hz)


def _pair(name: str, survey: Survey, chosen: _Channels) -> _Channels:
    """Print a survey, and return the channels to check: those chosen, or the only possible two."""
    _print(name, f"channels that are {survey}")
    if chosen:
        return chosen
    if len(survey.live) == 2:
        left, right = survey.live
        _print(name, f"give --channels {left},{right}, or {right},{left} if {right} is on the left")
        return left, right
    if len(survey.live) > 2:
        _print(name, "name the left and the right microphone among the live ones with --channels")
    else:
        _print(name, "a direction takes two such channels; check the cables, power and gains")
    return None


def _read_prompted(path: str, span: Span, channels: _Channels) -> Sound:
    sound = read_ears(path, channels, **asdict(span))
    if not (len(active_spans_s(sound)) or inspect_wiring([sound.audio], sound.sample_rate_hz)):
        raise EarpointError(f"{path}: {_NO_SOUND}")
    return sound


def _inspect(front: Sound | None, left: Sound | None, model: Model) -> list[Finding]:
    """Judge prompted sounds as they are located, which for mid and side is once decoded."""
    front, left = (
        sound and replace(sound, audio=model.stream(sound.sample_rate_hz).ears(sound.audio))
        for sound in (front, left)
    )
    return inspect_prompted(front, left, model.method.expectation)


def _report_prompted(name: str, front: Sound | None, left: Sound | None, model: Model) -> bool:
    passed = _WIRING + ", matched in level and time" * (front is not None)
    if left is not None:
        passed += ", with left on the left"
    elif model.method.expectation is None:
        passed += " for a human head (for smaller microphones, add --mics, --left or --model)"
    return _report(name, _inspect(front, left, model), passed)


def _report(name: str, findings: list[Finding], passed: str) -> bool:
    for line in [*map(str, findings)] or [f"OK: {passed}"]:
        # That option is locate's, so this command's parser cannot name it.
        _print(name, line.replace("`min_confidence=0`", "locate --min-confidence 0"))
    return not findings


def _print(name: str, line: str) -> None:
    print(for_the_shell(f"{name}: {line}"), flush=True)
